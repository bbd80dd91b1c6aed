//! Quick fixes: the checker's suggestion, a missing import, required values, and forms of 1.x.

use std::cell::LazyCell;
use std::sync::Arc;

use serde_json::{Value, json};
use tosca::check::editor::{Focus, RequiredValues, inspect};
use tosca::program::Lookup;
use tosca::yaml::{Entry, Node, Span, rewrite};
use tosca::{Code, Document, Fault, Kind, path};

use crate::project::Trial;
use crate::protocol::RangeParams;
use crate::server::{Opened, Server};
use crate::text::{Edit, edited, scalar};

#[derive(Clone)]
struct Fix {
    title: String,
    edit: Edit,
}

/// The edit that gives `document` the tree `root`. `None` if the file would be written afresh,
/// which loses its comments and its layout.
fn edit_to(document: &Document, root: &Node) -> Option<Edit> {
    let (old, new) = (&*document.yaml.text, rewrite(&document.yaml, root));
    let edit = Edit::between(old, &new);
    let is_small =
        old[edit.span.range()].lines().count() <= 1 || !old[edit.span.range()].contains('#');
    (document.yaml.skipped.is_empty() && is_small && old != new).then_some(edit)
}

/// The collection at `span`, or the value of the key there, with that key.
fn body_at(node: &mut Node, span: Span) -> Option<(String, &mut Node)> {
    if node.span == span && node.is_map() {
        return Some((String::new(), node));
    }
    if !node.span.contains(span) || node.style.is_alias() {
        return None;
    }
    if node.is_list() {
        return node.items_mut().iter_mut().find_map(|item| body_at(item, span));
    }
    node.entries_mut().iter_mut().find_map(|Entry { key, value }| {
        if key.span == span { Some((key.text()?.to_owned(), value)) } else { body_at(value, span) }
    })
}

/// Adds the keys, and leaves their values to the author.
fn add_required(document: &Document, span: Span, required: &[RequiredValues]) -> Option<Fix> {
    let (mut root, mut added) = (document.yaml.root.clone(), Vec::new());
    let (key, body) = body_at(&mut root, span)?;
    if body.text().is_some() {
        *body = Node::map([Entry::new(
            if key == "relationship" { "type" } else { "node" },
            body.clone(),
        )]);
    }
    let escape = document.dialect.keynames().call_prefix;
    for RequiredValues { path, names, .. } in required.iter().filter(|each| each.span == span) {
        for name in names {
            let key = format!("{}{name}", if name.starts_with(escape) { escape } else { "" });
            let values = path.iter().fold(&mut *body, |node, key| node.get_or_insert(key));
            if values.get(&key).is_none() {
                values.set(&key, Node::default());
                added.push(format!("`{name}`"));
            }
        }
    }
    let title = match &added[..] {
        [only] => format!("Add the required property {only}"),
        all => format!("Add the {} required properties", all.len()),
    };
    Some(Fix { title, edit: edit_to(document, &root)? })
}

fn with_import(document: &Document, import: Node) -> Option<Edit> {
    let mut root = document.yaml.root.clone();
    if root.entry("imports").is_none() {
        root.edit_entries(|entries| {
            let is_section = |entry: &Entry| {
                Kind::of_section(entry.name()).is_some()
                    || entry.name() == document.dialect.keynames().template
            };
            let position = entries.iter().position(is_section).unwrap_or(entries.len());
            entries.insert(position, Entry::new("imports", Node::default()));
        });
    }
    root.get_or_insert("imports").edit_items(|imports| imports.push(import));
    edit_to(document, &root)
}

impl Server {
    pub fn quick_fixes(&mut self, params: &RangeParams) -> Option<Value> {
        const MOST_FAULTS: usize = 20;
        let path = self.buffers.path(&params.text_document.uri)?;
        let wanted = self.buffers.open[&path].positions().span(params.range);
        let opened = self.load(&path).ok()??;
        let (program, file) = (&opened.loaded.program, opened.file);
        (!opened.loaded.files[&file].is_copy).then_some(())?;
        let (analysis, notes) = inspect(program, Focus { file: Some(file), cursor: None });
        let (document, name) = (program.document(file), program.file_name(file));
        let positions = self.buffers.positions(&path, document);
        let near = analysis.report.diagnostics.iter().filter(|each| {
            each.file == name
                && each.fault.span.start <= wanted.end
                && wanted.start <= each.fault.span.end
        });
        let standard = LazyCell::new(|| {
            let edit =
                Edit::between(&document.yaml.text, &tosca::upgrade::standard_text(program, file)?);
            Some(Fix { title: "Write this file's 1.x forms as TOSCA 2.0".to_owned(), edit })
        });
        let mut actions: Vec<Value> = Vec::new();
        for diagnostic in near.take(MOST_FAULTS) {
            let fault = &diagnostic.fault;
            let suggested = diagnostic.fix().into_iter().map(|yaml| {
                let quoted = yaml.strip_prefix('"').and_then(|rest| rest.strip_suffix('"'));
                let name = quoted.filter(|name| name.contains([':', '$']) && scalar(name) == *name);
                let text = name.unwrap_or(yaml).to_owned();
                Fix { title: format!("Change to `{text}`"), edit: Edit { span: fault.span, text } }
            });
            let others = match fault.code {
                Code::MissingValue => {
                    Vec::from_iter(add_required(document, fault.span, &notes.required))
                }
                Code::LegacyForm => Vec::from_iter(standard.clone()),
                _ => self.add_imports(&opened, fault).unwrap_or_default(),
            };
            for Fix { title, edit } in suggested.chain(others) {
                let edit =
                    json!({"changes": {params.text_document.uri.clone(): [edit.json(&positions)]}});
                if actions.iter().all(|action| action["edit"] != edit) {
                    let item = self.item(diagnostic, &path, &positions);
                    actions.push(json!({"title": title, "kind": "quickfix", "diagnostics": [item], "edit": edit}));
                }
            }
        }
        Some(actions.into())
    }

    /// Each import that makes the name at the fault mean something.
    fn add_imports(&mut self, opened: &Opened, fault: &Fault) -> Option<Vec<Fix>> {
        const MOST_TRIED: usize = 8;
        let (program, own) = (&opened.loaded.program, &opened.loaded.files[&opened.file]);
        let document = program.document(opened.file);
        let types = document.references.iter().map(|reference| (reference.kind, &reference.name));
        let mut names = types.chain(document.calls.iter().map(|call| (Kind::Function, &call.name)));
        let (kind, name) = names.find(|(_, name)| name.span == fault.span)?;
        let lookup = program.lookup(opened.file, kind, name);
        matches!(lookup, Lookup::Missing | Lookup::UnknownNamespace(_)).then_some(())?;
        let (namespace, local) =
            name.rsplit_once(':').map_or((None, &**name), |(prefix, local)| (Some(prefix), local));
        let (home, limits) = (self.settings.home.clone(), self.settings.sources.limits.language);
        let (project, buffers) = self.open_project().ok()?;
        let cached = || workspace::cached_releases(&home).into_iter().map(Into::into).collect();
        project.load_libraries(cached, buffers);
        let keynames = document.dialect.keynames();
        let mut imports: Vec<(&str, String)> = Vec::new();
        for file in project.files() {
            let defines =
                file.document.definitions.iter().any(|it| it.kind == kind && *it.name == *local);
            let [from, to] = [own, file]
                .map(|file| file.path.to_string_lossy().trim_start_matches('/').to_owned());
            let import = match &file.profile {
                _ if !defines => continue,
                Some(profile) if file.profile != own.profile && document.dialect.is_v2() => {
                    ("profile", profile.to_string())
                }
                _ if file.is_copy => continue,
                _ => (keynames.location, path::relative(&from, &to)),
            };
            imports.extend((!imports.contains(&import)).then_some(import));
        }
        let fix = |(key, location): (&str, String)| {
            let namespace =
                namespace.map(|name| Entry::new(keynames.namespace, Node::string(name)));
            let import =
                Node::map([Entry::new(key, Node::string(&location))].into_iter().chain(namespace));
            let edit = with_import(document, import)?;
            let text = edited(&document.yaml.text, std::slice::from_ref(&edit));
            let trial =
                Trial::from([(opened.path.clone(), Arc::new(Document::parse(text, &limits)))]);
            let tried = project.try_out(opened.root, buffers, &trial).ok()?;
            let file = tried.find(&opened.path)?;
            tried.program.resolve(file, kind, name)?;
            // The import's other names may clash with ones that the file uses.
            let mut known = document
                .references
                .iter()
                .filter(|each| program.resolve(opened.file, each.kind, &each.name).is_some());
            known
                .all(|it| tried.program.resolve(file, it.kind, &it.name).is_some())
                .then_some(())?;
            Some(Fix { title: format!("Import `{location}`"), edit })
        };
        Some(imports.into_iter().take(MOST_TRIED).filter_map(fix).collect())
    }
}

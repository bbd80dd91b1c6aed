//! Writes an import into a package's entry file.

use package::{PackageKind, Processor, Query, ReleaseId};
use serde_json::{Value, json};
use tosca::yaml::{self, Entry, Node};
use tosca::{Code, Report, Severity};

use super::edits::{Edits, TextFile};
use super::references;
use super::update::new_diagnostics;
use crate::{Error, Result, Source, Target, Workspace};

/// The warnings that another version of the import might spare the user.
const ABOUT_RELEASES: [Code; 4] =
    [Code::TwoVersions, Code::YankedImport, Code::DeprecatedImport, Code::CompromisedImport];

pub struct Added {
    pub id: ReleaseId,
    /// Empty if the file imports it already.
    pub edits: Edits,
}

/// A file that is JSON has other readers too, so it stays JSON.
fn json_with_import(text: &str, root: &Node, import: &Node) -> Option<String> {
    let members = import.entries().iter().map(|it| (it.name().to_owned(), json!(it.value.text())));
    let import = import.text().map_or_else(|| Value::Object(members.collect()), Value::from);
    let after = |node: &Node| node.span.range().end..node.span.range().end;
    let (range, new) = match root.get("imports").map(|all| (all, all.items().last())) {
        Some((_, Some(last))) => (after(last), format!(", {import}")),
        Some((empty, None)) => (empty.span.range(), format!("[{import}]")),
        None => (after(&root.entries().first()?.value), format!(", \"imports\": [{import}]")),
    };
    Some([text.get(..range.start)?, new.as_str(), text.get(range.end..)?].concat())
}

/// `id` is TOSCA 2.0, and `source` is not.
pub(super) fn too_new(id: &ReleaseId, source: &Source) -> Error {
    let (name, label) = (&id.name, source.label());
    Error::input(format!("{id} is TOSCA 2.0, and `{label}` is 1.x")).hint(format!(
        "`toscapkg upgrade` turns it into 2.0, and `toscapkg info {name}` may list an older version"
    ))
}

impl Workspace {
    pub fn plan_add(&self, query: &Query, namespace: Option<&str>) -> Result<Added> {
        let (source, limits) = (self.sources.only_subject()?, &self.sources.limits.language);
        if source.has_generated_entry() {
            return Err(Error::usage("this library has no entry file")
                .hint("name the file that is to import it"));
        }
        if source.name() == Some(&query.name) {
            return Err(Error::input(format!("`{}` cannot import itself", query.name)));
        }
        let path = references::folder_of(source)?.join(&source.unit.entry);
        let (file, before) = (TextFile::read(&path)?, self.load_to_compare(&source.unit)?);
        let document = before.document(before.root());
        let imported = self.load(&self.unit(&Target::Published(query.clone()))?)?;
        let id = self.identity_of(query, &imported)?;
        let mut edits = Edits::default();
        let mut present = references::in_file(&path, limits)?;
        present.retain(|reference| reference.name == id.name);
        if !present.is_empty() {
            let has_namespace =
                |wanted| document.imports.iter().any(|it| it.namespace.as_deref() == Some(wanted));
            let is_same =
                present.iter().any(|it| query.exact().is_none_or(|id| it.id() == Some(id)));
            if is_same && namespace.is_none_or(has_namespace) {
                let id = present[0].id().unwrap_or(id);
                return Ok(Added { id, edits });
            }
            let hint = match is_same {
                true => "write `namespace` into that import, and the prefix before the names that it gives".to_owned(),
                false => format!("`toscapkg update {} {id}` changes its version", source.label()),
            };
            let message = format!("{} imports `{}` already", present[0].place(), id.name);
            return Err(Error::input(message).hint(hint));
        }
        let (keynames, is_v2) = (document.dialect.keynames(), document.dialect.is_v2());
        let location = match (package::describe::kind(&imported), is_v2) {
            (kind @ (PackageKind::Bundle | PackageKind::Service), _) => {
                let hint = "`link --processor` chooses bundles, and `pull` fetches a service";
                return Err(
                    Error::input(format!("{id} is a {kind}, which nothing imports")).hint(hint)
                );
            }
            (_, true) => Entry::new("profile", Node::string(&id.to_string())),
            (PackageKind::Library, false) => {
                Entry::new(keynames.location, Node::string(&self.import_url(&id)?))
            }
            (_, false) => return Err(too_new(&id, source)),
        };
        let import = match namespace.map(|name| Entry::new(keynames.namespace, Node::string(name)))
        {
            Some(namespace) => Node::map([location, namespace]),
            None if is_v2 => Node::map([location]),
            None => location.value,
        };
        let root = &document.yaml.root;
        if root.get("imports").is_some_and(|all| !all.is_list() && !all.is_null()) {
            return Err(Error::input(format!("`imports` in `{}` is not a list", source.label()))
                .hint("start each import with `- `; nothing was changed"));
        }
        let text = match serde_json::from_str::<serde::de::IgnoredAny>(&file.text) {
            Ok(_) => json_with_import(&file.text, root, &import),
            Err(_) => yaml::revise(&document.yaml, &tosca::edit::with_import(root, import)),
        };
        let text = text.ok_or_else(|| {
            Error::input(format!("cannot add to `{}` and keep its layout", source.label()))
                .hint(format!("write the import of {id} by hand"))
        })?;
        let change = file.difference(&text);
        let offset = change.0.start;
        edits.replace(&file, change, (offset, None, id.to_string()));
        let judge = |program: &tosca::Program| {
            let mut report = tosca::check::check(program);
            report.extend(self.review(source, program));
            report
        };
        let after = judge(&self.load(&edits.preview(source, limits))?);
        let (errors, warnings): (Vec<_>, Vec<_>) =
            new_diagnostics(&judge(&before), after).partition(|it| it.severity == Severity::Error);
        if errors.iter().any(|it| it.fault.code == Code::NameClash) {
            let errors = Error::from(Report::from_iter(errors));
            return Err(errors.hint("pass `--namespace NAME`; nothing was changed"));
        }
        for warning in warnings.iter().filter(|it| ABOUT_RELEASES.contains(&it.fault.code)) {
            self.sources.reporter.warning(&format!("with {id}, {}", warning.fault.message));
        }
        Ok(Added { id, edits })
    }

    fn identity_of(&self, query: &Query, imported: &tosca::Program) -> Result<ReleaseId> {
        let local = self.sources.find(&query.to_string())?.and_then(|source| source.version());
        let own = ReleaseId::of_unit(imported.unit(imported.root_unit()));
        own.or_else(|| ReleaseId::new(&query.name, local?).ok())
            .ok_or_else(|| Error::input(format!("`{}` has no version to import", query.name)))
    }

    /// TOSCA 1.x has no imports by name.
    fn import_url(&self, id: &ReleaseId) -> Result<String> {
        let no_registry = || {
            Error::usage("a 1.x file imports a release by its registry's URL")
                .hint("pass `--registry URL`")
        };
        let client = self.reachable_registry().ok_or_else(no_registry)?;
        let resolution =
            client.resolve(&[id.clone().into()], &[], &Processor::portable(), false)?;
        let own = resolution.packages.into_iter().find(|package| package.id() == *id);
        own.map(|package| package.import_url).ok_or_else(no_registry)
    }
}

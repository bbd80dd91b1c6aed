//! What a name means: its effective definition, where that comes from, and a link to its page.

use serde_json::{Value, json};
use site::{Index, Links, Naming, View};
use tosca::check::Referent;
use tosca::check::editor::{EffectiveMember, Focus, inspect};
use tosca::yaml::{Entry, Node, Span, emit};
use tosca::{DefId, FileId, Kind, Program};

use crate::describe::{Detail, effective_definition};
use crate::marker::scalar_at;
use crate::protocol::PositionParams;
use crate::server::{Opened, Server};

/// A profile's text stays text: it makes no link, and loads no picture.
fn escaped(text: &str) -> String {
    const LONGEST: usize = 4_000;
    let mut escaped = String::new();
    for letter in text.trim().chars().take(LONGEST) {
        escaped.extend("\\`*_[]<>#&|~".contains(letter).then_some('\\'));
        escaped.push(letter);
    }
    escaped
}

fn code_block(yaml: &str) -> String {
    const MOST_LINES: usize = 150;
    let mut lines: Vec<&str> = yaml.lines().take(MOST_LINES + 1).collect();
    lines.iter_mut().skip(MOST_LINES).for_each(|last| *last = "# ...");
    let text = lines.join("\n");
    let longest_run = text.split(|letter| letter != '`').map(str::len).max().unwrap_or(0);
    let fence = "`".repeat(3.max(longest_run + 1));
    format!("{fence}yaml\n{text}\n{fence}")
}

/// Such as "com.example.web:1.0, types.yaml:12".
fn origin(opened: &Opened, file: FileId, span: Span) -> String {
    let program = &opened.loaded.program;
    let line = program.document(file).lines().line(span.start);
    let profile = opened.loaded.files[&file].profile.as_ref().map(|name| format!("{name}, "));
    let profile = profile.or_else(|| {
        (program.unit_of(file).origin == tosca::Origin::Normative)
            .then(|| format!("{}, ", program.unit_name(program.file(file).unit)))
    });
    escaped(&format!("{}{}:{line}", profile.unwrap_or_default(), program.file(file).path))
}

/// The definition that is named at `span`, or else the type of the template that is.
fn definition_at(program: &Program, file: FileId, span: Span) -> Option<DefId> {
    let own = program.definitions_in(file).find(|id| program.definition(*id).name.span == span);
    own.or_else(|| {
        let service = program.document(file).service.as_deref()?;
        let sections = [
            (Kind::Node, &service.nodes),
            (Kind::Relationship, &service.relationships),
            (Kind::Group, &service.groups),
            (Kind::Policy, &service.policies),
        ];
        sections.into_iter().find_map(|(kind, all)| {
            let template = all.values().find(|template| template.name.span == span)?;
            program.resolve(file, kind, template.type_name.as_deref()?)
        })
    })
}

impl Server {
    pub fn hover(&mut self, at: &PositionParams) -> Option<Value> {
        let (opened, offset) = self.locate(at)?;
        let (program, file) = (&opened.loaded.program, opened.file);
        let span = scalar_at(&program.document(file).yaml.root, offset)?.node.span;
        let (analysis, notes) = inspect(program, Focus { file: Some(file), cursor: Some(span) });
        let parts = match (notes.member, analysis.referent(file, span)) {
            (Some(member), _) => self.member(&opened, &member),
            (_, Some(Referent::Definition(id))) => self.type_or_function(&opened, id),
            (_, referent) => {
                let named = referent.map_or(span, |referent| referent.place(program, file).1);
                match definition_at(program, file, named) {
                    Some(id) => self.type_or_function(&opened, id),
                    None => self.import(&opened, span)?,
                }
            }
        };
        let range = self.buffers.positions(&opened.path, program.document(file)).range(span);
        Some(json!({"contents": {"kind": "markdown", "value": parts.join("\n\n")}, "range": range}))
    }

    /// Releases and built-in types have pages, on the registry.
    fn link(&self, program: &Program, file: FileId, id: Option<DefId>) -> Option<String> {
        let registry = self.settings.options.registry.as_ref()?;
        let index = Index::new(program, Naming::Urls);
        let release = index.release(program.file(file).unit)?;
        let view = id
            .map_or(View::Overview, |id| View::Definition(program.kind(id), index.slug(id).into()));
        let base = registry.address.url().as_str().trim_end_matches('/');
        // The client has learnt by now if the registry is a static one, whose pages are files.
        let is_served = !registry.address.is_folder()
            && registry.page_url(release) == Links::absolute(base).overview(release);
        let links = if is_served { Links::absolute(base) } else { Links::absolute_hosted(base) };
        let url = links.page(release, view);
        Some(format!("[Documentation]({})", url.replace('(', "%28").replace(')', "%29")))
    }

    fn type_or_function(&self, opened: &Opened, id: DefId) -> Vec<String> {
        let program = &opened.loaded.program;
        let (definition, file) = (program.definition(id), program.file_of(id));
        let (name, noun) = (escaped(&definition.name), definition.kind.noun());
        let body = effective_definition(program, id, Detail::Brief);
        [
            Some(format!("{noun} **{name}** ({})", origin(opened, file, definition.name.span))),
            definition.description().map(escaped),
            self.link(program, file, Some(id)),
            Some(body.map_or_else(|limit| limit.to_string(), |yaml| code_block(&yaml))),
        ]
        .into_iter()
        .flatten()
        .collect()
    }

    fn member(&self, opened: &Opened, member: &EffectiveMember) -> Vec<String> {
        const MOST_DECLARATIONS: usize = 10;
        let (program, all) = (&opened.loaded.program, &member.declarations);
        let body = emit(&Node::map([Entry::new(&member.name, member.body.clone())]));
        let description = all.iter().find_map(|each| each.body.get("description")?.text());
        let places =
            all.iter().rev().take(MOST_DECLARATIONS).enumerate().map(|(position, each)| {
                let verb = if position == 0 { "Defined" } else { "Refined" };
                let owner = each
                    .source
                    .owner
                    .map(|id| format!("by **{}**", escaped(&program.definition(id).name)));
                let owner = owner.unwrap_or_else(|| "in the service template".to_owned());
                format!("{verb} {owner} ({})", origin(opened, each.source.file, each.span))
            });
        let link =
            all.iter().find_map(|each| self.link(program, each.source.file, each.source.owner));
        [code_block(&body)]
            .into_iter()
            .chain(description.map(escaped))
            .chain(places)
            .chain(link)
            .collect()
    }

    fn import(&self, opened: &Opened, span: Span) -> Option<Vec<String>> {
        let program = &opened.loaded.program;
        let file = opened.imported_at(span)?;
        let description = program.document(file).description().map(escaped);
        let title = origin(opened, file, Span::default());
        Some([title].into_iter().chain(description).chain(self.link(program, file, None)).collect())
    }
}

//! The page of one type, function or repository.

use askama::Template;
use tosca::model::Definition;
use tosca::program::{Parent, RelationshipKind};
use tosca::{DefId, Kind};

use super::Pages;
use super::member::{ANCESTORS_ON_DISK, GroupView};
use super::relationships::meaning;
use super::relatives::Listing;
use crate::frame::copyable;
use crate::html::Html;
use crate::room::{Room, short};
use crate::text::prose::prose;
use crate::{Page, Relation, View, effective, text};

const ANCESTORS_NAMED: usize = 10;
const NAMES_IN_CONTENTS: usize = 30;

#[derive(Template)]
#[template(path = "release/definition.html")]
struct DefinitionPage<'a> {
    pages: &'a Pages<'a>,
    definition: &'a Definition,
    source: Option<String>,
    ancestors: Vec<Html>,
    /// The files of other definitions of this name in the release.
    namesakes: Vec<Html>,
    relationship_kind: Option<RelationshipKind>,
    description: Html,
    facts: Html,
    signatures: Vec<Html>,
    has_more_signatures: bool,
    groups: Vec<GroupView>,
    requirements_picture: Html,
    /// The ancestor whose page goes on where this one stops.
    continued: Option<Html>,
    is_extra: bool,
    examples: Html,
    /// The names in it that nothing defines.
    undefined: Vec<&'a str>,
    substitutes: Vec<Html>,
    snippet: Option<Html>,
    hierarchy_picture: Html,
    subtypes: Listing,
    offerers: Option<Listing>,
    users: Listing,
}

impl Pages<'_> {
    pub(super) fn definition(&self, page: &Page, id: DefId) -> String {
        let program = self.program;
        let definition = program.definition(id);
        let generations = if self.links.is_registry() { usize::MAX } else { ANCESTORS_ON_DISK };
        let groups = effective::groups(program, id, Some(generations), &self.room(id));
        let room = &self.room(id);
        let facts = self.facts(id, &effective::definition_facts(program, id), room);
        let (signatures, has_more_signatures) = self.signatures(id, room);
        let requirements = groups.iter().find(|group| group.key == "requirements");
        let content = DefinitionPage {
            pages: self,
            definition,
            source: self.source_href(program.file_of(id), definition.name.span),
            ancestors: self.ancestors(id),
            namesakes: self.namesakes(id),
            relationship_kind: program.relationship_kind(id),
            description: prose(definition.description().unwrap_or_default()),
            facts,
            signatures,
            has_more_signatures,
            groups: self.member_groups(id, &groups, room),
            requirements_picture: requirements
                .map(|group| self.requirements_picture(id, &group.entries))
                .unwrap_or_default(),
            continued: self.first_left_out(id).map(|ancestor| self.link(ancestor, None)),
            is_extra: self.is_extra(id),
            snippet: self
                .snippet(id)
                .filter(|_| !self.is_withdrawn())
                .map(|yaml| copyable("snippet", text::source::yaml(&yaml))),
            examples: self.examples(id),
            undefined: self.undefined_names(id),
            substitutes: self.substitutes(id),
            hierarchy_picture: self.hierarchy_picture(id),
            subtypes: self.subtypes(id, room),
            offerers: (definition.kind == Kind::Capability).then(|| self.offerers(id, room)),
            users: self.users(id, room),
        };
        self.framed(page, &definition.name, &content)
    }

    /// Whether some tools have `id` built in, though the specification of this version does not define it.
    pub(super) fn is_extra(&self, id: DefId) -> bool {
        let dialect = self.program.document(self.program.root()).dialect;
        self.program.is_built_in(id) && !self.program.is_normative_in(id, dialect)
    }

    /// A static site holds all pages at once, so they share an allowance for what they inherit.
    fn room(&self, id: DefId) -> Room {
        const ONE_PAGE: usize = 4 << 20;
        const ALL_PAGES: usize = 96 << 20;
        const PER_OWN_BYTE: usize = 100;
        let all = ALL_PAGES.saturating_add(4 * self.program.weight() as usize);
        let pages: usize = self.index.sections().map(|(_, all)| all.len()).sum();
        let own = PER_OWN_BYTE * self.program.definition(id).span().range().len();
        let share = if self.links.is_registry() { ONE_PAGE } else { all / pages.max(1) + own };
        Room::new(share.min(ONE_PAGE))
    }

    /// The checker tolerates some names that nothing defines, and a template that relies on one fails.
    fn undefined_names(&self, id: DefId) -> Vec<&str> {
        const NAMED: usize = 8;
        let undefined = self
            .program
            .lineage(id)
            .take(ANCESTORS_ON_DISK)
            .flat_map(|owner| self.index.undefined_in(self.program, owner));
        Vec::from_iter(undefined.take(NAMED).collect::<indexmap::IndexSet<_>>())
    }

    /// The published templates that can stand in for a node of this type.
    fn substitutes(&self, id: DefId) -> Vec<Html> {
        self.mentions(id, &[Relation::Substitute])
            .map(|each| self.release_link(&each.release))
            .collect()
    }

    fn ancestors(&self, id: DefId) -> Vec<Html> {
        let named: Vec<DefId> = self.program.lineage(id).take(ANCESTORS_NAMED + 1).collect();
        let beyond = named.last().and_then(|last| match self.program.parent(*last) {
            Parent::None => None,
            Parent::Type(_) => Some("…"),
            Parent::Builtin(_) | Parent::Unknown => {
                self.program.definition(*last).parent.as_deref()
            }
        });
        let links = named[1..].iter().map(|ancestor| self.link(*ancestor, None));
        links.chain(beyond.map(|name| Html::linked(None, "builtin", name))).collect()
    }

    /// The release's other definitions of the same kind and name.
    pub(super) fn same_named(&self, id: DefId) -> impl Iterator<Item = DefId> {
        let same = self.program.named(self.program.kind(id), self.name(id)).iter().copied();
        same.filter(move |other| *other != id && self.program.home(*other) == self.program.home(id))
    }

    pub(super) fn path_of(&self, id: DefId) -> &str {
        &self.program.file(self.program.file_of(id)).path
    }

    fn namesakes(&self, id: DefId) -> Vec<Html> {
        const NAMED: usize = 8;
        let link = |other| {
            Html::linked(self.definition_href(other).as_deref(), "path", self.path_of(other))
        };
        let others = self.same_named(id).count().saturating_sub(NAMED);
        let others = (others > 0).then(|| Html::escaped(&format!("and {others} more")));
        self.same_named(id).take(NAMED).map(link).chain(others).collect()
    }
}

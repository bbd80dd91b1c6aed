//! Members on a type's page, each with where it comes from.

use askama::Template;
use tosca::DefId;
use tosca::bind::MemberPath;

use super::Pages;
use super::relatives::Listing;
use crate::address::anchor;
use crate::effective::{Entry, Fact, Group, singular};
use crate::frame::{counted, heading};
use crate::html::Html;
use crate::room::{Room, short};
use crate::text::prose::prose;

/// A static site holds every type's page, so endless chains of inheritance would square its size.
pub const ANCESTORS_ON_DISK: usize = 40;
const REFINERS_NAMED: usize = 6;

/// A keyname's value, and the type that sets it if that is another.
#[derive(Template)]
#[template(path = "release/fact.html")]
struct FactView<'a> {
    key: &'a str,
    value: Html,
    from: Option<Html>,
}

#[derive(Template)]
#[template(path = "release/member.html")]
struct MemberView<'a> {
    anchor: &'a str,
    entry: &'a Entry<'a>,
    type_name: Html,
    /// Each with its class.
    badges: Vec<(&'static str, String)>,
    origin: Html,
    refiners: Html,
    source: Option<String>,
    description: Html,
    facts: Html,
    fields: Html,
    satisfiers: Option<Listing>,
    implementations: Html,
    groups: Vec<GroupView>,
}

pub struct GroupView {
    pub key: &'static str,
    pub members: Vec<Html>,
    pub is_cut: bool,
    /// Names and anchors, for the page's table of contents.
    pub contents: Vec<(String, String)>,
}

impl GroupView {
    pub fn heading(&self) -> String {
        heading(self.key)
    }

    fn is_unfolded(&self) -> bool {
        matches!(self.key, "operations" | "notifications" | "interfaces")
    }

    fn count(&self) -> String {
        match self.members.len() {
            1 => counted(1, &singular(self.key)),
            count => format!("{count} {}", self.key),
        }
    }
}

/// The members that enclose a member.
#[derive(Default)]
struct Within<'a> {
    anchor: String,
    group: &'static str,
    requirement: Option<&'a str>,
    interface: Option<&'a str>,
    /// The types of those two: the relationship's, and the interface's.
    relationship_type: Option<DefId>,
    interface_type: Option<DefId>,
}

impl Pages<'_> {
    pub(super) fn shows_all_members(&self, id: DefId) -> bool {
        self.first_left_out(id).is_none()
    }

    /// The nearest ancestor whose members the page of `id` leaves out.
    pub(super) fn first_left_out(&self, id: DefId) -> Option<DefId> {
        if self.links.is_registry() {
            None
        } else {
            self.program.lineage(id).nth(ANCESTORS_ON_DISK)
        }
    }

    pub(super) fn member_groups(&self, id: DefId, groups: &[Group], room: &Room) -> Vec<GroupView> {
        let within = |group: &Group| Within { group: group.key, ..Within::default() };
        groups.iter().map(|group| self.group(id, &within(group), group, room)).collect()
    }

    fn group(&self, id: DefId, within: &Within, group: &Group, room: &Room) -> GroupView {
        let noun = format!("{}{}", within.anchor, singular(within.group));
        let mut contents = Vec::new();
        let mut probes = (group.key == "requirements").then(|| self.probes());
        let (members, is_cut) = room.fill(&group.entries, |entry| {
            let anchor = anchor(&noun, entry.name);
            let satisfiers = probes.as_mut().map(|probes| self.satisfiers(id, entry.name, probes));
            let html = self.member(id, within, (entry, satisfiers), &anchor, room);
            contents.push((short(entry.name).into_owned(), anchor));
            html
        });
        GroupView { key: within.group, members, is_cut: is_cut || group.is_cut, contents }
    }

    fn member(
        &self,
        id: DefId,
        within: &Within,
        (entry, satisfiers): (&Entry, Option<Listing>),
        anchor: &str,
        room: &Room,
    ) -> Html {
        let is_nested = !within.anchor.is_empty();
        let link = |owner: &DefId| match *owner == id {
            true => Html::escaped("this type"),
            false => self.link(*owner, Some(anchor).filter(|_| !is_nested)),
        };
        let refiners = entry.owners.get(1..).unwrap_or_default();
        let (earlier, named) = refiners.split_at(refiners.len().saturating_sub(REFINERS_NAMED));
        let earlier =
            (!earlier.is_empty()).then(|| Html::escaped(&counted(earlier.len(), "other")));
        let wanted = entry.requirement.as_ref();
        let relationship = wanted.and_then(|wanted| wanted.relationship.as_ref()?.definition);
        let nested = |group: &Group| {
            let own = |key| Some(entry.name).filter(|_| within.group == key);
            let within = Within {
                anchor: format!("{anchor}:"),
                group: group.key,
                requirement: within.requirement.or(own("requirements")),
                interface: own("interfaces"),
                relationship_type: within.relationship_type.or(relationship),
                interface_type: own("interfaces")
                    .and(entry.type_name.as_ref())
                    .and_then(|of| of.definition),
            };
            self.group(id, &within, group, room)
        };
        let last = entry.owners.last().copied().unwrap_or(id);
        Html::of(&MemberView {
            anchor,
            entry,
            type_name: entry
                .type_name
                .as_ref()
                .map(|name| self.type_name(name))
                .unwrap_or_default(),
            badges: badges(within.group, entry),
            origin: entry
                .owners
                .first()
                .filter(|first| **first != id)
                .map(link)
                .unwrap_or_default(),
            refiners: Html::joined(earlier.into_iter().chain(named.iter().map(link)), ", "),
            source: self.source_href(entry.written_at.0, entry.written_at.1),
            description: prose(entry.description.unwrap_or_default()),
            facts: Html::joined(
                self.requirement_facts(entry).chain([self.facts(last, &entry.facts, room)]),
                "",
            ),
            fields: entry
                .typing
                .filter(|_| within.group == "properties")
                .map(|typing| self.fields(typing))
                .unwrap_or_default(),
            satisfiers,
            implementations: self.operation_implementations(id, within, entry.name),
            groups: entry.groups.iter().map(nested).collect(),
        })
    }

    /// An operation's code comes from its type, else from its relationship's, else from its interface's.
    fn operation_implementations(&self, id: DefId, within: &Within, name: &str) -> Html {
        if !matches!(within.group, "operations" | "notifications") {
            return Html::default();
        }
        let at = |requirement: Option<&str>, interface: Option<&str>| MemberPath::Operation {
            requirement: requirement.map(Into::into),
            interface: interface.map(Into::into),
            is_notification: within.group == "notifications",
            name: name.into(),
        };
        let owners = [
            Some((id, at(within.requirement, within.interface))),
            within.relationship_type.map(|id| (id, at(None, within.interface))),
            within.interface_type.map(|id| (id, at(None, None))),
        ];
        self.implementations(owners.into_iter().flatten())
    }

    fn requirement_facts(&self, entry: &Entry) -> impl Iterator<Item = Html> {
        let names = entry.requirement.iter().flat_map(|wanted| {
            [
                ("capability", &wanted.capability),
                ("node", &wanted.node),
                ("relationship", &wanted.relationship),
            ]
        });
        names.filter_map(|(key, name)| {
            Some(Html::of(&FactView { key, value: self.type_name(name.as_ref()?), from: None }))
        })
    }

    /// The rows of a list of facts. One that `implied` sets needs no word on where it comes from.
    pub(super) fn facts(&self, implied: DefId, facts: &[Fact], room: &Room) -> Html {
        let (rows, is_cut) = room.fill(facts, |Fact { key, source, value }| {
            let from = source.owner.filter(|owner| *owner != implied).map(|id| self.link(id, None));
            Html::of(&FactView { key, value: self.value(source.file, value), from })
        });
        let mut html = Html::joined(rows, "");
        html.markup(if is_cut {
            "<dt>…</dt><dd>There is no room here for the rest.</dd>"
        } else {
            ""
        });
        html
    }
}

fn badges(group: &str, entry: &Entry) -> Vec<(&'static str, String)> {
    if let Some(wanted) = &entry.requirement {
        let kind = wanted.kind.map(|kind| (kind.name(), kind.name().to_owned()));
        let class = if wanted.count_range.0 > 0 { "required" } else { "" };
        return [(class, wanted.multiplicity())].into_iter().chain(kind).collect();
    }
    let (class, text) = match (group, entry.is_required) {
        ("properties", Some(is_required)) => {
            property_badge(is_required, entry.has_fact("value"), entry.has_fact("default"))
        }
        ("inputs", Some(false)) => ("", "optional"),
        _ => return Vec::new(),
    };
    vec![(class, text.to_owned())]
}

/// Its class and its words.
pub(super) fn property_badge(
    is_required: bool,
    is_fixed: bool,
    has_default: bool,
) -> (&'static str, &'static str) {
    match (is_fixed, is_required, has_default) {
        (true, ..) => ("", "fixed"),
        (_, false, _) => ("", "optional"),
        (_, true, true) => ("", "required, has a default"),
        (_, true, false) => ("required", "required"),
    }
}

//! Members on a type's page, each with where it comes from.

use askama::Template;
use tosca::DefId;
use tosca::bind::MemberPath;

use super::Pages;
use super::relatives::Listing;
use crate::address::anchor;
use crate::effective::{Entry, Fact, Group, is_cumulative, singular};
use crate::frame::{counted, heading};
use crate::html::Html;
use crate::text::prose::prose;

/// A static site holds every type's page, so endless chains of inheritance would square its size.
const ANCESTORS_ON_DISK: usize = 40;
const REFINERS_NAMED: usize = 6;

/// A keyname's value, and the type that sets it if that is another.
pub struct FactView {
    pub key: String,
    pub value: Html,
    pub from: Html,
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
    facts: Vec<FactView>,
    satisfiers: Option<Listing>,
    implementations: Html,
    groups: Vec<GroupView>,
}

pub struct GroupView {
    pub key: &'static str,
    pub members: Vec<Html>,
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

    /// A type's own members come first, then those of its parent, and so on.
    pub(super) fn member_groups(&self, id: DefId, groups: &[Group]) -> Vec<GroupView> {
        let view = |group: &Group| {
            let within = Within { group: group.key, ..Within::default() };
            self.group(id, &within, &self.nearest_first(&group.entries))
        };
        groups.iter().map(view).collect()
    }

    pub(super) fn nearest_first<'e, 'p>(&self, entries: &'e [Entry<'p>]) -> Vec<&'e Entry<'p>> {
        let mut entries: Vec<&Entry> = entries.iter().collect();
        // An ancestor has more types under it than any of its descendants.
        entries
            .sort_by_key(|entry| entry.owners.last().map(|last| self.program.subtree(*last).len()));
        entries
    }

    fn group(&self, id: DefId, within: &Within, entries: &[&Entry]) -> GroupView {
        let noun = format!("{}{}", within.anchor, singular(within.group));
        let contents: Vec<_> = entries
            .iter()
            .map(|entry| (entry.name.to_owned(), anchor(&noun, entry.name)))
            .collect();
        let members = entries.iter().zip(&contents);
        let members =
            members.map(|(entry, (_, anchor))| self.member(id, within, entry, anchor)).collect();
        GroupView { key: within.group, members, contents }
    }

    fn member(&self, id: DefId, within: &Within, entry: &Entry, anchor: &str) -> Html {
        let is_nested = !within.anchor.is_empty();
        let link = |owner: &DefId| match *owner == id {
            true => Html::escaped("this type"),
            false => self.link(*owner, Some(anchor).filter(|_| !is_nested)),
        };
        let refiners = entry.owners.get(1..).unwrap_or_default();
        let (earlier, named) = refiners.split_at(refiners.len().saturating_sub(REFINERS_NAMED));
        let earlier =
            (!earlier.is_empty()).then(|| Html::escaped(&counted(earlier.len(), "other")));
        let nested = |group: &Group| {
            let own = |key| Some(entry.name).filter(|_| within.group == key);
            let within = Within {
                anchor: format!("{anchor}:"),
                group: group.key,
                requirement: within.requirement.or(own("requirements")),
                interface: own("interfaces"),
            };
            self.group(id, &within, &group.entries.iter().collect::<Vec<_>>())
        };
        let member =
            matches!(within.group, "operations" | "notifications").then(|| MemberPath::Operation {
                requirement: within.requirement.map(Into::into),
                interface: within.interface.map(Into::into),
                is_notification: within.group == "notifications",
                name: entry.name.into(),
            });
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
            source: self.source_href(entry.place.0, entry.place.1),
            description: prose(entry.description.unwrap_or_default()),
            facts: self.need_facts(entry).chain(self.facts(last, &entry.facts)).collect(),
            satisfiers: entry.need.as_ref().map(|need| self.satisfiers(need)),
            implementations: member
                .map(|member| self.implementations(id, member))
                .unwrap_or_default(),
            groups: entry.groups.iter().map(nested).collect(),
        })
    }

    fn need_facts(&self, entry: &Entry) -> impl Iterator<Item = FactView> {
        let names = entry.need.iter().flat_map(|need| {
            [
                ("capability", &need.capability),
                ("node", &need.node),
                ("relationship", &need.relationship),
            ]
        });
        names.filter_map(|(key, name)| {
            Some(FactView {
                key: key.to_owned(),
                value: self.type_name(name.as_ref()?),
                from: Html::default(),
            })
        })
    }

    /// A fact that `implied` sets needs no word on where it comes from.
    pub(super) fn facts(&self, implied: DefId, facts: &[Fact]) -> Vec<FactView> {
        let mut clauses = 0;
        let shown = facts.iter().filter(|fact| {
            clauses += 1;
            self.links.is_registry() || !is_cumulative(fact.key) || clauses <= 2 * ANCESTORS_ON_DISK
        });
        let view = |Fact { key, value }: &Fact| FactView {
            key: (*key).to_owned(),
            value: self.value(value.file, value.item),
            from: if value.owner == implied {
                Html::default()
            } else {
                self.link(value.owner, None)
            },
        };
        shown.map(view).collect()
    }
}

fn badges(group: &str, entry: &Entry) -> Vec<(&'static str, String)> {
    if let Some(need) = &entry.need {
        let kind = need.kind.map(|kind| (kind.name(), kind.name().to_owned()));
        let class = if need.count_range.0 > 0 { "required" } else { "" };
        return [(class, need.multiplicity())].into_iter().chain(kind).collect();
    }
    let (class, text) = match group {
        "properties" if entry.has_fact("value") => ("", "fixed"),
        "properties" | "inputs" if entry.is_required == Some(false) => ("", "optional"),
        "properties" if !entry.has_fact("default") => ("required", "required"),
        _ => return Vec::new(),
    };
    vec![(class, text.to_owned())]
}

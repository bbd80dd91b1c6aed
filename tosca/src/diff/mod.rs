//! What changed between two versions of a profile, and whom it can break. See `docs/versions.md`.
//!
//! Each type is compared on the members that it declares in either version, with all that those
//! inherit. A member that it only inherits is compared on the ancestor that declares it.

mod functions;
mod matching;
mod members;
mod types;
mod validation;
mod values;

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use crate::shape::{Shapes, TypeRef};
use crate::yaml::Node;
use crate::{DefId, Kind, Program};
use matching::Matching;

/// Ordered from the mildest to the worst.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Impact {
    /// No template can tell the difference.
    Cosmetic,
    /// Every template that was valid still is.
    Compatible,
    /// A template that was valid may no longer be, or may mean something else.
    Breaking,
}

impl Impact {
    pub fn name(self) -> &'static str {
        match self {
            Self::Cosmetic => "cosmetic",
            Self::Compatible => "compatible",
            Self::Breaking => "breaking",
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Change {
    pub impact: Impact,
    pub kind: Kind,
    /// As the entry file names it.
    pub definition: String,
    /// A path such as `capabilities.host.properties.cores`, or a signature's argument types.
    pub member: Option<String>,
    pub reason: String,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Diff {
    /// The worst first.
    pub changes: Vec<Change>,
}

impl Diff {
    /// That of the worst change; `None` if nothing changed.
    pub fn impact(&self) -> Option<Impact> {
        self.changes.iter().map(|change| change.impact).max()
    }
}

pub fn diff(old: &Program, new: &Program) -> Diff {
    let matching = Matching::new(old, new);
    let (old_shapes, new_shapes) = (Shapes::new(old), Shapes::new(new));
    let code_types = types::implementation_types(old);
    let mut changes = matching.changes();
    let mut differing_values = FxHashMap::default();

    // The last type that had each finding. Parents come first, so their subtypes need not repeat it.
    let mut reported: FxHashMap<Finding, DefId> = FxHashMap::default();
    for &old_id in old.parents_first() {
        let Some(new_id) = matching.successor(old_id) else { continue };
        let mut comparison = Comparison {
            old: &old_shapes,
            new: &new_shapes,
            matching: &matching,
            code_types: &code_types,
            differing_values: &mut differing_values,
            old_id,
            new_id,
            findings: Vec::new(),
        };
        comparison.definition();
        for finding in comparison.findings {
            let is_inherited = finding.impact != Impact::Cosmetic
                && !finding.member.is_empty()
                && reported.get(&finding).is_some_and(|other| old.derives_from(old_id, *other));
            if !is_inherited {
                changes.push(Change {
                    impact: finding.impact,
                    kind: old.kind(old_id),
                    definition: matching.old_name(old_id),
                    member: Some(finding.member.clone()).filter(|member| !member.is_empty()),
                    reason: finding.reason.clone(),
                });
                reported.insert(finding, old_id);
            }
        }
    }
    changes.sort_by(|one, other| {
        let place = (one.kind, &one.definition).cmp(&(other.kind, &other.definition));
        other.impact.cmp(&one.impact).then(place)
    });
    Diff { changes }
}

#[derive(PartialEq, Eq, Hash)]
struct Finding {
    impact: Impact,
    /// Empty for the definition as a whole.
    member: String,
    reason: String,
}

/// Of one definition with its successor.
struct Comparison<'a, 'p> {
    old: &'a Shapes<'p>,
    new: &'a Shapes<'p>,
    matching: &'a Matching<'p>,
    code_types: &'a types::ImplementationTypes,
    /// By the values' addresses. Many types may inherit one large value.
    differing_values: &'a mut FxHashMap<(*const Node, *const Node), bool>,
    old_id: DefId,
    new_id: DefId,
    findings: Vec<Finding>,
}

impl<'p> Comparison<'_, 'p> {
    fn note(&mut self, impact: Impact, member: &str, reason: impl Into<String>) {
        self.findings.push(Finding { impact, member: member.to_owned(), reason: reason.into() });
    }

    fn is_same_type(&self, old: TypeRef, new: TypeRef) -> bool {
        match old {
            TypeRef::Defined(id) => self.matching.successor(id).map(TypeRef::Defined) == Some(new),
            _ => old == new,
        }
    }

    /// Notes a change of `what`, which names a type. Returns whether it stayed the same.
    fn type_name(&mut self, member: &str, what: &str, old: TypeRef<'p>, new: TypeRef<'p>) -> bool {
        if self.is_same_type(old, new) {
            return true;
        }
        let from =
            old.id().map_or_else(|| self.old.name(old).into(), |id| self.matching.old_name(id));
        let to =
            new.id().map_or_else(|| self.new.name(new).into(), |id| self.matching.new_name(id));
        let reason = match (old, new) {
            (TypeRef::Absent, _) => format!("the {what} is now `{to}`, and there was none"),
            (_, TypeRef::Absent) => format!("the {what} `{from}` was removed"),
            _ => format!("the {what} changed from `{from}` to `{to}`"),
        };
        self.note(Impact::Breaking, member, reason);
        false
    }
}

/// `name` below `member`.
fn path(member: &str, name: &str) -> String {
    if member.is_empty() { name.to_owned() } else { format!("{member}.{name}") }
}

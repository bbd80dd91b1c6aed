//! A subtype of `Compute` that replaces one of its members, which 2.0 forbids.
//!
//! A copy of `Compute` without that member could host none of the profile's software. So the support
//! file gets a base that lacks all such members, and `Compute`, its copies and all that it hosts
//! are defined there in terms of that.

use super::replaced::Replaced;
use super::{Converter, prepend};
use crate::effective::{EffectiveProperty, Member};
use crate::yaml::Node;
use crate::{DefId, Kind};

pub(super) const BASE: &str = "Base.Compute";

impl Converter<'_, '_> {
    pub(super) fn is_compute(&self, id: DefId) -> bool {
        self.program.kind(id) == Kind::Node && self.profile_name(id) == Some("Compute")
    }

    /// Whether `id` is a normative type that cannot be the profile's, since `Compute` is not.
    pub(super) fn needs_own_compute(&self, id: DefId) -> bool {
        let host = || self.types.of(id).requirements.get("host").and_then(|it| it.node.id());
        self.shared.replaced_in_compute != Replaced::default()
            && self.is_normative(id)
            && (self.is_compute(id) || host().is_some_and(|host| self.needs_own_compute(host)))
    }

    /// A type's host is now only known to be the base, which may lack the `member` that `path` reads.
    pub(super) fn reads_of_host(&mut self, member: &Member<EffectiveProperty>, path: &Node) {
        let name = &member.name;
        let is_of_compute = member.declaration.source.owner.is_some_and(|id| self.is_compute(id));
        if is_of_compute && self.shared.replaced_in_compute.has("attributes", name) {
            let reason = format!(
                "some hosts give `{name}` another type, so `{BASE}` lacks it, and `check` warns that it cannot follow this path"
            );
            self.note(path.span, reason);
        }
    }

    /// `Compute` without `without`, as a type that derives from the base.
    pub(super) fn compute_without(&mut self, id: DefId, without: &Replaced) -> Node {
        let lacking = self.shared.replaced_in_compute.clone();
        let mut body = self.chosen_members(id, |group, name| {
            lacking.has(group, name) && !without.has(group, name)
        });
        prepend(&mut body, "derived_from", self.name_of(id, super::names::Use::Restriction));
        body
    }
}

//! Signatures. The first one that matches a call is used, so order counts where two overlap.

use super::{Comparison, Ids, Impact, Named};
use crate::builtin::BuiltinType;
use crate::effective::{EffectiveSignature, TypeRef, Typing};
use crate::model::Signature;

/// Signatures are compared in pairs, which is too slow for more than this.
const MOST_SIGNATURES: usize = 200;

impl<'p> Comparison<'_, 'p> {
    pub(super) fn signatures(
        &mut self,
        (old_id, new_id): Ids,
        old: &'p [Signature],
        new: &'p [Signature],
    ) {
        if old.len().max(new.len()) > MOST_SIGNATURES {
            if !old
                .iter()
                .map(|each| &each.node)
                .eq(new.iter().map(|each| &each.node).take(old.len()))
            {
                self.note(
                    Impact::Breaking,
                    "",
                    "its signatures changed, and are too many to compare",
                );
            }
            return;
        }
        let (before, after) = (&self.old.of(old_id).signatures, &self.new.of(new_id).signatures);
        // For each new signature, the old one whose calls it takes.
        let mut origins: Vec<Option<usize>> = vec![None; new.len()];
        let mut successors: Vec<Option<usize>> = vec![None; old.len()];
        for must_be_exact in [true, false] {
            for (from, signature) in before.iter().enumerate() {
                let takes_over = |to: &usize| {
                    let is_exact = signature.counts() == after[*to].counts();
                    (!must_be_exact || (is_exact && origins[*to].is_none()))
                        && self.covers(signature, &after[*to])
                };
                successors[from] = successors[from].or_else(|| (0..new.len()).find(takes_over));
                if let Some(to) = successors[from] {
                    origins[to].get_or_insert(from);
                }
            }
        }
        for (from, successor) in successors.iter().enumerate() {
            let member = old[from].argument_types();
            let Some(to) = *successor else {
                self.note(Impact::Breaking, &member, "removed");
                continue;
            };
            self.signature(&member, (&old[from], &before[from]), (&new[to], &after[to]));
            let overtakes = |other: &usize| {
                let shared_no_count = |origin: usize| {
                    let fewest = before[origin].required.max(before[from].required);
                    origin != from
                        && ![origin, from]
                            .iter()
                            .all(|each| before[*each].counts().contains(&fewest))
                };
                origins[*other].is_none_or(|origin| origin > from || shared_no_count(origin))
                    && self.overlap(&after[*other], &after[to])
            };
            if let Some(other) = (0..to).find(overtakes) {
                let reason = format!(
                    "`{}` now comes first, and takes some of its calls",
                    new[other].argument_types()
                );
                self.note(Impact::Breaking, &member, reason);
            }
        }
        for (added, _) in new.iter().zip(&origins).filter(|(_, origin)| origin.is_none()) {
            self.note(Impact::Compatible, &added.argument_types(), "added");
        }
        if !successors.iter().flatten().is_sorted() && self.findings.is_empty() {
            self.note(
                Impact::Cosmetic,
                "",
                "its signatures were reordered, and every call matches the same one",
            );
        }
    }

    fn signature(
        &mut self,
        member: &str,
        (old, before): (&Signature, &EffectiveSignature),
        (new, after): (&Signature, &EffectiveSignature),
    ) {
        if before.counts() != after.counts() {
            self.note(Impact::Compatible, member, format!("widened to `{}`", new.argument_types()));
        }
        for (position, old) in before.arguments.iter().enumerate() {
            if let Some(new) = after.argument(position) {
                self.typing(member, old, new);
            }
        }
        match (&before.result, &after.result) {
            (Some(old), Some(new)) if !self.is_same_schema(old, new) => {
                let is_same_type = self.type_name(member, "result", Named::of(old), Named::of(new));
                if is_same_type {
                    self.note(Impact::Breaking, member, "the type of the result's entries changed");
                }
            }
            (Some(old), None) => drop(self.type_name(
                member,
                "result",
                Named::of(old),
                Named::new(TypeRef::Absent, None),
            )),
            (None, Some(_)) => self.note(
                Impact::Breaking,
                member,
                "the result now has a type, and was taken to fit any",
            ),
            _ => {}
        }
        if old.name.is_some() && old.name.as_deref() != new.name.as_deref() {
            self.note(Impact::Breaking, member, "its name, by which bundles bind it, changed");
        }
        let [old, new] = [old, new].map(|each| each.implementation.as_ref().map(|own| &own.node));
        if old.is_some() && new.is_none() && self.shared.is_mixed {
            self.note(Impact::Breaking, member, "the implementation was dropped");
        } else if old != new {
            self.note(Impact::Cosmetic, member, "the implementation changed");
        }
    }

    fn is_same_schema(&self, old: &Typing, new: &Typing) -> bool {
        self.is_same_type(Named::of(old), Named::of(new))
            && match (&old.entry, &new.entry) {
                (Some(old), Some(new)) => self.is_same_schema(old, new),
                (old, new) => old.is_none() && new.is_none(),
            }
    }

    /// Whether `new` takes every call of `old`, validation aside.
    fn covers(&self, old: &EffectiveSignature, new: &EffectiveSignature) -> bool {
        let (before, after) = (old.counts(), new.counts());
        let mut positions = 0..old.arguments.len().max(new.arguments.len()).min(*before.end());
        after.contains(before.start())
            && after.contains(before.end())
            && positions.all(|at| match (old.argument(at), new.argument(at)) {
                (Some(old), Some(new)) => self.is_same_schema(old, new),
                (_, new) => new.is_none(),
            })
    }

    /// Whether some call matches both of these new signatures.
    fn overlap(&self, one: &EffectiveSignature, other: &EffectiveSignature) -> bool {
        let fewest = one.required.max(other.required);
        one.counts().contains(&fewest)
            && other.counts().contains(&fewest)
            && (0..fewest).all(|at| {
                one.argument(at)
                    .zip(other.argument(at))
                    .is_none_or(|(one, other)| self.share_values(one, other))
            })
    }

    fn share_values(&self, one: &Typing, other: &Typing) -> bool {
        use BuiltinType::{Boolean, Float, Integer, List, Map, Nil, Range};
        let is_known = |of: TypeRef| {
            self.new.base(of).is_some() || of.id().is_some_and(|id| !self.new.program.is_open(id))
        };
        let is_text = |base| !matches!(base, Boolean | Float | Integer | List | Map | Nil | Range);
        // A value of a complex type is written as a map.
        let [base, other_base] = [one, other].map(|each| self.new.base(each.of).unwrap_or(Map));
        match (&one.entry, &other.entry) {
            _ if !is_known(one.of) || !is_known(other.of) => true,
            (Some(one), Some(other)) if base == other_base => self.share_values(one, other),
            _ => {
                base == other_base
                    || ([base, other_base].contains(&BuiltinType::String)
                        && is_text(base)
                        && is_text(other_base))
            }
        }
    }
}

//! Properties, attributes, parameters and their schemas.

use std::ptr::from_ref;

use super::members::{Written, declared};
use super::{Comparison, Impact, path};
use crate::builtin::BuiltinType;
use crate::model::Property;
use crate::shape::{Part, Slot, Slots, TypeRef, Typing};
use crate::yaml::Node;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Role {
    /// Templates give it a value.
    Property,
    /// The processor does.
    Attribute,
}

impl<'p> Comparison<'_, 'p> {
    pub(super) fn slots(
        &mut self,
        group: &str,
        role: Role,
        names: Vec<(&'p str, Written<'p, Property>)>,
        old: &Slots<'p>,
        new: &Slots<'p>,
    ) {
        let demand = |added: &Slot| {
            (role == Role::Property && added.wants_value())
                .then_some("required and with no default")
        };
        self.each(group, names, (old, new), demand, |this, member, written, old, new| {
            if this.typing(member, &old.typing, &new.typing) {
                this.slot(member, role, old, new);
                let [before, after] =
                    [written.0, written.1].map(|each| each?.properties.as_deref());
                let names = declared(before, after, |fields| fields);
                if !names.is_empty() {
                    let (old, new) =
                        (this.old.fields_of(&old.typing), this.new.fields_of(&new.typing));
                    this.slots(&path(member, "properties"), role, names, &old, &new);
                }
            }
        });
    }

    fn slot(&mut self, member: &str, role: Role, old: &Slot<'p>, new: &Slot<'p>) {
        let (impact, reason) = if role == Role::Property && new.wants_value() && !old.wants_value()
        {
            let reason = if old.is_required {
                "required, and no longer has a value"
            } else {
                "now required, with no default"
            };
            (Impact::Breaking, reason)
        } else if self.differs(old.value, new.value) {
            match (old.value, new.value) {
                (None, _) => (Impact::Breaking, "now has a fixed value, and cannot be assigned"),
                (_, None) => (Impact::Compatible, "no longer has a fixed value"),
                _ => (Impact::Breaking, "the fixed value changed"),
            }
        } else if self.differs(old.mapping, new.mapping) {
            (Impact::Breaking, "the attribute that it is mapped to changed")
        } else if old.is_required != new.is_required {
            (
                Impact::Compatible,
                if new.is_required { "now required, with a default" } else { "no longer required" },
            )
        } else if self.differs(old.default, new.default) {
            (Impact::Compatible, "the default changed")
        } else {
            return;
        };
        self.note(impact, member, reason);
    }

    fn differs(&mut self, old: Option<&'p Node>, new: Option<&'p Node>) -> bool {
        let (Some(old), Some(new)) = (old, new) else { return old.is_some() != new.is_some() };
        *self.differing_values.entry((from_ref(old), from_ref(new))).or_insert_with(|| old != new)
    }

    /// Returns whether the data type stayed the same.
    pub(super) fn typing(&mut self, member: &str, old: &Typing<'p>, new: &Typing<'p>) -> bool {
        let is_same = self.type_name(member, "type", old.of, new.of);
        if is_same {
            self.schemas(member, new.of, old, new);
        }
        is_same
    }

    /// What two typings add to the data type `subject`.
    pub(super) fn schemas(
        &mut self,
        member: &str,
        subject: TypeRef,
        old: &Typing<'p>,
        new: &Typing<'p>,
    ) {
        self.clauses(member, "validation", subject, &old.clauses, &new.clauses);
        if old.key.is_some() || new.key.is_some() {
            let string = Typing::of(TypeRef::Builtin(BuiltinType::String));
            let (old, new) = (self.old.key_of(old), self.new.key_of(new));
            self.nested(
                &path(member, "key_schema"),
                old.unwrap_or(&string),
                new.unwrap_or(&string),
            );
        }
        if old.entry.is_some() || new.entry.is_some() {
            let member = path(member, "entry_schema");
            match (self.old.entry_of(old), self.new.entry_of(new)) {
                (Some(old), Some(new)) => self.nested(&member, old, new),
                (None, _) => {
                    self.note(Impact::Breaking, &member, "narrowed: entries were of any type")
                }
                (_, None) => {
                    self.note(Impact::Compatible, &member, "widened to entries of any type")
                }
            }
        }
    }

    /// Data types may hold themselves, so the depth is bounded by that of the path.
    fn nested(&mut self, member: &str, old: &Typing<'p>, new: &Typing<'p>) {
        const DEEPEST: usize = 12;
        if member.matches("_schema").count() <= DEEPEST {
            self.typing(member, old, new);
        } else {
            self.type_name(member, "type", old.of, new.of);
        }
    }
}

//! Properties, attributes, parameters and their schemas.

use std::sync::Arc;

use super::defaults::DefaultChange;
use super::members::Names;
use super::validation::is_same;
use super::{Comparison, Impact, Named, Pair, path};
use crate::Kind;
use crate::builtin::{BuiltinType, Function};
use crate::effective::{
    EffectiveProperty, Member, Properties, Refinable, SourcedExpr, TypeRef, Typing,
};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Role {
    Property,
    Attribute,
    /// A template may assign an input, or map an output, that no definition has.
    Input,
    Output,
}

impl Role {
    /// Whether templates give it a value. Otherwise the processor does.
    fn is_given(self) -> bool {
        matches!(self, Self::Property | Self::Input)
    }
}

fn reads_members(expr: &SourcedExpr) -> bool {
    let mut reads = false;
    expr.value.walk(&mut |each| {
        let function = each.call().and_then(|call| call.builtin);
        reads |= matches!(function, Some(Function::GetProperty | Function::GetAttribute));
    });
    reads
}

impl Comparison<'_, '_> {
    pub(super) fn properties_and_attributes(
        &mut self,
        owner: &str,
        (property_names, properties): (Names, Pair<Properties>),
        (attribute_names, attributes): (Names, Pair<Properties>),
    ) {
        // Each property is an attribute too, until an attribute takes its name.
        let is_taken =
            |name: &&str| attributes.0.get(name).is_none() && attributes.1.get(name).is_some();
        let attribute_names = attribute_names
            .into_iter()
            .chain(property_names.iter().copied().filter(is_taken))
            .collect();
        self.properties(
            (&path(owner, "properties"), property_names),
            Role::Property,
            properties,
            None,
        );
        self.properties(
            (&path(owner, "attributes"), attribute_names),
            Role::Attribute,
            attributes,
            Some(properties),
        );
    }

    /// `outer` has the definitions that count for a name which `tables` does not have.
    pub(super) fn properties(
        &mut self,
        (group, mut names): (&str, Names),
        role: Role,
        tables: Pair<Properties>,
        outer: Option<Pair<Properties>>,
    ) {
        names.retain(|name| {
            let successor =
                outer.filter(|_| tables.1.get(name).is_none()).and_then(|outer| outer.1.get(name));
            let Some((old, new)) = tables.0.get(name).zip(successor) else { return true };
            self.property(&path(group, name), role, old, new);
            false
        });
        let added = |this: &mut Self, member: &str, new: &Member<EffectiveProperty>| {
            let is_typed = new.typing.of != TypeRef::Absent || !new.typing.clauses.is_empty();
            let is_open = matches!(role, Role::Input | Role::Output);
            match outer.and_then(|outer| outer.0.get(&new.name)) {
                Some(old) if role == Role::Input => this.property(member, role, old, new),
                Some(old) => {
                    if is_typed {
                        this.typing(member, &old.typing, &new.typing);
                    }
                    this.added(member, None);
                }
                None if role.is_given() && new.wants_value() => {
                    this.added(member, Some("required and with no default"))
                }
                None if is_open && (is_typed || new.value.is_some() || new.mapping.is_some()) => {
                    this.added(
                        member,
                        Some("and a template could give that name any value before"),
                    );
                }
                None => {
                    this.added(member, None);
                    this.of_default(DefaultChange::added(new));
                }
            }
        };
        self.each((group, names), tables, added, |this, member, old, new| {
            this.property(member, role, old, new)
        });
    }

    fn property(
        &mut self,
        member: &str,
        role: Role,
        old: &EffectiveProperty,
        new: &EffectiveProperty,
    ) {
        if !self.typing(member, &old.typing, &new.typing) {
            return;
        }
        let typings = (&old.typing, &new.typing);
        let value_differs = self.differs(&old.value, &new.value, typings);
        let default_differs =
            self.differs(&old.default, &new.default, typings) && new.value.is_none();
        let mapping_differs = self.differs(&old.mapping, &new.mapping, typings);
        let (now_wants, now_required) =
            (new.wants_value() && !old.wants_value(), new.is_required && !old.is_required);
        let breaking = [
            (
                role.is_given() && now_wants && old.is_required,
                "required, and no longer has a value",
            ),
            (role.is_given() && now_wants, "now required, with no default"),
            (old.value.is_none() && value_differs, "now has a fixed value, and cannot be assigned"),
            (new.value.is_some() && value_differs, "the fixed value changed"),
            (mapping_differs, "the attribute that it is mapped to changed"),
            (now_required, "now required, so it can no longer be null or refined as optional"),
            (
                role.is_given() && default_differs && new.default.is_none(),
                "its default was removed",
            ),
            (
                default_differs && self.is_validated_field(member),
                "the default changed, and a validation clause reads it",
            ),
            (
                default_differs && self.is_twice_refined(member),
                "the default changed, and another refinement of the relationship may rule it out",
            ),
            (
                default_differs && new.default.as_ref().is_some_and(reads_members),
                "the default changed, and reads values that a template may compute from it",
            ),
        ];
        let compatible = [
            (value_differs, "no longer has a fixed value"),
            (old.is_required && !new.is_required, "no longer required"),
            (default_differs, "the default changed"),
        ];
        let changes = [(Impact::Breaking, &breaking[..]), (Impact::Compatible, &compatible[..])];
        let worst = changes
            .into_iter()
            .find_map(|(impact, all)| Some((impact, all.iter().find(|(holds, _)| *holds)?.1)));
        worst.into_iter().for_each(|(impact, reason)| self.note(impact, member, reason));
        if default_differs {
            self.of_default(DefaultChange::changed(new));
        }
        // A fixed value may be restated, and is then compared whole.
        if new.value.is_some() {
            self.note_whole_read(&new.typing, false);
        }
        let fields = old.typing.fields.iter().chain(&new.typing.fields);
        let names: Names = fields.flat_map(|fields| fields.own_names()).collect();
        if !names.is_empty() {
            let (old, new) = (self.old.fields_of(&old.typing), self.new.fields_of(&new.typing));
            self.properties((&path(member, "properties"), names), role, (&old, &new), None);
            self.shared.temporary_tables.extend([old.into_owned(), new.into_owned()]);
        }
    }

    /// Whether `member` is part of a complex value, and a clause reads a part of that name.
    fn is_validated_field(&self, member: &str) -> bool {
        let is_field = self.kind == Some(Kind::Data) || member.matches("properties.").count() > 1;
        is_field
            && member
                .rsplit_once("properties.")
                .is_some_and(|(_, name)| self.shared.validated_fields.contains(name))
    }

    fn is_twice_refined(&self, member: &str) -> bool {
        let name = match self.kind {
            Some(Kind::Relationship) => member.strip_prefix("properties."),
            _ => member.split_once(".relationship.properties.").map(|(_, name)| name),
        };
        name.is_some_and(|name| self.shared.twice_refined.contains(name))
    }

    fn differs(
        &mut self,
        old: &Option<SourcedExpr>,
        new: &Option<SourcedExpr>,
        typings: Pair<Arc<Typing>>,
    ) -> bool {
        let (Some(old), Some(new)) = (old, new) else { return old.is_some() != new.is_some() };
        let (key, shared) = ((Arc::as_ptr(old).addr(), Arc::as_ptr(new).addr()), &mut *self.shared);
        *shared.differing_values.entry(key).or_insert_with(|| {
            !is_same(&old.value, &new.value) && {
                let old = shared.old_evaluator.value(old.source.file, &old.value, Some(typings.0));
                let new = shared.new_evaluator.value(new.source.file, &new.value, Some(typings.1));
                old.is_err() || old != new
            }
        })
    }

    /// Returns whether the data type stayed the same.
    pub(super) fn typing(&mut self, member: &str, old: &Arc<Typing>, new: &Arc<Typing>) -> bool {
        let is_same = self.type_name(member, "type", Named::of(old), Named::of(new));
        if is_same {
            self.schemas(member, old, new);
        }
        is_same
    }

    /// What two typings add to their data type.
    pub(super) fn schemas(&mut self, member: &str, old: &Arc<Typing>, new: &Arc<Typing>) {
        self.validation(member, old, new);
        self.note_whole_reads(new);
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
                (Some(entry), None) if self.is_read_by_clauses(entry, new) => self.note(
                    Impact::Breaking,
                    &member,
                    "removed, so the validation reads the entries as plain text",
                ),
                (_, None) => {
                    self.note(Impact::Compatible, &member, "widened to entries of any type")
                }
            }
        }
    }

    /// Whether `entry` decided what the clauses of `whole` see: `1.0` and `1.0.0` are one version.
    fn is_read_by_clauses(&self, entry: &Typing, whole: &Typing) -> bool {
        use BuiltinType::{Boolean, Float, Integer, String};
        !matches!(self.old.base(entry.of), Some(Boolean | Float | Integer | String))
            && self.new.clauses_of(whole).next().is_some()
    }

    /// Schemas may nest very deep, and a data type may hold itself.
    fn nested(&mut self, member: &str, old: &Arc<Typing>, new: &Arc<Typing>) {
        const DEEPEST: usize = 300;
        if self.spend(if member.matches("_schema").count() > DEEPEST {
            usize::MAX
        } else {
            member.len()
        }) {
            self.typing(member, old, new);
        }
    }
}

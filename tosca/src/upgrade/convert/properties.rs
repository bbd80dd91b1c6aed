//! Definitions of properties, attributes and parameters, with their schemas and constraints.

use std::sync::Arc;

use super::entities::Entity;
use super::names::Use;
use super::values::{boolean, escape};
use super::{Converter, entries, key_span, named_items};
use crate::Kind;
use crate::builtin::{BuiltinType, OLDER_OPERATORS};
use crate::effective::{EffectiveProperty, Member, Properties, TypeRef, Typing};
use crate::read::is_definition;
use crate::upgrade::{clauses, keys};
use crate::yaml::{Entry, Node};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Role {
    Property,
    Attribute,
    /// An input, which needs no type.
    Parameter,
    /// An output of a service.
    Output,
    /// An output that is stored in an attribute.
    Mapped,
}

impl<'p> Converter<'p, '_> {
    pub(super) fn definitions(
        &mut self,
        owner: &mut Node,
        group: &str,
        table: Option<&Properties>,
        role: Role,
        this: &Entity<'p>,
    ) {
        for Entry { key, value: body } in entries(owner, group) {
            let member = table.zip(key.text()).and_then(|(table, name)| table.get(name));
            if self.is_v1 {
                escape(key);
            }
            if is_definition(body) {
                self.definition(body, member, role, this);
            } else if role == Role::Mapped {
                self.path(body, true, this);
            } else if !body.is_null() {
                self.value(body, member.map(|member| &member.typing), this);
                // A bare value is a default in 1.x, and fixed in 2.0.
                if self.is_v1 && matches!(role, Role::Property | Role::Parameter) {
                    *body = Node::map([Entry::new("default", body.clone())]);
                }
            }
        }
    }

    fn definition(
        &mut self,
        body: &mut Node,
        member: Option<&Member<EffectiveProperty>>,
        role: Role,
        this: &Entity<'p>,
    ) {
        let mut typing = member.map(|member| &member.typing);
        let inherited = member.and_then(Member::refined);
        keys::move_to_metadata(body, "status", "status");
        body.get_mut("required").into_iter().for_each(boolean);
        if role == Role::Attribute {
            // Whether an attribute has a value is not the template's to say.
            body.remove("required");
            keys::rename(body, "value", "default");
        }
        // In 1.x, a template may replace an input's `value`.
        if role == Role::Parameter && self.is_v1 {
            keys::rename(body, "value", "default");
        }
        // With a default it needs no value either way, and a refinement cannot make it optional.
        if self.is_v1
            && member.is_some_and(|now| !now.is_required && now.preset().is_some())
            && member
                .into_iter()
                .flat_map(|now| std::iter::successors(now.refined(), |it| it.refined()))
                .any(|it| it.is_required)
        {
            body.remove("required");
        }
        let is_free = matches!(role, Role::Parameter | Role::Output) && inherited.is_none();
        for key in ["default", "value"] {
            let Some(node) = body.get_mut(key) else { continue };
            if node.is_null() && self.is_v1 && !self.takes_null(typing) {
                body.remove(key);
                // It needed no value, since it had a default.
                if key == "default" && role != Role::Attribute && inherited.is_none() {
                    body.set("required", Node::plain("false"));
                }
            } else if !(is_free && self.is_v1 && self.is_call(node, typing)) {
                self.value(node, typing, this);
            } else if self.call(node, this).zip(typing).is_some_and(|(a, b)| self.differ(&a, b)) {
                let reason = "its function gives another type than `type` said, which is left out";
                self.note(key_span(body, "type"), reason);
                ["type", "entry_schema", "key_schema"]
                    .iter()
                    .for_each(|key| drop(body.remove(key)));
                typing = None;
            }
        }
        body.get_mut("mapping")
            .into_iter()
            .for_each(|mapping| drop(self.path(mapping, true, this)));
        // The profile's scalars are of the old built-in types, which only it can still name.
        let is_restated = inherited.zip(typing).is_some_and(|(before, now)| {
            before.typing.of == now.of
                && self.types.base(now.of).is_some_and(BuiltinType::is_legacy)
                && before.declarations().any(|it| !self.is_v1 || self.is_declared_by_1x(it))
        });
        if is_restated {
            body.remove("type");
        }
        self.name_at(body, "type", Kind::Data, Use::Exact);
        self.schema(body, typing);
    }

    /// All of a schema but the name of its type.
    pub(super) fn schema(&mut self, body: &mut Node, typing: Option<&Arc<Typing>>) {
        let types = self.types;
        if let Some(typing) = typing.filter(|_| self.is_v1 && body.get("entry_schema").is_some()) {
            self.misplaced_in_schema(body, typing);
        }
        for (key, nested) in [
            ("key_schema", typing.and_then(|typing| types.key_of(typing))),
            ("entry_schema", typing.and_then(|typing| types.entry_of(typing))),
        ] {
            let Some(node) = body.get_mut(key) else { continue };
            self.name(node, Kind::Data, Use::Exact);
            self.name_at(node, "type", Kind::Data, Use::Exact);
            self.schema(node, nested);
        }
        if let Some(clause) = body.get_mut("validation") {
            let mut operators = OLDER_OPERATORS.to_vec();
            operators
                .retain(|name| self.program.resolve(self.file, Kind::Function, name).is_none());
            clauses::replace_calls(clause, &operators);
        }
        named_items(body, "constraints").for_each(|constraint| self.bounds(constraint, typing));
        clauses::replace_constraints(body, typing.and_then(|typing| types.base(typing.of)));
        if body.get("constraints").is_some() {
            let reason = "2.0 has no function for one of these constraints: write a `validation`";
            self.ask(key_span(body, "constraints"), reason);
        }
    }

    /// 1.x lets anything have an `entry_schema`, and a collection the constraints of its entries.
    fn misplaced_in_schema(&mut self, body: &mut Node, typing: &Typing) {
        const OF_ONE_VALUE: [&str; 6] = [
            "pattern",
            "in_range",
            "greater_than",
            "greater_or_equal",
            "less_than",
            "less_or_equal",
        ];
        let base = self.base(typing);
        if !matches!(base, Some(BuiltinType::List | BuiltinType::Map)) {
            if typing.of != TypeRef::Absent && !self.types.is_uncertain(typing.of) {
                let reason = "only a list or map has an `entry_schema`, so it is now in `metadata`";
                self.note(key_span(body, "entry_schema"), reason);
                keys::move_to_metadata(body, "entry_schema", "entry_schema");
            }
            return;
        }
        let is_of_entries =
            |it: &Node| matches!(it.entries(), [only] if OF_ONE_VALUE.contains(&only.name()));
        let at = key_span(body, "constraints");
        let Some(all) =
            body.get_mut("constraints").filter(|it| it.items().iter().any(is_of_entries))
        else {
            return;
        };
        let moved: Vec<Node> =
            all.edit_items(|all| all.extract_if(.., |it| is_of_entries(it)).collect());
        let schema = crate::edit::in_long_form(body.get_or_insert("entry_schema"), "type");
        schema.get_or_insert("constraints").edit_items(|all| all.extend(moved));
        self.note(at, "a constraint that suits only the entries is now in the `entry_schema`");
    }

    /// The values that a constraint compares one of type `typing` with.
    pub(super) fn bounds(&mut self, constraint: &mut Entry, typing: Option<&Arc<Typing>>) {
        let (base, this) = (typing.and_then(|typing| self.types.base(typing.of)), &Entity::Unknown);
        match constraint.key.text().unwrap_or_default() {
            "pattern" | "schema" => {}
            // Winery writes numbers in quotes.
            "length" | "min_length" | "max_length" => self.value(
                &mut constraint.value,
                Some(&Typing::of(TypeRef::Builtin(BuiltinType::Integer))),
                this,
            ),
            "in_range" | "valid_values" => {
                for bound in constraint.value.items_mut() {
                    let typing = match base {
                        Some(BuiltinType::List) if !bound.is_list() => {
                            typing.and_then(|typing| self.types.entry_of(typing))
                        }
                        _ => typing,
                    };
                    self.value(bound, typing, this);
                }
            }
            _ => self.value(&mut constraint.value, typing, this),
        }
    }
}

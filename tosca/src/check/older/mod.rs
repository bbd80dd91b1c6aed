//! What only TOSCA 1.x has: its paths, its constraints, and its one table of names.

mod names;
mod path;
mod template;

use std::sync::Arc;

use super::classes::Classes;
use super::{Checker, Scope};
use crate::builtin::BuiltinType;
use crate::effective::Typing;
use crate::literal::{Version, older_boolean};
use crate::model::{Expr, Schema};
use crate::yaml::{Node, ScalarKind};
use crate::{Code, Fault};

impl<'p> Checker<'p> {
    /// Checks that each constraint suits the type that it constrains.
    pub(super) fn constraints(&mut self, schema: &Schema, typing: &Arc<Typing>, scope: &Scope<'p>) {
        if schema.constraints.is_empty() || !self.is_older() {
            return;
        }
        let of = |typing: &Arc<Typing>| Scope { value: Some(typing.clone()), ..scope.clone() };
        let is_collection = self.classes(typing.of) == Classes::LIST
            || self.types.base(typing.of) == Some(BuiltinType::Map);
        let entry = self.types.entry_of(typing).cloned().unwrap_or_default();
        for clause in &schema.constraints {
            let mut fails_for =
                |typing| self.trial(|checker| checker.condition(clause, &of(typing))).has_errors();
            if is_collection && fails_for(typing) && !fails_for(&entry) {
                let message = "this constraint suits the entries, and not the collection";
                let fault = Fault::new(Code::LooseDefinition, clause.span, message);
                self.report(fault.help("move it into the `entry_schema`"));
            } else {
                self.condition(clause, &of(typing));
            }
        }
    }

    /// Whether `node` is a value of `base` to tools for 1.x alone. If so, that is reported.
    pub(super) fn is_older_literal(&mut self, node: &Expr, base: Option<BuiltinType>) -> bool {
        let Some(text) = node.literal().filter(|_| self.is_older()) else { return false };
        let (is_text, unquoted) = (node.as_str().is_some(), Node::plain(text));
        let standard = match base {
            Some(BuiltinType::Boolean) if is_text => older_boolean(text).map(|it| it.to_string()),
            // YAML 1.1 lets `_` part the digits.
            Some(BuiltinType::Integer) if is_text => {
                Some(text.replace('_', "")).filter(|it| Node::plain(it).as_integer().is_some())
            }
            Some(BuiltinType::Float) if is_text => unquoted.as_number().map(|_| text.into()),
            Some(BuiltinType::Version) if unquoted.scalar_kind() == Some(ScalarKind::Integer) => {
                Version::parse(&format!("{text}.0")).map(|_| format!("\"{text}.0\""))
            }
            _ => None,
        };
        let Some((standard, base)) = standard.zip(base) else { return false };
        let message = format!("only some tools read this as a value of `{}`", base.name());
        let fault = Fault::new(Code::LooseScalar, node.span, message);
        self.report_sparingly("literal", fault.help(format!("write `{standard}`")).fix(standard));
        true
    }
}

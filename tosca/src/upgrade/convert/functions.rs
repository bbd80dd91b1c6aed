//! Function calls.

use std::sync::Arc;

use super::Converter;
use super::entities::Entity;
use super::values::{escape, quote};
use crate::Dialect;
use crate::builtin::{BuiltinType, Function};
use crate::effective::{TypeRef, Typing};
use crate::model::Expr;
use crate::upgrade::paths;
use crate::upgrade::walk::call;
use crate::yaml::{Entry, Node, Style};

impl<'p> Converter<'p, '_> {
    pub(super) fn is_call(&self, node: &Node, typing: Option<&Arc<Typing>>) -> bool {
        let [Entry { key, value }] = node.entries() else { return false };
        let reads_as_call = |dialect| {
            let bare = Node::map([Entry { key: key.clone(), value: Node::default() }]);
            Expr::new(&bare, dialect).call().is_some()
        };
        // A credential may have nothing but its `token`.
        let is_field = |typing: &Arc<Typing>| {
            !value.is_list()
                && self.types.fields_of(typing).get(key.text().unwrap_or_default()).is_some()
        };
        if self.is_v1 {
            return reads_as_call(self.document.dialect) && !typing.is_some_and(is_field);
        }
        let is_no_map =
            typing.and_then(|it| self.base(it)).is_some_and(|it| it != BuiltinType::Map);
        reads_as_call(Dialect::V2_0) || (is_no_map && reads_as_call(Dialect::V1_3))
    }

    /// Gives the type of the result, if that is a defined one.
    pub(super) fn call(&mut self, node: &mut Node, this: &Entity<'p>) -> Option<Arc<Typing>> {
        if let Some(text) = self.without_function(node, this) {
            *node = Node { span: node.span, ..text };
            return Some(Typing::of(TypeRef::Builtin(BuiltinType::String)));
        }
        let [Entry { key, value: arguments }] = node.entries_mut() else { return None };
        let written = key.text()?.to_owned();
        let (name, is_older) =
            written.strip_prefix('$').map_or((&*written, true), |it| (it, false));
        *key = key.with_text(&format!("${name}"));
        let function = Function::named(name);
        if matches!(function, Some(Function::Concat | Function::Join | Function::Token)) && is_older
        {
            self.text_function(node, function?, this);
            return None;
        }
        if !matches!(function, Some(Function::GetProperty | Function::GetAttribute))
            || !arguments.is_list()
        {
            self.value(arguments, None, this);
        } else {
            arguments.items_mut().iter_mut().for_each(|step| self.value(step, None, this));
        }
        match function {
            Some(Function::GetInput) => {
                let steps = if arguments.is_list() {
                    arguments.items()
                } else {
                    std::slice::from_ref(&*arguments)
                };
                let input = self.inputs.get(steps.first()?.text()?)?;
                self.part(&input.typing, &steps[1..])
            }
            Some(Function::GetProperty) => self.path(arguments, false, this),
            Some(Function::GetAttribute) => self.path(arguments, true, this),
            Some(Function::GetArtifact) if is_older => {
                let is_local = |step: &Node| step.text() == Some("LOCAL_FILE");
                if arguments.items().len() == 3 && is_local(&arguments.items()[2]) {
                    arguments.edit_items(|steps| steps.truncate(2));
                }
                if arguments.items().len() > 2 || arguments.items().first()?.text() == Some("HOST")
                {
                    self.ask(key.span, "`$get_artifact` takes only a path and a name in 2.0");
                }
                paths::path(arguments);
                None
            }
            None if is_older => {
                let advice = match name {
                    "get_operation_output" => "map the output to an attribute, and read that",
                    _ => "declare a function under `functions`, or write the value",
                };
                self.ask(key.span, format!("2.0 has no function `{name}`: {advice}"));
                None
            }
            _ => None,
        }
    }

    /// Another way to the text that a call of 1.x gives, where 2.0 has no such call.
    fn without_function(&mut self, node: &Node, this: &Entity<'p>) -> Option<Node> {
        self.is_v1.then_some(())?;
        if let Some(arguments) = node.get("get_operation_output") {
            return self.read_output(arguments, this);
        }
        let [start, attribute] = node.get("get_attribute")?.items() else { return None };
        let attribute = attribute.text().filter(|it| *it == "tosca_name")?;
        let owner = self.only_node(start.text()?, this)?;
        self.difference(self.types.of_type(owner.of)?.attributes.get(attribute)?)?;
        let mut name = Node::string(&owner.template?.name);
        escape(&mut name);
        self.note(node.span, "2.0 has no `tosca_name`, so this is the template's name");
        Some(name)
    }

    /// Whether a result of that type is written out as text by 1.x, and is no string in 2.0.
    pub(super) fn needs_text(&self, found: Option<&Arc<Typing>>) -> bool {
        use BuiltinType::{List, Map, Range, String};
        let base = found.and_then(|found| self.base(found)).filter(|_| self.is_v1);
        base.is_some_and(|base| !matches!(base, String | List | Map | Range))
    }

    /// Makes `node` the text of `parts`, of which some are no strings.
    pub(super) fn join(&mut self, node: &mut Node, parts: Vec<Node>) {
        let reason = "2.0 has no function that turns a value into text, so this relies on `$join`";
        self.note(node.span, reason);
        *node = Node { span: node.span, style: Style::Plain, ..call("join", [Node::list(parts)]) };
    }

    fn text_function(&mut self, node: &mut Node, function: Function, this: &Entity<'p>) {
        let (mut is_text, arguments) = (true, &mut node.entries_mut()[0].value);
        for (position, argument) in arguments.items_mut().iter_mut().enumerate() {
            if self.is_call(argument, None) {
                let found = self.call(argument, this);
                is_text &= !self.needs_text(found.as_ref());
                continue;
            }
            self.value(argument, None, this);
            argument.items_mut().iter_mut().for_each(quote);
            if (function, position) != (Function::Token, 2) {
                quote(argument);
            }
        }
        if function == Function::Concat && !is_text {
            let parts = arguments.items().to_vec();
            self.join(node, parts);
        }
    }
}

//! Lowers YAML to expressions. The calls of every dialect come out alike.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::Reader;
use crate::builtin::Function;
use crate::model::{Call, Expr, Extension, Form, Name};
use crate::suggest::near_miss;
use crate::yaml::{Node, Value};
use crate::{Code, Dialect, Fault, Kind};

/// The functions of 1.x, which have no `$`.
const OLDER_FUNCTIONS: [&str; 9] = [
    "get_input",
    "get_property",
    "get_attribute",
    "get_artifact",
    "get_operation_output",
    "get_nodes_of_type",
    "concat",
    "join",
    "token",
];

/// The function of 1.x that `node` would call in a 1.x file.
pub(crate) fn older_function(node: &Node) -> Option<&str> {
    let [only] = node.entries() else { return None };
    // These are also names of properties, such as the `token` of a credential.
    let is_property = matches!(only.name(), "token" | "join") && !only.value.is_list();
    Some(only.name()).filter(|name| OLDER_FUNCTIONS.contains(name) && !is_property)
}

/// The function of 1.x of which the one key of `node` is a slip.
fn misspelt_function(node: &Node) -> Option<&'static str> {
    let [only] = node.entries() else { return None };
    let key = only.name();
    // `tokens` and `set_property` are words of their own.
    let likely = OLDER_FUNCTIONS.into_iter().filter(|name| !matches!(*name, "token" | "join"));
    near_miss(key, likely).filter(|_| !OLDER_FUNCTIONS.contains(&key) && !key.starts_with("set"))
}

/// The key that makes `node` one of Unfurl's expressions, which only Unfurl can read.
fn unfurl_expression(node: &Node) -> Option<Name> {
    const FUNCTIONS: [&str; 5] = ["q", "ref", "get_env", "has_env", "get_ensemble_metadata"];
    let is_template = node.as_str().is_some_and(|text| text.contains("{{") || text.contains("{%"));
    match node.entries() {
        _ if is_template => Some(Name { text: "template".into(), span: node.span }),
        [only] if FUNCTIONS.contains(&only.name()) => Name::of(&only.key),
        _ => Name::of(&node.entry("eval")?.key),
    }
}

/// What each collection that aliases share was lowered to, by its address.
pub(super) type Shared = FxHashMap<usize, (Node, Form)>;

impl Expr {
    pub fn new(node: &Node, dialect: Dialect) -> Self {
        Lowering { dialect, is_unfurl: false, shared: &mut Shared::default() }.expr(node)
    }
}

struct Lowering<'a> {
    dialect: Dialect,
    is_unfurl: bool,
    shared: &'a mut Shared,
}

impl Lowering<'_> {
    fn expr(&mut self, node: &Node) -> Expr {
        let address = match &node.value {
            Value::List(items) if Arc::strong_count(items) > 1 => Some(items.as_ptr().addr()),
            Value::Map(entries) if Arc::strong_count(entries) > 1 => Some(entries.as_ptr().addr()),
            _ => None,
        };
        let known = address.and_then(|address| self.shared.get(&address));
        let form = known.map(|(_, form)| form.clone()).unwrap_or_else(|| {
            let form = self.form(node);
            // The node is kept so that no other gets its address.
            self.shared.extend(address.map(|address| (address, (node.clone(), form.clone()))));
            form
        });
        Expr { node: node.clone(), form }
    }

    fn form(&mut self, node: &Node) -> Form {
        match (&node.value, node.entries()) {
            _ if self.is_unfurl
                && let Some(name) = unfurl_expression(node) =>
            {
                self.call(name, &Node::default())
            }
            (_, [only])
                if let Some(name) = self.function_name(&only.key)
                    && (self.dialect.is_v2() || older_function(node).is_some()) =>
            {
                self.call(name, &only.value)
            }
            (Value::Map(entries), _) => Form::Map(
                entries
                    .iter()
                    .map(|entry| (self.key(&entry.key), self.expr(&entry.value)))
                    .collect(),
            ),
            (Value::List(items), _) => {
                Form::List(items.iter().map(|item| self.expr(item)).collect())
            }
            _ if !self.dialect.is_v2() => Form::Scalar,
            _ if node.as_str().is_some_and(|text| text.starts_with("$$")) => Form::Escaped,
            _ => self
                .function_name(node)
                .map_or(Form::Scalar, |name| self.call(name, &Node::default())),
        }
    }

    /// Beside other keys, one with a space is text however it starts.
    fn key(&mut self, node: &Node) -> Expr {
        let key = self.expr(node);
        let is_text = key.call().is_some()
            && node.text().is_some_and(|text| self.is_unfurl || text.contains(' '));
        if is_text { Expr { form: Form::Scalar, ..key } } else { key }
    }

    fn function_name(&self, scalar: &Node) -> Option<Name> {
        let text = scalar.as_str()?;
        let name = if self.dialect.is_v2() {
            text.strip_prefix('$')?.split('$').next().filter(|name| !name.is_empty())?
        } else {
            OLDER_FUNCTIONS.contains(&text).then_some(text)?
        };
        Some(Name { text: name.into(), span: scalar.span })
    }

    /// One argument may be written without a list around it.
    fn call(&mut self, name: Name, arguments: &Node) -> Form {
        let is_list = arguments.is_list() || arguments.is_null();
        let arguments = if is_list { arguments.items() } else { std::slice::from_ref(arguments) };
        let arguments = arguments.iter().map(|argument| self.expr(argument)).collect();
        Form::Call(Arc::new(Call { builtin: Function::named(&name), name, arguments }))
    }
}

impl Reader {
    /// Takes a value or a condition, noting the calls in it.
    pub(super) fn value(&mut self, node: &Node) -> Expr {
        self.expects_expression(node);
        let (dialect, is_unfurl) =
            (self.document.dialect, self.document.extension == Some(Extension::Unfurl));
        let expr = Lowering { dialect, is_unfurl, shared: &mut self.shared }.expr(node);
        self.note_calls(&expr);
        expr
    }

    pub(super) fn possible_reference(&mut self, node: &Node, kind: Kind) {
        if node.as_str().is_some_and(|name| !name.is_empty()) {
            self.refer(node, kind, None, true);
        }
    }

    fn note_calls(&mut self, expr: &Expr) {
        if let Some(call) = expr.stray_call() {
            let message = format!("`${}` must be the only key of its map", call.name);
            let help = "join several tests with `$and`, or write `$$` for a plain `$`";
            return self.report(Fault::new(Code::InvalidCall, call.name.span, message).help(help));
        }
        if let Form::Call(call) = &expr.form {
            if &*call.name == "get_nodes_of_type" && !self.is_v2() {
                call.arguments.iter().for_each(|name| self.possible_reference(name, Kind::Node));
            }
            self.document.calls.push(call.clone());
            self.document.types_read_inputs |=
                !self.is_in_template && call.builtin == Some(Function::GetInput);
            self.document.types_read_properties |=
                !self.is_in_template && call.builtin == Some(Function::GetProperty);
        } else if !self.is_v2()
            && let Some(meant) = misspelt_function(expr)
        {
            let key = &expr.node.entries()[0];
            let message = format!("there is no function `{}`", key.name());
            self.report(Fault::new(Code::InvalidCall, key.key.span, message).suggest(Some(meant)));
        }
        expr.children().for_each(|child| self.note_calls(child));
    }
}

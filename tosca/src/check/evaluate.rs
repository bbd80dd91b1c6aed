//! Validation clauses over constants. Whatever depends on a running service evaluates to `None`.

use std::cmp::Ordering;
use std::rc::Rc;

use regex::RegexBuilder;

use super::Checker;
use crate::builtin::BuiltinType;
use crate::model::Call;
use crate::shape::{TypeRef, Typing};
use crate::yaml::{Node, Span, emit_flow};
use crate::{Code, Fault};

#[derive(Clone)]
struct Constant<'p> {
    node: Node,
    typing: Option<Rc<Typing<'p>>>,
}

impl<'p> Constant<'p> {
    fn of(&self) -> TypeRef<'p> {
        self.typing.as_ref().map_or(TypeRef::Absent, |typing| typing.of)
    }
}

/// The value that is being validated.
struct Subject<'p> {
    value: Option<Constant<'p>>,
    span: Span,
}

impl<'p> Checker<'_, 'p> {
    pub(super) fn validate(&mut self, node: &Node, typing: &Rc<Typing<'p>>) {
        let of_type = self.shapes.data_typing(typing).into_iter().flat_map(|data| &data.clauses);
        let mut clauses = typing.clauses.iter().chain(of_type).peekable();
        if clauses.peek().is_none() {
            return;
        }
        let mut subject = Subject { value: None, span: node.span };
        let Some(value) = self.evaluate(node, &subject) else { return };
        subject.value = Some(Constant { node: value.node, typing: Some(typing.clone()) });
        for clause in clauses {
            if self.steps_left.is_none() {
                return;
            }
            if self
                .evaluate(&clause.node, &subject)
                .is_some_and(|result| result.node.as_bool() == Some(false))
            {
                let file = clause.site.file;
                let line = self.program.document(file).lines().line(clause.node.span.start);
                let text = emit_flow(&clause.node);
                self.spend(text.len() / 8, node.span);
                let shown = &text[..text.floor_char_boundary(200)];
                let fault = Fault::new(
                    Code::FailedValidation,
                    node.span,
                    "this value fails its validation",
                )
                .note(format!("{}:{line} demands {shown}", self.program.file_name(file)));
                return self.report(fault);
            }
        }
    }

    fn evaluate(&mut self, node: &Node, subject: &Subject<'p>) -> Option<Constant<'p>> {
        self.spend(1 + node.text().map_or(0, str::len) / 16, subject.span)?;
        let untyped = |node| Some(Constant { node, typing: None });
        let Some(call) = Call::of(node) else {
            let mut node = match node.as_str().and_then(|text| text.strip_prefix("$$")) {
                Some(rest) => Node::string(&format!("${rest}")),
                None => node.clone(),
            };
            for item in node.items_mut() {
                *item = self.evaluate(item, subject)?.node;
            }
            for entry in node.entries_mut() {
                entry.key.text()?;
                entry.value = self.evaluate(&entry.value, subject)?.node;
            }
            return untyped(node);
        };
        let arguments = call.argument_list();
        if let name @ ("and" | "or") = &*call.name {
            let (decisive, mut is_known) = (name == "or", true);
            for argument in arguments {
                match self.evaluate(argument, subject).and_then(|each| each.node.as_bool()) {
                    Some(value) if value == decisive => return untyped(boolean(decisive)),
                    value => is_known &= value.is_some(),
                }
            }
            return untyped(boolean(!decisive)).filter(|_| is_known);
        }
        let arguments: Vec<Constant> =
            arguments.iter().map(|each| self.evaluate(each, subject)).collect::<Option<_>>()?;
        if &*call.name == "value" {
            let part = arguments.iter().try_fold(subject.value.clone()?, |whole, step| {
                self.part(&whole, &step.node, subject.span)
            })?;
            let mut size = 0;
            part.node.walk(&mut |node| size += 1 + node.text().map_or(0, str::len) / 16);
            return self.spend(size, subject.span).map(|()| part);
        }
        let result = match &arguments[..] {
            [left, right] => self.binary(&call.name, left, right, subject.span),
            [only] => self.unary(&call.name, only),
            _ => None,
        };
        untyped(result.or_else(|| variadic(&call.name, &arguments))?)
    }

    fn part(&mut self, whole: &Constant<'p>, step: &Node, span: Span) -> Option<Constant<'p>> {
        self.spend(whole.node.entries().len(), span)?;
        let by_index = || whole.node.items().get(usize::try_from(step.as_integer()?).ok()?);
        let node = whole.node.get(step.text()?).or_else(by_index)?.clone();
        let typing = whole.typing.as_ref().and_then(|typing| {
            let field =
                self.shapes.fields_of(typing).get(step.text()?).map(|slot| slot.typing.clone());
            field.or_else(|| self.shapes.entry_of(typing).cloned())
        });
        Some(Constant { node, typing })
    }

    fn unary(&self, name: &str, only: &Constant<'p>) -> Option<Node> {
        let node = &only.node;
        let whole = |number: f64| number.is_finite().then(|| Node::plain(&format!("{number:.0}")));
        match name {
            "not" => Some(boolean(!node.as_bool()?)),
            "length" if self.shapes.base(only.of()) == Some(BuiltinType::Bytes) => None,
            "length" if node.scalar_kind().is_none() => {
                whole((node.items().len() + node.entries().len()) as f64)
            }
            "length" => whole(node.as_str()?.chars().count() as f64),
            "floor" => whole(node.as_number()?.floor()),
            "ceil" => whole(node.as_number()?.ceil()),
            // A half rounds down (10.2.5.6).
            "round" => whole((node.as_number()? - 0.5).ceil()),
            "join" => join(node, ""),
            _ => None,
        }
    }

    fn binary(
        &mut self,
        name: &str,
        left: &Constant<'p>,
        right: &Constant<'p>,
        span: Span,
    ) -> Option<Node> {
        let shapes = self.shapes;
        let of = if left.typing.is_some() { left.of() } else { right.of() };
        let entry_type = left
            .typing
            .as_ref()
            .and_then(|typing| shapes.entry_of(typing))
            .map_or(TypeRef::Absent, |entry| entry.of);
        let (left, right) = (&left.node, &right.node);
        let order = |test: fn(Ordering) -> bool| shapes.compare(of, left, right).map(test);
        let size = |node: &Node| 1 + node.items().len() + node.entries().len();
        self.spend(size(left).saturating_mul(size(right)), span)?;
        let entries = || left.items().iter().chain(left.entries().iter().map(|entry| &entry.value));
        let has_entry =
            |wanted: &Node| entries().any(|entry| shapes.are_equal(entry_type, entry, wanted));
        let has_key = |wanted: &Node| wanted.text().is_some_and(|key| left.get(key).is_some());
        let (texts, wanted) = (left.as_str().zip(right.as_str()), right.items());
        let (are_lists, is_collection) =
            (left.is_list() && right.is_list(), left.scalar_kind().is_none());
        Some(boolean(match name {
            // Values of two types are a fault of the clause, not of the value.
            "equal" if left.describe() == right.describe() => shapes.are_equal(of, left, right),
            "equal" => order(Ordering::is_eq)?,
            "greater_than" => order(Ordering::is_gt)?,
            "greater_or_equal" => order(Ordering::is_ge)?,
            "less_than" => order(Ordering::is_lt)?,
            "less_or_equal" => order(Ordering::is_le)?,
            "valid_values" if right.is_list() && !left.is_list() => {
                wanted.iter().any(|each| shapes.are_equal(of, left, each))
            }
            "valid_values" if wanted.iter().all(Node::is_list) && are_lists => {
                wanted.contains(left)
            }
            "xor" => left.as_bool()? != right.as_bool()?,
            "matches" => self.matches(texts?.0, texts?.1, span)?,
            "has_prefix" if are_lists => left.items().starts_with(wanted),
            "has_suffix" if are_lists => left.items().ends_with(wanted),
            "contains" if are_lists => {
                wanted.is_empty() || left.items().windows(wanted.len()).any(|run| run == wanted)
            }
            "has_prefix" => texts?.0.starts_with(texts?.1),
            "has_suffix" => texts?.0.ends_with(texts?.1),
            "contains" => texts?.0.contains(texts?.1),
            "has_entry" if is_collection => has_entry(right),
            "has_all_entries" if is_collection && right.is_list() => wanted.iter().all(has_entry),
            "has_any_entry" if is_collection && right.is_list() => wanted.iter().any(has_entry),
            "has_key" if left.is_map() => has_key(right),
            "has_all_keys" if left.is_map() && right.is_list() => wanted.iter().all(has_key),
            "has_any_key" if left.is_map() && right.is_list() => wanted.iter().any(has_key),
            "join" => {
                self.spend(size(left).saturating_mul(right.as_str()?.len()), span)?;
                return join(left, right.as_str()?);
            }
            "difference" => {
                return arithmetic([left, right].into_iter(), i64::checked_sub, |one, other| {
                    one - other
                });
            }
            "remainder" => {
                return Some(Node::plain(
                    &left.as_integer()?.checked_rem(right.as_integer()?)?.to_string(),
                ));
            }
            "quotient" => return float(left.as_number()? / right.as_number()?),
            _ => return None,
        }))
    }

    /// `None` for a pattern that needs look-around or back-references: TOSCA names no dialect.
    fn matches(&mut self, text: &str, pattern: &str, span: Span) -> Option<bool> {
        const COMPILATION_STEPS: usize = 4_000;
        if !self.patterns.contains_key(pattern) {
            self.spend(COMPILATION_STEPS + 16 * pattern.len(), span)?;
            self.patterns.insert(
                pattern.into(),
                RegexBuilder::new(pattern).size_limit(1 << 20).build().ok(),
            );
        }
        self.spend(text.len().saturating_mul(1 + pattern.len() / 64), span)?;
        Some(self.patterns.get(pattern)?.as_ref()?.is_match(text))
    }
}

fn variadic(name: &str, arguments: &[Constant]) -> Option<Node> {
    let nodes = arguments.iter().map(|each| &each.node);
    match (name, arguments) {
        ("sum", _) => arithmetic(nodes, i64::checked_add, |one, other| one + other),
        ("product", _) => arithmetic(nodes, i64::checked_mul, |one, other| one * other),
        ("concat", _) if nodes.clone().all(Node::is_list) => {
            Some(Node::list(nodes.flat_map(Node::items).cloned()))
        }
        ("concat", _) => Some(Node::string(&nodes.map(Node::as_str).collect::<Option<String>>()?)),
        ("token", [text, separators, index]) => {
            let separators: rustc_hash::FxHashSet<char> =
                separators.node.as_str()?.chars().collect();
            let index = usize::try_from(index.node.as_integer()?).ok()?;
            text.node
                .as_str()?
                .split(|letter| separators.contains(&letter))
                .nth(index)
                .map(Node::string)
        }
        _ => None,
    }
}

fn arithmetic<'n>(
    mut nodes: impl Iterator<Item = &'n Node>,
    whole: fn(i64, i64) -> Option<i64>,
    real: fn(f64, f64) -> f64,
) -> Option<Node> {
    let first = nodes.next().filter(|first| first.as_number().is_some())?.clone();
    nodes.try_fold(first, |total, next| match total.as_integer().zip(next.as_integer()) {
        Some((total, next)) => Some(Node::plain(&whole(total, next)?.to_string())),
        None => float(real(total.as_number()?, next.as_number()?)),
    })
}

fn join(list: &Node, delimiter: &str) -> Option<Node> {
    let texts: Vec<&str> = list.items().iter().map(Node::as_str).collect::<Option<_>>()?;
    list.is_list().then(|| Node::string(&texts.join(delimiter)))
}

fn float(number: f64) -> Option<Node> {
    number.is_finite().then(|| Node::plain(&format!("{number:?}")))
}

fn boolean(value: bool) -> Node {
    Node::plain(if value { "true" } else { "false" })
}

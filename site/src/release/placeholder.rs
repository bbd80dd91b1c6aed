//! Values for a snippet. The checker accepts each constant, and an input stands in where it accepts none.

use std::collections::HashSet;
use std::sync::Arc;

use indexmap::IndexMap;
use tosca::builtin::{BuiltinType, Function};
use tosca::check::{Answer, Probe};
use tosca::effective::{Properties, TypeRef, Types, Typing};
use tosca::model::Keynames;
use tosca::yaml::{Entry, Node, Span, Style, emit};

use super::Pages;
use super::snippet::{free_name, pair};
use crate::room::Room;
use crate::text::source::parse;

/// Past this many values, a snippet is no longer a help.
const MOST_VALUES: usize = 300;
/// The size of all the clauses that one snippet's candidates are tried against. Later values are inputs.
const MOST_EVALUATED: usize = 50_000;
const DEEPEST: usize = 6;
const LONGEST_TEXT: usize = 500;
/// Of the constants in validation clauses that are tried as values or as lengths.
const MOST_HINTS: usize = 24;
/// Tells a placeholder from other values. No parsed node has it.
const MARK: Span = Span { start: u32::MAX, end: u32::MAX };

/// `node`, as a value that the reader is to replace. It is written on one line.
pub fn marked(node: Node) -> Node {
    Node { span: MARK, style: Style::Flow, ..node }
}

/// The text of `file`, with a comment after each [`marked`] value.
pub fn emit_marked(file: &Node) -> String {
    let parsed = parse(&emit(file));
    let (mut is_marked, mut ends) = (Vec::new(), Vec::new());
    file.walk(&mut |node| is_marked.push(node.span == MARK));
    let mut is_marked = is_marked.into_iter();
    parsed.root.walk(&mut |node| {
        ends.extend(is_marked.next().filter(|is| *is).map(|_| node.span.end as usize))
    });
    let mut start = 0;
    let with_comment = |line: &str| {
        let own = start + 1..=start + line.len();
        start += line.len() + 1;
        let comment = if ends.iter().any(|end| own.contains(end)) { "  # placeholder" } else { "" };
        format!("{line}{comment}\n")
    };
    parsed.text.lines().map(with_comment).collect()
}

/// Each step gives `None` if the snippet grows too large.
pub struct Placeholders<'a> {
    pages: &'a Pages<'a>,
    types: Types<'a>,
    pub probe: Probe<'a>,
    inputs: IndexMap<String, Node>,
    left: usize,
    evaluation: Room,
    types_read_inputs: bool,
}

impl<'a> Placeholders<'a> {
    pub fn new(pages: &'a Pages<'a>) -> Self {
        let (types, probe) = (pages.program.types(), Probe::new(pages.program));
        Self {
            pages,
            types,
            probe,
            inputs: IndexMap::new(),
            left: MOST_VALUES,
            evaluation: Room::new(MOST_EVALUATED),
            types_read_inputs: pages
                .program
                .files()
                .any(|file| pages.program.document(file).types_read_inputs),
        }
    }

    /// The definitions of the inputs that the values so far ask for.
    pub fn inputs(&self) -> Node {
        Node::map(self.inputs.iter().map(|(name, body)| Entry::new(name, body.clone())))
    }

    /// `name`, if there is room for one more.
    pub fn counted<'n>(&mut self, name: &'n str) -> Option<&'n str> {
        self.left = self.left.checked_sub(1)?;
        (name.len() <= LONGEST_TEXT).then_some(name)
    }

    /// A value for each of `properties` that needs one.
    pub fn required(&mut self, properties: &Properties) -> Option<Node> {
        self.fields(properties, 0)
    }

    /// Declares the inputs that the defaults and fixed values in `tables` read, at any depth.
    pub fn declare_inputs<'t>(
        &mut self,
        tables: impl IntoIterator<Item = &'t Properties>,
    ) -> Option<()> {
        if !self.types_read_inputs {
            return Some(());
        }
        let mut pending: Vec<Properties> = tables.into_iter().cloned().collect();
        let (mut names, mut seen) = (Vec::new(), HashSet::new());
        while let Some(table) = pending.pop() {
            for member in table.members() {
                let Some(preset) = member.preset() else { continue };
                preset.value.walk(&mut |each| {
                    let call = each.call().filter(|call| call.builtin == Some(Function::GetInput));
                    names.extend(call.and_then(|call| call.arguments.first()?.name()));
                });
                let entries =
                    std::iter::successors(Some(&member.typing), |each| self.types.entry_of(each));
                let within = entries
                    .take(DEEPEST)
                    .filter(|each| each.of.id().is_some_and(|id| seen.insert(id)));
                pending.extend(within.map(|each| self.types.fields_of(each).into_owned()));
            }
        }
        for name in names {
            if !self.inputs.contains_key(&*name) {
                let name = self.counted(&name)?.to_owned();
                self.inputs.insert(name, pair("description", Node::string("The type reads this.")));
            }
        }
        Some(())
    }

    fn fields(&mut self, properties: &Properties, depth: usize) -> Option<Node> {
        self.declare_inputs([properties])?;
        let mut entries = Vec::new();
        let mut names = Vec::from_iter(properties.wanting());
        // In 1.x, a value whose one key is a function's name, such as a credential's `token`, is a call.
        if let [only] = names[..]
            && depth > 0
            && self.keynames().call_prefix.is_empty()
            && Function::named(only).is_some()
        {
            let is_free = |name: &&str| properties.get(name).is_some_and(|own| own.value.is_none());
            names.extend(properties.names().filter(is_free).find(|name| *name != only));
        }
        for name in names {
            let value = self.value(name, &properties.get(name)?.typing, depth)?;
            // A key that starts with `$` would be a call.
            let escape = if name.starts_with('$') { self.keynames().call_prefix } else { "" };
            entries.push(Entry::new(&format!("{escape}{name}"), value));
        }
        Some(Node::map(entries))
    }

    /// `name` is for the input, if it takes one.
    pub fn value(&mut self, name: &str, typing: &Arc<Typing>, depth: usize) -> Option<Node> {
        self.counted(name)?;
        let inputs = self.inputs.len();
        let is_record = typing.of.id().is_some_and(|id| !self.pages.program.is_open(id))
            && self.types.base(typing.of).is_none();
        if is_record && depth < DEEPEST {
            let record = self.fields(&self.types.fields_of(typing), depth + 1)?;
            let has_clauses = self.types.clauses_of(typing).next().is_some();
            if !has_clauses || (self.inputs.len() == inputs && self.accepts(&record, typing)) {
                return Some(if record.entries().is_empty() { marked(record) } else { record });
            }
        } else if depth < DEEPEST {
            let mut candidates = self.candidates(typing).into_iter();
            let constant = candidates.find(|each| self.accepts(each, typing));
            if let Some(value) = constant.or_else(|| self.collection(typing, depth)) {
                return Some(marked(value));
            }
        }
        self.inputs.truncate(inputs);
        Some(self.input(name, typing))
    }

    fn keynames(&self) -> Keynames {
        self.pages.program.document(self.pages.program.root()).dialect.keynames()
    }

    fn accepts(&mut self, value: &Node, typing: &Arc<Typing>) -> bool {
        let affordable = self.types.clauses_of(typing).all(|clause| {
            if self.evaluation.is_left() {
                clause.value.node.walk(&mut |node| {
                    self.evaluation.take(1 + node.text().map_or(0, str::len) / 16)
                });
            }
            self.evaluation.is_left()
        });
        affordable && self.probe.accepts(value, typing) == Answer::Yes
    }

    /// The constants in the validation clauses of `typing`.
    fn hints(&self, typing: &Typing) -> Vec<Node> {
        let mut hints = Vec::new();
        let mut pending: Vec<&Node> =
            self.types.clauses_of(typing).take(MOST_HINTS).map(|each| &each.value.node).collect();
        while let Some(node) = pending.pop().filter(|_| hints.len() < MOST_HINTS) {
            let is_plain = |text: &str| text.len() <= LONGEST_TEXT && !text.contains(['$', '\n']);
            hints.extend(node.text().is_some_and(is_plain).then(|| node.clone()));
            let values = node.entries().iter().map(|entry| &entry.value);
            pending
                .extend(node.items().iter().take(MOST_HINTS).rev().chain(values.take(MOST_HINTS)));
        }
        hints
    }

    /// The lengths that the clauses may ask for, up to `most`.
    fn lengths(hints: &[Node], most: i64) -> impl Iterator<Item = usize> {
        let lengths =
            hints.iter().filter_map(Node::as_integer).filter(move |each| (0..most).contains(each));
        lengths.flat_map(|each| [each as usize, each as usize + 1])
    }

    fn candidates(&self, typing: &Typing) -> Vec<Node> {
        let (hints, base) = (self.hints(typing), self.types.base(typing.of));
        let strings = |texts: &[&str]| texts.iter().map(|text| Node::string(text)).collect();
        let numbers = || {
            hints.iter().filter_map(Node::as_number).flat_map(|each| [each, each + 1.0, each - 1.0])
        };
        let numbers = || [0.0, 1.0].into_iter().chain(numbers());
        let mut candidates: Vec<Node> = match base {
            Some(BuiltinType::Integer) => {
                numbers().map(|each| Node::plain(&format!("{each:.0}"))).collect()
            }
            Some(BuiltinType::Float) => {
                numbers().chain([0.5]).map(|each| Node::plain(&format!("{each:?}"))).collect()
            }
            Some(BuiltinType::Boolean) => vec![Node::plain("false"), Node::plain("true")],
            Some(BuiltinType::Nil) => vec![Node::plain("null")],
            Some(BuiltinType::List) => vec![Node::list([])],
            Some(BuiltinType::Map) => vec![Node::map([])],
            Some(BuiltinType::Range) => vec![Node::list(["1", "2"].map(Node::plain))],
            Some(BuiltinType::Bytes) => strings(&["AA=="]),
            Some(BuiltinType::Timestamp) => strings(&["2000-01-01T00:00:00Z"]),
            Some(BuiltinType::Version) => strings(&["1.0"]),
            Some(base) if base.has_unit() => {
                let units = self.types.of_type(typing.of).and_then(|of| of.units.as_deref());
                let own = units.and_then(|units| {
                    units
                        .canonical
                        .as_deref()
                        .map(str::to_owned)
                        .or_else(|| units.spellings().next())
                });
                let units = own.iter().map(String::as_str).chain(["GB", "s", "GHz", "Mbps"]);
                units
                    .filter(|unit| unit.len() <= LONGEST_TEXT)
                    .map(|unit| Node::string(&format!("1 {unit}")))
                    .collect()
            }
            Some(_) | None => strings(&["example"]),
        };
        if base == Some(BuiltinType::String) {
            candidates
                .extend(Self::lengths(&hints, 100).map(|length| Node::string(&"x".repeat(length))));
        }
        candidates.extend(hints.iter().filter_map(Node::as_str).map(Node::string));
        candidates
    }

    /// A list or map with entries, for one that may not be empty.
    fn collection(&mut self, typing: &Arc<Typing>, depth: usize) -> Option<Node> {
        let base = self
            .types
            .base(typing.of)
            .filter(|base| matches!(base, BuiltinType::List | BuiltinType::Map))?;
        let (inputs, any) = (self.inputs.len(), Typing::of(TypeRef::Absent));
        let entry = self.value("", self.types.entry_of(typing).unwrap_or(&any), depth + 1);
        let entry = entry.filter(|_| self.inputs.len() == inputs)?;
        let hints = self.hints(typing);
        let of_length = |length: usize| match base {
            BuiltinType::List => Node::list(vec![entry.clone(); length]),
            _ => Node::map((1..=length).map(|at| Entry::new(&format!("key{at}"), entry.clone()))),
        };
        // Only single values are repeated, or nested collections would multiply.
        let most = if entry.text().is_some() { 8 } else { 1 };
        let lengths = [1].into_iter().chain(Self::lengths(&hints, most));
        lengths.map(of_length).find(|each| self.accepts(each, typing))
    }

    fn input(&mut self, name: &str, typing: &Typing) -> Node {
        let name = free_name(name.trim_start_matches('$'), &self.inputs);
        let body = self
            .schema(typing, 0)
            .unwrap_or_else(|| pair("description", Node::string("Any value.")));
        self.inputs.insert(name.clone(), body);
        marked(pair(&format!("{}get_input", self.keynames().call_prefix), Node::string(&name)))
    }

    /// `None` if the snippet cannot name the type.
    fn schema(&self, typing: &Typing, depth: usize) -> Option<Node> {
        let name = match typing.of {
            // `check` would ask for its `entry_schema`.
            TypeRef::Builtin(BuiltinType::List | BuiltinType::Map) if typing.entry.is_none() => {
                return None;
            }
            TypeRef::Builtin(builtin) => builtin.name().to_owned(),
            of => self.pages.spelled(of.id()?)?,
        };
        let mut schema = pair("type", Node::string(&name));
        for (key, inner) in [("key_schema", &typing.key), ("entry_schema", &typing.entry)] {
            if let Some(inner) = inner {
                schema.set(key, self.schema(inner, Some(depth + 1).filter(|depth| *depth < 4)?)?);
            }
        }
        Some(schema)
    }
}

use std::ops::Range;
use std::sync::Arc;

use super::scalar::{self, ScalarKind};

pub type Text = compact_str::CompactString;

/// A byte range in a file's decoded text.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Span {
    pub start: u32,
    pub end: u32,
}

impl Span {
    pub fn new(start: usize, end: usize) -> Self {
        let narrow = |offset| u32::try_from(offset).unwrap_or(u32::MAX);
        Self { start: narrow(start), end: narrow(end) }
    }

    pub fn range(self) -> Range<usize> {
        self.start as usize..self.end as usize
    }

    pub fn contains(self, inner: Span) -> bool {
        self.start <= inner.start && inner.end <= self.end
    }
}

/// How a node was written.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Style {
    /// A plain scalar, or a collection laid out by indentation.
    Plain,
    /// A quoted scalar, or a collection in brackets.
    Flow,
    /// A `|` or `>` scalar.
    Literal,
    /// `*name`. The node's span is the alias's; its children keep the spans under the anchor.
    Alias,
    /// An alias of a plain scalar, whose type a YAML 1.1 reader guesses from its text.
    PlainAlias,
    /// A map whose entries do not mirror its text: it has a `<<` or a repeated key.
    Merged,
    /// A scalar with a tag outside the core schema, such as `!!binary`.
    Tagged,
}

impl Style {
    pub fn is_alias(self) -> bool {
        matches!(self, Self::Alias | Self::PlainAlias)
    }
}

/// Cloning is cheap: collections are shared.
#[derive(Clone, Debug)]
pub struct Node {
    pub span: Span,
    pub style: Style,
    pub value: Value,
}

#[derive(Clone, Debug)]
pub enum Value {
    /// The text is as written, so `1.10` stays `1.10`.
    Scalar(ScalarKind, Text),
    List(Arc<[Node]>),
    Map(Arc<[Entry]>),
}

#[derive(Clone, Debug)]
pub struct Entry {
    pub key: Node,
    pub value: Node,
}

impl Entry {
    pub fn new(key: &str, value: Node) -> Self {
        Self { key: Node::string(key), value }
    }

    /// The key's text; empty if the key is a collection.
    pub fn name(&self) -> &str {
        self.key.text().unwrap_or_default()
    }

    pub fn span(&self) -> Span {
        Span { start: self.key.span.start, end: self.value.span.end.max(self.key.span.end) }
    }
}

impl Default for Node {
    fn default() -> Self {
        Self::new(Value::Scalar(ScalarKind::Null, Text::default()))
    }
}

impl Node {
    pub fn new(value: Value) -> Self {
        Self { span: Span::default(), style: Style::Plain, value }
    }

    pub fn string(text: &str) -> Self {
        Self::new(Value::Scalar(ScalarKind::String, text.into()))
    }

    /// The scalar that `text` is when written without quotes.
    pub fn plain(text: &str) -> Self {
        Self::new(Value::Scalar(ScalarKind::of_plain(text), text.into()))
    }

    pub fn list(items: impl IntoIterator<Item = Node>) -> Self {
        Self::new(Value::List(items.into_iter().collect()))
    }

    pub fn map(entries: impl IntoIterator<Item = Entry>) -> Self {
        Self::new(Value::Map(entries.into_iter().collect()))
    }

    pub fn scalar_kind(&self) -> Option<ScalarKind> {
        match self.value {
            Value::Scalar(kind, _) => Some(kind),
            _ => None,
        }
    }

    pub fn is_null(&self) -> bool {
        self.scalar_kind() == Some(ScalarKind::Null)
    }

    pub fn is_map(&self) -> bool {
        matches!(self.value, Value::Map(_))
    }

    pub fn is_list(&self) -> bool {
        matches!(self.value, Value::List(_))
    }

    /// The text of any scalar but null.
    pub fn text(&self) -> Option<&str> {
        match &self.value {
            Value::Scalar(kind, text) if *kind != ScalarKind::Null => Some(text),
            _ => None,
        }
    }

    fn text_of(&self, kind: ScalarKind) -> Option<&str> {
        self.text().filter(|_| self.scalar_kind() == Some(kind))
    }

    pub fn as_str(&self) -> Option<&str> {
        self.text_of(ScalarKind::String)
    }

    pub fn as_bool(&self) -> Option<bool> {
        self.text_of(ScalarKind::Boolean).map(|text| text.eq_ignore_ascii_case("true"))
    }

    pub fn as_integer(&self) -> Option<i64> {
        self.text_of(ScalarKind::Integer).and_then(scalar::integer)
    }

    /// The value of a float or an integer.
    pub fn as_number(&self) -> Option<f64> {
        let written = self.text_of(ScalarKind::Float).or(self.text_of(ScalarKind::Integer))?;
        self.as_integer().map(|whole| whole as f64).or_else(|| scalar::float(written))
    }

    /// Empty unless this is a list.
    pub fn items(&self) -> &[Node] {
        match &self.value {
            Value::List(items) => items,
            _ => &[],
        }
    }

    /// Empty unless this is a map.
    pub fn entries(&self) -> &[Entry] {
        match &self.value {
            Value::Map(entries) => entries,
            _ => &[],
        }
    }

    pub fn entry(&self, key: &str) -> Option<&Entry> {
        self.entries().iter().find(|entry| entry.name() == key)
    }

    pub fn get(&self, key: &str) -> Option<&Node> {
        self.entry(key).map(|entry| &entry.value)
    }

    /// What this is, for a message: "a map", "an integer".
    pub fn describe(&self) -> &'static str {
        match self.value {
            Value::Map(_) => "a map",
            Value::List(_) => "a list",
            Value::Scalar(ScalarKind::Null, _) => "nothing",
            Value::Scalar(ScalarKind::Boolean, _) => "a boolean",
            Value::Scalar(ScalarKind::Integer, _) => "an integer",
            Value::Scalar(ScalarKind::Float, _) => "a float",
            Value::Scalar(ScalarKind::String, _) => "a string",
        }
    }

    pub fn items_mut(&mut self) -> &mut [Node] {
        match &mut self.value {
            Value::List(items) => Arc::make_mut(items),
            _ => &mut [],
        }
    }

    pub fn entries_mut(&mut self) -> &mut [Entry] {
        match &mut self.value {
            Value::Map(entries) => Arc::make_mut(entries),
            _ => &mut [],
        }
    }

    pub fn get_mut(&mut self, key: &str) -> Option<&mut Node> {
        let position = self.entries().iter().position(|entry| entry.name() == key)?;
        Some(&mut self.entries_mut()[position].value)
    }

    /// The value under `key`, added as null if absent. Anything but a map becomes a map first.
    pub fn get_or_insert(&mut self, key: &str) -> &mut Node {
        let position =
            self.entries().iter().position(|entry| entry.name() == key).unwrap_or_else(|| {
                self.edit_entries(|entries| entries.push(Entry::new(key, Node::default())));
                self.entries().len() - 1
            });
        &mut self.entries_mut()[position].value
    }

    pub fn set(&mut self, key: &str, value: Node) {
        *self.get_or_insert(key) = value;
    }

    pub fn remove(&mut self, key: &str) -> Option<Node> {
        let position = self.entries().iter().position(|entry| entry.name() == key)?;
        Some(self.edit_entries(|entries| entries.remove(position)).value)
    }

    /// Anything but a map becomes a map first.
    pub fn edit_entries<T>(&mut self, edit: impl FnOnce(&mut Vec<Entry>) -> T) -> T {
        let mut entries = self.entries().to_vec();
        let result = edit(&mut entries);
        self.value = Value::Map(entries.into());
        result
    }

    /// Anything but a list becomes a list first.
    pub fn edit_items<T>(&mut self, edit: impl FnOnce(&mut Vec<Node>) -> T) -> T {
        let mut items = self.items().to_vec();
        let result = edit(&mut items);
        self.value = Value::List(items.into());
        result
    }

    /// The entries that the text at `offset` is part of, the outermost first.
    pub fn entries_at(&self, offset: u32) -> Vec<&Entry> {
        let holds = |span: Span| (span.start..=span.end).contains(&offset);
        let (mut entries, mut next) = (Vec::new(), Some(self));
        while let Some(node) = next.filter(|node| !node.style.is_alias()) {
            let entry = node.entries().iter().rfind(|entry| holds(entry.span()));
            entries.extend(entry);
            let item = || node.items().iter().rfind(|item| holds(item.span));
            next = entry.map(|entry| &entry.value).or_else(item);
        }
        entries
    }

    /// Calls `visit` on this node and on every key and value below it.
    pub fn walk<'a>(&'a self, visit: &mut impl FnMut(&'a Node)) {
        visit(self);
        for item in self.items() {
            item.walk(visit);
        }
        for entry in self.entries() {
            entry.key.walk(visit);
            entry.value.walk(visit);
        }
    }
}

/// Equal as YAML data: layout, quoting and the order of keys do not count.
impl PartialEq for Node {
    fn eq(&self, other: &Self) -> bool {
        match (&self.value, &other.value) {
            (Value::Scalar(kind, text), Value::Scalar(other_kind, other_text)) => {
                kind == other_kind
                    && (text == other_text
                        || match kind {
                            ScalarKind::Null => true,
                            ScalarKind::Boolean => self.as_bool() == other.as_bool(),
                            ScalarKind::Integer => {
                                self.as_integer().is_some_and(|own| other.as_integer() == Some(own))
                            }
                            ScalarKind::Float => self.as_number() == other.as_number(),
                            ScalarKind::String => false,
                        })
            }
            (Value::List(items), Value::List(others)) => {
                Arc::ptr_eq(items, others) || items == others
            }
            (Value::Map(entries), Value::Map(others)) => {
                Arc::ptr_eq(entries, others) || same_entries(entries, others)
            }
            _ => false,
        }
    }
}

fn same_entries(left: &[Entry], right: &[Entry]) -> bool {
    if left.len() != right.len() {
        return false;
    }
    if left.iter().zip(right).all(|(one, other)| one.key == other.key) {
        return left.iter().zip(right).all(|(one, other)| one.value == other.value);
    }
    fn by_key(entries: &[Entry]) -> Vec<&Entry> {
        let mut sorted: Vec<&Entry> = entries.iter().collect();
        sorted.sort_by_cached_key(|entry| super::emit_flow(&entry.key));
        sorted
    }
    by_key(left)
        .into_iter()
        .zip(by_key(right))
        .all(|(one, other)| one.key == other.key && one.value == other.value)
}

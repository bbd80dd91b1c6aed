//! Builds the tree from parser events. Typing, aliases, `<<` and repeated keys are handled here.

mod cut;

use std::borrow::Cow;
use std::thread::ScopedJoinHandle;

use bytestring::ByteString;
use cut::{Cut, parse_rest};
use granit_parser::{
    ErrorKind, Event, Options, Parser, ScalarStyle, ScanError, StructureStyle, Tag,
};
use rustc_hash::{FxHashMap, FxHashSet};

use super::{Entry, Node, ScalarKind, Span, Style, Text, Value};
use crate::{Code, Fault, Limits, threads};

/// One use of an anchor.
#[derive(Clone, Copy, Debug)]
pub struct Alias {
    pub at: Span,
    pub anchored: Span,
}

#[derive(Clone, Debug, Default)]
pub struct Yaml {
    pub text: ByteString,
    /// Null if the text is not YAML.
    pub root: Node,
    pub aliases: Vec<Alias>,
    /// How many nodes the aliases stand for.
    pub alias_nodes: usize,
    /// The nodes that carry an anchor.
    pub anchors: Vec<Span>,
    /// The lines that were left out to get past syntax errors.
    pub skipped: Vec<Span>,
}

/// UTF-8, or UTF-16 with a byte order mark. The mark is dropped.
pub fn decode(bytes: &[u8]) -> (Cow<'_, str>, Option<Fault>) {
    let (text, encoding, malformed) = encoding_rs::UTF_8.decode(bytes);
    let unreadable = match malformed {
        true => text.find(char::REPLACEMENT_CHARACTER),
        false => memchr::memchr(0, text.as_bytes()),
    };
    let fault = unreadable.map(|offset| {
        let span = Span::new(
            offset,
            offset + if malformed { char::REPLACEMENT_CHARACTER.len_utf8() } else { 1 },
        );
        Fault::new(Code::Encoding, span, format!("this file is not valid {} text", encoding.name()))
            .label("the first byte that cannot be read")
            .help("save the file as UTF-8")
    });
    (text, fault)
}

pub fn parse(text: impl Into<ByteString>, limits: &Limits, faults: &mut Vec<Fault>) -> Yaml {
    const WORTH_A_THREAD: usize = 48 << 10;
    let text = text.into();
    let parts = match text.len() / WORTH_A_THREAD {
        0 | 1 => 1,
        // Each thread copies the rest of the text.
        most => most.min(threads::count()).min(4),
    };
    let cuts = (1..parts).filter_map(|part| Cut::after(&text, part * (text.len() / parts)));
    parse_with_cuts(text.clone(), &Vec::from_iter(cuts), limits, faults)
}

fn parse_with_cuts(
    text: ByteString,
    cuts: &[Cut],
    limits: &Limits,
    faults: &mut Vec<Fault>,
) -> Yaml {
    let mut builder = Builder::new(&text, limits, faults);
    let root = builder.build(&text, 0, cuts).unwrap_or_else(|fault| {
        builder.faults.push(*fault);
        Node::default()
    });
    let anchors = builder.anchors.values().map(|(node, _)| node.span).collect();
    let Builder { aliases, alias_nodes, .. } = builder;
    Yaml { text, root, aliases, alias_nodes, anchors, skipped: Vec::new() }
}

/// A node's size with its aliases written out.
#[derive(Clone, Copy)]
struct Extent {
    nodes: usize,
    depth: usize,
}

struct OpenCollection {
    is_map: bool,
    style: Style,
    start: u32,
    column: usize,
    anchor: usize,
    first_child: usize,
    extent: Extent,
}

struct Builder<'a> {
    text: &'a str,
    limits: &'a Limits,
    faults: &'a mut Vec<Fault>,
    open: Vec<OpenCollection>,
    /// The children of all open collections, so that each collection is allocated once.
    finished: Vec<Node>,
    anchors: FxHashMap<usize, (Node, Extent)>,
    aliases: Vec<Alias>,
    alias_nodes: usize,
    last_end: u32,
}

impl<'a> Builder<'a> {
    fn new(text: &'a str, limits: &'a Limits, faults: &'a mut Vec<Fault>) -> Self {
        Self {
            text,
            limits,
            faults,
            open: Vec::new(),
            finished: Vec::new(),
            anchors: FxHashMap::default(),
            aliases: Vec::new(),
            alias_nodes: 0,
            last_end: 0,
        }
    }

    /// Reads `part`, which stands at `offset` in the text. Another thread meanwhile begins at the
    /// first of `cuts`. Its work counts only if this one finds the cut to be what it seemed.
    fn build(&mut self, part: &str, offset: usize, cuts: &[Cut]) -> Result<Node, Box<Fault>> {
        let (text, limits) = (self.text, self.limits);
        // Not rayon's threads: one that waits takes up other work, which may wait for this file.
        std::thread::scope(|scope| {
            let ahead = cuts.first().and_then(|cut| {
                let rest = || parse_rest(text, cuts, limits);
                Some((cut, std::thread::Builder::new().spawn_scoped(scope, rest).ok()?))
            });
            self.read_events(part, offset, ahead)
        })?;
        self.only_document()
    }

    fn read_events(
        &mut self,
        part: &str,
        offset: usize,
        mut ahead: Option<(&Cut, ScopedJoinHandle<Option<Node>>)>,
    ) -> Result<(), Box<Fault>> {
        let mut options = Options::default();
        options.block_scalar_eof_without_line_feed = true;
        options.flow_nesting_limit = self.limits.yaml_depth + 1;
        options.block_nesting_limit = self.limits.yaml_depth + 1;
        for event in Parser::new_from_str_with_options(part, options) {
            let (event, span) = event.map_err(|error| syntax_fault(part, &error, self.limits))?;
            let column = span.start.col();
            let span = span.byte_range().map_or_else(Span::default, |range| {
                Span::new(offset + range.start, offset + range.end)
            });
            if matches!(event, Event::Scalar { .. })
                && let Some((cut, rest)) = ahead.take_if(|(cut, _)| self.is_at(cut, span))
                && let Ok(Some(rest)) = rest.join()
                && self.graft(cut, &rest).is_some()
            {
                break;
            }
            match event {
                Event::Scalar { value, style, anchor_id, tag, .. } => {
                    // Long text counts for more, or a few aliases of it could fill the memory.
                    let extent = Extent { nodes: 1 + value.len() / 64, depth: 0 };
                    let node = self.scalar(value.into(), style, tag.as_deref(), span);
                    self.finish(node, extent, anchor_id);
                }
                Event::Alias { anchor_id, .. } => self.alias(anchor_id, span)?,
                Event::SequenceStart { style, anchor_id, .. } => {
                    self.start(false, style, anchor_id, (span, column))?
                }
                Event::MappingStart { style, anchor_id, .. } => {
                    self.start(true, style, anchor_id, (span, column))?
                }
                Event::SequenceEnd { .. } | Event::MappingEnd { .. } => self.end(span),
                _ => {}
            }
        }
        Ok(())
    }

    fn only_document(&mut self) -> Result<Node, Box<Fault>> {
        let mut documents = self.finished.drain(..).filter(|document| !document.is_null());
        let root = documents.next().unwrap_or_default();
        match documents.next() {
            Some(second) => {
                let message = "this file holds a second YAML document";
                let help = "a TOSCA file is one document: remove the `---` above, \
                            or move the rest to its own file";
                Err(Fault::new(Code::YamlSyntax, second.span, message).help(help).into())
            }
            None => Ok(root),
        }
    }

    fn scalar(&self, text: Text, style: ScalarStyle, tag: Option<&Tag>, span: Span) -> Node {
        let suffix = tag.and_then(|tag| tag.suffix_in_namespace("tag:yaml.org,2002:"));
        let tagged = tag.map(|_| suffix.as_deref().and_then(ScalarKind::of_tag));
        let (kind, style) = match style {
            _ if suffix.as_deref() == Some("merge") && text == "<<" => {
                (ScalarKind::String, Style::Plain)
            }
            _ if tagged == Some(None) => (ScalarKind::String, Style::Tagged),
            // `!!str` does what quotes do.
            ScalarStyle::Plain { .. } if tagged == Some(Some(ScalarKind::String)) => {
                (ScalarKind::String, Style::Flow)
            }
            ScalarStyle::Plain { .. } => (ScalarKind::of_plain(&text), Style::Plain),
            ScalarStyle::Literal { .. } | ScalarStyle::Folded { .. } => {
                (ScalarKind::String, Style::Literal)
            }
            _ => (ScalarKind::String, Style::Flow),
        };
        // The parser places an omitted value at the next token, which may be lines away.
        let omitted = style == Style::Plain
            && kind == ScalarKind::Null
            && (text.is_empty() || span.start == span.end);
        let span = if omitted { Span { start: self.last_end, end: self.last_end } } else { span };
        let text = if omitted { Text::default() } else { text };
        Node { span, style, value: Value::Scalar(tagged.flatten().unwrap_or(kind), text) }
    }

    fn alias(&mut self, anchor: usize, span: Span) -> Result<(), Box<Fault>> {
        let Some((node, extent)) = self.anchors.get(&anchor).cloned() else {
            return Err(Fault::new(
                Code::YamlSyntax,
                span,
                "this alias is inside the node that it names",
            )
            .into());
        };
        self.alias_nodes += extent.nodes;
        if self.alias_nodes > self.limits.alias_nodes {
            let message = format!(
                "aliases expand to more than the limit of {} nodes",
                self.limits.alias_nodes
            );
            return Err(Fault::new(Code::LimitExceeded, span, message).into());
        }
        self.check_depth(extent.depth, span)?;
        self.aliases.push(Alias { at: span, anchored: node.span });
        let is_plain = node.style == Style::Plain && node.scalar_kind().is_some();
        let style = if is_plain { Style::PlainAlias } else { Style::Alias };
        self.finish(Node { span, style, value: node.value }, extent, 0);
        Ok(())
    }

    fn check_depth(&self, below: usize, span: Span) -> Result<(), Box<Fault>> {
        if self.open.len() + below <= self.limits.yaml_depth {
            return Ok(());
        }
        Err(too_deep(span, self.limits).into())
    }

    fn start(
        &mut self,
        is_map: bool,
        style: StructureStyle,
        anchor: usize,
        (span, column): (Span, usize),
    ) -> Result<(), Box<Fault>> {
        self.check_depth(1, span)?;
        let style = if style == StructureStyle::Flow { Style::Flow } else { Style::Plain };
        let extent = Extent { nodes: 1, depth: 1 };
        self.last_end = self.last_end.max(span.start);
        self.open.push(OpenCollection {
            is_map,
            style,
            start: span.start,
            column,
            anchor,
            first_child: self.finished.len(),
            extent,
        });
        Ok(())
    }

    fn end(&mut self, span: Span) {
        let Some(open) = self.open.pop() else { return };
        // A block collection's end event sits at the next token, and `[a: b]` has a map with no bracket.
        let bracketed =
            open.style == Style::Flow && matches!(self.text.get(span.range()), Some("]" | "}"));
        let span = Span {
            start: open.start,
            end: if bracketed { span.end } else { self.last_end }.max(open.start),
        };
        let mut children = self.finished.drain(open.first_child..);
        let mut node = Node { span, style: open.style, ..Node::default() };
        if open.is_map {
            let pairs = 0..children.len() / 2;
            let mut next = || children.next().unwrap_or_default();
            node.value = Value::Map(pairs.map(|_| Entry { key: next(), value: next() }).collect());
            drop(children);
            if needs_merging(node.entries()) {
                node.style = Style::Merged;
                node.value = Value::Map(self.merge(node.entries()).into());
            }
        } else {
            node.value = Value::List(children.collect());
        }
        self.finish(node, open.extent, open.anchor);
    }

    fn finish(&mut self, node: Node, extent: Extent, anchor: usize) {
        if anchor != 0 {
            self.anchors.insert(anchor, (node.clone(), extent));
        }
        if let Some(parent) = self.open.last_mut() {
            parent.extent.nodes += extent.nodes;
            parent.extent.depth = parent.extent.depth.max(extent.depth + 1);
        }
        self.last_end = self.last_end.max(node.span.end);
        self.finished.push(node);
    }

    /// Drops repeated keys, reporting them, and replaces `<<` by the entries that it brings in.
    fn merge(&mut self, entries: &[Entry]) -> Vec<Entry> {
        let mut written: FxHashMap<Key, &Entry> = FxHashMap::default();
        for entry in entries.iter().filter(|entry| !is_merge(entry)) {
            let Some(key) = Key::of(entry) else { continue };
            let first = *written.entry(key).or_insert(entry);
            if !std::ptr::eq(first, entry) {
                self.faults.push(repeated_key_fault(first, entry));
            }
        }
        let mut merged = Vec::new();
        for entry in entries {
            if !is_merge(entry) {
                if Key::of(entry).is_none_or(|key| std::ptr::eq(written[&key], entry)) {
                    merged.push(entry.clone());
                }
                continue;
            }
            let sources = if entry.value.is_list() {
                entry.value.items()
            } else {
                std::slice::from_ref(&entry.value)
            };
            for source in sources {
                if !source.is_map() {
                    let message = format!("`<<` merges maps, and this is {}", source.describe());
                    self.faults.push(Fault::new(Code::YamlSyntax, source.span, message));
                }
                for inherited in source.entries() {
                    let key = Key::of(inherited);
                    if key.is_none_or(|key| !written.contains_key(&key)) {
                        written.extend(key.map(|key| (key, inherited)));
                        merged.push(inherited.clone());
                    }
                }
            }
        }
        merged
    }
}

/// What tells scalar keys apart: `2` is not `"2"`, and it is `0x2`.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Key<'n> {
    Integer(i64),
    Boolean(bool),
    Other(ScalarKind, &'n str),
}

impl<'n> Key<'n> {
    fn of(entry: &'n Entry) -> Option<Self> {
        let Value::Scalar(kind, text) = &entry.key.value else { return None };
        Some(match kind {
            ScalarKind::Null => return None,
            ScalarKind::Boolean => Self::Boolean(entry.key.as_bool()?),
            ScalarKind::Integer if let Some(whole) = entry.key.as_integer() => Self::Integer(whole),
            _ => Self::Other(*kind, text),
        })
    }
}

fn is_merge(entry: &Entry) -> bool {
    entry.key.style == Style::Plain && entry.name() == "<<"
}

fn needs_merging(entries: &[Entry]) -> bool {
    const SEARCHED_BY_PAIRS: usize = 12;
    let names = || entries.iter().filter_map(Key::of);
    let mut seen = FxHashSet::default();
    entries.iter().any(is_merge)
        || match entries.len() {
            0 | 1 => false,
            2..=SEARCHED_BY_PAIRS => {
                names().enumerate().any(|(at, name)| names().take(at).any(|other| other == name))
            }
            _ => names().any(|name| !seen.insert(name)),
        }
}

fn repeated_key_fault(first: &Entry, again: &Entry) -> Fault {
    let name = again.name();
    if first.value == again.value {
        Fault::new(
            Code::RepeatedKey,
            again.key.span,
            format!("`{name}` is given twice, with the same value"),
        )
    } else {
        Fault::new(
            Code::ConflictingKey,
            again.key.span,
            format!("`{name}` is given twice, with different values"),
        )
    }
    .also(first.key.span, "first given here")
    .help("remove one of them")
}

fn too_deep(span: Span, limits: &Limits) -> Fault {
    let message = format!("YAML nests deeper than the limit of {} levels", limits.yaml_depth);
    Fault::new(Code::LimitExceeded, span, message)
}

fn syntax_fault(text: &str, error: &ScanError, limits: &Limits) -> Fault {
    let offset = text.floor_char_boundary(error.marker().byte_offset().unwrap_or(0));
    // The scanner reads ahead of the builder, so it may be the first to find that out.
    if matches!(error.kind(), ErrorKind::RecursionLimitExceeded) {
        return too_deep(Span::new(offset, offset), limits);
    }
    let fault = Fault::new(
        Code::YamlSyntax,
        Span::new(offset, offset),
        format!("invalid YAML: {}", error.info()),
    );
    let line = text[text[..offset].rfind('\n').map_or(0, |end| end + 1)..]
        .lines()
        .next()
        .unwrap_or_default();
    if line.trim_start_matches(' ').starts_with('\t') {
        fault.help("indent with spaces: YAML allows no tab there")
    } else if text[..offset].rsplit('\n').take(2).chain([line]).any(|near| near.contains('\u{a0}'))
    {
        fault.help(
            "replace the no-break space (U+00A0) on this line or the one before with a plain space",
        )
    } else {
        fault.help("check the indentation, quotes and brackets on this line and the one before")
    }
}

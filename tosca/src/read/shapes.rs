//! The YAML that a keyname takes: a map, a list, a name, a boolean. Files in 1.x get more latitude.

use super::Reader;
use crate::literal::{Version, older_boolean};
use crate::model::{Members, Name};
use crate::suggest::is_near_miss;
use crate::yaml::{Entry, Node, ScalarKind, Span};
use crate::{Code, Fault, closest};

pub(super) const COMMON_KEYS: [&str; 2] = ["description", "metadata"];

impl Reader {
    pub(super) fn wrong_shape(&mut self, node: &Node, expected: &str) {
        // Tools for 1.x write `[]`, `{}` or `""` for anything that is not there.
        let is_empty = node.items().is_empty()
            && node.entries().is_empty()
            && node.text().is_none_or(str::is_empty);
        if is_empty && !self.is_v2() {
            return;
        }
        let message = format!("expected {expected}, found {}", node.describe());
        let mut fault = Fault::new(Code::WrongShape, node.span, message);
        if expected == "a map" && node.is_list() {
            fault = fault.help("remove the `-` before each entry");
        } else if expected == "a list" && node.is_map() {
            fault = fault.help("put a `-` before each entry");
        }
        self.report(fault);
    }

    /// Handles a key that its construct did not: the common ones pass, the rest are reported.
    pub(super) fn other_key(&mut self, entry: &Entry, construct: &str, known: &[&str]) {
        self.expects(entry.key.span, known);
        self.expects(entry.key.span, &COMMON_KEYS);
        if self.common_key(entry) {
            return;
        }
        if !self.is_v2() {
            self.vendor_key(entry, construct, known);
        } else {
            let message = format!("{construct} has no key `{}`", entry.name());
            let fault = Fault::new(Code::UnknownKey, entry.key.span, message)
                .help(format!("its keys are: {}", known.join(", ")))
                .suggest(closest(entry.name(), known.iter().chain(&COMMON_KEYS).copied()));
            self.report(fault);
        }
    }

    /// Whether `entry` was one of the keys that every construct may have.
    pub(super) fn common_key(&mut self, entry: &Entry) -> bool {
        match entry.name() {
            "description" if self.is_v2() => self.string(&entry.value),
            "description" => self.older_text(&entry.value),
            "metadata" if self.is_v2() => drop(self.section(&entry.value)),
            key => return COMMON_KEYS.contains(&key),
        }
        true
    }

    /// Reports each of `keys` that the body of a 2.0 construct lacks.
    pub(super) fn require(&mut self, at: Span, construct: &str, body: &Node, keys: &[&str]) {
        if self.is_v2() {
            self.require_always(at, construct, body, keys);
        }
    }

    /// As [`require`](Self::require), in 1.x too.
    pub(super) fn require_always(&mut self, at: Span, construct: &str, body: &Node, keys: &[&str]) {
        // In 1.x, only a near miss of a key is reported as unknown.
        let is_v2 = self.is_v2();
        let is_given = |key: &str| {
            body.entries().iter().any(|each| each.name() == key || is_near_miss(each.name(), key))
        };
        let is_lacking = |key: &&&str| match is_v2 {
            true => super::lacks(body, key),
            false => body.text().is_none() && !is_given(key),
        };
        for key in keys.iter().filter(is_lacking) {
            self.report(Fault::new(Code::MissingKey, at, format!("{construct} needs `{key}`")));
        }
    }

    /// The body of a definition, which may be left out.
    pub(super) fn map<'n>(&mut self, node: &'n Node) -> &'n [Entry] {
        if !node.is_map() && !node.is_null() {
            self.wrong_shape(node, "a map");
        }
        node.entries()
    }

    /// The map under a keyname.
    pub(super) fn section<'n>(&mut self, node: &'n Node) -> &'n [Entry] {
        self.not_empty(node, "a map");
        self.map(node)
    }

    pub(super) fn list<'n>(&mut self, node: &'n Node) -> &'n [Node] {
        if !self.is_v2() && node.text().is_some_and(|text| !text.is_empty()) {
            return std::slice::from_ref(node);
        }
        self.not_empty(node, "a list");
        if !node.is_list() && !node.is_null() {
            self.wrong_shape(node, "a list");
        }
        node.items()
    }

    pub(super) fn not_empty(&mut self, node: &Node, expected: &str) {
        if node.is_null() && self.is_v2() {
            let message = format!("expected {expected}, found nothing");
            self.report(
                Fault::new(Code::EmptyKey, node.span, message)
                    .help("fill it in, or remove the key"),
            );
        }
    }

    /// The entries of a list of maps that have one key each.
    pub(super) fn named_items<'n>(&mut self, node: &'n Node) -> Vec<&'n Entry> {
        if node.is_map() && !self.is_v2() {
            return node.entries().iter().collect();
        }
        let mut entries = Vec::new();
        for item in self.list(node) {
            match item.entries() {
                [first, second, ..] if self.is_v2() => {
                    let message =
                        format!("this item names both `{}` and `{}`", first.name(), second.name());
                    let help =
                        format!("indent `{}` further, or start a new item with `-`", second.name());
                    self.report(Fault::new(Code::WrongShape, second.key.span, message).help(help));
                }
                [] => self.wrong_shape(item, "a name with its definition"),
                all => entries.extend(all),
            }
        }
        entries
    }

    pub(super) fn members<T>(
        &mut self,
        node: &Node,
        read: impl FnMut(&mut Self, Name, &Node) -> T,
    ) -> Members<T> {
        let entries = self.section(node);
        self.collect(entries.iter(), read)
    }

    /// Members that are written as a list, and whose names must still differ.
    pub(super) fn listed_members<T>(
        &mut self,
        node: &Node,
        read: impl FnMut(&mut Self, Name, &Node) -> T,
    ) -> Members<T> {
        let entries = self.named_items(node);
        self.collect(entries.into_iter(), read)
    }

    pub(super) fn collect<'n, T>(
        &mut self,
        entries: impl ExactSizeIterator<Item = &'n Entry>,
        mut read: impl FnMut(&mut Self, Name, &Node) -> T,
    ) -> Members<T> {
        let mut members = Members::with_capacity_and_hasher(entries.len(), Default::default());
        for entry in entries {
            let Some(name) = self.name(&entry.key) else { continue };
            let is_repeated =
                members.insert(name.text.clone(), read(self, name, &entry.value)).is_some();
            if is_repeated && self.is_v2() {
                let message = format!("`{}` is defined twice in this list", entry.name());
                self.report(
                    Fault::new(Code::DuplicateName, entry.key.span, message)
                        .help("rename or remove one of them"),
                );
            }
        }
        members
    }

    pub(super) fn name(&mut self, node: &Node) -> Option<Name> {
        let name = Name::of(node);
        match &name {
            None => self.wrong_shape(node, "a name"),
            Some(name) if name.is_empty() => {
                if self.is_v2() {
                    self.report(Fault::new(Code::WrongShape, node.span, "a name cannot be empty"));
                }
                return None;
            }
            Some(_) => self.string(node),
        }
        name
    }

    pub(super) fn names(&mut self, node: &Node) -> Vec<Name> {
        self.list(node).iter().filter_map(|item| self.name(item)).collect()
    }

    /// Checks that a keyname of 2.0 has a string.
    pub(super) fn string(&mut self, node: &Node) {
        match node.scalar_kind() {
            _ if !self.is_v2() => {}
            Some(ScalarKind::String) => {}
            Some(ScalarKind::Null) => self.not_empty(node, "a string"),
            Some(_) => {
                let message = format!("expected a string, found {}", node.describe());
                self.report(Fault::new(Code::LooseScalar, node.span, message).quote(node));
            }
            None => self.wrong_shape(node, "a string"),
        }
    }

    pub(super) fn version(&mut self, node: &Node) {
        match node.text().filter(|_| node.as_integer().is_none() && self.is_v2()) {
            Some(text) if Version::parse(text).is_none() => self.report(Version::fault(node)),
            _ => self.string(node),
        }
    }

    pub(super) fn boolean(&mut self, node: &Node) -> Option<bool> {
        self.expects(node.span, &["true", "false"]);
        if let Some(value) = node.text().filter(|_| !self.is_v2()).and_then(older_boolean) {
            return Some(value);
        }
        if node.as_bool().is_none() {
            self.wrong_shape(node, "`true` or `false`");
        }
        if let Some(fault) = crate::literal::capital_boolean(node) {
            self.report(fault);
        }
        node.as_bool()
    }
}

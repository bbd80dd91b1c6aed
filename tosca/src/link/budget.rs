//! Bounds what a link writes. Bindings, new names, URLs and indentation can each multiply a size.

use std::cell::{Cell, OnceCell};

use crate::Program;
use crate::weight::Size;
use crate::yaml::Node;

const FREE_BYTES: usize = 16 << 20;
/// About what a value takes in memory, besides its text.
const BYTES_PER_VALUE: usize = 32;

pub(super) struct Budget<'p> {
    program: &'p Program,
    /// Worked out only once the free part is spent.
    limit: OnceCell<usize>,
    spent: Cell<usize>,
}

/// The bytes of a tree, with its aliases and its indentation written out.
fn weight(node: &Node, indent: usize) -> usize {
    let text = node.text().unwrap_or_default();
    let lines = 1 + memchr::memchr_iter(b'\n', text.as_bytes()).count();
    let pairs = node.entries().iter().flat_map(|entry| [&entry.key, &entry.value]);
    let inner = node.items().iter().chain(pairs).map(|inner| weight(inner, indent + 2));
    BYTES_PER_VALUE + text.len() + lines * indent + inner.sum::<usize>()
}

impl<'p> Budget<'p> {
    pub fn new(program: &'p Program) -> Self {
        Self { program, limit: OnceCell::new(), spent: Cell::new(0) }
    }

    fn limit(&self) -> usize {
        let weight = |file| Size::of(&self.program.document(file).yaml, u64::MAX).weight as usize;
        *self.limit.get_or_init(|| FREE_BYTES + self.program.files().map(weight).sum::<usize>())
    }

    pub fn is_spent(&self) -> bool {
        self.spent.get() > FREE_BYTES && self.spent.get() > self.limit()
    }

    /// `text`, if it is within the budget.
    pub fn text(&self, text: String) -> Option<String> {
        self.spent.update(|spent| spent + text.len());
        (!self.is_spent()).then_some(text)
    }

    /// `node`, if it is within the budget to write it out.
    pub fn tree<'n>(&self, node: &'n Node) -> Option<&'n Node> {
        if !self.is_spent() {
            self.spent.update(|spent| spent + weight(node, 0));
        }
        (!self.is_spent()).then_some(node)
    }

    pub fn refusal(&self) -> String {
        let (limit, free) = (self.limit() >> 20, FREE_BYTES >> 20);
        format!(
            "the linked YAML passes the limit of {limit} MiB, \
             which is {free} more than its input takes"
        )
    }
}

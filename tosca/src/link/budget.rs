//! Bounds what a link writes. Bindings, new names, URLs and indentation can each multiply a size.

use std::cell::{Cell, OnceCell};

use crate::Program;
use crate::yaml::Node;

const FREE_BYTES: usize = 16 << 20;
const TIMES_THE_INPUT: usize = 3;
/// About what a value takes in memory, besides its text.
const BYTES_PER_VALUE: usize = 32;

pub(super) struct Budget<'p> {
    program: &'p Program,
    spent: Cell<usize>,
    /// Weighed only once the free part is spent.
    input: OnceCell<usize>,
}

/// The bytes of a tree with its aliases written out, and `step` spaces for each level of each line.
fn weight(node: &Node, indent: usize, step: usize) -> usize {
    let text = node.text().unwrap_or_default();
    let lines = 1 + text.bytes().filter(|byte| *byte == b'\n').count();
    let pairs = node.entries().iter().flat_map(|entry| [&entry.key, &entry.value]);
    let inner = node.items().iter().chain(pairs).map(|inner| weight(inner, indent + step, step));
    BYTES_PER_VALUE + text.len() + lines * indent + inner.sum::<usize>()
}

impl<'p> Budget<'p> {
    pub fn new(program: &'p Program) -> Self {
        Self { program, spent: Cell::new(0), input: OnceCell::new() }
    }

    fn limit(&self) -> usize {
        let roots = self.program.files().map(|file| &self.program.document(file).yaml.root);
        let input = self.input.get_or_init(|| roots.map(|root| weight(root, 0, 0)).sum());
        FREE_BYTES + TIMES_THE_INPUT * input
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
            self.spent.update(|spent| spent + weight(node, 0, 2));
        }
        (!self.is_spent()).then_some(node)
    }

    pub fn refusal(&self) -> String {
        format!(
            "the linked YAML would pass the limit of {} bytes: {} MiB, and {TIMES_THE_INPUT} times what is linked",
            self.limit(),
            FREE_BYTES >> 20
        )
    }
}

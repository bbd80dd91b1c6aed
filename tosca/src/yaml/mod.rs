//! YAML as a tree with byte spans, and the way back to text.

mod emit;
mod excerpt;
mod node;
mod parse;
mod recover;
mod rewrite;
mod scalar;

pub use emit::{emit, emit_flow};
pub use node::{Entry, Node, Span, Style, Text, Value};
pub use parse::{Alias, Yaml, decode, parse};
pub(crate) use recover::recover;
pub use rewrite::*;
pub use scalar::ScalarKind;

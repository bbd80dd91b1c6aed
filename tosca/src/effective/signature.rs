use std::ops::RangeInclusive;
use std::sync::Arc;

use super::{Source, Types, Typing};
use crate::model::Signature;

#[derive(Clone)]
pub struct EffectiveSignature {
    /// The optional ones too.
    pub arguments: Vec<Arc<Typing>>,
    pub required: usize,
    pub result: Option<Arc<Typing>>,
    is_variadic: bool,
}

impl EffectiveSignature {
    /// How many arguments a call may have.
    pub fn counts(&self) -> RangeInclusive<usize> {
        self.required..=if self.is_variadic { usize::MAX } else { self.arguments.len() }
    }

    /// `None` if any value will do.
    pub fn argument(&self, position: usize) -> Option<&Arc<Typing>> {
        self.arguments.get(position).or(self.arguments.last())
    }
}

impl Types<'_> {
    pub(super) fn signature(self, source: Source, own: &Signature) -> EffectiveSignature {
        let typing = |schema| self.typing(source, schema, None);
        EffectiveSignature {
            arguments: own.arguments.iter().chain(&own.optional_arguments).map(typing).collect(),
            required: own.arguments.len(),
            result: own.result.as_ref().map(typing),
            is_variadic: own.variadic,
        }
    }
}

use std::ops::RangeInclusive;
use std::rc::Rc;

use super::{Shapes, Typing};
use crate::DefId;

pub struct SignatureShape<'p> {
    /// The optional ones too.
    pub arguments: Vec<Rc<Typing<'p>>>,
    pub required: usize,
    pub result: Option<Rc<Typing<'p>>>,
    is_variadic: bool,
}

impl<'p> SignatureShape<'p> {
    /// How many arguments a call may have.
    pub fn counts(&self) -> RangeInclusive<usize> {
        self.required..=if self.is_variadic { usize::MAX } else { self.arguments.len() }
    }

    /// `None` if any value will do.
    pub fn argument(&self, position: usize) -> Option<&Rc<Typing<'p>>> {
        self.arguments.get(position).or(self.arguments.last())
    }
}

impl<'p> Shapes<'p> {
    pub fn signatures(&self, function: DefId) -> Vec<SignatureShape<'p>> {
        let typing = |schema| self.typing(self.site(function), schema, None);
        let signatures = self.program.definition(function).signatures.iter();
        signatures
            .map(|each| SignatureShape {
                arguments: each
                    .arguments
                    .iter()
                    .chain(&each.optional_arguments)
                    .map(typing)
                    .collect(),
                required: each.arguments.len(),
                result: each.result.as_ref().map(typing),
                is_variadic: each.variadic,
            })
            .collect()
    }
}

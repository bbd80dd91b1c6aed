//! Every name that a file uses must mean exactly one thing.

use super::Checker;
use crate::program::Lookup;
use crate::{Code, Fault, FileId, Kind, builtin};

impl Checker<'_> {
    pub(super) fn references(&mut self, file: FileId) {
        let document = self.program.document(file);
        for reference in document.references.iter().filter(|reference| !reference.is_optional) {
            let (name, noun) = (&reference.name, reference.kind.noun());
            let fault = match self.program.lookup_reference(file, reference) {
                Lookup::Missing => {
                    Fault::new(Code::UnknownType, name.span, format!("no {noun} `{name}`"))
                }
                Lookup::UnknownNamespace(prefix) => Fault::new(
                    Code::UnknownNamespace,
                    name.span,
                    format!("no namespace `{prefix}`"),
                ),
                Lookup::Ambiguous(_) => {
                    Fault::new(Code::NameClash, name.span, format!("`{name}` is ambiguous"))
                }
                _ => continue,
            };
            self.faults.push((file, fault));
        }
        for call in document.calls.iter().filter(|call| !builtin::FUNCTIONS.contains(&&*call.name))
        {
            if self.program.lookup(file, Kind::Function, &call.name) == Lookup::Missing {
                let message = format!("no function `{}` is declared", call.name);
                self.faults
                    .push((file, Fault::new(Code::UndeclaredFunction, call.name.span, message)));
            }
        }
    }
}

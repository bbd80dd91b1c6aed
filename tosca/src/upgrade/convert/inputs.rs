//! Inputs whose type is not the one that they are assigned to. Tools for 1.x convert the value.

use std::sync::Arc;

use super::entities::Entity;
use super::names::Use;
use super::{Converter, entries};
use crate::Kind;
use crate::builtin::BuiltinType;
use crate::effective::{TypeRef, Typing};
use crate::yaml::{Entry, Node};

impl Converter<'_, '_> {
    /// Records it if `call` gives a whole input where a value of `wanted` goes.
    pub(super) fn input_use(&mut self, call: &Node, wanted: Option<&Arc<Typing>>) {
        let name = call.get("$get_input").map(|it| if let [only] = it.items() { only } else { it });
        let input = name.and_then(|name| self.inputs.get(name.text()?));
        let wanted = wanted.map(|it| it.of).filter(|of| *of != TypeRef::Absent);
        if let Some((input, wanted)) = input.zip(wanted) {
            let common = self.input_uses.entry(input.declaration.span).or_insert(wanted);
            if *common != wanted {
                *common = TypeRef::Unknown;
            }
        }
    }

    /// Gives such an input the type that all its uses want.
    pub(super) fn retype_inputs(&mut self, service: &mut Node) {
        use BuiltinType::{Float, Integer, List, Map, Range, String, Version};
        for Entry { key, value: body } in entries(service, "inputs") {
            let Some(&wanted) = self.input_uses.get(&key.span) else { continue };
            let own = key.text().and_then(|name| self.inputs.get(name));
            let is_converted = match (own.map(|it| it.typing.of), self.types.base(wanted)) {
                (_, None | Some(String | List | Map | Range)) => false,
                (Some(TypeRef::Builtin(String)), _) => true,
                (Some(TypeRef::Builtin(Integer | Float)), base) => base == Some(Version),
                _ => false,
            };
            let name = match wanted {
                TypeRef::Defined(id) if is_converted => self.name_of(id, Use::Exact),
                TypeRef::Builtin(it) if is_converted => {
                    self.implied_name(Kind::Data, it.name(), Use::Exact)
                }
                _ => continue,
            };
            body.set("type", name);
            if let Some(default) = body.get_mut("default").filter(|it| it.text().is_some()) {
                self.value(default, Some(&Typing::of(wanted)), &Entity::Unknown);
            }
            self.note(
                key.span,
                "2.0 converts no value, so this has the type that it is assigned to",
            );
        }
    }
}

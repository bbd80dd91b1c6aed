//! A function's signatures.

use tosca::DefId;
use tosca::bind::{MemberPath, signature_keys};
use tosca::model::{Schema, Signature};
use tosca::program::Layer;

use super::Pages;
use super::member::FactView;
use crate::address::anchor;
use crate::effective::{self, TypeName};
use crate::html::Html;
use crate::text::prose::prose;

pub struct SignatureView {
    pub anchor: String,
    pub name: Option<String>,
    /// Such as `(float, list<float>) → float`.
    pub types: Html,
    pub source: Option<String>,
    pub description: Html,
    /// What is said of each argument and of the result.
    pub notes: Vec<(String, Html)>,
    pub facts: Vec<FactView>,
    pub implementations: Html,
}

impl Pages<'_> {
    pub(super) fn signatures(&self, id: DefId) -> Vec<SignatureView> {
        let function = self.program.definition(id);
        let keyed = function.signatures.iter().zip(signature_keys(function));
        keyed.map(|(signature, key)| self.signature(id, signature, key)).collect()
    }

    fn signature(&self, id: DefId, signature: &Signature, key: String) -> SignatureView {
        let file = self.program.file_of(id);
        let name = |schema| self.type_name(&TypeName::of_schema(self.program, file, schema));
        let optional = signature.optional_arguments.iter();
        let optional = optional.map(|schema| Html::joined([name(schema), Html::escaped("?")], ""));
        let variadic = signature.variadic.then(|| Html::escaped("..."));
        let arguments = signature.arguments.iter().map(name).chain(optional).chain(variadic);
        let mut types = Html::escaped("(");
        types.append(&Html::joined(arguments, ", ")).text(")");
        if let Some(result) = &signature.result {
            types.text(" → ").append(&name(result));
        }
        let note = |schema: &Schema| {
            let mut note =
                prose(schema.description.as_ref().and_then(|text| text.text()).unwrap_or_default());
            if let Some(validation) = &schema.validation {
                note.markup("<pre>").append(&self.value(file, validation)).markup("</pre>");
            }
            note
        };
        let numbered = signature.arguments.iter().chain(&signature.optional_arguments).zip(1..);
        let notes = numbered
            .map(|(schema, number)| (format!("argument {number}"), note(schema)))
            .chain(signature.result.iter().map(|schema| ("result".to_owned(), note(schema))));
        let facts =
            effective::facts([Layer { owner: id, file, item: &signature.node }], |_, key, _| {
                matches!(key, "name" | "arguments" | "optional_arguments" | "variadic" | "result")
            });
        let description = signature.node.get("description").and_then(|text| text.text());
        SignatureView {
            anchor: anchor("signature", &key),
            name: signature.name.as_ref().map(ToString::to_string),
            types,
            source: self.source_href(file, signature.node.span),
            description: prose(description.unwrap_or_default()),
            notes: notes.filter(|(_, note)| !note.is_empty()).collect(),
            facts: self.facts(id, &facts),
            implementations: self.implementations(id, MemberPath::Signature(key)),
        }
    }
}

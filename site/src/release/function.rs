//! A function's signatures.

use askama::Template;
use tosca::DefId;
use tosca::bind::{MemberPath, signature_keys};
use tosca::effective::EffectiveSignature;
use tosca::model::{Schema, Signature};

use super::Pages;
use crate::address::anchor;
use crate::effective::{self, TypeName};
use crate::html::Html;
use crate::room::{Room, short};
use crate::text::prose::prose;

#[derive(Template)]
#[template(path = "release/signature.html")]
struct SignatureView<'a> {
    anchor: String,
    function: &'a str,
    name: Option<&'a str>,
    /// Such as `(float, list<float>) → float`.
    types: Html,
    source: Option<String>,
    description: Html,
    /// What is said of each argument and of the result.
    notes: Vec<Html>,
    facts: Html,
    implementations: Html,
}

impl Pages<'_> {
    /// Those for which there is room, and whether there are more.
    pub(super) fn signatures(&self, id: DefId, room: &Room) -> (Vec<Html>, bool) {
        let function = self.program.definition(id);
        let both = function.signatures.iter().zip(&self.program.types().of(id).signatures);
        room.fill(both.zip(signature_keys(function)), |(both, key)| {
            self.signature(id, both, key, room)
        })
    }

    fn signature(
        &self,
        id: DefId,
        (signature, effective): (&Signature, &EffectiveSignature),
        key: String,
        room: &Room,
    ) -> Html {
        let source = self.program.types().source(id);
        let (arguments, is_cut) =
            room.fill(effective.arguments.iter().enumerate(), |(at, each)| {
                let mut name = self.type_name(&TypeName::of(each));
                name.text(if at < effective.required { "" } else { "?" });
                name
            });
        let more = (signature.variadic || is_cut)
            .then(|| Html::escaped(if is_cut { "…" } else { "..." }));
        let mut types = Html::escaped("(");
        types.append(&Html::joined(arguments.into_iter().chain(more), ", ")).text(")");
        if let Some(result) = &effective.result {
            types.text(" → ").append(&self.type_name(&TypeName::of(result)));
        }
        let numbered = signature.arguments.iter().chain(&signature.optional_arguments).zip(1..);
        let parts = numbered
            .map(|(schema, number)| (format!("argument {number}"), schema))
            .chain(signature.result.iter().map(|schema| ("result".to_owned(), schema)))
            .filter(|(_, schema)| schema.description.is_some() || schema.validation.is_some());
        let note = |(label, schema): (String, &Schema)| {
            let description = schema.description.as_ref().and_then(|text| text.text());
            let mut note = Html::default();
            note.markup("<dt>").text(&label).markup("</dt><dd class=\"prose\">");
            note.append(&prose(description.unwrap_or_default()));
            if let Some(validation) = &schema.validation {
                note.markup("<pre>").append(&self.value(source.file, validation)).markup("</pre>");
            }
            note.markup("</dd>");
            note
        };
        let facts = effective::facts([(source, &signature.node)], |_, key, _| {
            matches!(key, "name" | "arguments" | "optional_arguments" | "variadic" | "result")
        });
        let description = signature.node.get("description").and_then(|text| text.text());
        Html::of(&SignatureView {
            anchor: anchor("signature", &key),
            function: self.name(id),
            name: signature.name.as_deref(),
            types,
            source: self.source_href(source.file, signature.node.span),
            description: prose(description.unwrap_or_default()),
            notes: room.fill(parts, note).0,
            facts: self.facts(id, &facts, room),
            implementations: self.implementations([(id, MemberPath::Signature(key))]),
        })
    }
}

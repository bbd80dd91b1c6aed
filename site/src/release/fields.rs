//! The fields of a property whose type has some, as that property refines them.

use tosca::DefId;
use tosca::effective::{EffectiveProperty, Member, Typing};

use super::Pages;
use super::member::property_badge;
use crate::effective::TypeName;
use crate::frame::counted;
use crate::html::Html;
use crate::room::short;

const DEEPEST: usize = 6;
/// Under one property. The data types' own pages have the rest.
const MOST_FIELDS: usize = 150;

impl Pages<'_> {
    /// Empty if `typing` has no fields, and neither have its entries.
    pub(super) fn fields(&self, typing: &Typing) -> Html {
        self.fields_within(typing, &mut Vec::new(), &mut { MOST_FIELDS })
    }

    /// `above` are the types of the fields that hold these.
    fn fields_within(&self, typing: &Typing, above: &mut Vec<DefId>, left: &mut usize) -> Html {
        let (types, mut html) = (self.program.types(), Html::default());
        let typing = types.entry_of(typing).map_or(typing, |entry| entry);
        let Some(id) = typing.of.id().filter(|id| above.len() < DEEPEST && !above.contains(id))
        else {
            return html;
        };
        let table = types.fields_of(typing);
        let is_refined = |field: &Member<EffectiveProperty>| {
            field
                .declaration
                .source
                .owner
                .is_some_and(|owner| !self.program.derives_from(id, owner))
        };
        let shown: Vec<_> =
            table.names().filter_map(|name| table.get(name)).take(*left + 1).collect();
        if shown.is_empty() {
            return html;
        }
        let is_open = shown.iter().any(|field| is_refined(field));
        html.markup(if is_open { "<details open><summary>" } else { "<details><summary>" });
        let count =
            if shown.len() > *left { "fields".to_owned() } else { counted(shown.len(), "field") };
        html.text(&count).markup("</summary><ul class=\"nested\">");
        above.push(id);
        for field in shown {
            let Some(rest) = left.checked_sub(1) else {
                html.markup("<li class=\"muted\">and more</li>");
                break;
            };
            *left = rest;
            self.field(&mut html, field, is_refined(field));
            // What need not be written, and is as its type says, is on that type's page.
            if is_refined(field) || (field.is_required && field.preset().is_none()) {
                html.append(&self.fields_within(&field.typing, above, left));
            }
            html.markup("</li>");
        }
        above.pop();
        html.markup("</ul></details>");
        html
    }

    fn field(&self, html: &mut Html, field: &Member<EffectiveProperty>, is_refined: bool) {
        const LONGEST_VALUE: usize = 2000;
        let (class, text) =
            property_badge(field.is_required, field.value.is_some(), field.default.is_some());
        html.markup("<li><code><strong>").text(&short(&field.name)).markup("</strong> ");
        html.append(&self.type_name(&TypeName::of(&field.typing))).markup("</code> ");
        html.markup("<span class=\"badge ")
            .markup(class)
            .markup("\">")
            .text(text)
            .markup("</span>");
        let preset = field.preset().map(|preset| self.value(preset.source.file, &preset.value));
        if let Some(preset) = preset.filter(|preset| preset.len() <= LONGEST_VALUE) {
            html.markup(" <code>").append(&preset).markup("</code>");
        }
        if let Some(owner) = field.declaration.source.owner.filter(|_| is_refined) {
            html.markup(" <span class=\"origin\">refined by ")
                .append(&self.link(owner, None))
                .markup("</span>");
        }
    }
}

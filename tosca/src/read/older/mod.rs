//! What only TOSCA 1.x writes, lowered to the one model.

pub(super) mod constraints;
mod filters;
pub(super) mod keys;
mod substitution;

use super::Reader;
use crate::literal::Version;
use crate::model::{Members, Template};
use crate::suggest::near_miss;
use crate::yaml::{Entry, Node};
use crate::{Code, Dialect, Fault};

impl Reader {
    /// The keynames of a construct, in the file's dialect.
    pub(super) fn keys<'k>(&self, v2: &'k [&'k str], older: &'k [&'k str]) -> &'k [&'k str] {
        if self.is_v2() { v2 } else { older }
    }

    /// Files in 1.x come from many tools, each with keys of its own. Only a near miss is reported.
    pub(super) fn vendor_key(&mut self, entry: &Entry, construct: &str, known: &[&str]) {
        let key = entry.name();
        if let Some(meant) = keys::meant(key, known) {
            let message = format!("{construct} has no key `{key}`");
            self.report(Fault::new(Code::UnknownKey, entry.key.span, message).suggest(Some(meant)));
        }
    }

    /// Reports a keyname that only came with `version`. It is read all the same.
    pub(super) fn since(&mut self, key: &Node, version: Dialect) {
        if self.document.dialect < version && self.document.extension.is_none() {
            let name = key.text().unwrap_or_default();
            let message = format!("`{name}` came with TOSCA {}", version.number());
            let help = format!("declare `{}`", version.name());
            self.report(Fault::new(Code::OtherVersion, key.span, message).help(help));
        }
    }

    /// Tools for 1.x take any scalar as text, and some take anything.
    pub(super) fn older_text(&mut self, node: &Node) {
        if !node.items().is_empty() || !node.entries().is_empty() {
            let message = format!("expected a string, found {}", node.describe());
            self.report(Fault::new(Code::LooseScalar, node.span, message).help("put it in quotes"));
        }
    }

    pub(super) fn older_metadata(&mut self, node: &Node) {
        for Entry { key, value } in node.entries() {
            let is_version = |text| Version::parse(text).is_some() || value.as_integer().is_some();
            match (key.text(), value.text()) {
                (Some("template_version"), Some(text)) if !is_version(text) => {
                    self.report(Fault { code: Code::LooseScalar, ..Version::fault(value) })
                }
                (Some("template_name" | "template_author" | "template_version"), _) => {
                    self.older_text(value)
                }
                _ => {}
            }
        }
    }

    /// Whether `key` is the slip of a keyname of an interface, and not the name of an operation.
    pub(super) fn is_interface_key(&self, entry: &Entry) -> bool {
        near_miss(entry.name(), keys::INTERFACE.iter().copied()).is_some()
            || !entry.value.items().is_empty()
            // Unfurl lets an interface give these to all of its operations.
            || self.document.extension.is_some() && keys::OPERATION.contains(&entry.name())
    }
}

/// Puccini lets a template copy a copy. Each gets the type that its chain leads to.
pub(super) fn type_copies(templates: &mut Members<Template>) {
    const LONGEST_CHAIN: usize = 32;
    for position in 0..templates.len() {
        let source = |template: &&Template| templates.get(&**template.copy.as_ref()?);
        let chain = std::iter::successors(Some(&templates[position]), source);
        let typed = chain.take(LONGEST_CHAIN).enumerate().find(|(_, own)| own.type_name.is_some());
        if let Some((2.., typed)) = typed {
            templates[position].type_name = typed.type_name.clone();
        }
    }
}

//! A relationship type has one kind, and its subtypes keep it.

use super::Checker;
use crate::program::{Parent, RelationshipKind};
use crate::{Code, DefId, Fault};

impl Checker<'_> {
    pub(super) fn relationship_kind(&mut self, id: DefId) {
        let program = self.program;
        let definition = program.definition(id);
        let is_free_root = |parent: &DefId| {
            program.parent(*parent) == Parent::None
                && program.relationship_kind(*parent) == Some(RelationshipKind::Association)
        };
        let parent = program.parent_type(id).filter(|parent| !is_free_root(parent));
        let inherited =
            parent.and_then(|parent| program.relationship_kind(parent).zip(Some(parent)));
        let mut first = None;
        for node in RelationshipKind::declarations(definition) {
            let Some(kind) = RelationshipKind::of(node) else {
                let message = format!(
                    "`{}` is not a relationship kind",
                    node.text().unwrap_or(node.describe())
                );
                self.report(
                    Fault::new(Code::UnknownKind, node.span, message)
                        .help("the kinds are containment, dependency and association"),
                );
                continue;
            };
            let fault = match (first, inherited) {
                (Some((own, span)), _) if own != kind => {
                    let message = format!("`{}` is given two relationship kinds", definition.name);
                    Fault::new(Code::ChangedKind, node.span, message)
                        .also(span, "the other is given here")
                        .help("keep one")
                }
                (None, Some((inherited, parent))) if inherited != kind => {
                    let message = format!(
                        "`{}` changes its relationship kind from {} to {}",
                        definition.name,
                        inherited.name(),
                        kind.name()
                    );
                    Fault::new(Code::ChangedKind, node.span, message)
                        .label(format!(
                            "its parent `{}` is {}",
                            program.definition(parent).name,
                            inherited.name()
                        ))
                        .help(format!("derive it from a type whose kind is {}", kind.name()))
                }
                _ => {
                    first.get_or_insert((kind, node.span));
                    continue;
                }
            };
            return self.report(fault);
        }
    }
}

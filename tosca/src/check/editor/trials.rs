//! Places where the choices are found by checking each candidate in turn.

use super::choices::{Choice, ChoiceKind, visible};
use crate::Kind;
use crate::check::{Checker, Scope};
use crate::effective::{EffectiveRequirement, TypeRef};
use crate::model::{Expr, Name, RequirementAssignment, Service, Template};
use crate::yaml::{Node, Span};

/// The words that lead a path somewhere, in any dialect.
const PATH_KEYWORDS: [&str; 6] = ["SELF", "SOURCE", "TARGET", "HOST", "RELATIONSHIP", "CAPABILITY"];

impl<'p> Checker<'p> {
    /// Notes for an editor which nodes, capabilities or relationships would fulfil the requirement.
    pub(in crate::check) fn expects_target(
        &mut self,
        item: &RequirementAssignment,
        definition: &EffectiveRequirement,
        source: TypeRef,
        service: &'p Service,
    ) {
        let relationship = item.relationship.as_ref().and_then(|own| own.type_name.as_ref());
        let parts = [
            (Kind::Node, item.node.as_ref()),
            (Kind::Capability, item.capability.as_ref()),
            (Kind::Relationship, relationship),
        ];
        let mut parts = parts.into_iter().filter_map(|(kind, name)| Some((kind, name?.span)));
        let Some((kind, span)) = parts.find(|(_, span)| self.expected_at(*span).is_some()) else {
            return;
        };
        let mut candidates = self.candidates(kind, item, definition, service);
        candidates.retain(|candidate| {
            let (mut item, name) =
                (item.clone(), Some(Name { text: candidate.text.as_str().into(), span }));
            match (kind, &mut item.relationship) {
                (Kind::Node, _) => item.node = name,
                (Kind::Relationship, Some(relationship)) => relationship.type_name = name,
                _ => item.capability = name,
            }
            let trial = self.trial(|checker| {
                let target = checker.target(&item, definition, service);
                let (relationship, _) = checker.relationship_type(&item, definition, service);
                checker.fitting_capabilities(&item, definition, (source, relationship, target));
            });
            trial.faults.is_empty()
        });
        self.expected_at(span).into_iter().for_each(|expected| {
            expected.tried = Some(std::mem::take(&mut candidates));
        });
    }

    /// The templates or capabilities of `kind` that `item` could name, and then the types.
    fn candidates(
        &mut self,
        kind: Kind,
        item: &RequirementAssignment,
        definition: &EffectiveRequirement,
        service: &'p Service,
    ) -> Vec<Choice> {
        let named = |template: &Template| {
            let of = template.type_name.as_deref().unwrap_or_default();
            Choice::new(ChoiceKind::Name, &*template.name, of)
        };
        let mut candidates: Vec<Choice> = match kind {
            Kind::Node => {
                let others =
                    service.nodes.values().filter(|own| !own.span.contains(item.name.span));
                others.map(named).collect()
            }
            Kind::Relationship => service.relationships.values().map(named).collect(),
            _ => {
                let (types, mut of) = (self.types, TypeRef::Absent);
                self.trial(|checker| of = checker.target(item, definition, service).of);
                let offered =
                    types.of_type(of).into_iter().flat_map(|of| of.capabilities.members());
                offered
                    .map(|own| Choice::new(ChoiceKind::Member, &*own.name, types.name(own.of)))
                    .collect()
            }
        };
        candidates.extend(visible(self.program, self.file, kind).into_iter().map(|(_, each)| each));
        candidates
    }

    /// Notes for an editor which keywords would lead a path on from the step at the cursor.
    pub(in crate::check) fn expects_step(&mut self, steps: &[Expr], scope: &Scope<'p>) {
        const NOWHERE: Span = Span { start: u32::MAX, end: u32::MAX };
        let at_cursor: Vec<usize> =
            (0..steps.len()).filter(|at| self.expected_at(steps[*at].span).is_some()).collect();
        // A mapping's key stands for a path of two steps, and holds no keyword.
        let [at] = at_cursor[..] else { return };
        let (span, dialect) = (steps[at].span, self.program.document(self.file).dialect);
        let step = |text, span| Expr::new(&Node { span, ..Node::string(text) }, dialect);
        for keyword in PATH_KEYWORDS {
            let path = [&steps[..at], &[step(keyword, span), step("?", NOWHERE)]].concat();
            let mut is_passed = false;
            let trial = self.trial(|checker| {
                is_passed = if checker.is_older() {
                    at == 0
                        && checker
                            .path_starts(&Name { text: keyword.into(), span }, scope)
                            .is_some()
                } else {
                    checker.follow(&path, scope).is_some_and(|(_, rest, _)| rest.len() < 2)
                };
            });
            // After some keywords comes a name, which the made-up last step then fails to be.
            let mut spans = trial.faults.iter().map(|(_, fault)| fault.span);
            if (is_passed || !trial.faults.is_empty())
                && spans.all(|span| span == NOWHERE)
                && let Some(expected) = self.expected_at(span)
            {
                expected.choices.push(Choice::new(ChoiceKind::Keyword, keyword, "path"));
            }
        }
    }
}

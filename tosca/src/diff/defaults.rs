//! The defaults that decide a verdict because a complex value is read whole.

use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::{Comparison, Finding, Impact};
use crate::builtin::{BuiltinType, Function};
use crate::effective::{EffectiveProperty, Typing};
use crate::evaluate::{sees_defaults, standard_form};
use crate::model::Expr;
use crate::yaml::Span;
use crate::{DefId, FileId, Kind};

/// Where the new version writes a default or a fixed value.
type Place = (FileId, Span);

fn place(property: &EffectiveProperty) -> Option<Place> {
    property.preset().map(|preset| (preset.source.file, preset.value.span))
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum DefaultChange {
    Changed(Place),
    /// It comes with a new property. Two values that are compared both gain that, and stay as equal.
    Added(Place),
}

impl DefaultChange {
    pub fn changed(property: &EffectiveProperty) -> Option<Self> {
        place(property).map(Self::Changed)
    }

    pub fn added(property: &EffectiveProperty) -> Option<Self> {
        place(property).map(Self::Added)
    }
}

/// It is complete only when all definitions are compared, since a clause may be far from the default.
#[derive(Default)]
pub(super) struct WholeReads {
    visible: FxHashSet<DefaultChange>,
    /// Each with whether its own keys were read.
    seen_types: FxHashSet<(DefId, bool)>,
    /// By address. The typing is kept so that no other gets that.
    seen_typings: FxHashMap<(usize, bool), Arc<Typing>>,
}

impl WholeReads {
    /// `finding`, as breaking if it is of a default that is read.
    pub fn judged(&self, finding: Finding) -> Finding {
        let is_read = finding.default.is_some_and(|change| self.visible.contains(&change));
        if !is_read || finding.impact == Impact::Breaking {
            return Finding { default: None, ..finding };
        }
        let reason = format!(
            "{}, and a validation clause or fixed value takes in the whole value",
            finding.reason
        );
        Finding { impact: Impact::Breaking, member: finding.member, reason, default: None }
    }
}

impl Comparison<'_, '_> {
    /// Says that the last finding is of this change.
    pub(super) fn of_default(&mut self, change: Option<DefaultChange>) {
        if let Some(finding) = self.findings.last_mut() {
            finding.default = change;
        }
    }

    fn may_be_complex(&self, typing: &Typing) -> bool {
        matches!(self.new.base(typing.of), None | Some(BuiltinType::List | BuiltinType::Map))
    }

    /// Notes what the clauses of the new `typing` read whole.
    pub(super) fn note_whole_reads(&mut self, typing: &Arc<Typing>) {
        if !self.may_be_complex(typing) {
            return;
        }
        // The data type's clauses are noted there, unless they see other defaults here.
        let is_refined = typing.fields.is_some() || typing.entry.is_some();
        let count = if is_refined { usize::MAX } else { typing.clauses.len() };
        for clause in self.new.clauses_of(typing).take(count) {
            if self.spend(clause.value.size()) {
                self.note_reads_in(clause.source.file, &clause.value, None, typing);
            }
        }
    }

    /// `reader` is the function of TOSCA's own that `expr` is an argument of.
    fn note_reads_in(
        &mut self,
        file: FileId,
        expr: &Expr,
        reader: Option<Function>,
        subject: &Arc<Typing>,
    ) {
        let (types, program) = (self.new, self.new.program);
        let call =
            expr.call().filter(|call| program.resolve(file, Kind::Function, &call.name).is_none());
        if let Some(standard) = call.and_then(standard_form) {
            return self.note_reads_in(file, &standard, reader, subject);
        }
        let function = call.and_then(|call| call.builtin);
        if function != Some(Function::Value) {
            // What is joined is read by whatever reads the result.
            let reader = function.filter(|function| *function != Function::Concat);
            return expr
                .children()
                .for_each(|each| self.note_reads_in(file, each, reader, subject));
        }
        let mut typing = subject.clone();
        for step in expr.children() {
            let field = || Some(types.fields_of(&typing).get(step.literal()?)?.typing.clone());
            let Some(part) = types.entry_of(&typing).cloned().or_else(field) else { break };
            typing = part;
        }
        if reader.is_none_or(|reader| sees_defaults(types, reader, &typing)) {
            let compares = matches!(reader, Some(Function::Equal | Function::ValidValues));
            self.note_whole_read(&typing, !compares);
        }
    }

    /// Notes the defaults at every depth of `typing`. `reads_keys` says that it counts which properties it has.
    pub(super) fn note_whole_read(&mut self, typing: &Arc<Typing>, reads_keys: bool) {
        let mut pending = vec![(typing.clone(), reads_keys)];
        while let Some((typing, reads_keys)) = pending.pop() {
            let key = (Arc::as_ptr(&typing).addr(), reads_keys);
            if !self.may_be_complex(&typing)
                || self.shared.whole_reads.seen_typings.insert(key, typing.clone()).is_some()
            {
                continue;
            }
            pending.extend(self.new.entry_of(&typing).map(|entry| (entry.clone(), false)));
            let plain = typing.of.id().filter(|_| typing.fields.is_none());
            if plain.is_some_and(|id| !self.shared.whole_reads.seen_types.insert((id, reads_keys)))
            {
                continue;
            }
            let fields = self.new.fields_of(&typing);
            for field in fields.names().filter_map(|name| fields.get(name)) {
                if !self.spend(2) {
                    return;
                }
                let visible = &mut self.shared.whole_reads.visible;
                visible.extend(DefaultChange::changed(field));
                visible.extend(DefaultChange::added(field).filter(|_| reads_keys));
                pending.push((field.typing.clone(), false));
            }
        }
    }
}

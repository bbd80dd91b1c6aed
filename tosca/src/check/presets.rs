//! A type's default or fixed value may read inputs, which only a template that leaves it in force can judge.

use rustc_hash::{FxHashMap, FxHashSet};

use super::path::Entity;
use super::{Checker, Scope};
use crate::diagnostic::Reason;
use crate::effective::{
    EffectiveInterface, EffectiveProperty, EffectiveRequirement, Properties, Table, TypeRef,
};
use crate::model::{Artifact, Members, Property, Template};
use crate::yaml::Span;
use crate::{Code, DefId, Fault, FileId, Kind};

/// Where a preset is written, its data type, and the type that `SELF` has in it.
type PresetUse = (FileId, Span, Option<DefId>, Option<DefId>);

/// What is known of the presets, for the inputs of one service template.
#[derive(Default)]
pub(super) struct Presets {
    faults: FxHashMap<PresetUse, Option<Fault>>,
    /// How many are being checked, each within the one before.
    depth: usize,
}

impl<'p> Checker<'p> {
    /// Reports at `at` each member of `table` that is not given, and whose preset the inputs do not suit.
    pub(super) fn presets_in_force(
        &mut self,
        at: Span,
        table: &Properties,
        is_given: impl Fn(&str) -> bool,
        scope: &Scope<'p>,
    ) {
        self.unsuited_presets(at, table, is_given, scope)
            .into_iter()
            .for_each(|fault| self.report(fault));
    }

    /// Whoever calls an operation may give it other inputs, so a preset that fails is not surely wrong.
    /// In 1.x it is, since there an operation reads only the service template.
    pub(super) fn operation_presets(
        &mut self,
        template: &Template,
        table: &Table<EffectiveInterface>,
        scope: &Scope<'p>,
    ) {
        if !self.types_read_service {
            return;
        }
        let (at, none) = (template.name.span, Members::<Property>::default());
        let is_inherited = self.is_older() && self.program.extension().is_none();
        // Only the type counts, so that one verdict serves all of its templates.
        let this = scope.this.as_deref().filter(|this| this.is_exact);
        let this = this.map(|this| Entity { template: None, ..this.clone() });
        let scope = &Scope { is_inherited, ..scope.with_self(this) };
        let mut reported = FxHashSet::default();
        for interface in table.members() {
            let own = template.interfaces.get(&*interface.name);
            let shared = own.map_or(&none, |own| &own.inputs);
            let operations = interface.operations.members().into_iter();
            let operations = operations.chain(interface.notifications.members()).map(|operation| {
                let name = &*operation.name;
                let own =
                    own.and_then(|own| own.operations.get(name).or(own.notifications.get(name)));
                (&operation.inputs, own.map_or(&none, |own| &own.inputs))
            });
            for (inputs, given) in operations.chain([(&interface.inputs, &none)]) {
                let is_given = |name: &str| given.contains_key(name) || shared.contains_key(name);
                if self.spend(1, at).is_none() {
                    return;
                }
                for fault in self.unsuited_presets(at, inputs, is_given, scope) {
                    let is_unknown = matches!(fault.code, Code::UnknownName | Code::UnknownMember);
                    if !(is_inherited && is_unknown) {
                        self.not_checked(at, Reason::Runtime);
                        if !is_inherited {
                            return;
                        }
                    } else if reported.insert(fault.message.clone()) {
                        self.report(fault);
                    }
                }
            }
        }
    }

    /// The processor makes a relationship for each mandatory requirement that `node` does not assign.
    pub(super) fn unassigned_presets(
        &mut self,
        node: &Template,
        table: &Table<EffectiveRequirement>,
        scope: &Scope<'p>,
    ) {
        let (at, none) =
            (node.name.span, Template { name: node.name.clone(), ..Template::default() });
        let all = if self.types_read_service { table.members() } else { Vec::new() };
        for requirement in all.into_iter().filter(|each| each.count.0 > 0) {
            if self.spend(1 + node.requirements.len(), at).is_some()
                && !node.requirements.iter().any(|each| *each.name == *requirement.name)
            {
                self.presets_in_force(at, &requirement.properties, |_| false, scope);
                self.presets_in_force(at, &requirement.attributes, |_| false, scope);
                self.operation_presets(&none, &requirement.interfaces, scope);
            }
        }
    }

    /// The artifacts that `node` has from its type: what they assign, and the defaults of the rest.
    pub(super) fn artifact_presets(
        &mut self,
        node: &Template,
        table: &Table<Artifact>,
        scope: &Scope<'p>,
    ) {
        let all = if self.types_read_service { table.members() } else { Vec::new() };
        for artifact in all.into_iter().filter(|each| !node.artifacts.contains_key(&*each.name)) {
            let (source, at) = (artifact.declaration.source, node.name.span);
            let name = artifact.type_name.as_deref();
            let of = self.types.type_ref(source.file, Kind::Artifact, name, TypeRef::Absent);
            let Some(effective) = self.types.of_type(of) else { continue };
            if self.spend(4 * (1 + artifact.properties.len()), at).is_none() {
                return;
            }
            let assigned = artifact.properties.iter().map(|(name, value)| {
                let value = Some(Box::new(value.clone()));
                (name.text.clone(), Property { name: name.clone(), value, ..Property::default() })
            });
            let table =
                self.types.properties(source, &assigned.collect(), effective.properties.clone());
            // An operation that uses the artifact may have inputs of its own.
            if !self.unsuited_presets(at, &table, |_| false, scope).is_empty() {
                return self.not_checked(at, Reason::Runtime);
            }
        }
    }

    fn unsuited_presets(
        &mut self,
        at: Span,
        table: &Properties,
        is_given: impl Fn(&str) -> bool,
        scope: &Scope<'p>,
    ) -> Vec<Fault> {
        const MOST_REPORTED: usize = 10;
        let mut faults = Vec::new();
        if !self.types_read_service || scope.inputs.is_none() {
            return faults;
        }
        for member in table.names().filter_map(|name| table.get(name)) {
            if faults.len() == MOST_REPORTED || self.spend(1, at).is_none() {
                break;
            }
            let Some(preset) = member.preset().filter(|_| !is_given(&member.name)) else {
                continue;
            };
            let Some(cause) = self.preset_fault(at, member, scope) else { continue };
            let file = preset.source.file;
            let line = self.program.document(file).lines().line(preset.value.span.start);
            let noun = if member.value.is_some() { "fixed value" } else { "default" };
            let place = format!("{}:{line}", self.program.file_name(file));
            let note = format!("the {noun} of `{}` reads it, at {place}", member.name);
            let mut fault = Fault::new(cause.code, at, cause.message);
            fault.notes = cause.notes;
            faults.push(fault.note(note).help(if scope.is_inherited {
                "define what it reads, or assign that input of the operation"
            } else {
                "declare the input as the type needs it"
            }));
        }
        faults
    }

    /// The error that the preset of `member` has only with the inputs of `scope`.
    fn preset_fault(
        &mut self,
        at: Span,
        member: &EffectiveProperty,
        scope: &Scope<'p>,
    ) -> Option<Fault> {
        const DEEPEST: usize = 16;
        let preset = member.preset().filter(|preset| preset.value.text().is_none())?;
        let this = scope.this.as_ref().filter(|_| scope.is_inherited).and_then(|it| it.of.id());
        let key = (preset.source.file, preset.value.span, member.typing.of.id(), this);
        if let Some(known) = self.presets.faults.get(&key) {
            return known.clone();
        }
        if self.presets.depth == DEEPEST {
            self.not_checked(at, Reason::Budget);
            return None;
        }
        self.spend(2 * preset.value.size(), at)?;
        // A default that holds a value of its own type finds this, and ends there.
        self.presets.faults.insert(key, None);
        self.presets.depth += 1;
        let here = std::mem::replace(&mut self.file, preset.source.file);
        let mut trial_in = |scope: &Scope<'p>| {
            self.trial(|checker| checker.property_value(&preset.value, member, scope))
        };
        let with_inputs = Scope { inputs: scope.inputs.clone(), ..Scope::default() };
        let trial = trial_in(if scope.is_inherited { scope } else { &with_inputs });
        // A value that is wrong by itself is reported where it is written.
        let was_wrong = trial.has_errors() && trial_in(&Scope::default()).has_errors();
        self.file = here;
        self.presets.depth -= 1;
        if trial.unchecked.iter().any(|(_, _, reason)| *reason == Reason::Budget) {
            self.not_checked(at, Reason::Budget);
        }
        let fault = trial.first_error().filter(|_| !was_wrong);
        self.presets.faults.insert(key, fault.clone());
        fault
    }
}

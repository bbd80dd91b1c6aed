//! Interface types and definitions, their operations, and artifacts.

use super::property::Group;
use super::rules::Rule;
use super::{Checker, Scope};
use crate::effective::{EffectiveInterface, EffectiveOperation, Table, TypeRef, Typing};
use crate::model::{Artifact, ArtifactUse, Implementation, Interface, Members, Operation};

use crate::read::lacks;
use crate::{Code, Fault, Kind};

impl<'p> Checker<'p> {
    /// `refined` names the relationship type if a requirement refines its interfaces, and may add none.
    pub(super) fn interfaces(
        &mut self,
        refined: Option<&str>,
        items: &'p Members<Interface>,
        table: &Table<EffectiveInterface>,
        scope: &Scope<'p>,
    ) {
        for (name, item) in items {
            self.declares(&item.name, table);
            let Some(now) = table.get(name) else { continue };
            let before = now.refined();
            match (before, refined) {
                (Some(before), _) => {
                    self.refines_type(item.type_name.as_ref(), now.of, before.of);
                    if now.of != before.of {
                        self.retyped_inputs(item, now, before);
                    }
                }
                _ if table.is_open() => {}
                (None, Some(owner)) => self.under(Rule::KnownRefinements, |checker| {
                    checker.refines_nothing((owner, "interface"), table, items, &item.name)
                }),
                (None, None) if self.interface_by_type(table, name).is_some() => {}
                (None, None) if self.is_older() && lacks(&item.node, "type") => {
                    let message = format!("the interface `{name}` has no `type`, and refines none");
                    let fault = Fault::new(Code::MissingKey, item.name.span, message);
                    let meant = self.suggestion(name, table.names());
                    self.breaks(Rule::TypedMembers, fault.suggest(meant));
                }
                (None, None) => self.needs_key(&item.name, &item.node, "interface", "type"),
            }
            self.properties(Group::Parameters, &item.inputs, &now.inputs, scope);
            self.operations(Some((now.of, "operation")), &item.operations, &now.operations, scope);
            self.operations(
                Some((now.of, "notification")),
                &item.notifications,
                &now.notifications,
                scope,
            );
        }
    }

    /// The inputs that an interface and its operations inherit, when `item` gives it a derived type.
    fn retyped_inputs(
        &mut self,
        item: &Interface,
        now: &EffectiveInterface,
        before: &EffectiveInterface,
    ) {
        let (at, none) = (item.type_name.as_ref(), Members::default());
        self.retyped_values(at, &item.inputs, &now.inputs, &before.inputs);
        for name in before.operations.own_names() {
            if self.spend(4, item.name.span).is_none() {
                return;
            }
            if let Some((now, before)) = now.operations.get(name).zip(before.operations.get(name)) {
                let items = item.operations.get(name).map_or(&none, |own| &own.inputs);
                self.retyped_values(at, items, &now.inputs, &before.inputs);
            }
        }
    }

    pub(super) fn interface_type(&mut self, item: &'p Interface, effective: &EffectiveInterface) {
        let scope = &Scope::default();
        self.properties(Group::Parameters, &item.inputs, &effective.inputs, scope);
        self.operations(None, &item.operations, &effective.operations, scope);
        self.operations(None, &item.notifications, &effective.notifications, scope);
        let outputs = item
            .operations
            .values()
            .chain(item.notifications.values())
            .flat_map(|each| each.outputs.values());
        for mapping in outputs
            .filter_map(|output| output.mapping.as_deref())
            .filter(|mapping| !mapping.is_null())
        {
            let fault = Fault::new(
                Code::InvalidDefinition,
                mapping.span,
                "an interface type cannot map an output to an attribute",
            );
            self.breaks(
                Rule::UnmappedOutputs,
                fault.help("map it in the node or relationship types that use the interface"),
            );
        }
    }

    /// `refined` is the interface type that must have each of them, and their noun.
    fn operations(
        &mut self,
        refined: Option<(TypeRef, &str)>,
        items: &'p Members<Operation>,
        table: &Table<EffectiveOperation>,
        scope: &Scope<'p>,
    ) {
        for (name, item) in items {
            self.declares(&item.name, table);
            let Some(now) = table.get(name) else { continue };
            let before = now.refined();
            if let Some((of, noun)) = refined.filter(|_| before.is_none() && !table.is_open()) {
                let owner = (self.types.name(of), noun);
                self.under(Rule::KnownRefinements, |checker| {
                    checker.refines_nothing(owner, table, items, &item.name)
                });
            }
            self.properties(Group::Parameters, &item.inputs, &now.inputs, scope);
            self.properties(Group::Parameters, &item.outputs, &now.outputs, scope);
            self.implementation(item.implementation.as_ref(), scope);
        }
    }

    pub(super) fn implementation(
        &mut self,
        implementation: Option<&Implementation>,
        scope: &Scope<'p>,
    ) {
        for used in implementation.into_iter().flat_map(Implementation::uses) {
            if let ArtifactUse::Inline(artifact) = used {
                self.artifact(artifact, scope);
            }
        }
    }

    pub(super) fn artifact(&mut self, artifact: &Artifact, scope: &Scope<'p>) {
        let of = self.types.type_ref(
            self.file,
            Kind::Artifact,
            artifact.type_name.as_deref(),
            TypeRef::Absent,
        );
        let (effective, owner) = (self.types.of_type(of), self.types.name(of));
        let assigned = &artifact.properties;
        // An operation's inputs are in scope for its artifacts, so the service's are not all there is.
        let (outer, scope) = (scope, &Scope { inputs: None, ..scope.clone() });
        // 1.x has no such inputs.
        let scope = if self.is_older() { outer } else { scope };
        artifact.computed_file.iter().for_each(|file| drop(self.expression(file, outer)));
        for (name, value) in assigned {
            let defined = effective.and_then(|effective| {
                // An artifact type that declares none leaves its properties to the artifact's processor (12.1).
                let code = if effective.properties.is_empty() {
                    Code::NonportableForm
                } else {
                    Code::UnknownMember
                };
                self.member(code, (owner, "property"), &effective.properties, name)
            });
            match defined {
                Some(defined) => self.assign(name, value, defined, scope),
                None if of == TypeRef::Unknown => self.value(value, &Typing::of(of), scope),
                None => self.value(value, &Typing::of(TypeRef::Absent), scope),
            }
        }
        if let Some((effective, at)) = effective.zip(artifact.type_name.as_ref()) {
            let names: rustc_hash::FxHashSet<&str> =
                assigned.iter().map(|(name, _)| &**name).collect();
            let missing = effective.properties.wanting().filter(|name| !names.contains(name));
            self.under(Rule::ImpliedValues, |checker| {
                checker.missing_values(at.span, "this artifact", "property", missing)
            });
            // Only an artifact with a name is surely outside any operation.
            if !artifact.name.is_empty() {
                self.presets_in_force(
                    at.span,
                    &effective.properties,
                    |it| names.contains(it),
                    outer,
                );
            }
        }
    }
}

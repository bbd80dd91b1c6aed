//! A type or function as a whole, its capabilities, and its lists of valid types.

use super::path::Entity;
use super::property::Group;
use super::rules::Rule;
use super::{Checker, Scope};
use crate::effective::{EffectiveCapability, TypeRef, ValidTypes};
use crate::model::{Capability, Definition, Name};
use crate::{Code, DefId, Fault, Kind};

impl<'p> Checker<'p> {
    pub(super) fn definition(&mut self, id: DefId) {
        let definition = self.program.definition(id);
        let (effective, inherited) = (self.types.of(id), self.types.inherited(id));
        let this = match definition.kind {
            Kind::Function => return self.function(definition),
            Kind::Repository => return,
            Kind::Node | Kind::Relationship => Entity::of_type(self.types, TypeRef::Defined(id)),
            // Their members end up in some node or relationship, which is what `SELF` then means.
            _ => None,
        };
        let scope = &Scope::default().with_self(this);
        match definition.kind {
            Kind::Data => self.data_type(id),
            Kind::Relationship => self.relationship_kind(id),
            _ => {}
        }
        self.properties(Group::Properties, &definition.properties, &effective.properties, scope);
        self.properties(
            Group::Attributes(&effective.properties),
            &definition.attributes,
            &effective.attributes,
            scope,
        );
        for (name, item) in &definition.capabilities {
            self.declares(&item.name, &effective.capabilities);
            if let Some(now) = effective.capabilities.get(name) {
                self.capability(
                    item,
                    now,
                    now.refined().map(|before| &**before),
                    effective.capabilities.is_open(),
                    scope,
                );
            }
        }
        for item in definition.requirements.values() {
            self.requirement(id, item);
        }
        self.interfaces(None, &definition.interfaces, &effective.interfaces, scope);
        if let Some((item, body)) =
            definition.interface.as_deref().zip(effective.interface.as_deref())
        {
            self.interface_type(item, body);
        }
        definition.artifacts.values().for_each(|artifact| self.artifact(artifact, scope));
        for (names, now, before) in [
            (
                &definition.valid_capability_types,
                &effective.capability_types,
                &inherited.capability_types,
            ),
            (
                &definition.valid_relationship_types,
                &effective.relationship_types,
                &inherited.relationship_types,
            ),
            (&definition.valid_source_node_types, &effective.source_types, &inherited.source_types),
            (&definition.valid_target_node_types, &effective.target_types, &inherited.target_types),
            (&definition.applies_to, &effective.applies_to, &inherited.applies_to),
        ] {
            self.narrows(names.as_ref().and(now.as_deref()), before.as_deref());
        }
        self.type_triggers(id, definition);
    }

    pub(super) fn function(&mut self, function: &'p Definition) {
        for signature in &function.signatures {
            for schema in signature
                .arguments
                .iter()
                .chain(&signature.optional_arguments)
                .chain(&signature.result)
            {
                let typing = self.types.typing(self.source(), schema, None);
                self.nested_schema(schema, &typing, None, &Scope::default());
            }
            self.implementation(signature.implementation.as_ref(), &Scope::default());
        }
    }

    fn capability(
        &mut self,
        item: &'p Capability,
        now: &EffectiveCapability,
        before: Option<&EffectiveCapability>,
        is_open: bool,
        scope: &Scope<'p>,
    ) {
        match before {
            Some(before) => {
                self.refines_type(item.type_name.as_ref(), now.of, before.of);
                let retyped = item.type_name.as_ref().filter(|_| now.of != before.of);
                self.retyped_values(retyped, &item.properties, &now.properties, &before.properties);
                self.retyped_values(retyped, &item.attributes, &now.attributes, &before.attributes);
            }
            None if !is_open => self.needs_key(&item.name, &item.node, "capability", "type"),
            None => {}
        }
        let owner = self.types.name(now.of);
        self.properties(
            Group::Capability(owner, "property"),
            &item.properties,
            &now.properties,
            scope,
        );
        self.properties(
            Group::Capability(owner, "attribute"),
            &item.attributes,
            &now.attributes,
            scope,
        );
        if let Some(of) = self.types.of_type(now.of) {
            let (sources, relationships) =
                (now.source_types.as_deref(), now.relationship_types.as_deref());
            self.narrows(
                item.valid_source_node_types.as_ref().and(sources),
                of.source_types.as_deref(),
            );
            self.narrows(
                item.valid_relationship_types.as_ref().and(relationships),
                of.relationship_types.as_deref(),
            );
        }
    }

    /// Reports a new member that lacks `key`, unless its body is reported already.
    pub(super) fn needs_key(
        &mut self,
        name: &Name,
        body: &crate::yaml::Node,
        noun: &str,
        key: &str,
    ) {
        if crate::read::lacks(body, key) {
            let fault = Fault::new(
                Code::MissingKey,
                name.span,
                format!("the {noun} `{name}` needs `{key}`"),
            );
            let label = format!("no parent type has a {noun} of this name to refine");
            self.breaks(Rule::TypedMembers, fault.label(label));
        }
    }

    /// A refinement that names a type must name the same one, or one derived from it.
    pub(super) fn refines_type(&mut self, name: Option<&Name>, now: TypeRef, before: TypeRef) {
        self.expects_subtype(name, before);
        if let Some(name) = name.filter(|_| !self.types.may_derive(now, before)) {
            let inherited = self.types.name(before);
            let fault = Fault::new(
                Code::InvalidRefinement,
                name.span,
                format!("`{name}` does not derive from `{inherited}`"),
            )
            .label(format!("this refines a definition of type `{inherited}`"))
            .help("a refinement keeps the inherited type, or names one derived from it");
            let fault = self.tell_apart(fault, now, before);
            self.breaks(Rule::Narrowing, fault);
        }
    }

    /// Says where each is from, if two different types have one name.
    pub(super) fn tell_apart(&self, fault: Fault, one: TypeRef, other: TypeRef) -> Fault {
        let name = self.types.name(one);
        match one.id().zip(other.id()).filter(|_| name == self.types.name(other)) {
            Some((one, other)) => fault.note(format!(
                "one `{name}` is defined {}, and another {}",
                self.place(one),
                self.place(other)
            )),
            None => fault,
        }
    }

    fn narrows(&mut self, now: Option<&ValidTypes>, before: Option<&ValidTypes>) {
        let Some((now, before)) = now.zip(before) else { return };
        for (name, id) in now.names.iter().zip(&*now.types) {
            self.expects_valid_type(name, before);
            if id.is_some_and(|id| !before.admits(self.program, id)) {
                let fault = Fault::new(
                    Code::InvalidRefinement,
                    name.span,
                    format!("`{name}` widens the inherited list of valid types"),
                );
                self.breaks(
                    Rule::Narrowing,
                    fault.help(format!("it must be, or derive from, one of: {}", before.listing())),
                );
            }
        }
    }

    fn type_triggers(&mut self, id: DefId, definition: &'p Definition) {
        for trigger in definition.triggers.values() {
            self.trigger(trigger, &Scope::default());
            let inherited = self.types.inherited(id).triggers.get(&trigger.name);
            if inherited.is_some_and(|inherited| inherited.declaration.body != trigger.node) {
                let message = format!("the inherited trigger `{}` cannot be changed", trigger.name);
                self.breaks(
                    Rule::Narrowing,
                    Fault::new(Code::InvalidRefinement, trigger.name.span, message)
                        .help("add a trigger with another name"),
                );
            }
        }
    }
}

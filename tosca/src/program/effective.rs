//! Effective definitions: a member with everything that it inherits, as a stack of layers.

use std::sync::LazyLock;

use indexmap::IndexMap;
use rustc_hash::FxBuildHasher;

use super::{DefId, FileId, Program};
use crate::Kind;
use crate::model::{
    Artifact, Capability, Definition, Interface, Members, Name, Operation, Property, Relationship,
    Requirement,
};
use crate::yaml::Text;

/// A group of members that types inherit, such as their properties.
pub struct Member<T: 'static> {
    pub group: &'static str,
    pub of: fn(&Definition) -> &Members<T>,
}

impl<T> Clone for Member<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Member<T> {}

fn interface_body(definition: &Definition) -> &Interface {
    static NONE: LazyLock<Interface> = LazyLock::new(Interface::default);
    definition.interface.as_deref().unwrap_or(&NONE)
}

impl Member<Property> {
    pub const PROPERTIES: Self =
        Self { group: "properties", of: |definition| &definition.properties };
    pub const ATTRIBUTES: Self =
        Self { group: "attributes", of: |definition| &definition.attributes };
    /// Of an interface type.
    pub const INPUTS: Self =
        Self { group: "inputs", of: |definition| &interface_body(definition).inputs };
}

impl Member<Operation> {
    /// Of an interface type.
    pub const OPERATIONS: Self =
        Self { group: "operations", of: |definition| &interface_body(definition).operations };
    /// Of an interface type.
    pub const NOTIFICATIONS: Self =
        Self { group: "notifications", of: |definition| &interface_body(definition).notifications };
}

impl Member<Capability> {
    pub const CAPABILITIES: Self =
        Self { group: "capabilities", of: |definition| &definition.capabilities };
}

impl Member<Requirement> {
    pub const REQUIREMENTS: Self =
        Self { group: "requirements", of: |definition| &definition.requirements };
}

impl Member<Interface> {
    pub const INTERFACES: Self =
        Self { group: "interfaces", of: |definition| &definition.interfaces };
}

impl Member<Artifact> {
    pub const ARTIFACTS: Self = Self { group: "artifacts", of: |definition| &definition.artifacts };
}

pub(super) fn member_names(definition: &Definition) -> impl Iterator<Item = (&'static str, &Text)> {
    fn names<T>(
        member: Member<T>,
        definition: &Definition,
    ) -> impl Iterator<Item = (&'static str, &Text)> {
        (member.of)(definition).keys().map(move |name| (member.group, name))
    }
    [Member::PROPERTIES, Member::ATTRIBUTES, Member::INPUTS]
        .into_iter()
        .flat_map(|member| names(member, definition))
        .chain(
            [Member::OPERATIONS, Member::NOTIFICATIONS]
                .into_iter()
                .flat_map(|member| names(member, definition)),
        )
        .chain(names(Member::CAPABILITIES, definition))
        .chain(names(Member::REQUIREMENTS, definition))
        .chain(names(Member::INTERFACES, definition))
        .chain(names(Member::ARTIFACTS, definition))
}

/// One definition or refinement of a member. The names in it are read in `file`.
pub struct Layer<'p, T> {
    pub owner: DefId,
    pub file: FileId,
    pub item: &'p T,
}

impl<T> Clone for Layer<'_, T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Layer<'_, T> {}

/// A member's layers, from the last refinement down to the first definition. Never empty.
pub struct Stack<'p, T> {
    pub name: &'p str,
    pub layers: Vec<Layer<'p, T>>,
}

impl<'p, T> Stack<'p, T> {
    /// The last refinement.
    pub fn top(&self) -> Layer<'p, T> {
        self.layers[0]
    }

    /// The first definition.
    pub fn origin(&self) -> Layer<'p, T> {
        self.layers[self.layers.len() - 1]
    }

    /// A field in each layer that sets it, the last refinement first.
    pub fn all<U: 'p>(
        &self,
        field: impl Fn(&'p T) -> Option<&'p U>,
    ) -> impl Iterator<Item = Layer<'p, U>> {
        self.layers.iter().filter_map(move |layer| {
            Some(Layer { owner: layer.owner, file: layer.file, item: field(layer.item)? })
        })
    }

    /// A field's effective value: that of the last refinement that sets it.
    pub fn field<U: 'p>(&self, field: impl Fn(&'p T) -> Option<&'p U>) -> Option<Layer<'p, U>> {
        self.all(field).next()
    }

    /// The definition that the effective value of a field names.
    pub fn named_type(
        &self,
        program: &Program,
        kind: Kind,
        field: impl Fn(&'p T) -> Option<&'p Name>,
    ) -> Option<DefId> {
        self.field(field).and_then(|name| program.resolve(name.file, kind, name.item))
    }

    /// The members that the layers hold, such as an operation's inputs, stacked on `below`.
    pub fn nested<U>(
        &self,
        members: impl Fn(&'p T) -> &'p Members<U>,
        below: Vec<Stack<'p, U>>,
    ) -> Vec<Stack<'p, U>> {
        stack_up(
            below,
            self.layers.iter().rev().map(|layer| (layer.owner, layer.file, members(layer.item))),
        )
    }
}

fn stack_up<'p, T>(
    below: Vec<Stack<'p, T>>,
    first_to_last: impl Iterator<Item = (DefId, FileId, &'p Members<T>)>,
) -> Vec<Stack<'p, T>> {
    let upwards = |stack: Stack<'p, T>| (stack.name, stack.layers.into_iter().rev().collect());
    let mut stacks: IndexMap<&str, Vec<Layer<T>>, FxBuildHasher> =
        below.into_iter().map(upwards).collect();
    for (owner, file, members) in first_to_last {
        for (name, item) in members {
            stacks.entry(name).or_default().push(Layer { owner, file, item });
        }
    }
    stacks
        .into_iter()
        .map(|(name, layers)| Stack { name, layers: layers.into_iter().rev().collect() })
        .collect()
}

impl Program {
    /// The layers of one member of `id`, the last refinement first. Each step takes constant time.
    pub fn layers<'p, T>(
        &'p self,
        id: DefId,
        member: Member<T>,
        name: &str,
    ) -> impl Iterator<Item = Layer<'p, T>> {
        let owners = std::iter::successors(Some(id), move |owner| {
            self.inherited_from(*owner, member.group, name)
        });
        owners.filter_map(move |owner| {
            Some(Layer {
                owner,
                file: self.file_of(owner),
                item: (member.of)(self.definition(owner)).get(name)?,
            })
        })
    }

    /// One effective member of `id`.
    pub fn member<T>(&self, id: DefId, member: Member<T>, name: &str) -> Option<Stack<'_, T>> {
        let layers: Vec<Layer<T>> = self.layers(id, member, name).collect();
        let (name, _) = (member.of)(self.definition(layers.first()?.owner)).get_key_value(name)?;
        Some(Stack { name, layers })
    }

    /// All effective members of `id`, the oldest ancestor's first. It takes time in the length of the lineage.
    pub fn members<T>(&self, id: impl Into<Option<DefId>>, member: Member<T>) -> Vec<Stack<'_, T>> {
        let lineage: Vec<DefId> = id.into().into_iter().flat_map(|id| self.lineage(id)).collect();
        stack_up(
            Vec::new(),
            lineage
                .into_iter()
                .rev()
                .map(|owner| (owner, self.file_of(owner), (member.of)(self.definition(owner)))),
        )
    }
}

impl<'p> Stack<'p, Property> {
    pub fn is_required(&self) -> bool {
        self.field(|property| property.required.as_ref()).is_none_or(|required| *required.item)
    }
}

impl<'p> Stack<'p, Capability> {
    pub fn capability_type(&self, program: &Program) -> Option<DefId> {
        self.named_type(program, Kind::Capability, |capability| capability.type_name.as_ref())
    }

    pub fn properties(&self, program: &'p Program) -> Vec<Stack<'p, Property>> {
        self.nested(
            |capability| &capability.properties,
            program.members(self.capability_type(program), Member::PROPERTIES),
        )
    }

    pub fn attributes(&self, program: &'p Program) -> Vec<Stack<'p, Property>> {
        self.nested(
            |capability| &capability.attributes,
            program.members(self.capability_type(program), Member::ATTRIBUTES),
        )
    }
}

impl<'p> Stack<'p, Requirement> {
    pub fn node_type(&self, program: &Program) -> Option<DefId> {
        self.named_type(program, Kind::Node, |requirement| requirement.node_type.as_ref())
    }

    /// Also where `capability` is the name of a capability of the target node type.
    pub fn capability_type(&self, program: &Program) -> Option<DefId> {
        let name = self.field(|requirement| requirement.capability.as_ref())?;
        let of_target = || {
            program
                .member(self.node_type(program)?, Member::CAPABILITIES, name.item)?
                .capability_type(program)
        };
        program.resolve(name.file, Kind::Capability, name.item).or_else(of_target)
    }

    pub fn relationship_type(&self, program: &Program) -> Option<DefId> {
        self.named_type(program, Kind::Relationship, |requirement| {
            requirement.relationship.as_ref()?.type_name.as_ref()
        })
    }

    /// The relationship type's `member`s, with this requirement's refinements of them.
    pub fn relationship_members<T>(
        &self,
        program: &'p Program,
        member: Member<T>,
        refinements: impl Fn(&'p Relationship) -> &'p Members<T>,
    ) -> Vec<Stack<'p, T>> {
        let layers: Vec<Layer<Relationship>> =
            self.all(|requirement| requirement.relationship.as_ref()).collect();
        Stack { name: self.name, layers }
            .nested(refinements, program.members(self.relationship_type(program), member))
    }

    pub fn interfaces(&self, program: &'p Program) -> Vec<Stack<'p, Interface>> {
        self.relationship_members(program, Member::INTERFACES, |relationship| {
            &relationship.interfaces
        })
    }

    /// The least and the most; no most is `UNBOUNDED`.
    pub fn count_range(&self, program: &Program) -> (u64, Option<u64>) {
        let implied = if program.document(self.origin().file).dialect.is_v2() {
            (0, None)
        } else {
            (1, Some(1))
        };
        self.field(|requirement| requirement.count_range.as_ref())
            .map_or(implied, |range| *range.item)
    }
}

impl<'p> Stack<'p, Interface> {
    pub fn interface_type(&self, program: &Program) -> Option<DefId> {
        self.named_type(program, Kind::Interface, |interface| interface.type_name.as_ref())
    }

    pub fn inputs(&self, program: &'p Program) -> Vec<Stack<'p, Property>> {
        self.nested(
            |interface| &interface.inputs,
            program.members(self.interface_type(program), Member::INPUTS),
        )
    }

    pub fn operations(&self, program: &'p Program) -> Vec<Stack<'p, Operation>> {
        self.nested(
            |interface| &interface.operations,
            program.members(self.interface_type(program), Member::OPERATIONS),
        )
    }

    pub fn notifications(&self, program: &'p Program) -> Vec<Stack<'p, Operation>> {
        self.nested(
            |interface| &interface.notifications,
            program.members(self.interface_type(program), Member::NOTIFICATIONS),
        )
    }
}

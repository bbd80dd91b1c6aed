//! What each type amounts to once inheritance is applied and its names are resolved.
//!
//! A shape shares its parent's tables and adds only what the type itself declares, so building all of
//! them takes time in the size of the text, however deep the hierarchy.

mod allowed;
mod constraints;
pub mod literal;
mod parts;
mod signature;
mod table;
mod typing;
mod units;

use std::rc::Rc;

pub use allowed::Allowed;
pub use parts::{CapabilityShape, InterfaceShape, OperationShape, RequirementShape};
pub use signature::SignatureShape;
pub use table::{Part, Table};
pub use typing::{Clause, Slot, Slots, TypeRef, Typing};
pub use units::{Units, legacy_multiplier};

use crate::builtin::BuiltinType;
use crate::yaml::Node;
use crate::{DefId, FileId, Kind, Program};

/// Where something is written.
#[derive(Clone, Copy)]
pub struct Site {
    pub file: FileId,
    /// `None` in a service template.
    pub owner: Option<DefId>,
}

#[derive(Clone, Default)]
pub struct Shape<'p> {
    pub properties: Slots<'p>,
    pub attributes: Slots<'p>,
    pub capabilities: Table<'p, CapabilityShape<'p>>,
    pub requirements: Table<'p, RequirementShape<'p>>,
    pub interfaces: Table<'p, InterfaceShape<'p>>,
    /// The body of an interface type.
    pub interface: Option<Rc<InterfaceShape<'p>>>,
    /// A data type's validation clauses and its key and entry schemas.
    pub typing: Option<Rc<Typing<'p>>>,
    pub units: Option<Rc<Units<'p>>>,
    pub capability_types: Option<Allowed<'p>>,
    pub relationship_types: Option<Allowed<'p>>,
    pub source_types: Option<Allowed<'p>>,
    pub target_types: Option<Allowed<'p>>,
    /// A group type's members, or a policy type's targets.
    pub applies_to: Option<Allowed<'p>>,
    pub triggers: Table<'p, &'p Node>,
}

pub struct Shapes<'p> {
    pub program: &'p Program,
    shapes: Vec<Option<Box<Shape<'p>>>>,
    empty: Shape<'p>,
    /// Set while data types are built without what their properties refine in place.
    is_sketching: bool,
}

/// A shape may hold the last reference to a long chain of earlier ones, unless it goes first.
impl Drop for Shapes<'_> {
    fn drop(&mut self) {
        for id in self.program.parents_first().iter().rev() {
            self.shapes[id.index()] = None;
        }
    }
}

impl<'p> Shapes<'p> {
    pub fn new(program: &'p Program) -> Self {
        let mut shapes = Self {
            program,
            shapes: vec![None; program.definition_count()],
            empty: Shape::default(),
            is_sketching: true,
        };
        let of_kind = |kind: Kind| {
            program.parents_first().iter().copied().filter(move |id| program.kind(*id) == kind)
        };
        // Data types name each other in any order, so their schemas come before any property.
        for id in of_kind(Kind::Data) {
            shapes.shapes[id.index()] = Some(Box::new(shapes.data_schema(id)));
        }
        // So must the properties that a data type refines in place.
        let refines_in_place =
            |id| program.definition(id).properties.values().any(|each| each.properties.is_some());
        if of_kind(Kind::Data).any(refines_in_place) {
            for id in of_kind(Kind::Data) {
                shapes.shapes[id.index()] = Some(Box::new(shapes.build(id)));
            }
        }
        shapes.is_sketching = false;
        // Each kind builds on those before it.
        for kind in [
            Kind::Data,
            Kind::Artifact,
            Kind::Capability,
            Kind::Interface,
            Kind::Relationship,
            Kind::Node,
            Kind::Group,
            Kind::Policy,
        ] {
            for id in of_kind(kind) {
                shapes.shapes[id.index()] = Some(Box::new(shapes.build(id)));
            }
        }
        shapes
    }

    pub fn of(&self, id: DefId) -> &Shape<'p> {
        self.shapes[id.index()].as_deref().unwrap_or(&self.empty)
    }

    pub fn of_type(&self, of: TypeRef) -> Option<&Shape<'p>> {
        of.id().map(|id| self.of(id))
    }

    /// The shape of the parent of `id`, which is empty if it has none.
    pub fn inherited(&self, id: DefId) -> &Shape<'p> {
        self.program.parent_type(id).map_or(&self.empty, |parent| self.of(parent))
    }

    pub fn site(&self, id: DefId) -> Site {
        Site { file: self.program.file_of(id), owner: Some(id) }
    }

    fn data_schema(&self, id: DefId) -> Shape<'p> {
        let (definition, inherited) = (self.program.definition(id), self.inherited(id));
        let is_scalar = self.program.builtin_base(id) == Some(BuiltinType::Scalar);
        Shape {
            typing: Some(self.typing(self.site(id), &definition.schema, inherited.typing.as_ref())),
            units: is_scalar.then(|| Rc::new(self.units(id, inherited.units.as_deref()))),
            ..Shape::default()
        }
    }

    fn build(&self, id: DefId) -> Shape<'p> {
        let (definition, site) = (self.program.definition(id), self.site(id));
        let is_open = self.program.is_open(id);
        let mut shape = self.inherited(id).clone();
        (shape.typing, shape.units) = (self.of(id).typing.clone(), self.of(id).units.clone());
        shape.properties = self.slots(site, &definition.properties, shape.properties.open(is_open));
        shape.attributes = self.slots(site, &definition.attributes, shape.attributes.open(is_open));
        shape.capabilities = shape
            .capabilities
            .open(is_open)
            .refine(&definition.capabilities, |item, before| self.capability(site, item, before));
        shape.requirements = shape
            .requirements
            .open(is_open)
            .refine(&definition.requirements, |item, before| self.requirement(site, item, before));
        shape.interfaces =
            self.interfaces(site, &definition.interfaces, shape.interfaces.open(is_open));
        shape.triggers = shape.triggers.refine(&definition.triggers, |trigger, _| &trigger.node);
        if let Some(body) = &definition.interface {
            let inherited = shape.interface.as_deref().cloned().unwrap_or_default();
            shape.interface =
                Some(Rc::new(self.interface_body(site, body, inherited.open(is_open))));
        }
        let applies_to: &[Kind] = if definition.kind == Kind::Policy {
            &[Kind::Node, Kind::Group]
        } else {
            &[Kind::Node]
        };
        for (allowed, names, kinds) in [
            (
                &mut shape.capability_types,
                &definition.valid_capability_types,
                &[Kind::Capability][..],
            ),
            (
                &mut shape.relationship_types,
                &definition.valid_relationship_types,
                &[Kind::Relationship],
            ),
            (&mut shape.source_types, &definition.valid_source_node_types, &[Kind::Node]),
            (&mut shape.target_types, &definition.valid_target_node_types, &[Kind::Node]),
            (&mut shape.applies_to, &definition.applies_to, applies_to),
        ] {
            *allowed = self.allowed(site.file, names, kinds).or(allowed.take());
        }
        shape
    }
}

//! What each type amounts to once inheritance and refinement are applied, and where each part came from.
//!
//! A type shares its parent's tables and adds only what it declares itself, so building all of them
//! takes time in the size of the text, however deep the hierarchy. Each is built when first asked for.

mod members;
mod signature;
mod table;
mod typing;
mod units;
mod valid_types;

use std::sync::{Arc, LazyLock, OnceLock};

pub use members::{
    EffectiveCapability, EffectiveInterface, EffectiveOperation, EffectiveRequirement,
};
pub use signature::EffectiveSignature;
pub use table::{Declaration, Member, Refinable, Table};
pub use typing::{EffectiveProperty, Properties, TypeRef, Typing};
pub use units::{Units, legacy_multiplier, legacy_units};
pub use valid_types::ValidTypes;

use crate::builtin::BuiltinType;
use crate::model::{Artifact, Expr};
use crate::{DefId, FileId, Kind, Program};

/// Where something is written. The names in it are read in `file`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Source {
    pub file: FileId,
    /// `None` in a service template.
    pub owner: Option<DefId>,
}

/// A field of an effective definition, and the declaration that gave it.
#[derive(Clone, Debug)]
pub struct Sourced<T> {
    pub source: Source,
    pub value: T,
}

/// A default, a fixed value, a mapping or a clause.
pub type SourcedExpr = Arc<Sourced<Expr>>;

impl Source {
    fn of<T: Clone>(self, value: &T) -> Sourced<T> {
        Sourced { source: self, value: value.clone() }
    }
}

/// A type or function. Only the fields that its kind allows are filled.
#[derive(Clone, Default)]
pub struct EffectiveType {
    pub properties: Properties,
    pub attributes: Properties,
    pub capabilities: Table<EffectiveCapability>,
    pub requirements: Table<EffectiveRequirement>,
    pub interfaces: Table<EffectiveInterface>,
    pub artifacts: Table<Artifact>,
    /// A trigger is no more than its declaration.
    pub triggers: Table<()>,
    /// The body of an interface type.
    pub interface: Option<Arc<EffectiveInterface>>,
    /// A data type's validation clauses and its key and entry schemas.
    pub typing: Option<Arc<Typing>>,
    pub units: Option<Arc<Units>>,
    pub capability_types: Option<Arc<ValidTypes>>,
    pub relationship_types: Option<Arc<ValidTypes>>,
    pub source_types: Option<Arc<ValidTypes>>,
    pub target_types: Option<Arc<ValidTypes>>,
    /// A group type's members, or a policy type's targets.
    pub applies_to: Option<Arc<ValidTypes>>,
    pub signatures: Vec<EffectiveSignature>,
}

static EMPTY: LazyLock<EffectiveType> = LazyLock::new(EffectiveType::default);

/// By [rank](Program::rank).
type DataTypes = Vec<Option<Box<EffectiveType>>>;

/// What has been built so far.
#[derive(Default)]
pub(crate) struct Built {
    /// They name each other in any order, so they are built together.
    data_types: OnceLock<DataTypes>,
    /// By id.
    others: OnceLock<Box<[OnceLock<Box<EffectiveType>>]>>,
}

/// A type may hold the last reference to a long chain of earlier ones, unless it goes first.
impl Drop for Built {
    fn drop(&mut self) {
        self.others.take();
        self.data_types.take().into_iter().flatten().rev().for_each(drop);
    }
}

/// The effective types of a program.
#[derive(Clone, Copy)]
pub struct Types<'p> {
    pub program: &'p Program,
    /// The data types, while they are being built.
    unfinished: Option<&'p DataTypes>,
    /// Whether what a property refines in place is left out for now.
    skips_fields: bool,
}

impl Program {
    pub fn types(&self) -> Types<'_> {
        Types { program: self, unfinished: None, skips_fields: false }
    }
}

fn build_data_types(program: &Program) -> DataTypes {
    let all =
        || program.parents_first().iter().copied().filter(|id| program.kind(*id) == Kind::Data);
    let mut built: DataTypes = vec![None; program.definition_count()];
    let mut pass = |skips_fields, build: fn(Types, DefId) -> EffectiveType| {
        for id in all() {
            let next = build(Types { program, unfinished: Some(&built), skips_fields }, id);
            built[program.rank(id)] = Some(Box::new(next));
        }
    };
    // A property needs the schema of its data type, and also its properties if it refines them.
    pass(true, |types, id| types.data_schema(id));
    let refines_fields =
        |id| program.definition(id).properties.values().any(|each| each.properties.is_some());
    if all().any(refines_fields) {
        pass(true, |types, id| types.build(id));
    }
    pass(false, |types, id| types.build(id));
    built
}

impl<'p> Types<'p> {
    pub fn of(self, id: DefId) -> &'p EffectiveType {
        let (program, built) = (self.program, &self.program.effective);
        if program.kind(id) == Kind::Data {
            let all = self
                .unfinished
                .unwrap_or_else(|| built.data_types.get_or_init(|| build_data_types(program)));
            return all[program.rank(id)].as_deref().unwrap_or(&EMPTY);
        }
        let cells =
            built.others.get_or_init(|| program.definitions().map(|_| OnceLock::new()).collect());
        // Ancestors go first, so that nothing recurses along `derived_from`.
        let unbuilt = program.lineage(id).take_while(|each| cells[each.index()].get().is_none());
        for each in unbuilt.collect::<Vec<_>>().into_iter().rev() {
            cells[each.index()].get_or_init(|| Box::new(self.build(each)));
        }
        cells[id.index()].get().map_or(&EMPTY, Box::as_ref)
    }

    pub fn of_type(self, of: TypeRef) -> Option<&'p EffectiveType> {
        of.id().map(|id| self.of(id))
    }

    /// The parent of `id`, which is empty if it has none.
    pub fn inherited(self, id: DefId) -> &'p EffectiveType {
        self.program.parent_type(id).map_or(&EMPTY, |parent| self.of(parent))
    }

    pub fn source(self, id: DefId) -> Source {
        Source { file: self.program.file_of(id), owner: Some(id) }
    }

    fn data_schema(self, id: DefId) -> EffectiveType {
        let (definition, inherited) = (self.program.definition(id), self.inherited(id));
        let is_scalar = self.program.builtin_base(id) == Some(BuiltinType::Scalar);
        EffectiveType {
            typing: Some(self.typing(
                self.source(id),
                &definition.schema,
                inherited.typing.as_ref(),
            )),
            units: is_scalar.then(|| Arc::new(self.units(id, inherited.units.as_deref()))),
            ..EffectiveType::default()
        }
    }

    fn build(self, id: DefId) -> EffectiveType {
        let (own, source) = (self.program.definition(id), self.source(id));
        let (parent, is_open) = (self.inherited(id).clone(), self.program.is_open(id));
        let schema = if own.kind == Kind::Data { self.of(id) } else { &EMPTY };
        let valid = |names, kinds, inherited| self.valid_types(source, names, kinds).or(inherited);
        let interface = own.interface.as_ref().map(|body| {
            let inherited = parent.interface.as_deref().cloned().unwrap_or_default();
            Arc::new(self.interface_body(source, body, inherited.open(is_open)))
        });
        let applies_to: &[Kind] =
            if own.kind == Kind::Policy { &[Kind::Node, Kind::Group] } else { &[Kind::Node] };
        let (capabilities, requirements) =
            (parent.capabilities.open(is_open), parent.requirements.open(is_open));
        EffectiveType {
            properties: self.properties(source, &own.properties, parent.properties.open(is_open)),
            attributes: self.properties(source, &own.attributes, parent.attributes.open(is_open)),
            capabilities: self.capabilities(source, &own.capabilities, capabilities),
            requirements: self.requirements(source, &own.requirements, requirements),
            interfaces: self.interfaces(source, &own.interfaces, parent.interfaces.open(is_open)),
            artifacts: parent.artifacts.refine(source, &own.artifacts, |item, _| item.clone()),
            triggers: parent.triggers.refine(source, &own.triggers, |_, _| ()),
            interface,
            typing: schema.typing.clone(),
            units: schema.units.clone(),
            capability_types: valid(
                &own.valid_capability_types,
                &[Kind::Capability],
                parent.capability_types,
            ),
            relationship_types: valid(
                &own.valid_relationship_types,
                &[Kind::Relationship],
                parent.relationship_types,
            ),
            source_types: valid(&own.valid_source_node_types, &[Kind::Node], parent.source_types),
            target_types: valid(&own.valid_target_node_types, &[Kind::Node], parent.target_types),
            applies_to: valid(&own.applies_to, applies_to, parent.applies_to),
            signatures: own.signatures.iter().map(|each| self.signature(source, each)).collect(),
        }
    }
}

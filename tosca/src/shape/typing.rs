//! The type of a value: a data type, with what schemas and validation clauses add to it.

use std::rc::Rc;

use rpds::List;

use super::table::Part;
use super::{Shapes, Site, Table, constraints};
use crate::builtin::BuiltinType;
use crate::model::{Members, Property, Schema};
use crate::program::Lookup;
use crate::yaml::Node;
use crate::{DefId, FileId, Kind};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum TypeRef<'p> {
    /// No type is named.
    #[default]
    Absent,
    /// A name that does not resolve, or that only the processor knows.
    Unknown(&'p str),
    Builtin(BuiltinType),
    Defined(DefId),
}

impl TypeRef<'_> {
    pub fn id(self) -> Option<DefId> {
        match self {
            Self::Defined(id) => Some(id),
            _ => None,
        }
    }
}

#[derive(Clone)]
pub struct Clause {
    pub site: Site,
    pub node: Node,
}

#[derive(Clone, Default)]
pub struct Typing<'p> {
    pub of: TypeRef<'p>,
    pub key: Option<Rc<Self>>,
    pub entry: Option<Rc<Self>>,
    /// The last refinement's first. Those of the data type are not among them.
    pub clauses: List<Clause>,
    /// Refinements of the data type's properties.
    pub fields: Slots<'p>,
    /// Of the schemas below it.
    pub depth: usize,
}

impl<'p> Typing<'p> {
    pub fn of(of: TypeRef<'p>) -> Rc<Self> {
        Rc::new(Self { of, ..Self::default() })
    }
}

/// An effective property, attribute or parameter.
#[derive(Clone)]
pub struct Slot<'p> {
    pub typing: Rc<Typing<'p>>,
    pub is_required: bool,
    pub default: Option<&'p Node>,
    pub value: Option<&'p Node>,
    pub mapping: Option<&'p Node>,
}

pub type Slots<'p> = Table<'p, Slot<'p>>;

impl Part for Slot<'_> {
    fn wants_value(&self) -> bool {
        self.is_required && self.default.or(self.value).or(self.mapping).is_none()
    }
}

impl<'p> Shapes<'p> {
    /// What `name` means, or `inherited` if there is no name.
    pub fn type_ref(
        &self,
        file: FileId,
        kind: Kind,
        name: Option<&'p str>,
        inherited: TypeRef<'p>,
    ) -> TypeRef<'p> {
        let Some(name) = name else { return inherited };
        match self.program.lookup(file, kind, name) {
            Lookup::Found(id) => TypeRef::Defined(id),
            Lookup::Builtin(builtin) => TypeRef::Builtin(builtin),
            _ => TypeRef::Unknown(name),
        }
    }

    pub fn typing(
        &self,
        site: Site,
        schema: &'p Schema,
        inherited: Option<&Rc<Typing<'p>>>,
    ) -> Rc<Typing<'p>> {
        let mut typing = inherited.map(|inherited| Typing::clone(inherited)).unwrap_or_default();
        // A schema takes in those of the data type that it names, so they could nest without end.
        const DEEPEST: usize = 128;
        if typing.depth > DEEPEST {
            (typing.key, typing.entry) = (None, None);
        }
        let name = schema.type_name.as_deref();
        typing.of = self.type_ref(site.file, Kind::Data, name, typing.of);
        if let Some(key) = &schema.key_schema {
            typing.key = Some(self.typing(site, key, self.key_of(&typing)));
        }
        if let Some(entry) = &schema.entry_schema {
            typing.entry = Some(self.typing(site, entry, self.entry_of(&typing)));
        }
        typing.depth =
            typing.key.iter().chain(&typing.entry).map(|below| below.depth + 1).max().unwrap_or(0);
        let older = schema.constraints.as_deref().into_iter().flat_map(constraints::as_clauses);
        for node in schema
            .validation
            .as_deref()
            .filter(|node| !node.is_null())
            .cloned()
            .into_iter()
            .chain(older)
        {
            typing.clauses.push_front_mut(Clause { site, node });
        }
        Rc::new(typing)
    }

    pub fn slots(&self, site: Site, members: &'p Members<Property>, table: Slots<'p>) -> Slots<'p> {
        table.refine(members, |property, before| self.slot(site, property, before))
    }

    fn slot(&self, site: Site, property: &'p Property, before: Option<&Slot<'p>>) -> Slot<'p> {
        let mut typing = self.typing(site, &property.schema, before.map(|before| &before.typing));
        if let Some(fields) = property.properties.as_ref().filter(|_| !self.is_sketching) {
            let fields = self.slots(site, fields, self.fields_of(&typing));
            Rc::make_mut(&mut typing).fields = fields;
        }
        // In 1.x a bare value is a default, which a template may replace.
        let (default, value) = match property.value.as_deref() {
            Some(value)
                if property.is_short && !self.program.document(site.file).dialect.is_v2() =>
            {
                (Some(value), None)
            }
            value => (property.default.as_deref(), value),
        };
        Slot {
            typing,
            is_required: property
                .required
                .or(before.map(|before| before.is_required))
                .unwrap_or(true),
            default: default.or(before.and_then(|before| before.default)),
            value: value
                .filter(|value| !(property.is_short && value.is_null()))
                .or(before.and_then(|before| before.value)),
            mapping: property.mapping.as_deref().or(before.and_then(|before| before.mapping)),
        }
    }

    /// What the data type of `typing` says of its own values.
    pub fn data_typing(&self, typing: &Typing<'p>) -> Option<&Rc<Typing<'p>>> {
        self.of_type(typing.of)?.typing.as_ref()
    }

    pub fn key_of<'a>(&'a self, typing: &'a Typing<'p>) -> Option<&'a Rc<Typing<'p>>> {
        typing.key.as_ref().or_else(|| self.data_typing(typing)?.key.as_ref())
    }

    pub fn entry_of<'a>(&'a self, typing: &'a Typing<'p>) -> Option<&'a Rc<Typing<'p>>> {
        typing.entry.as_ref().or_else(|| self.data_typing(typing)?.entry.as_ref())
    }

    /// The properties of a value of a complex type.
    pub fn fields_of(&self, typing: &Typing<'p>) -> Slots<'p> {
        typing.fields.over(self.of_type(typing.of).map(|shape| &shape.properties))
    }

    /// The built-in type that `of` is, or derives from.
    pub fn base(&self, of: TypeRef) -> Option<BuiltinType> {
        match of {
            TypeRef::Builtin(builtin) => Some(builtin),
            other => self.program.builtin_base(other.id()?),
        }
    }

    /// Whether `of` is `ancestor` or derives from it. What cannot be known counts as yes.
    pub fn may_derive(&self, of: TypeRef, ancestor: TypeRef) -> bool {
        match (of, ancestor) {
            (TypeRef::Defined(id), _) if self.program.is_open(id) => true,
            (TypeRef::Defined(id), TypeRef::Defined(ancestor)) => {
                self.program.derives_from(id, ancestor)
            }
            (TypeRef::Defined(_) | TypeRef::Builtin(_), TypeRef::Builtin(builtin)) => {
                self.base(of) == Some(builtin)
            }
            (TypeRef::Builtin(_), TypeRef::Defined(_)) => false,
            _ => true,
        }
    }

    pub fn name(&self, of: TypeRef<'p>) -> &'p str {
        match of {
            TypeRef::Absent => "any",
            TypeRef::Unknown(name) => name,
            TypeRef::Builtin(builtin) => builtin.name(),
            TypeRef::Defined(id) => &self.program.definition(id).name,
        }
    }
}

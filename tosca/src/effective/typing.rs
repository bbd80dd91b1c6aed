//! The type of a value: a data type, with what schemas and validation clauses add to it.

use std::borrow::Cow;
use std::sync::Arc;

use rpds::ListSync;

use super::{Refinable, Source, Sourced, SourcedExpr, Table, Types};
use crate::builtin::BuiltinType;
use crate::model::{Expr, Members, Name, Property, Schema};
use crate::program::Lookup;
use crate::{DefId, FileId, Kind};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum TypeRef {
    /// No type is named.
    #[default]
    Absent,
    /// A name that does not resolve, or that only the processor knows.
    Unknown,
    Builtin(BuiltinType),
    Defined(DefId),
}

impl TypeRef {
    pub fn id(self) -> Option<DefId> {
        match self {
            Self::Defined(id) => Some(id),
            _ => None,
        }
    }
}

#[derive(Clone, Default)]
pub struct Typing {
    pub of: TypeRef,
    pub type_name: Option<Sourced<Name>>,
    /// Without those of the data type: see [`Types::key_of`] and [`Types::entry_of`].
    pub key: Option<Arc<Self>>,
    pub entry: Option<Arc<Self>>,
    /// The last refinement's first. Those of the data type are not among them.
    pub clauses: ListSync<SourcedExpr>,
    /// The data type's properties, if some are refined in place.
    pub fields: Option<Arc<Properties>>,
    /// Of the schemas below it.
    depth: u8,
}

impl Typing {
    pub fn of(of: TypeRef) -> Arc<Self> {
        Arc::new(Self { of, ..Self::default() })
    }

    /// The same schemas and clauses, for values of the type `of`.
    pub fn retyped(&self, of: TypeRef) -> Arc<Self> {
        Arc::new(Self { of, ..self.clone() })
    }

    /// This refinement of `old`, as a refinement of `new`.
    fn rebased(&self, old: Option<&Self>, new: &Self) -> Arc<Self> {
        let schema = |field: fn(&Self) -> &Option<Arc<Self>>| {
            let refined = refined_over((self, old, new), field)?;
            Some(match field(new) {
                Some(below) if !Arc::ptr_eq(below, &refined) => {
                    refined.rebased(old.and_then(|old| field(old).as_deref()), below)
                }
                _ => refined,
            })
        };
        let own = self.clauses.len().saturating_sub(old.map_or(0, |old| old.clauses.len()));
        let own: Vec<&SourcedExpr> = self.clauses.iter().take(own).collect();
        let typed = if self.of == old.map_or(TypeRef::Absent, |old| old.of) { new } else { self };
        Arc::new(Self {
            of: typed.of,
            type_name: typed.type_name.clone(),
            key: schema(|each| &each.key),
            entry: schema(|each| &each.entry),
            clauses: own
                .into_iter()
                .rfold(new.clauses.clone(), |all, own| all.push_front(own.clone())),
            fields: refined_over((self, old, new), |each| &each.fields),
            depth: self.depth.max(new.depth),
        })
    }
}

/// A field of `refinement` if it has set that itself, and did not take it from `old`. Otherwise `new`'s.
pub(super) fn refined_over<T, F>(
    (refinement, old, new): (&T, Option<&T>, &T),
    field: impl Fn(&T) -> &Option<Arc<F>>,
) -> Option<Arc<F>> {
    let inherited = old.and_then(|old| field(old).as_ref());
    let own =
        field(refinement).as_ref().filter(|own| inherited.is_none_or(|old| !Arc::ptr_eq(own, old)));
    own.or(field(new).as_ref()).cloned()
}

/// A property, attribute or parameter.
#[derive(Clone)]
pub struct EffectiveProperty {
    pub typing: Arc<Typing>,
    pub is_required: bool,
    pub default: Option<SourcedExpr>,
    pub value: Option<SourcedExpr>,
    pub mapping: Option<SourcedExpr>,
}

pub type Properties = Table<EffectiveProperty>;

impl EffectiveProperty {
    /// Its value when none is assigned.
    pub fn preset(&self) -> Option<&SourcedExpr> {
        self.value.as_ref().or(self.default.as_ref())
    }
}

impl Refinable for EffectiveProperty {
    fn wants_value(&self) -> bool {
        self.is_required && self.preset().is_none() && self.mapping.is_none()
    }

    fn rebased(&self, old: Option<&Self>, new: &Self) -> Self {
        Self {
            typing: self.typing.rebased(old.map(|old| &*old.typing), &new.typing),
            is_required: self.is_required || new.is_required,
            default: refined_over((self, old, new), |each| &each.default),
            value: refined_over((self, old, new), |each| &each.value),
            mapping: refined_over((self, old, new), |each| &each.mapping),
        }
    }
}

impl<'p> Types<'p> {
    /// What `name` means, or `inherited` if there is no name.
    pub fn type_ref(
        self,
        file: FileId,
        kind: Kind,
        name: Option<&str>,
        inherited: TypeRef,
    ) -> TypeRef {
        let Some(name) = name else { return inherited };
        match self.program.lookup(file, kind, name) {
            Lookup::Found(id) => TypeRef::Defined(id),
            Lookup::Builtin(builtin) => TypeRef::Builtin(builtin),
            _ => TypeRef::Unknown,
        }
    }

    pub fn typing(
        self,
        source: Source,
        schema: &Schema,
        inherited: Option<&Arc<Typing>>,
    ) -> Arc<Typing> {
        let mut typing = inherited.map(|inherited| Typing::clone(inherited)).unwrap_or_default();
        // A schema takes in those of the data type that it names, so they could nest without end.
        const DEEPEST: u8 = 128;
        if typing.depth > DEEPEST {
            (typing.key, typing.entry) = (None, None);
        }
        typing.of = self.type_ref(source.file, Kind::Data, schema.type_name.as_deref(), typing.of);
        typing.type_name =
            schema.type_name.as_ref().map(|name| source.of(name)).or(typing.type_name);
        if let Some(before) = inherited.filter(|before| before.of != typing.of) {
            typing.key = self.retyped_schema(before, &typing, |each| &each.key);
            typing.entry = self.retyped_schema(before, &typing, |each| &each.entry);
        }
        if let Some(key) = &schema.key_schema {
            typing.key = Some(self.typing(source, key, self.key_of(&typing)));
        }
        if let Some(entry) = &schema.entry_schema {
            // In 1.x, an entry schema with a type takes the place of an inherited one.
            let is_whole =
                entry.type_name.is_some() && self.program.document(source.file).shares_names;
            let inherited = self.entry_of(&typing).filter(|_| !is_whole);
            typing.entry = Some(self.typing(source, entry, inherited));
        }
        let below = typing.key.iter().chain(&typing.entry);
        typing.depth = below.map(|below| below.depth.saturating_add(1)).max().unwrap_or(0);
        for clause in schema.clauses() {
            typing.clauses.push_front_mut(Arc::new(source.of(clause)));
        }
        Arc::new(typing)
    }

    /// A key or entry schema that is inherited along with another data type, whose own holds too.
    fn retyped_schema(
        self,
        before: &Typing,
        now: &Typing,
        schema: fn(&Typing) -> &Option<Arc<Typing>>,
    ) -> Option<Arc<Typing>> {
        let own = schema(now).as_ref()?;
        let of_type = |typing| schema(self.data_typing(typing)?).as_ref();
        let Some(new) = of_type(now).filter(|new| !Arc::ptr_eq(new, own)) else {
            return Some(own.clone());
        };
        let mut both = own.rebased(of_type(before).map(Arc::as_ref), new);
        if new.of.id().is_some() && self.may_derive(new.of, both.of) {
            let both = Arc::make_mut(&mut both);
            (both.of, both.type_name) = (new.of, new.type_name.clone());
        }
        Some(both)
    }

    /// `table`, with `members` added or refined.
    pub fn properties(
        self,
        source: Source,
        members: &Members<Property>,
        table: Properties,
    ) -> Properties {
        table.refine(source, members, |property, before| self.property(source, property, before))
    }

    fn property(
        self,
        source: Source,
        property: &Property,
        before: Option<&EffectiveProperty>,
    ) -> EffectiveProperty {
        let before = before.filter(|before| !self.is_redefinition(source, property, before));
        let mut typing = self.typing(source, &property.schema, before.map(|before| &before.typing));
        if let Some(fields) = property.properties.as_ref().filter(|_| !self.skips_fields) {
            let base = self.of_type(typing.of).map(|of| &of.properties);
            let inherited = typing.fields.as_deref().cloned().unwrap_or_default().over(base);
            Arc::make_mut(&mut typing).fields =
                Some(Arc::new(self.properties(source, fields, inherited)));
        }
        let field =
            |own: &Option<Box<Expr>>, inherited: fn(&EffectiveProperty) -> &Option<SourcedExpr>| {
                let own = own.as_deref().filter(|own| !(property.is_short && own.is_null()));
                own.map(|own| Arc::new(source.of(own))).or_else(|| inherited(before?).clone())
            };
        EffectiveProperty {
            typing,
            is_required: property
                .required
                .or(before.map(|before| before.is_required))
                .unwrap_or(true),
            default: field(&property.default, |before| &before.default)
                .filter(|_| !property.has_no_default),
            value: field(&property.value, |before| &before.value),
            mapping: field(&property.mapping, |before| &before.mapping),
        }
    }

    /// Tools for 1.x let a definition of another type take the place of an inherited one.
    fn is_redefinition(
        self,
        source: Source,
        property: &Property,
        before: &EffectiveProperty,
    ) -> bool {
        let name = property.schema.type_name.as_deref();
        let of = || self.type_ref(source.file, Kind::Data, name, before.typing.of);
        self.program.document(source.file).shares_names && !self.may_derive(of(), before.typing.of)
    }

    /// What the data type of `typing` says of its own values.
    pub fn data_typing(self, typing: &Typing) -> Option<&'p Arc<Typing>> {
        self.of_type(typing.of)?.typing.as_ref()
    }

    /// Every clause that a value must pass: the last refinement's first, the data type's last.
    pub fn clauses_of<'a>(self, typing: &'a Typing) -> impl Iterator<Item = &'a SourcedExpr>
    where
        'p: 'a,
    {
        let of_type: Option<&'a Arc<Typing>> = self.data_typing(typing);
        typing.clauses.iter().chain(of_type.into_iter().flat_map(|data| &data.clauses))
    }

    pub fn key_of<'a>(self, typing: &'a Typing) -> Option<&'a Arc<Typing>>
    where
        'p: 'a,
    {
        typing.key.as_ref().or_else(|| self.data_typing(typing)?.key.as_ref())
    }

    pub fn entry_of<'a>(self, typing: &'a Typing) -> Option<&'a Arc<Typing>>
    where
        'p: 'a,
    {
        typing.entry.as_ref().or_else(|| self.data_typing(typing)?.entry.as_ref())
    }

    /// The properties of a value of a complex type.
    pub fn fields_of(self, typing: &Typing) -> Cow<'p, Properties> {
        match (&typing.fields, self.of_type(typing.of).map(|of| &of.properties)) {
            (None, Some(of_type)) => Cow::Borrowed(of_type),
            (refined, base) => {
                Cow::Owned(refined.as_deref().cloned().unwrap_or_default().over(base))
            }
        }
    }

    /// The built-in type that `of` is, or derives from.
    pub fn base(self, of: TypeRef) -> Option<BuiltinType> {
        match of {
            TypeRef::Builtin(builtin) => Some(builtin),
            other => self.program.builtin_base(other.id()?),
        }
    }

    /// Whether `of` is `ancestor` or derives from it. What cannot be known counts as yes.
    pub fn may_derive(self, of: TypeRef, ancestor: TypeRef) -> bool {
        match (of, ancestor) {
            (TypeRef::Defined(id), _) if self.program.is_open(id) => true,
            (TypeRef::Defined(id), TypeRef::Defined(ancestor)) => self.program.is_a(id, ancestor),
            (TypeRef::Defined(_) | TypeRef::Builtin(_), TypeRef::Builtin(builtin)) => {
                self.base(of) == Some(builtin)
            }
            (TypeRef::Builtin(_), TypeRef::Defined(_)) => false,
            _ => true,
        }
    }

    /// Whether something of `of` cannot be seen: it, or one of its ancestors, is not known in full.
    pub fn is_uncertain(self, of: TypeRef) -> bool {
        of == TypeRef::Unknown || of.id().is_some_and(|id| self.program.is_open(id))
    }

    pub fn name(self, of: TypeRef) -> &'p str {
        match of {
            TypeRef::Absent => "any",
            TypeRef::Unknown => "unknown",
            TypeRef::Builtin(builtin) => builtin.name(),
            TypeRef::Defined(id) => &self.program.definition(id).name,
        }
    }
}

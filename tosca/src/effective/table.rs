//! Members by name. A subtype's table shares its parent's, and adds only what the subtype declares.

use std::sync::{Arc, OnceLock};

use rpds::{RedBlackTreeMapSync, RedBlackTreeSetSync};

use super::Source;
use crate::model::{Declared, Members};
use crate::yaml::{Node, Span, Text};

/// What a [`Table`] holds.
pub trait Refinable: Clone {
    /// Whether a template must assign something to it.
    fn wants_value(&self) -> bool {
        false
    }

    /// What a refinement in place starts from, if this is the member of the type below it.
    fn to_refine(&self) -> Self {
        self.clone()
    }

    /// This refinement of `old`, as a refinement of `new`.
    fn rebased(&self, _old: Option<&Self>, _new: &Self) -> Self {
        self.clone()
    }
}

/// One place where a member is defined or refined.
#[derive(Clone)]
pub struct Declaration {
    pub source: Source,
    /// Of its name.
    pub span: Span,
    /// Null for a property that is written as a bare value.
    pub body: Node,
}

/// A member with all that it inherits. It dereferences to that effective definition.
pub struct Member<T> {
    pub name: Text,
    /// The last one.
    pub declaration: Declaration,
    effective: T,
    /// The member of the same table that it refines.
    previous: Option<Arc<Self>>,
    /// The member of the base table that it refines.
    base: Option<Arc<Self>>,
    /// Its place in the order of first declarations.
    position: usize,
}

impl<T> std::ops::Deref for Member<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.effective
    }
}

/// A chain of refinements may be too long to drop by recursion.
impl<T> Drop for Member<T> {
    fn drop(&mut self) {
        let mut next = self.previous.take();
        while let Some(mut member) = next.and_then(Arc::into_inner) {
            next = member.previous.take();
        }
    }
}

impl<T> Member<T> {
    /// The member as it was before its last declaration.
    pub fn refined(&self) -> Option<&Self> {
        self.previous.as_deref().or(self.base.as_deref())
    }

    /// From the last refinement down to the first definition.
    pub fn declarations(&self) -> impl Iterator<Item = &Declaration> {
        std::iter::successors(Some(self), |member| member.base.as_deref())
            .flat_map(|top| std::iter::successors(Some(top), |member| member.previous.as_deref()))
            .map(|member| &member.declaration)
    }
}

/// Effective members by name. A copy shares everything, and so costs nothing.
pub struct Table<T> {
    own: RedBlackTreeMapSync<Text, Arc<Member<T>>>,
    wanting: RedBlackTreeSetSync<Text>,
    /// The members of the type that `own` refines in place, such as a capability's.
    base: Option<Arc<Base<T>>>,
    is_open: bool,
}

struct Base<T> {
    table: Table<T>,
    /// The own members that were declared over another base, as they are over this one.
    rebased: LazyArray<Arc<Member<T>>>,
}

/// An array that takes memory only for the items that are asked for.
struct LazyArray<T> {
    first: OnceLock<T>,
    rest: OnceLock<Box<[Self; 2]>>,
}

impl<T> LazyArray<T> {
    fn new() -> Self {
        Self { first: OnceLock::new(), rest: OnceLock::new() }
    }

    fn get_or_init(&self, index: usize, make: impl FnOnce() -> T) -> &T {
        let Some(index) = index.checked_sub(1) else { return self.first.get_or_init(make) };
        let halves = self.rest.get_or_init(|| Box::new([Self::new(), Self::new()]));
        halves[index % 2].get_or_init(index / 2, make)
    }
}

impl<T> Default for Table<T> {
    fn default() -> Self {
        Self { own: Default::default(), wanting: Default::default(), base: None, is_open: false }
    }
}

impl<T> Clone for Table<T> {
    fn clone(&self) -> Self {
        Self {
            own: self.own.clone(),
            wanting: self.wanting.clone(),
            base: self.base.clone(),
            is_open: self.is_open,
        }
    }
}

impl<T: Refinable> Table<T> {
    pub(super) fn open(self, is_open: bool) -> Self {
        Self { is_open, ..self }
    }

    /// The same refinements, of the members of another type. `None` is a type that is not known.
    pub(super) fn over(&self, base: Option<&Self>) -> Self {
        Self {
            base: base
                .map(|base| Arc::new(Base { table: base.clone(), rebased: LazyArray::new() })),
            is_open: base.is_none_or(|base| base.is_open),
            ..self.clone()
        }
    }

    /// As [`over`](Self::over), where the base may be a refinement in place itself, which stays.
    pub(super) fn over_bottom(&self, bottom: Option<&Self>) -> Self {
        match self.base().filter(|base| base.base.is_some()) {
            Some(base) => self.over(Some(&base.over_bottom(bottom))),
            None => self.over(bottom),
        }
    }

    pub(super) fn refine<M: Declared>(
        mut self,
        source: Source,
        members: &Members<M>,
        refine: impl Fn(&M, Option<&T>) -> T,
    ) -> Self {
        for (name, item) in members {
            let previous = self.own.get(name).and_then(|_| self.shared(name)).cloned();
            let base = self.base().and_then(|base| base.shared(name)).cloned();
            let effective = match &previous {
                Some(previous) => refine(item, Some(previous)),
                None => refine(item, base.as_ref().map(|base| base.to_refine()).as_ref()),
            };
            if effective.wants_value() {
                self.wanting.insert_mut(name.clone());
            } else if previous.is_some() {
                self.wanting.remove_mut(name);
            }
            let member = Member {
                name: name.clone(),
                declaration: Declaration { source, span: item.name().span, body: item.body() },
                position: previous.as_ref().map_or(self.own.size(), |previous| previous.position),
                effective,
                previous,
                base,
            };
            self.own.insert_mut(name.clone(), Arc::new(member));
        }
        self
    }

    fn base(&self) -> Option<&Self> {
        self.base.as_ref().map(|base| &base.table)
    }

    fn shared(&self, name: &str) -> Option<&Arc<Member<T>>> {
        let below = self.base().and_then(|base| base.shared(name));
        let (Some(own), Some(below), Some(base)) = (self.own.get(name), below, &self.base) else {
            return self.own.get(name).or(below);
        };
        if own.base.as_ref().is_some_and(|old| Arc::ptr_eq(old, below)) {
            return Some(own);
        }
        Some(base.rebased.get_or_init(own.position, || {
            Arc::new(Member {
                name: own.name.clone(),
                declaration: own.declaration.clone(),
                effective: own.rebased(own.base.as_ref().map(|old| &old.effective), below),
                previous: own.previous.clone(),
                base: Some(below.clone()),
                position: own.position,
            })
        }))
    }

    /// Whether it may have members that we cannot see.
    pub fn is_open(&self) -> bool {
        self.is_open
    }

    pub fn is_empty(&self) -> bool {
        self.own.is_empty() && self.base().is_none_or(Self::is_empty)
    }

    pub fn get(&self, name: &str) -> Option<&Member<T>> {
        self.shared(name).map(Arc::as_ref)
    }

    /// The oldest ancestor's first, each type's in the order written.
    pub fn members(&self) -> Vec<&Member<T>> {
        let base = self.base().map(Self::members).unwrap_or_default();
        let is_new = |name: &str| self.base().is_none_or(|base| base.get(name).is_none());
        let mut own: Vec<&Member<T>> =
            self.own.values().map(Arc::as_ref).filter(|member| is_new(&member.name)).collect();
        own.sort_unstable_by_key(|member| member.position);
        base.into_iter().filter_map(|member| self.get(&member.name)).chain(own).collect()
    }

    /// The names that are not just those of the type which this table refines in place.
    pub fn own_names(&self) -> impl Iterator<Item = &str> {
        self.own.keys().map(Text::as_str)
    }

    /// In no order that means anything, but with no work ahead.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.layers().enumerate().flat_map(move |(depth, layer)| {
            let is_hidden = move |name: &str| {
                self.layers().take(depth).any(|above| above.own.contains_key(name))
            };
            layer.own_names().filter(move |name| !is_hidden(name))
        })
    }

    /// The members to which a template must assign something.
    pub fn wanting(&self) -> impl Iterator<Item = &str> {
        self.layers().enumerate().flat_map(move |(depth, layer)| {
            layer.wanting.iter().map(Text::as_str).filter(move |name| {
                !self.layers().take(depth).any(|above| above.wanting.contains(*name))
                    && self.get(name).is_some_and(|member| member.wants_value())
            })
        })
    }

    fn layers(&self) -> impl Iterator<Item = &Self> {
        std::iter::successors(Some(self), |table| table.base())
    }
}

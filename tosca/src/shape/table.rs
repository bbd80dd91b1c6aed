use std::rc::Rc;

use rpds::{RedBlackTreeMap, RedBlackTreeSet};

use crate::model::Members;

pub trait Part {
    /// Whether a template must assign something to it.
    fn wants_value(&self) -> bool {
        false
    }
}

/// Effective members by name. A copy shares everything, and so costs nothing.
pub struct Table<'p, T> {
    /// Each member, and the one that it refines.
    own: RedBlackTreeMap<&'p str, (T, Option<T>)>,
    wanting: RedBlackTreeSet<&'p str>,
    /// The members of the type that `own` refines in place, such as a capability's.
    base: Option<Rc<Self>>,
    is_open: bool,
}

impl<T> Default for Table<'_, T> {
    fn default() -> Self {
        Self { own: Default::default(), wanting: Default::default(), base: None, is_open: false }
    }
}

impl<T> Clone for Table<'_, T> {
    fn clone(&self) -> Self {
        Self {
            own: self.own.clone(),
            wanting: self.wanting.clone(),
            base: self.base.clone(),
            is_open: self.is_open,
        }
    }
}

impl<'p, T: Part + Clone> Table<'p, T> {
    pub(super) fn open(self, is_open: bool) -> Self {
        Self { is_open, ..self }
    }

    /// The same refinements, of the members of another type. `None` is a type that is not known.
    pub fn over(&self, base: Option<&Self>) -> Self {
        Self {
            base: base.map(|base| Rc::new(base.clone())),
            is_open: base.is_none_or(|base| base.is_open),
            ..self.clone()
        }
    }

    pub(super) fn refine<M>(
        mut self,
        members: &'p Members<M>,
        refine: impl Fn(&'p M, Option<&T>) -> T,
    ) -> Self {
        for (name, member) in members {
            let before = self.get(name).cloned();
            let now = refine(member, before.as_ref());
            if now.wants_value() {
                self.wanting.insert_mut(name);
            } else if before.is_some() {
                self.wanting.remove_mut(name.as_str());
            }
            self.own.insert_mut(name, (now, before));
        }
        self
    }

    /// Whether it may have members that we cannot see.
    pub fn is_open(&self) -> bool {
        self.is_open
    }

    pub fn is_empty(&self) -> bool {
        self.own.is_empty() && self.base.as_ref().is_none_or(|base| base.is_empty())
    }

    pub fn get(&self, name: &str) -> Option<&T> {
        self.own.get(name).map(|(now, _)| now).or_else(|| self.base.as_ref()?.get(name))
    }

    /// A member that the owner of this table declares, and the one that it refines.
    pub fn declared(&self, name: &str) -> Option<(&T, Option<&T>)> {
        self.own.get(name).map(|(now, before)| (now, before.as_ref()))
    }

    pub fn names(&self) -> impl Iterator<Item = &'p str> {
        let base = self.base.iter().flat_map(|base| base.own.keys());
        self.own.keys().chain(base.filter(|name| !self.own.contains_key(**name))).copied()
    }

    /// The members to which a template must assign something.
    pub fn wanting(&self) -> impl Iterator<Item = &'p str> {
        let base = self.base.iter().flat_map(|base| base.wanting.iter());
        self.wanting.iter().chain(base.filter(|name| !self.own.contains_key(**name))).copied()
    }
}

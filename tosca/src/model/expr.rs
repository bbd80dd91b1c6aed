//! Values and function calls, told apart once.

use std::sync::Arc;

use super::Name;
use crate::builtin::Function;
use crate::yaml::Node;

/// A value or a condition. It dereferences to the YAML that it was written as, and is cheap to clone.
#[derive(Clone, Debug)]
pub struct Expr {
    pub node: Node,
    pub form: Form,
}

#[derive(Clone, Debug)]
pub enum Form {
    Scalar,
    /// A string whose `$$` stands for `$`.
    Escaped,
    List(Arc<[Expr]>),
    Map(Arc<[(Expr, Expr)]>),
    Call(Arc<Call>),
}

#[derive(Debug)]
pub struct Call {
    /// Without `$` or a `$` suffix. The span is the whole scalar's.
    pub name: Name,
    /// TOSCA's own function of that name. A declared one takes its place.
    pub builtin: Option<Function>,
    pub arguments: Box<[Expr]>,
}

impl std::ops::Deref for Expr {
    type Target = Node;

    fn deref(&self) -> &Node {
        &self.node
    }
}

impl Expr {
    pub fn call(&self) -> Option<&Call> {
        match &self.form {
            Form::Call(call) => Some(call),
            _ => None,
        }
    }

    /// The text of a scalar that is no call, with its escape undone.
    pub fn literal(&self) -> Option<&str> {
        match self.form {
            Form::Scalar => self.node.text(),
            Form::Escaped => self.node.text()?.strip_prefix('$'),
            _ => None,
        }
    }

    /// [`literal`](Self::literal), with its place.
    pub fn name(&self) -> Option<Name> {
        self.literal().map(|text| Name { text: text.into(), span: self.span })
    }

    /// Empty unless this is a list.
    pub fn items(&self) -> &[Expr] {
        match &self.form {
            Form::List(items) => items,
            _ => &[],
        }
    }

    /// The keys and values. Empty unless this is a map, which a call is not.
    pub fn entries(&self) -> &[(Expr, Expr)] {
        match &self.form {
            Form::Map(entries) => entries,
            _ => &[],
        }
    }

    /// A key that reads as a call, but has other keys beside it.
    pub fn stray_call(&self) -> Option<&Call> {
        self.entries().iter().find_map(|(key, _)| key.call().filter(|_| !key.is_map()))
    }

    /// The items, the keys and values, or the arguments.
    pub fn children(&self) -> impl Iterator<Item = &Expr> {
        let arguments = self.call().map_or(&[][..], |call| &call.arguments);
        let entries = self.entries().iter().flat_map(|(key, value)| [key, value]);
        self.items().iter().chain(entries).chain(arguments)
    }

    /// Calls `visit` on this expression and on each one within it.
    pub fn walk<'a>(&'a self, visit: &mut impl FnMut(&'a Expr)) {
        visit(self);
        self.children().for_each(|child| child.walk(visit));
    }

    /// How many expressions it is made of.
    pub fn size(&self) -> usize {
        1 + self.children().map(Self::size).sum::<usize>()
    }
}

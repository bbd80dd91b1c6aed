//! A complex value has the defaults of the properties that it leaves out, also when it is read whole.

use std::sync::Arc;

use rustc_hash::FxHashSet;

use super::{Evaluated, Evaluator, Undecided, Value};
use crate::builtin::Function;
use crate::effective::{SourcedExpr, Types, Typing};

/// Whether defaults can change what `function` gives for a value of `typing`.
pub(crate) fn sees_defaults(types: Types, function: Function, typing: &Typing) -> bool {
    match function {
        Function::Length | Function::HasKey | Function::HasAllKeys | Function::HasAnyKey => {
            types.base(typing.of).is_none()
        }
        _ => function != Function::Concat,
    }
}

fn holds_map(value: &Value) -> bool {
    value.entries().is_some() || value.contents().any(holds_map)
}

impl Evaluator<'_> {
    /// `value`, with each property that it leaves out at its default, at every depth.
    pub(crate) fn completed(&mut self, value: &Value, typing: &Typing) -> Evaluated {
        if !holds_map(value) {
            return Ok(value.clone());
        }
        if let Some(entry) = self.types.entry_of(typing) {
            return self.with_completed_contents(value, entry);
        }
        let Some(given) = value.entries() else { return Ok(value.clone()) };
        let fields = self.types.fields_of(typing);
        let mut entries = Vec::new();
        for (key, value) in given {
            self.spend(1)?;
            let value = match key.text().and_then(|name| fields.get(name)) {
                Some(field) => self.nested(|this| this.completed(value, &field.typing))?,
                None => value.clone(),
            };
            entries.push((key.clone(), value));
        }
        let given: FxHashSet<&str> = given.iter().filter_map(|(key, _)| key.text()).collect();
        for field in fields.names().filter_map(|name| fields.get(name)) {
            self.spend(2)?;
            if let Some(preset) = field.preset().filter(|_| !given.contains(&*field.name)) {
                let value = self.nested(|this| this.completed_preset(preset, &field.typing))?;
                entries.push((Value::String(field.name.clone()), value));
            }
        }
        Ok(Value::Map(entries.into()))
    }

    fn completed_preset(&mut self, preset: &SourcedExpr, typing: &Arc<Typing>) -> Evaluated {
        let value = self.value(preset.source.file, &preset.value, Some(typing))?;
        self.completed(&value, typing)
    }

    fn with_completed_contents(&mut self, whole: &Value, entry: &Typing) -> Evaluated {
        self.spend(whole.contents().count())?;
        let mut completed = |value| self.nested(|this| this.completed(value, entry));
        Ok(match whole {
            Value::List(items) => {
                Value::List(items.iter().map(completed).collect::<Evaluated<_>>()?)
            }
            Value::Map(entries) => {
                let entries =
                    entries.iter().map(|(key, value)| Ok((key.clone(), completed(value)?)));
                Value::Map(entries.collect::<Evaluated<_>>()?)
            }
            _ => whole.clone(),
        })
    }

    /// A default may hold a value of its own type, which then has no end.
    fn nested(&mut self, evaluate: impl FnOnce(&mut Self) -> Evaluated) -> Evaluated {
        const DEEPEST: usize = 32;
        if self.depth == DEEPEST {
            return Err(Undecided::IllTyped);
        }
        self.depth += 1;
        let result = evaluate(self);
        self.depth -= 1;
        result
    }

    /// Completes the arguments of `function`. One with no type of its own goes by the first that has one.
    pub(super) fn complete_arguments(
        &mut self,
        function: Function,
        values: &mut [Value],
        typings: &[Option<Arc<Typing>>],
        wanted: Option<&Arc<Typing>>,
    ) -> Evaluated<()> {
        let first = typings.iter().enumerate().find_map(|(at, own)| Some((at, own.as_ref()?)));
        let Some((source, shared)) = first.or(wanted.map(|wanted| (0, wanted))) else {
            return Ok(());
        };
        // Whether the function looks for a value among the entries of this argument.
        let is_searched = |position| match function {
            Function::ValidValues => position == 1,
            Function::HasEntry => position == 0,
            _ => matches!(function, Function::HasAllEntries | Function::HasAnyEntry),
        };
        let compared = if is_searched(source) { self.types.entry_of(shared) } else { Some(shared) };
        for (position, (value, own)) in values.iter_mut().zip(typings).enumerate() {
            let typing = own.as_ref().or(compared).filter(|_| holds_map(value));
            match typing.filter(|typing| sees_defaults(self.types, function, typing)) {
                Some(entry) if own.is_none() && is_searched(position) => {
                    *value = self.with_completed_contents(value, entry)?
                }
                Some(typing) => *value = self.completed(value, typing)?,
                None => {}
            }
        }
        Ok(())
    }
}

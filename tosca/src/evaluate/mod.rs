//! Evaluates expressions, as far as that can be done before a service runs.

mod builtins;
mod defaults;
mod value;

use std::sync::Arc;

pub(crate) use defaults::sees_defaults;
use regex::{Regex, RegexBuilder};
use rustc_hash::FxHashMap;
pub use value::Value;

pub use crate::literal::Version;

use crate::builtin::{self, BuiltinType, Function};
use crate::effective::{Types, Typing};
use crate::model::{Call, Expr, Form};
use crate::read::constraint_clause;
use crate::yaml::Text;
use crate::{DefId, Dialect, FileId, Kind, Program};

/// Runs the functions that a profile declares.
pub trait DeclaredFunctions {
    /// The result, or why the function failed. `None` if it cannot be run.
    fn call(&self, function: DefId, arguments: &[Value]) -> Option<Result<Value, String>>;
}

/// Why an expression has no value here.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Undecided {
    /// It depends on a running service.
    Runtime,
    /// It calls this function, which is not TOSCA's own and was not run.
    Function(Text),
    /// It has this pattern, which the `regex` crate cannot read. TOSCA names no dialect.
    Pattern(Text),
    Budget,
    /// It reads an optional part of the value that is not there.
    Absent,
    /// A function is given arguments that it does not take.
    IllTyped,
    /// It can never have a value, for this reason.
    Impossible(String),
}

pub type Evaluated<T = Value> = Result<T, Undecided>;

/// A value, and its type if that is known.
#[derive(Clone)]
struct Typed {
    value: Value,
    typing: Option<Arc<Typing>>,
}

/// What the names in an expression mean.
#[derive(Clone, Copy)]
struct Context<'a> {
    file: FileId,
    /// `$value`.
    subject: Option<&'a Typed>,
}

pub struct Evaluator<'p> {
    types: Types<'p>,
    functions: Option<&'p dyn DeclaredFunctions>,
    /// Bounds the work that is a product of two sizes, such as values times clauses. `None` once spent.
    steps_left: Option<usize>,
    patterns: FxHashMap<Text, Option<Regex>>,
    /// Of the part of a value that is being completed with defaults.
    depth: usize,
}

/// What an undeclared call of a 1.x operator, such as `$in_range`, means.
pub(crate) fn standard_form(call: &Call) -> Option<Expr> {
    let [subject, bound] = &call.arguments[..] else { return None };
    let operator = builtin::OLDER_OPERATORS.into_iter().find(|each| *each == &*call.name)?;
    // `$in_range` repeats its subject, so nesting would double the size at each level.
    let clause = (subject.size() <= 16)
        .then(|| constraint_clause(operator, subject.node.clone(), bound))??;
    Some(Expr::new(&clause, Dialect::V2_0))
}

/// Whether `function` makes a list or a scalar, as `result` says, out of arguments of that same type.
pub(crate) fn keeps_type(function: Function, result: Option<BuiltinType>) -> bool {
    use Function as F;
    match function {
        F::Concat | F::Union | F::Intersection => result == Some(BuiltinType::List),
        F::Sum | F::Difference | F::Product | F::Quotient | F::Remainder => {
            result.is_some_and(BuiltinType::has_unit)
        }
        _ => false,
    }
}

impl<'p> Evaluator<'p> {
    /// Its budget grows with the size of the program.
    pub fn new(program: &'p Program, functions: Option<&'p dyn DeclaredFunctions>) -> Self {
        let bytes: usize = program.files().map(|file| program.document(file).yaml.text.len()).sum();
        let steps_left = Some(5_000_000 + 16 * bytes);
        Self {
            types: program.types(),
            functions,
            steps_left,
            patterns: FxHashMap::default(),
            depth: 0,
        }
    }

    /// Takes `steps` from the budget.
    pub fn spend(&mut self, steps: usize) -> Evaluated<()> {
        self.steps_left = self.steps_left.and_then(|left| left.checked_sub(steps));
        self.steps_left.map(drop).ok_or(Undecided::Budget)
    }

    /// `expr`, which is written in `file`, as a value of `typing`.
    pub fn value(&mut self, file: FileId, expr: &Expr, typing: Option<&Arc<Typing>>) -> Evaluated {
        Ok(self.evaluate(expr, typing, Context { file, subject: None })?.value)
    }

    /// Whether `value` passes the `clause` that is written in `file`.
    pub fn passes(
        &mut self,
        value: &Value,
        typing: &Arc<Typing>,
        file: FileId,
        clause: &Expr,
    ) -> Evaluated<bool> {
        let subject = Typed { value: value.clone(), typing: Some(typing.clone()) };
        self.test(clause, Context { file, subject: Some(&subject) })
    }

    fn test(&mut self, expr: &Expr, context: Context) -> Evaluated<bool> {
        self.evaluate(expr, None, context)?.value.as_bool().ok_or(Undecided::IllTyped)
    }

    /// `typing` says how to read a constant, such as `1.10` or `2 GB`.
    fn evaluate(
        &mut self,
        expr: &Expr,
        typing: Option<&Arc<Typing>>,
        context: Context,
    ) -> Evaluated<Typed> {
        self.spend(1 + expr.text().map_or(0, str::len) / 16)?;
        let (types, of) = (self.types, typing.map(|typing| typing.of).unwrap_or_default());
        let value = match &expr.form {
            Form::Scalar | Form::Escaped => {
                Value::of_scalar(types, of, expr, expr.literal().unwrap_or_default())
            }
            Form::List(items) => {
                let is_range = types.base(of) == Some(BuiltinType::Range);
                let entry =
                    if is_range { typing } else { typing.and_then(|each| types.entry_of(each)) };
                self.list(items, entry, context)?
            }
            Form::Map(entries) => {
                let entries = entries.iter().map(|(key, value)| {
                    let key = self.evaluate(key, None, context)?.value;
                    let typing = typing.and_then(|typing| self.part_typing(typing, &key));
                    Ok((key, self.evaluate(value, typing.as_ref(), context)?.value))
                });
                Value::Map(entries.collect::<Evaluated<_>>()?)
            }
            Form::Call(call) => match self.call(call, typing, context)? {
                Typed { value: Value::String(text), typing: None } => {
                    Value::of_text(types, of, &text).unwrap_or(Value::String(text))
                }
                result => return Ok(result),
            },
        };
        Ok(Typed { value, typing: typing.cloned() })
    }

    fn list(&mut self, items: &[Expr], entry: Option<&Arc<Typing>>, context: Context) -> Evaluated {
        let items = items.iter().map(|item| Ok(self.evaluate(item, entry, context)?.value));
        items.collect::<Evaluated<_>>().map(Value::List)
    }

    fn call(
        &mut self,
        call: &Call,
        wanted: Option<&Arc<Typing>>,
        context: Context,
    ) -> Evaluated<Typed> {
        let untyped = |value| Typed { value, typing: None };
        if let Some(function) = self.types.program.resolve(context.file, Kind::Function, &call.name)
        {
            return self.declared_call(function, call, context).map(untyped);
        }
        match (call.builtin, &call.arguments[..]) {
            (Some(Function::Value), steps) => {
                let subject = context.subject.ok_or(Undecided::IllTyped)?.clone();
                steps.iter().try_fold(subject, |whole, step| {
                    let step = self.evaluate(step, None, context)?.value;
                    self.part(&whole, &step)
                })
            }
            (Some(function), _) if function.needs_service() => Err(Undecided::Runtime),
            (Some(function @ (Function::And | Function::Or)), terms) => self
                .junction(function == Function::Or, terms, context)
                .map(Value::Boolean)
                .map(untyped),
            (Some(function), arguments) => {
                let wanted =
                    wanted.filter(|wanted| keeps_type(function, self.types.base(wanted.of)));
                let (arguments, typing) = self.arguments(function, arguments, wanted, context)?;
                let is_range = typing
                    .as_ref()
                    .is_some_and(|typing| self.types.base(typing.of) == Some(BuiltinType::Range));
                let value = self.builtin(function, &arguments, is_range)?;
                let is_typed = matches!(value, Value::Scalar(..) | Value::List(_));
                Ok(Typed { typing: typing.filter(|_| is_typed), value })
            }
            (None, _) if let Some(clause) = standard_form(call) => {
                self.spend(clause.size())?;
                self.evaluate(&clause, None, context)
            }
            (None, _) => Err(Undecided::Function(call.name.text.clone())),
        }
    }

    fn declared_call(&mut self, function: DefId, call: &Call, context: Context) -> Evaluated {
        let not_run = || Undecided::Function(call.name.text.clone());
        let functions = self.functions.ok_or_else(not_run)?;
        let arguments = self.list(&call.arguments, None, context)?;
        let result = functions.call(function, arguments.items().unwrap_or_default());
        result.ok_or_else(not_run)?.map_err(Undecided::Impossible)
    }

    /// `$and` or `$or`. One term with the `decisive` value settles it, whatever the others are.
    fn junction(&mut self, decisive: bool, terms: &[Expr], context: Context) -> Evaluated<bool> {
        let mut result = Ok(!decisive);
        for term in terms {
            match self.test(term, context) {
                Ok(value) if value == decisive => return Ok(decisive),
                Err(why) if matches!(result, Ok(_) | Err(Undecided::Absent)) => result = Err(why),
                _ => {}
            }
        }
        result
    }

    /// The arguments, and the type of the first that has one, or else the `wanted` one. The constants
    /// among them are read as that.
    fn arguments(
        &mut self,
        function: Function,
        arguments: &[Expr],
        wanted: Option<&Arc<Typing>>,
        context: Context,
    ) -> Evaluated<(Vec<Value>, Option<Arc<Typing>>)> {
        let computed = |each: &Expr| each.call().map(|_| self.evaluate(each, wanted, context));
        let computed: Vec<Option<Typed>> =
            arguments.iter().map(computed).map(Option::transpose).collect::<Evaluated<_>>()?;
        let typings: Vec<_> = computed.iter().map(|each| each.as_ref()?.typing.clone()).collect();
        let typing = typings.iter().flatten().next().or(wanted).cloned();
        let entry = typing.as_ref().and_then(|typing| self.types.entry_of(typing));
        let of = typing.as_ref().map(|typing| typing.of).unwrap_or_default();
        let mut values = Vec::with_capacity(arguments.len());
        for (position, (argument, computed)) in arguments.iter().zip(computed).enumerate() {
            values.push(match (computed.map(|each| each.value), function, position) {
                (Some(Value::String(text)), ..) if function.compares() => {
                    Value::of_text(self.types, of, &text).unwrap_or(Value::String(text))
                }
                (Some(value), ..) => value,
                (None, Function::ValidValues, 1) if argument.is_list() => {
                    self.list(argument.items(), typing.as_ref(), context)?
                }
                (None, Function::HasAllEntries | Function::HasAnyEntry, 1)
                    if argument.is_list() =>
                {
                    self.list(argument.items(), entry, context)?
                }
                (None, Function::HasEntry, 1) => self.evaluate(argument, entry, context)?.value,
                (None, Function::HasKey | Function::HasAllKeys | Function::HasAnyKey, _) => {
                    self.evaluate(argument, None, context)?.value
                }
                (None, ..) => self.evaluate(argument, typing.as_ref(), context)?.value,
            });
        }
        self.complete_arguments(function, &mut values, &typings, wanted)?;
        Ok((values, typing))
    }

    fn part_typing(&self, whole: &Typing, step: &Value) -> Option<Arc<Typing>> {
        let field = || Some(self.types.fields_of(whole).get(step.text()?)?.typing.clone());
        self.types.entry_of(whole).cloned().or_else(field)
    }

    /// One step of `$value`. A property that is left out has its default.
    fn part(&mut self, whole: &Typed, step: &Value) -> Evaluated<Typed> {
        let entries = whole.value.entries().unwrap_or_default();
        self.spend(entries.len())?;
        let by_key = entries.iter().find(|(key, _)| key == step).map(|(_, value)| value);
        let by_index = || whole.value.items()?.get(usize::try_from(step.as_integer()?).ok()?);
        let typing = whole.typing.as_ref().and_then(|typing| self.part_typing(typing, step));
        if let Some(value) = by_key.or_else(by_index) {
            return Ok(Typed { value: value.clone(), typing });
        }
        let fields = self.types.fields_of(whole.typing.as_ref().ok_or(Undecided::Absent)?);
        let preset =
            step.text().and_then(|name| fields.get(name)?.preset()).ok_or(Undecided::Absent)?;
        Ok(Typed { value: self.value(preset.source.file, &preset.value, typing.as_ref())?, typing })
    }

    fn matches(&mut self, text: &str, pattern: &str) -> Evaluated<bool> {
        const COMPILATION_STEPS: usize = 4_000;
        if !self.patterns.contains_key(pattern) {
            self.spend(COMPILATION_STEPS + 16 * pattern.len())?;
            let compiled = RegexBuilder::new(pattern).size_limit(1 << 20).build();
            self.patterns.insert(pattern.into(), compiled.ok());
        }
        self.spend(text.len().saturating_mul(1 + pattern.len() / 64))?;
        let regex = self.patterns[pattern].as_ref();
        regex.map(|regex| regex.is_match(text)).ok_or_else(|| Undecided::Pattern(pattern.into()))
    }
}

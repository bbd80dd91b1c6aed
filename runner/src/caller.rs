//! Calls one processor's functions, by the definitions of one program.

use std::cell::RefCell;
use std::rc::Rc;
use std::sync::Arc;

use rustc_hash::FxHashMap;
use serde_json::Value as Json;
use tosca::bind::{MemberPath, Site, SiteNames, signature_keys};
use tosca::builtin::BuiltinType;
use tosca::check::cases::{Validator, Validity};
use tosca::effective::{EffectiveSignature, Typing};
use tosca::evaluate::{DeclaredFunctions, Value};
use tosca::yaml::Node;
use tosca::{DefId, Kind, Program, UnitId};

use crate::protocol::{Address, json_of_node, node_of_value};
use crate::runtime::{Route, Runtimes};
use crate::{Implementations, Obstacle, Outcome, Remedy, Row, RowKind, Settings};

/// One processor's code, and the runtimes that have been started for it.
pub struct Processor {
    pub name: String,
    pub implementations: Implementations,
    runtimes: RefCell<Runtimes>,
}

impl Processor {
    /// It starts nothing until a function is called.
    pub fn new(name: impl ToString, settings: Settings) -> Self {
        let (name, runtimes) = (name.to_string(), Runtimes::new(settings).into());
        Self { name, implementations: Implementations::default(), runtimes }
    }

    /// Whether any of its code has been called.
    pub fn was_called(&self) -> bool {
        self.runtimes.borrow().is_used()
    }
}

/// One signature of a function, by its position.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Signature {
    pub function: DefId,
    pub position: usize,
}

impl Signature {
    pub fn all_of(program: &Program, unit: UnitId) -> impl Iterator<Item = Self> {
        let functions =
            program.definitions_of(unit).filter(|id| program.kind(*id) == Kind::Function);
        functions.flat_map(|function| {
            let count = program.types().of(function).signatures.len();
            (0..count).map(move |position| Self { function, position })
        })
    }

    pub fn site(self, names: &mut SiteNames, program: &Program) -> Option<Site> {
        let key = signature_keys(program.definition(self.function)).swap_remove(self.position);
        names.site(self.function, MemberPath::Signature(key))
    }

    pub(crate) fn effective(self, program: &Program) -> &EffectiveSignature {
        &program.types().of(self.function).signatures[self.position]
    }

    fn argument_types(self, program: &Program) -> String {
        program.definition(self.function).signatures[self.position].argument_types()
    }

    /// Such as `clamp(float, list<float>)`.
    pub fn title(self, program: &Program) -> String {
        format!("{}{}", program.definition(self.function).name, self.argument_types(program))
    }

    pub(crate) fn row(self, program: &Program, kind: RowKind, expected: impl Into<String>) -> Row {
        let name = program.definition(self.function).name.to_string();
        let signature = Some(self.argument_types(program));
        Row { signature, called: Some(self), ..Row::new(kind, name, expected) }
    }
}

/// What validation clauses have met with, since it was last taken.
type Troubles = Vec<(DefId, Outcome)>;

pub struct Caller<'p> {
    pub(crate) program: &'p Program,
    pub(crate) processor: &'p Processor,
    names: RefCell<SiteNames<'p>>,
    routes: RefCell<FxHashMap<Signature, Rc<Result<Route, Outcome>>>>,
    /// It runs no function, since an argument's own validation may call the one that is being called.
    validator: RefCell<Validator<'p>>,
    troubles: RefCell<Troubles>,
}

impl<'p> Caller<'p> {
    pub fn new(program: &'p Program, processor: &'p Processor) -> Self {
        Self {
            program,
            processor,
            names: SiteNames::new(program).into(),
            routes: RefCell::default(),
            validator: Validator::new(program, None).into(),
            troubles: RefCell::default(),
        }
    }

    fn route(&self, signature: Signature) -> Rc<Result<Route, Outcome>> {
        let find = || {
            let program = self.program;
            let contract = program.unit_name(program.home(signature.function));
            let site = signature.site(&mut self.names.borrow_mut(), program);
            let code = site.and_then(|site| self.processor.implementations.get(&contract, &site));
            let address = Address {
                contract,
                function: program.definition(signature.function).name.to_string(),
                signature: signature.argument_types(program),
                location: None,
            };
            Rc::new(self.processor.runtimes.borrow_mut().route(&self.processor.name, code, address))
        };
        self.routes.borrow_mut().entry(signature).or_insert_with(find).clone()
    }

    /// With each default filled in, and each number of the kind that its type says.
    fn encode(&self, signature: &EffectiveSignature, arguments: &[Node]) -> Vec<Json> {
        let encode = |(position, argument): (usize, &Node)| {
            let typing = signature.argument(position);
            let value = self.validator.borrow_mut().value(argument, typing).ok();
            let whole = value.and_then(|value| node_of_value(self.program.types(), &value, typing));
            json_of_node(whole.as_ref().unwrap_or(argument))
        };
        arguments.iter().enumerate().map(encode).collect()
    }

    /// Calls `signature` with each list of arguments in turn, and gives the outcomes as they are asked for.
    pub(crate) fn call_each<'a>(
        &'a self,
        signature: Signature,
        calls: &'a [Vec<Node>],
    ) -> impl Iterator<Item = Outcome> + use<'a, 'p> {
        // Sending many at once saves two task switches for each call.
        const BATCH: usize = 128;
        let (route, effective) = (self.route(signature), signature.effective(self.program));
        let mut left = calls;
        let batches = std::iter::from_fn(move || {
            left.first()?;
            let outcomes = match &*route {
                Ok(route) => {
                    let batch = left.iter().take(BATCH).map(|each| self.encode(effective, each));
                    let batch: Vec<Vec<Json>> = batch.collect();
                    self.processor.runtimes.borrow_mut().call(route, &batch)
                }
                Err(outcome) => vec![outcome.clone()],
            };
            left = &left[outcomes.len()..];
            Some(outcomes)
        });
        batches.flatten()
    }

    pub(crate) fn call_once(&self, signature: Signature, arguments: &[Node]) -> Outcome {
        let outcome = self.call_each(signature, &[arguments.to_vec()]).next();
        outcome.unwrap_or_else(|| Outcome::Fault("the runtime gave nothing".to_owned()))
    }

    /// The functions that validation clauses called in vain since the last time, and why.
    pub fn take_troubles(&self) -> Troubles {
        self.troubles.take()
    }

    /// The first signature that takes `values`, with them as it reads them.
    fn select(&self, function: DefId, values: &[Value]) -> Option<(Signature, Vec<Node>)> {
        let types = self.program.types();
        let nodes = values.iter().map(|value| node_of_value(types, value, None));
        let nodes: Vec<Node> = nodes.collect::<Option<_>>()?;
        let signatures = types.of(function).signatures.iter().enumerate();
        let taking = signatures.filter(|(_, each)| self.validator.borrow_mut().takes(each, &nodes));
        // A version is written as a string, and still the signature for versions is the one for it.
        let (position, _) = taking.min_by_key(|(_, each)| {
            let mut values = values.iter().enumerate();
            values.any(|(at, value)| each.argument(at).is_some_and(|to| self.loses_type(value, to)))
        })?;
        Some((Signature { function, position }, nodes))
    }

    fn loses_type(&self, value: &Value, typing: &Arc<Typing>) -> bool {
        let base = self.program.types().base(typing.of);
        base == Some(BuiltinType::String) && !matches!(value, Value::String(_))
    }

    /// The inner error is the function's own.
    fn evaluate(
        &self,
        function: DefId,
        values: &[Value],
    ) -> Result<Result<Value, String>, Outcome> {
        let name = &self.program.definition(function).name;
        let unsuited =
            || Obstacle::new(Remedy::None, format!("no signature of `{name}` takes the value"));
        let (signature, arguments) = self.select(function, values).ok_or_else(unsuited)?;
        let result = match self.call_once(signature, &arguments) {
            Outcome::Result(result) => result,
            Outcome::Error(reason) => return Ok(Err(format!("`{name}` failed: {reason}"))),
            other => return Err(other),
        };
        let (mut validator, typing) =
            (self.validator.borrow_mut(), signature.effective(self.program).result.as_ref());
        if let Some(Validity::Invalid(fault)) =
            typing.map(|typing| validator.validate(&result, typing))
        {
            return Err(Outcome::Fault(format!(
                "its result breaks its signature: {}",
                fault.message
            )));
        }
        let value = validator.value(&result, typing);
        value.map(Ok).map_err(|_| Outcome::Fault("its result is too large to read".to_owned()))
    }
}

impl DeclaredFunctions for Caller<'_> {
    fn call(&self, function: DefId, arguments: &[Value]) -> Option<Result<Value, String>> {
        // Otherwise a function that hangs would cost its whole time limit for each value.
        const MOST_FAULTS: usize = 3;
        let is_fault = |(id, outcome): &&(DefId, Outcome)| {
            *id == function && matches!(outcome, Outcome::Fault(_))
        };
        if self.troubles.borrow().iter().filter(is_fault).count() >= MOST_FAULTS {
            return None;
        }
        let trouble = match self.evaluate(function, arguments) {
            Ok(result) => return Some(result),
            Err(trouble) => trouble,
        };
        let mut troubles = self.troubles.borrow_mut();
        let is_repeat =
            matches!(trouble, Outcome::NotRun(_)) && troubles.iter().any(|(id, _)| *id == function);
        troubles.extend((!is_repeat).then_some((function, trouble)));
        None
    }
}

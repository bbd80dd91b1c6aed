//! Reads a file of cases, and holds each against its signature or data type.

use std::sync::Arc;

use bytes::Bytes;

use super::{CallCase, Cases, Expected, Validity, ValueCase};
use crate::bind::Selectors;
use crate::check::{Checker, Scope};
use crate::diagnostic::{Class, Quota, Reason, Unchecked};
use crate::effective::{EffectiveSignature, TypeRef, Typing};
use crate::model::Expr;
use crate::yaml::{self, Entry, Node, Span};
use crate::{
    Code, DefId, Diagnostic, Dialect, Document, Fault, FileId, Kind, Limits, Report, Unit, closest,
};

const MOST_FAULTS: usize = 1_000;
const OUTCOMES: [&str; 3] = ["result", "fails", "validation"];

type Read<T> = Result<T, Box<Fault>>;

pub(super) fn bytes(unit: &Unit, path: &str) -> Read<Bytes> {
    check_size(unit.files.size(path).unwrap_or(0))?;
    unit.files.read(path).map_err(|error| {
        Fault::new(Code::InvalidCase, Span::default(), format!("cannot read this file: {error}"))
            .into()
    })
}

fn check_size(bytes: u64) -> Read<()> {
    let limits = Limits::default();
    let fault =
        (bytes > limits.yaml_bytes as u64).then(|| Document::too_large(&limits).faults.pop());
    fault.flatten().map_or(Ok(()), |fault| Err(fault.into()))
}

pub(super) fn read(
    checker: &mut Checker,
    scope: FileId,
    file: String,
    bytes: Read<Bytes>,
) -> Cases {
    let mut faults = Vec::new();
    let yaml = match bytes.and_then(|bytes| check_size(bytes.len() as u64).map(|()| bytes)) {
        Ok(bytes) => {
            let (text, fault) = yaml::decode(&bytes);
            faults.extend(fault);
            yaml::parse(text.into_owned(), &Limits::default(), &mut faults)
        }
        Err(fault) => {
            faults.push(*fault);
            Default::default()
        }
    };
    // Diagnostics quote only the files that are marked as TOSCA.
    let document = Arc::new(Document { yaml, is_tosca: true, ..Document::default() });
    let (calls, values, report) = (Vec::new(), Vec::new(), Report::default());
    let cases = Cases { file, document: document.clone(), scope, calls, values, report };
    let before = std::mem::replace(&mut checker.file, scope);
    let mut reader = Reader { checker, cases, quota: Quota::default() };
    faults.into_iter().for_each(|fault| reader.report(fault));
    reader.root(&document.yaml.root);
    reader.checker.file = before;
    reader.cases
}

struct Reader<'c, 'p> {
    checker: &'c mut Checker<'p>,
    cases: Cases,
    quota: Quota,
}

fn wrong_shape(node: &Node, wanted: &str) -> Box<Fault> {
    let message = format!("expected {wanted}, found {}", node.describe());
    Fault::new(Code::WrongShape, node.span, message).into()
}

fn entries(node: &Node) -> Read<&[Entry]> {
    if node.is_map() || node.is_null() {
        Ok(node.entries())
    } else {
        Err(wrong_shape(node, "a map"))
    }
}

fn items(node: &Node) -> Read<&[Node]> {
    if node.is_list() || node.is_null() {
        Ok(node.items())
    } else {
        Err(wrong_shape(node, "a list"))
    }
}

fn unknown_key(entry: &Entry, known: &[&str]) -> Box<Fault> {
    Fault::new(Code::UnknownKey, entry.key.span, format!("unknown key `{}`", entry.name()))
        .help(format!("the keys here are: {}", known.join(", ")))
        .suggest(closest(entry.name(), known.iter().copied()))
        .into()
}

/// The checker may point into the contract, as at a default. A case's fault must lie in the case.
fn within(node: &Node, fault: Fault) -> Box<Fault> {
    let fault = Fault { related: Vec::new(), ..fault };
    Box::new(match node.span.contains(fault.span) {
        true => fault,
        false => Fault { span: node.span, fix: None, ..fault },
    })
}

impl Reader<'_, '_> {
    fn report(&mut self, fault: Fault) {
        let Some(fault) = self.quota.admit(fault, MOST_FAULTS) else { return };
        let (file, document) = (self.cases.file.clone(), self.cases.document.clone());
        let diagnostic = self.checker.program.diagnose(self.cases.scope, fault);
        self.cases.report.diagnostics.push(Diagnostic { file, document, ..diagnostic });
    }

    fn not_checked(&mut self, span: Span, reason: Reason) {
        let (file, document) = (self.cases.file.as_str().into(), self.cases.document.clone());
        self.cases.report.unchecked.push(Unchecked { file, document, span, reason });
    }

    /// Reads each part, and goes on past those that have a fault.
    fn each<T>(&mut self, parts: Read<&[T]>, read: impl Fn(&mut Self, &T) -> Read<()>) {
        for part in parts.map_err(|fault| self.report(*fault)).unwrap_or_default() {
            read(self, part).unwrap_or_else(|fault| self.report(*fault));
        }
    }

    fn root(&mut self, root: &Node) {
        self.each(entries(root), |reader, section| {
            match section.name() {
                "functions" => reader.each(entries(&section.value), Self::function),
                "data_types" => reader.each(entries(&section.value), Self::data_type),
                _ => return Err(unknown_key(section, &["functions", "data_types"])),
            }
            Ok(())
        });
    }

    fn definition(&mut self, kind: Kind, entry: &Entry) -> Read<DefId> {
        let (program, name) = (self.checker.program, entry.name());
        program.resolve(self.cases.scope, kind, name).ok_or_else(|| {
            let own = program.definitions_of(program.file(self.cases.scope).unit);
            let known = own.filter(|id| program.kind(*id) == kind);
            let near = self.checker.suggestion(name, known.map(|id| &*program.definition(id).name));
            let message = format!("the contract has no {} `{name}`", kind.noun());
            Fault::new(Code::InvalidCase, entry.key.span, message).suggest(near).into()
        })
    }

    fn function(&mut self, entry: &Entry) -> Read<()> {
        let function = self.definition(Kind::Function, entry)?;
        let written = &self.checker.program.definition(function).signatures;
        let types: Vec<String> = written.iter().map(|each| each.argument_types()).collect();
        let forms =
            written.iter().zip(&types).map(|(each, types)| (each.name.as_deref(), &**types));
        let selectors = Selectors::new(forms);
        self.each(items(&entry.value), |reader, case| {
            let case = reader.call(case, function, &types, &selectors)?;
            reader.cases.calls.push(case);
            Ok(())
        });
        Ok(())
    }

    fn call(
        &mut self,
        case: &Node,
        function: DefId,
        types: &[String],
        selectors: &Selectors,
    ) -> Read<CallCase> {
        let keys = [&["arguments", "signature"][..], &OUTCOMES].concat();
        if let Some(entry) = entries(case)?.iter().find(|entry| !keys.contains(&entry.name())) {
            return Err(unknown_key(entry, &keys));
        }
        let arguments = case.get("arguments").map_or(Ok(&[][..]), items)?;
        let signatures = &self.checker.types.of(function).signatures;
        let name = &self.checker.program.definition(function).name;
        let mismatch = |span, message: String| {
            let listed = &types[..types.len().min(10)];
            let help = format!("it takes {}", listed.join(" or "));
            Box::new(Fault::new(Code::InvalidCall, span, message).help(help))
        };
        let candidates = match case.get("signature") {
            Some(selector) => match selectors.select(selector.text().unwrap_or_default()) {
                [] => {
                    return Err(mismatch(selector.span, format!("`{name}` has no such signature")));
                }
                positions => positions.to_vec(),
            },
            None => (0..signatures.len()).collect(),
        };
        if self.checker.evaluator.spend(candidates.len().saturating_sub(1)).is_err() {
            let message = "matching the cases with their signatures takes too long";
            return Err(Fault::new(Code::LimitExceeded, case.span, message).into());
        }
        // A lone signature is checked below, which says just what is wrong with an argument.
        let signature = match candidates[..] {
            [only] => Some(only).filter(|_| signatures[only].counts().contains(&arguments.len())),
            _ => candidates.into_iter().find(|at| self.checker.takes(&signatures[*at], arguments)),
        };
        let signature = signature.ok_or_else(|| {
            let span = case.get("arguments").unwrap_or(case).span;
            mismatch(span, format!("no signature of `{name}` takes these arguments"))
        })?;
        for (position, argument) in arguments.iter().enumerate() {
            self.require_valid(argument, signatures[signature].argument(position))?;
        }
        let expected = self.expected(case, &signatures[signature])?;
        Ok(CallCase { span: case.span, function, signature, arguments: arguments.into(), expected })
    }

    fn expected(&mut self, case: &Node, signature: &EffectiveSignature) -> Read<Expected> {
        let outcomes = case.entries().iter().filter(|entry| OUTCOMES.contains(&entry.name()));
        let [outcome] = Vec::from_iter(outcomes)[..] else {
            let message = "a case must have exactly one of `result`, `fails` and `validation`";
            return Err(Fault::new(Code::InvalidCase, case.span, message).into());
        };
        let value = &outcome.value;
        match outcome.name() {
            "result" => self
                .require_valid(value, signature.result.as_ref())
                .map(|()| Expected::Result(value.clone())),
            "validation" => {
                self.clause(value, signature).map(|()| Expected::Validation(value.clone()))
            }
            _ if value.as_bool() == Some(true) => Ok(Expected::Fails),
            _ => Err(Fault::new(Code::InvalidCase, value.span, "`fails` can only be `true`")
                .help("for a call that succeeds, give its `result` or a `validation`")
                .into()),
        }
    }

    fn clause(&mut self, node: &Node, signature: &EffectiveSignature) -> Read<()> {
        let (clause, program) = (Expr::new(node, Dialect::V2_0), self.checker.program);
        let mut unknown = None;
        clause.walk(&mut |each| {
            let call = each.call().filter(|call| call.builtin.is_none()).filter(|call| {
                program.resolve(self.cases.scope, Kind::Function, &call.name).is_none()
            });
            unknown = unknown.or(call.or(each.stray_call()));
        });
        if let Some(call) = unknown {
            let message = format!("`${}` is not a call of a known function", call.name);
            let help = "a call is a map with one key, which is a built-in or a declared function";
            return Err(Fault::new(Code::InvalidCall, call.name.span, message).help(help).into());
        }
        let value = Some(signature.result.clone().unwrap_or_default());
        let scope = Scope { value, ..Scope::default() };
        let trial = self.checker.trial(|checker| checker.condition(&clause, &scope));
        let mut faults = trial.faults.into_iter().map(|(_, fault)| fault);
        let error = faults.find(|fault| fault.code.class() == Class::Error);
        error.map_or(Ok(()), |fault| Err(within(node, fault)))
    }

    fn require_valid(&mut self, value: &Node, typing: Option<&Arc<Typing>>) -> Read<()> {
        match typing.map(|typing| self.checker.validity(value, typing)) {
            Some(Validity::Invalid(fault)) => return Err(within(value, *fault)),
            Some(Validity::Unknown(reason)) => self.not_checked(value.span, reason),
            Some(Validity::Valid) | None => {}
        }
        Ok(())
    }

    fn data_type(&mut self, entry: &Entry) -> Read<()> {
        let data_type = self.definition(Kind::Data, entry)?;
        self.each(entries(&entry.value), |reader, list| {
            let is_valid = match list.name() {
                "valid" => true,
                "invalid" => false,
                _ => return Err(unknown_key(list, &["valid", "invalid"])),
            };
            reader.each(items(&list.value), |reader, value| {
                reader.value(ValueCase { data_type, value: value.clone(), is_valid })
            });
            Ok(())
        });
        Ok(())
    }

    fn value(&mut self, case: ValueCase) -> Read<()> {
        let (typing, span) = (Typing::of(TypeRef::Defined(case.data_type)), case.value.span);
        match (self.checker.validity(&case.value, &typing), case.is_valid) {
            (Validity::Invalid(fault), true) => return Err(within(&case.value, *fault)),
            (Validity::Valid, false) => {
                let name = self.checker.types.name(typing.of);
                let message = format!("this is listed as invalid, and it is a valid `{name}`");
                let help = "correct the case, or the data type's validation";
                return Err(Fault::new(Code::InvalidCase, span, message).help(help).into());
            }
            (Validity::Unknown(reason), _) => self.not_checked(span, reason),
            (Validity::Valid, true) | (Validity::Invalid(_), false) => {}
        }
        self.cases.values.push(case);
        Ok(())
    }
}

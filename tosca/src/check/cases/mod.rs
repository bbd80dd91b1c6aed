//! A contract's test cases: calls with what they must give, and values that a data type must take or refuse.

mod read;
mod validator;

use bytes::Bytes;
pub use validator::{Validator, Validity};

use super::Checker;
use crate::yaml::{Node, Span};
use crate::{DefId, Document, FileId, Origin, Program, Report, UnitId, path};

/// The name of the file that holds the cases.
pub const FILE: &str = "toscapkg-tests.yaml";

/// Where the cases are of the contract whose entry file is at `entry`.
pub fn path_beside(entry: &str) -> String {
    path::join(entry, FILE)
}

/// Its sections are named as TOSCA's are, so only its name tells it from a TOSCA file.
pub fn is_cases_file(path: &str) -> bool {
    path::file_name(path) == FILE
}

/// The cases that fit their contract. Their values are plain data, in which `$` starts no call.
#[derive(Clone)]
pub struct Cases {
    /// The file's name as the user knows it.
    pub file: String,
    pub document: std::sync::Arc<Document>,
    /// The TOSCA file in which the cases' names are looked up.
    pub scope: FileId,
    pub calls: Vec<CallCase>,
    pub values: Vec<ValueCase>,
    /// What is wrong with the cases that were left out.
    pub report: Report,
}

#[derive(Clone, Debug)]
pub struct CallCase {
    pub span: Span,
    pub function: DefId,
    /// The position of the signature that is called.
    pub signature: usize,
    pub arguments: Vec<Node>,
    pub expected: Expected,
}

#[derive(Clone, Debug)]
pub enum Expected {
    Result(Node),
    Fails,
    /// A clause that the result must pass, as `$value`.
    Validation(Node),
}

#[derive(Clone, Debug)]
pub struct ValueCase {
    pub data_type: DefId,
    pub value: Node,
    pub is_valid: bool,
}

impl Cases {
    /// The cases beside the entry of `unit`, if it has any.
    pub fn of(program: &Program, unit: UnitId) -> Option<Self> {
        Checker::new(program, None).cases_of(unit)
    }

    /// The cases in `bytes`, for the contract whose entry is `scope`. `file` names them in diagnostics.
    pub fn parse(program: &Program, scope: FileId, file: String, bytes: Bytes) -> Self {
        read::read(&mut Checker::new(program, None), scope, file, Ok(bytes))
    }

    /// The line on which a case starts.
    pub fn line(&self, span: Span) -> usize {
        self.document.lines().line(span.start)
    }
}

impl Checker<'_> {
    fn cases_of(&mut self, id: UnitId) -> Option<Cases> {
        let (unit, entry) = (self.program.unit(id), self.program.entry(id)?);
        let document = self.program.document(entry);
        // Any other file in the folder may be a part of the contract, which sees only some of its names.
        let is_entry = document.profile.is_some()
            || matches!(unit.origin, Origin::Release { .. }) && document.template.is_none();
        let is_contract = document.is_readable
            && document.dialect.is_v2()
            && is_entry
            && document.bindings.is_none();
        let path = is_contract.then(|| unit.files.locate(&path_beside(&unit.entry)))??;
        Some(read::read(self, entry, format!("{}{path}", unit.label), read::bytes(unit, &path)))
    }

    /// What is wrong with the cases of the contract that is being checked.
    pub(super) fn case_report(&mut self) -> Report {
        self.cases_of(self.program.root_unit()).map(|cases| cases.report).unwrap_or_default()
    }
}

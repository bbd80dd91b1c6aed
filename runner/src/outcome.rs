//! What comes of one call.

use std::fmt;

use tosca::yaml::Node;

use crate::row::show;

#[derive(Clone, Debug)]
pub enum Outcome {
    Result(Node),
    /// The function refused its arguments, as it may.
    Error(String),
    /// It crashed, passed a limit, or is not there. No case can expect that.
    Fault(String),
    NotRun(Obstacle),
}

/// Why code was not run. It says nothing of whether the code is right.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Obstacle {
    pub reason: String,
    pub hint: Option<String>,
    pub remedy: Remedy,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Remedy {
    /// There is no code that toscapkg could run by itself.
    None,
    /// The user has not agreed to run it.
    Consent,
    /// A runtime, package or service is missing.
    Environment,
}

impl Obstacle {
    pub fn new(remedy: Remedy, reason: impl Into<String>) -> Self {
        Self { reason: reason.into(), hint: None, remedy }
    }

    pub fn hint(self, hint: impl Into<String>) -> Self {
        Self { hint: Some(hint.into()), ..self }
    }
}

impl From<Obstacle> for Outcome {
    fn from(obstacle: Obstacle) -> Self {
        Self::NotRun(obstacle)
    }
}

impl fmt::Display for Outcome {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Result(value) => out.write_str(&show(value)),
            Self::Error(reason) => write!(out, "an error: {reason}"),
            Self::Fault(reason) => write!(out, "no answer: {reason}"),
            Self::NotRun(obstacle) => out.write_str(&obstacle.reason),
        }
    }
}

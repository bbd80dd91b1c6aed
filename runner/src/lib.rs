//! Runs the functions that bundles implement, and holds them against their contracts.
//!
//! [`Implementations`] says where each signature's code is. A [`Processor`] adds the runtimes that run
//! it, and a [`Caller`] calls it for one program. [`run_cases`] and [`Explorer`] judge what comes back.

mod caller;
mod cases;
mod explore;
mod implementations;
pub mod inspect;
mod outcome;
mod protocol;
mod row;
mod runtime;
mod verdict;

pub use caller::{Caller, Processor, Signature};
pub use cases::run_cases;
pub use explore::Explorer;
pub use implementations::{Implementations, Provenance};
pub use outcome::{Obstacle, Outcome, Remedy};
pub use row::{Row, RowKind, Status};
pub use runtime::{Limits, Settings};

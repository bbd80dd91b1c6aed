//! The TOSCA language, free of I/O: callers hand in files through [`Files`] and [`Resolver`].
//!
//! Text becomes a [`yaml`] tree, the tree a [`Document`], and a document with all that it imports a
//! [`Program`]. No stage fails: each returns what it could read, with its diagnostics.

pub mod bind;
pub mod builtin;
pub mod check;
pub mod diagnostic;
pub mod diff;
pub mod edit;
pub mod effective;
pub mod evaluate;
mod files;
pub mod gather;
pub mod keys;
mod limits;
pub mod link;
mod literal;
pub mod model;
mod parsed;
pub mod path;
pub mod portable;
pub mod program;
mod read;
mod release_file;
pub mod split;
mod suggest;
pub mod threads;
mod unit;
pub mod upgrade;
mod weight;
pub mod yaml;

pub use diagnostic::{Code, Diagnostic, Fault, Report, Severity};
pub use files::{Blob, FileError, Files, Listed, MemoryFiles};
pub use limits::Limits;
pub use model::{Dialect, Document, Kind};
pub use parsed::Parsed;
pub use program::{DefId, FileId, LoadOptions, Program, Resolver, Unavailable, UnitId};
pub use release_file::ReleaseFile;
pub use suggest::closest;
pub use unit::{Origin, Unit};

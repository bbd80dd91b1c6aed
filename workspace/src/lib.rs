//! Everything between the user's paths and a loaded program: sources on disk, the registry and its
//! cache, trust, and the order of builds. It prints nothing; warnings go to a [`Reporter`].
//!
//! [`Sources`] finds the packages. A [`Workspace`] adds [`Options`] that never change, and answers
//! imports.

mod bundles;
pub mod dependencies;
mod error;
pub mod fs;
mod home;
mod http;
mod import_url;
mod imports;
mod limits;
mod link;
mod lock_file;
mod options;
mod order;
mod registry;
mod remote;
mod review;
mod sources;
mod together;
mod trust;
pub mod upgrade;
mod workspace;

use std::sync::{Mutex, MutexGuard, PoisonError};

pub use error::{Cause, Error, IoContext, Result, Status, count};
pub use home::{Home, SeenIndex};
pub use http::{NoReply, post_json};
pub use link::Closure;
pub use lock_file::LockFile;
pub use options::{Linking, Mode, Options, RegistryOptions, Reporter};
pub use registry::{
    Address, Call, Client, Download, Folder, Pending, Queue, Ticket, cached_releases, release_path,
    search_cache, versions_path,
};
pub use reqwest::Method;
pub use sources::{OUTPUT_RECORD, Source, SourceOptions, Sources};
pub use together::Together;
pub use workspace::{Attempt, Target, Workspace};

/// Each mutex here guards a cache, which stays sound after a panic.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

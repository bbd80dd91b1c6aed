//! Reads and changes what sources depend on, and their own versions.
//!
//! Nothing here writes by itself. Each plan holds [`Edits`], which the caller may apply.

mod add;
mod bump;
mod compare;
mod edits;
mod git;
mod implementing;
mod references;
mod tree;
mod update;
mod versions;

pub use add::Added;
pub use bump::{Bump, Raise};
pub use compare::{Comparison, Presence};
pub use edits::{Edit, Edits};
pub use git::{Checkout, repository_around};
pub use tree::{Branch, Graph};
pub use update::{Move, Update};
pub use versions::{Newer, Outdated};

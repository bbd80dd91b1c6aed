//! Documentation pages, as pure functions from loaded profiles to HTML. No I/O, no async.
//!
//! The registry and `toscapkg doc` share every template, and differ only in their [`Links`].

mod address;
mod api;
pub mod assets;
pub mod diagrams;
mod effective;
mod frame;
mod hosted;
mod html;
mod index;
mod mention;
mod neighbours;
pub mod normative;
mod paging;
mod picture;
pub mod registry;
mod release;
mod room;
pub mod search;
mod standalone;
mod state;
mod text;

pub use address::{Links, Page, View};
pub use api::api_page;
pub use effective::json::{DefinitionRecord, TooLarge};
pub use frame::CONTENT_SECURITY_POLICY;
pub use hosted::{Hosted, static_registry};
pub use index::{Index, Naming};
pub use mention::{Mention, Named, Relation};
pub use neighbours::Neighbours;
pub use release::{Contracts, Pages, Surroundings, Write};
pub use standalone::{snippet, static_site};
pub use state::{Listed, State};

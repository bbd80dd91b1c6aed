//! The documentation pages. Handlers gather what a page needs, and the `site` crate renders it.

mod diagrams;
mod general;
mod neighbours;
mod release;
mod visit;

pub use diagrams::Diagrams;
pub use general::{api, asset, home, nowhere, profiles, search};
pub use neighbours::Neighbours;
pub use release::page as release;
pub use visit::{Visit, no_page, refusal};

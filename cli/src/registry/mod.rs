//! The client's side of a registry: requests, the download cache, and what is checked before anything is trusted.

mod address;
mod cache;
mod client;
mod downloads;
mod obtain;
mod trust;

pub use address::Address;
pub use client::{Client, agent};
pub use downloads::{Download, Downloads};
pub use trust::Trust;

pub fn versions_path(name: &package::PackageName) -> String {
    format!("/api/v1/profiles/{}", tosca::path::url_encode(name))
}

pub fn release_path(id: &package::ReleaseId) -> String {
    format!("/api/v1/profiles/{}", id.url_path())
}

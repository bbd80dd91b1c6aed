//! The client's side of a registry: requests, the download cache, and verified downloads.

mod address;
mod archives;
mod cache;
mod client;
mod downloads;

pub use address::Address;
pub use client::{Client, release_path, versions_path};
pub use downloads::{Download, Downloads};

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

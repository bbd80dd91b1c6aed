//! End-to-end tests, through the binary and HTTP.

mod doc;
mod examples;
mod support;

//! End-to-end tests, through the binary and HTTP.

mod examples;
mod support;

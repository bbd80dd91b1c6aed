//! End-to-end tests, through the binary and HTTP.

mod conformance;
mod corpus_check;
mod doc;
mod examples;
mod publishing;
mod support;

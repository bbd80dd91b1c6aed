//! End-to-end tests, through the binary and HTTP.

mod browser;
mod conformance;
mod corpus_check;
mod doc;
mod examples;
mod pages;
mod publishing;
mod search;
mod support;

//! End-to-end tests, through the binary and HTTP.

mod browser;
mod building;
mod bundles;
mod compilers;
mod conformance;
mod corpus_check;
mod doc;
mod examples;
mod flat_forms;
mod formats;
mod guidance;
mod hosting;
mod libraries;
mod linking;
mod operating;
mod pages;
mod publishing;
mod search;
mod serving;
mod simple_profile;
mod sources;
mod splitting;
mod substitutions;
mod support;
mod trust;
mod tutorial;

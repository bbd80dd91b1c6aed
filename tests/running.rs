//! Running functions: `test`, and what `check` and `publish` run.

mod cases;
mod consent;
mod exploring;
mod limits;
mod publishing;
mod runtimes;
mod scaffolds;

use std::path::PathBuf;

use serde_json::Value;

use crate::support::{Ran, User, repository, say_skipped};

pub fn tools() -> PathBuf {
    std::env::var_os("TOSCAPKG_TOOLS")
        .map_or_else(|| repository().join("target/tools"), PathBuf::from)
}

pub fn tool(name: &str) -> PathBuf {
    let path = tools().join(name);
    assert!(path.exists(), "`{name}` is not installed; `scripts/install-wasm` installs it");
    path
}

/// Whether there is a Rust that builds plugins. Without one, the test says that it is skipped.
pub fn can_build_plugins() -> bool {
    let is_there = tools().join("wasm-rust/installed").exists();
    if !is_there {
        assert!(std::env::var_os("CI").is_none(), "CI must run `scripts/install-wasm`");
        say_skipped("no Rust with a Wasm target");
    }
    is_there
}

/// `user`, with both runtimes installed.
pub fn equipped(user: User) -> User {
    user.with("TOSCAPKG_WASM", tool("toscapkg-wasm").to_str().unwrap())
        .with("TOSCAPKG_PYTHON", tool("venv/bin/python").to_str().unwrap())
}

impl User {
    /// Writes the contract `acme.f:1.0` in `f/`.
    fn contract(&self, body: &str, cases: &str) -> &Self {
        if !cases.is_empty() {
            self.write("f/toscapkg-tests.yaml", cases);
        }
        self.profile("f", "acme.f:1.0", body)
    }

    /// Writes a bundle of that contract in the folder `processor`, which binds `functions` to `location`.
    fn binding(&self, processor: &str, functions: &[&str], location: &str) -> &Self {
        let bindings =
            functions.iter().map(|name| format!("    {name}: {{implementation: '{location}'}}\n"));
        let body = format!(
            "metadata: {{toscapkg.processor: {processor}}}\nimports:\n- profile: acme.f:1.0\n\
             implementations:\n  functions:\n{}",
            String::from_iter(bindings)
        );
        self.profile(processor, &format!("acme.f.{processor}:1.0"), &body)
    }

    fn python(&self, processor: &str, functions: &[&str], code: &str) -> &Self {
        self.binding(processor, functions, "code.py").write(&format!("{processor}/code.py"), code)
    }
}

/// The rows of a test's JSON output.
fn rows(ran: &Ran) -> Vec<Value> {
    let contracts =
        ran.json()["contracts"].as_array().unwrap_or_else(|| panic!("{ran:#?}")).clone();
    contracts.iter().flat_map(|each| each["results"].as_array().unwrap().clone()).collect()
}

/// Each row must have this status, and these words in what it got.
#[track_caller]
fn assert_rows(ran: &Ran, expected: &[(&str, &str)]) {
    let rows = rows(ran);
    assert_eq!(rows.len(), expected.len(), "{rows:#?}");
    for (row, (status, words)) in rows.iter().zip(expected) {
        let got = row["got"].as_str().unwrap();
        assert!(
            row["status"] == *status && got.contains(words),
            "expected {status} with `{words}`: {row:#}"
        );
    }
}

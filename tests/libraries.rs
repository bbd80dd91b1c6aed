//! TOSCA 1.x as people keep it: SOL004 packages, Winery repositories, and templates that import from a registry.

mod checking;
mod dependencies;
mod packaging;
mod services;
mod stored;
mod winery;

use std::collections::BTreeMap;
use std::path::Path;

use crate::support::compilers::Compiler;
use crate::support::profiles::unzip;
use crate::support::{Ran, User};

const VERSION: &str = "tosca_definitions_version: tosca_simple_yaml_1_3\n";
const META: &str = "TOSCA-Metadata/TOSCA.meta";

type Texts = BTreeMap<String, String>;

fn compile(compiler: Compiler, user: &User, location: &str) -> Ran {
    Ran::of(&mut compiler.command(user, location))
}

fn archive_texts(bytes: &[u8]) -> Texts {
    let text =
        |(name, _, bytes): (_, _, Vec<u8>)| (name, String::from_utf8_lossy(&bytes).into_owned());
    unzip(bytes).into_iter().map(text).collect()
}

/// The files of a CSAR, or those at any depth in a folder.
fn texts(path: &Path) -> Texts {
    if path.is_file() {
        return archive_texts(&std::fs::read(path).unwrap());
    }
    let mut found = Texts::new();
    for entry in std::fs::read_dir(path).unwrap().map(Result::unwrap) {
        let name = entry.file_name().into_string().unwrap();
        if entry.path().is_dir() || name.ends_with(".csar") {
            found.extend(
                texts(&entry.path())
                    .into_iter()
                    .map(|(path, text)| (format!("{name}/{path}"), text)),
            );
        } else {
            found.insert(name, std::fs::read_to_string(entry.path()).unwrap());
        }
    }
    found
}

/// A template with one node of `node_type`. `import` is an item of its `imports`.
fn template(import: &str, node_type: &str) -> String {
    format!(
        "{VERSION}imports:\n- {import}\ntopology_template:\n  node_templates:\n    orders:\n      type: {node_type}\n"
    )
}

//! Small profiles, written for the tests.

use std::io::{Cursor, Read, Write};

use serde_json::Value;
use zip::write::SimpleFileOptions;

use super::User;

/// A 2.0 file that declares `id`, with `body` after that.
pub fn profile(id: &str, body: &str) -> String {
    format!("tosca_definitions_version: tosca_2_0\nprofile: {id}\n{body}")
}

pub fn template(body: &str) -> String {
    format!("tosca_definitions_version: tosca_2_0\n{body}")
}

/// A contract with two node types, three operations and a function of two signatures.
pub const SHOP: &str = "\
interface_types:
  Standard:
    operations: {create: {}, delete: {}}
artifact_types:
  Script: {}
node_types:
  Store:
    interfaces:
      Standard: {type: Standard}
  Till:
    interfaces:
      Standard: {type: Standard}
functions:
  total:
    signatures:
    - {arguments: [integer], result: integer}
    - {arguments: [float], result: float}
";

impl User {
    /// Writes `folder/profile.yaml`.
    pub fn profile(&self, folder: &str, id: &str, body: &str) -> &Self {
        self.write(&format!("{folder}/profile.yaml"), profile(id, body))
    }

    /// Writes a bundle of `contract` whose `create` of each of `types` runs `folder/FOLDER.sh`.
    pub fn bundle(
        &self,
        folder: &str,
        id: &str,
        processor: &str,
        contract: &str,
        types: &[&str],
    ) -> &Self {
        let create =
            format!("{{interfaces: {{Standard: {{operations: {{create: {folder}.sh}}}}}}}}");
        let bindings: String = types.iter().map(|name| format!("    {name}: {create}\n")).collect();
        let body = format!(
            "metadata: {{toscapkg.processor: {processor}}}\nimports:\n- profile: {contract}\nimplementations:\n  node_types:\n{bindings}"
        );
        self.profile(folder, id, &body)
            .write(&format!("{folder}/{folder}.sh"), format!("#!/bin/sh\necho {id}\n"))
    }
}

/// `NAME:VERSION` of each entry of a JSON list of packages.
pub fn ids(packages: &Value) -> Vec<String> {
    let text = |package: &Value, key| package[key].as_str().unwrap().to_owned();
    packages
        .as_array()
        .unwrap()
        .iter()
        .map(|package| format!("{}:{}", text(package, "name"), text(package, "version")))
        .collect()
}

/// A zip's entries: name, mode and bytes.
pub type Entries = Vec<(String, u32, Vec<u8>)>;

pub fn unzip(bytes: &[u8]) -> Entries {
    let mut archive = zip::ZipArchive::new(Cursor::new(bytes)).unwrap();
    let entry = |index| {
        let (mut file, mut bytes) = (archive.by_index(index).unwrap(), Vec::new());
        file.read_to_end(&mut bytes).unwrap();
        (file.name().unwrap().into_owned(), file.unix_mode().unwrap_or(0o644) & 0o777, bytes)
    };
    (0..zip::ZipArchive::new(Cursor::new(bytes)).unwrap().len()).map(entry).collect()
}

pub fn zip(entries: &Entries) -> Vec<u8> {
    let mut writer = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for (name, mode, bytes) in entries {
        writer.start_file(name, SimpleFileOptions::default().unix_permissions(*mode)).unwrap();
        writer.write_all(bytes).unwrap();
    }
    writer.finish().unwrap().into_inner()
}

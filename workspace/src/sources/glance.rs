//! What a file is, told from its text where that spares parsing it.

use tosca::{Limits, Unit};

#[derive(Default)]
pub struct Glance {
    pub is_tosca: bool,
    /// Its `profile:`.
    pub profile: Option<String>,
    /// It has `implements:`, which makes it a bundle even if it has no name.
    pub is_implementing: bool,
}

impl Glance {
    pub fn at(unit: &Unit, path: &str, limits: &Limits) -> Self {
        let Ok(bytes) = unit.read(path) else { return Self::default() };
        let (text, _) = tosca::yaml::decode(&bytes);
        let is_tosca = text.contains("tosca_definitions_version");
        if bytes.len() > limits.yaml_bytes {
            return Self { is_tosca, ..Self::default() };
        }
        let parsed = || unit.document(path, limits).ok();
        // Most profiles show their name in one line.
        let profile = || {
            let line = text.lines().find(|line| line.starts_with("profile:"));
            let yaml = line.map(|line| tosca::yaml::parse(line, limits, &mut Vec::new()));
            let name = yaml.as_ref().and_then(|yaml| yaml.root.get("profile")?.text());
            let name = name.filter(|name| !name.is_empty()).map(str::to_owned);
            name.or_else(|| parsed()?.profile.as_ref().map(ToString::to_string))
        };
        Self {
            is_tosca,
            profile: (is_tosca && text.contains("profile")).then(profile).flatten(),
            is_implementing: text.contains("implements:")
                && parsed().is_some_and(|file| tosca::bind::implemented_contract(&file).is_some()),
        }
    }
}

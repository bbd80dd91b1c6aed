use super::Reader;
use super::older::keys;
use crate::model::{Import, ImportTarget, Name};
use crate::yaml::Node;
use crate::{Code, Fault, Kind};

const KEYS: [&str; 4] = ["url", "profile", "repository", "namespace"];

impl Reader {
    pub(super) fn imports(&mut self, node: &Node) {
        for item in self.list(node) {
            self.expects_keys(item, self.keys(&KEYS, keys::IMPORT));
            // 1.x may give an import a name, which means nothing.
            let body = match item.entries() {
                [named]
                    if !self.is_v2()
                        && (named.value.is_map() || !keys::IMPORT.contains(&named.name())) =>
                {
                    &named.value
                }
                _ => item,
            };
            if let Some((target, namespace)) = self.import(body) {
                self.document.imports.push(Import { node: item.clone(), target, namespace });
            }
        }
    }

    fn import(&mut self, node: &Node) -> Option<(ImportTarget, Option<Name>)> {
        if !node.is_map() {
            return Some((
                ImportTarget::File { location: self.name(node)?, repository: None },
                None,
            ));
        }
        let faults = self.document.faults.len();
        let (mut location, mut profile, mut repository, mut namespace) = (None, None, None, None);
        for entry in node.entries() {
            match (entry.name(), self.is_v2()) {
                ("url", _) | ("file", false) => location = Some(self.name(&entry.value)?),
                ("profile", _) => profile = Some(self.name(&entry.value)?),
                ("repository", _) => repository = self.reference(&entry.value, Kind::Repository),
                ("namespace", _) | ("namespace_prefix", false) => {
                    namespace = self.name(&entry.value)
                }
                _ => self.other_key(entry, "an import", self.keys(&KEYS, keys::IMPORT)),
            }
        }
        let problem = match (location, profile) {
            (Some(location), None) => {
                return Some((ImportTarget::File { location, repository }, namespace));
            }
            (None, Some(profile)) if repository.is_none() => {
                return Some((ImportTarget::Profile(profile), namespace));
            }
            (None, Some(_)) => "a `profile` import cannot have a `repository`",
            (Some(_), Some(_)) => "an import has either `url` or `profile`, not both",
            // The key that stands in their place is reported already.
            (None, None) if self.document.faults.len() > faults => return None,
            (None, None) if self.is_v2() => "an import needs `url` or `profile`",
            (None, None) => "an import needs `file`",
        };
        self.report(Fault::new(Code::InvalidImport, node.span, problem));
        None
    }
}

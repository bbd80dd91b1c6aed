//! The names of types. Tools for 1.x keep one table for all files, and 2.0 sees only what a file imports.

use super::{Converter, listed};
use crate::builtin::BuiltinType;
use crate::program::Lookup;
use crate::upgrade::simple_profile;
use crate::yaml::Node;
use crate::{DefId, FileId, Kind, path};

/// What a type is named for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Use {
    /// Something is of that type, or derives from it.
    Exact,
    /// It only says what is accepted.
    Restriction,
}

impl Converter<'_, '_> {
    /// Respells the name under `key`, if there is one.
    pub(super) fn name_at(&mut self, owner: &mut Node, key: &str, kind: Kind, usage: Use) {
        owner.get_mut(key).into_iter().for_each(|node| self.name(node, kind, usage));
    }

    /// Respells a list of valid types, each of which is of one of `kinds`.
    pub(super) fn restrictions(&mut self, owner: &mut Node, key: &str, kinds: &[Kind]) {
        for node in listed(owner, key) {
            let kind = kinds.iter().find(|kind| self.resolve(node, **kind).is_some());
            self.name(node, *kind.unwrap_or(&kinds[0]), Use::Restriction);
        }
    }

    pub(super) fn resolve(&self, node: &Node, kind: Kind) -> Option<DefId> {
        self.program.resolve(self.file, kind, node.text()?)
    }

    pub(super) fn name(&mut self, node: &mut Node, kind: Kind, usage: Use) {
        let Some(written) = node.text() else { return };
        let spelled = match self.program.lookup(self.file, kind, written) {
            Lookup::Builtin(builtin) => self.builtin_name(builtin),
            Lookup::Found(id) if self.is_normative(id) => self.normative_name(id, usage),
            Lookup::Found(id) if self.is_v1 && !self.means(written, id) => self.defined_name(id),
            Lookup::Provided if self.is_v1 => {
                let reason = format!(
                    "a 1.x processor has `{written}` built in: import a 2.0 definition of it"
                );
                return self.ask(node.span, reason);
            }
            Lookup::Missing if !self.is_v1 => {
                simple_profile::name_of(kind, written).map(|name| self.in_profile(name))
            }
            _ => None,
        };
        if let Some(spelled) = spelled.filter(|spelled| spelled != written) {
            *node = node.with_text(&spelled);
        }
    }

    /// The 2.0 name of what 1.x calls `name` in this file.
    pub(super) fn implied_name(&mut self, kind: Kind, name: &str, usage: Use) -> Node {
        let mut node = Node::string(name);
        self.name(&mut node, kind, usage);
        node
    }

    pub(super) fn name_of(&mut self, id: DefId, usage: Use) -> Node {
        let name = match self.is_normative(id) {
            true => self.normative_name(id, usage),
            false => self.defined_name(id),
        };
        Node::string(name.as_deref().unwrap_or(&self.program.definition(id).name))
    }

    fn builtin_name(&mut self, builtin: BuiltinType) -> Option<String> {
        if !builtin.is_legacy() {
            return Some(builtin.name().to_owned());
        }
        let name = self.in_support(builtin.name())?;
        self.shared.builtins.insert(builtin.name());
        Some(name)
    }

    /// Whether `name` means `id` by the rules of 2.0.
    fn means(&self, name: &str, id: DefId) -> bool {
        self.program.lookup_qualified(self.file, self.program.kind(id), name) == Lookup::Found(id)
    }

    fn defined_name(&mut self, id: DefId) -> Option<String> {
        let (program, file) = (self.program, self.file);
        let (name, home) = (&program.definition(id).name, program.file_of(id));
        let prefixes = self.prefixes.get_or_insert_with(|| program.prefixes(file));
        let reached = prefixes.get(&home).map(|prefix| format!("{prefix}{name}"));
        if let Some(reached) = reached.filter(|reached| self.means(reached, id)) {
            return Some(reached);
        }
        let (from, to) = (self.places.of(file)?, self.places.of(home)?);
        // Without a namespace, a name that two files define would clash in some importer.
        let stem = path::file_name(&to).split('.').next().filter(|stem| !stem.is_empty());
        let namespace = self.brings_namesakes(home).then(|| stem.unwrap_or("types"));
        Some(self.import_as(("url", path::relative(&from, &to)), namespace) + name)
    }

    fn brings_namesakes(&self, file: FileId) -> bool {
        let program = self.program;
        program.scope(file).flat_map(|file| program.definitions_in(file)).any(|id| {
            let namesakes = program.named(program.kind(id), &program.definition(id).name);
            namesakes.iter().any(|other| *other != id && !self.is_normative(*other))
        })
    }
}

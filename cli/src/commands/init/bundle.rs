//! Binds each site that a bundle lacks to a new stub.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use indexmap::IndexMap;
use package::ReleaseId;
use tosca::bind::{Bindings, Locations, MemberPath, Site, SiteNames};
use tosca::yaml::{Entry, Node};
use tosca::{Blob, DefId, Kind, MemoryFiles, Program, UnitId, keys, path};

use super::stubs;
use crate::failure::{Failure, IoContext, Outcome};
use crate::output;

const PLUGIN_SOURCE: &str = "plugin/src/lib.rs";

#[derive(Clone, Copy, Default, PartialEq, Eq, clap::ValueEnum)]
pub enum Functions {
    /// A Python file for each, by the TOSCA community's convention
    #[default]
    Python,
    /// One Rust crate, which builds a Floria plugin
    Plugin,
}

#[derive(Clone, Copy, Default, PartialEq, Eq, clap::ValueEnum)]
pub enum Operations {
    #[default]
    Bash,
    Python,
}

/// An artifact type for scripts.
struct ScriptType {
    /// As the TOSCA community calls it.
    name: &'static str,
    /// For a bundle that must define it, so that it clashes with no contract's.
    own_name: &'static str,
    mime_type: &'static str,
    ending: &'static str,
}

const PYTHON: ScriptType = ScriptType {
    name: "Python",
    own_name: "BundlePython",
    mime_type: "text/x-python",
    ending: "py",
};
const BASH: ScriptType = ScriptType {
    name: "Bash",
    own_name: "BundleScript",
    mime_type: "application/x-sh",
    ending: "sh",
};

/// What the bundle binds already.
struct Bound {
    definition: DefId,
    member: MemberPath,
    location: String,
    node: Node,
}

/// New bindings, by the keys that lead to them. Adding to a YAML map copies it, so each gets all at once.
#[derive(Default)]
struct Additions<'s> {
    code: Option<Node>,
    below: IndexMap<&'s str, Self>,
}

impl<'s> Additions<'s> {
    fn bind(&mut self, site: &'s Site, code: Node) {
        let keys = site.bundle_keys().into_iter();
        keys.fold(self, |place, key| place.below.entry(key).or_default()).code = Some(code);
    }

    fn write(mut self, node: &mut Node) {
        if let Some(code) = self.code {
            node.set("implementation", code);
        }
        if self.below.is_empty() {
            return;
        }
        node.edit_entries(|entries| {
            for entry in entries.iter_mut() {
                if let Some(below) = self.below.shift_remove(entry.name()) {
                    below.write(&mut entry.value);
                }
            }
            for (key, below) in self.below {
                below.write(&mut entries.push_mut(Entry::new(key, Node::default())).value);
            }
        });
    }
}

pub struct Scaffold<'p> {
    /// Its root is the bundle, or for a new bundle the contract. Either spells names as the bundle does.
    program: &'p Program,
    contract: UnitId,
    folder: &'p Path,
    bound: Vec<Bound>,
    root: Node,
    files: MemoryFiles,
    /// How the bundle spells the artifact type of each kind of script.
    script_types: BTreeMap<&'static str, String>,
}

fn map<const N: usize>(entries: [(&str, Node); N]) -> Node {
    Node::map(entries.map(|(key, value)| Entry::new(key, value)))
}

impl<'p> Scaffold<'p> {
    pub fn new(contract: &'p Program, root: Node, folder: &'p Path) -> Self {
        let (bound, files, script_types) = Default::default();
        Self {
            program: contract,
            contract: contract.root_unit(),
            folder,
            bound,
            root,
            files,
            script_types,
        }
    }

    pub fn within(bundle: &'p Program, contract: &ReleaseId, folder: &'p Path) -> Outcome<Self> {
        let is_contract =
            |unit: &UnitId| ReleaseId::of_unit(bundle.unit(*unit)).as_ref() == Some(contract);
        let unit = bundle.units().find(is_contract).ok_or_else(|| {
            Failure::input(format!(
                "`{}` does not import {contract}",
                bundle.file_name(bundle.root())
            ))
            .hint(format!("put `- profile: {contract}` under its `imports`, and run this again"))
        })?;
        let bindings = Bindings::of(bundle);
        let locations = Locations::new(bundle, &bindings);
        let bound =
            bindings.all.iter().filter(|each| each.file == bundle.root()).map(|each| Bound {
                definition: each.definition,
                member: each.member.clone(),
                location: locations.of(each).map(|(_, name)| name.to_string()).unwrap_or_default(),
                node: each.bound.node().clone(),
            });
        let root = bundle.document(bundle.root()).yaml.root.clone();
        Ok(Self { contract: unit, bound: bound.collect(), ..Self::new(bundle, root, folder) })
    }

    fn bound_with(&self, is_operation: bool, ending: &str) -> Option<&Bound> {
        let mut code =
            self.bound.iter().filter(|each| !matches!(each.member, MemberPath::Artifact(_)));
        code.find(|each| {
            each.member.is_operation() == is_operation && path::extension(&each.location) == ending
        })
    }

    /// How the bundle has written its functions so far.
    pub fn functions(&self) -> Option<Functions> {
        let plugin = self.bound_with(false, "wasm").map(|_| Functions::Plugin);
        plugin.or(self.bound_with(false, "py").map(|_| Functions::Python))
    }

    pub fn operations(&self) -> Option<Operations> {
        self.bound_with(true, "py").map(|_| Operations::Python)
    }

    /// Gives how many of `sites` were not bound before.
    pub fn bind(
        &mut self,
        sites: BTreeSet<Site>,
        functions: Functions,
        operations: Operations,
    ) -> Outcome<usize> {
        let (program, names) = (self.program, SiteNames::new(self.program));
        let prefixes = program.prefixes(program.root());
        let bound: BTreeSet<_> =
            self.bound.iter().map(|each| (each.definition, each.member.clone())).collect();
        let partly_bound: BTreeSet<DefId> = bound.iter().map(|(id, _)| *id).collect();
        let mut missing: BTreeMap<DefId, Vec<Site>> = BTreeMap::new();
        for site in sites {
            let Some(id) = names.definition(self.contract, &site) else { continue };
            let spelt = program.spell(program.root(), &prefixes, id);
            if let Some(definition) = spelt.filter(|_| !bound.contains(&(id, site.member.clone())))
            {
                missing.entry(id).or_default().push(Site { definition, ..site });
            }
        }
        let mut added = Additions::default();
        for (&id, sites) in &missing {
            if program.kind(id) != Kind::Function {
                sites.iter().for_each(|site| added.bind(site, self.operation(site, operations)));
                continue;
            }
            let code = match functions {
                Functions::Python => self.python_function(id, partly_bound.contains(&id)),
                Functions::Plugin => self.plugin_function(id)?,
            };
            sites.iter().for_each(|site| added.bind(site, code.clone()));
        }
        added.write(self.root.get_or_insert("implementations"));
        Ok(missing.values().map(Vec::len).sum())
    }

    /// The bundle's entry, and the other files to write.
    pub fn finish(self) -> (Node, MemoryFiles) {
        (self.root, self.files)
    }

    fn operation(&mut self, site: &Site, kind: Operations) -> Node {
        let (script, text) = match kind {
            Operations::Bash => (&BASH, stubs::bash_operation(&site.title())),
            Operations::Python => (&PYTHON, stubs::python_operation(&site.title())),
        };
        let stub = Blob { bytes: text.into(), executable: true };
        self.script(script, ("operations", &site.title()), stub, false)
    }

    fn python_function(&mut self, id: DefId, needs_new_file: bool) -> Node {
        let stub = Blob::new(stubs::python_function(self.program, id));
        self.script(&PYTHON, ("functions", &self.program.definition(id).name), stub, needs_new_file)
    }

    /// A file that has the stub's name already is the user's own code, and is bound as it is.
    fn script(
        &mut self,
        script: &ScriptType,
        (folder, name): (&str, &str),
        stub: Blob,
        needs_new_file: bool,
    ) -> Node {
        let is_odd = |letter: char| !letter.is_alphanumeric() && !"-_.".contains(letter);
        let stem = name.to_lowercase().replace(is_odd, "_");
        let numbered = |number: usize| {
            let suffix = if number == 1 { String::new() } else { format!("_{number}") };
            tosca::portable::path(&format!("{folder}/{stem}{suffix}.{}", script.ending))
                .into_owned()
        };
        let is_there = |path: &String| self.folder.join(path).symlink_metadata().is_ok();
        let is_taken =
            |path: &String| self.files.0.contains_key(path) || needs_new_file && is_there(path);
        let file = (1..).map(numbered).find(|path| !is_taken(path)).unwrap_or_default();
        if !is_there(&file) {
            self.files.0.insert(file.clone(), stub);
        }
        if !self.script_types.contains_key(script.name) {
            let spelt = self.artifact_type(script);
            self.script_types.insert(script.name, spelt);
        }
        let type_name = Node::string(&self.script_types[script.name]);
        map([("primary", map([("type", type_name), ("file", Node::string(&file))]))])
    }

    /// A processor knows the community's types, so those are used if the contract has them.
    fn artifact_type(&mut self, script: &ScriptType) -> String {
        let program = self.program;
        let prefixes = program.prefixes(program.root());
        let mut suitable = program.definitions().filter(|id| {
            program.kind(*id) == Kind::Artifact
                && [script.name, script.own_name].contains(&&*program.definition(*id).name)
                && program.types().of(*id).properties.wanting().next().is_none()
        });
        suitable.find_map(|id| program.spell(program.root(), &prefixes, id)).unwrap_or_else(|| {
            let endings = Node::list([Node::string(script.ending)]);
            let definition =
                map([("mime_type", Node::string(script.mime_type)), ("file_ext", endings)]);
            self.root.get_or_insert("artifact_types").set(script.own_name, definition);
            script.own_name.to_owned()
        })
    }

    fn plugin_function(&mut self, id: DefId) -> Outcome<Node> {
        let contract = self.program.unit_name(self.contract);
        let prefix = contract.split(':').next().unwrap_or_default();
        let existing = self.bound_with(false, "wasm").map(|each| each.node.clone());
        let on_disk = self.folder.join(PLUGIN_SOURCE);
        let source = match self.files.0.get(PLUGIN_SOURCE) {
            Some(blob) => String::from_utf8_lossy(&blob.bytes).into_owned(),
            None if on_disk.exists() => {
                std::fs::read_to_string(&on_disk).cannot("read", &on_disk)?
            }
            None if existing.is_some() => String::new(),
            None => {
                let beside =
                    stubs::PLUGIN_FILES.iter().filter(|(path, _)| !self.folder.join(path).exists());
                beside.for_each(|(path, text)| self.files.write(path, *text));
                stubs::plugin(&contract, prefix)
            }
        };
        match stubs::with_plugin_function(&source, self.program, id) {
            Some(source) => self.files.write(PLUGIN_SOURCE, source),
            None => output::warning(format_args!(
                "add `{}` to the plugin yourself: there is no `impl_dispatcher!` in `{}`",
                self.program.definition(id).name,
                on_disk.display()
            )),
        }
        Ok(existing.unwrap_or_else(|| {
            let provided = self.root.get_or_insert("metadata").get_or_insert(keys::PROVIDED);
            let (plugin, lone) = (Node::string("_Plugin"), provided.text().map(Node::string));
            provided.edit_items(|items| {
                items.extend(lone);
                items.extend((!items.contains(&plugin)).then(|| plugin.clone()));
            });
            let properties = map([("floria-prefix", Node::string(prefix))]);
            map([(
                "primary",
                map([
                    ("type", plugin),
                    ("file", Node::string("plugin.wasm")),
                    ("properties", properties),
                ]),
            )])
        }))
    }
}

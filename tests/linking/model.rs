//! What a file means, as text in which no name of a definition and no path counts.
//!
//! A definition is a number, given in the order in which it is reached, and a path is its file's content.

use std::collections::BTreeMap;
use std::fmt::Write;
use std::path::Path;
use std::sync::Arc;

use tosca::bind::{Bindings, Locations};
use tosca::check::{Analysis, Referent};
use tosca::effective::{EffectiveInterface, Properties, Sourced, Table, TypeRef, Typing};
use tosca::model::{Artifact, ArtifactUse, Expr, Implementation, Name, Template};
use tosca::{
    DefId, FileId, Kind, LoadOptions, MemoryFiles, Origin, Program, Resolver, Unavailable, Unit,
};

use crate::support::profiles::unzip;

pub fn read_folder(root: &Path) -> MemoryFiles {
    let (mut files, mut pending) = (MemoryFiles::default(), vec![root.to_owned()]);
    while let Some(path) = pending.pop() {
        match std::fs::read_dir(&path) {
            Ok(entries) => pending.extend(entries.map(|entry| entry.unwrap().path())),
            Err(_) => files.write(
                path.strip_prefix(root).unwrap().to_str().unwrap(),
                std::fs::read(&path).unwrap(),
            ),
        }
    }
    files
}

pub fn read_csar(path: &Path) -> MemoryFiles {
    unzip(&std::fs::read(path).unwrap()).into_iter().map(|(name, _, bytes)| (name, bytes)).collect()
}

pub fn unit(files: MemoryFiles, entry: &str) -> Arc<Unit> {
    Arc::new(Unit::new(Origin::Sources, "", entry, Arc::new(files)))
}

/// Profiles by `NAME:VERSION`.
#[derive(Default)]
pub struct Profiles(pub BTreeMap<String, Arc<Unit>>);

impl Profiles {
    /// Adds the profile whose `profile.yaml` is among `files`, if there is one.
    pub fn add(&mut self, files: MemoryFiles) {
        let unit = unit(files, "profile.yaml");
        let entry = unit.files.read("profile.yaml").unwrap_or_default();
        let name = tosca::Document::parse(entry, &Default::default()).profile;
        self.0.extend(name.map(|name| (name.to_string(), unit)));
    }

    pub fn load(&self, root: &Arc<Unit>) -> Program {
        Program::load(root, &[], self, &LoadOptions::default())
    }
}

impl Resolver for Profiles {
    fn profiles(&self, names: &[&str]) -> Vec<Result<Arc<Unit>, Unavailable>> {
        let find = |name: &&str| {
            let mut all = self.0.iter();
            let found = all.find(|(id, _)| id == name || id.split(':').next() == Some(name));
            Ok(found.unwrap_or_else(|| panic!("no profile {name}")).1.clone())
        };
        names.iter().map(find).collect()
    }
}

struct Writer<'p> {
    program: &'p Program,
    analysis: Analysis,
    locations: Locations<'p>,
    reached: Vec<DefId>,
    has_data_types: bool,
    text: String,
}

/// The root's template, the definitions that it calls `names`, and all that those lead to.
///
/// Where a flat file rewrites tolerated forms, its data types and calls are new: leave out `has_data_types`.
pub fn meaning(program: &Program, names: &[(Kind, String)], has_data_types: bool) -> String {
    let (analysis, locations) =
        (tosca::check::analyze(program, None), Locations::new(program, &Bindings::default()));
    let mut writer = Writer {
        program,
        analysis,
        locations,
        reached: Vec::new(),
        has_data_types,
        text: String::new(),
    };
    for (kind, name) in names {
        writer.definition(Some(
            program.resolve(program.root(), *kind, name).unwrap_or_else(|| panic!("no {name}")),
        ));
    }
    if let Some(service) = &program.document(program.root()).service {
        let sections = [
            (Kind::Node, &service.nodes),
            (Kind::Relationship, &service.relationships),
            (Kind::Group, &service.groups),
            (Kind::Policy, &service.policies),
        ];
        for (kind, templates) in sections {
            templates.values().for_each(|template| writer.template(kind, template));
        }
    }
    let mut next = 0;
    while let Some(id) = writer.reached.get(next).copied() {
        writer.line(&format!("definition {next}"));
        writer.effective(id);
        next += 1;
    }
    writer.text
}

impl Writer<'_> {
    fn word(&mut self, word: impl std::fmt::Debug) {
        write!(self.text, " {word:?}").unwrap();
    }

    fn line(&mut self, name: &str) {
        write!(self.text, "\n{name}:").unwrap();
    }

    fn definition(&mut self, id: Option<DefId>) {
        let number = id.map(|id| {
            self.reached.iter().position(|each| *each == id).unwrap_or_else(|| {
                self.reached.push(id);
                self.reached.len() - 1
            })
        });
        self.word(number);
    }

    fn of(&mut self, of: TypeRef) {
        match of {
            TypeRef::Defined(id) => self.definition(Some(id)),
            other => self.word(other),
        }
    }

    /// A name in the template, which may be a type's, a template's or a capability's.
    fn referent(&mut self, kind: Kind, name: Option<&Name>) {
        let (root, Some(name)) = (self.program.root(), name) else { return };
        match self.analysis.referent(root, name.span) {
            Some(Referent::Definition(id)) => self.definition(Some(id)),
            Some(Referent::Template { kind, .. }) => self.word((kind, &**name)),
            Some(_) => self.word(("member", &**name)),
            None => self.definition(self.program.resolve(root, kind, name)),
        }
    }

    fn template(&mut self, kind: Kind, template: &Template) {
        let root = self.program.root();
        self.line(&template.name);
        self.referent(kind, template.type_name.as_ref());
        for property in template.properties.values() {
            self.line(&property.name);
            property.value.iter().for_each(|value| self.value(root, value));
        }
        for assignment in &template.requirements {
            self.line(&assignment.name);
            self.referent(Kind::Node, assignment.node.as_ref());
            self.referent(Kind::Capability, assignment.capability.as_ref());
            assignment
                .relationship
                .iter()
                .for_each(|each| self.referent(Kind::Relationship, each.type_name.as_ref()));
        }
        template.artifacts.values().for_each(|artifact| self.artifact(root, artifact));
    }

    fn value(&mut self, file: FileId, value: &Expr) {
        match value.call() {
            Some(_) if !self.has_data_types => return,
            Some(call) => match self.program.resolve(file, Kind::Function, &call.name) {
                Some(id) => self.definition(Some(id)),
                None => self.word(&*call.name),
            },
            None if value.as_bool().is_some() => self.word(value.as_bool()),
            None => self.word((value.describe(), value.text())),
        }
        value.children().for_each(|child| self.value(file, child));
    }

    fn location(&mut self, file: FileId, name: &Name) {
        let path = self.locations.find(file, name);
        let read = |path: String| {
            self.program.unit_of(file).files.read(&path).map(package::Digest::of).ok()
        };
        match path.map(read) {
            Some(content) => self.word(content),
            None => self.word(&**name),
        }
    }

    fn artifact(&mut self, file: FileId, artifact: &Artifact) {
        self.line(&artifact.name);
        self.definition(
            artifact
                .type_name
                .as_ref()
                .and_then(|name| self.program.resolve(file, Kind::Artifact, name)),
        );
        artifact.file.iter().for_each(|name| self.location(file, name));
    }

    fn implementation(&mut self, file: FileId, implementation: &Implementation) {
        for each in implementation.uses() {
            match each {
                ArtifactUse::Bare(name) => self.location(file, name),
                ArtifactUse::Inline(artifact) => self.artifact(file, artifact),
            }
        }
    }

    fn typing(&mut self, typing: &Typing) {
        if self.has_data_types {
            self.of(typing.of);
            typing.key.iter().chain(&typing.entry).for_each(|inner| self.typing(inner));
            typing.clauses.iter().for_each(|clause| self.value(clause.source.file, &clause.value));
        }
    }

    fn members<T: tosca::effective::Refinable>(
        &mut self,
        table: &Table<T>,
        write: impl Fn(&mut Self, &tosca::effective::Member<T>),
    ) {
        let mut members = table.members();
        members.sort_by_key(|member| &member.name);
        for member in members {
            self.line(&member.name);
            write(self, member);
        }
    }

    fn properties(&mut self, table: &Properties) {
        self.members(table, |writer, property| {
            writer.word((property.is_required, property.value.is_some()));
            writer.typing(&property.typing);
            property
                .preset()
                .iter()
                .for_each(|preset| writer.value(preset.source.file, &preset.value));
        });
    }

    fn interface(&mut self, interface: &EffectiveInterface) {
        self.of(interface.of);
        self.properties(&interface.inputs);
        for operations in [&interface.operations, &interface.notifications] {
            self.members(operations, |writer, operation| {
                writer.properties(&operation.inputs);
                if let Some(Sourced { source, value }) = operation.implementation.as_deref() {
                    writer.implementation(source.file, value);
                }
            });
        }
    }

    fn effective(&mut self, id: DefId) {
        let (program, of) = (self.program, self.program.types().of(id));
        self.word((program.kind(id), program.definition(id).description()));
        self.definition(program.parent_type(id));
        self.properties(&of.properties);
        self.properties(&of.attributes);
        of.typing.iter().for_each(|typing| self.typing(typing));
        self.members(&of.capabilities, |writer, capability| {
            writer.of(capability.of);
            writer.properties(&capability.properties);
        });
        self.members(&of.requirements, |writer, each| {
            [each.capability, each.node, each.relationship]
                .into_iter()
                .for_each(|of| writer.of(of));
            writer.word(each.count);
            writer.members(&each.interfaces, |writer, interface| writer.interface(interface));
        });
        self.members(&of.interfaces, |writer, interface| writer.interface(interface));
        of.interface.iter().for_each(|interface| self.interface(interface));
        self.members(&of.artifacts, |writer, each| {
            writer.artifact(each.declaration.source.file, each)
        });
        let lists = [
            &of.applies_to,
            &of.source_types,
            &of.target_types,
            &of.capability_types,
            &of.relationship_types,
        ];
        lists
            .into_iter()
            .flatten()
            .flat_map(|list| &list.types)
            .for_each(|id| self.definition(*id));
        for (written, effective) in program.definition(id).signatures.iter().zip(&of.signatures) {
            self.line("signature");
            effective
                .arguments
                .iter()
                .chain(&effective.result)
                .for_each(|typing| self.typing(typing));
            written
                .implementation
                .iter()
                .for_each(|code| self.implementation(program.file_of(id), code));
        }
    }
}

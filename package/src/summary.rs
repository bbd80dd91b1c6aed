//! What a release's content says of it. A registry works this out itself, once, at publishing.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};
use tosca::bind::{Bindings, Locations, MemberPath, Runtime, Site, SiteNames, signature_keys};
use tosca::{Kind, Program};
use utoipa::ToSchema;

use crate::{Dependency, Digest, PackageKind, PackageName, Processor, Release, ReleaseId, Version};

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct Summary {
    pub name: PackageName,
    pub version: Version,
    pub kind: PackageKind,
    pub digest: Digest,
    pub entry: String,
    pub processor: Option<Processor>,
    /// The start of the entry file's description.
    pub description: String,
    pub dependencies: Vec<Dependency>,
    /// The signatures of a contract's functions.
    pub signatures: Vec<SignatureInfo>,
    /// What a bundle binds.
    pub bindings: Vec<BindingInfo>,
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct SignatureInfo {
    #[schema(value_type = String)]
    pub site: Site,
    pub name: Option<String>,
    /// Such as `(float, list<float>)`.
    pub arguments: String,
    pub result: Option<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct BindingInfo {
    pub contract: ReleaseId,
    #[schema(value_type = String)]
    pub site: Site,
    /// `file`, `builtin`, `http` or `fission`. Absent if the binding has no location that we can run.
    #[schema(value_type = Option<String>)]
    pub runtime: Option<Runtime>,
    /// A path in the bundle, or an address.
    pub location: String,
    /// Of the file, if it is in this bundle.
    pub digest: Option<Digest>,
}

impl Summary {
    /// `program` has `release` as its root.
    pub fn new(release: &Release, program: &Program) -> Self {
        const LONGEST_DESCRIPTION: usize = 300;
        let manifest = &release.manifest;
        let words: Vec<&str> = program
            .document(program.root())
            .description()
            .unwrap_or_default()
            .split_whitespace()
            .collect();
        let mut description = words.join(" ").replace('\0', "");
        if description.len() > LONGEST_DESCRIPTION {
            description.truncate(description.floor_char_boundary(LONGEST_DESCRIPTION));
            description.push('…');
        }
        Self {
            name: manifest.name.clone(),
            version: manifest.version.clone(),
            kind: manifest.kind,
            digest: release.digest,
            entry: manifest.entry.clone(),
            processor: manifest.processor.clone(),
            description,
            dependencies: manifest.dependencies.clone(),
            signatures: signatures(program),
            bindings: bindings(release, program),
        }
    }

    pub fn id(&self) -> ReleaseId {
        ReleaseId { name: self.name.clone(), version: self.version.clone() }
    }

    /// The sites of `contract` that this bundle binds.
    pub fn sites<'s>(&'s self, contract: &'s ReleaseId) -> impl Iterator<Item = &'s Site> {
        self.bindings
            .iter()
            .filter(move |binding| binding.contract == *contract)
            .map(|binding| &binding.site)
    }

    /// The sites of `contract` that both bundles bind.
    pub fn overlap<'s>(&'s self, other: &'s Self, contract: &'s ReleaseId) -> Vec<&'s Site> {
        let own: BTreeSet<&Site> = self.sites(contract).collect();
        other.sites(contract).filter(|site| own.contains(site)).collect()
    }
}

fn signatures(program: &Program) -> Vec<SignatureInfo> {
    let mut names = SiteNames::new(program);
    let functions = program
        .definitions_of(program.root_unit())
        .filter(|id| program.kind(*id) == Kind::Function);
    let all = functions.flat_map(|id| {
        let function = program.definition(id);
        function.signatures.iter().zip(signature_keys(function)).map(move |each| (id, each))
    });
    all.filter_map(|(id, (signature, key))| {
        Some(SignatureInfo {
            site: names.site(id, MemberPath::Signature(key))?,
            name: signature.name.as_ref().map(ToString::to_string),
            arguments: signature.argument_types(),
            result: signature.result.as_ref().map(|result| result.notation()),
        })
    })
    .collect()
}

fn bindings(release: &Release, program: &Program) -> Vec<BindingInfo> {
    if release.manifest.kind != PackageKind::Bundle {
        return Vec::new();
    }
    let bindings = Bindings::of(program);
    let locations = Locations::new(program, &bindings);
    let mut names = SiteNames::new(program);
    let own = bindings.all.iter().filter(|binding| binding.file == program.root());
    own.filter_map(|binding| {
        let written = locations.of(binding);
        let path = written
            .filter(|(file, _)| *file == binding.file)
            .and_then(|(file, name)| locations.find(file, name));
        Some(BindingInfo {
            contract: ReleaseId::of_unit(program.unit(program.home(binding.definition)))?,
            site: names.site(binding.definition, binding.member.clone())?,
            runtime: written.and_then(|(_, name)| Runtime::of(name).ok()),
            digest: path
                .as_ref()
                .and_then(|path| release.manifest.files.get(path))
                .map(|record| record.sha256),
            location: path.or(written.map(|(_, name)| name.to_string())).unwrap_or_default(),
        })
    })
    .collect()
}

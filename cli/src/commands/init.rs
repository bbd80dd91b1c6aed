use std::collections::BTreeSet;
use std::path::PathBuf;

use package::meta::Meta;
use package::{Digest, Manifest, PackageName, Processor, Query, ReleaseId};
use tosca::bind::{MemberPath, Site, SiteNames, operations_of, signature_keys, unbound_sites};
use tosca::yaml::{self, Entry, Node};
use tosca::{Blob, DefId, Dialect, MemoryFiles, Program};
use workspace::{Linking, Mode, Options, Target};

use crate::failure::{Failure, IoContext, Outcome};
use crate::options::{Global, Identity, Imports};
use crate::outdir::{self, Existing};
use crate::output;

const ENTRY: &str = "profile.yaml";
const STUB: &str = "#!/bin/sh\necho \"$0 is not written yet\" >&2\nexit 1\n";

#[derive(clap::Args)]
#[command(after_help = "Example:\n  toscapkg init com.example.shop
  toscapkg init text-acme --implements com.example.text:1.0 --processor acme")]
pub struct Init {
    /// The new folder. Its name is the profile's, unless --name is given
    dir: PathBuf,
    /// Start a bundle for this contract
    #[arg(long, value_name = "NAME:VERSION", requires = "processor")]
    implements: Option<Query>,
    /// The bundle's processor
    #[arg(long, value_name = "P", requires = "implements")]
    processor: Option<Processor>,
    /// The name [default: the folder's; for a bundle, CONTRACT.PROCESSOR]
    #[arg(long)]
    name: Option<PackageName>,
    /// The version [default: 1.0; for a bundle, the contract's]
    #[arg(long)]
    version: Option<package::Version>,
    #[command(flatten)]
    imports: Imports,
}

impl Init {
    pub fn run(self, global: &Global) -> Outcome {
        let (id, mut files) = match self.implements.clone().zip(self.processor.as_ref()) {
            Some((contract, processor)) => self.bundle(global, contract, processor)?,
            None => self.contract()?,
        };
        files.write(
            "TOSCA.meta",
            Meta { entry: Some(ENTRY.to_owned()), ..Meta::default() }.render(Dialect::V2_0),
        );
        if self.dir.join("README.md").exists() {
            files.0.remove("README.md");
        }
        outdir::write(&self.dir, files, Existing::Keep)?;
        let dir = self.dir.display();
        output::status("Created", format_args!("{id} in {dir}"));
        output::hint(format_args!(
            "edit it, then run `toscapkg check {dir}` and `toscapkg publish {dir}`"
        ));
        global.format.print(
            &serde_json::json!({"name": id.name, "version": id.version, "path": dir.to_string()}),
            |_| {},
        );
        Ok(())
    }

    fn contract(&self) -> Outcome<(ReleaseId, MemoryFiles)> {
        let folder = std::path::absolute(&self.dir).cannot("find", &self.dir)?;
        let of_folder = || {
            folder
                .file_name()
                .unwrap_or_default()
                .to_string_lossy()
                .replace(' ', "-")
                .parse::<PackageName>()
        };
        let name = self
            .name
            .clone()
            .map_or_else(of_folder, Ok)
            .map_err(|error| Failure::from(error).hint("pass `--name`"))?;
        let id =
            ReleaseId { name, version: self.version.clone().map_or_else(|| "1.0".parse(), Ok)? };
        let profile = include_str!("../../../templates/init/profile.yaml")
            .replace("NAME:VERSION", &id.to_string());
        let readme = format!(
            "# {}\n\nSay here what these types are for. The registry shows this on the profile's page.\n",
            id.name
        );
        Ok((id, MemoryFiles::from_iter([(ENTRY, profile), ("README.md", readme)])))
    }

    fn bundle(
        &self,
        global: &Global,
        query: Query,
        processor: &Processor,
    ) -> Outcome<(ReleaseId, MemoryFiles)> {
        if processor.is_portable() {
            return Err(Failure::usage("`portable` is reserved: it has no implementations"));
        }
        let linking = Linking { processor_may_be_new: true, ..Linking::new(processor.clone()) };
        let options = Options { linking, ..self.imports.options(global, Mode::Link)? };
        let workspace = self.imports.open(&[], &Identity::default(), options)?;
        let unit = workspace.unit(&Target::Published(query.clone()))?;
        let program = workspace.load(&unit)?;
        let contract = ReleaseId::of_unit(&unit)
            .filter(|_| package::describe::kind(&program) == package::PackageKind::Contract);
        let contract =
            contract.ok_or_else(|| Failure::input(format!("`{query}` is not a contract")))?;
        let download = workspace.downloaded(&query);
        let sites = sites(
            &program,
            download
                .iter()
                .flat_map(|download| &download.record.bound_elsewhere)
                .map(|each| each.site.clone()),
        );
        if sites.is_empty() {
            return Err(Failure::input(format!(
                "{contract} has no function or operation to implement"
            )));
        }
        let name = self.name.clone().map_or_else(|| contract.name.bundle(processor), Ok)?;
        let id = ReleaseId {
            name,
            version: self.version.clone().unwrap_or_else(|| contract.version.clone()),
        };
        let mut files = MemoryFiles::default();
        let mut implementations = Node::map([]);
        for site in &sites {
            let path = tosca::portable::path(&stub_path(site)).into_owned();
            let primary = Node::map([
                Entry::new("type", Node::string("BundleScript")),
                Entry::new("file", Node::string(&path)),
            ]);
            let place = site
                .bundle_keys()
                .iter()
                .fold(&mut implementations, |node, key| node.get_or_insert(key));
            place.get_or_insert("implementation").set("primary", primary);
            files.0.insert(path, Blob { bytes: STUB.into(), executable: true });
        }
        let head = include_str!("../../../templates/init/bundle.yaml")
            .replace("NAME:VERSION", &id.to_string());
        let head = head.replace("PROCESSOR", processor).replace("CONTRACT", &contract.to_string());
        files.write(
            ENTRY,
            head + &yaml::emit(&Node::map([Entry::new("implementations", implementations)])),
        );
        Ok((id, files))
    }
}

/// A script that is still as `init` wrote it counts as bound, and fails when it is deployed.
pub fn warn_of_stubs(manifest: &Manifest) {
    let stub = Digest::of(STUB);
    for (path, _) in manifest.files.iter().filter(|(_, file)| file.sha256 == stub) {
        output::warning(format_args!("`{path}` is not written yet, and will fail when it runs"));
    }
}

/// Every signature, and every operation that needs an implementation or that a type writes out.
fn sites(program: &Program, bound_elsewhere: impl Iterator<Item = Site>) -> BTreeSet<Site> {
    let listed = unbound_sites(program.document(program.root()));
    let mut sites: BTreeSet<Site> = listed.chain(bound_elsewhere).collect();
    let says_which = !sites.is_empty();
    let mut names = SiteNames::new(program);
    for id in program.definitions_of(program.root_unit()) {
        let definition = program.definition(id);
        let signatures = signature_keys(definition).into_iter().map(MemberPath::Signature);
        let operations = if says_which || definition.interface.is_some() {
            Vec::new()
        } else {
            likely_operations(program, id)
        };
        sites.extend(signatures.chain(operations).filter_map(|member| names.site(id, member)));
    }
    sites
}

/// Those that the type writes out, and all of an interface that it only names.
fn likely_operations(program: &Program, id: DefId) -> Vec<MemberPath> {
    let definition = program.definition(id);
    let mut members: Vec<MemberPath> =
        operations_of(definition).map(|(member, _)| member).collect();
    let only_named = definition
        .interfaces
        .values()
        .filter(|interface| interface.operations.is_empty() && interface.notifications.is_empty());
    let interfaces = &program.types().of(id).interfaces;
    for interface in only_named.filter_map(|interface| interfaces.get(&interface.name)) {
        for (is_notification, table) in
            [(false, &interface.operations), (true, &interface.notifications)]
        {
            members.extend(table.names().map(|name| MemberPath::Operation {
                requirement: None,
                interface: Some(interface.name.clone()),
                is_notification,
                name: name.into(),
            }));
        }
    }
    members
}

fn stub_path(site: &Site) -> String {
    let safe = |text: &str| {
        text.to_lowercase()
            .replace(|letter: char| !letter.is_alphanumeric() && !"-_.".contains(letter), "_")
    };
    match site.member {
        MemberPath::Signature(_) => format!("functions/{}.sh", safe(&site.definition)),
        _ => format!("operations/{}.sh", safe(&site.title())),
    }
}

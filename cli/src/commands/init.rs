mod bundle;
mod sites;
mod stubs;

use std::path::PathBuf;

use package::meta::Meta;
use package::{PackageKind, PackageName, Processor, Query, ReleaseId};
use tosca::yaml::{self, Node};
use tosca::{Dialect, Limits, MemoryFiles, Program};
use workspace::{Linking, Mode, Options, Target, Workspace};

use crate::failure::{Failure, IoContext, Outcome};
use crate::options::{Global, Identity, Imports};
use crate::outdir::{self, Existing};
use crate::output::{self, count};
use bundle::{Functions, Operations, Scaffold};

const ENTRY: &str = "profile.yaml";

#[derive(clap::Args)]
#[command(after_help = "Example:\n  toscapkg init com.example.shop
  toscapkg init text-acme --implements com.example.text:1.0 --processor acme")]
pub struct Init {
    /// The new folder, or a bundle to add to. Its name is the profile's, unless --name is given
    dir: PathBuf,
    /// Start a bundle for this contract, or add what it lacks
    #[arg(long, value_name = "NAME:VERSION", requires = "processor")]
    implements: Option<Query>,
    /// The bundle's processor
    #[arg(long, value_name = "P", requires = "implements")]
    processor: Option<Processor>,
    /// How functions are written [default: as the bundle has them; plugin for puccini, or else python]
    #[arg(long, value_name = "KIND", requires = "implements")]
    functions: Option<Functions>,
    /// How operations are written [default: as the bundle has them, or else bash]
    #[arg(long, value_name = "KIND", requires = "implements")]
    operations: Option<Operations>,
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
        let dir = self.dir.display();
        let (name, version) = match self.implements.clone().zip(self.processor.as_ref()) {
            Some((contract, processor)) => self.bundle(global, contract, processor)?,
            None => {
                let (id, files) = self.contract()?;
                self.create(&id, files)?;
                output::hint(format_args!(
                    "edit it, then run `toscapkg check {dir}` and `toscapkg publish {dir}`"
                ));
                (id.name.to_string(), Some(id.version.to_string()))
            }
        };
        let created =
            serde_json::json!({"name": name, "version": version, "path": dir.to_string()});
        global.format.print(&created, |_| {});
        Ok(())
    }

    fn create(&self, id: &ReleaseId, mut files: MemoryFiles) -> Outcome {
        files.write(
            "TOSCA.meta",
            Meta { entry: Some(ENTRY.to_owned()), ..Meta::default() }.render(Dialect::V2_0),
        );
        if self.dir.join("README.md").exists() {
            files.0.remove("README.md");
        }
        outdir::write(&self.dir, files, Existing::Keep)?;
        output::status("Created", format_args!("{id} in {}", self.dir.display()));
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

    fn open(
        &self,
        global: &Global,
        processor: &Processor,
        paths: &[PathBuf],
    ) -> Outcome<Workspace> {
        let linking = Linking { processor_may_be_new: true, ..Linking::new(processor.clone()) };
        let options = Options { linking, ..self.imports.options(global, Mode::Link)? };
        self.imports.open(paths, &Identity::default(), options)
    }

    /// The bundle that the folder has already, if it has one.
    fn existing(&self, global: &Global, processor: &Processor) -> Outcome<Option<Program>> {
        let markers = [ENTRY, "TOSCA.meta", "TOSCA-Metadata", "toscapkg.toml"];
        if self.imports.entry.is_none() && !markers.iter().any(|name| self.dir.join(name).exists())
        {
            return Ok(None);
        }
        let workspace = self.open(global, processor, std::slice::from_ref(&self.dir))?;
        let program = workspace.load(&workspace.sources.only_subject()?.unit)?;
        let entry = program.document(program.root());
        let declared = package::describe::declared_processor(entry)?;
        if entry.is_readable
            && (entry.yaml.root.get("implementations").is_none()
                || declared.as_ref() != Some(processor))
        {
            let file = program.file_name(program.root());
            let message =
                format!("`{file}` is there already, and has no `implementations` for {processor}");
            return Err(Failure::input(message).hint("choose another folder"));
        }
        tosca::check::validate(&program).map(drop)?;
        Ok(Some(program))
    }

    /// Gives the bundle's name and version.
    fn bundle(
        &self,
        global: &Global,
        query: Query,
        processor: &Processor,
    ) -> Outcome<(String, Option<String>)> {
        if processor.is_portable() {
            return Err(Failure::usage("`portable` is reserved: it has no implementations"));
        }
        let workspace = self.open(global, processor, &[])?;
        let unit = workspace.unit(&Target::Published(query.clone()))?;
        let program = workspace.load(&unit)?;
        let contract = ReleaseId::of_unit(&unit)
            .filter(|_| package::describe::kind(&program) == PackageKind::Contract);
        let contract =
            contract.ok_or_else(|| Failure::input(format!("`{query}` is not a contract")))?;
        let download = workspace.downloaded(&query);
        let elsewhere = download.iter().flat_map(|download| &download.record.bound_elsewhere);
        let sites = sites::sites(&program, elsewhere.map(|each| each.site.clone()));
        if sites.is_empty() {
            let message = format!("{contract} has no function or operation to implement");
            return Err(Failure::input(message));
        }
        let (existing, dir) = (self.existing(global, processor)?, self.dir.display());
        let name = self.name.clone().map_or_else(|| contract.name.bundle(processor), Ok)?;
        let version = self.version.clone().unwrap_or_else(|| contract.version.clone());
        let id = ReleaseId { name, version };
        let mut scaffold = match &existing {
            Some(bundle) => Scaffold::within(bundle, &contract, &self.dir)?,
            None => Scaffold::new(&program, head(&id, &contract, processor), &self.dir),
        };
        let for_puccini = (&**processor == "puccini").then_some(Functions::Plugin);
        let functions = self.functions.or(scaffold.functions()).or(for_puccini).unwrap_or_default();
        let operations = self.operations.or(scaffold.operations()).unwrap_or_default();
        let added = scaffold.bind(sites, functions, operations)?;
        let (root, mut files) = scaffold.finish();
        let name = match &existing {
            Some(bundle) if added == 0 => {
                output::status("Unchanged", format_args!("{dir}: it binds all of {contract}"));
                bundle.unit_name(bundle.root_unit())
            }
            Some(bundle) => {
                let entry = bundle.file(bundle.root());
                files.write(&entry.path, yaml::rewrite(&entry.document.yaml, &root));
                outdir::write(&self.dir, files, Existing::Replace)?;
                output::status("Added", format_args!("{} to {dir}", count(added, "binding")));
                bundle.unit_name(bundle.root_unit())
            }
            None => {
                let sections =
                    root.entries().iter().map(|entry| yaml::emit(&Node::map([entry.clone()])));
                let note = "# For what the processor does by itself, write `implementation: builtin://NAME`.\n";
                files.write(ENTRY, Vec::from_iter(sections).join("\n") + "\n" + note);
                self.create(&id, files)?;
                id.to_string()
            }
        };
        if added > 0 {
            output::hint(format_args!(
                "write the stubs, then run `toscapkg test {dir} --processor {processor} --generate` \
                 and `toscapkg publish {dir}`"
            ));
        }
        let (name, version) =
            name.split_once(':').map_or((&*name, None), |(name, version)| (name, Some(version)));
        Ok((name.to_owned(), version.map(str::to_owned)))
    }
}

/// A bundle that binds nothing yet.
fn head(id: &ReleaseId, contract: &ReleaseId, processor: &Processor) -> Node {
    let text = include_str!("../../../templates/init/bundle.yaml")
        .replace("NAME:VERSION", &id.to_string())
        .replace("PROCESSOR", processor)
        .replace("CONTRACT", &contract.to_string());
    yaml::parse(text, &Limits::default(), &mut Vec::new()).root
}

use std::path::PathBuf;
use std::sync::Arc;

use package::lock::{Lock, LockedClosure};
use package::meta::{self, Meta};
use package::{PackageName, Processor, ReleaseId, archive};
use serde_json::json;
use tosca::check::{self, Valid};
use tosca::gather::{Scope, gather_to_deploy};
use tosca::link::{LinkedFolder, Linker};
use tosca::{MemoryFiles, Origin, Program, Report, Unit, path};
use workspace::{
    Closure, Home, Linking, LockFile, Mode, Options, SourceOptions, Sources, Target, Workspace,
};

use crate::failure::{Failure, Outcome};
use crate::options::{Global, Identity, Imports};
use crate::outdir::{self, Existing};
use crate::{interrupt, output};

#[derive(clap::Args)]
#[command(after_help = "Example:\n  toscapkg link service.yaml --processor ubicity --out linked
  toscapkg link com.example.text:1.0 --processor puccini --layout flat --out linked")]
pub struct Link {
    /// A service template, a profile, or a published release
    #[arg(value_name = "PATH|NAME:VERSION")]
    target: String,
    /// The processor that will run it; `portable` binds no implementations
    #[arg(long, value_name = "P")]
    processor: Processor,
    /// The folder to write. Files that toscapkg did not write there are never touched
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
    /// The shape of the result
    #[arg(long, value_enum, default_value_t)]
    layout: Layout,
    /// Use this bundle, whoever published it, in place of any that it overlaps
    #[arg(long = "bundle", value_name = "NAME[:VERSION]|PATH")]
    bundles: Vec<String>,
    /// Use exactly the releases in the lock file, and fail if it would have to change
    #[arg(long)]
    locked: bool,
    /// A lock file to read and update [default: toscapkg.lock beside PATH if it is there, else the one in DIR]
    #[arg(long, value_name = "FILE")]
    lock: Option<PathBuf>,
    /// Accept this signer although no chain of keys leads to it from the one in the lock file
    #[arg(long = "accept-signer", value_name = "FINGERPRINT")]
    accepted_signers: Vec<String>,
    /// Accept that this locked bundle is no longer chosen, or that this name goes back to an older version
    #[arg(long = "accept-change", value_name = "NAME")]
    accepted_changes: Vec<PackageName>,
    #[command(flatten)]
    identity: Identity,
    #[command(flatten)]
    imports: Imports,
}

#[derive(Clone, Copy, Default, clap::ValueEnum)]
enum Layout {
    /// A folder for each profile, with imports as relative paths
    #[default]
    Tree,
    /// A CSAR for each profile, with `profile:` imports kept
    Csars,
    /// One YAML file with no imports, beside its artifacts
    Flat,
}

impl Link {
    pub fn run(self, global: &Global) -> Outcome {
        let target = Target::parse(&self.target);
        let (workspace, lock_file) = self.open(global, &target)?;
        let (root, warnings) = self.root(&workspace, &target)?;
        let Closure { program, locked: lock } = workspace.closure(&root)?;
        if self.locked {
            self.require_unchanged(&lock_file, &lock)?;
        }
        let packages = lock
            .packages
            .iter()
            .map(|package| (package.id(), &package.bundles[..], &package.bound_elsewhere[..]));
        let request = package::link_request(&program, &self.processor, packages);
        let checked = || check::validate(&program).map(|(valid, _)| valid);
        let linker = Linker::new(Valid::released(&program).map_or_else(checked, Ok)?, &request);
        let mut report: Report =
            warnings.diagnostics.into_iter().chain(linker.report().diagnostics).collect();
        if report.has_errors() {
            return Err(report.into());
        }
        if matches!(self.layout, Layout::Tree) {
            report.diagnostics.extend(linker.tree_warnings().diagnostics);
        }
        output::diagnostics(&report);
        let (files, entry) = self.lay_out(&linker, &program)?;
        self.write(files, &lock_file, &lock)?;
        let entry = self.out.join(entry).display().to_string();
        output::status(
            "Linked",
            format_args!(
                "{} for {}",
                output::count(lock.packages.len(), "package"),
                self.processor
            ),
        );
        let result = json!({
            "entry": entry, "processor": self.processor, "packages": lock.packages,
            "diagnostics": output::records(&report),
        });
        global.format.print(&result, |_| output::data(&entry));
        Ok(())
    }

    fn open(&self, global: &Global, target: &Target) -> Outcome<(Workspace, LockFile)> {
        let (mut local, mut published) = (Vec::new(), Vec::new());
        for bundle in &self.bundles {
            match Target::parse(bundle) {
                Target::Path(path) => local.push(path),
                Target::Published(query) => published.push(query),
            }
        }
        let usual = self.imports.source_options(target.paths(), &self.identity);
        let options = SourceOptions { bundles: local, refuse_damaged: true, ..usual };
        let sources = Sources::open(options, Arc::new(output::Terminal))?;
        let lock_file = self.read_lock(&sources)?;
        let linking = Linking {
            processor: self.processor.clone(),
            processor_may_be_new: sources.may_implement(&self.processor)?,
            bundles: published,
            lock: lock_file.lock.clone(),
            locked: self.locked,
            accepted_signers: self.accepted_signers.clone(),
            accepted_changes: self.accepted_changes.clone(),
        };
        let processor = Some(self.processor.clone());
        let options = Options { processor, linking, ..self.imports.options(global, Mode::Link)? };
        Ok((Workspace::new(sources, options, &Home::locate()?)?, lock_file))
    }

    fn read_lock(&self, sources: &Sources) -> Outcome<LockFile> {
        let folder = sources.subjects().first().and_then(|source| source.folder.as_ref());
        let beside = folder.map(|folder| folder.join(Lock::FILE_NAME)).filter(|path| path.exists());
        let path = self.lock.clone().or(beside).unwrap_or_else(|| self.out.join(Lock::FILE_NAME));
        let file = LockFile::read(&path)?;
        if !self.locked || file.lock.closures.contains_key(&self.processor) {
            return Ok(file);
        }
        let processors: Vec<&str> = file.lock.closures.keys().map(|name| &**name).collect();
        let message = match file.bytes {
            Some(_) => {
                format!(
                    "`{}` is for {}, not {}",
                    path.display(),
                    processors.join(", "),
                    self.processor
                )
            }
            None => format!("`--locked` needs `{}`, which is not there", path.display()),
        };
        Err(Failure::input(message)
            .hint("link once without `--locked`, or name the file with `--lock`"))
    }

    fn require_unchanged(&self, file: &LockFile, new: &LockedClosure) -> Outcome {
        let previous = file.lock.closures.get(&self.processor);
        let differences = previous.map(|previous| previous.differences(new)).unwrap_or_default();
        if differences.is_empty() {
            return Ok(());
        }
        let path = file.path.display();
        Err(Failure::input(format!("`{path}` is out of date, and `--locked` forbids changing it"))
            .details(differences)
            .hint("link without `--locked` to update it"))
    }

    /// The output always has a copy of the lock file.
    fn write(&self, mut files: MemoryFiles, lock_file: &LockFile, new: &LockedClosure) -> Outcome {
        let unchanged = lock_file.bytes.clone().filter(|_| self.locked);
        files.write(
            Lock::FILE_NAME,
            unchanged.unwrap_or_else(|| lock_file.with(&self.processor, new)),
        );
        interrupt::defer(|| {
            outdir::write(&self.out, files, Existing::ReplaceOwn)?;
            if !self.locked && lock_file.path != self.out.join(Lock::FILE_NAME) {
                lock_file.update(&self.processor, new)?;
            }
            Ok(())
        })
    }

    /// A profile is linked as the release that it would be, and a template as its own files.
    fn root(&self, workspace: &Workspace, target: &Target) -> Outcome<(Arc<Unit>, Report)> {
        let Target::Path(_) = target else {
            return Ok((workspace.unit(target)?, Report::default()));
        };
        let source = workspace.sources.only_subject()?;
        if self.out.canonicalize().is_ok_and(|out| source.folder.as_ref() == Some(&out)) {
            let message = format!("`{}` is the folder of the sources", self.out.display());
            return Err(
                Failure::input(message).hint("choose another `--out`, such as one within it")
            );
        }
        if source.name().is_some() {
            let built = workspace.build(source)?;
            output::embedded(&built.embedded, built.releases[0].id());
            return Ok((built.releases[0].unit.clone(), built.warnings.clone()));
        }
        let others = source.others();
        let program = workspace.load(&Arc::new(source.unit.with_others(others.clone())))?;
        let report = check::check(&program);
        if report.has_errors() {
            return Err(report.into());
        }
        let is_whole = source.folder.is_none() || !others.is_empty();
        let snapshot =
            gather_to_deploy(&program, if is_whole { Scope::Folder } else { Scope::Named })?;
        output::embedded(&snapshot.embedded, source.label());
        let mut gathered = snapshot.unit(Origin::Sources, &source.unit.label, &source.unit.entry);
        gathered.others = others;
        Ok((Arc::new(gathered), report))
    }

    /// The files, and the path of the one to hand to a compiler.
    fn lay_out(&self, linker: &Linker, program: &Program) -> Outcome<(MemoryFiles, String)> {
        let LinkedFolder { mut files, entry, others } = match self.layout {
            Layout::Tree => linker.tree()?,
            Layout::Flat => linker.flat()?,
            Layout::Csars => {
                let (mut archives, mut name) = (MemoryFiles::default(), String::new());
                for mut package in linker.packages()? {
                    let stem = path::file_name(&package.entry)
                        .rsplit_once('.')
                        .map_or("service", |(stem, _)| stem);
                    name = ReleaseId::of_unit(program.unit(package.unit))
                        .map_or_else(|| format!("{stem}.csar"), |id| id.file_name());
                    Meta::install(&mut package.files, &package.entry, package.dialect);
                    archives.write(&name, archive::zip(&package.files)?);
                }
                return Ok((archives, name));
            }
        };
        let meta = Meta { entry: Some(entry.clone()), created_by: None, others };
        files.write(meta::PATH, meta.render(program.document(program.root()).dialect));
        Ok((files, entry))
    }
}

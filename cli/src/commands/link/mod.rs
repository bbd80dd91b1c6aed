mod layout;

use std::path::PathBuf;
use std::sync::Arc;

use layout::{Layout, Output, Writer};
use package::lock::{Lock, LockedClosure};
use package::{Manifest, PackageKind, PackageName, Processor, ReleaseId};
use serde_json::json;
use tosca::check::{self, Valid};
use tosca::gather::{Scope, gather_to_deploy};
use tosca::link::{Linker, Request};
use tosca::{MemoryFiles, Origin, Report, Unit};
use workspace::{
    Closure, Home, Linking, LockFile, Mode, Options, Source, SourceOptions, Sources, Target,
    Workspace,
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

impl Link {
    pub fn run(self, global: &Global) -> Outcome {
        let target = Target::parse(&self.target);
        let (workspace, lock_file) = self.open(global, &target)?;
        let source = self.source(&workspace, &target)?;
        // A profile is linked as the release that it would be, and a template as its own files.
        let template = source.filter(|source| {
            source.csar.is_none() && (source.name().is_none() || source.is_service())
        });
        let load = |source: &Source| workspace.load(&source.with_templates(source.others()));
        let loaded = template.map(load).transpose()?;
        let (checked, report) = loaded.as_ref().map(check::validate).transpose()?.unzip();
        let mut report = report.unwrap_or_default();
        let root = match (template.zip(checked), source) {
            (Some((source, checked)), _) => gathered(source, checked, &mut report)?,
            (None, Some(source)) => {
                let built = workspace.build(source)?;
                output::embedded(&built.embedded, built.releases[0].id());
                report.extend(built.warnings.clone());
                built.releases[0].unit.clone()
            }
            (None, None) => workspace.unit(&target)?,
        };
        let packaging = template
            .map_or_else(|| package::build::packaging(&root, Scope::Folder), Source::packaging);
        let Closure { program, locked: lock } = workspace.closure(&root)?;
        if self.locked {
            self.require_unchanged(&lock_file, &lock)?;
        }
        let packages = lock
            .packages
            .iter()
            .map(|package| (package.id(), &package.bundles[..], &package.bound_elsewhere[..]));
        let own = ReleaseId::of_unit(&root).and_then(|id| lock.package(&id));
        let request = Request {
            is_service: own.is_some_and(|own| own.kind == PackageKind::Service),
            listed: packaging.paths(),
            ..package::link_request(&program, &self.processor, packages)
        };
        let valid = checked.map(|checked| checked.gathered(&program)).or(Valid::released(&program));
        let valid =
            valid.ok_or_else(|| Failure::input("this is neither a template nor a release"))?;
        let linker = Linker::new(valid, &request);
        report.extend(linker.report());
        report.tidy();
        if report.has_errors() {
            return Err(report.into());
        }
        let writer = Writer { linker: &linker, program: &program, packaging: &packaging };
        let Output { files, entry, warnings } = writer.write(self.layout)?;
        report.extend(warnings);
        output::diagnostics(&report);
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

    /// `None` for a release in the registry.
    fn source<'w>(&self, workspace: &'w Workspace, target: &Target) -> Outcome<Option<&'w Source>> {
        let Target::Path(_) = target else { return Ok(None) };
        let source = workspace.sources.only_subject()?;
        if self.out.canonicalize().is_ok_and(|out| source.folder.as_ref() == Some(&out)) {
            let message = format!("`{}` is the folder of the sources", self.out.display());
            return Err(
                Failure::input(message).hint("choose another `--out`, such as one within it")
            );
        }
        Ok(Some(source))
    }
}

/// The template with all the files that it needs or lists. Warnings go to `report`.
fn gathered(source: &Source, checked: Valid, report: &mut Report) -> Outcome<Arc<Unit>> {
    let (packaging, others) = (source.packaging(), source.others());
    report.extend(packaging.verify());
    if report.has_errors() {
        return Err(std::mem::take(report).into());
    }
    let is_whole = source.folder.is_none() || !others.is_empty() || !packaging.paths().is_empty();
    let mut snapshot =
        gather_to_deploy(&checked, if is_whole { Scope::Folder } else { Scope::Named })?;
    packaging.add_listed(&mut snapshot.files, |path| source.unit.files.list_even_ignored(path))?;
    output::embedded(&snapshot.embedded, source.label());
    // A release that was unpacked and is linked is no longer what was signed.
    snapshot
        .files
        .0
        .retain(|path, _| ![Manifest::PATH, Manifest::SIGNATURE_PATH].contains(&path.as_str()));
    let mut unit = snapshot.unit(Origin::Sources, &source.unit.label, &source.unit.entry);
    unit.others = others;
    Ok(Arc::new(unit))
}

use std::path::{Path, PathBuf};
use std::sync::Arc;

use package::api::BoundElsewhere;
use package::lock::{Lock, LockedPackage};
use package::meta::{self, Meta};
use package::{PackageKind, Processor, ReleaseId, archive};
use serde_json::json;
use tosca::gather::{Scope, gather_to_deploy};
use tosca::link::{LinkedFolder, Linker};
use tosca::{LoadOptions, MemoryFiles, Origin, Program, Report, Unit, path};

use crate::failure::{Failure, IoContext, Outcome};
use crate::options::{Global, Identity, Imports, Splitting};
use crate::outdir::{self, Existing};
use crate::output;
use crate::workspace::{Mode, Selection, Target, Workspace};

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
    accepted: Vec<String>,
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
    pub fn run(mut self, global: &Global) -> Outcome {
        let target = Target::parse(&self.target);
        let mut named = Vec::new();
        for bundle in &self.bundles {
            match Target::parse(bundle) {
                Target::Path(path) => self.imports.include.push(path),
                Target::Published(query) => named.push(query),
            }
        }
        let mut workspace =
            Workspace::open(global, target.paths(), &self.imports, &self.identity, Mode::Link)?;
        workspace.splitting =
            Splitting { processor: Some(self.processor.clone()), ..Splitting::default() };
        let lock_path = self.lock_path(&workspace);
        let previous = self.read_lock(&lock_path)?;
        let is_own_profile = workspace.subjects.iter().any(|source| {
            source.csar.is_none() && source.identity(&workspace.limits.language).0.is_some()
        });
        let processor_is_local = is_own_profile || workspace.knows_processor(&self.processor)?;
        let downloads = workspace.downloads.get_mut();
        (downloads.processor, downloads.processor_is_local, downloads.named_bundles) =
            (self.processor.clone(), processor_is_local, named);
        downloads.locked = previous.clone().filter(|_| self.locked);
        (workspace.trust.previous, workspace.trust.accepted) =
            (previous.clone(), self.accepted.clone());

        let (root, warnings) = self.root(&workspace, &target)?;
        let (program, selection) = self.load(&workspace, &root)?;
        let lock = self.lock(&workspace, &program, &selection)?;
        if let Some(previous) = previous.filter(|previous| self.locked && *previous != lock) {
            return Err(out_of_date(&previous, &lock, &lock_path));
        }
        let packages = lock
            .packages
            .iter()
            .map(|package| (package.id(), &package.bundles[..], &package.bound_elsewhere[..]));
        let request = package::link_request(&program, &self.processor, packages);
        let linker = Linker::new(&program, &request);
        let report: Report =
            warnings.diagnostics.into_iter().chain(linker.report().diagnostics).collect();
        if report.has_errors() {
            return Err(report.into());
        }
        output::diagnostics(&report);
        let (mut files, entry) = self.lay_out(&linker, &program)?;
        files.write(Lock::FILE_NAME, lock.render());
        outdir::write(&self.out, files, Existing::ReplaceOwn)?;
        if !self.locked && lock_path != self.out.join(Lock::FILE_NAME) {
            std::fs::write(&lock_path, lock.render()).cannot("write", &lock_path)?;
        }
        let entry = self.out.join(entry).display().to_string();
        output::status(
            "Linked",
            format_args!(
                "{} for {}",
                output::count(lock.packages.len(), "package"),
                self.processor
            ),
        );
        let result = json!({"entry": entry, "processor": self.processor, "packages": lock.packages, "diagnostics": output::records(&report)});
        global.format.print(&result, |_| output::data(&entry));
        Ok(())
    }

    fn lock_path(&self, workspace: &Workspace) -> PathBuf {
        let beside = workspace
            .subjects
            .first()
            .and_then(|source| Some(source.folder.as_ref()?.join(Lock::FILE_NAME)));
        self.lock
            .clone()
            .or(beside.filter(|path| path.exists()))
            .unwrap_or_else(|| self.out.join(Lock::FILE_NAME))
    }

    fn read_lock(&self, path: &Path) -> Outcome<Option<Lock>> {
        if !path.exists() {
            let missing = Failure::input(format!(
                "`--locked` needs `{}`, which is not there",
                path.display()
            ));
            return if self.locked {
                Err(missing.hint("link once without `--locked`, or name the file with `--lock`"))
            } else {
                Ok(None)
            };
        }
        let lock = Lock::parse(&std::fs::read(path).cannot("read", path)?)
            .map_err(|error| Failure::from(error).about(path.display()))?;
        if self.locked && lock.processor != self.processor {
            let message =
                format!("`{}` is for {}, not {}", path.display(), lock.processor, self.processor);
            return Err(Failure::input(message)
                .hint("keep a lock file for each processor, and name it with `--lock`"));
        }
        Ok(Some(lock))
    }

    /// A profile is linked as the release that it would be, and a template as its own files.
    fn root(&self, workspace: &Workspace, target: &Target) -> Outcome<(Arc<Unit>, Report)> {
        let Target::Path(_) = target else {
            return Ok((workspace.unit(target)?, Report::default()));
        };
        let source = workspace.only_subject()?;
        if self.out.canonicalize().is_ok_and(|out| source.folder.as_ref() == Some(&out)) {
            let message = format!("`{}` is the folder of the sources", self.out.display());
            return Err(
                Failure::input(message).hint("choose another `--out`, such as one within it")
            );
        }
        if source.identity(&workspace.limits.language).0.is_some() {
            let built = workspace.build(source)?;
            return Ok((built.releases[0].unit.clone(), built.warnings.clone()));
        }
        let others = source.others();
        let program = workspace.load(&Arc::new(source.unit.with_others(others.clone())))?;
        let report = tosca::check::check(&program);
        if report.has_errors() {
            return Err(report.into());
        }
        let is_whole = source.folder.is_none() || !others.is_empty();
        let snapshot =
            gather_to_deploy(&program, if is_whole { Scope::Folder } else { Scope::Named })?;
        let mut gathered = snapshot.unit(Origin::Sources, &source.unit.label, &source.unit.entry);
        gathered.others = others;
        Ok((Arc::new(gathered), report))
    }

    fn load(&self, workspace: &Workspace, root: &Arc<Unit>) -> Outcome<(Program, Selection)> {
        let closure = workspace.load(root)?;
        if closure.document(closure.root()).bindings.is_some() {
            let message = format!("{} is a bundle", closure.unit_name(closure.root_unit()));
            return Err(Failure::input(message)
                .hint("link its contract, and name the bundle with `--bundle`"));
        }
        if self.processor.is_portable() && self.bundles.is_empty() {
            return Ok((closure, Selection::default()));
        }
        let contracts: Vec<ReleaseId> =
            closure.units().filter_map(|unit| ReleaseId::of_unit(closure.unit(unit))).collect();
        let selection = workspace.choose_bundles(&contracts, &self.processor)?;
        let bundles: Vec<Arc<Unit>> =
            selection.chosen.iter().map(|each| each.bundle.unit.clone()).collect();
        let options = LoadOptions {
            limits: workspace.limits.language,
            processor: Some(self.processor.to_string()),
        };
        Ok((Program::load(root, &bundles, workspace, &options), selection))
    }

    /// Also where each release that was downloaded is accepted or refused.
    fn lock(
        &self,
        workspace: &Workspace,
        program: &Program,
        selection: &Selection,
    ) -> Outcome<Lock> {
        let built = workspace.built_releases();
        let mut packages = Vec::new();
        for (unit, id) in program
            .units()
            .filter_map(|unit| Some((program.unit(unit), ReleaseId::of_unit(program.unit(unit))?)))
        {
            let bundles = selection
                .chosen
                .iter()
                .filter(|each| each.contract == id)
                .map(|each| each.bundle.id())
                .collect();
            if let Some(release) = built.iter().find(|release| Arc::ptr_eq(&release.unit, unit)) {
                let (kind, digest) = (release.manifest.kind, release.digest);
                packages.push(LockedPackage {
                    name: id.name,
                    version: id.version,
                    kind,
                    digest,
                    signer: None,
                    bundles,
                    bound_elsewhere: Vec::new(),
                });
                continue;
            }
            let download = workspace.download(&id.clone().into())?;
            if download.compromised {
                let message = format!(
                    "{id} is signed by {}, a key that was revoked as compromised",
                    download.csar.signer.fingerprint()
                );
                return Err(Failure::input(message)
                    .hint("move to a release that its publisher has signed since"));
            }
            download
                .deprecated
                .iter()
                .for_each(|message| output::warning(format_args!("{id} is deprecated: {message}")));
            if download.yanked {
                output::warning(format_args!("{id} is yanked"));
            }
            packages.push(LockedPackage { bundles, ..download.record.clone() });
        }
        if !self.processor.is_portable() {
            let mut more = workspace.bound_elsewhere(
                &packages.iter().map(LockedPackage::id).collect::<Vec<_>>(),
                selection,
            )?;
            for package in &mut packages {
                let more = more.remove(&package.id()).unwrap_or_default();
                package.bound_elsewhere =
                    BoundElsewhere::merged(package.bound_elsewhere.drain(..).chain(more));
            }
        }
        packages.sort_by_key(LockedPackage::id);
        Ok(Lock {
            format: Lock::FORMAT,
            processor: self.processor.clone(),
            pins: workspace.downloads.borrow().pins.clone(),
            packages,
        })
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

fn out_of_date(previous: &Lock, new: &Lock, path: &Path) -> Failure {
    let noun = |package: &LockedPackage| {
        if package.kind == PackageKind::Bundle { "bundle" } else { "profile" }
    };
    let changed =
        new.packages.iter().filter(|package| previous.package(&package.id()) != Some(package));
    let changed =
        changed.map(|package| format!("new or changed {}: {}", noun(package), package.id()));
    let gone = previous.packages.iter().filter(|package| new.package(&package.id()).is_none());
    Failure::input(format!(
        "`{}` is out of date, and `--locked` forbids changing it",
        path.display()
    ))
    .details(changed.chain(gone.map(|package| format!("no longer used: {}", package.id()))))
    .hint("link without `--locked` to update it")
}

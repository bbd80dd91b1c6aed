use std::path::PathBuf;

use package::build::Built;
use package::{Csar, Release};
use rayon::prelude::*;
use serde_json::{Value, json};
use tosca::MemoryFiles;
use workspace::{Mode, Options, Source, SourceOptions, Workspace};

use crate::failure::{Failure, Outcome};
use crate::options::{Global, Identity, Imports, Splitting, open_workspace};
use crate::outdir::{self, Existing};
use crate::output::{self, Format};
use crate::signing::{self, KeyOption};

#[derive(clap::Args)]
#[command(after_help = "Example:
  toscapkg build examples --out dist
  toscapkg build my-profile --processor ubicity --out dist")]
pub struct Build {
    /// The folder for the CSARs
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
    #[command(flatten)]
    packages: Packages,
}

// What `build` and `publish` work on.
#[derive(clap::Args, Default)]
pub struct Packages {
    /// A TOSCA file, a profile's or service's folder, a tree of profiles, or a CSAR
    #[arg(value_name = "PATH", required = true)]
    pub paths: Vec<PathBuf>,
    #[command(flatten)]
    pub splitting: Splitting,
    #[command(flatten)]
    pub key: KeyOption,
    /// Make errors of the non-standard forms that are otherwise tolerated
    #[arg(long)]
    pub strict: bool,
    /// Take a tree's service templates too, each named by a `toscapkg.toml` beside it
    #[arg(long)]
    pub services: bool,
    #[command(flatten)]
    pub identity: Identity,
    #[command(flatten)]
    pub imports: Imports,
}

impl Packages {
    pub fn options(&self, global: &Global) -> Outcome<Options> {
        let options = self.splitting.apply(self.imports.options(global, Mode::Build)?);
        Ok(Options { strict: self.strict, ..options })
    }

    pub fn open(&self, options: Options) -> Outcome<Workspace> {
        self.open_without(Vec::new(), options)
    }

    /// `left_out` are the labels of the packages to pass over.
    pub fn open_without(&self, left_out: Vec<String>, options: Options) -> Outcome<Workspace> {
        let usual = self.imports.source_options(&self.paths, &self.identity);
        open_workspace(SourceOptions { services: self.services, left_out, ..usual }, options)
    }

    /// `--bundle-version` is meant for one mixed profile.
    pub fn check_bundle_version<'b>(&self, builds: impl Iterator<Item = &'b Built>) {
        let Some(version) = &self.splitting.bundle_version else { return };
        match builds.filter(|built| built.releases.len() > 1).count() {
            0 => output::warning(
                "`--bundle-version` has no effect, as nothing is split; \
                 a bundle's own version is in its `profile:`",
            ),
            1 => {}
            bundles => output::warning(format_args!(
                "`--bundle-version` gives {bundles} bundles the version {version}; \
                 for just one, set `bundle-version` in its profile's `toscapkg.toml`"
            )),
        }
    }
}

/// The results of a run over several packages, in which one failure does not stop the others.
#[derive(Default)]
pub struct Tally {
    pub done: Vec<Value>,
    failed: Vec<(String, Failure)>,
}

impl Tally {
    pub fn succeed(
        &mut self,
        release: &Release,
        more: impl IntoIterator<Item = (&'static str, Value)>,
    ) {
        let manifest = &release.manifest;
        let mut entry = json!({
            "name": manifest.name, "version": manifest.version, "kind": manifest.kind,
            "digest": release.digest,
        });
        more.into_iter().for_each(|(key, value)| entry[key] = value);
        self.done.push(entry);
    }

    pub fn fail(&mut self, subject: String, failure: impl Into<Failure>) {
        let failure = failure.into();
        failure.clone().about(&subject).print();
        self.failed.push((subject, failure));
    }

    pub fn finish(self, format: Format, verb: &str) -> Outcome {
        if format == Format::Json {
            let failed: Vec<Value> = self
                .failed
                .iter()
                .map(|(subject, failure)| json!({"package": subject, "error": failure.json()}))
                .collect();
            output::json(&json!({"packages": self.done, "failed": failed}));
        }
        let Some(worst) = self.failed.iter().map(|(_, failure)| failure.status).max() else {
            return Ok(());
        };
        // In a tree, each reason may lie far above, among other packages' warnings.
        let reasons = self
            .failed
            .iter()
            .map(|(subject, failure)| failure.clone().about(subject).message.clone());
        let message = format!("could not {verb} {}", output::count(self.failed.len(), "package"));
        let summary = Failure::new(worst, message).details(reasons);
        let is_alone = self.done.is_empty() && self.failed.len() == 1;
        Err(if is_alone { summary.silently() } else { summary.after_output() })
    }
}

/// `NAME:VERSION` if the source gives it, or else its path.
pub fn subject_name(source: &Source) -> String {
    match (source.name(), source.version()) {
        (Some(name), Some(version)) => format!("{name}:{version}"),
        _ => source.label(),
    }
}

impl Build {
    pub fn run(self, global: &Global) -> Outcome {
        let workspace = self.packages.open(self.packages.options(global)?)?;
        let (mut tally, mut archives, mut key) = (Tally::default(), MemoryFiles::default(), None);
        let builds = workspace.build_all()?;
        self.packages
            .check_bundle_version(builds.iter().filter_map(|(_, built)| built.as_deref().ok()));
        for (source, built) in builds {
            let built = match built {
                Ok(built) => built,
                Err(failure) => {
                    tally.fail(subject_name(source), failure);
                    continue;
                }
            };
            output::diagnostics(&built.warnings);
            output::embedded(&built.embedded, built.releases[0].id());
            let key = match &key {
                Some(key) => key,
                None => key.insert(signing::unlocked(self.packages.key.find_or_create()?)?),
            };
            let packed: Vec<_> =
                built.releases.par_iter().map(|release| Csar::pack(release, key)).collect();
            for (release, bytes) in built.releases.iter().zip(packed) {
                let (name, bytes) = (release.id().file_name(), bytes?);
                if archives.0.get(&name).is_some_and(|other| other.bytes != bytes) {
                    tally.fail(
                        source.label(),
                        Failure::input(format!(
                            "another package is also {}, with other content",
                            release.id()
                        )),
                    );
                    continue;
                }
                tally.succeed(
                    release,
                    [
                        ("path", json!(self.out.join(&name).display().to_string())),
                        ("embedded", json!(built.embedded)),
                    ],
                );
                archives.write(&name, bytes);
            }
        }
        if !archives.0.is_empty() {
            outdir::write(&self.out, archives, Existing::Replace)?;
        }
        if global.format == Format::Text {
            tally.done.iter().filter_map(|entry| entry["path"].as_str()).for_each(output::data);
        }
        std::mem::forget(workspace);
        tally.finish(global.format, "build")
    }
}

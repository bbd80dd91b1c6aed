use std::path::PathBuf;

use package::Processor;
use serde_json::json;
use tosca::MemoryFiles;
use workspace::Mode;

use crate::failure::{Failure, Outcome};
use crate::options::{Global, Identity, Imports, Splitting};
use crate::outdir::{self, Existing};
use crate::output;

#[derive(clap::Args)]
#[command(after_help = "Example:\n  toscapkg split my-profile --processor ubicity --out split")]
pub struct Split {
    /// A profile's folder, entry file or CSAR
    path: PathBuf,
    /// The processor that its implementations are for
    #[arg(long, value_name = "P")]
    processor: Option<Processor>,
    /// The bundle's version [default: the contract's]
    #[arg(long, value_name = "V")]
    bundle_version: Option<package::Version>,
    /// The folder that gets `contract/` and `bundle/`
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
    #[command(flatten)]
    identity: Identity,
    #[command(flatten)]
    imports: Imports,
}

impl Split {
    pub fn run(self, global: &Global) -> Outcome {
        let splitting =
            Splitting { processor: self.processor, bundle_version: self.bundle_version };
        let options = splitting.apply(self.imports.options(global, Mode::Build)?);
        let workspace = self.imports.open(&[self.path], &self.identity, options)?;
        let built = workspace.build(workspace.sources.only_subject()?)?;
        output::diagnostics(&built.warnings);
        output::embedded(&built.embedded, built.releases[0].id());
        let first = &built.releases[0];
        if first.manifest.kind != package::PackageKind::Contract {
            return Err(Failure::input(format!(
                "{} is a {}, and only a TOSCA 2.0 profile is split",
                first.id(),
                first.manifest.kind
            )));
        }
        if built.releases.len() == 1 {
            output::warning(format_args!(
                "{} has no implementations, so there is no bundle",
                first.id()
            ));
        }
        let (mut files, mut results) = (MemoryFiles::default(), Vec::new());
        for release in &built.releases {
            let (manifest, folder) = (&release.manifest, release.manifest.kind.to_string());
            let mut own = MemoryFiles::copy_of(&*release.unit.files)
                .map_err(|error| Failure::environment(error.to_string()))?;
            // The folder must build to the same release without the options that were given here.
            let entry =
                release.unit.document(&manifest.entry, &workspace.sources.limits.language).ok();
            if entry
                .is_some_and(|entry| entry.profile.as_deref() != Some(&release.id().to_string()))
            {
                own.write(
                    "toscapkg.toml",
                    format!("name = \"{}\"\nversion = \"{}\"\n", manifest.name, manifest.version),
                );
            }
            files
                .0
                .extend(own.0.into_iter().map(|(path, blob)| (format!("{folder}/{path}"), blob)));
            results.push(json!({
                "name": manifest.name, "version": manifest.version, "kind": manifest.kind,
                "path": self.out.join(folder).display().to_string(),
            }));
        }
        outdir::write(&self.out, files, Existing::Keep)?;
        global.format.print(&json!({"packages": results}), |_| {
            results.iter().filter_map(|result| result["path"].as_str()).for_each(output::data)
        });
        Ok(())
    }
}

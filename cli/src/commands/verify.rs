use std::path::{Path, PathBuf};

use package::Csar;
use serde_json::json;
use tosca::Severity;
use tosca::gather::Scope;

use crate::failure::{Failure, IoContext, Outcome};
use crate::options::{Global, LimitOptions};
use crate::{output, signing};

#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  toscapkg verify dist/com.example.text-1.0.csar --signer alice.pub"
)]
pub struct Verify {
    /// The archive
    csar: PathBuf,
    /// Fail unless this key signed it: a fingerprint, or a public key's file
    #[arg(long, value_name = "KEY", alias = "key")]
    signer: Option<String>,
    #[command(flatten)]
    limits: LimitOptions,
}

/// A fingerprint as it is, or that of the key in a file.
pub fn fingerprint(key: &str) -> Outcome<String> {
    if key.starts_with("SHA256:") {
        Ok(key.to_owned())
    } else {
        signing::read_public(Path::new(key)).map(|key| key.fingerprint())
    }
}

impl Verify {
    pub fn run(self, global: &Global) -> Outcome {
        let limits = self.limits.limits();
        let about = |error| Failure::from(error).about(self.csar.display());
        let size = self
            .csar
            .metadata()
            .map_err(|error| {
                Failure::usage(format!("cannot open `{}`: {error}", self.csar.display()))
            })?
            .len();
        limits.check_archive(size).map_err(about)?;
        let csar =
            Csar::verify(std::fs::read(&self.csar).cannot("read", &self.csar)?.into(), &limits)
                .map_err(about)?;
        let (release, signer) = (&csar.release, csar.signer.fingerprint());
        if let Some(expected) = self
            .signer
            .as_deref()
            .map(fingerprint)
            .transpose()?
            .filter(|expected| *expected != signer)
        {
            return Err(Failure::input(format!(
                "{} is signed by {signer}, not by {expected}",
                release.id()
            )));
        }
        // The signature vouches for the files, so an untrue hash beside them is only a warning.
        let mut listed = package::build::packaging(&release.unit, Scope::Folder).verify();
        listed.diagnostics.iter_mut().for_each(|each| each.severity = Severity::Warning);
        output::diagnostics(&listed);
        let manifest = &release.manifest;
        let result = json!({
            "name": manifest.name, "version": manifest.version, "kind": manifest.kind,
            "digest": release.digest, "signer": signer, "key": csar.signer,
            "files": manifest.files.len(), "dependencies": manifest.dependencies,
        });
        global.format.print(&result, |_| {
            output::data(format_args!(
                "{} ({}): {} intact",
                release.id(),
                manifest.kind,
                output::count(manifest.files.len(), "file")
            ));
            output::data(format_args!("digest  {}\nsigner  {signer}", release.digest));
        });
        Ok(())
    }
}

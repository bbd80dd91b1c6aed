use std::path::PathBuf;

use package::Query;
use serde_json::json;
use workspace::Mode;

use crate::failure::{Failure, Outcome};
use crate::options::{Global, Identity, Imports, LimitOptions};
use crate::outdir::{self, Existing};
use crate::output;

#[derive(clap::Args)]
#[command(after_help = "Example:\n  toscapkg pull com.example.shop:1.0 --out shop")]
pub struct Pull {
    /// Without a version, the latest
    #[arg(value_name = "NAME[:VERSION]")]
    query: Query,
    /// The folder for its files; none that is there is replaced
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
    #[command(flatten)]
    limits: LimitOptions,
}

impl Pull {
    pub fn run(self, global: &Global) -> Outcome {
        let imports = Imports { limits: self.limits, ..Imports::default() };
        let options = imports.options(global, Mode::Read)?;
        let download = imports.open(&[], &Identity::default(), options)?.download(&self.query)?;
        let (release, notices) = (&download.csar.release, &download.notices);
        let (id, signer) = (release.id(), download.csar.signer.fingerprint());
        if notices.compromised {
            let message =
                format!("{id} is signed by {signer}, a key that was revoked as compromised");
            return Err(Failure::input(message).hint("use a release that another key has signed"));
        }
        if notices.yanked {
            output::warning(format_args!("{id} is yanked"));
        }
        if let Some(message) = &notices.deprecated {
            output::warning(format_args!("{id} is deprecated: {message}"));
        }
        let files = tosca::MemoryFiles::copy_of(&*release.unit.files);
        let files = files.map_err(|error| Failure::input(error.to_string()).about(&id))?;
        let manifest = &release.manifest;
        outdir::write(&self.out, files, Existing::Keep)?;
        let result = json!({
            "name": id.name, "version": id.version, "kind": manifest.kind, "digest": release.digest,
            "signer": signer, "path": self.out.display().to_string(), "entry": manifest.entry, "files": manifest.files.len(),
        });
        let (kind, count) = (manifest.kind, output::count(manifest.files.len(), "file"));
        output::status("Pulled", format_args!("{id} ({kind}, {count}), signed by {signer}"));
        global.format.print(&result, |_| output::data(self.out.join(&manifest.entry).display()));
        Ok(())
    }
}

use package::which::{Candidate, FunctionReference, settle};
use package::{PackageKind, Summary};
use workspace::{Client, Mode, Workspace};

use crate::failure::{Failure, Outcome};
use crate::options::{Global, Identity, Imports};
use crate::output;

#[derive(clap::Args)]
#[command(after_help = "Example:
  toscapkg which 'python://com.example.text:1.0/clamp(integer, list<integer>)'")]
pub struct Which {
    /// [PROCESSOR://][PROFILE[:VERSION]/]FUNCTION[(ARGUMENT TYPES)]
    reference: String,
    #[command(flatten)]
    imports: Imports,
}

impl Which {
    pub fn run(self, global: &Global) -> Outcome {
        let reference: FunctionReference = self.reference.parse()?;
        let local =
            if reference.is_builtin() { Vec::new() } else { self.local(global, &reference)? };
        let registry = Client::configured(global)?
            .filter(|client| !global.offline || client.address.is_folder())
            .filter(|_| local.is_empty() && !reference.is_builtin());
        let found: Candidate = match registry {
            Some(client) => client.which(&self.reference)?,
            None => settle(&self.reference, local.into_iter().chain(reference.builtin()).collect())
                .map_err(|unsettled| {
                    Failure::input(unsettled.message)
                        .details(unsettled.candidates)
                        .hint(unsettled.hint)
                })?,
        };
        global.format.print(&found, |found| {
            output::data(&found.reference);
            let rows = [
                ("signature", found.signature.as_deref().map(str::to_owned)),
                ("bundle", found.bundle.as_ref().map(ToString::to_string)),
                (
                    "runtime",
                    Some(
                        found
                            .runtime
                            .map_or("none: no bundle binds it", |runtime| runtime.name())
                            .to_owned(),
                    ),
                ),
                ("location", found.location.clone()),
                ("digest", found.digest.map(|digest| digest.to_string())),
                ("bundle digest", found.bundle_digest.map(|digest| digest.to_string())),
            ];
            output::table(
                rows.into_iter().filter_map(|(label, value)| Some([format!("  {label}"), value?])),
            );
        });
        Ok(())
    }

    /// The candidates in the `-I` folders, in the newest version of each profile that the reference allows.
    fn local(&self, global: &Global, reference: &FunctionReference) -> Outcome<Vec<Candidate>> {
        let options = self.imports.options(global, Mode::Link)?;
        let workspace = self.imports.open(&[], &Identity::default(), options)?;
        let included = workspace.sources.included()?;
        let built: Vec<_> = included.filter_map(|source| workspace.build(source).ok()).collect();
        let mut summaries = Vec::new();
        let releases = built.iter().flat_map(|built| &built.releases);
        for release in releases
            .filter(|release| release.manifest.processor.as_deref() != Some(Workspace::UNDECLARED))
        {
            summaries.push(Summary::new(release, &workspace.load(&release.unit)?));
        }
        let (bundles, contracts): (Vec<&Summary>, Vec<&Summary>) =
            summaries.iter().partition(|summary| summary.kind == PackageKind::Bundle);
        let is_meant = |contract: &&&Summary| {
            let query = reference.profile.clone().unwrap_or_else(|| contract.name.clone().into());
            let versions = contracts
                .iter()
                .filter(|other| other.name == query.name)
                .map(|other| (&other.version, false, other.digest));
            query.version.pick(versions) == Some(contract.digest)
        };
        Ok(contracts
            .iter()
            .filter(is_meant)
            .flat_map(|contract| reference.candidates(contract, &bundles))
            .collect())
    }
}

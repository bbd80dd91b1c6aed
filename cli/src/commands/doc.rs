use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::Arc;

use package::{Release, ReleaseId};
use serde_json::json;
use tosca::Program;
use workspace::{Error, Mode, Target, Workspace};

use super::build::{Tally, subject_name};
use crate::failure::Outcome;
use crate::options::{Global, Identity, Imports, Splitting};
use crate::outdir::{self, Existing};
use crate::output::{self, Format};

#[derive(clap::Args)]
#[command(after_help = "Example:
  toscapkg doc examples --out site
  toscapkg doc my-profile --processor ubicity --out site
  toscapkg doc com.example.text:1.0 --out site")]
pub struct Doc {
    /// A TOSCA file, a profile's folder, a tree of profiles, a CSAR, or a published NAME[:VERSION]
    #[arg(value_name = "PATH", required = true)]
    targets: Vec<String>,
    /// The folder for the site
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
    #[command(flatten)]
    splitting: Splitting,
    #[command(flatten)]
    identity: Identity,
    #[command(flatten)]
    imports: Imports,
}

impl Doc {
    pub fn run(self, global: &Global) -> Outcome {
        let options = self.splitting.apply(self.imports.options(global, Mode::Link)?);
        let targets = Vec::from_iter(self.targets.iter().map(|text| Target::parse(text)));
        let paths = Vec::from_iter(targets.iter().flat_map(Target::paths).cloned());
        let workspace = self.imports.open(&paths, &self.identity, options)?;
        let (mut tally, mut subjects) = (Tally::default(), Vec::<Arc<Release>>::new());
        for target in &targets {
            if let Target::Published(query) = target {
                let release = workspace.download(query)?.csar.release.clone();
                for bundle in workspace.chosen_bundles(&release.id())? {
                    subjects.push(workspace.download(&bundle.into())?.csar.release.clone());
                }
                subjects.push(release);
            }
        }
        let built = if paths.is_empty() { Vec::new() } else { workspace.build_all()? };
        for (source, built) in built {
            let releases = built.and_then(|built| {
                let is_taken = |new: &&Arc<Release>| {
                    subjects.iter().any(|old| old.id() == new.id() && old.digest != new.digest)
                };
                match built.releases.iter().find(is_taken) {
                    Some(new) => Err(Error::input(format!(
                        "another package is also {}, with other content",
                        new.id()
                    ))),
                    None => Ok(built.releases.clone()),
                }
            });
            match releases {
                Ok(releases) => subjects.extend(releases),
                Err(failure) => tally.fail(subject_name(source), failure),
            }
        }
        let documented = with_imports(&workspace, subjects)?;
        if !documented.is_empty() {
            outdir::write(&self.out, site::static_site(&documented), Existing::ReplaceOwn)?;
            output::status("Documented", output::count(documented.len(), "release"));
            if global.format == Format::Text {
                output::data(self.out.join("index.html").display());
            }
        }
        for (release, _) in &documented {
            let page = self.out.join(site::Page::from(site::View::Overview).file(&release.id()));
            tally.succeed(release, [("path", json!(page.display().to_string()))]);
        }
        tally.finish(global.format, "document")
    }
}

/// `subjects` and every release that they import, so that each name has a page to link to.
fn with_imports(
    workspace: &Workspace,
    mut pending: Vec<Arc<Release>>,
) -> Outcome<Vec<(Arc<Release>, Program)>> {
    let local: HashMap<ReleaseId, Arc<Release>> = workspace
        .local_releases()
        .into_iter()
        .map(|(_, release)| (release.id(), release))
        .collect();
    let mut loaded = std::collections::BTreeMap::new();
    while let Some(release) = pending.pop() {
        if loaded.contains_key(&release.id()) {
            continue;
        }
        let program = workspace.load(&release.unit)?;
        let imported = program.units().filter_map(|unit| ReleaseId::of_unit(program.unit(unit)));
        for id in imported.skip(1).chain(release.manifest.dependencies.iter().map(|each| each.id()))
        {
            pending.push(match local.get(&id) {
                Some(release) => release.clone(),
                None => workspace.download(&id.into())?.csar.release.clone(),
            });
        }
        loaded.insert(release.id(), (release, program));
    }
    Ok(loaded.into_values().collect())
}

use std::path::PathBuf;

use serde_json::json;
use workspace::Client;

use crate::failure::Outcome;
use crate::options::{Global, Imports};
use crate::output::{self, count};

#[derive(clap::Args)]
#[command(after_help = "Example:\n  toscapkg outdated service.yaml")]
pub struct Outdated {
    /// A template, a profile, or a tree of them
    #[arg(default_value = ".")]
    path: PathBuf,
    #[command(flatten)]
    lock: super::LockOption,
    #[command(flatten)]
    imports: Imports,
}

/// With only local folders to look in, "up to date" would say too much.
pub fn warn_without_registry(global: &Global) -> Outcome {
    if Client::configured(global)?.is_none_or(|client| !client.is_reachable(global.offline)) {
        output::warning(
            "no registry was asked for the versions of imports by name: only local folders were",
        );
    }
    Ok(())
}

pub fn verdict(breaking: Option<bool>) -> &'static str {
    match breaking {
        Some(true) => "breaking",
        Some(false) => "compatible",
        None => "not compared",
    }
}

impl Outdated {
    pub fn run(self, global: &Global) -> Outcome {
        let workspace = self.lock.open(&self.imports, &self.path, global)?;
        let outdated = workspace.outdated(self.lock.given()?.as_ref())?;
        warn_without_registry(global)?;
        global.format.print(&json!({"outdated": outdated}), |_| {
            let rows = outdated.iter().flat_map(|each| {
                let own = format!("{}{}", each.version, if each.yanked { " (yanked)" } else { "" });
                let newer =
                    each.newer.iter().map(|it| (it.version.to_string(), verdict(it.breaking)));
                let none = each.newer.is_empty().then(|| ("-".to_owned(), "-"));
                let place = match &each.places[..] {
                    [first, others @ ..] if !others.is_empty() => {
                        format!("{first} and {} more", others.len())
                    }
                    one => one.concat(),
                };
                newer.chain(none).map(move |(version, verdict)| {
                    [each.name.to_string(), own.clone(), version, verdict.to_owned(), place.clone()]
                })
            });
            if !outdated.is_empty() {
                output::headed_table(["name", "in use", "newer", "change", "at"], rows);
            }
        });
        match outdated.len() {
            0 => output::status("Checked", "the imports: there is no newer version"),
            some => output::status("Outdated", count(some, "release")),
        }
        Ok(())
    }
}

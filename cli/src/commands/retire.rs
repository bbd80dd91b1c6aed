//! `yank` and `deprecate`: the two things about a release that can change.

use std::path::PathBuf;

use package::api::{Deprecation, ReleaseChange};
use package::{Query, ReleaseId, ReleaseInfo};
use workspace::{Client, Method, release_path, versions_path};

use crate::failure::{Failure, Outcome};
use crate::options::Global;
use crate::output;
use crate::signing::KeyOption;

#[derive(clap::Args)]
struct InFolder {
    /// Change the static registry in this folder
    #[arg(long, value_name = "DIR")]
    to: Option<PathBuf>,
    #[command(flatten)]
    key: KeyOption,
}

#[derive(clap::Args)]
#[command(after_help = "Example:
  toscapkg yank com.example.text:1.1
  toscapkg yank com.example.text:1.1 --undo
  toscapkg yank com.example.text:1.1 --to public")]
pub struct Yank {
    /// The release
    #[arg(value_name = "NAME:VERSION")]
    release: ReleaseId,
    /// Bring it back
    #[arg(long)]
    undo: bool,
    #[command(flatten)]
    place: InFolder,
}

#[derive(clap::Args)]
#[command(after_help = "Example:
  toscapkg deprecate com.example.text:1.0 'Use 2.0, which handles Unicode.'")]
#[command(group = clap::ArgGroup::new("what").required(true))]
pub struct Deprecate {
    /// One release, a range, or with a name alone every version
    #[arg(value_name = "NAME[:VERSION]")]
    releases: Query,
    /// What its users should do
    #[arg(value_name = "MESSAGE", group = "what")]
    text: Option<String>,
    /// The same, as an option
    #[arg(long, short, group = "what")]
    message: Option<String>,
    /// Remove the message
    #[arg(long, group = "what")]
    undo: bool,
    #[command(flatten)]
    place: InFolder,
}

impl Yank {
    pub fn run(self, global: &Global) -> Outcome {
        let (id, yanked) = (&self.release, !self.undo);
        let release: ReleaseInfo = match &self.place.to {
            Some(path) => {
                self.place.key.change_folder(path, |folder, _| Ok(folder.yank(id, yanked)?))?
            }
            None => {
                let request = ReleaseChange { yanked };
                Client::require(global)?.send(Method::PATCH, &release_path(id), &request)?
            }
        };
        output::status(if self.undo { "Restored" } else { "Yanked" }, &self.release);
        global.format.print(&release, |_| {});
        Ok(())
    }
}

impl Deprecate {
    pub fn run(self, global: &Global) -> Outcome {
        let name = &self.releases.name;
        let changed: Vec<ReleaseInfo> = match &self.place.to {
            Some(path) => self.place.key.change_folder(path, |folder, _| {
                let request = self.request(&folder.client()?)?;
                Ok(folder.deprecate(name, request)?)
            })?,
            None => {
                let client = Client::require(global)?;
                client.send(Method::PATCH, &versions_path(name), &self.request(&client)?)?
            }
        };
        for release in &changed {
            output::status(if self.undo { "Restored" } else { "Deprecated" }, release.id());
        }
        global.format.print(&changed, |_| {});
        Ok(())
    }

    fn request(&self, client: &Client) -> Outcome<Deprecation> {
        let all = client.versions(&self.releases.name)?.versions.into_iter();
        let mut versions = Vec::from_iter(all.map(|entry| entry.version));
        versions.retain(|version| self.releases.version.pick([(version, false, ())]).is_some());
        if versions.is_empty() {
            return Err(Failure::input(format!("no release matches `{}`", self.releases))
                .hint(format!("see `toscapkg info {}`", self.releases.name)));
        }
        let message = self.text.clone().or(self.message.clone()).unwrap_or_default();
        Ok(Deprecation { versions, message })
    }
}

//! `yank` and `deprecate`: the two things about a release that can change.

use package::api::{Deprecation, ReleaseChange};
use package::{Query, ReleaseId, ReleaseInfo};
use workspace::{Client, Method, release_path, versions_path};

use crate::failure::{Failure, Outcome};
use crate::options::Global;
use crate::output;

#[derive(clap::Args)]
#[command(after_help = "Example:
  toscapkg yank com.example.text:1.1
  toscapkg yank com.example.text:1.1 --undo")]
pub struct Yank {
    /// The release
    #[arg(value_name = "NAME:VERSION")]
    release: ReleaseId,
    /// Bring it back
    #[arg(long)]
    undo: bool,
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
}

impl Yank {
    pub fn run(self, global: &Global) -> Outcome {
        let request = ReleaseChange { yanked: !self.undo };
        let path = release_path(&self.release);
        let release: ReleaseInfo = Client::require(global)?.send(Method::PATCH, &path, &request)?;
        output::status(if self.undo { "Restored" } else { "Yanked" }, &self.release);
        global.format.print(&release, |_| {});
        Ok(())
    }
}

impl Deprecate {
    pub fn run(self, global: &Global) -> Outcome {
        let client = Client::require(global)?;
        let versions: Vec<_> = client
            .versions(&self.releases.name)?
            .versions
            .into_iter()
            .map(|entry| entry.version)
            .filter(|version| self.releases.version.pick([(version, false, ())]).is_some())
            .collect();
        if versions.is_empty() {
            return Err(Failure::input(format!("no release matches `{}`", self.releases))
                .hint(format!("see `toscapkg info {}`", self.releases.name)));
        }
        let request =
            Deprecation { versions, message: self.text.or(self.message).unwrap_or_default() };
        let path = versions_path(&self.releases.name);
        let changed: Vec<ReleaseInfo> = client.send(Method::PATCH, &path, &request)?;
        for release in &changed {
            output::status(if self.undo { "Restored" } else { "Deprecated" }, release.id());
        }
        global.format.print(&changed, |_| {});
        Ok(())
    }
}

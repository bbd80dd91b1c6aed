use std::path::{Path, PathBuf};

use package::Query;
use serde_json::json;

use crate::failure::Outcome;
use crate::options::{Global, Imports};
use crate::output;

#[derive(clap::Args)]
#[command(after_help = "Example:
  toscapkg add service.yaml com.example.text --namespace text")]
pub struct Add {
    /// A template, or a profile's folder or file
    path: String,
    /// The profile to import [default version: the latest]
    #[arg(value_name = "NAME[:VERSION]")]
    profile: String,
    /// The prefix that its names get
    #[arg(long, value_name = "NAME", value_parser = namespace)]
    namespace: Option<String>,
    /// Show the change, and write nothing
    #[arg(long)]
    dry_run: bool,
    #[command(flatten)]
    imports: Imports,
}

fn namespace(text: &str) -> Result<String, &'static str> {
    let is_word = !text.is_empty() && !text.contains(|it: char| it == ':' || it.is_whitespace());
    if is_word { Ok(text.to_owned()) } else { Err("a namespace is one word, with no `:`") }
}

impl Add {
    pub fn run(self, global: &Global) -> Outcome {
        // As in other package managers, the name may come first.
        let is_swapped = !Path::new(&self.path).exists() && Path::new(&self.profile).exists();
        let (path, profile) =
            if is_swapped { (&self.profile, &self.path) } else { (&self.path, &self.profile) };
        let query: Query = profile.parse()?;
        let workspace =
            super::LockOption::default().open(&self.imports, &PathBuf::from(path), global)?;
        let added = workspace.plan_add(&query, self.namespace.as_deref())?;
        if !self.dry_run {
            added.edits.apply()?;
        }
        let result = json!({
            "name": added.id.name, "version": added.id.version, "edits": added.edits.list(),
            "dry_run": self.dry_run,
        });
        global.format.print(&result, |_| super::print_edits(&added.edits));
        match added.edits.file_count() {
            0 => output::status("Unchanged", format_args!("{} is imported already", added.id)),
            _ => output::status(if self.dry_run { "Would add" } else { "Added" }, &added.id),
        }
        Ok(())
    }
}

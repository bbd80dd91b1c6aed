use std::num::NonZeroUsize;

use site::search::{kind_position, kinds};
use workspace::{Address, Client, Home, search_cache};

use crate::failure::Outcome;
use crate::options::Global;
use crate::output;

#[derive(clap::Args)]
#[command(after_help = "Example:
  toscapkg search load balancer
  toscapkg search deploy --kind node_types
  toscapkg search port --offline")]
pub struct Search {
    /// A name, the start of one, or words that must all match
    #[arg(value_name = "WORD", required = true)]
    words: Vec<String>,
    /// Only `profiles`, `bundles`, or one section, such as `node_types`
    #[arg(long, value_parser = kind)]
    kind: Option<String>,
    /// The page of results
    #[arg(long, value_name = "N", default_value = "1")]
    page: NonZeroUsize,
}

fn kind(text: &str) -> Result<String, String> {
    let known = kind_position(text).map(|_| text.to_owned());
    known.ok_or_else(|| format!("write one of: {}", kinds().collect::<Vec<_>>().join(", ")))
}

impl Search {
    pub fn run(self, global: &Global) -> Outcome {
        let (query, kind, page) = (self.words.join(" "), self.kind.as_deref(), self.page.get());
        let is_folder = global.registry.as_ref().is_some_and(Address::is_folder);
        let is_of_cache = global.offline && !is_folder;
        let found = if is_of_cache {
            let registry = Client::configured(global)?.map(|client| client.address);
            let (home, limits) = (Home::locate()?, package::Limits::default());
            search_cache(&home, registry.as_ref(), &limits, (&query, kind, page))
        } else {
            Client::require(global)?.search(&query, kind, page)?
        };
        global.format.print(&found, |found| {
            if let Some(corrected) = &found.corrected {
                output::line(format_args!("Showing what matches `{corrected}`."));
            }
            output::table(found.results.iter().map(|hit| {
                [
                    hit.name.clone(),
                    hit.noun(),
                    format!("{}:{}", hit.profile, hit.version)
                        + &String::from_iter(hit.state.words().map(|word| format!(" ({word})"))),
                    hit.description.clone(),
                ]
            }));
            if found.results.is_empty() {
                let place = if is_of_cache { " in the download cache" } else { "" };
                output::line(format_args!("Nothing{place} matches `{query}`."));
            } else if found.has_more {
                output::hint(format_args!("there is more: pass `--page {}`", found.page + 1));
            }
        });
        Ok(())
    }
}

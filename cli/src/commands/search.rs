use std::num::NonZeroUsize;

use site::search::{Results, kind_position, kinds};
use workspace::Client;

use crate::failure::Outcome;
use crate::options::Global;
use crate::output;

#[derive(clap::Args)]
#[command(after_help = "Example:
  toscapkg search load balancer
  toscapkg search deploy --kind node_types")]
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
        let (query, page) = (self.words.join(" "), self.page.to_string());
        let parameters =
            [("q", &*query), ("kind", self.kind.as_deref().unwrap_or_default()), ("page", &page)];
        let found: Results = Client::require(global)?.get("/api/v1/search", &parameters)?;
        global.format.print(&found, |found| {
            output::table(found.results.iter().map(|hit| {
                [
                    hit.name.clone(),
                    hit.noun(),
                    format!("{}:{}", hit.profile, hit.version),
                    hit.description.clone(),
                ]
            }));
            if found.results.is_empty() {
                output::line(format_args!("Nothing matches `{query}`."));
            } else if found.has_more {
                output::hint(format_args!("there is more: pass `--page {}`", found.page + 1));
            }
        });
        Ok(())
    }
}

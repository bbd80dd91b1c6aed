use package::Processor;
use workspace::{Home, Mode, Options};

use crate::failure::{Failure, Outcome};
use crate::options::{Global, Identity, Imports};

#[derive(clap::Args)]
#[command(after_help = "An editor starts this, and talks to it on standard input and output.

Example:
  toscapkg lsp -I ../profiles")]
pub struct Lsp {
    /// Make errors of the non-standard forms that are otherwise tolerated
    #[arg(long)]
    strict: bool,
    /// The processor that a mixed profile's implementations are for. None of its code is run
    #[arg(long, value_name = "P")]
    processor: Option<Processor>,
    /// Some editors pass this to every server.
    #[arg(long = "stdio", hide = true)]
    _stdio: bool,
    #[command(flatten)]
    imports: Imports,
}

impl Lsp {
    pub fn run(self, global: &Global) -> Outcome {
        let Self { strict, processor, imports, .. } = self;
        let mut sources = imports.source_options(&[], &Identity::default());
        sources.loose_files = true;
        // The server tells files apart by their real paths.
        for folder in &mut sources.include {
            let missing = |error| Failure::usage(format!("`-I {}`: {error}", folder.display()));
            *folder = folder.canonicalize().map_err(missing)?;
        }
        let options =
            Options { strict, processor, uses_lock: true, ..imports.options(global, Mode::Read)? };
        let settings = lsp::Settings { sources, options, home: Home::locate()? };
        if lsp::serve(std::io::stdin(), std::io::stdout(), settings) {
            return Ok(());
        }
        Err(Failure::input("the editor ended the session without a `shutdown`").after_output())
    }
}

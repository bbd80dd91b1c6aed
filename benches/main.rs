//! Measures toscapkg beside its peers, on loopback, and prints a Markdown table.

mod bounded;
mod bulk;
mod commands;
mod editing;
mod inputs;
mod linking;
mod load;
mod measure;
mod peers;
mod releases;
mod running;
mod searching;
mod serving;
mod shapes;
mod steps;
mod support;
mod table;
mod templates;
mod tour;
mod wide;

use std::path::PathBuf;

use clap::{Parser, ValueEnum};

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
enum Group {
    /// `check`, beside three compilers and a bare YAML parse
    Check,
    /// `build`, beside `zip -r`
    Build,
    /// Warm reads, beside nginx and Distribution
    Warm,
    /// Reads of every release from a cold start, beside Distribution
    Cold,
    /// The server's memory; it runs `warm` and `cold` for their load
    Memory,
    /// `publish`, beside `helm push` and `oras push` to Distribution
    Publish,
    /// Reads during a very large upload
    Upload,
    /// Memory and latency under uploads that expand
    Bounded,
    /// `link` over a slow link, beside `helm dependency build`
    Link,
    /// The round trips of `publish` and `mirror` of many releases
    Bulk,
    /// Adding a release to a static registry, at two sizes
    Static,
    /// Search, at two sizes
    Search,
    /// The language server's latency and memory
    Editing,
    /// The cases that `test` runs in a second
    Test,
    /// Every command, route and page in many shapes, at two sizes
    Wide,
}

#[derive(Parser)]
#[command(bin_name = "scripts/bench")]
struct Options {
    /// The groups to run [default: all but `wide`]
    groups: Vec<Group>,
    /// Also measure real profiles: DIR has `community/profiles` and `v1/oasis-non-normative-1.3`
    #[arg(long, value_name = "DIR")]
    corpus: Option<PathBuf>,
    /// Use small inputs and few runs, to see that everything works; the figures mean little
    #[arg(long)]
    quick: bool,
    /// Run only these shapes of `wide`
    #[arg(long = "shape", value_name = "SHAPE")]
    shapes: Vec<shapes::Shape>,
    /// Parse the YAML files in this folder, and end.
    #[arg(long, hide = true)]
    parse_only: Option<PathBuf>,
    /// Cargo passes it.
    #[arg(long, hide = true)]
    bench: bool,
}

impl Options {
    fn wants(&self, group: Group) -> bool {
        self.groups.contains(&group) || (self.groups.is_empty() && group != Group::Wide)
    }

    fn scaled(&self, full: usize) -> usize {
        if self.quick { full.div_ceil(20) } else { full }
    }

    /// Cargo starts a benchmark in its crate's folder, and the script is run from the repository's.
    fn corpus(&self, path: &str) -> Option<String> {
        let path = support::repository().join(self.corpus.as_ref()?).join(path);
        assert!(path.exists(), "the corpus has no {}", path.display());
        Some(path.display().to_string())
    }
}

// The product's allocator, so that the bare parse differs from `check` only in its work.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() {
    let options = Options::parse();
    if let Some(folder) = &options.parse_only {
        return commands::parse_only(folder);
    }
    if options.groups != [Group::Wide] {
        table::print_heading();
    }
    if options.wants(Group::Check) {
        commands::check(&options);
    }
    if options.wants(Group::Build) {
        commands::build(&options);
    }
    serving::run(&options);
    if options.wants(Group::Bounded) {
        bounded::run(&options);
    }
    if options.wants(Group::Link) {
        linking::run(&options);
    }
    if options.wants(Group::Bulk) {
        bulk::round_trips(&options);
    }
    if options.wants(Group::Static) {
        bulk::static_registry(&options);
    }
    if options.wants(Group::Search) {
        searching::run(&options);
    }
    if options.wants(Group::Editing) {
        editing::run(&options);
    }
    if options.wants(Group::Test) {
        running::run(&options);
    }
    if options.wants(Group::Wide) {
        wide::run(&options);
    }
}

//! What the tests share: a user with an empty home folder, and the corpus.

pub mod browser;
pub mod compilers;
pub mod crawl;
pub mod csars;
#[allow(dead_code, reason = "the language's tests use the rest")]
pub mod fuzzing;
pub mod link;
pub mod long_notation;
pub mod mock;
pub mod postgres;
pub mod profiles;
pub mod registry;
pub mod s3;
pub mod shelf;
pub mod storage;
mod user;
pub mod wire;

use std::path::{Path, PathBuf};

pub(crate) use registry::on_both;
pub use registry::{Engine, Registry};
pub use user::{Ran, User};

pub fn repository() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap().to_owned()
}

pub fn example(name: &str) -> String {
    repository().join("examples").join(name).display().to_string()
}

/// A path in the corpus of real profiles, which is not part of the repository.
/// Without it, the test fails in CI, and elsewhere says so and ends.
macro_rules! corpus {
    ($path:expr) => {
        match $crate::support::find_corpus() {
            Some(corpus) => corpus.join($path).display().to_string(),
            None => return,
        }
    };
}
pub(crate) use corpus;

pub fn find_corpus() -> Option<PathBuf> {
    let corpus = repository().parent()?.join("shared/corpus");
    if !corpus.exists() {
        let is_ci = std::env::var("CI").is_ok_and(|value| value == "true" || value == "1");
        assert!(!is_ci, "CI must run the corpus tests, and {} is missing", corpus.display());
        say_skipped("no corpus at ../shared");
        return None;
    }
    Some(corpus)
}

/// Written past the test runner's capture, so that it shows.
pub fn say_skipped(reason: &str) {
    let notice =
        format!("skipped {}: {reason}\n", std::thread::current().name().unwrap_or("a test"));
    std::io::Write::write_all(&mut std::io::stderr(), notice.as_bytes()).unwrap();
}

fn program() -> &'static str {
    env!("CARGO_BIN_EXE_toscapkg")
}

//! The parts of the tests' harness that the benchmark uses.
#![allow(dead_code, unused_imports, unused_macros, reason = "the tests use the rest")]

#[path = "../tests/support/compilers.rs"]
pub mod compilers;
#[path = "../tests/support/link.rs"]
pub mod link;
#[path = "../tests/support/postgres.rs"]
pub mod postgres;
#[path = "../tests/support/registry.rs"]
pub mod registry;
#[path = "../tests/support/user.rs"]
mod user;

use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use postgres::Postgres;
pub use registry::Registry;
pub use user::{Ran, User};

pub fn repository() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).with_file_name("")
}

/// A copy, as an install makes and as the peers are. The file that the linker wrote is slower to map.
fn program() -> &'static str {
    static COPY: LazyLock<&str> = LazyLock::new(|| {
        let copy = concat!(env!("CARGO_TARGET_TMPDIR"), "/toscapkg");
        std::fs::remove_file(copy).ok();
        std::fs::copy(env!("CARGO_BIN_EXE_toscapkg"), copy).unwrap();
        copy
    });
    &COPY
}

/// A new database on a Postgres with default settings. The tests' own does not sync its writes.
pub fn database() -> String {
    static POSTGRES: LazyLock<Postgres> = LazyLock::new(|| Postgres::start(""));
    POSTGRES.create_database()
}

/// A new database on a Postgres that counts its statements.
pub fn counting_database() -> String {
    const SETTINGS: &str = "-c shared_preload_libraries=pg_stat_statements";
    static POSTGRES: LazyLock<Postgres> = LazyLock::new(|| Postgres::start(SETTINGS));
    POSTGRES.create_database()
}

/// The statements since the last call, but for the servers' regular looks for changes.
pub fn take_query_count(database: &str) -> usize {
    const COUNT: &str = "CREATE EXTENSION IF NOT EXISTS pg_stat_statements;
        SELECT COALESCE(SUM(calls), 0) FROM pg_stat_statements
        WHERE query !~ '^SET |^SELECT generation, scope FROM invalidations|pg_stat_statements'";
    let count = postgres::sql(database, COUNT).lines().last().unwrap().parse().unwrap();
    postgres::sql(database, "SELECT pg_stat_statements_reset()");
    count
}

pub fn serve(database: &str, arguments: &[&str]) -> Registry {
    Registry::start_as(
        registry::Engine::Sqlite.operator().with("DATABASE_URL", database),
        arguments,
    )
}

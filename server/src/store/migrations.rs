//! The migrations, compiled in. sqlx's macro for this would have its drivers and TLS built twice.

use sqlx::SqlStr;
use sqlx::migrate::{Migration, MigrationType, Migrator};

/// The files of one folder of `migrations/`, in order.
macro_rules! files {
    ($folder:literal) => {
        files!($folder: "0001_registry" "0002_search" "0003_events" "0004_changed_by" "0005_reindex"
            "0006_plain_ordinals")
    };
    ($folder:literal: $($name:literal)*) => {
        &[$(($name, include_str!(concat!("../../../migrations/", $folder, "/", $name, ".sql")))),*]
    };
}

pub fn postgres() -> Migrator {
    migrator(files!("postgres"))
}

pub fn sqlite() -> Migrator {
    migrator(files!("sqlite"))
}

fn migrator(files: &[(&str, &'static str)]) -> Migrator {
    let migrations = (1..).zip(files).map(|(version, (name, sql))| {
        let description = name.split('_').skip(1).collect::<Vec<_>>().join(" ");
        let sql = SqlStr::from_static(sql);
        Migration::new(version, description.into(), MigrationType::Simple, sql, false)
    });
    Migrator::with_migrations(migrations.collect())
}

use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::Path;

use futures_util::TryStreamExt;
use serde_json::Value;
use sqlx::any::AnyRow;
use sqlx::{AssertSqlSafe, Row};

use super::format::{self, CONTENTS, Contents, FORMAT, RECORDS, Record, TABLES};
use super::{Maintenance, Progress, Stopped};
use crate::store::{self, releases};

impl Maintenance {
    /// The rows are one snapshot. An archive is stored before its row and never changes, so it can be copied after.
    pub async fn export(&self, folder: &Path, progress: Progress<'_>) -> Result<Contents, Stopped> {
        if fs::read_dir(folder).is_ok_and(|mut entries| entries.next().is_some()) {
            return Err(Stopped::refusal(
                format!("`{}` is not empty", folder.display()),
                "give each export a folder of its own",
            ));
        }
        private_folder(folder).map_err(Stopped::cannot("create", folder))?;
        let (generation, releases) = self.write_records(&folder.join(RECORDS)).await?;
        let mut done = 0;
        for record in format::records(folder)? {
            let Record::Release { release, .. } = record? else { continue };
            let bytes = self.blobs.read(release.archive_digest).await.map_err(|error| {
                let Stopped { message, hint, .. } = error.into();
                let hint = format!("{hint}; `toscapkg admin fsck` lists every damaged release");
                Stopped { message: format!("{}: {message}", release.id()), hint, is_refusal: false }
            })?;
            write_file(&format::archive_path(folder, release.archive_digest), &bytes)?;
            done += 1;
            progress(done, releases);
        }
        let contents = Contents {
            format: FORMAT,
            exported_at: store::now(),
            generation,
            releases,
            records_digest: format::records_digest(folder)?,
        };
        write_file(
            &folder.join(CONTENTS),
            format!("{:#}\n", serde_json::json!(contents)).as_bytes(),
        )?;
        Ok(contents)
    }

    /// Gives the snapshot's generation, and its number of releases.
    async fn write_records(&self, path: &Path) -> Result<(i64, u64), Stopped> {
        let cannot_write = Stopped::cannot("write", path);
        let mut out = BufWriter::new(private_file(path).map_err(&cannot_write)?);
        let mut write = |record: Record| {
            serde_json::to_writer(&mut out, &record)
                .map_err(io::Error::from)
                .and_then(|()| writeln!(out))
                .map_err(&cannot_write)
        };
        let mut snapshot = self.database.snapshot().await?;
        let generation =
            sqlx::query_scalar("SELECT generation FROM state").fetch_one(&mut *snapshot).await?;
        for (table, columns) in TABLES {
            let statement = format!("SELECT {} FROM {table} ORDER BY 1, 2", columns.join(", "));
            let mut rows = sqlx::query(AssertSqlSafe(statement)).fetch(&mut *snapshot);
            while let Some(row) = rows.try_next().await? {
                let values =
                    columns.iter().map(|column| Ok((column.to_string(), value(&row, column)?)));
                write(Record::Row {
                    table: table.to_owned(),
                    values: values.collect::<sqlx::Result<_>>()?,
                })?;
            }
        }
        let mut rows = sqlx::query_as(
            "SELECT id, info, yanked, deprecated, compromised FROM releases ORDER BY id",
        )
        .fetch(&mut *snapshot);
        let mut count = 0;
        while let Some((id, info, yanked, deprecated, compromised)) = rows.try_next().await? {
            let release = releases::release((info, yanked, deprecated, compromised));
            write(Record::Release { id, release: Box::new(release?) })?;
            count += 1;
        }
        out.flush().and_then(|()| out.get_ref().sync_all()).map_err(&cannot_write)?;
        Ok((generation, count))
    }
}

fn value(row: &AnyRow, column: &str) -> sqlx::Result<Value> {
    row.try_get::<i64, _>(column)
        .map(Value::from)
        .or_else(|_| row.try_get::<String, _>(column).map(Value::from))
}

fn private_folder(path: &Path) -> io::Result<()> {
    let mut builder = fs::DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    builder.recursive(true).create(path)
}

fn private_file(path: &Path) -> io::Result<File> {
    let mut options = File::options();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    options.write(true).create_new(true).open(path)
}

fn write_file(path: &Path, bytes: &[u8]) -> Result<(), Stopped> {
    let write = || {
        path.parent().map_or(Ok(()), private_folder)?;
        let mut file = private_file(path)?;
        file.write_all(bytes).and_then(|()| file.sync_all())
    };
    write().map_err(Stopped::cannot("write", path))
}

use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::Path;

use serde_json::Value;
use sqlx::{ColumnIndex, Decode, FromRow, Type};

use super::format::{self, CONTENTS, Contents, FORMAT, RECORDS, Record, TABLES};
use super::{Maintenance, Progress, Stopped};
use crate::blobs;
use crate::store::status::ChangedBy;
use crate::store::{self, present, releases, sql};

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
            let digest = release.archive_digest;
            let source = self.blobs.fetch(digest).await;
            let source =
                source.and_then(|source| blobs::require_intact(&source, digest).map(|()| source));
            let source = source.map_err(|error| {
                let Stopped { message, hint, .. } = error.into();
                let hint = format!("{hint}; `toscapkg admin fsck` lists every damaged release");
                Stopped { message: format!("{}: {message}", release.id()), hint, is_refusal: false }
            })?;
            write_file(&format::archive_path(folder, digest), source)?;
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
        let generation = sql("SELECT generation FROM state").number(&mut snapshot).await?;
        for (table, columns) in TABLES {
            let rows = sql(format!("SELECT {} FROM {table} ORDER BY 1, 2", columns.join(", ")));
            let mut row = |Values(values)| {
                let values = columns.iter().map(ToString::to_string).zip(values).collect();
                write(Record::Row { table: table.to_owned(), values })
            };
            rows.each((&mut snapshot).into(), &mut row).await?;
        }
        let rows = sql(
            "SELECT id, info, yanked, deprecated, compromised, yanked_by, deprecated_by FROM releases ORDER BY id",
        );
        let mut count = 0;
        let mut row = |(id, info, yanked, deprecated, compromised, yanked_by, deprecated_by)| {
            let release = Box::new(releases::release((info, yanked, deprecated, compromised))?);
            let (yanked_by, deprecated_by) = (present(yanked_by), present(deprecated_by));
            count += 1;
            write(Record::Release {
                id,
                release,
                changed_by: ChangedBy { yanked_by, deprecated_by },
            })
        };
        rows.each((&mut snapshot).into(), &mut row).await?;
        out.flush().and_then(|()| out.get_ref().sync_all()).map_err(&cannot_write)?;
        Ok((generation, count))
    }
}

/// A row of any table.
struct Values(Vec<Value>);

impl<'r, R: sqlx::Row> FromRow<'r, R> for Values
where
    usize: ColumnIndex<R>,
    i64: Decode<'r, R::Database> + Type<R::Database>,
    String: Decode<'r, R::Database> + Type<R::Database>,
{
    fn from_row(row: &'r R) -> sqlx::Result<Self> {
        let text = |at| row.try_get::<String, _>(at).map(Value::from);
        let value = |at| row.try_get::<i64, _>(at).map(Value::from).or_else(|_| text(at));
        (0..row.len()).map(value).collect::<Result<_, _>>().map(Self)
    }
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

fn write_file(path: &Path, mut content: impl io::Read) -> Result<(), Stopped> {
    let mut write = || {
        path.parent().map_or(Ok(()), private_folder)?;
        let mut file = private_file(path)?;
        io::copy(&mut content, &mut file).and_then(|_| file.sync_all())
    };
    write().map_err(Stopped::cannot("write", path))
}

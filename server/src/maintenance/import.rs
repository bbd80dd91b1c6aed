use std::path::Path;

use bytes::Bytes;
use package::{Digest, Limits, ReleaseId, ReleaseInfo};
use rustc_hash::{FxHashMap, FxHashSet};
use serde_json::{Map, Value};
use sqlx::AssertSqlSafe;

use super::format::{self, Contents, Record, TABLES, damaged};
use super::{Maintenance, Progress, Stopped, fsck};
use crate::config::Storage;
use crate::library::{self, Library};
use crate::store::audit::{self, Change};
use crate::store::{self, Cell, Write, accounts, releases};
use crate::{catalog, search};

const CACHE_BYTES: u64 = 128 << 20;

struct Import<'a> {
    folder: &'a Path,
    target: &'a Maintenance,
    write: Write,
    library: Library,
    /// Each release so far, with its archive's digest and its dependencies.
    imported: FxHashMap<ReleaseId, (Digest, Vec<ReleaseId>)>,
}

impl Maintenance {
    /// One transaction, so the registry gets all of the export or stays empty.
    pub async fn import(
        storage: &Storage,
        folder: &Path,
        progress: Progress<'_>,
    ) -> Result<Contents, Stopped> {
        let contents = Contents::read(folder)?;
        let target = Self::create(storage).await?;
        let mut write = target.database.write().await?;
        if write.generation != 1 {
            return Err(Stopped::refusal(
                "this registry is not empty",
                "import into a new `--data` folder or database, before `toscapkg serve` first starts on it",
            ));
        }
        write.allow_pauses().await?;
        let library = Library::new(target.blobs.clone(), Limits::default(), CACHE_BYTES);
        let mut import =
            Import { folder, target: &target, write, library, imported: FxHashMap::default() };
        for record in format::records(folder)? {
            match record? {
                Record::Row { table, values } => import.row(&table, &values).await?,
                Record::Release { id, release } => {
                    import.release(id, &release).await?;
                    progress(import.imported.len() as u64, contents.releases);
                }
            }
        }
        let mut write = import.write;
        write.generation = contents.generation.saturating_add(1);
        sqlx::query("UPDATE state SET generation = $1")
            .bind(write.generation)
            .execute(write.connection())
            .await?;
        let change = Change {
            account: accounts::FIRST_ADMIN,
            action: "import",
            subject: format!("the export of {}", contents.exported_at),
            detail: format!("{} releases", contents.releases),
            touched: vec![audit::EVERYTHING.to_owned()],
        };
        write.commit(change).await?;
        Ok(contents)
    }
}

impl Import<'_> {
    async fn row(&mut self, table: &str, values: &Map<String, Value>) -> Result<(), Stopped> {
        let (table, columns) = TABLES
            .into_iter()
            .find(|(known, _)| *known == table)
            .ok_or_else(|| damaged(format!("`{table}` is not a table")))?;
        let cell = |column: &&str| {
            let value = values.get(*column)?;
            value.as_i64().map(Cell::Integer).or(value.as_str().map(Cell::Text))
        };
        let cells: Vec<Cell> = columns
            .iter()
            .map(cell)
            .collect::<Option<_>>()
            .ok_or_else(|| damaged(format!("a row of `{table}` lacks a value")))?;
        let statement = format!(
            "INSERT INTO {table} ({}) VALUES ({})",
            columns.join(", "),
            store::placeholders(1, columns.len())
        );
        sqlx::query_with(AssertSqlSafe(statement), store::arguments(cells)?)
            .execute(self.write.connection())
            .await?;
        Ok(())
    }

    /// It is verified but not judged again: what was published must come back, whatever today's checks say.
    async fn release(&mut self, id: i64, release: &ReleaseInfo) -> Result<(), Stopped> {
        let faulty = |reason: String| damaged(format!("{}: {reason}", release.id()));
        let path = format::archive_path(self.folder, release.archive_digest);
        let bytes = Bytes::from(
            std::fs::read(&path)
                .map_err(|error| faulty(format!("`{}`: {error}", path.display())))?,
        );
        let csar = fsck::verify(release, bytes.clone()).map_err(faulty)?;
        self.target.blobs.put(release.archive_digest, bytes).await?;
        let dependencies: Vec<ReleaseId> =
            release.dependencies.iter().map(|each| each.id()).collect();
        let mut closure = Vec::new();
        for digest in self.closure(&dependencies).map_err(faulty)? {
            closure.push(self.library.archive_at(digest).await?);
        }
        let program =
            library::program(&csar.release, &closure, &library::stored_limits(Limits::default()));
        let index = search::Index::of(&csar.release, &program);
        let family = catalog::uncommitted_family(&mut self.write, &release.name).await?;
        self.write.generation = id;
        releases::insert(&mut self.write, release).await?;
        search::record(&mut self.write, release, &family, &index).await?;
        self.imported.insert(release.id(), (release.archive_digest, dependencies));
        Ok(())
    }

    /// The archives of `roots` and of all that they depend on.
    fn closure(&self, roots: &[ReleaseId]) -> Result<Vec<Digest>, String> {
        let (mut pending, mut seen, mut digests) =
            (Vec::from_iter(roots), FxHashSet::default(), Vec::new());
        while let Some(id) = pending.pop() {
            if seen.insert(id) {
                let (digest, dependencies) = self
                    .imported
                    .get(id)
                    .ok_or_else(|| format!("its dependency {id} is missing"))?;
                digests.push(*digest);
                pending.extend(dependencies);
            }
        }
        Ok(digests)
    }
}

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;

use bytes::Bytes;
use package::{Digest, Limits, ReleaseId, ReleaseInfo};
use rustc_hash::{FxHashMap, FxHashSet};
use serde_json::{Map, Value};
use sqlx::AssertSqlSafe;

use super::format::{self, Contents, Record, TABLES, damaged};
use super::{Maintenance, Progress, Stopped, fsck};
use crate::config::Storage;
use crate::family::Family;
use crate::library::{self, Library};
use crate::search;
use crate::store::audit::{self, Change};
use crate::store::{self, Cell, Write, accounts, releases};

const CACHE_BYTES: u64 = 128 << 20;

struct Import<'a> {
    folder: &'a Path,
    target: &'a Maintenance,
    write: Write,
    library: Library,
    /// Each release so far, with its archive's digest and its dependencies.
    imported: FxHashMap<ReleaseId, (Digest, Vec<ReleaseId>)>,
    /// By name key, the release that searches will find.
    current: BTreeMap<String, Arc<ReleaseInfo>>,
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
        let mut import = Import {
            folder,
            target: &target,
            write,
            library,
            imported: FxHashMap::default(),
            current: BTreeMap::new(),
        };
        for record in format::records(folder)? {
            match record? {
                Record::Row { table, values } => import.row(&table, &values).await?,
                Record::Release { id, release } => {
                    import.release(id, &release).await?;
                    progress(import.imported.len() as u64, contents.releases);
                }
            }
        }
        for release in std::mem::take(&mut import.current).into_values() {
            import.index(&release).await?;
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
        fsck::verify(release, bytes.clone()).map_err(faulty)?;
        let dependencies: Vec<ReleaseId> =
            release.dependencies.iter().map(|each| each.id()).collect();
        if let Some(missing) = dependencies.iter().find(|id| !self.imported.contains_key(*id)) {
            return Err(faulty(format!("its dependency {missing} is missing")));
        }
        self.target.blobs.put(release.archive_digest, bytes).await?;
        self.write.generation = id;
        releases::insert(&mut self.write, release).await?;
        self.imported.insert(release.id(), (release.archive_digest, dependencies));
        let key = release.name.key();
        let rivals = Vec::from_iter(
            self.current.remove(&key).into_iter().chain([Arc::new(release.clone())]),
        );
        self.current.extend(search::current(&rivals).map(|current| (key, current.clone())));
        Ok(())
    }

    async fn index(&mut self, release: &ReleaseInfo) -> Result<(), Stopped> {
        let mut closure = Vec::new();
        for digest in self.closure(&release.id()) {
            closure.push(self.library.archive_at(digest).await?);
        }
        let own = self.library.archive(release).await?.release;
        let program = library::program(&own, &closure, &library::stored_limits(Limits::default()));
        let index = search::Index::of(&own, &program);
        Ok(search::record(&mut self.write, release, &Family::default(), &index).await?)
    }

    /// The archives of `root` and of all that it depends on.
    fn closure(&self, root: &ReleaseId) -> Vec<Digest> {
        let (mut pending, mut seen, mut digests) = (vec![root], FxHashSet::default(), Vec::new());
        while let Some(id) = pending.pop() {
            if let Some((digest, dependencies)) = self.imported.get(id).filter(|_| seen.insert(id))
            {
                digests.push(*digest);
                pending.extend(dependencies);
            }
        }
        digests
    }
}

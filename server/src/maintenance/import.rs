use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;

use package::archive::Source;
use package::{Limits, ReleaseId, ReleaseInfo};
use rustc_hash::{FxHashMap, FxHashSet};
use serde_json::{Map, Value};

use super::format::{self, Contents, Record, TABLES, damaged};
use super::{Maintenance, Progress, Stopped, fsck};
use crate::budget::Budget;
use crate::config::Storage;
use crate::error::{ApiError, Code};
use crate::library::Library;
use crate::search;
use crate::store::status::{self, ChangedBy};
use crate::store::{self, Cell, Event, Write, accounts, releases, sql};
use crate::workers::Workers;

/// Works out from the audit log what format 1 has no columns for. It is the same on both databases.
const CHANGED_BY: &str = include_str!("../../../migrations/sqlite/0004_changed_by.sql");
const CACHE_BYTES: u64 = 128 << 20;

struct Import<'a> {
    folder: &'a Path,
    target: &'a Maintenance,
    write: Write,
    library: Library,
    imported: FxHashMap<ReleaseId, Arc<ReleaseInfo>>,
    /// By name key, the release that searches will find.
    current: BTreeMap<String, Arc<ReleaseInfo>>,
}

impl Maintenance {
    /// One transaction, so the registry gets all of the export or stays empty.
    pub async fn import(
        storage: &Storage,
        (folder, limits): (&Path, Limits),
        progress: Progress<'_>,
    ) -> Result<Contents, Stopped> {
        let contents = Contents::read(folder)?;
        let target = Self::create(storage).await?;
        target.database.require_unicode()?;
        let mut write = target.database.write().await?;
        if write.generation != 1 {
            return Err(Stopped::refusal(
                "this registry is not empty",
                "import into a new `--data` folder or database, before `toscapkg serve` first starts on it",
            ));
        }
        write.allow_pauses().await?;
        let budget = Budget::unbounded(Arc::new(Workers::new()?));
        let library = Library::new(target.blobs.clone(), budget, limits, CACHE_BYTES);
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
                Record::Release { id, release, changed_by } => {
                    import.release(id, release.into(), &changed_by).await?;
                    progress(import.imported.len() as u64, contents.releases);
                }
            }
        }
        for release in std::mem::take(&mut import.current).into_values() {
            import.index(&release).await?;
        }
        let mut write = import.write;
        if contents.format == 1 {
            write.script(CHANGED_BY).await?;
        }
        write.generation = contents.generation.saturating_add(1);
        sql("UPDATE state SET generation = $1").bind(write.generation).run(&mut write).await?;
        let event =
            Event::Imported { exported_at: &contents.exported_at, releases: contents.releases };
        write.commit(accounts::FIRST_ADMIN, &event).await?;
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
            value.as_i64().map(Cell::from).or(value.as_str().map(Cell::from))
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
        sql(statement).bind_all(cells).run(&mut self.write).await?;
        Ok(())
    }

    /// It is verified but not judged again: what was published must come back, whatever today's checks say.
    async fn release(
        &mut self,
        id: i64,
        release: Arc<ReleaseInfo>,
        by: &ChangedBy,
    ) -> Result<(), Stopped> {
        let faulty = |reason: String| damaged(format!("{}: {reason}", release.id()));
        let path = format::archive_path(self.folder, release.archive_digest);
        let source = std::fs::File::open(&path).and_then(Source::file);
        let source = source.map_err(|error| faulty(format!("`{}`: {error}", path.display())))?;
        fsck::verify(&release, &source).map_err(faulty)?;
        for dependency in release.dependencies.iter().map(|each| each.id()) {
            if !self.imported.contains_key(&dependency)
                && status::removed_archive(&mut self.write, &dependency).await?.is_none()
            {
                return Err(faulty(format!("its dependency {dependency} is missing")));
            }
        }
        self.target.blobs.put(release.archive_digest, &source).await?;
        self.write.generation = id;
        releases::insert(&mut self.write, &release).await?;
        if by.yanked_by.is_some() || by.deprecated_by.is_some() {
            status::save(&mut self.write, &release, by).await?;
        }
        self.imported.insert(release.id(), release.clone());
        let key = release.name.key();
        let rivals = Vec::from_iter(self.current.remove(&key).into_iter().chain([release]));
        self.current.extend(search::current(&rivals).map(|current| (key, current.clone())));
        Ok(())
    }

    /// A release that is past the limits is listed, and not searched.
    async fn index(&mut self, release: &Arc<ReleaseInfo>) -> Result<(), Stopped> {
        let index = match self.library.load(release, &self.closure(release)).await {
            Err(ApiError { code: Code::TooLarge, .. }) => None,
            loaded => Some(loaded.map(|own| search::Index::of(&own.release, &own.program))?),
        };
        Ok(search::list(&mut self.write, release, index.as_ref()).await?)
    }

    /// `root` and all that it depends on.
    fn closure(&self, root: &Arc<ReleaseInfo>) -> Vec<Arc<ReleaseInfo>> {
        let (mut pending, mut seen, mut closure) = (vec![root], FxHashSet::default(), Vec::new());
        while let Some(release) = pending.pop() {
            if seen.insert(release.digest) {
                closure.push(release.clone());
                let dependencies = release.dependencies.iter();
                pending.extend(dependencies.filter_map(|each| self.imported.get(&each.id())));
            }
        }
        closure
    }
}

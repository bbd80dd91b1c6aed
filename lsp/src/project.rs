//! The packages in the editor's folders, with unsaved text laid over them.
//!
//! Parsed files stay in their units from one load to the next. What is on disk is read once, so a
//! change there calls for a new project.

use std::collections::{HashMap, HashSet, VecDeque};
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use package::Query;
use tosca::{Document, MemoryFiles, Origin, Unit};
use workspace::{Options, Reporter, Result, SourceOptions, Sources, Target, Workspace};

use crate::Settings;
use crate::buffers::{Buffers, declares_tosca};
use crate::loaded::{self, File, Loaded, entry_path};

/// Text that is only tried out, in place of the files at those paths.
pub type Trial = HashMap<PathBuf, Arc<Document>>;

/// A file that is checked with all that it imports.
pub struct Root {
    pub unit: Arc<Unit>,
    /// As of its last load.
    pub files: HashMap<PathBuf, File>,
    /// It has not been loaded since one of its files changed, or ever.
    is_outdated: bool,
}

pub struct Project {
    pub workspace: Workspace,
    pub roots: Vec<Root>,
    /// The root that each file is checked in.
    homes: HashMap<PathBuf, usize>,
    pub copies: PathBuf,
    /// The files that still need a root. `None` until they are looked for.
    strays: Option<VecDeque<PathBuf>>,
    /// How many roots [`new_roots`](Self::new_roots) has given.
    known_roots: usize,
    has_libraries: bool,
}

/// Editors show a server's stderr in their log.
struct Log;

impl Reporter for Log {
    fn warning(&self, message: &str) {
        use std::io::Write;
        writeln!(std::io::stderr(), "warning: {message}").ok();
    }
}

/// A folder without TOSCA, or with damaged settings, does not keep the others from opening.
pub fn open_workspace(settings: &Settings, options: Options) -> Result<Workspace> {
    let open = |paths: Vec<PathBuf>| {
        Sources::open(SourceOptions { paths, ..settings.sources.clone() }, Arc::new(Log))
    };
    let folders = &settings.sources.paths;
    let sources = open(folders.clone()).or_else(|error| {
        Log.warning(&error.message);
        let opens = |folder: &&PathBuf| folders.len() > 1 && open(vec![(*folder).clone()]).is_ok();
        open(folders.iter().filter(opens).cloned().collect())
    })?;
    Workspace::new(sources, options, &settings.home)
}

/// Also those that are kept out of a release, since they may use its names.
fn yaml_files(folder: &Path, largest: usize) -> impl Iterator<Item = PathBuf> + use<> {
    let mut walk = ignore::WalkBuilder::new(folder);
    walk.require_git(false).max_filesize(Some(largest as u64)).sort_by_file_name(Ord::cmp);
    walk.filter_entry(|entry| !entry.path().join(workspace::OUTPUT_RECORD).exists());
    let files = walk.build().flatten().filter(|it| it.file_type().is_some_and(|it| it.is_file()));
    let paths = files.map(ignore::DirEntry::into_path);
    paths.filter(|path| tosca::path::is_yaml(&path.to_string_lossy()))
}

/// `unit`, with the file at `path` as its entry.
fn entered_at(unit: &Unit, path: &Path) -> Option<Arc<Unit>> {
    let entry = path.strip_prefix(loaded::normal(&unit.label)).ok()?.to_str()?;
    Some(Arc::new(unit.with_entry(entry.to_owned())))
}

impl Project {
    pub fn open(settings: &Settings) -> Result<Self> {
        let options = Options { offline: true, ..settings.options.clone() };
        let mut project = Self {
            workspace: open_workspace(settings, options)?,
            roots: Vec::new(),
            homes: HashMap::new(),
            copies: loaded::copies(&settings.home),
            strays: None,
            known_roots: 0,
            has_libraries: false,
        };
        let on_disk = project.workspace.sources.subjects().iter().filter(|it| it.folder.is_some());
        for unit in Vec::from_iter(on_disk.map(|source| source.unit.clone())) {
            project.add_root(unit);
        }
        Ok(project)
    }

    fn add_root(&mut self, unit: Arc<Unit>) -> usize {
        self.homes.insert(entry_path(&unit), self.roots.len());
        self.roots.push(Root { unit, files: HashMap::new(), is_outdated: true });
        self.roots.len() - 1
    }

    /// Notes that the file at `path` has changed. Gives the roots that hold it.
    pub fn touch(&mut self, path: &Path) -> Vec<usize> {
        let touched = self.roots_with(path);
        touched.iter().for_each(|root| self.roots[*root].is_outdated = true);
        touched
    }

    pub fn roots_with(&self, path: &Path) -> Vec<usize> {
        (0..self.roots.len()).filter(|root| self.roots[*root].holds(path)).collect()
    }

    pub fn load(&mut self, root: usize, buffers: &Buffers) -> Result<Loaded> {
        self.roots[root].is_outdated = false;
        let loaded = self.try_out(root, buffers, &Trial::new())?;
        let mut files = HashMap::new();
        for file in loaded.program.files().map(|id| &loaded.files[&id]) {
            files.entry(file.path.clone()).or_insert_with(|| file.clone());
        }
        self.roots[root].files = files;
        Ok(loaded)
    }

    /// The next load puts the open files back. Other files in `trial` stay changed.
    pub fn try_out(&self, root: usize, buffers: &Buffers, trial: &Trial) -> Result<Loaded> {
        let limits = &self.workspace.sources.limits.language;
        let lay_over = |unit: &Unit, name: &str, path: &Path| {
            let Some(wanted) = trial.get(path).or_else(|| Some(buffers.open.get(path)?.document()))
            else {
                return false;
            };
            let differs = !unit.document(name, limits).is_ok_and(|now| Arc::ptr_eq(&now, wanted));
            differs.then(|| unit.remember(name, wanted.clone())).is_some()
        };
        // Where the files were last time is a good guess, which spares a second load.
        let Root { unit, .. } = &self.roots[root];
        for path in buffers.open.keys().filter(|path| self.roots[root].holds(path)) {
            if let Some(name) = path.strip_prefix(&unit.label).ok().and_then(Path::to_str) {
                lay_over(unit, name, path);
            }
        }
        loop {
            let loaded = Loaded::new(self.workspace.load(unit)?, &self.copies);
            let mut is_changed = false;
            for (id, file) in loaded.files.iter().filter(|(_, file)| !file.is_copy) {
                let name = &loaded.program.file(*id).path;
                is_changed |= lay_over(loaded.program.unit_of(*id), name, &file.path);
            }
            // The unsaved text may import other files, which may be open too.
            if !is_changed {
                return Ok(loaded);
            }
        }
    }

    fn refresh(&mut self, root: usize, buffers: &Buffers) -> &Root {
        if self.roots[root].is_outdated {
            self.load(root, buffers).ok();
        }
        &self.roots[root]
    }

    /// The root that `path` is checked in, if that has been settled and still holds.
    pub fn known_home(&self, path: &Path) -> Option<usize> {
        self.homes.get(path).copied().filter(|root| self.roots[*root].holds(path))
    }

    /// Whether `root` is the home of one of its own files. It becomes that if there is none.
    pub fn claim(&mut self, root: usize, path: &Path) -> bool {
        let home = self.known_home(path).unwrap_or(root);
        self.homes.insert(path.to_owned(), home);
        home == root
    }

    /// The root in which the file at `path` is checked, as it would be with its whole folder. A
    /// file that nothing imports is its own root, if it `is_tosca` by its own word.
    pub fn home(&mut self, path: &Path, is_tosca: bool, buffers: &Buffers) -> Option<usize> {
        let is_copy = path.starts_with(&self.copies);
        let home = self.known_home(path).or_else(|| {
            // The nearest package is the likeliest, which spares loading the others.
            let mut roots: Vec<usize> = (0..self.roots.len()).collect();
            roots.sort_by_cached_key(|root| {
                let folder = &self.roots[*root].unit.label;
                std::cmp::Reverse(path.starts_with(folder).then_some(folder.len()))
            });
            roots.into_iter().find(|root| {
                self.refresh(*root, buffers).files.get(path).is_some_and(|it| it.is_own || is_copy)
            })
        });
        let Some(home) = home else {
            return (is_tosca && !is_copy).then(|| self.add_file(path, buffers));
        };
        // A service template is checked only in a root.
        let Root { unit, files, .. } = &self.roots[home];
        let has_template = files.get(path).is_some_and(|file| file.document.template.is_some());
        if has_template && is_tosca && !is_copy && entry_path(unit) != path {
            return Some(match entered_at(unit, path) {
                Some(own) => self.add_root(own),
                None => self.add_file(path, buffers),
            });
        }
        self.homes.insert(path.to_owned(), home);
        Some(home)
    }

    /// A file may stand for the whole library around it. If that leaves it out, it stands alone.
    fn add_file(&mut self, path: &Path, buffers: &Buffers) -> usize {
        let unit = self.unit_of_file(path);
        let mut root = self.add_root(unit.clone());
        if let Some(alone) =
            entered_at(&unit, path).filter(|_| !self.refresh(root, buffers).holds(path))
        {
            root = self.add_root(alone);
        }
        self.homes.insert(path.to_owned(), root);
        root
    }

    fn unit_of_file(&self, path: &Path) -> Arc<Unit> {
        let source = self.workspace.sources.of_file(path);
        source.map(|source| source.unit).unwrap_or_else(|_| {
            let folder = format!("{}/", path.parent().unwrap_or(path).display());
            let name = path.file_name().unwrap_or_default().to_string_lossy();
            Arc::new(Unit::new(Origin::Sources, folder, name, Arc::new(MemoryFiles::default())))
        })
    }

    /// Brings one more file that no package holds into a root, if it is TOSCA. Gives whether there was one.
    fn adopt_stray(&mut self, buffers: &Buffers) -> bool {
        if self.strays.is_none() {
            (0..self.roots.len()).for_each(|root| _ = self.refresh(root, buffers));
            let held = self.roots.iter().flat_map(|root| &root.files);
            // A service template is checked only in a root of its own.
            let held = held.filter(|(_, file)| file.document.template.is_none());
            let held: HashSet<&PathBuf> = held.map(|(path, _)| path).collect();
            let largest = self.workspace.sources.limits.language.yaml_bytes;
            let all = buffers.folders.iter().flat_map(|(folder, _)| yaml_files(folder, largest));
            self.strays = Some(all.filter(|path| !held.contains(path)).collect());
        }
        let Some(path) = self.strays.as_mut().and_then(VecDeque::pop_front) else { return false };
        if std::fs::read(&path).is_ok_and(|bytes| declares_tosca(&tosca::yaml::decode(&bytes).0)) {
            self.home(&path, true, buffers);
        }
        true
    }

    /// The roots that no earlier call gave. If there are none, it looks for one among the stray files.
    pub fn new_roots(&mut self, buffers: &Buffers) -> Range<usize> {
        while self.known_roots == self.roots.len() && self.adopt_stray(buffers) {}
        std::mem::replace(&mut self.known_roots, self.roots.len())..self.roots.len()
    }

    /// Brings every TOSCA file of the folders into some root, also those that no package holds.
    pub fn load_all(&mut self, buffers: &Buffers) {
        while self.adopt_stray(buffers) {}
        for root in 0..self.roots.len() {
            self.refresh(root, buffers);
        }
    }

    /// As [`load_all`](Self::load_all), and the profiles that could be imported: those of `-I`
    /// folders, and `cached`.
    pub fn load_libraries(&mut self, cached: impl FnOnce() -> Vec<Query>, buffers: &Buffers) {
        const MOST_CACHED: usize = 50;
        if !std::mem::replace(&mut self.has_libraries, true) {
            let included = self.workspace.sources.included().into_iter().flatten();
            let cached = cached().into_iter().take(MOST_CACHED);
            let cached =
                cached.filter_map(|name| self.workspace.unit(&Target::Published(name)).ok());
            for unit in Vec::from_iter(included.map(|source| source.unit.clone()).chain(cached)) {
                if !self.homes.contains_key(&entry_path(&unit)) {
                    self.add_root(unit);
                }
            }
        }
        self.load_all(buffers);
    }

    /// Each file of the loaded roots, once.
    pub fn files(&self) -> Vec<&File> {
        let mut files: Vec<&File> =
            self.roots.iter().flat_map(|root| root.files.values()).collect();
        files.sort_by_key(|file| (file.is_copy, &file.path, file.profile.is_none()));
        files.dedup_by_key(|file| &file.path);
        files
    }
}

impl Root {
    /// Where its test cases would be. They are checked with it, as they are on disk.
    pub fn cases(&self) -> PathBuf {
        loaded::normal(format!(
            "{}{}",
            self.unit.label,
            tosca::check::cases::path_beside(&self.unit.entry)
        ))
    }

    pub fn holds(&self, path: &Path) -> bool {
        self.files.contains_key(path)
            || self.cases() == path
            || (self.files.is_empty() && entry_path(&self.unit) == path)
    }
}

//! All that waits for the network, each on a thread of its own. Its answers arrive as events.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::sync::Arc;
use std::sync::mpsc::Sender;
use std::time::{Duration, Instant};

use package::{PackageKind, PackageName};
use tosca::model::{Import, ImportTarget};
use tosca::program::Imported;
use tosca::{Code, FileId, Origin, Program, Unavailable, Unit};
use workspace::{Client, Workspace};

use crate::Settings;
use crate::project::open_workspace;
use crate::server::Event;

/// Past this many, what is remembered of imports or of lists starts afresh.
const MOST_REMEMBERED: usize = 1_000;
const LIST_LIFETIME: Duration = Duration::from_secs(60);

/// What one load with the network came to.
pub struct Fetched {
    workspace: Option<Workspace>,
    /// By the text of each import: why it failed, if it did.
    outcomes: HashMap<String, Option<Unavailable>>,
}

/// Each `NAME:VERSION` or `NAME`, with its description.
pub type Releases = BTreeMap<String, String>;

pub struct Network {
    events: Sender<Event>,
    outcomes: HashMap<String, Option<Unavailable>>,
    /// The roots to load with the network, each with the imports that call for it.
    wanted: Vec<(Arc<Unit>, BTreeSet<String>)>,
    is_fetching: bool,
    /// It holds the files that were fetched by URL, which the cache does not keep.
    fetcher: Option<Workspace>,
    /// When each question for profiles was last asked.
    asked: HashMap<String, Instant>,
    pub lookups: usize,
    pub releases: Releases,
}

fn is_url(import: &Import) -> bool {
    let is_http = matches!(tosca::path::scheme(import.location()), Some("http" | "https"));
    matches!(&import.target, ImportTarget::File { repository, .. } if is_http || repository.is_some())
}

fn imports(program: &Program) -> impl Iterator<Item = (FileId, &Import, Imported)> {
    program.files().flat_map(move |id| {
        let file = program.file(id);
        file.document.imports.iter().zip(&file.imports).map(move |(import, to)| (id, import, *to))
    })
}

impl Network {
    pub fn new(events: Sender<Event>) -> Self {
        Self {
            events,
            outcomes: HashMap::new(),
            wanted: Vec::new(),
            is_fetching: false,
            fetcher: None,
            asked: HashMap::new(),
            lookups: 0,
            releases: Releases::new(),
        }
    }

    /// Whether the network could answer `import`.
    pub fn may_have(settings: &Settings, import: &Import) -> bool {
        let is_profile = matches!(import.target, ImportTarget::Profile(_));
        !settings.options.offline
            && (is_url(import) || is_profile && settings.options.registry.is_some())
    }

    /// `None` if it has not been tried yet.
    pub fn outcome(&self, import: &Import) -> Option<&Option<Unavailable>> {
        self.outcomes.get(&**import.location())
    }

    /// Notes the imports of `program` that have not been tried with the network. One that the cache
    /// has is tried too, as it may stand for a newer version by now. A URL that is still being
    /// typed may name any host, so URLs wait until the files `are_saved`.
    pub fn want(&mut self, settings: &Settings, program: &Program, are_saved: bool) {
        let untried = imports(program).filter(|(_, import, to)| {
            let is_published =
                |file| matches!(program.unit_of(file).origin, Origin::Release { .. });
            (*to == Imported::Failed || to.file().is_some_and(is_published))
                && Self::may_have(settings, import)
                && self.outcome(import).is_none()
        });
        let untried: Vec<&Import> = untried.map(|(_, import, _)| import).collect();
        let unit = program.unit(program.root_unit());
        self.wanted.retain(|(other, _)| (&other.label, &other.entry) != (&unit.label, &unit.entry));
        if !untried.is_empty() && (are_saved || !untried.iter().any(|import| is_url(import))) {
            // A copy, since the next keystroke changes the unit's files.
            let unit = Arc::new(unit.with_documents(Vec::new()));
            self.wanted.push((unit, untried.iter().map(|it| it.location().to_string()).collect()));
        }
    }

    pub fn can_fetch(&self) -> bool {
        !self.is_fetching && !self.wanted.is_empty()
    }

    /// Loads the wanted roots with the network, which fills the cache.
    pub fn fetch(&mut self, settings: &Settings) {
        let (settings, events) = (settings.clone(), self.events.clone());
        let wanted = std::mem::take(&mut self.wanted);
        let work = move || events.send(Event::Fetched(Box::new(fetch(&settings, wanted)))).ok();
        self.is_fetching = std::thread::Builder::new().spawn(work).is_ok();
    }

    pub fn fetched(&mut self, Fetched { workspace, outcomes }: Fetched) {
        if self.outcomes.len() > MOST_REMEMBERED {
            self.retry_failures();
        }
        self.outcomes.extend(outcomes);
        self.is_fetching = false;
        self.wanted.clear();
        if let Some(workspace) = workspace {
            self.lend_files(&workspace);
            self.fetcher = Some(workspace);
        }
    }

    pub fn lend_files(&self, workspace: &Workspace) {
        self.fetcher.iter().for_each(|fetcher| workspace.adopt_remote_files(fetcher));
    }

    pub fn retry_failures(&mut self) {
        self.outcomes.retain(|_, failure| failure.is_none());
    }

    /// Asks the registry for the profiles that start with `typed`, or after a colon for the
    /// versions of one. Says whether an answer is to come.
    pub fn look_up(&mut self, settings: &Settings, typed: &str) -> bool {
        const MOST_AT_ONCE: usize = 4;
        let Some(client) = settings.options.registry.clone().filter(|_| !settings.options.offline)
        else {
            return false;
        };
        let question = typed.split_inclusive(':').next().unwrap_or_default().to_owned();
        let is_answered = self.asked.get(&question).is_some_and(|at| at.elapsed() < LIST_LIFETIME);
        if is_answered || self.lookups >= MOST_AT_ONCE {
            return false;
        }
        if self.asked.len().max(self.releases.len() / 10) > MOST_REMEMBERED {
            (self.asked, self.releases) = Default::default();
        }
        self.asked.insert(question.clone(), Instant::now());
        let events = self.events.clone();
        let work =
            move || events.send(Event::Listed(list(&client, &question).unwrap_or_default())).ok();
        let is_started = std::thread::Builder::new().spawn(work).is_ok();
        self.lookups += usize::from(is_started);
        is_started
    }
}

fn fetch(settings: &Settings, wanted: Vec<(Arc<Unit>, BTreeSet<String>)>) -> Fetched {
    let workspace = open_workspace(settings, settings.options.clone());
    let mut outcomes = HashMap::new();
    for (unit, untried) in wanted {
        let loaded = workspace.as_ref().map_err(Clone::clone).and_then(|online| online.load(&unit));
        let outage = loaded.as_ref().err();
        let outage = outage
            .map(|error| Unavailable { reason: error.message.clone(), help: error.hint.clone() });
        outcomes.extend(untried.into_iter().map(|import| (import, outage.clone())));
        let Ok(program) = loaded else { continue };
        for (file, import, _) in
            imports(&program).filter(|(_, it, _)| Network::may_have(settings, it))
        {
            let fault = program.load_faults().iter().find(|(own, fault)| {
                (*own, fault.span, fault.code)
                    == (file, import.location().span, Code::ImportNotFound)
            });
            let failure = fault
                .map(|(_, it)| Unavailable { reason: it.message.clone(), help: it.help.clone() });
            outcomes.insert(import.location().to_string(), failure);
        }
    }
    Fetched { workspace: workspace.ok(), outcomes }
}

fn list(client: &Client, question: &str) -> Option<Releases> {
    if let Some(name) = question.strip_suffix(':') {
        let list = client.versions(&name.parse::<PackageName>().ok()?).ok()?;
        let usable = list.versions.iter().filter(|it| !it.yanked && it.kind != PackageKind::Bundle);
        return Some(
            usable.map(|it| (format!("{}:{}", list.name, it.version), String::new())).collect(),
        );
    }
    if question.is_empty() {
        let names = client.names().ok()?.into_iter().take(MOST_REMEMBERED);
        return Some(names.map(|name| (name.to_string(), String::new())).collect());
    }
    let found = client.search(question, Some("profiles"), 1).ok()?;
    let release =
        |hit: site::search::Hit| (format!("{}:{}", hit.profile, hit.version), hit.description);
    Some(found.results.into_iter().map(release).collect())
}

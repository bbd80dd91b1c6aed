//! The main loop, and which message goes where.

use std::collections::{BTreeSet, HashMap};
use std::io::{BufReader, Read, Write};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::{Path, PathBuf};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::{Duration, Instant};

use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use tosca::FileId;

use crate::Settings;
use crate::buffers::Buffers;
use crate::loaded::Loaded;
use crate::network::{Fetched, Network, Releases};
use crate::project::Project;
use crate::protocol::{DocumentParams, FoldersParams, InitializeParams, PositionParams, Refusal};
use crate::transport::{self, Message, Output};

/// How long the editor must be quiet before importing files are checked, and before a download.
const PAUSE_FOR_IMPORTERS: Duration = Duration::from_millis(40);
const PAUSE_FOR_NETWORK: Duration = Duration::from_millis(300);
/// How long a completion may wait for the registry's names. Other messages go on meanwhile.
const PATIENCE: Duration = Duration::from_millis(250);

pub enum Event {
    Message(serde_json::Result<Message>),
    /// The editor has closed the server's input.
    Closed,
    Fetched(Box<Fetched>),
    Listed(Releases),
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Phase {
    Starting,
    Running,
    ShutDown,
}

pub struct Server {
    pub settings: Settings,
    pub output: Output,
    pub buffers: Buffers,
    /// `None` until a TOSCA file needs it, and again after a change on disk.
    pub project: Option<Project>,
    pub network: Network,
    /// What the editor says that it can do.
    capabilities: Value,
    /// The open files whose diagnostics are due.
    pub edited: BTreeSet<PathBuf>,
    /// The open files that have changed since they were opened or saved.
    pub unsaved: BTreeSet<PathBuf>,
    /// The roots whose diagnostics are due.
    pub due: BTreeSet<usize>,
    /// The diagnostics that the editor is showing.
    pub published: HashMap<PathBuf, Vec<Value>>,
    /// A completion that waits for the registry, and until when.
    waiting: Option<(Value, PositionParams, Instant)>,
    last_edit: Instant,
    phase: Phase,
}

/// An open file within its program.
pub struct Opened {
    pub path: PathBuf,
    pub root: usize,
    pub loaded: Loaded,
    pub file: FileId,
}

/// Serves one editor until it says `exit`, or goes. Says whether it asked for a shutdown first.
pub fn serve(
    input: impl Read + Send + 'static,
    output: impl Write + 'static,
    settings: Settings,
) -> bool {
    let (sender, events) = mpsc::channel();
    let mut server = Server {
        settings,
        output: Output(Box::new(output)),
        buffers: Buffers::default(),
        project: None,
        network: Network::new(sender.clone()),
        capabilities: Value::Null,
        edited: BTreeSet::new(),
        unsaved: BTreeSet::new(),
        due: BTreeSet::new(),
        published: HashMap::new(),
        waiting: None,
        last_edit: Instant::now(),
        phase: Phase::Starting,
    };
    std::thread::spawn(move || {
        let mut input = BufReader::new(input);
        while let Some(body) = transport::read_body(&mut input) {
            sender.send(Event::Message(transport::parse(&body))).ok();
        }
        sender.send(Event::Closed).ok();
    });
    loop {
        let task = server.next_task();
        let event = match task {
            Some((at, _)) => events.recv_timeout(at.saturating_duration_since(Instant::now())),
            None => events.recv().map_err(Into::into),
        };
        match (event, task) {
            (Err(RecvTimeoutError::Timeout), Some((_, task))) => server.guarded(task).unwrap_or(()),
            (Ok(Event::Closed) | Err(_), _) => break,
            (Ok(Event::Message(Ok(message))), _) if message.method.as_deref() == Some("exit") => {
                break;
            }
            (Ok(event), _) => server.guarded(|server| server.handle(event)).unwrap_or(()),
        }
    }
    server.phase == Phase::ShutDown
}

fn parse<T: DeserializeOwned>(params: Value) -> Result<T, Refusal> {
    serde_json::from_value(params).map_err(|error| Refusal::new(Refusal::INVALID_PARAMS, error))
}

type Task = fn(&mut Server);

impl Server {
    /// What to do if no message comes first, and when.
    fn next_task(&self) -> Option<(Instant, Task)> {
        let tasks: [(Option<Instant>, Task); 4] = [
            ((!self.edited.is_empty()).then_some(self.last_edit), Self::check_edited_file),
            (self.waiting.as_ref().map(|(_, _, deadline)| *deadline), Self::answer_waiting),
            (
                (!self.due.is_empty()).then(|| self.last_edit + PAUSE_FOR_IMPORTERS),
                Self::check_due_root,
            ),
            (self.network.can_fetch().then(|| self.last_edit + PAUSE_FOR_NETWORK), |server| {
                server.network.fetch(&server.settings)
            }),
        ];
        let tasks = tasks.into_iter().filter_map(|(at, task)| Some((at?, task)));
        tasks.min_by_key(|(at, _)| *at).filter(|_| self.phase == Phase::Running)
    }

    /// A fault in the server costs one answer, and not the session. The panic is in the editor's log.
    fn guarded<T>(&mut self, work: impl FnOnce(&mut Self) -> T) -> Option<T> {
        catch_unwind(AssertUnwindSafe(|| work(self))).ok()
    }

    fn handle(&mut self, event: Event) {
        match event {
            Event::Message(Ok(Message { id, method: Some(method), params })) => {
                self.answer_waiting();
                match id {
                    Some(id) => self.request(id, &method, params),
                    None if self.phase == Phase::Running => {
                        self.notification(&method, params).unwrap_or(())
                    }
                    None => {}
                }
            }
            Event::Message(Err(error)) => {
                self.output.reply(Value::Null, Err(Refusal::new(Refusal::PARSE_ERROR, error)))
            }
            Event::Fetched(fetched) => {
                self.network.fetched(*fetched);
                self.forget_project();
            }
            Event::Listed(releases) => {
                self.network.lookups -= 1;
                for (name, description) in releases {
                    self.network.releases.entry(name).or_insert(description);
                }
                self.answer_waiting();
            }
            Event::Message(Ok(_)) | Event::Closed => {}
        }
    }

    fn request(&mut self, id: Value, method: &str, params: Value) {
        let result = self.guarded(|server| server.answer(&id, method, params));
        let fault = || Err(Refusal::new(Refusal::INTERNAL_ERROR, "the server failed: see its log"));
        let result = result.unwrap_or_else(fault);
        if self.waiting.is_none() {
            self.output.reply(id, result);
        }
    }

    fn answer(&mut self, id: &Value, method: &str, params: Value) -> Result<Value, Refusal> {
        Ok(match (self.phase, method) {
            (Phase::Starting, "initialize") => self.initialize(parse(params)?),
            (Phase::Starting, _) => {
                return Err(Refusal::new(Refusal::NOT_INITIALIZED, "`initialize` must come first"));
            }
            (Phase::ShutDown, _) | (_, "initialize") => {
                return Err(Refusal::new(
                    Refusal::INVALID_REQUEST,
                    format!("it is too late for `{method}`"),
                ));
            }
            (_, "shutdown") => {
                self.phase = Phase::ShutDown;
                Value::Null
            }
            (_, "textDocument/completion") => {
                let params: PositionParams = parse(params)?;
                let lookups = self.network.lookups;
                let list = self.completion(&params);
                if self.network.lookups > lookups {
                    self.waiting = Some((id.clone(), params, Instant::now() + PATIENCE));
                }
                list.unwrap_or_default()
            }
            (_, "textDocument/hover") => self.hover(&parse(params)?).unwrap_or_default(),
            (_, "textDocument/definition") => self.definition(&parse(params)?).unwrap_or_default(),
            (_, "textDocument/references") => self.references(&parse(params)?).unwrap_or_default(),
            (_, "textDocument/prepareRename") => self.prepare_rename(&parse(params)?)?,
            (_, "textDocument/rename") => self.rename(&parse(params)?)?,
            (_, "textDocument/codeAction") => self.quick_fixes(&parse(params)?).unwrap_or_default(),
            (_, "textDocument/documentSymbol") => {
                self.document_symbols(&parse(params)?).unwrap_or_default()
            }
            (_, "workspace/symbol") => self.workspace_symbols(&parse(params)?).unwrap_or_default(),
            _ => {
                return Err(Refusal::new(
                    Refusal::METHOD_NOT_FOUND,
                    format!("no method `{method}`"),
                ));
            }
        })
    }

    fn answer_waiting(&mut self) {
        if let Some((id, params, _)) = self.waiting.take() {
            let list = self.guarded(|server| server.completion(&params)).flatten();
            self.output.reply(id, Ok(list.unwrap_or_default()));
        }
    }

    fn initialize(&mut self, params: InitializeParams) -> Value {
        let folders = params.workspace_folders.filter(|folders| !folders.is_empty());
        let folders = folders.map(|all| Vec::from_iter(all.into_iter().map(|folder| folder.uri)));
        for uri in folders.unwrap_or_else(|| Vec::from_iter(params.root_uri)) {
            self.buffers.set_folder(&uri, true);
        }
        (self.capabilities, self.phase) = (params.capabilities, Phase::Running);
        json!({
            "serverInfo": {"name": "toscapkg", "version": env!("CARGO_PKG_VERSION")},
            "capabilities": {
                "positionEncoding": "utf-16",
                "textDocumentSync": {"openClose": true, "change": 2, "save": true},
                "completionProvider": {"triggerCharacters": [":", " ", "$", "[", "."]},
                "hoverProvider": true,
                "definitionProvider": true,
                "referencesProvider": true,
                "renameProvider": {"prepareProvider": true},
                "codeActionProvider": {"codeActionKinds": ["quickfix"]},
                "documentSymbolProvider": true,
                "workspaceSymbolProvider": true,
                "workspace": {"workspaceFolders": {"supported": true, "changeNotifications": true}},
            },
        })
    }

    /// Whether the editor has the capability at this JSON pointer.
    pub fn editor_can(&self, capability: &str) -> bool {
        self.capabilities.pointer(capability) == Some(&Value::Bool(true))
    }

    fn notification(&mut self, method: &str, params: Value) -> Option<()> {
        match method {
            "initialized"
                if self.editor_can("/workspace/didChangeWatchedFiles/dynamicRegistration") =>
            {
                let watchers =
                    json!([{"globPattern": "**/*.{yaml,yml,tosca,meta,toml,lock,csar}"}]);
                let watch = json!({
                    "id": "sources", "method": "workspace/didChangeWatchedFiles",
                    "registerOptions": {"watchers": watchers},
                });
                self.output.request("client/registerCapability", json!({"registrations": [watch]}));
            }
            "textDocument/didOpen" => {
                let opened = parse::<DocumentParams>(params).ok()?.text_document;
                let path = self.buffers.insert(opened, self.settings.sources.limits.language)?;
                self.after_disk_event(&path);
            }
            "textDocument/didChange" => {
                let DocumentParams { text_document, content_changes } = parse(params).ok()?;
                let path = self.buffers.path(&text_document.uri)?;
                let buffer = self.buffers.open.get_mut(&path)?;
                content_changes.into_iter().for_each(|change| buffer.change(change));
                (buffer.version, self.last_edit) = (text_document.version, Instant::now());
                self.due.extend(self.project.iter_mut().flat_map(|project| project.touch(&path)));
                self.unsaved.insert(path.clone());
                self.edited.insert(path);
            }
            "textDocument/didSave" => {
                let path =
                    self.buffers.path(&parse::<DocumentParams>(params).ok()?.text_document.uri)?;
                self.network.retry_failures();
                self.after_disk_event(&path);
            }
            "textDocument/didClose" => {
                let path =
                    self.buffers.path(&parse::<DocumentParams>(params).ok()?.text_document.uri)?;
                self.after_disk_event(&path);
                self.publish(&path, Vec::new());
                self.buffers.open.remove(&path);
                self.edited.remove(&path);
                if self.edited.is_empty() {
                    self.clear_unwatched();
                }
            }
            "workspace/didChangeWatchedFiles" => self.forget_project(),
            "workspace/didChangeWorkspaceFolders" => {
                let change = parse::<FoldersParams>(params).ok()?.event;
                change
                    .removed
                    .iter()
                    .for_each(|folder| self.buffers.set_folder(&folder.uri, false));
                change.added.iter().for_each(|folder| self.buffers.set_folder(&folder.uri, true));
                self.forget_project();
            }
            _ => {}
        }
        Some(())
    }

    /// Not every editor watches files, so opening, saving or closing one reads the disk again.
    fn after_disk_event(&mut self, path: &Path) {
        self.unsaved.remove(path);
        let is_held =
            self.project.as_ref().is_some_and(|project| !project.roots_with(path).is_empty());
        if is_held || self.buffers.open[path].declares_tosca() {
            self.forget_project();
        }
        self.edited.insert(path.to_owned());
    }

    pub fn forget_project(&mut self) {
        self.project = None;
        self.due.clear();
        self.edited.extend(self.buffers.open.keys().cloned());
    }

    pub fn open_project(&mut self) -> workspace::Result<(&mut Project, &Buffers)> {
        let project = match self.project.take() {
            Some(project) => project,
            None => {
                let folders = self.buffers.folders.iter();
                self.settings.sources.paths = folders.map(|(real, _)| real.clone()).collect();
                let mut project = Project::open(&self.settings)?;
                self.network.lend_files(&project.workspace);
                self.due.extend(project.new_roots(&self.buffers));
                project
            }
        };
        Ok((self.project.insert(project), &self.buffers))
    }

    /// The root of the open file at `path`. `None` if it is not TOSCA.
    pub fn root_of(&mut self, path: &Path) -> workspace::Result<Option<usize>> {
        let Some(buffer) = self.buffers.open.get(path) else { return Ok(None) };
        let is_tosca = buffer.declares_tosca();
        // A file without a version line may still be a part of a library.
        if !is_tosca && !buffer.document().is_tosca {
            return Ok(None);
        }
        let (project, buffers) = self.open_project()?;
        // A read-only copy belongs to whatever imports it, which may be a file that no package holds.
        if path.starts_with(&project.copies) {
            let others =
                buffers.open.iter().filter(|(other, own)| *other != path && own.declares_tosca());
            for (other, _) in others {
                project.home(other, true, buffers);
            }
        }
        Ok(project.home(path, is_tosca, buffers))
    }

    pub fn load(&mut self, path: &Path) -> workspace::Result<Option<Opened>> {
        // The first load may show that its root no longer imports the file.
        for _ in 0..2 {
            let Some(root) = self.root_of(path)? else { break };
            let (project, buffers) = self.open_project()?;
            let loaded = project.load(root, buffers)?;
            if let Some(file) = loaded.find(path) {
                return Ok(Some(Opened { path: path.to_owned(), root, loaded, file }));
            }
        }
        Ok(None)
    }

    /// The file of a request, and the offset of its position.
    pub fn locate(&mut self, at: &PositionParams) -> Option<(Opened, usize)> {
        let path = self.buffers.path(&at.text_document.uri)?;
        let offset = self.buffers.open[&path].positions().offset(at.position);
        Some((self.load(&path).ok()??, offset))
    }
}

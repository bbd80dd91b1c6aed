//! A unit is one package's worth of files: a folder, an archive or a remote host.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};

use bytes::Bytes;

use crate::parsed::{Parsed, Slot};
use crate::weight::{Scale, Size};
use crate::yaml::Yaml;
use crate::{Document, FileError, Files, Limits, path};

/// Where a unit's files come from.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Origin {
    /// Sources that someone is working on.
    Sources,
    /// A built package, which passed its checks when it was made.
    Release { name: String, version: String },
    /// A host, reached through a URL import.
    Remote(url::Url),
    /// The normative types of TOSCA 1.x.
    Normative,
}

pub struct Unit {
    pub origin: Origin,
    /// What diagnostics put before a file's path, such as `profiles/core/`.
    pub label: String,
    /// How many of the label's last folders are surely no links, so that `..` undoes them.
    pub real_folders: usize,
    pub entry: String,
    /// Substitution templates, which are loaded with the entry if this unit is a program's root.
    pub others: Vec<String>,
    pub files: Arc<dyn Files>,
    /// The version that each versionless `profile:` import of a release stands for.
    pub pins: BTreeMap<String, String>,
    /// Its TOSCA comes from files that have passed the limits, so it is not held to them again.
    pub(crate) has_passed_limits: bool,
    /// It was accepted once, so its files open even if the limits for one file have been lowered since.
    is_stored: bool,
    /// The files that it shares with other units. Those in `slots` take their place.
    pub shared: Option<Parsed>,
    slots: Mutex<BTreeMap<String, Arc<Slot>>>,
}

impl Unit {
    pub fn new(
        origin: Origin,
        label: impl Into<String>,
        entry: impl Into<String>,
        files: Arc<dyn Files>,
    ) -> Self {
        Self {
            origin,
            label: label.into(),
            real_folders: 0,
            entry: entry.into(),
            others: Vec::new(),
            files,
            pins: BTreeMap::new(),
            has_passed_limits: false,
            is_stored: false,
            shared: None,
            slots: Mutex::default(),
        }
    }

    /// The name by which the user knows the file at `path`.
    pub fn name_of(&self, path: &str) -> String {
        let levels = path.split('/').take(self.real_folders).take_while(|it| *it == "..").count();
        format!("{}{}", self.label_above(levels), path.get(3 * levels..).unwrap_or_default())
    }

    /// The label of the folder that is so many `levels` up.
    pub fn label_above(&self, levels: usize) -> &str {
        let up = |label| str::trim_end_matches(label, '/').trim_end_matches(|it| it != '/');
        (0..levels).fold(&self.label, |label, _| up(label))
    }

    /// The file at `path`, parsed once however many programs and threads use it.
    pub fn document(&self, path: &str, limits: &Limits) -> Result<Arc<Document>, FileError> {
        let scale = Scale::new(*limits);
        let document = self.parsed(path).map(Ok).or_else(|| self.weigh(path, &scale));
        document.unwrap_or_else(|| Ok(Arc::new(Document::over_limit(scale.refusal()))))
    }

    /// As [`document`](Self::document), and adds the file to `scale`. `None` if that is past its limits.
    pub(crate) fn weigh(
        &self,
        path: &str,
        scale: &Scale,
    ) -> Option<Result<Arc<Document>, FileError>> {
        let lifted = Scale::new(Limits::lifted());
        let scale = if self.has_passed_limits || self.origin == Origin::Normative {
            &lifted
        } else {
            scale
        };
        let limits = &scale.bound(if self.is_stored { lifted.limits } else { scale.limits });
        let slot = self.slot(path);
        let admit = |yaml: &Yaml, known: &OnceLock<Size>| {
            let size = known.get().copied();
            let size = size.unwrap_or_else(|| Size::of(yaml, scale.limits.weight));
            // A count that was cut short is not kept.
            let fits = scale.has_room_for(Size::of_aliases(yaml)) && scale.add(size);
            fits.then(|| known.get_or_init(|| size)).is_some()
        };
        let _turn = slot.parsing.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(known) = slot.document.get() {
            return admit(&known.yaml, &known.size).then(|| Ok(known.clone()));
        }
        if self.files.size(path).is_some_and(|size| size > limits.yaml_bytes as u64) {
            return Some(Ok(Arc::new(Document::too_large(limits))));
        }
        let bytes = match self.files.read(path) {
            Ok(bytes) if !scale.has_room_to_parse(&bytes) => return None,
            Ok(bytes) => bytes,
            Err(error) => return Some(Err(error)),
        };
        // Nobody is editing a release, and a registry must not pay for reading on in one.
        let recovers = !matches!(self.origin, Origin::Release { .. });
        let size = OnceLock::new();
        let parsed = Document::parse_if(bytes, limits, recovers, &|yaml| admit(yaml, &size))?;
        let document = Arc::new(Document { size, ..parsed });
        Some(Ok(slot.document.get_or_init(|| document).clone()))
    }

    /// A file that was parsed is not read again, so what is packed is what was checked.
    pub fn read(&self, path: &str) -> Result<Bytes, FileError> {
        let known = self.parsed(path).and_then(|document| document.bytes.clone());
        known.map_or_else(|| self.files.read(path), Ok)
    }

    pub fn find(&self, from: &str, location: &str) -> Option<String> {
        path::find(&*self.files, from, location)
    }

    /// Spares a second parse of a file that the caller has parsed already.
    pub fn remember(&self, path: &str, document: Arc<Document>) {
        let slot = Slot { document: document.into(), ..Slot::default() };
        self.slots().insert(path.to_owned(), Arc::new(slot));
    }

    /// A copy of this unit, in which `documents` take the place of those files.
    pub fn with_documents(&self, documents: Vec<(String, Arc<Document>)>) -> Self {
        let copy = Self {
            others: self.others.clone(),
            pins: self.pins.clone(),
            has_passed_limits: self.has_passed_limits,
            is_stored: self.is_stored,
            real_folders: self.real_folders,
            shared: self.shared.clone(),
            slots: Mutex::new(self.slots().clone()),
            ..Self::new(self.origin.clone(), &self.label, &self.entry, self.files.clone())
        };
        documents.into_iter().for_each(|(path, document)| copy.remember(&path, document));
        copy
    }

    /// A copy with nothing parsed, for a release that a registry has accepted.
    pub fn as_stored(&self) -> Self {
        Self { is_stored: true, slots: Mutex::default(), ..self.with_documents(Vec::new()) }
    }

    /// A copy with another entry, which shares what has been parsed so far.
    pub fn with_entry(&self, entry: String) -> Self {
        Self { entry, ..self.with_documents(Vec::new()) }
    }

    pub fn with_others(&self, others: Vec<String>) -> Self {
        Self { others, ..self.with_documents(Vec::new()) }
    }

    /// The files that have been parsed, other than those that it shares.
    pub fn parsed_files(&self) -> Vec<(String, Arc<Document>)> {
        let parsed = |(path, slot): (&String, &Arc<Slot>)| {
            Some((path.clone(), slot.document.get()?.clone()))
        };
        self.slots().iter().filter_map(parsed).collect()
    }

    fn parsed(&self, path: &str) -> Option<Arc<Document>> {
        let own = self.slots().get(path).and_then(|slot| slot.document.get().cloned());
        own.or_else(|| self.shared.as_ref()?.get(path))
    }

    fn slot(&self, path: &str) -> Arc<Slot> {
        let mut own = self.slots();
        match &self.shared {
            Some(shared) if !own.contains_key(path) => shared.slot(path),
            _ => own.entry(path.to_owned()).or_default().clone(),
        }
    }

    fn slots(&self) -> MutexGuard<'_, BTreeMap<String, Arc<Slot>>> {
        self.slots.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

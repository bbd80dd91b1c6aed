//! Tells packages from the files that are only parts of them.

use std::collections::{BTreeMap, BTreeSet};

use rayon::prelude::*;
use tosca::model::ImportTarget;
use tosca::{Limits, Unit, path};

/// A package's folder and its entry file, both from the top of the tree.
pub struct Candidate {
    pub folder: String,
    pub entry: String,
    /// Nothing says that it is meant as a package.
    pub is_loose: bool,
}

/// The files that each file imports by URL.
type Imports = BTreeMap<String, Vec<String>>;

/// Drops each file that another imports by URL, and loose files within another's folder.
pub fn without_parts(
    mut candidates: Vec<Candidate>,
    survey: &Unit,
    limits: &Limits,
) -> Vec<Candidate> {
    let imports = imports_from(&candidates, survey, limits);
    drop_imported(&mut candidates, &imports);
    drop_enclosed(&mut candidates);
    candidates.sort_by(|one, other| one.entry.cmp(&other.entry));
    candidates
}

fn imports_from(candidates: &[Candidate], survey: &Unit, limits: &Limits) -> Imports {
    let mut imports = Imports::new();
    let mut pending: BTreeSet<String> = candidates.iter().map(|each| each.entry.clone()).collect();
    while !pending.is_empty() {
        let found: Imports = pending
            .par_iter()
            .map(|file| (file.clone(), imported_files(survey, file, limits)))
            .collect();
        pending = found.values().flatten().cloned().collect();
        imports.extend(found);
        pending.retain(|target| !imports.contains_key(target));
    }
    imports
}

/// Drops the candidates that another imports. Of files that import each other in a cycle, the first
/// stays.
fn drop_imported(candidates: &mut Vec<Candidate>, imports: &Imports) {
    let imported: BTreeSet<&String> = imports.values().flatten().collect();
    candidates.sort_by_key(|each| (imported.contains(&each.entry), each.is_loose));
    let mut claimed: BTreeSet<&str> = BTreeSet::new();
    candidates.retain(|each| {
        if claimed.contains(each.entry.as_str()) {
            return false;
        }
        let mut pending = Vec::from_iter(imports.get(&each.entry));
        while let Some(targets) = pending.pop() {
            let unclaimed = targets.iter().filter(|target| claimed.insert(target));
            pending.extend(unclaimed.filter_map(|target| imports.get(target)));
        }
        true
    });
}

/// Drops the loose files below a profile's folder. With no profile, a loose file at the top counts
/// as one.
fn drop_enclosed(candidates: &mut Vec<Candidate>) {
    let has_profiles = candidates.iter().any(|each| !each.is_loose);
    let encloses = |each: &&Candidate| {
        if has_profiles {
            !each.is_loose && !each.folder.is_empty()
        } else {
            each.folder.is_empty()
        }
    };
    let folders: BTreeSet<String> =
        candidates.iter().filter(encloses).map(|each| each.folder.clone()).collect();
    candidates.retain(|each| {
        !each.is_loose
            || !path::folders_above(&each.entry).skip(1).any(|folder| folders.contains(folder))
    });
}

fn imported_files(survey: &Unit, file: &str, limits: &Limits) -> Vec<String> {
    let Ok(document) = survey.document(file, limits) else { return Vec::new() };
    let locations =
        document.imports.iter().filter(|import| matches!(import.target, ImportTarget::File { .. }));
    locations
        .filter_map(|import| survey.find(file, import.location()))
        .filter(|target| target != file)
        .collect()
}

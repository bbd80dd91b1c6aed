//! Tells packages from the files that are only parts of them.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use rayon::prelude::*;
use tosca::model::ImportTarget;
use tosca::{Document, Limits, Unit, path};

use super::library;
use super::tree::{inside, under};

/// A package's folder and its entry file, both from the top of the tree.
pub struct Candidate {
    pub folder: String,
    pub entry: String,
    /// Nothing says that it is meant as a package.
    pub is_loose: bool,
    /// The text of the entry of the library at `folder`, which has none on disk.
    pub generated: Option<String>,
}

/// The files that each file imports by URL.
type Imports = BTreeMap<String, Vec<String>>;

/// Drops each file that another imports by URL, and loose files within another's folder. A loose
/// file at the top has the whole tree as its folder only if that `is_package`.
pub fn without_parts(
    mut candidates: Vec<Candidate>,
    is_package: bool,
    survey: &Unit,
    limits: &Limits,
) -> Vec<Candidate> {
    let imports = imports_from(&candidates, survey, limits);
    drop_imported(&mut candidates, &imports);
    drop_enclosed(&mut candidates, is_package);
    candidates.sort_by(|one, other| one.entry.cmp(&other.entry));
    candidates
}

/// Makes one library of the 1.x files of a Winery repository, and of those in a folder that `is_named`.
pub fn with_libraries(
    candidates: Vec<Candidate>,
    is_named: impl Fn(&str) -> bool,
    survey: &Unit,
    limits: &Limits,
) -> Vec<Candidate> {
    let mut groups: BTreeMap<String, Vec<(Candidate, Arc<Document>)>> = BTreeMap::new();
    let mut result = Vec::new();
    for each in candidates {
        let named = || path::folders_above(&each.entry).find(|folder| is_named(folder));
        let root = library::winery_root(&each.entry).or_else(named).filter(|_| each.is_loose);
        let document = root.and_then(|_| survey.document(&each.entry, limits).ok());
        // A file too damaged to tell must not be left out in silence.
        match root.zip(document.filter(|document| document.shares_names || !document.is_readable)) {
            Some((root, document)) => {
                groups.entry(root.to_owned()).or_default().push((each, document))
            }
            None => result.push(each),
        }
    }
    for (folder, group) in groups {
        let is_winery = group.iter().any(|(each, _)| library::winery_root(&each.entry).is_some());
        let (group, strays): (Vec<_>, Vec<_>) = group
            .into_iter()
            .partition(|(each, _)| library::winery_root(&each.entry).is_some() == is_winery);
        result.extend(strays.into_iter().map(|(each, _)| each));
        let is_template = |(_, document): &(Candidate, Arc<Document>)| {
            document.service.is_some() && (document.definitions.is_empty() || is_winery)
        };
        let (templates, members): (Vec<_>, Vec<_>) = group.into_iter().partition(is_template);
        if members.len() < 2 || members.iter().all(|(_, document)| document.service.is_some()) {
            result.extend(templates.into_iter().chain(members).map(|(each, _)| each));
            continue;
        }
        let within =
            members.iter().map(|(each, document)| (inside(&each.entry, &folder), document.clone()));
        let generated = Some(library::entry_text(&within.collect::<Vec<_>>()));
        for (each, _) in templates {
            // Winery's templates import nothing either.
            result.push(match is_winery {
                true => Candidate { folder: folder.clone(), generated: generated.clone(), ..each },
                false => each,
            });
        }
        result.push(Candidate {
            entry: under(&folder, library::ENTRY),
            folder,
            is_loose: false,
            generated,
        });
    }
    result.sort_by(|one, other| one.entry.cmp(&other.entry));
    result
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

/// Drops the loose files below a profile's folder. With no profile, a loose file at the top of a
/// package counts as one.
fn drop_enclosed(candidates: &mut Vec<Candidate>, is_package: bool) {
    let has_profiles = candidates.iter().any(|each| !each.is_loose);
    let encloses = |each: &&Candidate| {
        if has_profiles {
            !each.is_loose && !each.folder.is_empty()
        } else {
            is_package && each.folder.is_empty()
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

//! Decides which files go to which half. A file that both name goes to both.

use rustc_hash::FxHashSet;

use super::plan::Plan;
use crate::bind::bare_names;
use crate::check::cases;
use crate::gather::is_notice;
use crate::{Document, Limits, MemoryFiles, path};

/// The contract's files and the bundle's.
pub(super) fn divide(plan: &Plan, files: &MemoryFiles) -> (MemoryFiles, MemoryFiles) {
    let (mut staying, mut moving) = (FxHashSet::default(), FxHashSet::default());
    let mark = |marked: &mut FxHashSet<String>, target: Option<String>| {
        marked.extend(
            target
                .iter()
                .flat_map(|folder| path::below(&files.0, folder))
                .map(|(path, _)| path.clone()),
        );
        marked.extend(target);
    };
    staying.insert(cases::path_beside(&plan.program.file(plan.program.root()).path));
    for file in plan.files() {
        staying.insert(plan.program.file(file).path.clone());
        for location in plan.locations.in_file(file).iter().filter(|location| location.is_local()) {
            let (span, target) = (location.name.span, plan.locations.find(file, location.name));
            if plan.moved_spans.contains(&(file, span)) {
                mark(&mut moving, target.clone());
            }
            if plan.stays(file, span) {
                mark(&mut staying, target);
            }
        }
    }
    // TOSCA files that the entry does not import, such as substituting templates, stay with what they name.
    let unnamed: Vec<&String> = files
        .0
        .keys()
        .filter(|path| path::is_yaml(path) && !staying.contains(*path) && !moving.contains(*path))
        .collect();
    for from in unnamed {
        let document = Document::parse(files.0[from].bytes.clone(), &Limits::default());
        if !document.is_readable {
            continue;
        }
        staying.insert(from.clone());
        let bare = document.implementations.iter().flat_map(bare_names);
        for name in
            bare.chain(document.artifacts.iter().filter_map(|artifact| artifact.file.as_ref()))
        {
            mark(&mut staying, path::find(files, from, name));
        }
    }
    let keep = |is_kept: &dyn Fn(&String) -> bool| {
        MemoryFiles(
            files
                .0
                .iter()
                .filter(|(path, _)| is_kept(path))
                .map(|(path, blob)| (path.clone(), blob.clone()))
                .collect(),
        )
    };
    let stays = |path: &String| {
        staying.contains(path) || (!moving.contains(path) && describes_package(path))
    };
    (keep(&stays), keep(&|path| moving.contains(path) || !stays(path)))
}

/// Documentation, licences and packaging, as opposed to helper files of scripts.
pub(crate) fn describes_package(path: &str) -> bool {
    const FOLDERS: [&str; 7] =
        ["doc", "docs", "images", "licenses", "examples", "tosca-metadata", ".github"];
    const ENDINGS: [&str; 17] = [
        "md", "markdown", "rst", "adoc", "pdf", "png", "jpg", "jpeg", "gif", "svg", "webp",
        "drawio", "pptx", "docx", "odt", "puml", "mmd",
    ];
    const NAMES: [&str; 5] =
        ["tosca.meta", "toscapkg.toml", ".gitignore", ".gitattributes", ".toscapkgignore"];
    let lower = path.to_ascii_lowercase();
    is_notice(path)
        || ENDINGS.contains(&path::extension(path).as_str())
        || NAMES.contains(&lower.as_str())
        || lower.split_once('/').is_some_and(|(folder, _)| FOLDERS.contains(&folder))
}

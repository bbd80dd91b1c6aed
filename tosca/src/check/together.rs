//! Checks many roots as one program, so that the files which they share are checked once.
//!
//! Each root must get the verdict that it has by itself. Most files mean the same under any root.
//! The roots that reach any other file are handed back.

use rayon::prelude::*;

use super::log::MOST_DAMAGED;
use super::{Checker, import_and_artifact_faults};
use crate::model::{Import, ImportTarget};
use crate::{Code, Fault, FileId, Program, Report};

/// Why the roots cannot be checked together.
pub enum Apart {
    /// The limits are for each root, and their sum is past one.
    TooLarge,
    /// Whether each root must be checked apart from the others.
    Roots(Vec<bool>),
}

/// The roots must be in one dialect, and no package. `is_special` names further files whose
/// meaning depends on the root.
pub fn check_together(
    program: &Program,
    is_special: impl Fn(FileId) -> bool + Sync,
) -> Result<Report, Apart> {
    if program.is_over_limits() {
        return Err(Apart::TooLarge);
    }
    let files: Vec<FileId> = program.files().collect();
    let is_apart = |file: &FileId| depends_on_root(program, *file) || is_special(*file);
    let mut special: Vec<FileId> = files.par_iter().copied().filter(is_apart).collect();
    special.extend(program.second_versions().map(|[_, (second, ..)]| second));
    special.extend(program.damaged_files().skip(MOST_DAMAGED));
    hand_back(program, special)?;

    let files_part = |part: &[FileId], checker: &mut Checker| {
        checker.check_files(part.iter().copied());
    };
    let faults_part = |part: &[(FileId, Fault)], checker: &mut Checker| {
        checker.report_all(part.iter().cloned());
    };
    // The parts do not depend on the number of cores, so neither does the report.
    let parts = files.par_chunks(files.len().div_ceil(64).max(32));
    let (mut report, parts): (_, Vec<Report>) = rayon::join(
        || check_whole(program, &Vec::from_iter(import_and_artifact_faults(program)), &faults_part),
        || parts.map(|part| check_whole(program, part, &files_part)).collect(),
    );
    if report.diagnostics.iter().any(|each| each.fault.code == Code::LimitExceeded) {
        return Err(Apart::TooLarge);
    }
    hand_back(program, files.into_iter().filter(|file| program.file(*file).leans()).collect())?;
    parts.into_iter().for_each(|part| report.extend(part));
    Ok(report)
}

/// Halves a part that spends its budget or its quota of faults, so that no file hides another's.
fn check_whole<T>(program: &Program, part: &[T], check: &impl Fn(&[T], &mut Checker)) -> Report {
    let mut checker = Checker::new(program, None);
    check(part, &mut checker);
    if part.len() < 2 || !checker.log.is_cut_short && checker.out_of_budget_at.is_none() {
        return checker.into_report();
    }
    let (first, second) = part.split_at(part.len() / 2);
    let mut report = check_whole(program, first, check);
    report.extend(check_whole(program, second, check));
    report
}

fn hand_back(program: &Program, files: Vec<FileId>) -> Result<(), Apart> {
    if files.is_empty() {
        return Ok(());
    }
    let leads_there = program.leading_to(files);
    let roots: Vec<bool> = program.starts().map(leads_there).collect();
    // Every root has the normative types, though none imports them.
    Err(Apart::Roots(if roots.contains(&true) { roots } else { vec![true; roots.len()] }))
}

/// What shows before anything is checked. The checker notes the rest as it meets it.
fn depends_on_root(program: &Program, file: FileId) -> bool {
    let document = program.document(file);
    let names_repository =
        |import: &Import| matches!(import.target, ImportTarget::File { repository: Some(_), .. });
    let copies_built_in = |id| {
        let namesakes = program.named(program.kind(id), &program.definition(id).name);
        namesakes.last().is_some_and(|last| *last != id && program.is_built_in(*last))
    };
    let has_root_rules = program.document(program.root()).shares_names;
    document.extension.is_some()
        || document.bindings.is_some()
        || document.is_tosca && document.yaml.root.get("tosca_definitions_version").is_none()
        || document.shares_names
            && (!has_root_rules || program.definitions_in(file).any(copies_built_in))
        || document.imports.iter().any(names_repository)
        || program.file(file).leans()
        || program.file(file).is_root && program.clashes(file).next().is_some()
}

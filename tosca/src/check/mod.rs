//! The static checker. Each construct has its own file.

mod references;

use crate::{Fault, FileId, Origin, Program, Report};

/// Checks the root unit, with the files that it imports by URL.
///
/// Other profiles are not checked here: only what keeps them from loading is reported.
pub fn check(program: &Program) -> Report {
    let mut checker = Checker { program, faults: program.load_faults().to_vec() };
    for file in program.files() {
        let document = program.document(file);
        if is_checked(program, file) {
            checker.faults.extend(document.faults.iter().map(|fault| (file, fault.clone())));
            checker.references(file);
        } else if !document.is_readable {
            checker.faults.extend(document.faults.iter().map(|fault| (file, fault.clone())));
        }
    }
    checker.faults.extend(crate::bind::check(program));
    checker.faults.into_iter().map(|(file, fault)| program.diagnose(file, fault)).collect()
}

/// Whether `file` is part of what is being checked, and not of a profile that it depends on.
pub fn is_checked(program: &Program, file: FileId) -> bool {
    program.file(file).unit == program.root_unit()
        || matches!(program.unit_of(file).origin, Origin::Remote(_))
}

struct Checker<'p> {
    program: &'p Program,
    faults: Vec<(FileId, Fault)>,
}

//! Where the checker's faults go, and the budget that bounds its work.

use std::cell::OnceCell;

use super::Checker;
use super::rules::Rule;
use crate::diagnostic::{Class, Quota, Reason, Unchecked};
use crate::yaml::Span;
use crate::{Code, Fault, FileId, Report};

/// Of each class.
const MOST_FAULTS: usize = 5_000;
/// Of a form that some profiles use throughout, in one file.
const MOST_REPEATS: usize = 3;
/// Files with a syntax error whose lost lines are searched for names.
pub(super) const MOST_DAMAGED: usize = 16;

#[derive(Default)]
pub(super) struct Log {
    pub faults: Vec<(FileId, Fault)>,
    pub unchecked: Vec<(FileId, Span, Reason)>,
    /// How many errors were reported, kept or not.
    pub errors: usize,
    /// The rule that is being checked, if a 1.x file is not simply held to it.
    pub rule: Option<Rule>,
    quota: Quota,
    pub is_cut_short: bool,
}

impl Log {
    pub fn has_errors(&self) -> bool {
        self.errors > 0
    }

    pub fn first_error(self) -> Option<Fault> {
        self.faults
            .into_iter()
            .map(|(_, fault)| fault)
            .find(|fault| fault.code.class() == Class::Error)
    }
}

impl Checker<'_> {
    pub(super) fn report(&mut self, fault: Fault) {
        if let Some(fault) = self.judged(fault) {
            self.report_in(self.file, fault);
        }
    }

    pub(super) fn report_in(&mut self, file: FileId, fault: Fault) {
        self.log.errors += usize::from(fault.code.class() == Class::Error);
        let code = fault.code;
        let admitted = self.log.quota.admit(fault, MOST_FAULTS);
        self.log.is_cut_short |= admitted.as_ref().is_none_or(|kept| kept.code != code);
        self.log.faults.extend(admitted.map(|fault| (file, fault)));
    }

    /// Reports only the first few of a file's faults of this `form`, and says on the last how many follow.
    pub(super) fn report_sparingly(&mut self, form: &'static str, fault: Fault) {
        let (count, held_back) = self.repeats.entry((self.file, form)).or_default();
        *count += 1;
        match *count {
            ..MOST_REPEATS => self.report(fault),
            _ => held_back.push(fault),
        }
    }

    pub(super) fn not_checked(&mut self, span: Span, reason: Reason) {
        if reason == Reason::Budget {
            self.out_of_budget_at.get_or_insert((self.file, span));
        }
        self.log.unchecked.push((self.file, span, reason));
    }

    /// Takes `steps` from the budget. Returns `None` if the work at `span` must be left out.
    pub(super) fn spend(&mut self, steps: usize, span: Span) -> Option<()> {
        let spent = self.evaluator.spend(steps).ok();
        if spent.is_none() {
            self.not_checked(span, Reason::Budget);
        }
        spent
    }

    /// Runs `check`, and returns what it finds instead of reporting it.
    pub(super) fn trial(&mut self, check: impl FnOnce(&mut Self)) -> Log {
        let (log, findings) = (std::mem::take(&mut self.log), self.findings.take());
        check(self);
        self.findings = findings;
        std::mem::replace(&mut self.log, log)
    }

    pub(super) fn into_report(mut self) -> Report {
        let cases = self.case_report();
        for ((file, _), (count, parts)) in std::mem::take(&mut self.repeats) {
            match (parts.first().cloned(), count.saturating_sub(MOST_REPEATS)) {
                (None, _) => {}
                (Some(fault), 0) => self.report_in(file, fault),
                (Some(fault), more) => {
                    let note = format!("this file has {more} more like it");
                    self.report_in(file, Fault { parts, ..fault.note(note) })
                }
            }
        }
        if let Some((file, span)) = self.out_of_budget_at {
            let message =
                "validation clauses and matching take too long, and are not checked from here on";
            self.log.faults.push((file, Fault::new(Code::IncompleteCheck, span, message)));
        }
        self.drop_consequences_of_syntax_errors();
        let program = self.program;
        let mut names = rustc_hash::FxHashMap::<FileId, std::sync::Arc<str>>::default();
        let unchecked = self.log.unchecked.into_iter().map(|(file, span, reason)| Unchecked {
            file: names.entry(file).or_insert_with(|| program.file_name(file).into()).clone(),
            document: program.file(file).document.clone(),
            span,
            reason,
        });
        let diagnostics =
            self.log.faults.into_iter().map(|(file, fault)| program.diagnose(file, fault));
        let mut report = Report {
            diagnostics: diagnostics.collect(),
            unchecked: unchecked.collect(),
            is_cut_short: self.log.is_cut_short,
        };
        report.extend(cases);
        report.tidy();
        report
    }

    /// What the lines lost to a syntax error seem to leave missing is no fault of its own.
    fn drop_consequences_of_syntax_errors(&mut self) {
        let program = self.program;
        let damaged = program.damaged_files().take(MOST_DAMAGED);
        let damaged: Vec<_> = damaged.map(|file| (file, OnceCell::new())).collect();
        if damaged.is_empty() {
            return;
        }
        let may_be_lost = |name: &str, user: FileId| {
            let mut losers =
                damaged.iter().filter(|(file, _)| program.document(*file).may_have_lost(name));
            let Some((file, importers)) = losers.next() else { return false };
            if !importers.get_or_init(|| program.leading_to(vec![*file]))(user) {
                program.file(user).note_leaning();
            }
            true
        };
        self.log.faults.retain(|(file, fault)| {
            let document = program.document(*file);
            let written = document.yaml.text.get(fault.span.range()).unwrap_or_default();
            let name =
                written.trim_matches(['"', '\'', '$']).rsplit(':').next().unwrap_or_default();
            match fault.code {
                Code::YamlSyntax => true,
                _ if document.is_damaged(fault.span) => false,
                Code::UnknownType
                | Code::UndefinedType
                | Code::UnknownNamespace
                | Code::UnknownRepository
                | Code::UndeclaredFunction
                | Code::UnknownName => !may_be_lost(name, *file),
                _ => true,
            }
        });
    }
}

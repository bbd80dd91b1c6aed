//! Whether a release links for each processor. The resolver chooses the bundles and the linker says
//! what is needed, once for all processors; this only lays the two over each other.

use std::collections::BTreeMap;
use std::sync::Arc;

use package::portability::{Families, Linking, Obstacle, Portability};
use package::{BindingInfo, ReleaseId, ReleaseInfo};
use rustc_hash::FxHashMap;
use tosca::bind::{MemberPath, Runtime, Site, SiteNames};
use tosca::check::Valid;
use tosca::link::{Linker, Need};
use tosca::{DefId, Kind, Program, UnitId};

use crate::frame::counted;

/// A binding of a row's site.
struct Cell {
    column: u32,
    /// The position of its bundle among the column's chosen ones, and its own in that bundle.
    choice: u32,
    binding: u32,
    /// How many of the contract's cases it passed, by its publisher's word.
    passed: Option<u32>,
}

pub struct Row {
    pub definition: DefId,
    pub site: Site,
    /// An operation that only others' bundles bind may be left without an implementation.
    need: Option<Need>,
    /// The columns that bind it, in order.
    cells: Vec<Cell>,
}

impl Row {
    fn cell(&self, column: usize) -> Option<&Cell> {
        Some(
            &self.cells
                [self.cells.binary_search_by_key(&column, |cell| cell.column as usize).ok()?],
        )
    }
}

/// How many cases each signature of `contract` passed on `bundle`.
pub fn passed_cases(bundle: &ReleaseInfo, contract: &ReleaseId) -> FxHashMap<Site, u32> {
    let results = bundle.tested.iter().filter_map(|signed| signed.parse().ok());
    let own = results.flat_map(|all| all.contracts).filter(|each| each.contract == *contract);
    own.flat_map(|each| each.passed).map(|each| (each.site, each.cases)).collect()
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Status {
    /// So many cases.
    Passed(u32),
    /// A function that is merely bound.
    Untested,
    Bundled,
    BuiltIn,
    Compromised,
    Missing,
    Optional,
}

impl Status {
    /// Its class and its words.
    pub fn look(self) -> (&'static str, String) {
        let (class, words) = match self {
            Self::Passed(cases) => {
                return ("status good", format!("passed {}", counted(cases as usize, "case")));
            }
            Self::Untested => ("status bound", "bundled, not tested"),
            Self::Bundled => ("status bound", "bundled"),
            Self::BuiltIn => ("status built-in", "built in"),
            Self::Compromised => ("status bad", "compromised"),
            Self::Missing => ("status bad", "missing"),
            Self::Optional => ("status", "not needed"),
        };
        (class, words.to_owned())
    }
}

/// How a link for one column ends.
pub struct Verdict<'a> {
    pub linking: &'a Linking,
    pub needed: usize,
    /// By the profile that needs them.
    pub missing_operations: BTreeMap<UnitId, usize>,
    pub missing_signatures: usize,
    /// The signatures that it binds, and those of them that passed their cases.
    pub bound_signatures: usize,
    pub passed_signatures: usize,
}

impl Verdict<'_> {
    pub fn covered(&self) -> usize {
        self.needed - self.missing_operations.values().sum::<usize>() - self.missing_signatures
    }

    pub fn links(&self) -> bool {
        self.missing_operations.is_empty() && self.linking.obstacles.is_empty()
    }

    /// Its class and its words.
    pub fn look(&self) -> (&'static str, &'static str) {
        let is_doubtful = |each: &_| matches!(each, Obstacle::Requires { is_certain: false, .. });
        if self.links() {
            ("good", "links")
        } else if self.missing_operations.is_empty()
            && self.linking.obstacles.iter().all(is_doubtful)
        {
            ("warning", "may not link")
        } else {
            ("bad", "does not link")
        }
    }
}

pub struct Matrix {
    /// With no bundles.
    pub portable: Linking,
    pub columns: Vec<Linking>,
    pub rows: Vec<Row>,
    positions: FxHashMap<(DefId, MemberPath), usize>,
}

impl Matrix {
    /// `program` has `root` as its root.
    pub fn new(
        root: &Arc<ReleaseInfo>,
        program: &Program,
        third_parties: &[Arc<ReleaseInfo>],
        families: &Families,
    ) -> Self {
        let Portability { portable, linkings: columns, bound } =
            Portability::new(root, third_parties, families);
        let packages = bound.iter().map(|(id, operations)| (id.clone(), &[][..], &operations[..]));
        let request = package::link_request(program, &portable.processor, packages);
        let needs = Valid::released(program).map(|valid| Linker::new(valid, &request).needs());
        let mut found: FxHashMap<(DefId, MemberPath), (Option<Need>, Vec<Cell>)> = needs
            .into_iter()
            .flatten()
            .map(|need| ((need.definition, need.member.clone()), (Some(need), Vec::new())))
            .collect();
        let units: FxHashMap<ReleaseId, UnitId> = program
            .units()
            .filter_map(|unit| Some((ReleaseId::of_unit(program.unit(unit))?, unit)))
            .collect();
        let mut names = SiteNames::new(program);
        for (column, linking) in (0..).zip(&columns) {
            for (choice, (contract, bundle)) in (0..).zip(&linking.chosen) {
                let Some(unit) = units.get(contract) else { continue };
                let results = passed_cases(bundle, contract);
                let code =
                    (0..).zip(&bundle.bindings).filter(|(_, each)| is_code_of(contract, each));
                for (at, BindingInfo { site, .. }) in code {
                    let Some(id) = names.definition(*unit, site) else { continue };
                    let (_, cells) = found.entry((id, site.member.clone())).or_default();
                    cells.pop_if(|cell| cell.column == column);
                    cells.push(Cell {
                        column,
                        choice,
                        binding: at,
                        passed: results.get(site).copied(),
                    });
                }
            }
        }
        let row = |((definition, member), (need, cells)): ((DefId, MemberPath), _)| {
            // A definition that another shadows has no site, and still stops a link.
            let site = names.site(definition, member.clone()).unwrap_or_else(|| Site {
                kind: program.kind(definition),
                definition: program.definition(definition).name.to_string(),
                member,
            });
            Row { definition, site, need, cells }
        };
        let mut rows: Vec<Row> = found.into_iter().map(row).collect();
        rows.sort_by(|one, other| {
            let place = |row: &Row| (program.home(row.definition), row.site.kind != Kind::Function);
            (place(one), &one.site, one.definition).cmp(&(
                place(other),
                &other.site,
                other.definition,
            ))
        });
        let key =
            |(position, row): (_, &Row)| ((row.definition, row.site.member.clone()), position);
        Self { positions: rows.iter().enumerate().map(key).collect(), portable, columns, rows }
    }

    fn row(&self, id: DefId, member: &MemberPath) -> Option<&Row> {
        Some(&self.rows[*self.positions.get(&(id, member.clone()))?])
    }

    /// The rows that decide `member` for `id`: its own and its ancestors', the nearest first.
    pub fn rows_for(&self, program: &Program, id: DefId, member: &MemberPath) -> Vec<&Row> {
        let lineage = program.lineage(id).take_while(|_| !self.rows.is_empty());
        lineage.filter_map(|owner| self.row(owner, member)).collect()
    }

    pub fn cell(&self, row: &Row, column: usize) -> Option<(&ReleaseInfo, &BindingInfo)> {
        let Cell { choice, binding, .. } = *row.cell(column)?;
        let (_, bundle) = &self.columns[column].chosen[choice as usize];
        Some((bundle, &bundle.bindings[binding as usize]))
    }

    pub fn status(&self, row: &Row, column: usize) -> Status {
        let is_bound = |id| {
            id != row.definition
                && self
                    .row(id, &row.site.member)
                    .is_some_and(|row| self.cell(row, column).is_some())
        };
        match self.cell(row, column) {
            Some((bundle, _)) if bundle.compromised => Status::Compromised,
            Some(_) if let Some(cases) = row.cell(column).and_then(|cell| cell.passed) => {
                Status::Passed(cases)
            }
            Some((_, binding)) if binding.runtime == Some(Runtime::Builtin) => Status::BuiltIn,
            Some(_) if row.site.member.is_operation() => Status::Bundled,
            Some(_) => Status::Untested,
            None if row.need.as_ref().is_some_and(|need| !need.is_met(is_bound)) => Status::Missing,
            None => Status::Optional,
        }
    }

    /// One for each column.
    pub fn verdicts(&self, program: &Program) -> Vec<Verdict<'_>> {
        let needed: Vec<&Row> = self.rows.iter().filter(|row| row.need.is_some()).collect();
        let verdict = |(column, linking)| {
            let (mut missing_operations, mut missing_signatures) = (BTreeMap::new(), 0);
            for row in needed.iter().filter(|row| self.status(row, column) == Status::Missing) {
                match row.site.member.is_operation() {
                    true => {
                        *missing_operations.entry(program.home(row.definition)).or_default() += 1
                    }
                    false => missing_signatures += 1,
                }
            }
            let signatures = needed.iter().filter(|row| !row.site.member.is_operation());
            let bound = signatures.filter(|row| row.cell(column).is_some());
            let passed =
                bound.clone().filter(|row| matches!(self.status(row, column), Status::Passed(_)));
            let (bound_signatures, passed_signatures) = (bound.count(), passed.count());
            Verdict {
                linking,
                needed: needed.len(),
                missing_operations,
                missing_signatures,
                bound_signatures,
                passed_signatures,
            }
        };
        self.columns.iter().enumerate().map(verdict).collect()
    }

    /// Whether a processor that has no bundle here would be refused.
    pub fn needs_operations(&self) -> bool {
        self.rows.iter().any(|row| row.need.is_some() && row.site.member.is_operation())
    }
}

fn is_code_of(contract: &ReleaseId, binding: &BindingInfo) -> bool {
    binding.contract == *contract && !matches!(binding.site.member, MemberPath::Artifact(_))
}

//! Which processors implement which of a contract's functions and operations.

use std::collections::BTreeMap;
use std::sync::Arc;

use package::{BindingInfo, ReleaseId, ReleaseInfo};
use rustc_hash::FxHashMap;
use tosca::bind::{MemberPath, Runtime, Site, signature_keys, unbound_sites};
use tosca::{DefId, Kind, Program};

use crate::Index;

/// Anyone may publish one, so only so many get a column.
const MOST_THIRD_PARTIES: usize = 12;

/// A processor with the bundles that `--processor` picks for it, or one third-party bundle.
pub struct Column {
    pub processor: String,
    pub is_third_party: bool,
    pub bundles: Vec<Arc<ReleaseInfo>>,
}

type Cell = (usize, Arc<ReleaseInfo>, usize);

pub struct Row {
    pub definition: DefId,
    pub site: Site,
    /// An operation that only others' bundles bind may be left without an implementation.
    pub is_needed: bool,
    /// The columns that bind it, in order, each with the bundle and the position of its binding.
    cells: Vec<Cell>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Status {
    Bundled,
    BuiltIn,
    Missing,
    Optional,
}

impl Status {
    /// Its class and its words.
    pub fn look(self) -> (&'static str, &'static str) {
        match self {
            Self::Bundled => ("status good", "bundled"),
            Self::BuiltIn => ("status built-in", "built in"),
            Self::Missing => ("status bad", "missing"),
            Self::Optional => ("status", "not needed"),
        }
    }
}

impl Row {
    pub fn cell(&self, column: usize) -> Option<(&ReleaseInfo, &BindingInfo)> {
        let found = self.cells.binary_search_by_key(&column, |(column, ..)| *column).ok()?;
        let (_, bundle, position) = &self.cells[found];
        Some((bundle, &bundle.bindings[*position]))
    }

    pub fn status(&self, column: usize) -> Status {
        match self.cell(column) {
            Some((_, binding)) if binding.runtime == Some(Runtime::Builtin) => Status::BuiltIn,
            Some(_) => Status::Bundled,
            None if self.is_needed => Status::Missing,
            None => Status::Optional,
        }
    }
}

pub struct Coverage<'a> {
    pub column: &'a Column,
    pub needed: usize,
    pub missing_operations: usize,
    pub missing_signatures: usize,
}

impl Coverage<'_> {
    pub fn covered(&self) -> usize {
        self.needed - self.missing_operations - self.missing_signatures
    }
}

pub struct Matrix {
    pub columns: Vec<Column>,
    pub rows: Vec<Row>,
    positions: FxHashMap<(DefId, MemberPath), usize>,
}

impl Matrix {
    pub fn new(
        contract: &ReleaseId,
        program: &Program,
        index: &Index,
        bundles: &[Arc<ReleaseInfo>],
    ) -> Self {
        let columns = columns(contract, bundles);
        let mut sites: BTreeMap<Site, (bool, Vec<Cell>)> =
            declared_sites(program, index).map(|site| (site, (true, Vec::new()))).collect();
        for (position, column) in columns.iter().enumerate() {
            for bundle in &column.bundles {
                let is_owners = bundle.is_from_owner_of(contract);
                let bindings = bundle.bindings.iter().enumerate();
                for (at, binding) in bindings.filter(|(_, each)| is_code_of(contract, each)) {
                    let (is_needed, cells) =
                        sites.entry(binding.site.clone()).or_insert_with(|| (false, Vec::new()));
                    *is_needed |= is_owners;
                    cells.pop_if(|(column, ..)| *column == position);
                    cells.push((position, bundle.clone(), at));
                }
            }
        }
        let rows = sites.into_iter().filter_map(|(site, (is_needed, cells))| {
            let definition = program.resolve(program.root(), site.kind, &site.definition)?;
            Some(Row { definition, site, is_needed, cells })
        });
        let mut rows: Vec<Row> = rows.collect();
        rows.sort_by_key(|row| row.site.kind != Kind::Function);
        let key =
            |(position, row): (_, &Row)| ((row.definition, row.site.member.clone()), position);
        Self { positions: rows.iter().enumerate().map(key).collect(), columns, rows }
    }

    /// The row that decides `member` for `id`: its own, or its nearest ancestor's.
    pub fn row_for(&self, program: &Program, id: DefId, member: MemberPath) -> Option<&Row> {
        let mut key = (id, member);
        program.lineage(id).take_while(|_| !self.rows.is_empty()).find_map(|owner| {
            key.0 = owner;
            Some(&self.rows[*self.positions.get(&key)?])
        })
    }

    pub fn coverage(&self) -> Vec<Coverage<'_>> {
        let needed = || self.rows.iter().filter(|row| row.is_needed);
        let operations = needed().filter(|row| row.site.member.is_operation()).count();
        let all = needed().count();
        let nothing_bound = |column| Coverage {
            column,
            needed: all,
            missing_operations: operations,
            missing_signatures: all - operations,
        };
        let mut coverage: Vec<Coverage> = self.columns.iter().map(nothing_bound).collect();
        for row in needed() {
            for (column, ..) in &row.cells {
                match row.site.member.is_operation() {
                    true => coverage[*column].missing_operations -= 1,
                    false => coverage[*column].missing_signatures -= 1,
                }
            }
        }
        coverage
    }
}

fn columns(contract: &ReleaseId, bundles: &[Arc<ReleaseInfo>]) -> Vec<Column> {
    let mut eligible: BTreeMap<String, Vec<_>> = BTreeMap::new();
    let mut others = Vec::new();
    for bundle in bundles {
        let Some(processor) = bundle.processor.as_deref().map(str::to_owned) else { continue };
        if bundle.is_eligible(contract) {
            eligible.entry(processor).or_default().push(bundle.clone());
        } else if others.len() < MOST_THIRD_PARTIES {
            others.push(Column { processor, is_third_party: true, bundles: vec![bundle.clone()] });
        }
    }
    let column = |(processor, bundles)| Column { processor, is_third_party: false, bundles };
    eligible.into_iter().map(column).chain(others).collect()
}

/// The signatures that have no implementation, and the operations that the contract says need one.
fn declared_sites(program: &Program, index: &Index) -> impl Iterator<Item = Site> {
    let signatures = index.section(Kind::Function).iter().flat_map(move |id| {
        let function = program.definition(*id);
        let keyed = function.signatures.iter().zip(signature_keys(function));
        keyed.filter(|(signature, _)| signature.implementation.is_none()).filter_map(
            move |(_, key)| {
                Some(Site {
                    kind: Kind::Function,
                    definition: program.spell(program.root(), &index.prefixes, *id)?,
                    member: MemberPath::Signature(key),
                })
            },
        )
    });
    signatures.chain(unbound_sites(program.document(program.root())))
}

/// Whether the matrix has any row. Every page asks, so this does not build it.
pub fn has_rows(
    contract: &ReleaseId,
    program: &Program,
    index: &Index,
    bundles: &[Arc<ReleaseInfo>],
) -> bool {
    let mut bindings = bundles.iter().flat_map(|bundle| &bundle.bindings);
    bindings.any(|binding| is_code_of(contract, binding))
        || declared_sites(program, index).next().is_some()
}

fn is_code_of(contract: &ReleaseId, binding: &BindingInfo) -> bool {
    binding.contract == *contract && !matches!(binding.site.member, MemberPath::Artifact(_))
}

//! Which processors implement which of a contract's functions and operations.

use std::collections::BTreeMap;
use std::sync::Arc;

use package::{BindingInfo, ReleaseId, ReleaseInfo, Standing};
use rustc_hash::FxHashMap;
use tosca::bind::{MemberPath, Runtime, Site, signature_keys, unbound_sites};
use tosca::{DefId, Kind, Program};

use crate::Index;

/// Anyone may publish one, so only so many get a column.
const MOST_THIRD_PARTIES: usize = 12;

/// A processor with the bundles that `--processor` picks for it, or one third-party bundle.
pub struct Column<'a> {
    pub processor: &'a str,
    pub is_third_party: bool,
    pub bundles: Vec<&'a ReleaseInfo>,
}

pub struct Row<'a> {
    pub definition: DefId,
    pub site: Site,
    /// An operation that only others' bundles bind may be left without an implementation.
    pub is_needed: bool,
    /// One for each column.
    pub cells: Vec<Option<(&'a ReleaseInfo, &'a BindingInfo)>>,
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

impl Row<'_> {
    pub fn status(&self, column: usize) -> Status {
        match self.cells[column] {
            Some((_, binding)) if binding.runtime == Some(Runtime::Builtin) => Status::BuiltIn,
            Some(_) => Status::Bundled,
            None if self.is_needed => Status::Missing,
            None => Status::Optional,
        }
    }
}

pub struct Coverage<'a> {
    pub column: &'a Column<'a>,
    pub needed: usize,
    pub missing_operations: usize,
    pub missing_signatures: usize,
}

impl Coverage<'_> {
    pub fn covered(&self) -> usize {
        self.needed - self.missing_operations - self.missing_signatures
    }
}

pub struct Matrix<'a> {
    pub columns: Vec<Column<'a>>,
    pub rows: Vec<Row<'a>>,
    by_member: FxHashMap<MemberPath, Vec<usize>>,
}

impl<'a> Matrix<'a> {
    pub fn new(
        contract: &ReleaseId,
        program: &Program,
        index: &Index,
        bundles: &'a [Arc<ReleaseInfo>],
    ) -> Self {
        let columns = columns(contract, bundles);
        let unbound = || vec![None; columns.len()];
        let mut sites: BTreeMap<Site, (bool, Vec<_>)> =
            declared_sites(program, index).map(|site| (site, (true, unbound()))).collect();
        for (position, column) in columns.iter().enumerate() {
            for bundle in &column.bundles {
                let is_owners = bundle.standing.get(contract) == Some(&Standing::ContractOwner);
                let bindings = bundle.bindings.iter().filter(|binding| {
                    binding.contract == *contract
                        && !matches!(binding.site.spot, MemberPath::Artifact(_))
                });
                for binding in bindings {
                    let (is_needed, cells) =
                        sites.entry(binding.site.clone()).or_insert_with(|| (false, unbound()));
                    *is_needed |= is_owners;
                    cells[position] = Some((*bundle, binding));
                }
            }
        }
        let rows = sites.into_iter().filter_map(|(site, (is_needed, cells))| {
            let definition = program.resolve(program.root(), site.kind, &site.definition)?;
            Some(Row { definition, site, is_needed, cells })
        });
        let mut rows: Vec<Row> = rows.collect();
        rows.sort_by_key(|row| row.site.kind != Kind::Function);
        let mut by_member: FxHashMap<MemberPath, Vec<usize>> = FxHashMap::default();
        for (position, row) in rows.iter().enumerate() {
            by_member.entry(row.site.spot.clone()).or_default().push(position);
        }
        Self { columns, rows, by_member }
    }

    /// The row that decides `member` for `id`: its own, or its nearest ancestor's.
    pub fn row_for(&self, program: &Program, id: DefId, member: &MemberPath) -> Option<&Row<'a>> {
        let rows = self.by_member.get(member)?.iter().map(|position| &self.rows[*position]);
        rows.filter(|row| program.derives_from(id, row.definition))
            .min_by_key(|row| program.subtree(row.definition).len())
    }

    pub fn coverage(&self) -> Vec<Coverage<'_>> {
        let needed = self.rows.iter().filter(|row| row.is_needed).count();
        let of_column = |(position, column)| {
            let missing = || self.rows.iter().filter(|row| row.status(position) == Status::Missing);
            let missing_operations = missing().filter(|row| row.site.spot.is_operation()).count();
            Coverage {
                column,
                needed,
                missing_operations,
                missing_signatures: missing().count() - missing_operations,
            }
        };
        self.columns.iter().enumerate().map(of_column).collect()
    }
}

fn columns<'a>(contract: &ReleaseId, bundles: &'a [Arc<ReleaseInfo>]) -> Vec<Column<'a>> {
    let mut eligible: BTreeMap<&str, Vec<&ReleaseInfo>> = BTreeMap::new();
    let mut others = Vec::new();
    for bundle in bundles {
        let Some(processor) = bundle.processor.as_deref() else { continue };
        if bundle.is_eligible(contract) {
            eligible.entry(processor).or_default().push(bundle);
        } else if others.len() < MOST_THIRD_PARTIES {
            others.push(Column { processor, is_third_party: true, bundles: vec![bundle] });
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
                    spot: MemberPath::Signature(key),
                })
            },
        )
    });
    signatures.chain(unbound_sites(program.document(program.root())))
}

//! How one release's definitions build on those of others. A page cannot see this from its own program.

use package::ReleaseId;
use rustc_hash::FxHashMap;
use tosca::{DefId, Kind, Program};

use crate::Index;

/// How many ancestors in other profiles hear of a type.
const ANCESTORS_TOLD: usize = 12;
/// Types times their capabilities and ancestors could be any number.
const MOST_CONSIDERED: usize = 2_000_000;
const MOST_MENTIONS: usize = 50_000;

/// A definition, wherever it is.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Named {
    pub release: ReleaseId,
    pub kind: Kind,
    pub slug: String,
}

#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, serde::Serialize, serde::Deserialize,
)]
#[serde(rename_all = "lowercase")]
pub enum Relation {
    Child,
    /// Further down than a child.
    Descendant,
    User,
    /// A node type that has a capability of this type, or of one derived from it.
    Offerer,
    /// A service template that can substitute for a node of this type. Its slug is empty.
    Substitute,
}

/// `source` is a `relation` of `target`.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Mention {
    pub target: Named,
    pub relation: Relation,
    pub source: Named,
}

impl Index {
    pub(crate) fn named(&self, program: &Program, id: DefId) -> Option<Named> {
        // Nearly all of 1.x builds on the built-in types, so their mentions would tell nothing.
        let release = self.release(program.home(id)).filter(|_| !program.is_built_in(id))?.clone();
        Some(Named { release, kind: program.kind(id), slug: self.slug(id).to_owned() })
    }

    /// All that the root release says of other releases' definitions.
    pub fn mentions(&self, program: &Program) -> Vec<Mention> {
        let is_own = |id| program.home(id) == program.root_unit();
        let mut nearest_foreign: FxHashMap<DefId, DefId> = FxHashMap::default();
        for id in program.parents_first() {
            let inherited = || nearest_foreign.get(&program.parent_type(*id)?).copied();
            if let Some(foreign) = if is_own(*id) { inherited() } else { Some(*id) } {
                nearest_foreign.insert(*id, foreign);
            }
        }
        let foreign_lineage = |id: DefId| {
            let nearest = nearest_foreign.get(&id).into_iter();
            nearest.flat_map(|nearest| program.lineage(*nearest)).take(ANCESTORS_TOLD)
        };
        let (mut mentions, mut considered) = (Vec::new(), 0);
        let mut counts: FxHashMap<(DefId, Relation), usize> = FxHashMap::default();
        let imports_others = program.units().nth(1).is_some();
        for id in program.definitions_of(program.root_unit()).filter(|_| imports_others) {
            if considered > MOST_CONSIDERED || mentions.len() > MOST_MENTIONS {
                break;
            }
            let ancestors = foreign_lineage(id).map(|ancestor| {
                let is_parent = program.parent_type(id) == Some(ancestor);
                (ancestor, if is_parent { Relation::Child } else { Relation::Descendant })
            });
            let used = self.used_by(program, id).into_iter().filter(|used| !is_own(*used));
            let is_node = program.kind(id) == Kind::Node;
            let capabilities = is_node.then(|| program.types().of(id).capabilities.members());
            let offered = capabilities.iter().flatten().filter_map(|each| each.of.id());
            let mut offered: Vec<DefId> = offered.flat_map(foreign_lineage).collect();
            considered += offered.len() + capabilities.map_or(0, |all| all.len());
            offered.sort_unstable();
            offered.dedup();
            let targets = ancestors
                .chain(used.map(|used| (used, Relation::User)))
                .chain(offered.into_iter().map(|offered| (offered, Relation::Offerer)));
            let shown = targets.filter(|target| {
                let count = counts.entry(*target).and_modify(|count| *count += 1).or_insert(1);
                *count <= Self::MENTIONS_SHOWN
            });
            mentions.extend(shown.take(MOST_MENTIONS).filter_map(|(target, relation)| {
                let (target, source) = (self.named(program, target)?, self.named(program, id)?);
                Some(Mention { target, relation, source })
            }));
        }
        mentions.extend(self.substitution(program));
        mentions
    }

    fn substitution(&self, program: &Program) -> Option<Mention> {
        let substitution =
            program.document(program.root()).service.as_ref()?.substitution.as_ref()?;
        let id = program.resolve(program.root(), Kind::Node, substitution.node_type.as_ref()?)?;
        let release = self.release(program.root_unit())?.clone();
        let source = Named { release, kind: Kind::Node, slug: String::new() };
        Some(Mention { target: self.named(program, id)?, relation: Relation::Substitute, source })
    }
}

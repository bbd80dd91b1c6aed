//! Resolves what bundles bind against the contracts that they import.

use std::collections::BTreeSet;

use rustc_hash::{FxHashMap, FxHashSet};

use super::{IMPLEMENTS, MemberPath, Selectors, operation_at, signature_keys};
use crate::effective::{EffectiveInterface, Member, Refinable, Table};
use crate::model::{
    ArtifactUse, Binding, Bound, BoundMember, Definition, Implementation, Name, Signature,
    SignatureEntry,
};
use crate::program::Lookup;
use crate::yaml::Span;
use crate::{Code, DefId, Fault, FileId, Kind, Origin, Program, closest, keys};

/// One site, bound by the bundle file `file`.
#[derive(Clone)]
pub struct Resolved<'p> {
    pub file: FileId,
    /// The span of the key that names the site.
    pub span: Span,
    pub definition: DefId,
    pub member: MemberPath,
    pub bound: &'p Bound,
}

impl<'p> Resolved<'p> {
    /// The bare words of its implementation, each an artifact's name or a location.
    pub fn bare_names(&self) -> impl Iterator<Item = &'p Name> + use<'p> {
        let implementation = match self.bound {
            Bound::Implementation(implementation) => Some(implementation),
            Bound::Artifact(_) => None,
        };
        implementation.into_iter().flat_map(bare_names)
    }
}

pub(crate) fn bare_names(implementation: &Implementation) -> impl Iterator<Item = &Name> {
    implementation.uses().filter_map(|each| match each {
        ArtifactUse::Bare(name) => Some(name),
        ArtifactUse::Inline(_) => None,
    })
}

/// The bindings of every bundle in a program.
#[derive(Default)]
pub struct Bindings<'p> {
    pub all: Vec<Resolved<'p>>,
    pub faults: Vec<(FileId, Fault)>,
}

impl<'p> Bindings<'p> {
    pub fn of(program: &'p Program) -> Self {
        let mut bindings = Self::default();
        let mut seen: FxHashMap<_, (FileId, Span)> = FxHashMap::default();
        let mut functions = FxHashMap::default();
        for file in program.files() {
            let Some(written) = &program.document(file).bindings else { continue };
            bindings
                .faults
                .extend(bundle_faults(program, file).into_iter().map(|fault| (file, fault)));
            for binding in written {
                let (definition, span, members) =
                    match resolve(program, file, binding, &mut functions) {
                        Ok(Some(resolved)) => resolved,
                        Ok(None) => continue,
                        Err(fault) => {
                            // The entries of one list of signatures share its faults.
                            bindings
                                .faults
                                .pop_if(|(at, last)| (*at, last.span) == (file, fault.span));
                            bindings.faults.push((file, *fault));
                            continue;
                        }
                    };
                for member in members {
                    match seen
                        .insert((program.file(file).unit, definition, member.clone()), (file, span))
                    {
                        Some(first) => {
                            bindings.faults.push((file, bound_twice(program, (file, span), first)))
                        }
                        None => bindings.all.push(Resolved {
                            file,
                            span,
                            definition,
                            member,
                            bound: &binding.bound,
                        }),
                    }
                }
            }
        }
        bindings
    }
}

fn bound_twice(
    program: &Program,
    (file, span): (FileId, Span),
    (first_file, first): (FileId, Span),
) -> Fault {
    let fault = Fault::new(Code::DuplicateBinding, span, "this is bound twice")
        .help("keep one: there is no precedence");
    if file == first_file {
        fault.also(first, "also bound here")
    } else {
        fault.note(format!("also bound in {}", program.file_name(first_file)))
    }
}

fn bundle_faults(program: &Program, file: FileId) -> Vec<Fault> {
    let document = program.document(file);
    let is_implementing = document.yaml.root.get(IMPLEMENTS).is_some();
    let keyname = if is_implementing { IMPLEMENTS } else { "implementations" };
    let key = document.yaml.root.entry(keyname).map_or_else(Span::default, |entry| entry.key.span);
    let mut faults = Vec::new();
    if program.entry(program.file(file).unit) != Some(file) {
        let fault =
            Fault::new(Code::InvalidBundle, key, format!("`{keyname}` is in an imported file"));
        let help = "move it to the bundle's entry file; \
                    a bundle is chosen with `--processor`, never imported";
        faults.push(fault.help(help));
    } else if !is_implementing
        && document.metadata(keys::PROCESSOR).and_then(|processor| processor.as_str()).is_none()
    {
        let fault = Fault::new(Code::InvalidBundle, key, "this bundle names no processor");
        faults.push(fault.help(format!("add `metadata: {{{}: NAME}}`", keys::PROCESSOR)));
    }
    let allowed = [Kind::Artifact, Kind::Data, Kind::Repository];
    for definition in
        document.definitions.iter().filter(|definition| !allowed.contains(&definition.kind))
    {
        let message =
            format!("a bundle cannot define the {} `{}`", definition.kind.noun(), definition.name);
        let help = "bind it under `implementations`; \
                    a bundle defines only artifact types, their data types and repositories";
        faults.push(Fault::new(Code::InvalidBundle, definition.name.span, message).help(help));
    }
    faults
}

fn unknown<'a>(
    name: &Name,
    message: String,
    known: impl IntoIterator<Item = &'a str>,
) -> Box<Fault> {
    const LISTED: usize = 12;
    const SEARCHED: usize = 2000;
    let known: Vec<&str> = known.into_iter().take(SEARCHED).collect();
    let help = match known.len() {
        0 => "remove this binding".to_owned(),
        1..=LISTED => format!("the contract has: {}", known.join(", ")),
        _ => "`toscapkg init --implements` lists all that can be bound".to_owned(),
    };
    Fault::new(Code::UnknownBinding, name.span, message)
        .label("bound to nothing")
        .help(help)
        .suggest(closest(name, known))
        .into()
}

/// A definition, the key that names the members in it, and those members.
type Target = (DefId, Span, Vec<MemberPath>);

/// `None` if the answer lies in an import that failed.
fn resolve(
    program: &Program,
    file: FileId,
    binding: &Binding,
    functions: &mut FxHashMap<DefId, Signatures>,
) -> Result<Option<Target>, Box<Fault>> {
    let (name, noun) = (&binding.definition, binding.kind.noun());
    let id = match program.lookup(file, binding.kind, name) {
        Lookup::Found(id) if program.home(id) != program.file(file).unit => id,
        Lookup::Unknowable => return Ok(None),
        Lookup::Ambiguous(ids) => {
            let fault = Fault::new(
                Code::NameClash,
                name.span,
                format!("several imports define the {noun} `{name}`"),
            );
            let fault = ids.iter().fold(fault, |fault, id| {
                fault.note(format!("defined at {}", program.place_of(*id)))
            });
            return Err(fault.help("import them into namespaces").into());
        }
        _ => {
            let prefixes = program.prefixes(file);
            let of_kind = program.definitions().filter(|id| program.kind(*id) == binding.kind);
            let known: Vec<String> =
                of_kind.take(2000).filter_map(|id| program.spell(file, &prefixes, id)).collect();
            return Err(unknown(
                name,
                format!("no imported contract has a {noun} `{name}`"),
                known.iter().map(String::as_str),
            ));
        }
    };
    let definition = program.definition(id);
    let signatures = functions.entry(id).or_insert_with(|| Signatures::new(definition));
    let (span, members) = match &binding.member {
        BoundMember::Signature(selector) => (
            selector.as_ref().unwrap_or(name).span,
            signatures.select(definition, selector.as_ref())?,
        ),
        BoundMember::Listed { entries, own } => (
            own.map_or(name.span, |own| entries[own].span),
            signatures.listed(definition, entries, *own)?,
        ),
        BoundMember::Artifact(artifact) => {
            (artifact.span, vec![MemberPath::Artifact(artifact.text.clone())])
        }
        BoundMember::Operation { requirement, interface, is_notification, name } => {
            let text = |name: &Option<Name>| name.as_ref().map(|name| name.text.clone());
            let member = MemberPath::Operation {
                requirement: text(requirement),
                interface: text(interface),
                is_notification: *is_notification,
                name: name.text.clone(),
            };
            // An open type may inherit operations that we cannot see.
            if operation_at(definition, &member).is_none() && !program.is_open(id) {
                let path = (requirement.as_ref(), interface.as_ref(), name);
                find_inherited(program, id, path, *is_notification)?;
            }
            (name.span, vec![member])
        }
    };
    let is_taken = |member: &MemberPath| match member {
        MemberPath::Artifact(name) => definition.artifacts.contains_key(name),
        MemberPath::Signature(key) => signatures.implemented.contains(key),
        MemberPath::Operation { .. } => operation_at(definition, member)
            .and_then(|operation| operation.implementation.as_ref())
            .is_some_and(|implementation| !implementation.node.is_null()),
    };
    // A mixed profile that is only read, and not yet built, still has the code that a split will move.
    let contract = program.home(id);
    let is_unsplit = program.unit(contract).origin == Origin::Sources
        && program.entry(contract).is_some_and(|entry| program.document(entry).dialect.is_v2());
    if !is_unsplit && members.iter().any(is_taken) {
        let fault = Fault::new(
            Code::DuplicateBinding,
            span,
            format!("{} defines this already", program.unit_name(program.home(id))),
        );
        let help = "a bundle binds a contract, and overrides nothing; \
                    `toscapkg split` makes a contract";
        return Err(fault.help(help).into());
    }
    Ok(Some((id, span, members)))
}

/// A function's signatures, indexed once for all of its bindings.
struct Signatures {
    types: Vec<String>,
    keys: Vec<String>,
    selectors: Selectors,
    /// The keys of those that the function implements itself.
    implemented: FxHashSet<String>,
    /// The keys that several of them share.
    repeated: FxHashSet<String>,
}

impl Signatures {
    fn new(function: &Definition) -> Self {
        let (all, keys) = (&function.signatures, signature_keys(function));
        let types: Vec<String> = all.iter().map(Signature::argument_types).collect();
        let forms = all.iter().zip(&types).map(|(each, types)| (each.name.as_deref(), &**types));
        let implemented = all.iter().zip(&keys).filter(|(signature, _)| {
            signature.implementation.as_ref().is_some_and(|code| !code.node.is_null())
        });
        let implemented = implemented.map(|(_, key)| key.clone()).collect();
        let mut seen = FxHashSet::default();
        let repeated = keys.iter().filter(|key| !seen.insert(*key)).cloned().collect();
        Self { selectors: Selectors::new(forms), types, keys, implemented, repeated }
    }

    /// With no selector, all of them.
    fn select(
        &self,
        function: &Definition,
        selector: Option<&Name>,
    ) -> Result<Vec<MemberPath>, Box<Fault>> {
        Ok(match selector {
            Some(selector) => self.members([self.position(function, selector)?]),
            None => self.members(0..self.keys.len()),
        })
    }

    fn members(&self, positions: impl IntoIterator<Item = usize>) -> Vec<MemberPath> {
        let distinct: BTreeSet<&String> = positions.into_iter().map(|at| &self.keys[at]).collect();
        distinct.into_iter().cloned().map(MemberPath::Signature).collect()
    }

    /// Those that the entry at `own` stands for, or with `None` those that no entry implements.
    fn listed(
        &self,
        function: &Definition,
        entries: &[SignatureEntry],
        own: Option<usize>,
    ) -> Result<Vec<MemberPath>, Box<Fault>> {
        let (name, count) = (&function.name, self.keys.len());
        if let Some(extra) = entries.get(count) {
            let message =
                format!("this is entry {}, and `{name}` has no such signature", count + 1);
            let help = format!("the contract has: {}", self.types.join(", "));
            return Err(Fault::new(Code::UnknownBinding, extra.span, message).help(help).into());
        }
        let position = |at: usize| match &entries[at].name {
            Some(name) => self.position(function, name),
            None if self.repeated.contains(&self.keys[at]) => {
                let message = format!("several signatures of `{name}` take {}", self.types[at]);
                let help = "give each a `name:` in the contract, or bind the function as a whole";
                Err(Fault::new(Code::UnknownBinding, entries[at].span, message).help(help).into())
            }
            None => Ok(at),
        };
        if let Some(own) = own {
            return Ok(self.members([position(own)?]));
        }
        let implemented = (0..entries.len()).filter(|at| entries[*at].is_implemented);
        let taken: FxHashSet<usize> = implemented.filter_map(|at| position(at).ok()).collect();
        Ok(self.members((0..count).filter(|at| !taken.contains(at))))
    }

    fn position(&self, function: &Definition, selector: &Name) -> Result<usize, Box<Fault>> {
        let name = |position: usize| function.signatures[position].name.as_deref();
        let matching = self.selectors.select(selector);
        // Among signatures with the same types, the types stand for those that have no name.
        let chosen = match matching {
            [only] => Some(only),
            [first, ..] if matching.iter().all(|at| self.types[*at] == self.types[*first]) => {
                matching.iter().find(|at| name(**at).is_none())
            }
            _ => None,
        };
        if let Some(position) = chosen {
            return Ok(*position);
        }
        let message = match matching {
            [] => format!("`{}` has no signature `{selector}`", function.name),
            _ => format!("`{selector}` matches several signatures of `{}`", function.name),
        };
        let forms = self.types.iter().enumerate();
        let forms = forms.flat_map(|(at, types)| name(at).into_iter().chain([types.as_str()]));
        Err(unknown(selector, message, forms))
    }
}

/// Follows a requirement's, an interface's and an operation's name through the effective type.
fn find_inherited(
    program: &Program,
    id: DefId,
    (requirement, interface, name): (Option<&Name>, Option<&Name>, &Name),
    is_notification: bool,
) -> Result<(), Box<Fault>> {
    fn pick<'t, T: Refinable>(
        table: &'t Table<T>,
        name: &Name,
        (owner, noun): (&Name, &str),
    ) -> Result<&'t Member<T>, Box<Fault>> {
        let message = || format!("`{owner}` has no {noun} `{name}`");
        table.get(name).ok_or_else(|| unknown(name, message(), table.names()))
    }
    let (of, owner) = (program.types().of(id), &program.definition(id).name);
    let interfaces = match requirement {
        Some(name) => &pick(&of.requirements, name, (owner, "requirement"))?.interfaces,
        None => &of.interfaces,
    };
    let body: &EffectiveInterface = match (interface, of.interface.as_deref()) {
        (Some(name), _) => pick(interfaces, name, (requirement.unwrap_or(owner), "interface"))?,
        (None, Some(own)) => own,
        (None, None) => &Default::default(),
    };
    let (table, noun) = match is_notification {
        true => (&body.notifications, "notification"),
        false => (&body.operations, "operation"),
    };
    pick(table, name, (interface.unwrap_or(owner), noun)).map(drop)
}

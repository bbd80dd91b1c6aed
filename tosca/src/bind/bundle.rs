//! Resolves what bundles bind against the contracts that they import.

use rustc_hash::FxHashMap;

use super::{Spot, implementations_in, operation_at, select_signatures, signature_key};
use crate::model::{ArtifactUse, Binding, Bound, Implementation, Interface, Name, Place};
use crate::program::{Lookup, Member, Stack};
use crate::yaml::Span;
use crate::{Code, DefId, Fault, FileId, Kind, Program, closest, keys};

/// One site, bound by the bundle file `file`.
#[derive(Clone)]
pub struct Resolved<'p> {
    pub file: FileId,
    /// Of the key that names the site.
    pub span: Span,
    pub definition: DefId,
    pub spot: Spot,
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
        for file in program.files() {
            let Some(written) = &program.document(file).bindings else { continue };
            bindings
                .faults
                .extend(bundle_faults(program, file).into_iter().map(|fault| (file, fault)));
            for binding in written {
                let (definition, span, spots) = match resolve(program, file, binding) {
                    Ok(Some(resolved)) => resolved,
                    Ok(None) => continue,
                    Err(fault) => {
                        bindings.faults.push((file, *fault));
                        continue;
                    }
                };
                for spot in spots {
                    match seen
                        .insert((program.file(file).unit, definition, spot.clone()), (file, span))
                    {
                        Some(first) => {
                            bindings.faults.push((file, bound_twice(program, (file, span), first)))
                        }
                        None => bindings.all.push(Resolved {
                            file,
                            span,
                            definition,
                            spot,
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
    let key = document
        .yaml
        .root
        .entry("implementations")
        .map_or_else(Span::default, |entry| entry.key.span);
    let mut faults = Vec::new();
    if program.entry(program.file(file).unit) != Some(file) {
        let fault =
            Fault::new(Code::InvalidBundle, key, "`implementations` is in an imported file");
        faults.push(fault.help("move it to the bundle's entry file; a bundle is chosen with `--processor`, never imported"));
    } else if document.metadata(keys::PROCESSOR).and_then(|processor| processor.as_str()).is_none()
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
        let help = "bind it under `implementations`; a bundle defines only artifact types, their data types and repositories";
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
    let known: Vec<&str> = known.into_iter().collect();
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

/// A definition, the key that names the spots in it, and those spots.
type Target = (DefId, Span, Vec<Spot>);

/// `None` if the answer lies in an import that failed.
fn resolve(
    program: &Program,
    file: FileId,
    binding: &Binding,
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
    let (span, spots) = match &binding.place {
        Place::Signature(selector) => {
            (selector.as_ref().unwrap_or(name).span, signatures(program, id, selector.as_ref())?)
        }
        Place::Artifact(artifact) => (artifact.span, vec![Spot::Artifact(artifact.text.clone())]),
        Place::Operation { requirement, interface, is_notification, name } => {
            find_operation(
                program,
                id,
                requirement.as_ref(),
                interface.as_ref(),
                *is_notification,
                name,
            )?;
            let text = |name: &Option<Name>| name.as_ref().map(|name| name.text.clone());
            let (requirement, interface) = (text(requirement), text(interface));
            (
                name.span,
                vec![Spot::Operation {
                    requirement,
                    interface,
                    is_notification: *is_notification,
                    name: name.text.clone(),
                }],
            )
        }
    };
    let definition = program.definition(id);
    let is_taken = |spot: &Spot| match spot {
        Spot::Artifact(name) => definition.artifacts.contains_key(name),
        Spot::Signature(_) => implementations_in(definition).any(|(own, _)| own == *spot),
        Spot::Operation { .. } => operation_at(definition, spot)
            .and_then(|operation| operation.implementation.as_ref())
            .is_some_and(|implementation| !implementation.node.is_null()),
    };
    if spots.iter().any(is_taken) {
        let fault = Fault::new(
            Code::DuplicateBinding,
            span,
            format!("{} defines this already", program.unit_name(program.home(id))),
        );
        return Err(fault.help("a bundle binds a contract, and overrides nothing; `toscapkg split` makes a contract").into());
    }
    Ok(Some((id, span, spots)))
}

fn signatures(
    program: &Program,
    id: DefId,
    selector: Option<&Name>,
) -> Result<Vec<Spot>, Box<Fault>> {
    let function = program.definition(id);
    let all: Vec<_> = function
        .signatures
        .iter()
        .map(|signature| (signature.name.as_deref(), signature.argument_types()))
        .collect();
    let mut chosen: Vec<usize> = (0..all.len()).collect();
    if let Some(selector) = selector {
        chosen = select_signatures(selector, &all);
        let forms =
            || all.iter().flat_map(|(name, types)| name.iter().copied().chain([types.as_str()]));
        if chosen.is_empty() {
            return Err(unknown(
                selector,
                format!("`{}` has no signature `{selector}`", function.name),
                forms(),
            ));
        }
        // Among signatures with the same types, the types stand for those that have no name.
        if chosen.len() > 1 {
            let same_types = chosen.iter().all(|position| all[*position].1 == all[chosen[0]].1);
            chosen.retain(|position| same_types && all[*position].0.is_none());
        }
        if chosen.is_empty() {
            return Err(unknown(
                selector,
                format!("`{selector}` matches several signatures of `{}`", function.name),
                forms(),
            ));
        }
    }
    let mut spots: Vec<Spot> = chosen
        .into_iter()
        .map(|position| Spot::Signature(signature_key(function, &function.signatures[position])))
        .collect();
    spots.sort();
    spots.dedup();
    Ok(spots)
}

fn find_operation(
    program: &Program,
    id: DefId,
    requirement: Option<&Name>,
    interface: Option<&Name>,
    is_notification: bool,
    name: &Name,
) -> Result<(), Box<Fault>> {
    fn pick<'p, T>(
        stacks: Vec<Stack<'p, T>>,
        name: &Name,
        owner: &str,
        noun: &str,
    ) -> Result<Stack<'p, T>, Box<Fault>> {
        let known: Vec<&str> = stacks.iter().map(|stack| stack.name).collect();
        let found = stacks.into_iter().find(|stack| stack.name == &**name);
        found.ok_or_else(|| unknown(name, format!("`{owner}` has no {noun} `{name}`"), known))
    }
    // What a type inherits from a 1.x normative type is unknown to us.
    if program.is_open(id) {
        return Ok(());
    }
    let owner = &program.definition(id).name;
    let (member, noun) = if is_notification {
        (Member::NOTIFICATIONS, "notification")
    } else {
        (Member::OPERATIONS, "operation")
    };
    // Listing every member takes long in a large type, and is needed only to say what is wrong.
    let declares = |id: DefId| program.layers(id, member, name).next().is_some();
    let is_found = match (requirement, interface) {
        (None, None) => declares(id),
        (None, Some(interface)) => {
            program.member(id, Member::INTERFACES, interface).is_some_and(|stack| {
                let writes = |body: &Interface| {
                    if is_notification { &body.notifications } else { &body.operations }
                        .contains_key(&**name)
                };
                stack.layers.iter().any(|layer| writes(layer.item))
                    || stack.interface_type(program).is_some_and(declares)
            })
        }
        (Some(_), _) => false,
    };
    if is_found {
        return Ok(());
    }
    let Some(interface) = interface else {
        return pick(program.members(id, member), name, owner, noun).map(drop);
    };
    let interfaces: Vec<Stack<Interface>> = match requirement {
        Some(name) => pick(program.members(id, Member::REQUIREMENTS), name, owner, "requirement")?
            .interfaces(program),
        None => program.members(id, Member::INTERFACES),
    };
    let stack = pick(interfaces, interface, requirement.unwrap_or(owner), "interface")?;
    let operations =
        if is_notification { stack.notifications(program) } else { stack.operations(program) };
    pick(operations, name, interface, noun).map(drop)
}

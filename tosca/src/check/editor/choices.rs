//! What could be written in place of one scalar.

use std::sync::Arc;

use super::{Described, Focus, inspect};
use crate::builtin::{self, BuiltinType, Function};
use crate::check::{Answer, Checker, Probe};
use crate::effective::{EffectiveInterface, Table, TypeRef, Typing, ValidTypes, legacy_units};
use crate::model::{Expr, Name, Reference};
use crate::yaml::{Entry, Node, Span, emit_flow};
use crate::{DefId, FileId, Kind, Program};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ChoiceKind {
    /// A keyname, a directive, or a step of a path such as `SELF`.
    Keyword,
    Type,
    Member,
    /// A member that must be given a value.
    RequiredMember,
    /// A template, a parameter, a workflow or the like.
    Name,
    /// Its text is YAML, with quotes if it needs them.
    Value,
    Unit,
    Function,
}

#[derive(Clone, Debug)]
pub struct Choice {
    pub text: String,
    pub kind: ChoiceKind,
    /// Such as its type.
    pub detail: String,
    pub description: Option<String>,
}

impl Choice {
    pub fn new(kind: ChoiceKind, text: impl Into<String>, detail: impl Into<String>) -> Self {
        Self { text: text.into(), kind, detail: detail.into(), description: None }
    }
}

/// What the checker wanted at the cursor.
#[derive(Default)]
pub(super) struct Expected {
    pub choices: Vec<Choice>,
    /// The checker tried every candidate there, and just these passed.
    pub tried: Option<Vec<Choice>>,
    /// A type that is named there must derive from each of these.
    ancestors: Vec<TypeRef>,
    /// It must also be in this list.
    valid_types: Option<Vec<DefId>>,
}

/// What the reader and the checker would accept in place of `scalar`, a node of `file` that names
/// nothing. `is_key` says whether it is the key of an entry. A text may come twice; the first is best.
pub fn choices(program: &Program, file: FileId, scalar: Span, is_key: bool) -> Vec<Choice> {
    let document = program.document(file);
    let grammar = document.expected_at(scalar);
    let (analysis, notes) = inspect(program, Focus { file: Some(file), cursor: Some(scalar) });
    if let Some(tried) = notes.expected.tried {
        return tried;
    }
    let mut all = notes.expected.choices.clone();
    if let Some(reference) = document.references.iter().find(|each| each.name.span == scalar) {
        all.extend(types(program, file, reference, &notes.expected));
    }
    if let Some(typing) = analysis.typing_of(file, scalar) {
        all.extend(values(program, file, typing));
    }
    // A new definition reads as a bare value until it has its first keyname.
    if grammar.is_expression && (grammar.words.is_empty() || !is_key) {
        all.extend(functions(program, file));
    }
    let keywords = grammar.words.into_iter().map(|word| Choice::new(ChoiceKind::Keyword, word, ""));
    keywords.chain(all).collect()
}

/// The definitions of `kind` that `file` can name.
pub(super) fn visible(program: &Program, file: FileId, kind: Kind) -> Vec<(DefId, Choice)> {
    let prefixes = program.prefixes(file);
    let choice = |id| {
        let (text, home) =
            (program.spell(file, &prefixes, id)?, program.unit_name(program.home(id)));
        let description = program.definition(id).description().map(str::to_owned);
        Some((id, Choice { description, ..Choice::new(ChoiceKind::Type, text, home) }))
    };
    program.definitions().filter(|id| program.kind(*id) == kind).filter_map(choice).collect()
}

fn types(program: &Program, file: FileId, reference: &Reference, wanted: &Expected) -> Vec<Choice> {
    let is_parent_of = |id: &DefId| {
        program.definition(*id).parent.as_ref().is_some_and(|own| own.span == reference.name.span)
    };
    let child = program.definitions_in(file).find(is_parent_of);
    let fits = |of: TypeRef| {
        let is_cycle =
            of.id().zip(child).is_some_and(|(id, child)| program.derives_from(id, child));
        let is_valid = wanted.valid_types.as_ref().zip(of.id());
        !is_cycle
            && is_valid.is_none_or(|(valid, id)| valid.contains(&id))
            && wanted.ancestors.iter().all(|ancestor| program.types().may_derive(of, *ancestor))
    };
    let is_v2 = program.document(file).dialect.is_v2();
    let builtins = BuiltinType::ALL.into_iter().filter(|(_, builtin)| {
        reference.kind == Kind::Data
            && !(is_v2 && builtin.is_legacy())
            && fits(TypeRef::Builtin(*builtin))
    });
    let defined = [reference.kind].into_iter().chain(reference.or_kind);
    let defined = defined.flat_map(|kind| visible(program, file, kind));
    (builtins.map(|(name, _)| Choice::new(ChoiceKind::Type, name, "built in")))
        .chain(defined.filter(|(id, _)| fits(TypeRef::Defined(*id))).map(|(_, choice)| choice))
        .collect()
}

/// The units of a scalar, or the constants that the validation clauses name and accept.
fn values(program: &Program, file: FileId, typing: &Arc<Typing>) -> Vec<Choice> {
    const MOST_UNITS: usize = 1_000;
    let (types, of) = (program.types(), typing.of);
    if types.base(of).is_some_and(BuiltinType::has_unit) {
        let own = types.of_type(of).and_then(|effective| effective.units.as_deref());
        let own = own.into_iter().flat_map(|units| units.spellings()).take(MOST_UNITS);
        let units = own.chain(types.base(of).into_iter().flat_map(legacy_units).map(str::to_owned));
        let known = units.filter(|unit| types.multiplier(of, unit).is_some());
        return known.map(|unit| Choice::new(ChoiceKind::Unit, unit, types.name(of))).collect();
    }
    let mut constants = Vec::new();
    if types.base(of) == Some(BuiltinType::Boolean) {
        constants.extend(["true", "false"].map(Node::plain));
    }
    for clause in types.clauses_of(typing) {
        clause.value.walk(&mut |each| {
            let names_values =
                |function| matches!(function, Function::ValidValues | Function::Equal);
            let call = each.call().filter(|call| call.builtin.is_some_and(names_values));
            let arguments = call.into_iter().flat_map(|call| &call.arguments);
            let operands = arguments.flat_map(|each| std::iter::once(each).chain(each.items()));
            constants
                .extend(operands.filter(|it| it.literal().is_some()).map(|it| it.node.clone()));
        });
    }
    let mut probe = Probe::in_file(program, file);
    constants.retain(|constant| probe.accepts(constant, typing) != Answer::No);
    let choice =
        |constant: &Node| Choice::new(ChoiceKind::Value, emit_flow(constant), types.name(of));
    constants.iter().map(choice).collect()
}

fn functions(program: &Program, file: FileId) -> Vec<Choice> {
    let dialect = program.document(file).dialect;
    let older = ["get_operation_output", "get_nodes_of_type"].iter().filter(|_| !dialect.is_v2());
    let builtins = builtin::FUNCTIONS.iter().chain(older);
    let builtins = builtins.map(|name| Choice::new(ChoiceKind::Function, *name, "built in"));
    let declared = visible(program, file, Kind::Function).into_iter().map(|(id, choice)| {
        let signatures = program.definition(id).signatures.iter().take(3);
        let detail = Vec::from_iter(signatures.map(|each| each.argument_types())).join(" or ");
        Choice { kind: ChoiceKind::Function, detail, ..choice }
    });
    let as_call = |choice: Choice| {
        let text = format!("{}{}", dialect.keynames().call_prefix, choice.text);
        let call = Expr::new(&Node::map([Entry::new(&text, Node::list([]))]), dialect);
        call.call().is_some().then_some(Choice { text, ..choice })
    };
    // A declared function takes the place of a built-in one.
    let builtins =
        builtins.filter(|own| program.resolve(file, Kind::Function, &own.text).is_none());
    builtins.chain(declared).filter_map(as_call).collect()
}

impl Checker<'_> {
    pub(super) fn expected_at(&mut self, span: Span) -> Option<&mut Expected> {
        self.notes_at(span).map(|notes| &mut notes.expected)
    }

    /// Notes for an editor that `name` stands where a member of `table` belongs.
    pub(in crate::check) fn expects_member<T: Described>(&mut self, name: &Name, table: &Table<T>) {
        let types = self.types;
        let Some(expected) = self.expected_at(name.span) else { return };
        for member in table.members() {
            let kind =
                if member.wants_value() { ChoiceKind::RequiredMember } else { ChoiceKind::Member };
            let of = Some(member.of(types)).filter(|of| *of != TypeRef::Absent);
            let description =
                member.declarations().find_map(|each| each.body.get("description")?.text());
            expected.choices.push(Choice {
                description: description.map(str::to_owned),
                ..Choice::new(kind, &*member.name, of.map_or("", |of| types.name(of)))
            });
        }
    }

    /// Notes for an editor that `name` stands where one of `known` belongs. Gives them back if no
    /// cursor is there.
    pub(in crate::check) fn expects_name<'c, Known: IntoIterator<Item = &'c str>>(
        &mut self,
        name: &Name,
        noun: &str,
        known: Known,
    ) -> Option<Known> {
        let Some(expected) = self.expected_at(name.span) else { return Some(known) };
        let choice = |known| Choice::new(ChoiceKind::Name, known, noun);
        expected.choices.extend(known.into_iter().map(choice));
        None
    }

    /// Notes for an editor that `INTERFACE.OPERATION` belongs at `span`.
    pub(in crate::check) fn expects_operation(
        &mut self,
        span: Span,
        interfaces: &Table<EffectiveInterface>,
    ) {
        let types = self.types;
        let Some(expected) = self.expected_at(span) else { return };
        for interface in interfaces.members() {
            expected.choices.extend(interface.operations.names().map(|operation| {
                let text = format!("{}.{operation}", interface.name);
                Choice::new(ChoiceKind::Member, text, types.name(interface.of))
            }));
        }
    }

    /// Notes for an editor that `name` must be `ancestor`, or derive from it.
    pub(in crate::check) fn expects_subtype(&mut self, name: Option<&Name>, ancestor: TypeRef) {
        if let Some(expected) = name.and_then(|name| self.expected_at(name.span)) {
            expected.ancestors.push(ancestor);
        }
    }

    /// Notes for an editor that `name` must be a type that `valid` admits.
    pub(in crate::check) fn expects_valid_type(&mut self, name: &Name, valid: &ValidTypes) {
        let program = self.program;
        if let Some(expected) = self.expected_at(name.span) {
            let admitted = program.definitions().filter(|id| valid.admits(program, *id));
            expected.valid_types = Some(admitted.collect());
        }
    }
}

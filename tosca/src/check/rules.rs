//! The rules on which TOSCA 1.x differs from 2.0. The checker states each as 2.0 has it, and this
//! table says what breaking it means in a 1.x file.

use super::Checker;
use crate::diagnostic::Class;
use crate::suggest::is_near_miss;
use crate::{Code, Dialect, Fault};

#[derive(Clone, Copy)]
pub(super) enum Rule {
    /// An optional property has no default, and a collection has an entry schema.
    PlainDefinitions,
    /// A requirement names its relationship.
    FullDefinitions,
    /// A new member names its type.
    TypedMembers,
    /// A refinement keeps to what it inherits.
    Narrowing,
    /// Only the members of its type can be refined in a capability or an interface.
    KnownRefinements,
    /// What a definition gives as its `value` cannot be changed.
    FixedValues,
    /// A Winery repository defines each capability that its requirements name.
    DefinedCapabilities,
    /// An interface type maps no output to an attribute.
    UnmappedOutputs,
    /// Booleans are in lower case, versions are in quotes and timestamps have an offset.
    ExactLiterals,
    /// A function is given text where it takes text.
    TextArguments,
    /// A function's result has the primitive type that is wanted.
    ExactResults,
    /// A type's own values are sound even if no template leaves them in force: a string is no number
    /// or boolean, and a call is well formed and gives what is wanted.
    SoundPresets,
    /// Only a collection has an entry schema.
    ApplicableSchemas,
    /// An attribute is assigned its value alone.
    BareAttributes,
    /// What a template does not mention needs no value.
    ImpliedValues,
    /// A requirement is assigned as often as it must be, and once if no range is given.
    ImpliedCounts,
    /// The relationship, the capability and the source are of types that the other ends accept.
    ValidEnds,
    /// One capability of the target fulfils a requirement.
    OneCapability,
    /// A call or a substitution gives each required input a value.
    GivenInputs,
    /// The keys of a map with no `key_schema` are strings.
    TextKeys,
    /// A substitution maps only the requirements that its node type has.
    KnownMappings,
    /// What is copied is no copy.
    SingleCopies,
}

enum Breach {
    /// 1.x has no such rule.
    Allowed,
    /// Its tools do not hold files to it.
    Tolerated(Code),
    /// The same, but a near miss of a known name stays an error.
    UnlessMisspelt(Code),
}

impl Rule {
    fn in_1_x(self) -> Breach {
        match self {
            Self::PlainDefinitions
            | Self::FullDefinitions
            | Self::FixedValues
            | Self::UnmappedOutputs
            | Self::ExactLiterals
            | Self::TextArguments
            | Self::BareAttributes
            | Self::OneCapability
            | Self::GivenInputs => Breach::Allowed,
            Self::Narrowing => Breach::Tolerated(Code::LooseRefinement),
            Self::ExactResults | Self::SoundPresets => Breach::Tolerated(Code::LooseType),
            Self::TextKeys => Breach::Tolerated(Code::LooseScalar),
            Self::KnownMappings => Breach::UnlessMisspelt(Code::LooseAssignment),
            Self::ImpliedValues | Self::ImpliedCounts | Self::ValidEnds | Self::SingleCopies => {
                Breach::Tolerated(Code::LooseAssignment)
            }
            Self::DefinedCapabilities => Breach::UnlessMisspelt(Code::UndefinedType),
            Self::TypedMembers | Self::KnownRefinements | Self::ApplicableSchemas => {
                Breach::UnlessMisspelt(Code::LooseDefinition)
            }
        }
    }
}

impl Checker<'_> {
    /// Of the file at hand.
    pub(super) fn dialect(&self) -> Dialect {
        self.program.document(self.file).dialect
    }

    pub(super) fn is_older(&self) -> bool {
        !self.dialect().is_v2()
    }

    /// Whether the file at hand is held to `rule` at all.
    pub(super) fn has_rule(&self, rule: Rule) -> bool {
        !self.is_older() || !matches!(rule.in_1_x(), Breach::Allowed)
    }

    /// Runs `check`, whose faults are all breaches of `rule`.
    pub(super) fn under<T>(&mut self, rule: Rule, check: impl FnOnce(&mut Self) -> T) -> T {
        self.under_if(true, rule, check)
    }

    /// As [`under`](Self::under) if `is_under`, and otherwise as `check` alone.
    pub(super) fn under_if<T>(
        &mut self,
        is_under: bool,
        rule: Rule,
        check: impl FnOnce(&mut Self) -> T,
    ) -> T {
        let outer = self.log.rule;
        self.log.rule = Some(rule).filter(|_| is_under && self.is_older()).or(outer);
        let result = check(self);
        self.log.rule = outer;
        result
    }

    pub(super) fn breaks(&mut self, rule: Rule, fault: Fault) {
        self.under(rule, |checker| checker.report(fault));
    }

    /// `fault` as the file at hand counts it, if it does.
    pub(super) fn judged(&self, fault: Fault) -> Option<Fault> {
        let breach = self.log.rule.map(Rule::in_1_x);
        let is_extended = self.program.extension().is_some() && self.is_older();
        let code = match (breach, fault.code) {
            (Some(Breach::Allowed), _) => return None,
            // A derived type may have other members, but hardly this one.
            (_, Code::UnresolvedPath) if self.is_older() && self.is_misspelt(&fault) => {
                Code::UnknownMember
            }
            (_, code) if code.class() != Class::Error => code,
            (Some(Breach::Tolerated(code)), _) => code,
            (_, code) if self.is_older() && self.is_misspelt(&fault) => code,
            // A dialect's processor adds members to the normative types.
            (Some(_), Code::MissingKey) if is_extended => return None,
            (Some(Breach::UnlessMisspelt(code)), _) => code,
            (None, Code::UnknownMember) if is_extended => Code::LooseAssignment,
            (None, code) => code,
        };
        Some(Fault { code, ..fault })
    }

    /// Whether what `fault` marks is a near miss of what would mend it.
    pub(super) fn is_misspelt(&self, fault: &Fault) -> bool {
        let written = self.program.document(self.file).yaml.text.get(fault.span.range());
        let bare = |text: &'_ str| text.trim_matches(['"', '\'']).to_owned();
        (written.zip(fault.fix.as_deref()))
            .is_some_and(|(written, fix)| is_near_miss(&bare(written), &bare(fix)))
    }
}

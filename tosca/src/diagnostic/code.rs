//! The stable code of every diagnostic. `docs/diagnostics.md` explains each.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Class {
    Error,
    /// Forbidden by the specification, but plain in meaning: a warning, and an error when strict.
    Tolerated,
    /// Legal, but likely a mistake or a portability risk: always a warning.
    Warning,
}

/// Ends the help for each form of 1.x in a 2.0 file.
pub(crate) const UPGRADE: &str = "`toscapkg upgrade` turns a 1.x file into 2.0";

macro_rules! codes {
    ($($class:ident $variant:ident $name:literal,)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum Code { $($variant,)* }

        impl Code {
            pub const ALL: &[Code] = &[$(Code::$variant,)*];

            pub fn name(self) -> &'static str {
                match self { $(Code::$variant => $name,)* }
            }

            pub fn class(self) -> Class {
                match self { $(Code::$variant => Class::$class,)* }
            }
        }
    };
}

codes! {
    // Files and YAML
    Error Encoding "encoding",
    Error YamlSyntax "yaml-syntax",
    Error LimitExceeded "limit-exceeded",
    Warning TooManyDiagnostics "too-many-diagnostics",
    Error ConflictingKey "conflicting-key",
    Tolerated RepeatedKey "repeated-key",

    // Grammar
    Error UnknownDialect "unknown-dialect",
    Error UnknownKey "unknown-key",
    Error MissingKey "missing-key",
    Error WrongShape "wrong-shape",
    Error DuplicateName "duplicate-name",
    Tolerated InheritedDialect "inherited-dialect",
    Tolerated EmptyKey "empty-key",
    Tolerated MisplacedKey "misplaced-key",
    Tolerated MissingAnchor "missing-anchor",
    Tolerated LooseScalar "loose-scalar",
    Warning NonportableForm "nonportable-form",
    Tolerated LegacyForm "legacy-form",
    Tolerated DraftForm "draft-form",
    Tolerated OtherVersion "other-version",

    // Imports and names
    Error ImportNotFound "import-not-found",
    Error InvalidImport "invalid-import",
    Warning TwoVersions "two-versions",
    Warning SiblingVersion "sibling-version",
    Warning YankedImport "yanked-import",
    Warning DeprecatedImport "deprecated-import",
    Warning CompromisedImport "compromised-import",
    Error UnknownType "unknown-type",
    Tolerated UndefinedType "undefined-type",
    Tolerated MissingImport "missing-import",
    Error UnknownNamespace "unknown-namespace",
    Error UnknownRepository "unknown-repository",
    Error NameClash "name-clash",
    Tolerated ShadowedImport "shadowed-import",
    Warning UndeclaredFunction "undeclared-function",
    Error DerivationCycle "derivation-cycle",

    // Types
    Error InvalidDefinition "invalid-definition",
    Tolerated LooseDefinition "loose-definition",
    Error InvalidRefinement "invalid-refinement",
    Tolerated LooseRefinement "loose-refinement",
    Error UnknownMember "unknown-member",
    Error ChangedKind "changed-kind",
    Warning UnknownKind "unknown-kind",
    Tolerated DanglingRequirement "dangling-requirement",
    Warning UnmatchedRequirement "unmatched-requirement",

    // Values and functions
    Error TypeMismatch "type-mismatch",
    Tolerated LooseType "loose-type",
    Error InvalidValue "invalid-value",
    Error FailedValidation "failed-validation",
    Error MissingValue "missing-value",
    Error FixedValue "fixed-value",
    Error InvalidCall "invalid-call",
    Warning UnresolvedPath "unresolved-path",
    Warning IncompleteCheck "incomplete-check",
    Error CircularReference "circular-reference",
    Error InvalidCase "invalid-case",

    // Service templates
    Error UnknownName "unknown-name",
    Error UnsuitableTarget "unsuitable-target",
    Warning AmbiguousTarget "ambiguous-target",
    Error WrongCount "wrong-count",
    Tolerated LooseAssignment "loose-assignment",

    // Implementations and bundles
    Warning MissingArtifact "missing-artifact",
    Error InvalidLocation "invalid-location",
    Error InvalidWasm "invalid-wasm",
    Error InvalidBundle "invalid-bundle",
    Error UnknownBinding "unknown-binding",
    Error DuplicateBinding "duplicate-binding",
    Error WrongHash "wrong-hash",
    Warning ListedFile "listed-file",
    Error CannotPack "cannot-pack",
    Error CannotLink "cannot-link",
    Error CannotSplit "cannot-split",
    Error UnboundOperation "unbound-operation",
    Warning UnboundFunction "unbound-function",
}

//! The metadata keys that toscapkg reads and writes.

/// The processor that a bundle, or a mixed profile's implementations, are for.
pub const PROCESSOR: &str = "toscapkg.processor";
/// Profiles and artifact types that the processor has built in.
pub const PROVIDED: &str = "toscapkg.provided";
/// The operations of a contract that must have an implementation.
pub const UNBOUND: &str = "toscapkg.unbound";
/// What else a split took from the profile, so that a link can put it back.
pub const RESTORE: &str = "toscapkg.restore";
/// Under [`RESTORE`]: a path that starts with `./` was written from the root, in a file below it.
pub const ROOT_PATHS: &str = "root_paths";
/// Marks the entry that toscapkg gave to a library which had none.
pub const GENERATED: &str = "toscapkg.generated";

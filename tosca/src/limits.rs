/// Bounds on what one load may cost.
#[derive(Clone, Copy, Debug)]
pub struct Limits {
    pub yaml_bytes: usize,
    pub yaml_depth: usize,
    /// Nodes that aliases may add to one file, counted as if each alias were written out.
    pub alias_nodes: usize,
    /// Entries of maps and lists in a program's YAML, aliased ones too.
    pub yaml_entries: usize,
    /// Bytes of memory that a program's files may take, by [`Program::weight`](crate::Program::weight).
    pub weight: u64,
    pub closure_packages: usize,
}

impl Limits {
    /// For YAML that has passed its limits once. Rewriting it, as in writing out aliases, may take it past them.
    pub(crate) fn lifted() -> Self {
        Self {
            yaml_bytes: usize::MAX,
            yaml_depth: 1024,
            alias_nodes: usize::MAX,
            yaml_entries: usize::MAX,
            weight: u64::MAX,
            ..Self::default()
        }
    }
}

impl Default for Limits {
    fn default() -> Self {
        Self {
            yaml_bytes: 16 << 20,
            yaml_depth: 128,
            alias_nodes: 1_000_000,
            yaml_entries: 5_000_000,
            weight: 832 << 20,
            closure_packages: 1_000,
        }
    }
}

/// Bounds on what one load may cost.
#[derive(Clone, Copy, Debug)]
pub struct Limits {
    pub yaml_bytes: usize,
    pub yaml_depth: usize,
    /// Nodes that aliases may add to one file, counted as if each alias were written out.
    pub alias_nodes: usize,
    pub closure_packages: usize,
}

impl Default for Limits {
    fn default() -> Self {
        Self {
            yaml_bytes: 16 << 20,
            yaml_depth: 128,
            alias_nodes: 1_000_000,
            closure_packages: 1_000,
        }
    }
}

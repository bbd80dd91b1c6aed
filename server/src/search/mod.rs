//! Search, and the other look-ups across profiles.

use std::sync::Arc;

use package::{Release, ReleaseInfo};
use tosca::Program;

use crate::Registry;
use crate::catalog::Family;
use crate::error::ApiResult;
use crate::store::Write;

/// What a release adds to the index. It is worked out before the write lock is taken, off the async threads.
pub struct Index;

impl Index {
    pub fn of(_release: &Release, _program: &Program) -> Self {
        Self
    }
}

/// Runs in the publishing transaction. `family` is the name's as it was before; the release's id is `write.generation`.
pub async fn record(
    _write: &mut Write,
    _release: &ReleaseInfo,
    _family: &Family,
    _index: &Index,
) -> ApiResult<()> {
    Ok(())
}

/// Runs in the transaction that yanks or restores `release`, which may change the name's latest version.
/// `family` is as it was before. `Registry::load` gives any release's program.
pub async fn follow_yank(
    _registry: &Arc<Registry>,
    _write: &mut Write,
    _release: &ReleaseInfo,
    _family: &Family,
) -> ApiResult<()> {
    Ok(())
}

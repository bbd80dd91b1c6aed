//! Loads a program through a resolver that can fail for a reason other than the input.

use std::cell::OnceCell;
use std::sync::Arc;

use tosca::{LoadOptions, Program, Unavailable, Unit};
use url::Url;

/// As [`tosca::Resolver`]. An [`Unavailable`] is a fault of one import; an `E` ends the load.
pub trait Resolver<E> {
    fn profiles(&self, names: &[&str]) -> Result<Vec<Result<Arc<Unit>, Unavailable>>, E>;

    fn prepare(&self, _name: &str) {}

    fn remote(
        &self,
        url: &Url,
        root: &Arc<Unit>,
    ) -> Result<Result<(Arc<Unit>, String), Unavailable>, E> {
        Ok(tosca::Resolver::remote(&tosca::program::NoImports, url, root))
    }
}

pub fn try_load<E>(
    root: &Arc<Unit>,
    further: &[Arc<Unit>],
    resolver: &dyn Resolver<E>,
    options: &LoadOptions,
) -> Result<Program, E> {
    let adapter = UntilError { resolver, error: OnceCell::new() };
    let program = Program::load(root, further, &adapter, options);
    adapter.error.into_inner().map_or(Ok(program), Err)
}

struct UntilError<'r, E> {
    resolver: &'r dyn Resolver<E>,
    error: OnceCell<E>,
}

impl<E> UntilError<'_, E> {
    fn ask<T>(&self, question: impl FnOnce() -> Result<T, E>) -> Option<T> {
        self.error.get().is_none().then(question)?.map_err(|error| self.error.set(error)).ok()
    }
}

impl<E> tosca::Resolver for UntilError<'_, E> {
    fn profiles(&self, names: &[&str]) -> Vec<Result<Arc<Unit>, Unavailable>> {
        self.ask(|| self.resolver.profiles(names)).unwrap_or_default()
    }

    fn prepare(&self, name: &str) {
        self.resolver.prepare(name);
    }

    fn remote(&self, url: &Url, root: &Arc<Unit>) -> Result<(Arc<Unit>, String), Unavailable> {
        self.ask(|| self.resolver.remote(url, root))
            .unwrap_or_else(|| tosca::program::NoImports.remote(url, root))
    }
}

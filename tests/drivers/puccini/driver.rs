//! Compiles one TOSCA file or CSAR with Rust Puccini, which is published only as a library.
//!
//! Prints the compiled service template, if there is one. Exits with 1 if Puccini finds a fault.

use std::process::ExitCode;

use compris::annotate::WithAnnotations;
use depiction::Depict;
use floria::{Directory, InMemoryStore, Store, ToStoreRef};
use kutil::std::error::{ErrorReceiverToRef, Errors, FailFastErrorReceiver};
use puccini_csar::url::CsarUrl;
use puccini_tosca::dialect::tosca_2_0::Dialect;
use puccini_tosca::grammar::{Catalog, CompilationContext, SourceID, ToscaError};
use read_url::UrlContext;

type Faults = Errors<ToscaError<WithAnnotations>>;

fn main() -> Result<ExitCode, Box<dyn std::error::Error>> {
    let mut location = std::env::args().nth(1).ok_or("usage: puccini-driver PATH_OR_URL")?;
    let urls = UrlContext::new();
    if location.ends_with(".csar") {
        if !location.contains("://") {
            location = format!("file://{}", std::path::absolute(location)?.display());
        }
        let csar = CsarUrl::new(urls.clone(), location, None);
        location = csar.entry_definitions_url(&mut FailFastErrorReceiver)?.to_string();
    }
    let source = SourceID::URL(location.into());

    let mut catalog = Catalog::default();
    catalog.add_dialect_ref(Dialect::default().into());
    catalog.add_source(Dialect::implicit_source::<WithAnnotations>());
    let mut faults = Faults::default();
    catalog.load_source_with_annotations(&source, &urls, &mut faults)?;
    catalog.complete_entities(&mut faults)?;

    let (store, directory) = (InMemoryStore::default(), Directory::default());
    let mut context =
        CompilationContext::new(&source, &catalog, &directory, store.to_ref(), faults.to_ref());
    let compiled = catalog.compile_service_template(&mut context)?;
    drop(context);
    if let Some(template) = compiled.map(|id| store.get_vertex_template(&id)).transpose()?.flatten()
    {
        template.to_depict(&store).print_plain_depiction();
    }
    faults.errors.iter().for_each(Depict::eprint_plain_depiction);
    Ok(if faults.is_empty() { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

//! Compiles a service template with Rust Puccini, instantiates it in Floria with one plugin, and
//! prints each property that a function computes, as `NODE.PROPERTY = VALUE`.

use compris::annotate::WithAnnotations;
use floria::plugins::{CallSite, Environment, Library};
use floria::{Directory, Expression, InMemoryStore, Store, ToStoreRef};
use kutil::std::error::{ErrorReceiverToRef, FailFastErrorReceiver};
use puccini_tosca::dialect::tosca_2_0::Dialect;
use puccini_tosca::grammar::{Catalog, CompilationContext, SourceID};
use read_url::UrlContext;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let [_, template, prefix, plugin] = &Vec::from_iter(std::env::args())[..] else {
        return Err("usage: floria-driver TEMPLATE FLORIA_PREFIX PLUGIN.wasm".into());
    };
    let mut errors = FailFastErrorReceiver;
    let source = SourceID::URL(template.clone().into());
    let mut catalog = Catalog::default();
    catalog.add_dialect_ref(Dialect::default().into());
    catalog.add_source(Dialect::implicit_source::<WithAnnotations>());
    catalog.load_source_with_annotations::<WithAnnotations, _>(
        &source,
        &UrlContext::new(),
        &mut errors,
    )?;
    catalog.complete_entities::<WithAnnotations, _>(&mut errors)?;

    let (store, directory) = (InMemoryStore::default(), Directory::default());
    let mut context =
        CompilationContext::new(&source, &catalog, &directory, store.to_ref(), errors.to_ref());
    let id = catalog.compile_service_template(&mut context)?.ok_or("no service template")?;
    drop(context);
    let template = store.get_vertex_template(&id)?.ok_or("the template was not stored")?;

    // Puccini keeps a plugin's prefix and drops its file, so the host must register it.
    let mut library = Library::new(Environment::new(false)?, store.clone());
    library.load_dispatch_plugin(prefix.clone().into(), plugin, false)?;
    let service = template.instantiate(&directory, None, &mut library, &mut errors)?;
    for id in &service.contained_vertex_ids {
        let node = store.get_vertex(id)?.ok_or("a node was not stored")?.instance;
        let name = node.origin_template_id.ok_or("a node has no template")?.name;
        for (key, property) in node.properties {
            // Puccini leaves this step to its own plugin, which its crates do not include.
            if let Some(Expression::Call(call)) = property.updater {
                let site = CallSite::new(id.clone(), Some(key.to_string()));
                let value = call.dispatch(&site, &mut library, &mut errors)?;
                println!("{name}.{key} = {}", value.unwrap_or_default());
            }
        }
    }
    Ok(())
}

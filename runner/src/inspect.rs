//! What can be told of a bundle's code without running it.

use std::collections::BTreeSet;

use tosca::Program;
use tosca::bind::{Bindings, Locations};
use tosca::model::{ArtifactUse, Bound};
use tosca::path;
use wasmparser::component_types::{ComponentEntityType, ComponentInstanceType};
use wasmparser::{Parser, Validator, WasmFeatures};

/// Every stub that `init` writes fails with these words, which also survive compiling.
pub const STUB_MARK: &str = "is not written yet (toscapkg stub)";
/// The stub that toscapkg 0.1 wrote, which users' bundles may still have.
const SHELL_STUB: &[u8] = b"echo \"$0 is not written yet\" >&2";
const DISPATCH: &str = "floria:plugins/dispatch";

/// Floria changed its plugins' interface after 0.0.5, and kept its name.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Interface {
    Released,
    Later,
}

/// The interface of a Floria plugin. The error says why `bytes` are none.
pub(crate) fn interface_of(bytes: &[u8]) -> Result<Interface, String> {
    if Parser::is_core_wasm(bytes) {
        return Err("it is a core module, and Floria loads only components".to_owned());
    }
    let types = Validator::new_with_features(WasmFeatures::all()).validate_all(bytes);
    let types = types.map_err(|_| "it is not valid Wasm".to_owned())?;
    let Some(ComponentEntityType::Instance(id)) =
        types.as_ref().component_item_for_export(DISPATCH).map(|item| item.ty)
    else {
        return Err(format!("it does not export `{DISPATCH}`"));
    };
    let instance: &ComponentInstanceType = &types[id];
    let parameters = |name: &str| match instance.exports.get(name).map(|item| item.ty) {
        Some(ComponentEntityType::Func(id)) => Ok(types[id].params.len()),
        _ => Err(format!("its `{DISPATCH}` has no function `{name}`")),
    };
    if parameters("dispatch")? != 3 {
        return Err("its `dispatch` does not take a name, arguments and a call site".to_owned());
    }
    match parameters("initialize")? {
        0 => parameters("[method]list-resource.inner").map(|_| Interface::Released),
        _ => Ok(Interface::Later),
    }
}

/// What keeps the bundle at the root of `program` from being published for `processor`.
pub fn defects(program: &Program, processor: &str) -> BTreeSet<String> {
    let bindings = Bindings::of(program);
    let locations = Locations::new(program, &bindings);
    let (mut defects, mut seen) = (BTreeSet::new(), BTreeSet::new());
    let is_own = |file| program.file(file).unit == program.root_unit();
    for binding in bindings.all.iter().filter(|binding| is_own(binding.file)) {
        let Some((file, name)) = locations.of(binding).filter(|(file, _)| is_own(*file)) else {
            continue;
        };
        let artifact = match binding.bound {
            Bound::Artifact(artifact) => Some(artifact),
            Bound::Implementation(code) => {
                code.primary.as_ref().and_then(|primary| match primary {
                    ArtifactUse::Inline(artifact) => Some(&**artifact),
                    ArtifactUse::Bare(name) => {
                        Some(locations.artifact(binding.definition, name)?.1)
                    }
                })
            }
        };
        let type_name = artifact.and_then(|artifact| artifact.type_name.as_deref());
        if !seen.insert((file, name.to_string(), type_name)) {
            continue;
        }
        let is_code = matches!(binding.bound, Bound::Implementation(_));
        let is_plugin = matches!(type_name, Some("_Plugin" | "puccini:WasmPlugin"))
            || is_code && processor == "puccini" && path::extension(name) == "wasm";
        let bytes = locations
            .find(file, name)
            .and_then(|path| program.unit_of(file).files.read(&path).ok());
        let defect = match bytes {
            Some(bytes) if is_stub(&bytes) => Some("has a stub that is not written yet".to_owned()),
            Some(bytes) if is_plugin => match interface_of(&bytes) {
                Ok(Interface::Later) if type_name == Some("_Plugin") => Some(
                    "has a later interface than Floria 0.0.5's, which a `_Plugin` must have"
                        .to_owned(),
                ),
                Ok(_) => None,
                Err(reason) => Some(format!("is not a Floria plugin: {reason}")),
            },
            _ => None,
        };
        defects.extend(defect.map(|defect| format!("`{name}` {defect}")));
    }
    defects
}

fn is_stub(bytes: &[u8]) -> bool {
    [STUB_MARK.as_bytes(), SHELL_STUB]
        .iter()
        .any(|mark| memchr::memmem::find(bytes, mark).is_some())
}

//! Moves a file that lists its signatures by position to another version of its contract.

use package::Version;
use tosca::bind::Selectors;
use tosca::model::{Definition, Signature};
use tosca::yaml::{self, Node};
use tosca::{Kind, Program};

use super::edits::Edits;
use super::references::Reference;
use crate::{Error, Result};

/// Where each entry of `list` belongs among the signatures of `new`: by its name, or else by its types.
fn reordered(list: &Node, old: &Definition, new: &Definition) -> Result<Vec<Node>, String> {
    let selectors = |function: &Definition| {
        let types: Vec<String> =
            function.signatures.iter().map(Signature::argument_types).collect();
        let names = function.signatures.iter().map(|signature| signature.name.as_deref());
        Selectors::new(names.zip(types.iter().map(String::as_str)))
    };
    let (selectors, mut entries) = (selectors(new), Vec::new());
    for (position, entry) in list.items().iter().enumerate() {
        if entry.get("implementation").is_none_or(Node::is_null) {
            continue;
        }
        let signature = old.signatures.get(position).filter(|_| entry.get("name").is_none());
        let name =
            entry.get("name").and_then(Node::text).or(signature.and_then(|it| it.name.as_deref()));
        let keys: Vec<String> = name
            .map(str::to_owned)
            .into_iter()
            .chain(signature.map(Signature::argument_types))
            .collect();
        let mut found = keys.iter().map(|key| selectors.select(key));
        let Some(&[place]) = found.find(|places| places.len() == 1) else {
            return Err(format!("`{}` has no one signature `{}`", new.name, keys.join("` or `")));
        };
        entries.resize(entries.len().max(place + 1), Node::map([]));
        entries[place] = entry.clone();
    }
    Ok(entries)
}

/// `old` and `new` are the two versions of the contract.
pub(super) fn move_to(
    reference: &Reference,
    (old, new): (&Program, &Program),
    version: &Version,
    edits: &mut Edits,
) -> Result {
    let refuse = |reason: String| {
        Error::input(format!(
            "`{}` cannot move to {}:{version}: {reason}",
            reference.file.shown(),
            reference.name
        ))
        .hint("bind that signature by hand, or remove its entry")
    };
    let written = &reference.document.yaml;
    let mut root = written.root.clone();
    for function in root.get_mut(Kind::Function.section()).into_iter().flat_map(Node::entries_mut) {
        let name = function.name().to_owned();
        let declared =
            |program: &'_ Program| program.resolve(program.root(), Kind::Function, &name);
        let Some(list) = function.value.get_mut("signatures") else { continue };
        let Some((before, after)) = declared(old).zip(declared(new)) else {
            return Err(refuse(format!("it has no function `{name}`")));
        };
        let (before, after) = (old.definition(before), new.definition(after));
        let entries = reordered(list, before, after).map_err(refuse)?;
        let fits = list.items().len() <= after.signatures.len();
        let is_in_place = entries.iter().enumerate().all(|(at, entry)| {
            entry.entries().is_empty()
                || list.items().get(at).is_some_and(|own| own.span == entry.span)
        });
        if !(fits && is_in_place) {
            list.edit_items(|items| *items = entries);
        }
    }
    reference.move_to(version, edits);
    if root == written.root {
        return Ok(());
    }
    let text =
        yaml::revise(written, &root).ok_or_else(|| refuse("its layout cannot be kept".into()))?;
    edits.replace(&reference.file, reference.file.difference(&text), reference.change(version));
    Ok(())
}

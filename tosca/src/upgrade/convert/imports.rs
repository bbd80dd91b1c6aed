//! Imports and the locations of artifacts, each spelled so that any processor finds the same file.

use rustc_hash::FxHashMap;

use super::{Converter, key_span, listed};
use crate::bind::{Bindings, Locations};
use crate::model::{Import, ImportTarget, Name};
use crate::upgrade::keys;
use crate::yaml::{Entry, Node, Span};
use crate::{FileId, Origin, edit, path};

impl Converter<'_, '_> {
    /// The file's tree. Tools for 1.x also look for an artifact in places that the text does not say.
    pub(super) fn with_real_locations(&self) -> Node {
        let (document, own) = (self.document, self.program.file(self.file));
        if !self.is_v1 || (document.artifacts.is_empty() && document.implementations.is_empty()) {
            return document.yaml.root.clone();
        }
        let locations = Locations::new(self.program, &Bindings::of(self.program));
        let real = |written: &Name| match &self.program.unit(own.unit).origin {
            Origin::Remote(host) => {
                Some(host.join(&path::url_encode(&own.path)).ok()?.join(written).ok()?.into())
            }
            _ => {
                let found = locations.find(self.file, written)?;
                let is_plain = found == path::join(&own.path, written);
                (!is_plain).then(|| path::relative(&own.path, &found))
            }
        };
        let local = locations.in_file(self.file).into_iter().filter(|each| each.is_local());
        let changes: FxHashMap<Span, String> =
            local.filter_map(|each| Some((each.name.span, real(each.name)?))).collect();
        edit::with_locations(document, |span, _| changes.get(&span).cloned())
    }

    pub(super) fn imports(&mut self, root: &mut Node) {
        let targets = self.document.imports.iter().zip(&self.program.file(self.file).imports);
        let by_span: FxHashMap<Span, _> =
            targets.map(|(import, target)| (import.node.span, (import, target.file()))).collect();
        for item in listed(root, "imports") {
            if let Some((import, target)) = by_span.get(&item.span) {
                self.import(item, import, *target);
            }
        }
    }

    fn import(&mut self, item: &mut Node, import: &Import, target: Option<FileId>) {
        let location = import.location();
        // 1.x may give an import a name, which means nothing.
        if let [only] = item.entries()
            && self.is_v1
            && (only.value.is_map() || !["file", "url", "profile"].contains(&only.name()))
        {
            *item = Node { span: item.span, ..only.value.clone() };
        }
        keys::rename(item, "file", "url");
        keys::rename(item, "namespace_prefix", "namespace");
        if item.get("namespace_uri").is_some() {
            let reason = "`namespace_uri` is left out: in 2.0 a namespace has only its prefix";
            self.note(key_span(item, "namespace_uri"), reason);
            item.remove("namespace_uri");
        }
        let ImportTarget::File { repository, .. } = &import.target else { return };
        let is_older_release = |file| {
            matches!(self.program.unit_of(file).origin, Origin::Release { .. })
                && self.program.file(file).unit != self.program.root_unit()
                && !self.program.document(file).dialect.is_v2()
        };
        if target.is_some_and(is_older_release) {
            let reason = "this release is TOSCA 1.x: upgrade and publish it, and then move this import with `toscapkg update`";
            return self.ask(location.span, reason);
        }
        let Some((target, from)) = target.zip(self.places.of(self.file)) else { return };
        let Some(to) = self.places.of(target) else { return };
        let is_remote = self.program.file(target).unit != self.program.root_unit();
        let is_plain = repository.is_none() && path::join(&from, location) == to;
        if is_plain || (!self.is_v1 && !is_remote) {
            return;
        }
        if is_remote && self.shared.support.is_none() {
            return;
        }
        if is_remote {
            let reason = format!("`{location}` is TOSCA 1.x, so this imports an upgraded copy");
            self.note(item.span, reason);
        }
        item.remove("repository");
        let node = if item.is_map() { item.get_or_insert("url") } else { item };
        *node = node.with_text(&path::relative(&from, &to));
    }

    /// Adds an import, unless it is there, and gives what the names that it brings start with.
    pub(super) fn import_as(
        &mut self,
        (key, location): (&'static str, String),
        namespace: Option<&str>,
    ) -> String {
        let written = self.document.imports.iter().find(|it| **it.location() == *location);
        let written = written.filter(|it| it.namespace.is_some() || !self.is_v1);
        let namespace = match (written, self.added_imports.get(&(key, location.clone()))) {
            (Some(import), _) => import.namespace.as_ref().map(ToString::to_string),
            (None, Some(added)) => added.clone(),
            (None, None) => {
                let free = namespace.map(|wanted| self.free_namespace(wanted));
                self.added_imports.insert((key, location), free.clone());
                free
            }
        };
        namespace.map_or_else(String::new, |namespace| namespace + ":")
    }

    fn free_namespace(&self, wanted: &str) -> String {
        let is_taken = |name: &String| {
            self.program
                .namespace(self.file, name)
                .is_ok_and(|all| all.iter().any(|imported| imported.file().is_some()))
                || self.added_imports.values().any(|other| other.as_ref() == Some(name))
        };
        let mut names =
            std::iter::once(wanted.to_owned()).chain((2..).map(|at| format!("{wanted}_{at}")));
        names.find(|name| !is_taken(name)).unwrap_or_default()
    }

    pub(super) fn add_imports(&mut self, root: &mut Node) {
        let mut added = Vec::from_iter(std::mem::take(&mut self.added_imports));
        added.sort_by_key(|((key, _), namespace)| (*key, namespace.is_none()));
        for ((key, location), namespace) in added {
            let namespace = namespace.map(|name| Entry::new("namespace", Node::string(&name)));
            let import = std::iter::once(Entry::new(key, Node::string(&location))).chain(namespace);
            *root = edit::with_import(root, Node::map(import));
        }
    }
}

//! The reverse of a lookup: how a file can name a definition.

use std::collections::VecDeque;

use rustc_hash::FxHashMap;

use super::{DefId, FileId, Program};
use crate::model::Name;

impl Program {
    /// For each file that `from` reaches, the shortest prefix of its names: empty, or such as `my:k8s:`.
    pub fn prefixes(&self, from: FileId) -> FxHashMap<FileId, String> {
        // The root's prefixes were weighed as it loaded. Another file's may be far longer.
        let mut room = if from == self.root() { u64::MAX } else { self.weight() + (16 << 20) };
        self.along_imports(from, |prefix: &String, namespace| {
            room = room.checked_sub((prefix.len() + namespace.len() + 1) as u64)?;
            Some(format!("{prefix}{namespace}:"))
        })
    }

    /// The bytes that the root's prefixes add to the names of all files and definitions.
    pub(super) fn weight_of_prefixes(&self) -> u64 {
        let longer = |length: &u64, namespace: &str| Some(length + namespace.len() as u64 + 1);
        let lengths = self.along_imports(self.root(), longer).into_iter();
        let uses = |file| self.document(file).definitions.len() + self.document(file).imports.len();
        lengths.map(|(file, length)| length * (1 + uses(file) as u64)).sum()
    }

    /// A value for each file that `from` reaches, by the way with the fewest namespaces.
    fn along_imports<T: Clone + Default>(
        &self,
        from: FileId,
        mut through: impl FnMut(&T, &str) -> Option<T>,
    ) -> FxHashMap<FileId, T> {
        let mut reached = FxHashMap::default();
        // Each step is worked out only once it is taken, so that ways which lose cost nothing.
        let mut queue = VecDeque::from([(from, None::<(FileId, Option<&Name>)>)]);
        while let Some((file, step)) = queue.pop_front() {
            let value = match step {
                _ if reached.contains_key(&file) => None,
                None => Some(T::default()),
                Some((importer, None)) => reached.get(&importer).cloned(),
                Some((importer, Some(namespace))) => through(&reached[&importer], namespace),
            };
            let Some(value) = value else { continue };
            reached.insert(file, value);
            let imports = self.document(file).imports.iter().zip(&self.file(file).imports);
            for (import, imported) in imports {
                let step = Some((file, import.namespace.as_ref()));
                match imported.file().filter(|target| !reached.contains_key(target)) {
                    Some(target) if import.namespace.is_none() => queue.push_front((target, step)),
                    Some(target) => queue.push_back((target, step)),
                    None => {}
                }
            }
        }
        reached
    }

    /// A name that means `id` in `from`, given the [`prefixes`](Self::prefixes) of `from`.
    pub fn spell(
        &self,
        from: FileId,
        prefixes: &FxHashMap<FileId, String>,
        id: DefId,
    ) -> Option<String> {
        let definition = self.definition(id);
        let name = format!(
            "{}{}",
            prefixes.get(&self.file_of(id)).map_or("", String::as_str),
            definition.name
        );
        (self.resolve(from, definition.kind, &name) == Some(id)).then_some(name)
    }
}

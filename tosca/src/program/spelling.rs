//! The reverse of a lookup: how a file can name a definition.

use std::collections::VecDeque;

use rustc_hash::FxHashMap;

use super::{DefId, FileId, Imported, Program};

impl Program {
    /// For each file that `from` reaches, the shortest prefix of its names: empty, or such as `my:k8s:`.
    pub fn prefixes(&self, from: FileId) -> FxHashMap<FileId, String> {
        let mut prefixes = FxHashMap::default();
        let mut queue = VecDeque::from([(from, String::new())]);
        while let Some((file, prefix)) = queue.pop_front() {
            if prefixes.contains_key(&file) {
                continue;
            }
            for (import, imported) in
                self.document(file).imports.iter().zip(&self.file(file).imports)
            {
                match (imported, &import.namespace) {
                    (Imported::File(target), _) if prefixes.contains_key(target) => {}
                    (Imported::File(target), None) => queue.push_front((*target, prefix.clone())),
                    (Imported::File(target), Some(namespace)) => {
                        queue.push_back((*target, format!("{prefix}{namespace}:")))
                    }
                    _ => {}
                }
            }
            prefixes.insert(file, prefix);
        }
        prefixes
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

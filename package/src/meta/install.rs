//! Writes a package's `TOSCA.meta` and ETSI manifest for its files as they are after a build or a link.

use rustc_hash::FxHashMap;
use tosca::{Code, Diagnostic, Dialect, Fault, MemoryFiles, Report, path};

use super::fields::{Edit, Field, Fields, Syntax};
use super::listed::listed;
use super::packaging::span;
use super::{AUTHOR, ENTRY_KEYS, Meta, PATH, Packaging, is_meta, version_lines, written_list};
use crate::Digest;

/// What has become of the package.
#[derive(Default)]
pub struct Contents<'a> {
    pub entry: &'a str,
    pub dialect: Dialect,
    /// The substitution templates. By default they are those that the meta file names.
    pub others: Option<&'a [String]>,
    /// What now comes before each of the package's paths, such as `profiles/NAME/VERSION/`.
    pub folder: &'a str,
    /// The files that went elsewhere, by their old paths.
    pub moved: FxHashMap<String, String>,
    /// The version lines are to be those of `dialect`, whatever they were.
    pub renew_versions: bool,
    /// It goes to a processor, and has no digest that must stay the same.
    pub is_linked: bool,
}

impl Contents<'_> {
    fn place(&self, path: &str) -> String {
        match self.moved.get(path) {
            Some(moved) => moved.clone(),
            None if is_meta(path) => PATH.to_owned(),
            None => format!("{}{path}", self.folder),
        }
    }
}

/// Whether the standard form for `dialect` says all that `meta` does.
fn is_ordinary(meta: &Fields, dialect: Dialect) -> bool {
    meta.all.iter().enumerate().all(|(position, field)| {
        let is_standard = match field.key.as_str() {
            // Compilers of 2.0 refuse the version lines of 1.x, and the other way round.
            "tosca-meta-file-version" | "csar-version" if dialect.is_v2() => true,
            "tosca-meta-file-version" => field.unquoted() == "1.0",
            "csar-version" => ["1.1", "2.0"].contains(&field.unquoted()),
            "created-by" => field.unquoted() == field.value,
            key => ENTRY_KEYS.contains(&key) || key == "other-definitions",
        };
        is_standard && meta.all[..position].iter().all(|before| before.key != field.key)
    })
}

impl Packaging<'_> {
    /// Leaves `files` with exactly one `TOSCA.meta`, and with true hashes there and in the manifest.
    /// It warns of the signatures that this breaks.
    pub fn install(&self, files: &mut MemoryFiles, contents: &Contents) -> Report {
        files.0.retain(|path, _| !is_meta(path));
        let own = self.summary();
        let mut others: Vec<String> =
            own.others.iter().map(|other| contents.place(other)).collect();
        others.retain(|other| files.0.contains_key(other));
        let others = contents.others.map_or(others, <[String]>::to_vec);
        let wanted = Meta { entry: Some(contents.entry.to_owned()), others, ..own };
        let Some(meta) = self.meta.as_ref().filter(|meta| !is_ordinary(meta, contents.dialect))
        else {
            // xOpera reads only the meta file of TOSCA 1.3. A version that the author chose stays.
            let is_ours = wanted.created_by.as_deref().is_none_or(|author| author == AUTHOR);
            let versions = match contents.is_linked && is_ours && contents.dialect == Dialect::V1_3
            {
                true => "TOSCA-Meta-File-Version: 1.1\nCSAR-Version: 1.1",
                false => version_lines(contents.dialect),
            };
            files.write(PATH, wanted.render_after(versions));
            return self.refresh_manifest(files, contents).into_iter().collect();
        };
        let write_meta = |files: &mut MemoryFiles| {
            let (mut edits, warnings) = self.file_edits(meta, files, contents);
            edits.extend(heading_edits(meta, &wanted, contents));
            // No compiler reads past a byte order mark, and any edit leaves that out.
            edits.extend((!meta.is_plain_text()).then(Edit::default));
            files.write(PATH, meta.edited(edits));
            warnings
        };
        // Either file may hold the hash of the other.
        write_meta(files);
        let warnings = self.refresh_manifest(files, contents);
        warnings.into_iter().chain(write_meta(files)).collect()
    }

    /// Brings the manifest up to date, for a package that lies at `folder` within another.
    pub fn refresh_within(&self, files: &mut MemoryFiles, folder: &str) -> Vec<Diagnostic> {
        let own = path::below(&files.0, folder.trim_end_matches('/'));
        let mut own = MemoryFiles(
            own.map(|(path, blob)| (path[folder.len()..].to_owned(), blob.clone())).collect(),
        );
        let warnings = self.refresh_manifest(&mut own, &Contents::default());
        files.0.extend(own.0.into_iter().map(|(path, blob)| (format!("{folder}{path}"), blob)));
        warnings
    }

    fn refresh_manifest(&self, files: &mut MemoryFiles, contents: &Contents) -> Vec<Diagnostic> {
        let Some(manifest) = &self.manifest else { return Vec::new() };
        let path = contents.place(&manifest.path);
        if !files.0.contains_key(&path) {
            return Vec::new();
        }
        let (mut edits, mut warnings) = self.file_edits(manifest, files, contents);
        edits.extend(self.new_files(manifest, files, contents));
        if manifest.is_signed && !edits.is_empty() {
            let message = "files have changed, so this manifest's signature no longer holds";
            let fault = Fault::new(Code::ListedFile, Default::default(), message);
            warnings.push(self.diagnose(manifest, fault.help("sign the result again")));
        }
        files.write(&path, manifest.edited(edits));
        warnings
    }

    /// The new paths and hashes of the files that `fields` lists.
    fn file_edits(
        &self,
        fields: &Fields,
        files: &MemoryFiles,
        contents: &Contents,
    ) -> (Vec<Edit>, Vec<Diagnostic>) {
        let (mut edits, mut warnings) = (Vec::new(), Vec::new());
        for each in listed(fields) {
            let (old, new) = (each.path(), contents.place(&each.path()));
            let is_there = path::locate_in(&files.0, &new).is_some();
            edits.extend(fields.set(each.name, &new).filter(|_| old != new && is_there));
            let Some(blob) =
                files.0.get(&new).filter(|_| each.hash.is_some() || each.has_signature)
            else {
                continue;
            };
            // A hash that was wrong all along is not made to look right.
            if self.files.read(&old).is_ok_and(|before| before == blob.bytes) {
                continue;
            }
            if let Some(hash) = each.hash {
                let own = each.hash_of(&blob.bytes);
                let algorithm = each.algorithm.filter(|_| own.is_none());
                edits.extend(algorithm.and_then(|field| fields.set(field, "SHA-256")));
                edits.extend(
                    fields.set(hash, &own.unwrap_or_else(|| Digest::of(&blob.bytes).hex())),
                );
            }
            if each.has_signature {
                let message = format!("`{old}` was rewritten, so its signature no longer holds");
                let fault = Fault::new(Code::ListedFile, span(each.name), message);
                warnings.push(self.diagnose(fields, fault.help("sign the result again")));
            }
        }
        (edits, warnings)
    }

    /// A manifest with hashes covers the whole package, so it gets a block for each file that was added.
    fn new_files(
        &self,
        manifest: &Fields,
        files: &MemoryFiles,
        contents: &Contents,
    ) -> Option<Edit> {
        let block = manifest.all.iter().rfind(|field| field.key == "hash")?.block;
        let of_file = ["source", "algorithm", "hash", "signature", "certificate", "content-type"];
        let is_last = |field: &&Field| {
            let is_indented = manifest.text[..field.key_range.start].ends_with([' ', '\t']);
            field.block == block && of_file.contains(&field.key.as_str()) && !is_indented
        };
        let end = manifest.all.iter().rfind(is_last)?.value_range.end;
        let is_new = |path: &String| {
            let old = path.strip_prefix(contents.folder);
            !is_meta(path)
                && !contents.moved.values().any(|moved| moved == path)
                && old.is_none_or(|old| self.files.locate(old).is_none())
        };
        let blocks = files.0.iter().filter(|(path, _)| is_new(path)).map(|(path, blob)| {
            format!(
                "\n\nSource: {path}\nAlgorithm: SHA-256\nHash: {}",
                Digest::of(&blob.bytes).hex()
            )
        });
        let text = blocks.collect::<String>().replace('\n', manifest.line_end());
        (!text.is_empty()).then_some((end..end, text))
    }
}

/// Makes the first block name the entry and the other templates, and adds the keys that it lacks.
fn heading_edits(meta: &Fields, wanted: &Meta, contents: &Contents) -> Vec<Edit> {
    let (mut edits, mut lacking) = (Vec::new(), String::new());
    let versions = Fields::parse("", version_lines(contents.dialect).into(), Syntax::Meta);
    for key in ["tosca-meta-file-version", "csar-version"] {
        match (meta.get(&[key]), versions.get(&[key])) {
            (None, Some(new)) => {
                lacking +=
                    &format!("{}\n", &versions.text[new.key_range.start..new.value_range.end])
            }
            (Some(old), Some(new)) if contents.renew_versions => {
                edits.extend(meta.set(old, &new.value))
            }
            (Some(old), None) if contents.renew_versions => {
                let has_line_end = meta.text[old.value_range.end..].starts_with(meta.line_end());
                let end =
                    old.value_range.end + if has_line_end { meta.line_end().len() } else { 0 };
                edits.push((old.key_range.start..end, String::new()));
            }
            _ => {}
        }
    }
    if meta.get(&["created-by"]).is_none() {
        lacking += &format!("Created-By: {AUTHOR}\n");
    }
    let own = Meta::of(meta);
    match meta.get(&ENTRY_KEYS) {
        Some(field) => {
            let is_misspelt = field.key != ENTRY_KEYS[0];
            edits.extend(
                is_misspelt.then(|| (field.key_range.clone(), "Entry-Definitions".to_owned())),
            );
            let is_right = own.entry == wanted.entry && !field.value.contains('\\');
            edits.extend(meta.set(field, contents.entry).filter(|_| !is_right));
        }
        None => lacking += &format!("Entry-Definitions: {}\n", contents.entry),
    }
    if own.others != wanted.others && !wanted.others.is_empty() {
        match meta.get(&["other-definitions"]) {
            Some(field) => edits.push(meta.replace(field, &written_list(&wanted.others))),
            None => lacking += &format!("Other-Definitions: {}\n", written_list(&wanted.others)),
        }
    }
    let start = meta.all.first().map_or(0, |first| first.key_range.start);
    edits.extend(
        (!lacking.is_empty()).then(|| (start..start, lacking.replace('\n', meta.line_end()))),
    );
    edits
}

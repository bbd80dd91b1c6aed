//! What a package says of its own files, in its `TOSCA.meta` and its ETSI SOL004 manifest.

use std::collections::btree_map::Entry;

use tosca::diagnostic::Class;
use tosca::yaml::Span;
use tosca::{Blob, Code, Diagnostic, Fault, FileError, Files, MemoryFiles, Report, Severity, path};

use super::fields::{Field, Fields, Syntax};
use super::listed::{Listed, listed};
use super::{Meta, PATH, is_meta};

pub struct Packaging<'f> {
    /// The package as it came.
    pub(super) files: &'f dyn Files,
    pub(super) meta: Option<Fields>,
    pub(super) manifest: Option<Fields>,
    /// What diagnostics put before a path.
    label: &'f str,
}

fn find_meta(files: &dyn Files) -> Option<String> {
    let folder = path::folder(PATH);
    let mut paths = files.neighbours("");
    let spellings = [folder.to_owned(), folder.to_lowercase(), folder.to_uppercase()];
    let present = paths.iter().filter(|path| path.eq_ignore_ascii_case(folder));
    let within: Vec<String> =
        present.chain(&spellings).flat_map(|each| files.neighbours(each)).collect();
    paths.extend(within);
    paths.into_iter().filter(|path| is_meta(path)).max()
}

impl<'f> Packaging<'f> {
    pub fn of(files: &'f dyn Files, entry: &str) -> Self {
        let read = |path: String, syntax| {
            let bytes = files.read(Some(&path).filter(|path| !path::leaves_package(path))?).ok()?;
            Some(Fields::parse(&path, bytes, syntax))
        };
        let meta = find_meta(files).and_then(|path| read(path, Syntax::Meta));
        let named =
            meta.as_ref().and_then(|meta| meta.get(&["etsi-entry-manifest", "entry-manifest"]));
        // If nothing names the manifest, SOL004 has it at the top, named like the entry.
        let usual = || Some(format!("{}.mf", path::file_name(entry).rsplit_once('.')?.0));
        let manifest = named.map(|field| path::join("", field.unquoted())).or_else(usual);
        let manifest =
            manifest.filter(|path| !is_meta(path)).and_then(|path| read(path, Syntax::Manifest));
        Self { files, meta, manifest, label: "" }
    }

    /// For a file that is taken by itself, whatever the package around it says.
    pub fn none(files: &'f dyn Files) -> Self {
        Self { files, meta: None, manifest: None, label: "" }
    }

    pub fn labelled(self, label: &'f str) -> Self {
        Self { label, ..self }
    }

    pub(super) fn summary(&self) -> Meta {
        self.meta.as_ref().map(Meta::of).unwrap_or_default()
    }

    fn listed(&self) -> impl Iterator<Item = (&Fields, Listed<'_>)> {
        let both = self.meta.iter().chain(&self.manifest);
        both.flat_map(|fields| listed(fields).into_iter().map(move |each| (fields, each)))
    }

    /// The files and folders that it lists, and the manifest.
    pub fn paths(&self) -> Vec<String> {
        let manifest = self.manifest.iter().map(|manifest| manifest.path.clone());
        self.listed().map(|(_, each)| each.path()).chain(manifest).collect()
    }

    pub(super) fn diagnose(&self, fields: &Fields, fault: Fault) -> Diagnostic {
        let severity =
            if fault.code.class() == Class::Error { Severity::Error } else { Severity::Warning };
        let file = format!("{}{}", self.label, fields.path);
        Diagnostic { severity, file, document: fields.document(), fault }
    }

    /// Holds each listed file against its hash.
    pub fn verify(&self) -> Report {
        let (mut diagnostics, mut absent) = (Vec::new(), Vec::new());
        for (fields, each) in self.listed() {
            let path = each.path();
            let is_there = !path::leaves_package(&path) && self.files.locate(&path).is_some();
            let Some(hash) = each.hash else {
                absent.extend((!is_there).then_some((fields, each.name)));
                continue;
            };
            let bytes = if is_there { self.files.read(&path) } else { Err(FileError::Missing) };
            let fault = match bytes {
                Ok(bytes) => hash_fault(&each, hash, &bytes),
                Err(error) => {
                    let message = format!("`{path}` has a hash, and cannot be read: {error}");
                    let help = "put the file in the package, or remove its block";
                    Some(Fault::new(Code::WrongHash, span(each.name), message).help(help))
                }
            };
            diagnostics.extend(fault.map(|fault| self.diagnose(fields, fault)));
        }
        if let [(fields, name), more @ ..] = &absent[..] {
            let message = format!("`{}` is listed, and is not in the package", name.unquoted());
            let mut fault = Fault::new(Code::ListedFile, span(name), message);
            if !more.is_empty() {
                fault = fault.note(format!("nor are {} more that are listed", more.len()));
            }
            diagnostics.push(self.diagnose(fields, fault));
        }
        diagnostics.into_iter().collect()
    }

    /// Adds to `packed` each listed file that it lacks. `list` says what may be packed at a path.
    pub fn add_listed(
        &self,
        packed: &mut MemoryFiles,
        list: impl Fn(&str) -> Result<Vec<tosca::Listed>, FileError>,
    ) -> Result<(), Report> {
        for (fields, each) in self.listed() {
            let path = each.path();
            let is_settled = packed.0.contains_key(&path) || is_meta(&path);
            if is_settled || path::leaves_package(&path) || self.files.locate(&path).is_none() {
                continue;
            }
            let refuse = |reason: String| {
                let fault = Fault::new(Code::CannotPack, span(each.name), format!("`{path}` {reason}"))
                    .help("packages leave out ignored files, `.env` files, private keys and outside links");
                Report::from_iter([self.diagnose(fields, fault)])
            };
            let unreadable = |error| refuse(format!("is listed, and cannot be packed: {error}"));
            let found = list(&path).map_err(unreadable)?;
            // An empty folder has nothing to pack.
            if found.is_empty() && self.files.read(&path).is_ok() {
                return Err(refuse("is listed, but is never packed".to_owned()));
            }
            for tosca::Listed { path, executable } in found {
                if let Entry::Vacant(slot) = packed.0.entry(path) {
                    let bytes = self.files.read(slot.key()).map_err(unreadable)?;
                    slot.insert(Blob { bytes, executable });
                }
            }
        }
        Ok(())
    }
}

pub(super) fn span(field: &Field) -> Span {
    Span::new(field.value_range.start, field.value_range.end)
}

fn hash_fault(listed: &Listed, hash: &Field, bytes: &[u8]) -> Option<Fault> {
    let path = listed.path();
    let Some(actual) = listed.hash_of(bytes) else {
        let fault = Fault::new(
            Code::ListedFile,
            span(hash),
            format!("the hash of `{path}` was not checked"),
        );
        return Some(fault.help("its `Algorithm` must be SHA-224, SHA-256, SHA-384 or SHA-512"));
    };
    if actual.eq_ignore_ascii_case(hash.unquoted()) {
        return None;
    }
    let with_other_line_ends = |text: &str| match text.contains("\r\n") {
        true => text.replace("\r\n", "\n"),
        false => text.replace('\n', "\r\n"),
    };
    let converted = str::from_utf8(bytes).map(with_other_line_ends);
    let help = match converted.is_ok_and(|text| listed.matches(text.as_bytes()) == Some(true)) {
        true => "only its line ends differ, as after a checkout that converts them",
        false => "if the file is as it should be, write that hash here",
    };
    let fault =
        Fault::new(Code::WrongHash, span(hash), format!("`{path}` does not have this hash"));
    Some(fault.note(format!("it has {actual}")).help(help))
}

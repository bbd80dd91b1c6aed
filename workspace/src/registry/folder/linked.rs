//! Writes what unmodified compilers import: the files that a server has under `/import` and `/flat`.

use std::collections::BTreeSet;
use std::sync::Arc;

use package::{PackageKind, Processor, ReleaseId, ReleaseInfo};
use rayon::prelude::*;
use tosca::check::Valid;
use tosca::link::Linker;

use super::disk::{Disk, has_bytes};
use super::{Folder, active, release_folder};
use crate::{Error, OUTPUT_RECORD, Result};

fn flat_path(processor: &Processor, id: &ReleaseId) -> String {
    format!("flat/{processor}/{}.yaml", release_folder(id))
}

fn import_folder(processor: &Processor, id: &ReleaseId) -> String {
    format!("import/{processor}/{}", release_folder(id))
}

pub fn remove(disk: &Disk, processor: &Processor, id: &ReleaseId) -> Result {
    disk.remove(&import_folder(processor, id))?;
    disk.remove(&flat_path(processor, id))
}

/// The files of strangers' releases that would run as pages of the site, each by its path in the release.
pub type Withheld = BTreeSet<(ReleaseId, String)>;

/// What must not be there of one release.
#[derive(Default)]
struct Absent {
    paths: Vec<String>,
    withheld: Withheld,
}

impl Folder {
    pub(super) fn processors(&self) -> BTreeSet<Processor> {
        self.index.root.processors.iter().cloned().chain([Processor::portable()]).collect()
    }

    /// Links `affected` for every processor, and every release for a processor that is not `known`.
    /// A mirrored release that `signer` did not sign is a stranger's.
    pub(super) fn write_linked(
        &self,
        disk: &Disk,
        affected: &BTreeSet<ReleaseId>,
        known: &BTreeSet<Processor>,
        signer: &str,
    ) -> Result<Withheld> {
        let (Some(url), processors) = (self.public_url(), self.processors()) else {
            return Ok(Withheld::new());
        };
        // `-I DIR` must find the signed archives, and not these copies of their files.
        ["import/", "flat/"].into_iter().try_for_each(|folder| disk.mark_as_output(folder))?;
        let mut jobs = Vec::new();
        for processor in &processors {
            let mut ids = affected.clone();
            if !processor.is_portable() && !known.contains(processor) {
                ids.extend(self.index.all_releases()?.iter().map(|release| release.id()));
            }
            jobs.extend(ids.into_iter().map(|id| (id, processor)));
        }
        // A release's jobs run near one another, while its archive is still open.
        jobs.sort();
        let link = |(id, processor): &(ReleaseId, &Processor)| match self
            .index
            .family(&id.name)?
            .pick(&id.clone().into())
        {
            Some(release) => self.link(disk, url, release, processor, signer),
            None => Ok(Absent::default()),
        };
        let absent: Vec<Absent> = jobs.par_iter().map(link).collect::<Result<_>>()?;
        // Removing takes empty folders along, so it waits until nothing is being written.
        absent.iter().flat_map(|each| &each.paths).try_for_each(|path| disk.remove(path))?;
        if self.was_interrupted {
            let names = processors.iter().map(ToString::to_string);
            let names = names.chain([OUTPUT_RECORD.to_owned()]).collect();
            ["import", "flat"].into_iter().try_for_each(|folder| disk.retain(folder, &names))?;
        }
        Ok(absent.into_iter().flat_map(|each| each.withheld).collect())
    }

    fn link(
        &self,
        disk: &Disk,
        url: &str,
        info: &Arc<ReleaseInfo>,
        processor: &Processor,
        signer: &str,
    ) -> Result<Absent> {
        let id = info.id();
        let (folder, flat_path) = (import_folder(processor, &id), flat_path(processor, &id));
        let is_of_another = info.processor.as_ref().is_some_and(|own| own != processor);
        if is_of_another || info.compromised {
            return Ok(Absent { paths: vec![folder, flat_path], ..Absent::default() });
        }
        let closure = self.closure(info, Some(processor).filter(|own| !own.is_portable()))?;
        let (release, program) = self.load_among(info, closure.iter().map(|each| &each.release))?;
        let choices =
            closure.iter().map(|each| (each.release.id(), &*each.bundles, &*each.bound_elsewhere));
        let request = package::link_request(&program, processor, choices);
        let is_sound = closure.iter().all(|each| !each.release.compromised);
        let linker = Valid::released(&program).map(|valid| Linker::new(valid, &request));
        let linker = linker.filter(|linker| is_sound && !linker.report().has_errors());
        let (base, mut absent) = (format!("{url}/import/{processor}"), Absent::default());
        let is_strangers = info.mirrored && info.signer != signer;
        let mut put = |path: String, bytes: Option<&[u8]>| {
            // What an earlier key of the folder has let in stays.
            let is_new = |bytes| !has_bytes(&self.path.join(&path), bytes);
            match bytes {
                Some(bytes) if is_strangers && active::is_page(&path, bytes) && is_new(bytes) => {
                    let own = path.strip_prefix(&format!("{folder}/")).unwrap_or(&path);
                    absent.withheld.insert((id.clone(), own.to_owned()));
                }
                Some(bytes) => return disk.write(&path, bytes),
                None => {}
            }
            absent.paths.push(path);
            Ok(())
        };
        let flattener = linker.as_ref().filter(|_| info.kind != PackageKind::Bundle);
        let flat = flattener.and_then(|linker| linker.served_flat(&base).ok());
        put(flat_path, flat.as_ref().map(String::as_bytes))?;
        let may_be_written =
            |path: &&String| tosca::portable::fault(path).is_none() && !active::is_obeyed(path);
        for path in release.manifest.files.keys().filter(may_be_written) {
            let target = format!("{folder}/{path}");
            if let Some(file) = program.file_at(path) {
                let text = linker.as_ref().and_then(|own| own.served_file(file, &base).ok());
                put(target, text.as_ref().map(String::as_bytes))?;
            } else {
                let unreadable = |error| Error::input(format!("{id}: `{path}`: {error}"));
                put(target, Some(&release.unit.files.read(path).map_err(unreadable)?))?;
            }
        }
        Ok(absent)
    }
}

use std::sync::Arc;

use bytes::Bytes;
use tosca::{Origin, Unit};

use crate::meta::{self, Meta};
use crate::{Digest, Manifest, PackageKind, ReleaseId};

/// A manifest with its files: what a CSAR holds, less the signature.
pub struct Release {
    pub manifest: Manifest,
    /// The hash of `manifest_bytes`.
    pub digest: Digest,
    pub manifest_bytes: Bytes,
    pub unit: Arc<Unit>,
}

impl Release {
    /// `unit` is given the release's origin, label and entry.
    pub(crate) fn new(
        manifest: Manifest,
        manifest_bytes: Bytes,
        unit: impl FnOnce(Origin, &str, &str) -> Unit,
    ) -> Self {
        let origin = Origin::Release {
            name: manifest.name.to_string(),
            version: manifest.version.to_string(),
        };
        let mut unit = unit(origin, &format!("{}/", manifest.id()), &manifest.entry);
        let pinned = manifest.dependencies.iter().filter(|dependency| dependency.pinned);
        unit.pins = pinned
            .map(|dependency| (dependency.name.to_string(), dependency.version.to_string()))
            .collect();
        if manifest.kind == PackageKind::Service {
            const LARGEST_META: u64 = 4 << 20;
            let is_small = unit.files.size(meta::PATH).is_none_or(|size| size <= LARGEST_META);
            let bytes = is_small.then(|| unit.files.read(meta::PATH).ok()).flatten();
            let others = Meta::parse(&bytes.unwrap_or_default()).others;
            unit.others = meta::present_templates(&others, &*unit.files, &unit.entry);
        }
        Self { digest: Digest::of(&manifest_bytes), manifest, manifest_bytes, unit: Arc::new(unit) }
    }

    /// Whether this is the release that is stored with `digest`. Format 1 held a 1.x template as a library.
    pub fn is_same_as(&self, digest: Digest) -> bool {
        let as_library =
            || Manifest { format: 1, kind: PackageKind::Library, ..self.manifest.clone() };
        self.digest == digest
            || self.manifest.kind == PackageKind::Service
                && Digest::of(as_library().to_bytes()) == digest
    }

    pub fn id(&self) -> ReleaseId {
        self.manifest.id()
    }
}

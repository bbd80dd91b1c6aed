//! Builds and publishes releases in process, which is much quicker than a command for each.

use std::sync::{Arc, LazyLock};

use bytes::Bytes;
use package::build::{BuildOptions, Dependencies, build};
use package::keys::SigningKey;
use package::{Csar, Limits, Processor, ReleaseId};
use tosca::gather::Scope;
use tosca::program::NoImports;
use tosca::{MemoryFiles, Origin, Resolver, Unavailable, Unit};
use workspace::{Error, Result};

use crate::support::registry::ADMIN_TOKEN;
use crate::{inputs, load};

/// As many as a registry checks at once by default.
pub const UPLOADS: usize = 4;

struct Standalone;

impl Resolver for Standalone {
    fn profiles(&self, names: &[&str]) -> Vec<Result<Arc<Unit>, Unavailable>> {
        NoImports.profiles(names)
    }
}

impl Dependencies<Error> for Standalone {
    fn bundles(&self, _: &[ReleaseId], _: Option<&Processor>) -> Result<Vec<Arc<Unit>>> {
        Ok(Vec::new())
    }
}

/// The CSAR of version 1.0 of a contract that imports no profile.
pub fn pack(name: &str, body: &str) -> Bytes {
    static KEY: LazyLock<SigningKey> = LazyLock::new(|| SigningKey::generate().unwrap());
    let mut files = MemoryFiles::default();
    files.write("profile.yaml", inputs::profile(&format!("{name}:1.0"), body));
    let sources = Arc::new(Unit::new(Origin::Sources, "", "profile.yaml", Arc::new(files)));
    let options = BuildOptions {
        name: None,
        version: None,
        fallback_version: None,
        processor: None,
        bundle_version: None,
        scope: Scope::Folder,
        strict: false,
        limits: Limits::default(),
    };
    match build(&sources, &options, &Standalone) {
        Ok(built) => Csar::pack(&built.releases[0], &KEY).unwrap(),
        Err(error) => panic!("the generated profile {name}: {}", error.message),
    }
}

pub fn upload(agent: &ureq::Agent, registry: &str, name: &str, csar: &[u8]) {
    let url = format!("{registry}/packages/{name}/1.0.csar");
    let request = agent.put(&url).header("authorization", format!("Bearer {ADMIN_TOKEN}"));
    load::body(&url, request.send(csar));
}

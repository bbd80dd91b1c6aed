//! Seeded fuzzing of the parsers of this crate: none panics, and what is accepted reads back the same.

use std::collections::BTreeMap;

use package::lock::Lock;
use package::meta::Meta;
use package::which::FunctionReference;
use package::{Digest, FileRecord, Limits, Manifest, PackageKind, Query, Version, archive};
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use tosca::bind::Site;
use tosca::{Dialect, MemoryFiles};

/// `seed` with a few bytes changed, dropped or repeated.
fn mutated(seed: Vec<u8>) -> impl Strategy<Value = Vec<u8>> {
    prop::collection::vec((any::<prop::sample::Index>(), 0..3u8, any::<u8>()), 1..4).prop_map(
        move |edits| {
            edits.into_iter().fold(seed.clone(), |mut bytes, (at, how, byte)| {
                let at = at.index(bytes.len());
                match how {
                    0 => bytes[at] = byte,
                    1 => _ = bytes.remove(at),
                    _ => bytes.insert(at, bytes[at]),
                }
                bytes
            })
        },
    )
}

fn mutated_text(seed: &str) -> impl Strategy<Value = String> + use<> {
    mutated(seed.into()).prop_map(|bytes| String::from_utf8_lossy(&bytes).into_owned())
}

fn manifest() -> Vec<u8> {
    let files = BTreeMap::from([(
        "a.yaml".to_owned(),
        FileRecord { sha256: Digest::of("a"), executable: false },
    )]);
    let (name, version) = ("a.b".parse().unwrap(), "1.0".parse().unwrap());
    Manifest {
        format: 1,
        name,
        version,
        kind: PackageKind::Contract,
        processor: None,
        entry: "a.yaml".into(),
        dependencies: Vec::new(),
        files,
    }
    .to_bytes()
}

fn zip() -> Vec<u8> {
    archive::zip(&MemoryFiles::from_iter([
        ("a.yaml", "text ".repeat(40)),
        ("b/c.sh", "x".to_owned()),
    ]))
    .unwrap()
    .to_vec()
}

const LOCK_1: &str = include_str!("../../tests/samples/1/linked/toscapkg.lock");
const LOCK_2: &str = include_str!("../../tests/samples/2/toscapkg.lock");
const META: &[u8] = b"CSAR-Version: 2.0\r\nEntry-Definitions: a/b c.yaml\r\n\
    Other-Definitions: \"x y.yaml\"\r\n z.yaml\r\n\r\nName: q";

fn queries() -> impl Strategy<Value = String> {
    prop_oneof![mutated_text("a.b:v1.0.0.beta_1-02+x"), mutated_text("a.b:>=1.0, <2")]
}

fn config() -> Config {
    let rng_seed = RngSeed::Fixed(2);
    Config { rng_seed, failure_persistence: None, cases: 2000, ..Config::default() }
}

proptest! {
    #![proptest_config(config())]

    #[test]
    fn manifests(bytes in mutated(manifest())) {
        if let Ok(manifest) = Manifest::parse(&bytes) {
            prop_assert_eq!(Manifest::parse(&manifest.to_bytes()).unwrap(), manifest);
        }
    }

    #[test]
    fn lock_files(text in prop_oneof![mutated_text(LOCK_1), mutated_text(LOCK_2)]) {
        if let Ok(lock) = Lock::parse(text.as_bytes()) {
            prop_assert_eq!(Lock::parse(lock.render().as_bytes()).unwrap(), lock);
        }
    }

    #[test]
    fn tosca_meta(bytes in mutated(META.to_vec())) {
        let meta = Meta::parse(&bytes);
        // A name with white space at its ends, or a quote, cannot be written in this format.
        let is_writable = |name: &String| {
            name.trim() == name && !name.contains(['"', '\'']) && !name.contains(char::is_control)
        };
        if meta.entry.as_ref().is_some_and(is_writable) && meta.others.iter().all(is_writable) {
            let again = Meta::parse(meta.render(Dialect::V2_0).as_bytes());
            prop_assert_eq!((again.entry, again.others), (meta.entry, meta.others));
        }
    }

    #[test]
    fn versions_and_queries(text in queries()) {
        if let Ok(query) = text.parse::<Query>() {
            prop_assert_eq!(&query.to_string().parse::<Query>().unwrap(), &query);
            if let Some(id) = query.exact() {
                prop_assert!(id.version.next_breaking().parse::<Version>().unwrap() > id.version);
            }
        }
    }

    #[test]
    fn function_references(text in mutated_text("p://a.b:1.0/f(integer, list<a:B>)")) {
        if let Ok(reference) = text.parse::<FunctionReference>() {
            prop_assert!(text.contains(&reference.function) && !reference.function.is_empty());
        }
    }

    #[test]
    fn sites(text in mutated_text("node_types/A%2FB/requirements/r/interfaces/I/notifications/n")) {
        if let Ok(site) = Site::try_from(text) {
            prop_assert_eq!(Site::try_from(site.to_string()).unwrap(), site);
        }
    }

    #[test]
    fn archives(bytes in mutated(zip())) {
        if let Ok(files) = archive::unpack(&bytes.into(), &Limits::default()) {
            prop_assert!(files.0.values().all(|blob| blob.bytes == "x" || blob.bytes == "text ".repeat(40)));
        }
    }
}

//! Search in two registries, of which one is ten times as large.

use crate::inputs::{sentence, word};
use crate::measure::{race, seconds};
use crate::releases::{UPLOADS, pack, upload};
use crate::support::{self, Registry, postgres};
use crate::table::Figure::Seconds;
use crate::table::Target::Within;
use crate::table::compare;
use crate::{Options, load};

const TYPES_IN_RELEASE: usize = 1_000;
const QUERIES: usize = 25;

type Query = fn(usize) -> String;

/// No query repeats, so no cache answers it.
const KINDS: [(&str, Query); 4] = [
    ("a whole name", |turn| type_name(turn * 37)),
    ("the start of a name", |turn| word(turn * 37)[..4].to_owned()),
    ("a common word", |turn| word(turn + 1)),
    ("two common words", |turn| format!("{}+{}", word(turn + 1), word(turn + 2))),
];

fn type_name(number: usize) -> String {
    format!("{}{}", word(number), word(number / 8000 + 100).to_uppercase())
}

fn publish(registry: &Registry, releases: usize) {
    let rate = load::spread(releases, UPLOADS, |agent, release| {
        let numbers = release * TYPES_IN_RELEASE..(release + 1) * TYPES_IN_RELEASE;
        let define =
            |number| format!("  {}: {{description: {}}}\n", type_name(number), sentence(number, 8));
        let body = format!("node_types:\n{}", numbers.map(define).collect::<String>());
        let name = format!("search.p{release}");
        upload(agent, &registry.url, &name, &pack(&name, &body));
    });
    eprintln!("Published {releases} large releases, {rate:.1} a second");
}

pub fn run(options: &Options) {
    let few = options.scaled(100);
    let mut registries = [few, few * 10].map(|releases| {
        let database = support::database();
        let registry = support::serve(&database, &[]);
        publish(&registry, releases);
        // What autovacuum would do within a minute, and during the measurement.
        postgres::sql(&database, "VACUUM ANALYZE");
        registry
    });
    let definitions = few * TYPES_IN_RELEASE;
    for (title, query) in KINDS {
        registries.iter_mut().for_each(|registry| registry.restart(&[]));
        let agent = load::agent();
        let search = |side: usize, turn| {
            let url = format!("{}/api/v1/search?q={}", registries[side].url, query(turn));
            let mut reply = Vec::new();
            let time = seconds(|| reply = load::get(&agent, &url));
            assert!(String::from_utf8_lossy(&reply).contains("search.p"), "no result: {url}");
            time
        };
        let [small, large] =
            race(QUERIES, [&|turn| search(0, turn), &|turn| search(1, turn)]).map(Seconds);
        let work = format!("Search for {title}, {} definitions", definitions * 10);
        compare(&work, large, (&format!("at {definitions}"), small), Within(2.0));
    }
}

//! Many releases: the round trips of `publish` and `mirror`, and adding one to a large static registry.

use std::ops::Range;

use crate::linking::ROUND_TRIP;
use crate::measure::{process, race};
use crate::peers::Peer;
use crate::support::link::Link;
use crate::support::registry::ADMIN_TOKEN;
use crate::support::{self, User};
use crate::table::Figure::{RoundTrips, Seconds};
use crate::table::Target::Within;
use crate::table::{compare, limit};
use crate::{Options, inputs};

/// Of each chain of imports.
const DEPTH: usize = 5;

/// Profiles of two types each, in chains.
fn write_tree(user: &User, folder: &str, numbers: Range<usize>, depth: usize) {
    for number in numbers {
        let imports = match number % depth {
            0 => String::new(),
            _ => format!("imports:\n- {{profile: 'bulk.p{}:1.0', namespace: below}}\n", number - 1),
        };
        let body = imports + &inputs::types(number..number + 1);
        let text = inputs::profile(&format!("bulk.p{number}:1.0"), &body);
        user.write(&format!("{folder}/{number}/profile.yaml"), text);
    }
}

pub fn round_trips(options: &Options) {
    let count = options.scaled(1000);
    let servers = [(); 3].map(|()| support::serve(&support::database(), &[]));
    let admin = servers[0].admin().with("TOSCAPKG_TO_TOKEN", ADMIN_TOKEN);
    let nginx = Peer::nginx(&admin);
    let links = [&servers[0].url, &servers[1].url, &servers[2].url, &nginx.url];
    let links = links.map(|url| Link::to(url, ROUND_TRIP));
    let [source, second, third, host] = links.each_ref().map(|link| &link.url);
    write_tree(&admin, "tree", 0..count, DEPTH);
    let publish = format!("publish tree --registry {source}");
    for (work, line) in [
        (&*format!("Round trips of `publish`, {count} releases {DEPTH} deep"), publish.clone()),
        ("The same again, with all unchanged", publish.clone()),
        ("The same, with `--skip-existing`", format!("{publish} --skip-existing")),
        (
            "`mirror` of those, from a server to a server",
            format!("mirror --from {source} --to {second}"),
        ),
        ("The same again, with all unchanged", format!("mirror --from {source} --to {second}")),
        ("From a server to a folder", format!("mirror --from {source} --to www/tosca")),
        ("From a static registry to a server", format!("mirror --from {host}/tosca --to {third}")),
    ] {
        assert_eq!(admin.sh(&line).ok().stdout.lines().count(), count);
        let trips = links.iter().map(Link::round_trips).sum();
        limit(work, RoundTrips(trips), RoundTrips(4 * DEPTH));
    }
}

pub fn static_registry(options: &Options) {
    let (owner, sizes) = (User::new(), [options.scaled(10_000), options.scaled(100)]);
    for size in sizes {
        write_tree(&owner, &format!("tree{size}"), 0..size, 1);
        owner
            .sh(&format!("publish tree{size} --to public{size} --public-url https://example.com"))
            .ok();
    }
    let add = |size: usize, round: usize| {
        let body = "imports:\n- {profile: 'bulk.p0:1.0', namespace: below}\n".to_owned()
            + &inputs::types(0..1);
        owner.write("new/profile.yaml", inputs::profile(&format!("bulk.new{round}:1.0"), &body));
        process(owner.command(&["publish", "new", "--to", &format!("public{size}")]))
    };
    let rounds = options.scaled(21);
    let [large, small] =
        race(rounds, [&|round| add(sizes[0], round), &|round| add(sizes[1], round)]).map(Seconds);
    let work = format!("Adding one release to a static registry of {}", sizes[0]);
    compare(&work, large, (&format!("to one of {}", sizes[1]), small), Within(5.0));
}

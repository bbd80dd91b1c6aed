//! `link` over a slow link: its round trips, and its time beside `helm dependency build`.

use std::time::Duration;

use crate::measure::{process, race};
use crate::peers::{self, Peer};
use crate::support::link::Link;
use crate::support::{self, Ran, User};
use crate::table::Figure::{RoundTrips, Seconds};
use crate::table::Target::Faster;
use crate::table::{compare, limit};
use crate::{Options, inputs};

const DEPTH: usize = 30;
pub const ROUND_TRIP: Duration = Duration::from_millis(50);
/// Long enough for all requests that wait for nothing to be made before the first is answered.
const COUNTING_DELAY: Duration = Duration::from_millis(500);
const LINK: &str = "link service.yaml --processor portable --out linked";

fn import(level: usize) -> String {
    format!("imports:\n- {{profile: 'chain.p{level}:1.0', namespace: below}}\n")
}

fn profile(level: usize) -> String {
    let imports = if level > 1 { import(level - 1) } else { String::new() };
    inputs::profile(&format!("chain.p{level}:1.0"), &(imports + &inputs::types(0..5)))
}

/// Has an empty cache, and a template that imports the top of the chain.
fn newcomer(registry: &str) -> User {
    let user = User::new().with("TOSCAPKG_REGISTRY", registry);
    let nodes = "service_template:\n  node_templates:\n    one: {type: 'below:Service0'}\n";
    user.write("service.yaml", format!("{}{}{nodes}", inputs::VERSION_2, import(DEPTH)));
    user
}

pub fn run(options: &Options) {
    let registry = support::serve(&support::database(), &[]);
    let admin = registry.admin();
    for level in 1..=DEPTH {
        admin.write(&format!("chain/{level}/profile.yaml"), profile(level));
    }
    admin.sh("publish chain").ok();
    round_trips(&Link::to(&registry.url, COUNTING_DELAY));

    let nginx = Peer::nginx(&admin);
    let [served, hosted] = [&registry.url, &nginx.url].map(|url| Link::to(url, ROUND_TRIP).url);
    let static_url = format!("{hosted}/tosca");
    admin.sh(&format!("publish chain --to www/tosca --public-url {static_url}")).ok();
    let link = |url: &str| {
        let user = newcomer(url);
        let seconds = process(user.command(&Vec::from_iter(LINK.split(' '))));
        assert!(user.path("linked/profiles/chain.p1").exists());
        seconds
    };
    let [listed, vendored] = [false, true].map(|vendors| Charts::publish(&admin, &hosted, vendors));
    let [served, hosted, listed, vendored] = race(
        options.scaled(5),
        [&|_| link(&served), &|_| link(&static_url), &|_| listed.build(), &|_| vendored.build()],
    )
    .map(Seconds);
    for (kind, ours) in [("a server", served), ("a static registry", hosted)] {
        let work = format!("Cold `link`, {DEPTH} profiles deep, from {kind} 50 ms away");
        let peer = format!("`helm dependency build` of {DEPTH} charts");
        compare(&work, ours, (&peer, listed), Faster(2.0));
        compare(
            "The same",
            ours,
            ("the same, of one chart that holds the others", vendored),
            Faster(2.0),
        );
    }
}

fn round_trips(link: &Link) {
    let user = newcomer(&link.url);
    let cold = format!("Round trips of a cold `link`, {DEPTH} profiles deep");
    for (work, flag, most) in [(&*cold, "", 2), ("The same, locked and cached", "--locked", 0)] {
        user.sh(&format!("{LINK} {flag}")).ok();
        assert!(user.path("linked/profiles/chain.p1").exists());
        limit(work, RoundTrips(link.round_trips()), RoundTrips(most));
    }
}

/// The chain as a chart repository, and a locked chart that needs all of it.
///
/// Helm follows no dependency's dependencies. Either the user lists every chart, or each chart's
/// publisher packs the one below into it.
struct Charts(User);

impl Charts {
    fn publish(host: &User, host_url: &str, vendors: bool) -> Self {
        let (user, name) = (User::new(), if vendors { "vendored" } else { "listed" });
        let (url, folder) = (format!("{host_url}/{name}"), host.path(&format!("www/{name}")));
        let helm = |line: String| Ran::of(&mut peers::tool(&user, &format!("helm {line}"))).ok();
        let needing = |levels: std::ops::RangeInclusive<usize>| {
            let entry =
                |level| format!("- {{name: p{level}, version: 1.0.0, repository: '{url}'}}\n");
            format!("dependencies:\n{}", String::from_iter(levels.map(entry)))
        };
        for level in 1..=DEPTH {
            let (chart, mut text) = (format!("p{level}"), peers::chart(&format!("p{level}")));
            if vendors && level > 1 {
                let below = format!("p{}-1.0.0.tgz", level - 1);
                user.write(
                    &format!("{chart}/charts/{below}"),
                    std::fs::read(folder.join(&below)).unwrap(),
                );
                text += &needing(level - 1..=level - 1);
            }
            user.write(&format!("{chart}/Chart.yaml"), text);
            user.write(&format!("{chart}/profile.yaml"), profile(level));
            helm(format!("package {chart} --destination {}", folder.display()));
        }
        helm(format!("repo index {} --url {url}", folder.display()));
        helm(format!("repo add chain {url}"));
        let lowest = if vendors { DEPTH } else { 1 };
        user.write("service/Chart.yaml", peers::chart("service") + &needing(lowest..=DEPTH));
        helm("dependency update service".to_owned());
        Self(user)
    }

    /// The seconds that it takes with an empty cache.
    fn build(&self) -> f64 {
        for folder in ["service/charts", ".cache"] {
            std::fs::remove_dir_all(self.0.path(folder)).unwrap();
        }
        process(peers::tool(&self.0, "helm dependency build service"))
    }
}

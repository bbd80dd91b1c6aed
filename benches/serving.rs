//! A registry of 10,000 releases on Postgres, beside nginx and Distribution.

use std::time::Duration;

use crate::measure::{median, process, race, seconds};
use crate::peers::{self, Peer, store_manifest};
use crate::releases::{UPLOADS, pack, upload};
use crate::support::{self, Registry, User};
use crate::table::Figure::{Mebibytes, PerSecond, Seconds};
use crate::table::Target::{Faster, Within};
use crate::table::{compare, limit};
use crate::{Group, Options, inputs, load};

/// The default, given here so that the memory target is held against the size in use.
const CACHE_MIB: usize = 256;

/// Each route's title, and its path with `NAME` for a profile's name.
const ROUTES: [(&str, &str); 3] = [
    ("`/import`", "/import/portable/NAME/1.0/profile.yaml"),
    ("`/api/v1/resolve`", "/api/v1/resolve?profile=NAME:1.0"),
    ("`/packages`", "/packages/NAME/1.0.csar"),
];
const PAGE: (&str, &str) = ("documentation page", "/profiles/NAME/1.0/node_types/Service4");
const FLAT: (&str, &str) = ("`/flat` of 500 kB", "/flat/portable/bench.large/1.0.yaml");

struct Bench<'o> {
    options: &'o Options,
    registry: Registry,
    releases: usize,
    /// Has the peers' files.
    owner: User,
    /// The most memory that any start of the server has used.
    peak: f64,
}

fn name(number: usize) -> String {
    format!("bench.p{number}")
}

/// Ten types, in 5 kB.
fn small_profile(number: usize) -> String {
    inputs::types(number * 5..number * 5 + 5)
}

pub fn run(options: &Options) {
    use Group::{Cold, Memory, Publish, Upload, Warm};
    if ![Warm, Cold, Memory, Publish, Upload].iter().any(|group| options.wants(*group)) {
        return;
    }
    let mut bench = Bench::fill(options);
    let idle = bench.registry.memory("VmRSS").unwrap();
    if options.wants(Warm) || options.wants(Memory) {
        bench.warm();
    }
    if options.wants(Cold) || options.wants(Memory) {
        bench.cold();
    }
    if options.wants(Publish) {
        bench.publish();
    }
    bench.restart();
    if options.wants(Memory) {
        let work = format!("Server memory, idle with {} releases", bench.releases);
        limit(&work, Mebibytes(idle), Mebibytes(50.0));
        let most = Mebibytes(CACHE_MIB as f64 + 100.0);
        limit("Server memory, peak under the loads above", Mebibytes(bench.peak), most);
    }
    if options.wants(Upload) {
        bench.large_upload();
    }
}

impl<'o> Bench<'o> {
    fn fill(options: &'o Options) -> Self {
        let (registry, owner) = (support::serve(&support::database(), &[]), User::new());
        let releases = options.scaled(10_000);
        let rate = load::spread(releases, UPLOADS, |agent, number| {
            let csar = pack(&name(number), &small_profile(number));
            upload(agent, &registry.url, &name(number), &csar);
            store_manifest(&owner, &name(number), &csar);
        });
        eprintln!("Published {releases} releases, {rate:.0} a second");
        let mut bench = Self { options, registry, releases, owner, peak: 0.0 };
        bench.restart();
        bench
    }

    fn restart(&mut self) {
        self.peak = self.peak.max(self.registry.memory("VmHWM").unwrap());
        self.registry.restart(&["--cache-size", &format!("{CACHE_MIB}MiB")]);
        self.registry.get("/readyz").is(200);
    }

    fn url(&self, path: &str, number: usize) -> String {
        format!("{}{}", self.registry.url, path.replace("NAME", &name(number)))
    }

    fn warm(&self) {
        let (nginx, distribution) = (Peer::nginx(&self.owner), Peer::distribution(&self.owner));
        let rounds = self.options.scaled(3);
        let manifest = distribution.manifest_url(&name(0));
        let manifests = PerSecond(median((0..rounds).map(|_| load::wrk(&manifest, "identity", 2))));
        let beside_nginx = |url: &str, file: &str, encoding| {
            let urls = [url, &format!("{}/{file}", nginx.url)];
            let rates: Vec<[f64; 2]> =
                (0..rounds).map(|_| urls.map(|url| load::wrk(url, encoding, 2))).collect();
            [0, 1].map(|side| PerSecond(median(rates.iter().map(|round| round[side]))))
        };
        for (number, route @ (title, path)) in ROUTES.into_iter().chain([PAGE]).enumerate() {
            let url = self.url(path, 0);
            self.owner.write(&format!("www/{number}"), load::get(&load::agent(), &url));
            let [ours, files] = beside_nginx(&url, &number.to_string(), "identity");
            let work = format!("Warm {title}");
            compare(&work, ours, ("nginx", files), Faster(if route == PAGE { 0.5 } else { 0.8 }));
            if route != PAGE {
                compare(&work, ours, ("Distribution", manifests), Faster(20.0));
            }
        }
        let large = inputs::types(0..500);
        upload(&load::agent(), &self.registry.url, "bench.large", &pack("bench.large", &large));
        for (number, (title, path)) in [ROUTES[0], ROUTES[1], PAGE, FLAT].into_iter().enumerate() {
            let (url, file) = (self.url(path, 0), format!("text{number}"));
            let gzipped = load::get_gzipped(&url);
            self.owner.write(&format!("www/{file}.gz"), &gzipped);
            assert!(load::get_gzipped(&format!("{}/{file}", nginx.url)) == gzipped);
            let [ours, files] = beside_nginx(&url, &file, "gzip");
            compare(&format!("Warm {title}, in gzip"), ours, ("nginx", files), Faster(1.0));
        }
    }

    fn cold(&mut self) {
        let (count, rounds) = (self.releases, self.options.scaled(3));
        // A prime stride, so that the order is not that of publishing.
        let numbers = || (0..count).map(|turn| turn * 7919 % count);
        let round = |_| {
            let distribution = Peer::distribution(&self.owner);
            let manifests = numbers().map(|number| distribution.manifest_url(&name(number)));
            let theirs = load::get_all(&manifests.collect::<Vec<_>>());
            drop(distribution);
            let ours = ROUTES.map(|(_, path)| {
                self.restart();
                load::get_all(&numbers().map(|number| self.url(path, number)).collect::<Vec<_>>())
            });
            (ours, theirs)
        };
        let rounds: Vec<_> = (0..rounds).map(round).collect();
        let theirs = PerSecond(median(rounds.iter().map(|(_, theirs)| *theirs)));
        for (route, (title, _)) in ROUTES.into_iter().enumerate() {
            let ours = PerSecond(median(rounds.iter().map(|(ours, _)| ours[route])));
            let work = format!("Cold {title}, once for each of {count} releases");
            compare(&work, ours, ("Distribution", theirs), Faster(3.0));
        }
    }

    fn publish(&self) {
        let (admin, distribution) = (self.registry.admin(), Peer::distribution(&self.owner));
        let csar = |name: &str| pack(name, &small_profile(0));
        let command = |round| {
            let text = inputs::profile(&format!("bench.command{round}:1.0"), &small_profile(0));
            process(admin.write("small/profile.yaml", text).command(&["publish", "small"]))
        };
        let send = |name: String, send: &dyn Fn(&str, &[u8])| {
            let csar = csar(&name);
            seconds(|| send(&name, &csar))
        };
        let put = |round| {
            let put =
                |name: &str, csar: &[u8]| upload(&load::agent(), &self.registry.url, name, csar);
            send(format!("bench.put{round}"), &put)
        };
        let push = |round| {
            send(format!("bench.push{round}"), &|name, csar| {
                distribution.push(&load::agent(), name, csar);
            })
        };
        // Their archives are made beforehand, while `publish` checks, signs and zips in its time.
        let host = distribution.url.replace("http://", "");
        let helm = |round| {
            let name = format!("chart{round}");
            admin.write("chart/Chart.yaml", peers::chart(&name));
            admin.write("chart/profile.yaml", small_profile(0));
            process(peers::tool(&admin, "helm package chart"));
            process(peers::tool(
                &admin,
                &format!("helm push {name}-1.0.0.tgz oci://{host} --plain-http"),
            ))
        };
        let oras = |round| {
            let name = format!("bench.oras{round}");
            admin.write("small.csar", csar(&name));
            process(peers::tool(
                &admin,
                &format!("oras push --plain-http {host}/{name}:1.0 small.csar"),
            ))
        };
        let [command, helm, oras, put, push] =
            race(self.options.scaled(101), [&command, &helm, &oras, &put, &push]).map(Seconds);
        let work = "`publish` of a small profile, whole process";
        compare(work, command, ("`helm push` to Distribution", helm), Faster(2.0));
        compare("The same", command, ("`oras push` to Distribution", oras), Faster(2.0));
        compare(
            "The same, HTTP only",
            put,
            ("a push to Distribution, HTTP only", push),
            Faster(1.0),
        );
    }

    fn large_upload(&mut self) {
        let (parts, imports) =
            inputs::parts(self.options.scaled(7_400), 10_000 / inputs::TYPE_BYTES);
        let megabytes = parts.iter().map(|(_, text)| text.len()).sum::<usize>() / 1_000_000;
        let work =
            format!("p99 of reads while {megabytes} MB in {} files are published", parts.len());
        let publisher = User::new();
        for (path, text) in parts {
            publisher.write(&format!("huge/{path}"), text);
        }
        let (url, rounds) = (self.url(ROUTES[0].1, 0), self.options.scaled(3));
        let round = |round| {
            let name = format!("bench.huge{round}");
            publisher.write("huge/profile.yaml", inputs::profile(&format!("{name}:1.0"), &imports));
            // Built here, it would leave the measuring thread to give back a gigabyte.
            publisher.sh("build huge --out dist").ok();
            let csar = std::fs::read(publisher.path(&format!("dist/{name}-1.0.csar"))).unwrap();
            self.restart();
            let idle = load::p99_during(&url, || std::thread::sleep(Duration::from_secs(3)));
            let registry = &self.registry.url;
            [idle, load::p99_during(&url, || upload(&load::agent(), registry, &name, &csar))]
        };
        let rounds: Vec<[f64; 2]> = (0..rounds).map(round).collect();
        let [idle, busy] = [0, 1].map(|side| median(rounds.iter().map(|round| round[side])));
        compare(&work, Seconds(busy), ("idle", Seconds(idle)), Within(5.0));
    }
}

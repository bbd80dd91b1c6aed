//! Small uploads that expand, read by many clients at once, on a server whose memory is capped.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::{Duration, Instant};

use crate::measure::median;
use crate::releases::{pack, upload};
use crate::support::registry::{Engine, request};
use crate::support::{self, Registry, User};
use crate::table::Figure::{Mebibytes, Seconds};
use crate::table::Target::Within;
use crate::table::{compare, limit};
use crate::{Options, inputs, load};

const CLIENTS: usize = 8;
const WARM: &str = "/import/portable/bench.warm/1.0/profile.yaml";

/// Something to publish, and the paths to ask for. `N` in a path is a number that never repeats.
struct Attack {
    title: &'static str,
    publish: fn(&Registry, &Options),
    paths: &'static [&'static str],
}

const ATTACKS: [Attack; 7] = [
    Attack {
        title: "41 profiles of aliases",
        publish: aliases,
        paths: &[
            "/t/N/flat/portable/bench.alias0/1.0.yaml",
            "/t/N/flat/portable/bench.aliases/1.0.yaml",
            "/t/N/import/portable/bench.aliases/1.0/profile.yaml",
        ],
    },
    Attack {
        title: "400 MiB of zeros",
        publish: zeros,
        paths: &["/profiles/bench.zeros/1.0/raw/disk.img?N"],
    },
    Attack {
        title: "a README of 1 MB",
        publish: readme,
        paths: &["/t/N/profiles/bench.readme/1.0"],
    },
    Attack {
        title: "a profile of 500 kB",
        publish: |registry, _| {
            publish(&registry.admin(), "bench.usual:1.0", &inputs::types(0..500))
        },
        paths: &[
            "/t/N/profiles/bench.usual/1.0/node_types/Service72",
            "/t/N/flat/portable/bench.usual/1.0.yaml",
        ],
    },
    Attack {
        title: "15 MB of TOSCA named `types.txt`",
        publish: misnamed,
        paths: &[
            "/t/N/import/portable/bench.txt/1.0/types.txt",
            "/t/N/flat/portable/bench.txt/1.0.yaml",
        ],
    },
    Attack {
        title: "two profiles of 400,000 empty types",
        publish: empty_types,
        paths: &[
            "/t/N/profiles/bench.empty0/1.0",
            "/t/N/import/portable/bench.empty1/1.0/profile.yaml",
        ],
    },
    Attack {
        title: "two versions of a library of 7,400 files",
        publish: library,
        paths: &[
            "/t/N/import/portable/bench.library/1.0/parts/part7.yaml",
            "/t/N/profiles/bench.library/1.0",
            "/t/N/profiles/bench.library/1.0/node_types/ServiceN",
        ],
    },
];

fn publish(user: &User, id: &str, body: &str) {
    user.write("profile/profile.yaml", inputs::profile(id, body)).sh("publish profile").ok();
}

/// Each part has 100,000 nodes. All of them together are refused, and as many as fit are imported.
fn aliases(registry: &Registry, _: &Options) {
    let level =
        |at: usize| format!("  a{at}: &a{at} [{}]\n", vec![format!("*a{}", at - 1); 10].join(", "));
    let anchors: String = (1..=5).map(level).collect();
    let body = format!(
        "dsl_definitions:\n  a0: &a0 text\n{anchors}node_types:\n  A: {{metadata: {{all: *a5}}}}\n"
    );
    let admin = registry.admin();
    (0..41).for_each(|at| publish(&admin, &format!("bench.alias{at}:1.0"), &body));
    let import = |at| format!("- {{profile: 'bench.alias{at}:1.0', namespace: p{at}}}\n");
    let imports = |count| format!("imports:\n{}", String::from_iter((0..count).map(import)));
    admin.write("profile/profile.yaml", inputs::profile("bench.aliases:1.0", &imports(41)));
    admin.sh("publish profile").exits(1).says("MiB of memory");
    publish(&admin, "bench.aliases:1.0", &imports(15));
}

fn zeros(registry: &Registry, options: &Options) {
    let admin = registry.admin();
    admin.write("profile/disk.img", vec![0; options.scaled(400) << 20]);
    publish(&admin, "bench.zeros:1.0", "");
}

fn readme(registry: &Registry, _: &Options) {
    let admin = registry.admin();
    admin.write("profile/README.md", "[a](b) *c* `d`\n\n".repeat(62_000));
    publish(&admin, "bench.readme:1.0", "");
}

fn misnamed(registry: &Registry, options: &Options) {
    let (admin, types) = (registry.admin(), inputs::types(0..options.scaled(13_500)));
    admin.write("profile/types.txt", format!("{}{types}", inputs::VERSION_2));
    publish(&admin, "bench.txt:1.0", "imports: [types.txt]");
}

fn empty_types(registry: &Registry, options: &Options) {
    let types =
        String::from_iter((0..options.scaled(400_000)).map(|at| format!("  T{at}: {{}}\n")));
    for at in 0..2 {
        publish(
            &registry.admin(),
            &format!("bench.empty{at}:1.0"),
            &format!("node_types:\n{types}"),
        );
    }
}

fn library(registry: &Registry, options: &Options) {
    let (parts, imports) = inputs::parts(options.scaled(7_400), 10_000 / inputs::TYPE_BYTES);
    let admin = registry.admin();
    for (path, text) in parts {
        admin.write(&format!("profile/{path}"), text);
    }
    // The second is compared with the first, so both are loaded at once.
    for version in ["1.0", "1.1"] {
        publish(&admin, &format!("bench.library:{version}"), &imports);
    }
}

/// Asks for the paths on every connection until `time` is up. Gives how many were served.
fn hammer(registry: &Registry, paths: &[&str], time: Duration) -> usize {
    let (end, next, served) = (Instant::now() + time, AtomicUsize::new(0), AtomicUsize::new(0));
    let client = || {
        let agent = load::agent();
        while Instant::now() < end {
            let number = next.fetch_add(1, Ordering::Relaxed);
            let path = paths[number % paths.len()].replace('N', &number.to_string());
            let mut reply = agent.head(format!("{}{path}", registry.url)).call().unwrap();
            match reply.status().as_u16() {
                200 => drop(served.fetch_add(1, Ordering::Relaxed)),
                413 | 503 => {}
                status => panic!("{path}: {status} {:?}", reply.body_mut().read_to_string()),
            }
            // Without a pause, quick replies would make this a flood that takes the cores for itself.
            std::thread::sleep(Duration::from_millis(10));
        }
    };
    std::thread::scope(|scope| (0..CLIENTS).for_each(|_| drop(scope.spawn(client))));
    served.into_inner()
}

/// Past the cap, the allocator fails and the server ends. It counts address space, so it is above the goal.
fn capped(database: &str) -> Registry {
    let operator = Engine::Sqlite.operator().with("DATABASE_URL", database);
    Registry::start_as(operator.through(&["prlimit", "--data=4294967296"]), &[])
}

pub fn run(options: &Options) {
    let mut registry = capped(&support::database());
    upload(&load::agent(), &registry.url, "bench.warm", &pack("bench.warm", &inputs::types(0..5)));
    let (warm, time) =
        (format!("{}{WARM}", registry.url), Duration::from_secs(options.scaled(8) as u64));
    let peak = |registry: &Registry| Mebibytes(registry.memory("VmHWM").unwrap());
    ATTACKS.iter().for_each(|attack| (attack.publish)(&registry, options));
    limit(
        "Server memory, peak while it takes in all of the below",
        peak(&registry),
        Mebibytes(2048.0),
    );
    registry.restart(&[]);
    let idle = median((0..3).map(|_| load::p99_during(&warm, || std::thread::sleep(time / 4))));
    let everything: Vec<&str> = ATTACKS.iter().flat_map(|attack| attack.paths).copied().collect();
    let loads = ATTACKS.iter().map(|attack| (attack.title, attack.paths));
    for (title, paths) in loads.chain([("all of these", &everything[..])]) {
        let busy =
            load::p99_during(&warm, || assert!(hammer(&registry, paths, time) > 0, "{title}"));
        let work = format!("p99 of warm reads while {CLIENTS} clients read {title}");
        compare(&work, Seconds(busy), ("idle", Seconds(idle)), Within(10.0));
    }
    assert_eq!(request("GET", &warm, &[], &[]).unwrap().status, 200);
    limit("Server memory, peak under all those readers", peak(&registry), Mebibytes(1024.0));
}

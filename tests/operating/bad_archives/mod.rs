//! Archives that must be refused, by the server under a memory cap and by `check`.

mod raw;

use std::sync::LazyLock;

use raw::Entry;
use tar::EntryType;

use crate::support::csars::{Upload, signed_entries};
use crate::support::wire::Connection;
use crate::support::{Engine, Registry, User, on_both};

on_both!(
    the_server_refuses_each_under_a_memory_cap,
    each_limit_can_be_set_and_is_named,
    an_oversized_upload_is_refused_however_it_is_framed
);

const ID: &str = "shop:1.0";
const PATH: &str = "/packages/shop/1.0.csar";
const MEMORY_CAP_MIB: u64 = 256;

/// What it is, its bytes, and what the refusal says.
type Case = (String, Vec<u8>, &'static str);

fn honest() -> Vec<Entry> {
    raw::stored(signed_entries(ID, "", &[("notes.txt", b"notes")]))
}

fn zips() -> Vec<Case> {
    let with = |extra: Entry| raw::zip(&[honest(), vec![extra]].concat());
    let edited = |edit: &dyn Fn(&mut Entry)| {
        let mut entries = honest();
        edit(entries.iter_mut().find(|entry| entry.name == "notes.txt").unwrap());
        raw::zip(&entries)
    };
    let yaml = |body: &str| raw::zip(&raw::stored(signed_entries(ID, body, &[])));
    let aliases: String = (1..30)
        .map(|level| {
            format!("  a{level}: &a{level} [{}]\n", format!("*a{}, ", level - 1).repeat(9))
        })
        .collect();
    let merges: String = (1..40)
        .map(|level| {
            format!("  a{level}: &a{level} {{l: {{<<: *a{0}}}, r: {{<<: *a{0}}}}}\n", level - 1)
        })
        .collect();
    let long_text = format!(
        "dsl_definitions:\n  a: &a {}\nmetadata:\n  b: [{}]\n",
        "x".repeat(50_000),
        "*a, ".repeat(20_000)
    );
    let files = |count: usize| {
        (0..count).map(|number| Entry::stored(&format!("f{number}"), b"")).collect::<Vec<_>>()
    };
    let mut big_manifest = honest();
    big_manifest[3] = Entry::zeros(package::Manifest::PATH, 400);
    let other = raw::zip(&[Entry::stored("profile.yaml", b"other")]);
    let whole = raw::zip(&honest());
    let differently = "could read this zip differently";
    let cases = [
        ("one huge file", with(Entry::zeros("zeros", 2000)), "limit of 512 MiB"),
        (
            "many large files",
            raw::zip(&["a", "b", "c"].map(|name| Entry::zeros(name, 200))),
            "limit of 512 MiB",
        ),
        ("a huge manifest", raw::zip(&big_manifest), "larger than the limit"),
        ("too many files", raw::zip(&files(20_001)), "limit of 20000 files"),
        ("a million files", raw::endless_directory(1_000_000), "limit of 20000 files"),
        (
            "a size that is too small",
            edited(&|entry| *entry = Entry { size: 5, ..Entry::zeros("notes.txt", 2000) }),
            "damaged",
        ),
        (
            "a size that is too large",
            edited(&|entry| *entry = Entry { size: 400 << 20, ..Entry::zeros("notes.txt", 1) }),
            "damaged",
        ),
        ("a wrong checksum", edited(&|entry| entry.crc ^= 1), "damaged"),
        ("an unknown compression", edited(&|entry| entry.method = 99), "damaged"),
        ("an encrypted file", edited(&|entry| entry.flags = 1), "damaged"),
        ("half a zip", whole[..whole.len() / 2].to_vec(), "damaged"),
        (
            "nothing but ends",
            [&whole[..40], &whole[whole.len() - 22..].repeat(200_000)].concat(),
            "damaged",
        ),
        ("a link", edited(&|entry| entry.mode = 0o120_777), "is a link"),
        (
            "a link named as a folder",
            with(Entry { mode: 0o120_777, ..Entry::stored("up/", b"..") }),
            "is a link",
        ),
        ("a device", edited(&|entry| entry.mode = 0o020_644), "is a link or a device"),
        ("a name twice", with(Entry::stored("notes.txt", b"other")), "twice"),
        (
            "two names for one file",
            edited(&|entry| entry.local_name = Some("other.txt".into())),
            differently,
        ),
        (
            "overlapping files",
            with(Entry {
                is_alias: true,
                ..Entry { name: "copy.yaml".into(), ..honest()[0].clone() }
            }),
            differently,
        ),
        (
            "a file that the directory hides",
            with(Entry { is_hidden: true, ..Entry::stored("profile.yaml", b"other") }),
            differently,
        ),
        ("a zip after a zip", [other.clone(), whole.clone()].concat(), differently),
        ("a zip before a zip", [whole.clone(), other].concat(), differently),
        (
            "an alias bomb",
            yaml(&format!("dsl_definitions:\n  a0: &a0 [x]\n{aliases}")),
            "aliases expand to more than the limit",
        ),
        (
            "a merge bomb",
            yaml(&format!("dsl_definitions:\n  a0: &a0 {{x: y}}\n{merges}")),
            "aliases expand to more than the limit",
        ),
        ("a long text, often aliased", yaml(&long_text), "aliases expand to more than the limit"),
        (
            "deep lists",
            yaml(&format!("metadata: {}{}", "[".repeat(50_000), "]".repeat(50_000))),
            "limit of 128 levels",
        ),
        (
            "deep blocks",
            yaml(&format!("metadata:\n  {}x", "- ".repeat(50_000))),
            "limit of 128 levels",
        ),
        ("huge YAML", yaml(&"#".repeat(17 << 20)), "limit of 16777216 bytes"),
        (
            "dense YAML",
            yaml(&format!("metadata: [{}]", "a,".repeat(7_000_000))),
            "limit of 5000000 YAML entries",
        ),
    ];
    let long = "a/".repeat(600) + "b";
    let names = [
        ("../out", "`..`"),
        ("in/../../out", "`..`"),
        ("..\\out", "`..`"),
        ("../", "`..`"),
        ("/out", "absolute"),
        ("\\out", "absolute"),
        ("C:\\out", "absolute"),
        ("./notes.txt", "twice"),
        ("NOTES.txt", "letter case"),
        ("notes.txt/inner", "both a file and a folder"),
        ("nul\0.txt", "not a usable file name"),
        ("line\nbreak", "not a usable file name"),
        (&long, "limit of 1024 bytes"),
    ];
    let named = names.map(|(name, refusal)| {
        (format!("the name {name:.30}"), with(Entry::stored(name, b"")), refusal)
    });
    cases
        .into_iter()
        .map(|(what, bytes, refusal)| (what.to_owned(), bytes, refusal))
        .chain(named)
        .collect()
}

static ZIPS: LazyLock<Vec<Case>> = LazyLock::new(zips);

fn tars() -> Vec<Case> {
    let empty = |name, kind| raw::tar_header(name, kind, 0);
    let bomb = |kind| raw::gzip_with_zeros(&raw::tar_header("zeros", kind, 2000 << 20), 2000);
    let cases = [
        ("a huge file", bomb(EntryType::Regular), "limit of 512 MiB"),
        ("a huge name", bomb(EntryType::GNULongName), "limit"),
        ("a huge folder", bomb(EntryType::Directory), "limit"),
        ("`..`", empty("../out", EntryType::Regular), "`..`"),
        ("an absolute path", empty("/out", EntryType::Regular), "absolute"),
        ("a link", empty("link", EntryType::Symlink), "is a link"),
        ("a hard link", empty("link", EntryType::Link), "is a link"),
        ("a name twice", empty("a", EntryType::Regular).repeat(2), "twice"),
        (
            "letter case",
            ["a", "A"].map(|name| empty(name, EntryType::Regular)).concat(),
            "letter case",
        ),
        ("a missing end", raw::tar_header("a", EntryType::Regular, 9000), "damaged"),
    ];
    cases.map(|(what, bytes, refusal)| (format!("a tar with {what}"), bytes, refusal)).into()
}

#[track_caller]
fn assert_within_cap(registry: &Registry) {
    let Some(peak) = registry.memory("VmHWM").map(|peak| peak as u64) else { return };
    println!("the server's memory peaked at {peak} MiB");
    assert!(peak < MEMORY_CAP_MIB, "the server's memory peaked at {peak} MiB");
}

fn the_server_refuses_each_under_a_memory_cap(engine: Engine) {
    let registry = Registry::start(engine);
    let tars =
        tars().into_iter().map(|(what, bytes, _)| (what, bytes, "not a zip")).collect::<Vec<_>>();
    let mut wrong = Vec::new();
    for (what, bytes, refusal) in ZIPS.iter().chain(&tars) {
        let answer = registry.put(PATH, bytes);
        if !matches!(answer.status, 413 | 422) || !answer.text().contains(refusal) {
            wrong.push(format!("{what}: {} {:.400}", answer.status, answer.text()));
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
    println!("{} archives were refused", ZIPS.len() + tars.len());
    assert_within_cap(&registry);
    registry.get(PATH).is(404);
    registry.put(PATH, &raw::zip(&honest())).is(201);
}

#[test]
fn check_refuses_each() {
    let (user, mut wrong) = (User::new(), Vec::new());
    for (what, bytes, refusal) in ZIPS.iter().chain(&tars()) {
        let ran = user.write("in/bad.csar", bytes).sh("check --offline in/bad.csar");
        if ran.status != 1 || !ran.stderr.contains(refusal) {
            wrong.push(format!("{what}: {} {:.400}", ran.status, ran.stderr));
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
    assert!(!user.path("out").exists());
    user.write("in/good.csar", raw::zip(&honest())).sh("check --offline in/good.csar").ok();
}

fn each_limit_can_be_set_and_is_named(engine: Engine) {
    let limits = "--max-upload 9000 --max-unpacked 20000 --max-files 8 --max-yaml 3000 \
                  --max-depth 6 --max-alias-nodes 20 --max-yaml-entries 50 --max-closure 2";
    let registry = Registry::start_as(engine.operator(), &limits.split(' ').collect::<Vec<_>>());
    let with = |body: &str, others: &[(&str, &[u8])]| {
        crate::support::profiles::zip(&signed_entries(ID, body, others))
    };
    let thirty = format!(
        "tosca_definitions_version: tosca_2_0\ndsl_definitions:\n  a: &a\n{}",
        "  - x\n".repeat(30)
    );
    let aliased = "tosca_definitions_version: tosca_2_0\ndsl_definitions:\n  a: &a [1, 2, 3, 4]\n  b: &b [*a, *a, *a, *a]\n";
    let five = ["a", "b", "c", "d", "e"].map(|name| (name, &b""[..]));
    for (bytes, refusal) in [
        (vec![0; 9001], "upload limit of 9000 bytes"),
        (with("", &[("zeros", &[0; 20_000])]), "limit of 20000 bytes"),
        (
            with(
                "imports: [a.yaml, b.txt]",
                &[("a.yaml", thirty.as_bytes()), ("b.txt", thirty.as_bytes())],
            ),
            "limit of 50 YAML entries",
        ),
        (
            with(
                "imports: [a.yaml, b.yaml]",
                &[("a.yaml", aliased.as_bytes()), ("b.yaml", aliased.as_bytes())],
            ),
            "limit of 50 YAML entries",
        ),
        (with("", &five), "limit of 8 files"),
        (with(&"#".repeat(3000), &[]), "limit of 3000 bytes"),
        (with("metadata: {a: [[[[[[[x]]]]]]]}", &[]), "limit of 6 levels"),
        (
            with("metadata: {a: &a [1, 2, 3, 4, 5, 6, 7, 8], b: [*a, *a, *a]}", &[]),
            "limit of 20 nodes",
        ),
    ] {
        assert!(matches!(registry.put(PATH, &bytes).says(refusal).status, 413 | 422));
    }
    for id in ["a:1.0", "b:1.0", "c:1.0"] {
        Upload::small(id).send(&registry).is(201);
    }
    registry
        .get("/api/v1/resolve?profile=a&profile=b&profile=c")
        .is(413)
        .says("limit of 2 packages");
    let imports = "imports: [{profile: 'a:1.0', namespace: a}, {profile: 'b:1.0', namespace: b}]";
    registry
        .admin()
        .profile("top", "top:1.0", imports)
        .sh("publish top")
        .exits(1)
        .says("limit of 2 packages");
}

fn an_oversized_upload_is_refused_however_it_is_framed(engine: Engine) {
    let registry = Registry::start(engine);
    Connection::upload(&registry, PATH, "content-length: 5000000000")
        .expect(413, "upload limit of 100 MiB");

    let mut chunked = Connection::upload(&registry, PATH, "transfer-encoding: chunked");
    chunked.expect(100, "");
    let chunk = [&b"100000\r\n"[..], &vec![0; 1 << 20], b"\r\n"].concat();
    let sent = (0..1000).take_while(|_| chunked.send(&chunk)).count();
    assert!(sent < 200, "the server took {sent} MiB");
    chunked.expect(413, "upload limit of 100 MiB");
    assert_within_cap(&registry);
}

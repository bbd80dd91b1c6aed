//! A disk that fills up: a small tmpfs where mounting is permitted, and everywhere a limit on file sizes.
#![cfg(target_os = "linux")]

use std::io::Write;
use std::process::Command;

use crate::support::csars::Upload;
use crate::support::storage::Storage;
use crate::support::{Engine, Registry, on_both};

on_both!(a_full_disk_refuses_cleanly_and_recovers, a_failed_write_refuses_cleanly_and_recovers);

fn a_full_disk_refuses_cleanly_and_recovers(engine: Engine) {
    const PAGE: u64 = 4096;
    let storage = Storage::new(engine);
    let data = storage.data().display().to_string();
    // In a namespace of its own, so that the mount ends with the server.
    let mount = [
        "unshare",
        "-rm",
        "sh",
        "-c",
        r#"mount -t tmpfs -o size=4m tmpfs "$0" && exec "$@""#,
        &data,
    ];
    if !Command::new(mount[0])
        .args(&mount[1..])
        .arg("true")
        .output()
        .is_ok_and(|output| output.status.success())
    {
        std::io::stderr()
            .write_all(
                b"skipped a_full_disk_refuses_cleanly_and_recovers: mounting is not permitted\n",
            )
            .unwrap();
        return;
    }
    let registry = Registry::start_as(storage.operator().through(&mount), &[]);
    let [before, during] = ["before:1.0", "during:1.0"].map(Upload::small);
    before.send(&registry).is(201);
    let mut ballast =
        std::fs::File::create(format!("/proc/{}/root{data}/ballast", registry.pid())).unwrap();
    while ballast.write_all(&[1; PAGE as usize]).is_ok() {}

    // Room comes back a page at a time, so the disk runs out at each step of a publish in turn.
    let mut refusals = 0;
    while let answer = during.send(&registry)
        && answer.status != 201
    {
        answer.is(507).says("disk is full");
        assert!(before.is_on(&registry) && !during.is_on(&registry));
        ballast.set_len(ballast.metadata().unwrap().len() - PAGE).unwrap();
        refusals += 1;
    }
    assert!(refusals > usize::from(engine == Engine::Sqlite), "SQLite must run out too");
    assert!(before.is_on(&registry) && during.is_on(&registry));
}

fn a_failed_write_refuses_cleanly_and_recovers(engine: Engine) {
    let storage = Storage::new(engine);
    let registry = Registry::start_as(
        storage.operator().through(&["sh", "-c", r#"trap '' XFSZ; exec "$0" "$@""#]),
        &[],
    );
    let limit = |bytes: &str| {
        let arguments = [format!("--pid={}", registry.pid()), format!("--fsize={bytes}:")];
        assert!(Command::new("prlimit").args(arguments).status().unwrap().success());
    };
    let [before, during] = ["before:1.0", "during:1.0"].map(Upload::small);
    before.send(&registry).is(201);
    limit("100");
    during.send(&registry).is(507);
    registry
        .admin()
        .profile("shop", "shop:1.0", "")
        .sh("publish shop")
        .exits(3)
        .says("disk is full");
    assert!(before.is_on(&registry) && !during.is_on(&registry));
    limit("unlimited");
    during.send(&registry).is(201);
    assert_eq!(storage.verified_releases(), 2);
}

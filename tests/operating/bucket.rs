//! S3 as it is really used: over slow links, with profiles and private authorities, and sometimes away.

use std::io::{Read, Write};
use std::net::{TcpListener, TcpStream};
use std::time::Duration;

use crate::support::csars::Upload;
use crate::support::postgres::make_certificates;
use crate::support::s3::{PASSWORD, S3, USER};
use crate::support::storage::eventually;
use crate::support::{Engine, Registry};

/// An upload that is stored in several parts.
fn large_upload(mebibytes: usize) -> (Upload, Vec<u8>) {
    let mut noise = vec![0; mebibytes << 20];
    fastrand::Rng::with_seed(1).fill(&mut noise);
    (Upload::with_files("shop:1.0", "", &[("disk.img", &noise)]), noise)
}

#[test]
fn readiness_sees_the_bucket() {
    let Some(s3) = S3::start() else { return };
    let registry = Registry::start_as(s3.configure(Engine::Sqlite.operator()), &[]);
    let (upload, noise) = large_upload(6);
    upload.send(&registry).is(201);
    assert!(registry.get("/profiles/shop/1.0/raw/disk.img").is(200).body == noise);
    registry.admin().sh("admin remove shop:1.0").ok();
    registry.get("/readyz").is(200);
    drop(s3);
    eventually(|| registry.get("/readyz").text().contains("package storage"));
}

#[test]
fn readiness_sees_the_folder() {
    let registry = Registry::start(Engine::Sqlite);
    registry.get("/readyz").is(200);
    std::fs::remove_dir_all(registry.operator.path("data/packages")).unwrap();
    registry.get("/readyz").is(503).says("package storage");
}

#[test]
fn a_profile_and_a_ca_bundle_are_read() {
    let certificates = tempfile::tempdir().unwrap();
    make_certificates(certificates.path());
    let Some(s3) = S3::start_with(Some(certificates.path())) else { return };
    let operator = |profile: &str| {
        // Should no profile be read, the search for keys ends at this test's own server.
        let user = Engine::Sqlite.operator().with("AWS_METADATA_ENDPOINT", &s3.url);
        let keys = format!(
            "[store]\r\naws_access_key_id = {USER}\r\naws_secret_access_key = {PASSWORD}\r\n"
        );
        let config =
            format!("[profile store]\nendpoint_url = {}\n[profile sso]\nsso_session = x\n", s3.url);
        user.write(".aws/credentials", keys).write(".aws/config", config);
        let home = user.path("").display().to_string();
        let user = user.with("HOME", &home).with("AWS_PROFILE", profile);
        user.with("TOSCAPKG_PACKAGES_URL", "s3://bucket/registry")
    };
    let serve = "serve --listen 127.0.0.1:0";
    operator("stor").sh(serve).exits(3).says("no such profile");
    operator("sso").sh(serve).exits(3).says("sso_session");
    operator("store").sh(serve).exits(3).says("cannot write to the bucket");
    let bundle = certificates.path().join("ca.crt");
    let registry =
        Registry::start_as(operator("store").with("AWS_CA_BUNDLE", bundle.to_str().unwrap()), &[]);
    let upload = Upload::small("shop:1.0");
    upload.send(&registry).is(201);
    assert!(upload.is_on(&registry));
}

/// Passes connections on to `upstream` at a quarter of a MiB a second each way, and gives its own URL.
fn throttle(upstream: &str) -> String {
    let (listener, upstream) =
        (TcpListener::bind("127.0.0.1:0").unwrap(), upstream.replace("http://", ""));
    let url = format!("http://{}", listener.local_addr().unwrap());
    let pass_on = |mut from: TcpStream, mut to: TcpStream| {
        let mut buffer = [0; 32 << 10];
        while let Ok(length @ 1..) = from.read(&mut buffer) {
            to.write_all(&buffer[..length]).ok();
            std::thread::sleep(Duration::from_secs_f64(length as f64 / (256 << 10) as f64));
        }
        to.shutdown(std::net::Shutdown::Write).ok();
    };
    std::thread::spawn(move || {
        for client in listener.incoming().flatten() {
            let server = TcpStream::connect(&upstream).unwrap();
            let (client_too, server_too) =
                (client.try_clone().unwrap(), server.try_clone().unwrap());
            std::thread::spawn(move || pass_on(client, server));
            std::thread::spawn(move || pass_on(server_too, client_too));
        }
    });
    url
}

#[test]
#[ignore = "takes over a minute"]
fn a_transfer_may_take_longer_than_any_time_limit() {
    let Some(s3) = S3::start() else { return };
    let operator = s3.configure(Engine::Sqlite.operator()).with("AWS_ENDPOINT", &throttle(&s3.url));
    let (registry, (upload, _)) = (Registry::start_as(operator, &[]), large_upload(9));
    upload.send(&registry).is(201);
    assert!(upload.is_on(&registry));
}

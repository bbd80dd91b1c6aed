//! How replies travel: in gzip, and in ranges.

use std::io::{Read, Write};

use crate::support::csars::Upload;
use crate::support::mock::Mock;
use crate::support::profiles::template;
use crate::support::registry::{ADMIN_TOKEN, Answer};
use crate::support::s3::S3;
use crate::support::{Engine, Registry, User};

const GZIP: (&str, &str) = ("accept-encoding", "gzip");
const LINKED: &str = "/import/portable/shop/1.0/profile.yaml";

fn gunzip(bytes: &[u8]) -> Vec<u8> {
    let mut text = Vec::new();
    flate2::read::GzDecoder::new(bytes).read_to_end(&mut text).unwrap();
    text
}

fn gzip(text: impl AsRef<[u8]>) -> Vec<u8> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), Default::default());
    encoder.write_all(text.as_ref()).unwrap();
    encoder.finish().unwrap()
}

fn noise(length: usize) -> Vec<u8> {
    let mut noise = vec![0; length];
    fastrand::Rng::with_seed(1).fill(&mut noise);
    noise
}

fn shop(arguments: &[&str]) -> Registry {
    let registry = Registry::start_as(Engine::Sqlite.operator(), arguments);
    let (body, notes) =
        (format!("description: {}\n", "A shop. ".repeat(4000)), "Note. ".repeat(99));
    let files = [("notes.txt", notes.as_bytes()), ("noise.bin", &noise(999)), ("empty", &[])];
    Upload::with_files("shop:1.0", &body, &files).send(&registry).is(201);
    registry
}

fn headers<'a, const COUNT: usize>(answer: &'a Answer, names: [&str; COUNT]) -> [&'a str; COUNT] {
    names.map(|name| answer.header(name))
}

#[test]
fn text_has_two_encodings_each_with_its_own_tag() {
    let mut registry = shop(&[]);
    let page = registry.get("/").text();
    let style = regex::Regex::new(r#"/static/[^"]+"#).unwrap().find(&page).unwrap().as_str();
    let paths = [
        LINKED,
        "/flat/portable/shop/latest.yaml",
        "/import/portable/shop/1.0/notes.txt",
        "/api/v1/resolve?profile=shop",
        "/profiles/shop/1.0",
        style,
    ];
    // Each method meets a cold server once.
    for methods in [["GET", "HEAD"], ["HEAD", "GET"]] {
        registry.restart(&[]);
        for path in paths {
            let mut answers = methods.map(|it| registry.request(it, path, &[GZIP], &[]).is(200));
            answers.sort_by_key(|answer| answer.body.len());
            let ([head, packed], plain) = (answers, registry.get(path).is(200));
            assert!(gunzip(&packed.body) == plain.body, "{path}");
            let [packed_tag, plain_tag] = [&packed, &plain]
                .map(|answer| format!("\"{}\"", package::Digest::of(&answer.body).hex()));
            let names = ["content-encoding", "vary", "etag", "content-length", "content-type"];
            let (kind, vary) = (plain.header("content-type"), "accept-encoding");
            let [short, long] = [&packed, &plain].map(|answer| answer.body.len().to_string());
            assert_eq!(headers(&packed, names), ["gzip", vary, &packed_tag, &short, kind]);
            assert_eq!(headers(&head, names), headers(&packed, names));
            assert_eq!(headers(&plain, names), ["", vary, &plain_tag, &long, kind]);
            for (encoding, own, other) in
                [("gzip", &packed_tag, &plain_tag), ("identity", &plain_tag, &packed_tag)]
            {
                let again = |tag| {
                    let headers = [("accept-encoding", encoding), ("if-none-match", tag)];
                    registry.request("GET", path, &headers, &[])
                };
                assert_eq!(headers(&again(own).is(304), ["etag", "vary"]), [own, vary]);
                again(other).is(200);
            }
        }
    }
    for path in ["/packages/shop/1.0.csar", "/import/portable/shop/1.0/noise.bin"] {
        let answer = registry.request("GET", path, &[GZIP], &[]).is(200);
        assert_eq!(headers(&answer, ["content-encoding", "vary"]), ["", ""]);
    }
}

#[test]
fn gzip_is_made_once_and_only_for_those_who_prefer_it() {
    let registry = shop(&[]);
    let get = |path, accepted| registry.request("GET", path, &[("accept-encoding", accepted)], &[]);
    let reserved = || registry.metric("toscapkg_memory_reserved_bytes");
    registry.get("/import/portable/shop/latest/profile.yaml").is(200);
    for refusal in [
        "",
        "br",
        "identity",
        "gzip;q=0",
        "*, gzip; Q=0.0",
        "*;q=0",
        "gzip;q=0.5, identity",
        "gzip;q=x",
    ] {
        assert_eq!(get(LINKED, refusal).header("content-encoding"), "", "{refusal}");
    }
    // Two looks at the metrics may overlap, and the reply to the first counts until it is freed.
    let least = || (0..5).map(|_| reserved()).min().unwrap();
    let before = least();
    for wish in ["GZIP", "x-gzip", "*", "br, gzip;q=0.001", "identity;q=0.4 , gzip ; q=0.5"] {
        assert_eq!(get(LINKED, wish).header("content-encoding"), "gzip", "{wish}");
    }
    let size = get("/import/portable/shop/latest/profile.yaml", "gzip").body.len() as u64;
    assert_eq!(least(), before + size);
}

#[test]
fn what_may_have_a_secret_beside_a_guess_is_not_compressed() {
    let mut registry = shop(&[]);
    let (bearer, with_token) = (format!("Bearer {ADMIN_TOKEN}"), format!("/t/{ADMIN_TOKEN}/"));
    let encodings = |registry: &Registry| {
        [LINKED, "/search?q=shop", &with_token].map(|path| {
            let answer = registry.request("GET", path, &[GZIP, ("authorization", &bearer)], &[]);
            answer.is(200).header("content-encoding").to_owned()
        })
    };
    assert_eq!(encodings(&registry), ["gzip", "gzip", ""]);
    registry.restart(&["--private"]);
    assert_eq!(encodings(&registry), ["gzip", "", ""]);
    registry.request("GET", LINKED, &[GZIP], &[]).is(401);
}

#[test]
fn the_client_asks_for_gzip_and_limits_what_it_decodes() {
    let host = Mock::start(|path| {
        let text = template("node_types: {Store: {}}\n");
        let body = match path {
            "/types.yaml" => gzip(text),
            "/large.yaml" => gzip(text + &"#\n".repeat(40_000)),
            _ => text.into_bytes(),
        };
        ("200 OK\r\ncontent-encoding: gzip".to_owned(), body)
    });
    let check = |file: &str| {
        let types = "node_types: {Shop: {derived_from: Store}}";
        let text = template(&format!("imports: [{}/{file}]\n{types}\n", host.url));
        User::new().write("main.yaml", text).sh("check main.yaml --max-upload 64KiB")
    };
    check("types.yaml").ok();
    check("large.yaml").exits(1).says("larger than the limit of 65536 bytes");
    check("types.tar.gz").omits("gzip is damaged");
    let requests = host.requests.lock().unwrap();
    let asked = requests.iter().map(|head| head.contains("accept-encoding: gzip"));
    assert_eq!(Vec::from_iter(asked), [true, true, false]);
}

fn assert_ranges(registry: &Registry, path: &str, whole: &[u8]) {
    let get = |headers: &[(&str, &str)]| registry.request("GET", path, headers, &[]);
    let (size, middle) = (whole.len(), whole.len() / 2 + 1);
    let tag = &*format!("\"{}\"", package::Digest::of(whole).hex());
    for (range, start, end) in [
        (format!("{middle}-"), middle, size),
        ("0-0".to_owned(), 0, 1),
        (format!("7-{middle}"), 7, middle + 1),
        ("-9".to_owned(), size - 9, size),
        (format!("-{}", size + 1), 0, size),
        (format!("{}-{}", size - 1, u128::from(u64::MAX) + 1), size - 1, size),
    ] {
        let part = get(&[("range", &format!("bytes={range}")), ("if-range", tag), GZIP]).is(206);
        assert_eq!(
            headers(&part, ["content-range", "content-length", "etag", "content-encoding"]),
            [&format!("bytes {start}-{}/{size}", end - 1), &(end - start).to_string(), tag, ""],
        );
        assert!(part.body == whole[start..end], "{path}: {range}");
    }
    let (first, past) = (("range", "bytes=0-0"), ("range", &*format!("bytes={size}-")));
    for range in [past, ("range", "bytes=-0")] {
        let refusal = get(&[range]).is(416);
        assert_eq!(refusal.header("content-range"), format!("bytes */{size}"));
        assert_eq!(refusal.json()["code"], "range-not-satisfiable");
    }
    get(&[past, ("if-none-match", "\"old\""), ("if-none-match", tag)]).is(304);
    get(&[first, ("if-match", &format!("\"old\", {tag}"))]).is(206);
    for stale in ["\"old\"", &format!("W/{tag}")] {
        get(&[first, ("if-match", stale)]).is(412);
        get(&[("if-match", stale), ("if-none-match", tag)]).is(412);
    }
    for ignored in [
        &[first, ("if-range", &format!("W/{tag}"))][..],
        &[past, ("if-range", "Mon, 04 Jan 2021 00:00:00 GMT")],
        &[("range", "bytes=0-0,5-6")],
        &[("range", "bytes=6-5")],
    ] {
        assert!(get(ignored).is(200).body == whole, "{path}: {ignored:?}");
    }
    let head = registry.request("HEAD", path, &[first], &[]).is(200);
    assert_eq!(headers(&head, ["accept-ranges", "content-length"]), ["bytes", &size.to_string()]);
}

#[test]
fn a_small_download_comes_in_ranges() {
    let registry = shop(&[]);
    assert_ranges(&registry, "/import/portable/shop/1.0/noise.bin", &noise(999));
    assert_ranges(&registry, "/profiles/shop/1.0/raw/notes.txt", "Note. ".repeat(99).as_bytes());
    let csar = registry.get("/packages/shop/1.0.csar").body;
    assert_ranges(&registry, "/packages/shop/latest.csar", &csar);
    let get = |path, range| registry.request("GET", path, &[("range", range)], &[]);
    get("/profiles/shop/1.0/raw/empty", "bytes=0-").is(416);
    get("/profiles/shop/1.0/raw/empty", "bytes=-1").is(200);
    assert_eq!(get(LINKED, "bytes=0-0").is(200).header("accept-ranges"), "");
}

/// `build` stores the noise as it is, and deflates the counts.
fn large_downloads_come_in_ranges(operator: User) {
    let (registry, noise) = (Registry::start_as(operator, &[]), noise(3 << 20));
    let counts = Vec::from_iter((0..600_000_u32).flat_map(|at| (at / 100).to_le_bytes()));
    let admin = registry.admin();
    admin.profile("shop", "shop:1.0", "").write("shop/noise", &noise).write("shop/counts", &counts);
    admin.sh("build shop --out dist").ok();
    admin.sh("publish dist/shop-1.0.csar").ok();
    let csar = std::fs::read(admin.path("dist/shop-1.0.csar")).unwrap();
    assert_ranges(&registry, "/packages/shop/1.0.csar", &csar);
    assert_ranges(&registry, "/import/portable/shop/1.0/noise", &noise);
    assert_ranges(&registry, "/profiles/shop/1.0/raw/counts", &counts);
}

#[test]
fn a_large_download_comes_in_ranges_from_a_folder() {
    large_downloads_come_in_ranges(Engine::Sqlite.operator());
}

#[test]
fn a_large_download_comes_in_ranges_from_a_bucket() {
    let Some(s3) = S3::start() else { return };
    large_downloads_come_in_ranges(s3.configure(Engine::Sqlite.operator()));
}

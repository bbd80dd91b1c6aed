//! What compilers and clients fetch: resolving, packages, linked imports, function references and 1.x libraries.

use crate::support::profiles::{SHOP, ids};
use crate::support::{Engine, Registry, User, corpus, example, on_both};

on_both!(
    one_request_resolves_a_closure,
    concurrent_first_requests_each_get_their_own_release,
    large_files_are_deflated_only_if_they_shrink_and_download_whole,
    replies_have_head_etags_and_the_right_lifetimes,
    served_files_are_the_linked_ones_with_absolute_urls,
    a_function_reference_leads_to_one_implementation,
    a_library_keeps_the_form_of_its_imports,
    the_corpus_libraries_publish_and_link,
);

fn with_examples(engine: Engine) -> Registry {
    let registry = Registry::start(engine);
    registry.admin().run(&["publish", &example("")]).ok();
    registry
}

fn one_request_resolves_a_closure(engine: Engine) {
    let registry = with_examples(engine);
    let resolve = |query: &str| registry.get(&format!("/api/v1/resolve?{query}"));
    let packages =
        resolve("profile=com.example.blog:1.0&processor=puccini").is(200).json()["packages"]
            .clone();
    assert_eq!(
        ids(&packages),
        ["com.example.text:1.0", "com.example.blog:1.0", "com.example.text.puccini:1.0"]
    );
    for package in packages.as_array().unwrap() {
        let csar = package::Csar::verify(
            registry.get(package["url"].as_str().unwrap()).is(200).body.into(),
            &Default::default(),
        )
        .unwrap();
        assert_eq!(package["digest"], csar.release.digest.to_string());
        registry
            .get(package["import_url"].as_str().unwrap())
            .is(200)
            .says("tosca_2_0")
            .omits("implementations:");
    }
    let both =
        resolve("profile=com.example.blog&profile=com.example.text:%3E%3D1,%20%3C2").is(200).json();
    assert_eq!(ids(&both["packages"]), ["com.example.text:1.0", "com.example.blog:1.0"]);
    resolve("profile=com.example.text:%5E2").is(404);
    for invalid in ["", "profile=", "profile=a%00b", "profile=a:one", "profile=a&processor=Upper"] {
        resolve(invalid).is(400);
    }
}

fn concurrent_first_requests_each_get_their_own_release(engine: Engine) {
    let mut registry = Registry::start(engine);
    let admin = registry.admin();
    for number in 0..12 {
        let text = format!("tosca_definitions_version: tosca_2_0\nprofile: p{number}:1.0\n");
        admin.write(&format!("tree/{number}/profile.yaml"), text);
    }
    admin.sh("publish tree").ok();
    registry.restart(&[]);
    let read = |number: usize| {
        let answer = registry.get(&format!("/import/portable/p{number}/1.0/profile.yaml"));
        if number < 12 { answer.is(200).says(&format!("p{number}:1.0")) } else { answer.is(404) }
    };
    std::thread::scope(|scope| {
        (0..32).for_each(|turn| drop(scope.spawn(move || read(turn % 16))));
    });
}

fn large_files_are_deflated_only_if_they_shrink_and_download_whole(engine: Engine) {
    let registry = Registry::start(engine);
    let (admin, mut noise) = (registry.admin(), vec![0; 3 << 20]);
    fastrand::Rng::with_seed(1).fill(&mut noise);
    admin.profile("shop", "shop:1.0", "").write("shop/noise.bin", &noise);
    noise[(5 << 19)..].fill(0);
    admin.write("shop/padded.bin", &noise).sh("build shop --out dist").ok();
    admin.sh("publish dist/shop-1.0.csar").ok();

    let csar = registry.get("/packages/shop/1.0.csar").is(200).body;
    assert!(csar == std::fs::read(admin.path("dist/shop-1.0.csar")).unwrap());
    let mut zip = zip::ZipArchive::new(std::io::Cursor::new(csar)).unwrap();
    let methods = ["noise.bin", "padded.bin"].map(|name| zip.by_name(name).unwrap().compression());
    assert_eq!(methods, [zip::CompressionMethod::Stored, zip::CompressionMethod::Deflated]);
}

fn replies_have_head_etags_and_the_right_lifetimes(engine: Engine) {
    let registry = with_examples(engine);
    let linked = "/import/ubicity/com.example.text/1.0/profile.yaml";
    let fixed = [
        "/packages/com.example.text/1.0.csar",
        "/import/ubicity/com.example.text.ubicity/1.0/scripts/page.py",
    ];
    for path in fixed.into_iter().chain([
        linked,
        "/flat/ubicity/com.example.blog/1.0.yaml",
        "/api/v1/resolve?profile=com.example.text",
    ]) {
        let (head, get) =
            (registry.request("HEAD", path, &[], &[]).is(200), registry.get(path).is(200));
        assert_eq!(
            [head.header("etag"), head.header("content-length")],
            [get.header("etag"), &get.body.len().to_string()]
        );
        assert_eq!(
            get.header("cache-control").contains("immutable"),
            fixed.contains(&path),
            "{path}"
        );
        assert!(
            registry
                .request("GET", path, &[("if-none-match", get.header("etag"))], &[])
                .is(304)
                .body
                .is_empty()
        );
    }
    let before = registry.get(linked);
    registry
        .admin()
        .bundle(
            "fixed",
            "com.example.text.ubicity:1.1",
            "ubicity",
            "com.example.text:1.0",
            &["Page"],
        )
        .sh("publish fixed --allow-breaking")
        .ok();
    registry
        .request("GET", linked, &[("if-none-match", before.header("etag"))], &[])
        .is(422)
        .says("Page.Standard.delete");
    for missing in [
        "com.example.text/1.0/none.yaml",
        "com.example.text/2.0/profile.yaml",
        "com.example.text/1.0/..%2F..%2Fx",
        "%00/1.0/profile.yaml",
    ] {
        assert_eq!(
            registry.get(&format!("/import/portable/{missing}")).is(404).header("cache-control"),
            "no-store"
        );
    }
}

fn served_files_are_the_linked_ones_with_absolute_urls(engine: Engine) {
    let registry = with_examples(engine);
    let (user, base) = (registry.visitor(), format!("{}/import/ubicity", registry.url));
    user.sh("link com.example.blog:1.0 --processor ubicity --out tree").ok();
    user.sh("link com.example.blog:1.0 --processor ubicity --layout flat --out flat").ok();
    let data =
        |text: String| tosca::yaml::parse(text, &tosca::Limits::default(), &mut Vec::new()).root;
    let served = |path: &str, folder: &str| {
        let text =
            registry.request("GET", path, &[("host", "evil.example.com")], &[]).is(200).text();
        data(
            text.replace(
                &format!("{base}/com.example.text.ubicity/1.0/scripts/"),
                &format!("{folder}scripts/"),
            )
            .replace(&base, "../.."),
        )
    };
    let blog = "com.example.blog/1.0/profile.yaml";
    assert_eq!(
        served(&format!("/import/ubicity/{blog}"), ""),
        data(user.read(&format!("tree/profiles/{blog}")))
    );
    let text = "com.example.text/1.0/profile.yaml";
    assert_eq!(
        served(&format!("/import/ubicity/{text}"), ""),
        data(user.read(&format!("tree/profiles/{text}")))
    );
    assert_eq!(
        served("/flat/ubicity/com.example.blog/1.0.yaml", "profiles/com.example.text/1.0/"),
        data(user.read("flat/profile.yaml"))
    );
    let scripts = "/import/ubicity/com.example.text.ubicity/1.0/scripts";
    registry.get(scripts).is(404).says("it is a folder");
    registry.get(&format!("{scripts}.py")).is(404).says("its entry is");
    // Our own checker follows the URLs as any compiler would.
    user.write("main.yaml", format!("tosca_definitions_version: tosca_2_0\nimports:\n- {base}/com.example.blog/1.0/profile.yaml\nnode_types:\n  Mine: {{derived_from: Post}}\n"));
    user.sh("check --strict main.yaml").ok();
}

fn a_function_reference_leads_to_one_implementation(engine: Engine) {
    let registry = with_examples(engine);
    let (user, local) = (registry.visitor(), User::new());
    let script =
        package::Digest::of(std::fs::read(example("text-ubicity/scripts/functions.py")).unwrap())
            .to_string();
    let (online, offline) = (
        |reference: &str| user.run(&["which", reference, "--format", "json"]),
        |reference: &str| local.run(&["which", reference, "--format", "json", "-I", &example("")]),
    );
    for which in [&online as &dyn Fn(&str) -> crate::support::Ran, &offline] {
        let found =
            which("ubicity://com.example.text:1.0/clamp(integer,list<integer>)").ok().json();
        let expected = [
            "clamp(integer, list<integer>) -> integer",
            "com.example.text.ubicity:1.0",
            "file",
            "scripts/functions.py",
            &script,
        ];
        assert_eq!(
            ["signature", "bundle", "runtime", "location", "digest"]
                .map(|key| found[key].as_str().unwrap()),
            expected
        );
        assert_eq!(
            which("puccini://slug").ok().json()["reference"],
            "puccini://com.example.text:1.0/slug(string)"
        );
        which("slug")
            .exits(1)
            .says("puccini://com.example.text:1.0/slug(string)")
            .says("ubicity://com.example.text:1.0/slug(string)");
        which("puccini://clamp").exits(1).says("2 candidates");
        assert_eq!(which("concat").ok().json()["reference"], "builtin://concat");
        which("builtin://slug").exits(1).says("no function matches");
        which("slug(").exits(2);
    }
    registry
        .admin()
        .profile("shop", "shop:1.0", &SHOP.replace("total", "concat"))
        .sh("publish shop")
        .ok();
    registry
        .get("/api/v1/which?reference=concat")
        .is(409)
        .says("builtin://concat")
        .says("shop:1.0/concat(float)");
    registry.get("/api/v1/which?reference=shop/concat(float)").is(200).says(r#""bundle":null"#);
}

fn a_library_keeps_the_form_of_its_imports(engine: Engine) {
    let registry = Registry::start(engine);
    let (admin, user) = (registry.admin(), registry.visitor());
    let file = |body: &str| format!("tosca_definitions_version: tosca_simple_yaml_1_0_0\n{body}");
    let entry = "\
repositories:
  shared: {url: 'https://types.example.com/v1/'}
imports:
- plain.yaml
- {file: prefixed.yaml, namespace_prefix: p}
- named: {file: named.yaml}
- short: short.yaml
- far: {file: far.yaml, repository: shared}
node_types:
  my.A: {derived_from: p.Prefixed, interfaces: {Standard: {create: scripts/a.sh}}}
  my.B: {derived_from: 'p:Prefixed', properties: {size: {type: scalar-unit.size, required: no}}}
  my.C: {derived_from: Far}
";
    admin
        .write("lib/main.yaml", file(entry))
        .write("lib/scripts/a.sh", "a")
        .write("mapped/far.yaml", file("node_types:\n  Far: {derived_from: Compute}\n"));
    for (name, own, parent) in [
        ("plain", "Plain", "tosca.nodes.Root"),
        ("prefixed", "Prefixed", "tosca:Compute"),
        ("named", "Named", "Plain"),
        ("short", "Short", "WebServer"),
    ] {
        admin.write(
            &format!("lib/{name}.yaml"),
            file(&format!("node_types:\n  {own}: {{derived_from: '{parent}'}}\n")),
        );
    }
    admin.sh("publish lib --name legacy --version 1.0 --offline --map https://types.example.com/v1=mapped").exits(2);
    admin
        .sh("publish lib --name legacy --version 1.0 --map https://types.example.com/v1=mapped")
        .ok()
        .says("(library)");
    let base = format!("{}/import/portable/legacy/1.0", registry.url);
    let served = registry
        .get(&format!("{base}/main.yaml"))
        .is(200)
        .text()
        .replace('"', "")
        .replace(&base, "BASE");
    let expected = [
        "- BASE/plain.yaml",
        "{file: BASE/prefixed.yaml, namespace_prefix: p}",
        "- named: {file: BASE/named.yaml}",
        "- short: BASE/short.yaml",
        "- far: {file: BASE/embedded/types.example.com/v1/far.yaml}",
        "create: BASE/scripts/a.sh",
        "required: no",
    ];
    expected
        .iter()
        .for_each(|line| assert!(served.contains(line), "`{line}` is not in:\n{served}"));
    for layout in ["tree", "flat", "csars"] {
        user.sh(&format!("link legacy:1.0 --processor portable --layout {layout} --out {layout}"))
            .ok();
        // `named.yaml` leans on its importer's imports, as it did in the sources.
        let warnings = if layout == "flat" { "0 warnings" } else { "1 warning" };
        user.sh(&format!("check --offline {layout}")).ok().says(warnings);
    }
    admin
        .write("vendor.yaml", "tosca_definitions_version: cloudify_dsl_1_3\n")
        .sh("publish vendor.yaml --name v --version 1")
        .exits(1)
        .says("Cloudify");
}

fn the_corpus_libraries_publish_and_link(engine: Engine) {
    let corpus = corpus!("");
    let registry = Registry::start(engine);
    let (admin, user) = (registry.admin(), registry.visitor());
    let libraries = [
        "oasis-simple-1.3",
        "oasis-non-normative-1.3",
        "indigo",
        "etsi-sol001",
        "radon-winery",
        "multilevel/csar_valid_multilevel_imports_validation.zip",
    ];
    for (number, library) in libraries.iter().enumerate() {
        let mut path = format!("{corpus}/v1/{library}");
        if *library == "radon-winery" {
            path = crate::simple_profile::mended_winery_export(&path, &admin);
        }
        let published = admin.run(&[
            "publish",
            &path,
            "--name",
            &format!("library{number}"),
            "--version",
            "1.0",
        ]);
        published.ok();
        for layout in ["tree", "flat"] {
            user.sh(&format!("link library{number}:1.0 --processor portable --layout {layout} --out {layout}{number}")).ok();
            // It leaves a type to its orchestrator, which only a package of several topologies may.
            let is_refused = library.starts_with("multilevel") && layout == "flat";
            user.sh(&format!("check --offline {layout}{number}")).exits(is_refused.into());
        }
    }
    let khutulun = admin
        .run(&["publish", &format!("{corpus}/v2/khutulun"), "--version", "0.1", "--format", "json"])
        .ok()
        .says("warning")
        .json();
    assert_eq!(
        ids(&khutulun["packages"]),
        ["cloud.puccini.khutulun.infra:0.1", "cloud.puccini.khutulun:0.1"]
    );
    admin.run(&["publish", &format!("{corpus}/v2/cna-modeling")]).exits(1).says("import-not-found");
}

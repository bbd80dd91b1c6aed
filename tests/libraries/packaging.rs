//! What a `TOSCA.meta` and an ETSI manifest list survives `build` and `link`, with true hashes.

use super::{META, Texts, VERSION, compile, texts};
use crate::support::compilers::{Compiler, python};
use crate::support::{Ran, User, corpus};

const ENTRY: &str = "Definitions/top.yaml";
const CHART: &str = "Files/chart.yaml";
const LAYOUTS: [(&str, &str); 3] =
    [("tree", "tree"), ("flat", "flat"), ("csars", "csars/top.csar")];

/// By Python's `hashlib`.
fn hash(user: &User, algorithm: &str, text: &str) -> String {
    let script =
        "import hashlib, sys; print(hashlib.new(sys.argv[1], sys.argv[2].encode()).hexdigest())";
    let algorithm = algorithm.to_lowercase().replace('-', "");
    Ran::of(python(user).args(["-S", "-c", script, &algorithm, text])).ok().stdout.trim().to_owned()
}

fn block(user: &User, key: &str, path: &str, algorithm: &str) -> String {
    let hash = hash(user, algorithm, &user.read(&format!("vnf/{path}")));
    format!("\n{key}: {path}\nAlgorithm: {algorithm}\nHash: {hash}\n")
}

/// The entry imports a file from outside the package, so building and linking both rewrite it.
fn write_package(user: &User) {
    let topology = "topology_template:\n  node_templates:\n    host: {type: acme.Host}\n";
    let heading = "TOSCA-Meta-File-Version: 1.1\nCSAR-Version: 1.1\nCreated-By: \"Acme: radio\"\n\
        Entry-Definitions: Definitions/top.yaml\nETSI-Entry-Manifest: vnf.mf\nETSI-Entry-Licenses: Licenses\nX-Ticket: 42\n";
    user.write(
        "hosts.yaml",
        format!("{VERSION}node_types:\n  acme.Host: {{derived_from: tosca.nodes.Compute}}\n"),
    )
    .write(
        "vnf/Definitions/top.yaml",
        format!("{VERSION}imports:\n- data.yaml\n- ../../hosts.yaml\n{topology}"),
    )
    .write(
        "vnf/Definitions/data.yaml",
        format!("{VERSION}data_types:\n  acme.Band: {{derived_from: tosca.datatypes.Root}}\n"),
    )
    .write("vnf/Files/chart.yaml", "kind: Chart\n")
    .write("vnf/Licenses/terms.txt", "Terms\n");
    let blocks = [(CHART, "SHA-256"), (ENTRY, "SHA-512"), ("Definitions/data.yaml", "SHA-384")];
    let blocks: String =
        blocks.map(|(path, algorithm)| block(user, "Name", path, algorithm)).concat();
    user.write(&format!("vnf/{META}"), format!("{heading}{blocks}"));
    let blocks = [ENTRY, META, CHART].map(|path| block(user, "Source", path, "SHA-256")).concat();
    user.write("vnf/vnf.mf", format!("metadata:\n  vnf_product_name: Radio\n{blocks}"));
}

/// Holds each block's file against its hash, and says how many blocks there are.
#[track_caller]
fn verified(user: &User, files: &Texts, listing: &str, folder: &str) -> usize {
    let pattern =
        regex::Regex::new(r"(?:Name|Source): (.+?)\r?\nAlgorithm: (\S+)\r?\nHash: (\w+)").unwrap();
    let blocks: Vec<_> = pattern.captures_iter(&files[&format!("{folder}{listing}")]).collect();
    for block in &blocks {
        let text = files
            .get(&block[1])
            .unwrap_or_else(|| panic!("{} is not in {:?}", &block[1], files.keys()));
        assert_eq!(hash(user, &block[2], text), block[3], "{}", &block[1]);
    }
    blocks.len()
}

#[track_caller]
fn assert_whole(user: &User, output: &str, folder: &str) {
    let files = texts(&user.path(output));
    for line in
        ["TOSCA-Meta-File-Version: 1.1\n", "Created-By: \"Acme: radio\"\n", "X-Ticket: 42\n"]
    {
        assert!(files[META].contains(line), "{output}: {}", files[META]);
    }
    assert!(files[META].contains(&format!("ETSI-Entry-Licenses: {folder}Licenses\n")));
    assert_eq!(files[&format!("{folder}Licenses/terms.txt")], "Terms\n");
    assert_eq!(verified(user, &files, META, ""), 3, "{output}");
    assert!(verified(user, &files, "vnf.mf", folder) >= 3, "{output}");
}

#[test]
fn files_keys_and_blocks_survive_with_true_hashes() {
    let user = User::new();
    write_package(&user);
    user.sh("build vnf --name acme.radio --version 1.0 --out dist").ok();
    assert_whole(&user, "dist/acme.radio-1.0.csar", "");
    assert!(texts(&user.path("dist/acme.radio-1.0.csar"))["vnf.mf"].contains("Source: embedded/"));
    compile(Compiler::XOpera, &user, "dist/acme.radio-1.0.csar").ok();
    for (layout, output) in LAYOUTS {
        user.sh(&format!("link vnf --processor portable --layout {layout} --out {layout}")).ok();
        assert_whole(&user, output, "");
        compile(Compiler::XOpera, &user, output).ok();
    }
    user.sh("link dist/acme.radio-1.0.csar --processor portable --layout flat --out again").ok();
    assert_whole(&user, "again", "");
}

#[test]
fn a_librarys_listing_follows_its_files_into_the_tree() {
    let user = User::new();
    write_package(&user);
    let (old, new) =
        (user.read("vnf/Definitions/top.yaml"), format!("{VERSION}imports:\n- data.yaml\n"));
    let meta = user
        .read(&format!("vnf/{META}"))
        .replace(&hash(&user, "sha512", &old), &hash(&user, "sha512", &new));
    user.write("vnf/Definitions/top.yaml", new).write(&format!("vnf/{META}"), meta);
    user.write(
        "vnf/vnf.mf",
        [ENTRY, META, CHART].map(|path| block(&user, "Source", path, "SHA-256")).concat(),
    );
    user.sh("link vnf --name acme.radio --version 1.0 --processor portable --out tree").ok();
    assert_whole(&user, "tree", "profiles/acme.radio/1.0/");
}

#[test]
fn a_wrong_hash_is_an_error() {
    let user = User::new();
    write_package(&user);
    let refused = |reason: &str| {
        for command in [
            "build vnf --name a --version 1.0 --out out",
            "link vnf --processor portable --out out",
        ] {
            user.sh(command)
                .exits(1)
                .says("wrong-hash")
                .says(reason)
                .says("TOSCA.meta:")
                .says("vnf.mf:");
        }
    };
    user.write("vnf/Files/chart.yaml", "kind: Other\n");
    refused("`Files/chart.yaml` does not have this hash");
    user.write("vnf/Files/chart.yaml", "kind: Chart\r\n");
    refused("only its line ends differ");
    std::fs::remove_file(user.path("vnf/Files/chart.yaml")).unwrap();
    refused("cannot be read: no such file");
    assert!(!user.path("out").exists());
}

#[test]
fn a_listed_file_is_never_left_out_in_silence() {
    let user = User::new();
    write_package(&user);
    user.write("vnf/.gitignore", "Files/\n");
    user.sh("build vnf --name a --version 1.0 --out dist")
        .exits(1)
        .says("is listed, but is never packed");
    user.sh("link vnf --processor portable --out tree").ok();
    assert_whole(&user, "tree", "");
}

#[test]
fn a_meta_file_from_windows_keeps_its_line_ends() {
    let user = User::new();
    write_package(&user);
    let meta = user.read(&format!("vnf/{META}")).replace("SHA-512", "MD5").replace('\n', "\r\n");
    user.write(&format!("vnf/{META}"), format!("\u{feff}{meta}"));
    let signature = "\n-----BEGIN CMS-----\nAAAA\n-----END CMS-----\n";
    user.write("vnf/vnf.mf", block(&user, "Source", ENTRY, "SHA-256") + signature);
    user.sh("link vnf --processor portable --out tree")
        .ok()
        .says("was not checked")
        .says("signature no longer holds");
    let files = texts(&user.path("tree"));
    assert!(
        files[META].starts_with("TOSCA-Meta-File-Version: 1.1\r\n")
            && files["vnf.mf"].ends_with(signature)
    );
    assert_eq!(verified(&user, &files, META, ""), 3);
}

#[test]
fn a_winery_export_keeps_its_meta_file_byte_for_byte() {
    let user = User::new();
    let package = crate::simple_profile::mended_winery_export(&corpus!("v1/radon-winery"), &user);
    user.run(&["link", &package, "--processor", "portable", "--out", "tree"]).ok();
    assert_eq!(
        user.read(&format!("tree/{META}")),
        std::fs::read_to_string(format!("{package}/{META}")).unwrap()
    );
}

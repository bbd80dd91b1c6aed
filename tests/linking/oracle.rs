//! The sources and each layout mean the same: names, values and files.

use std::path::Path;
use std::sync::Arc;

use tosca::{Kind, Program, Unit};

use super::generated;
use super::model::{Profiles, meaning, read_csar, read_folder, unit};
use crate::support::compilers::python;
use crate::support::{Ran, User, corpus};

/// Links with `arguments`, and loads the result.
fn linked(user: &User, arguments: &[&str], layout: &str) -> Program {
    let _ = std::fs::remove_dir_all(user.path(layout));
    let options = ["link", "--offline", "--format", "json", "--layout", layout, "--out", layout];
    let result = user.run(&[&options, arguments].concat()).ok().json();
    let (entry, mut profiles) = (result["entry"].as_str().unwrap(), Profiles::default());
    if layout != "csars" {
        return profiles.load(&unit(read_folder(&user.path(layout)), &entry[layout.len() + 1..]));
    }
    for name in read_folder(&user.path(layout)).0.keys().filter(|name| name.ends_with(".csar")) {
        profiles.add(read_csar(&user.path(layout).join(name)));
    }
    let files = read_csar(&user.path(entry));
    let meta = String::from_utf8(files.0[package::meta::PATH].bytes.to_vec()).unwrap();
    let entry = meta.lines().find_map(|line| line.strip_prefix("Entry-Definitions: ")).unwrap();
    profiles.load(&unit(files, entry))
}

#[track_caller]
fn assert_same(expected: &str, found: &str, what: &str) {
    let (expected, found): (Vec<_>, Vec<_>) = (expected.lines().collect(), found.lines().collect());
    let at = expected.iter().zip(&found).take_while(|(one, other)| one == other).count();
    let near = |lines: &[&str]| lines[at.saturating_sub(4)..lines.len().min(at + 2)].join("\n");
    assert!(
        expected == found,
        "{what} differs from its sources:\n{}\n\n{}",
        near(&expected),
        near(&found)
    );
}

/// Prints each `payload` in the folders' YAML files and archives, as PyYAML reads it.
const PAYLOADS: &str = "
import pathlib, sys, yaml, zipfile
def payloads(node):
    for key, value in node.items() if isinstance(node, dict) else []:
        yield from [repr(value)] if key == 'payload' else payloads(value)
for folders in sys.argv[1:]:
    paths = [path for folder in folders.split() for path in pathlib.Path(folder).rglob('*.*')]
    texts = [path.read_bytes() for path in paths if path.suffix == '.yaml']
    for archive in (zipfile.ZipFile(path) for path in paths if path.suffix == '.csar'):
        texts += [archive.read(name) for name in archive.namelist() if name.endswith('.yaml')]
    print(sorted(found for text in texts for found in payloads(yaml.safe_load(text))))
";

#[test]
fn generated_templates_mean_the_same_in_each_layout() {
    for seed in 0..12 {
        let (user, mut profiles) = (User::new(), Profiles::default());
        generated::write(&user, seed);
        ["lib/one", "lib/two"]
            .into_iter()
            .for_each(|folder| profiles.add(read_folder(&user.path(folder))));
        let source = profiles.load(&unit(read_folder(&user.path("service")), "defs/main.yaml"));
        let expected = meaning(&source, &[], true);
        assert!(expected.contains("definition 5") && expected.contains("sha256:"), "{expected}");
        for layout in ["tree", "csars", "flat"] {
            let arguments = ["service/defs/main.yaml", "-I", "lib", "--processor", "acme"];
            let found = meaning(&linked(&user, &arguments, layout), &[], true);
            assert_same(&expected, &found, &format!("seed {seed}: {layout}"));
        }
        let arguments = ["-c", PAYLOADS, "lib service", "tree", "csars", "flat"];
        let read = Ran::of(python(&user).args(arguments)).ok().stdout;
        let read: Vec<&str> = read.lines().collect();
        assert!(read[0].contains("default"), "{}", read[0]);
        assert_eq!(read, [read[0]; 4], "seed {seed}");
    }
}

/// The definitions that the entry names without a namespace.
fn own_names(program: &Program) -> Vec<(Kind, String)> {
    let own = program.definitions_of(program.root_unit());
    let names = own.map(|id| (id, program.kind(id), program.definition(id).name.to_string()));
    let visible =
        names.filter(|(id, kind, name)| program.resolve(program.root(), *kind, name) == Some(*id));
    visible.map(|(_, kind, name)| (kind, name)).collect()
}

fn assert_layouts_agree(user: &User, profiles: &Profiles, root: &Arc<Unit>, arguments: &[&str]) {
    let source = profiles.load(root);
    let names = own_names(&source);
    for layout in ["tree", "csars", "flat"] {
        let found = meaning(&linked(user, arguments, layout), &names, layout != "flat");
        let expected = meaning(&source, &names, layout != "flat");
        assert_same(&expected, &found, &format!("{}: {layout}", arguments[0]));
    }
}

#[test]
fn the_community_profiles_mean_the_same_in_each_layout() {
    let (user, folder, mut profiles) =
        (User::new(), corpus!("community/profiles"), Profiles::default());
    for entry in
        read_folder(Path::new(&folder)).0.keys().filter(|path| path.ends_with("/profile.yaml"))
    {
        profiles.add(read_folder(Path::new(&folder).join(entry).parent().unwrap()));
    }
    let built = user.run(&[
        "build",
        &folder,
        "--processor",
        "ubicity",
        "--out",
        "dist",
        "--format",
        "json",
    ]);
    let built = crate::support::profiles::ids(&built.json()["packages"]);
    let own: Vec<_> = profiles.0.iter().filter(|(id, _)| built.contains(id)).collect();
    assert_eq!(own.len(), 22);
    for (id, root) in own {
        assert_layouts_agree(&user, &profiles, root, &[id, "-I", "dist", "--processor", "ubicity"]);
    }
}

#[test]
fn the_test_suites_templates_mean_the_same_in_each_layout() {
    let (user, mut compared) = (User::new(), 0);
    for suite in [corpus!("conformance"), corpus!("v1/puccini-examples")] {
        let files = read_folder(Path::new(&suite));
        for path in files.0.keys().filter(|path| path.ends_with(".yaml")) {
            let text = String::from_utf8_lossy(&files.0[path].bytes);
            let full = format!("{suite}/{path}");
            let is_template = text.contains("node_templates")
                && !text.contains("profile:")
                && !text.contains("://");
            if is_template && user.run(&["check", "--offline", &full]).status == 0 {
                let (root, arguments) =
                    (unit(files.clone(), path), [&full, "--processor", "portable"]);
                assert_layouts_agree(&user, &Profiles::default(), &root, &arguments);
                compared += 1;
            }
        }
    }
    assert!(compared > 80, "{compared}");
}

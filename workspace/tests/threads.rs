//! A workspace as a library: one value, shared by threads, that prints nothing.

use std::sync::{Arc, Mutex};

use workspace::{Home, Mode, Options, Reporter, SourceOptions, Sources, Workspace};

#[derive(Default)]
struct Warnings(Mutex<Vec<String>>);

impl Reporter for Warnings {
    fn warning(&self, message: &str) {
        self.0.lock().unwrap().push(message.to_owned());
    }
}

#[test]
fn threads_share_one_build_of_each_package() {
    let folder = tempfile::tempdir().unwrap();
    let (tree, include) = (folder.path().join("tree"), folder.path().join("include"));
    for (name, import) in [("a", "[{profile: b}]"), ("b", "[{profile: c}]"), ("c", "[]")] {
        let text =
            format!("tosca_definitions_version: tosca_2_0\nprofile: {name}:1\nimports: {import}");
        std::fs::create_dir_all(tree.join(name)).unwrap();
        std::fs::write(tree.join(name).join("profile.yaml"), text).unwrap();
    }
    std::fs::create_dir(&include).unwrap();
    std::fs::write(include.join("cut.csar"), "").unwrap();
    let warnings = Arc::new(Warnings::default());
    let options = SourceOptions { paths: vec![tree], include: vec![include], ..Default::default() };
    let sources = Sources::open(options, warnings.clone()).unwrap();
    let options = Options { mode: Mode::Build, offline: true, ..Options::default() };
    let workspace = Workspace::new(sources, options, &Home(folder.path().join("home"))).unwrap();

    let [one, other] = std::thread::scope(|threads| {
        [(); 2]
            .map(|()| threads.spawn(|| workspace.build_all().unwrap()))
            .map(|it| it.join().unwrap())
    });
    let order: Vec<_> = one.iter().filter_map(|(source, _)| source.name()).collect();
    assert_eq!(order, ["c", "b", "a"]);
    for ((_, one), (_, other)) in one.into_iter().zip(other) {
        assert!(Arc::ptr_eq(&one.unwrap(), &other.unwrap()));
    }
    assert_eq!(workspace.sources.included().unwrap().count(), 1);
    assert!(matches!(&warnings.0.lock().unwrap()[..], [only] if only.contains("cut.csar")));
}

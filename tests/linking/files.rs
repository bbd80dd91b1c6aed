//! Which files a link takes, and which it may touch in its output folder.

use std::fs;

use crate::support::profiles::{template, unzip};
use crate::support::{User, example};

#[test]
fn files_that_it_did_not_write_are_never_touched() {
    let user = User::new();
    let link = || {
        user.run(&[
            "link",
            &example("service"),
            "-I",
            &example(""),
            "--processor",
            "ubicity",
            "--out",
            "out",
        ])
    };
    user.write("out/service.yaml", "mine").write("out/notes.txt", "mine");
    link().exits(1).says("service.yaml").says("nothing was written");
    assert_eq!(fs::read_dir(user.path("out")).unwrap().count(), 2);
    fs::remove_file(user.path("out/service.yaml")).unwrap();
    fs::create_dir(user.path("elsewhere")).unwrap();
    std::os::unix::fs::symlink("../elsewhere", user.path("out/profiles")).unwrap();
    link().exits(1);
    fs::remove_file(user.path("out/profiles")).unwrap();
    link().ok();
    link().ok();
    user.write("out/service.yaml", "edited");
    link().exits(1).says("may be your work");
    assert_eq!([user.read("out/service.yaml"), user.read("out/notes.txt")], ["edited", "mine"]);
}

/// A template with one node, which has an artifact for each of `files`.
fn with_artifacts(files: &[&str]) -> String {
    let artifact = |(number, file)| format!("        a{number}: {{type: File, file: {file}}}\n");
    let artifacts: String = files.iter().enumerate().map(artifact).collect();
    template(&format!(
        "artifact_types: {{File: {{}}}}\nnode_types: {{App: {{}}}}\nservice_template:\n  \
         node_templates:\n    app:\n      type: App\n      artifacts:\n{artifacts}"
    ))
}

#[test]
fn a_file_that_was_there_before_is_never_removed() {
    let (user, text) = (User::new(), with_artifacts(&["run.sh"]));
    user.write("app/service.yaml", &text).write("app/run.sh", "true").write("out/run.sh", "true");
    user.sh("link app --processor portable --out app").exits(1).says("folder of the sources");
    user.sh("link app --processor portable --out out").ok();
    user.sh("link app --processor portable --out out --layout csars").ok();
    assert_eq!((user.read("app/service.yaml"), user.read("out/run.sh")), (text, "true".into()));
    assert!(!user.path("out/service.yaml").exists());
}

#[test]
fn a_template_takes_the_artifacts_that_it_names_but_no_key() {
    let user = User::new();
    let named = ["build/app.jar", "heat.env", "../common/books", "../common/run.sh"];
    user.write("app/service.yaml", with_artifacts(&named)).write("app/.gitignore", "build/\n");
    let files = "app/build/app.jar app/build/app.o app/heat.env common/books/site.yml \
                 common/books/.env common/run.sh common/lib.sh";
    for file in files.split(' ') {
        user.write(file, "");
    }
    user.sh("link app --processor portable --out out --layout csars").ok();
    let entries = unzip(&fs::read(user.path("out/service.csar")).unwrap());
    let mut names: Vec<&str> = entries.iter().map(|(name, ..)| &**name).collect();
    names.retain(|name| !name.starts_with("TOSCA-"));
    assert_eq!(
        names,
        [
            "build/app.jar",
            "embedded/parent/common/books/site.yml",
            "embedded/parent/common/lib.sh",
            "embedded/parent/common/run.sh",
            "heat.env",
            "service.yaml"
        ]
    );
    user.sh("key new --out key").ok();
    user.write("app/service.yaml", with_artifacts(&["../key"]));
    user.sh("link app --processor portable --out out").exits(1).says("cannot-pack");
}

#[test]
fn a_template_keeps_the_other_definitions_of_its_folder() {
    let user = User::new();
    user.write("app/service.yaml", with_artifacts(&["run.sh"])).write("app/run.sh", "");
    user.write("app/part.yaml", with_artifacts(&["part.py"])).write("app/part.py", "");
    user.write("app/TOSCA.meta", "Entry-Definitions: service.yaml\nOther-Definitions: part.yaml\n");
    user.sh("link app --processor portable --layout csars --out out").ok();
    user.sh("check out/service.csar").ok().says("2 files: 0 errors, 0 warnings");
}

#[test]
fn another_spelling_in_the_record_removes_nothing() {
    let user = User::new();
    user.write("app/service.yaml", with_artifacts(&["bin/run.sh"])).write("app/bin/run.sh", "");
    user.sh("link app --processor portable --out out").ok();
    let record = user.read("out/.toscapkg-written");
    assert!(record.contains("bin/run.sh"), "{record}");
    user.write("out/.toscapkg-written", record.replace("bin/run.sh", "bin/./run.sh"));
    user.sh("link app --processor portable --out out").ok();
    assert!(user.path("out/bin/run.sh").exists());
}

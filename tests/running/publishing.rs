//! What `publish` runs, and what it refuses.

use super::equipped;
use crate::support::{Engine, Registry, example};

const CONTRACT: &str = "functions:\n  double: {signatures: [{arguments: [integer], result: integer}]}\n  \
    other: {signatures: [{result: integer}]}\n";
const CASES: &str = "functions: {double: [{arguments: [3], result: 6}], other: [{result: 1}]}";

#[test]
fn a_bundle_must_pass_the_cases_of_what_it_binds() {
    let registry = Registry::start(Engine::Sqlite);
    let user = equipped(registry.admin());
    user.contract(CONTRACT, CASES).sh("publish f").ok();
    user.python("p", &["double"], "double = lambda a: a[0] ** 2\n");
    for options in ["--dry-run", ""] {
        user.sh(&format!("publish p {options}")).exits(1).says("double(3): expected 6, got 9");
    }
    user.sh("info acme.f.p:1.0").exits(1);
    user.python("p", &["double"], "double = lambda a: a[0] * 2\n");
    user.sh("publish p").ok().says("acme.f.p:1.0: 1 case passed");
}

#[test]
fn stubs_and_false_plugins_are_refused() {
    let registry = Registry::start(Engine::Sqlite);
    let user = equipped(registry.admin());
    user.contract(CONTRACT, "").sh("publish f").ok();
    user.sh("init p --implements acme.f:1.0 --processor p").ok();
    user.write("p/functions/other.py", "other = lambda a: 1\n");
    user.sh("publish p").exits(1).says("`functions/double.py` has a stub").omits("other.py");

    let released_stub = "#!/bin/sh\necho \"$0 is not written yet\" >&2\nexit 1\n";
    user.binding("old", &["double"], "double.sh").write("old/double.sh", released_stub);
    user.sh("publish old").exits(1).says("`double.sh` has a stub");

    user.sh("init puccini --implements acme.f:1.0 --processor puccini").ok();
    user.sh("publish puccini").exits(1).says("no file `plugin.wasm`");
    for (text, words) in [("(module)", "core module"), ("(component)", "does not export")] {
        user.write("puccini/plugin.wasm", wat::parse_str(text).unwrap())
            .sh("publish puccini")
            .exits(1)
            .says(words);
    }
}

#[test]
fn without_a_runtime_a_bundle_is_published_as_not_tested() {
    let registry = Registry::start(Engine::Sqlite);
    let ran = registry.admin().with("PATH", "/nowhere").run(&["publish", &example("")]).ok();
    ran.says("com.example.text.puccini:1.0 is not tested: `toscapkg-wasm` is not installed")
        .says("com.example.text.ubicity:1.0 is not tested: `python3` is not installed")
        .says("published com.example.text.puccini:1.0")
        .omits("passed");
}

//! The examples that the README starts with.

use crate::support::{User, example};

#[test]
fn they_pass_a_strict_check() {
    User::new()
        .run(&["check", "--strict", &example("")])
        .ok()
        .says("5 files: 0 errors, 0 warnings");
}

#[test]
fn the_wasm_module_is_its_text_source() {
    let compiled = wat::parse_file(example("text-puccini/text.wat")).unwrap();
    assert_eq!(std::fs::read(example("text-puccini/text.wasm")).unwrap(), compiled);
}

#[test]
fn the_service_links_for_either_processor_without_a_registry() {
    let user = User::new();
    for (processor, own, other) in
        [("ubicity", "scripts/functions.py", "text.wasm"), ("puccini", "text.wasm", ".py")]
    {
        user.run(&[
            "link",
            &example("service"),
            "-I",
            &example(""),
            "--processor",
            processor,
            "--out",
            processor,
        ])
        .ok();
        let contract =
            user.read(&format!("{processor}/profiles/com.example.text/1.0/profile.yaml"));
        assert!(contract.contains(own) && !contract.contains(other), "{contract}");
        assert!(user.path(&format!("{processor}/profiles/com.example.text/1.0/{own}")).exists());
        user.sh(&format!("check --strict --offline {processor}")).ok().says("0 errors, 0 warnings");
    }
}

//! `check` and `diff` on real profiles, libraries and services.

mod verdicts;

use serde_json::Value;

use crate::support::{User, corpus};

fn diagnostics(arguments: &[&str]) -> Vec<Value> {
    let ran = User::new().run(&[&["check", "--offline", "--format", "json"], arguments].concat());
    let report = ran.json();
    ran.exits(i32::from(report["errors"] != 0));
    report["diagnostics"].as_array().unwrap().clone()
}

fn errors(arguments: &[&str]) -> Vec<Value> {
    diagnostics(arguments).into_iter().filter(|each| each["severity"] == "error").collect()
}

fn text<'a>(diagnostic: &'a Value, key: &str) -> &'a str {
    diagnostic[key].as_str().unwrap()
}

#[test]
fn one_community_profile_has_a_true_fault() {
    let errors = errors(&[&corpus!("community/profiles")]);
    assert_eq!(errors.len(), 2, "{errors:#?}");
    for error in errors {
        assert!(text(&error, "file").ends_with("technology/kubernetes/profile.yaml"));
        assert_eq!(error["message"], "no data type `core:port`");
        assert_eq!(error["notes"][0], "`core` is community.tosca.core:0.1");
        assert_eq!(error["help"], "did you mean `core:Port`?");
    }
}

#[test]
fn the_community_services_have_no_errors() {
    for service in ["kubernetes_clusters", "microservice", "online_boutique"] {
        let path = corpus!(format!("community/services/{service}/main.yaml"));
        assert_eq!(errors(&[&path, "-I", &corpus!("community/profiles")]), [] as [Value; 0]);
    }
}

#[test]
fn draft_grammar_passes_unless_strict() {
    let path = corpus!("v2/khutulun");
    let found = diagnostics(&[&path]);
    assert!(!found.is_empty() && found.iter().all(|each| each["severity"] == "warning"));
    assert!(!errors(&[&path, "--strict"]).is_empty());
}

#[test]
fn a_file_that_was_never_committed_is_named() {
    let errors = errors(&[&corpus!("v2/cna-modeling")]);
    let import = errors.iter().find(|each| each["code"] == "import-not-found").unwrap();
    assert!(text(import, "message").contains("data_types.yaml"));
    assert_eq!(import["line"], 13);
}

#[test]
fn cyclic_namespaces_end_with_the_types_that_are_missing() {
    let errors = errors(&[&corpus!("v2/redfish-chassis")]);
    let missing = |noun: &str| {
        errors
            .iter()
            .filter(|each| text(each, "message").starts_with(&format!("no {noun} type")))
            .map(|each| each["count"].as_u64().unwrap_or(1))
            .sum::<u64>()
    };
    assert_eq!([missing("node"), missing("data"), missing("capability")], [11, 68, 5]);
}

#[test]
fn libraries_of_1_x_resolve() {
    for library in [
        "oasis-simple-1.3/profile.yaml",
        "oasis-non-normative-1.3",
        "indigo/custom_types.yaml",
        "etsi-sol001",
        "multilevel/csar_valid_multilevel_imports_validation.zip",
    ] {
        assert_eq!(errors(&[&corpus!(format!("v1/{library}"))]), [] as [Value; 0], "{library}");
    }
    // Its template misspells one property twice, and leaves out required ones.
    let faults = errors(&[&corpus!("v1/radon-winery")]);
    let codes = Vec::from_iter(faults.iter().map(|each| text(each, "code")));
    assert_eq!(codes, ["missing-value", "unknown-member", "unknown-member"]);
    let found = diagnostics(&[&corpus!("v1/indigo/custom_types.yaml")]);
    assert_eq!(found.iter().filter(|each| each["code"] == "repeated-key").count(), 1);
}

#[test]
fn a_stray_byte_is_placed() {
    let mut errors = errors(&[&corpus!("v1/onap-sdc/resource-Policy-csar.csar")]);
    errors.retain(|each| each["code"] == "encoding");
    assert_eq!(errors.len(), 1, "{errors:#?}");
    assert!(text(&errors[0], "file").ends_with("Definitions/nodes.yml"));
    assert!(errors[0]["line"].as_u64() > Some(1));
}

#[test]
fn real_changes_get_their_verdicts() {
    for (pair, impact, definition, reason) in [
        ("root-removed", "breaking", "Root", "removed"),
        ("signatures-changed", "breaking", "in_range", "removed"),
        ("types-added", "compatible", "Email", "added"),
    ] {
        let (old, new) =
            (corpus!(format!("history/{pair}/old")), corpus!(format!("history/{pair}/new")));
        let result = User::new()
            .run(&["diff", "--format", "json", &old, &new])
            .exits(i32::from(impact == "breaking"))
            .json();
        assert_eq!(result["impact"], impact, "{pair}");
        let changes = result["changes"].as_array().unwrap();
        assert!(
            changes.iter().any(|each| each["definition"] == definition && each["reason"] == reason),
            "{result:#}"
        );
    }
}

#[test]
fn a_linked_service_passes_in_each_layout() {
    let (service, profiles) =
        (corpus!("community/services/microservice/main.yaml"), corpus!("community/profiles"));
    let user = User::new();
    for layout in ["tree", "flat"] {
        user.run(&[
            "link",
            &service,
            "-I",
            &profiles,
            "--offline",
            "--processor",
            "portable",
            "--layout",
            layout,
            "--out",
            layout,
        ])
        .ok();
        user.run(&["check", "--offline", layout]).ok().says("0 errors");
    }
}

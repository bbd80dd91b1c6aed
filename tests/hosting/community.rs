//! The community's real profiles, on nothing but a file server.

use super::{FOLDER, Site, files};
use crate::support::compilers::Compiler::{RustPuccini, ToscaParser};
use crate::support::profiles::{ids, template};
use crate::support::{Ran, corpus};

#[test]
fn the_corpus_is_published_imported_linked_and_raised() {
    let (profiles, services) = (corpus!("community/profiles"), corpus!("community/services"));
    let site = Site::start();
    for (path, bytes) in files(profiles.as_ref()) {
        site.owner.write(&format!("profiles/{path}"), bytes);
    }
    let publish = || {
        let all = ["profiles", "--processor", "ubicity", "--format", "json"];
        let result = site.publish(&all).exits(1).json();
        // That one has a fault of its own.
        let failed = result["failed"].as_array().unwrap();
        assert!(failed.len() == 1 && failed[0].to_string().contains("core:Port"), "{failed:?}");
        result["packages"].clone()
    };
    assert!(ids(&publish()).contains(&"org.wordpress.ubicity:1.0".to_owned()));
    let library = corpus!("v1/oasis-non-normative-1.3");
    site.publish(&[&library, "--name", "oasis", "--version", "1.3"]).ok();

    let user = site.visitor();
    for path in ["import/portable/oasis/1.3/profile.yaml", "flat/portable/oasis/1.3.yaml"] {
        let service = format!(
            "tosca_definitions_version: tosca_simple_yaml_1_3\nimports:\n- {}/{path}\n\
             topology_template:\n  node_templates:\n    box: {{type: tosca.nodes.Compute}}\n    \
             web: {{type: tosca.nodes.WebServer.Apache, requirements: [host: box]}}\n",
            site.url
        );
        user.write("good.yaml", &service).write("bad.yaml", service.replace("Apache", "Absent"));
        Ran::of(&mut ToscaParser.command(&user, "good.yaml")).ok().says("web");
        Ran::of(&mut ToscaParser.command(&user, "bad.yaml")).exits(1).says("Absent");
    }
    let derived = template(&format!(
        "imports:\n- {{url: '{}/flat/portable/community.tosca.core/0.1.yaml', namespace: core}}\n\
         data_types:\n  Mine: {{derived_from: 'core:Port'}}\n",
        site.url
    ));
    user.write("good.yaml", &derived).write("bad.yaml", derived.replace("Port", "Absent"));
    Ran::of(&mut RustPuccini.command(&user, "good.yaml")).ok();
    Ran::of(&mut RustPuccini.command(&user, "bad.yaml")).exits(1).says("Absent");

    let service = format!("{services}/online_boutique/main.yaml");
    user.run(&["link", &service, "--processor", "portable", "--out", "boutique"]).ok();
    user.sh("link org.wordpress --processor ubicity --out wordpress").ok();
    assert!(site.owner.path(FOLDER).join("profiles/org.wordpress/1.0/index.html").exists());

    let bump =
        format!("bump profiles/community --within profiles --version 0.2 --registry {FOLDER}");
    site.owner.sh(&bump).ok();
    let mut raised = ids(&publish());
    raised.retain(|id| id.starts_with("community.tosca.") && !id.contains(".ubicity:"));
    assert!(raised.len() == 8 && raised.iter().all(|id| id.ends_with(":0.2")), "{raised:?}");
    user.sh("info community.tosca.core").ok().says("0.2, 0.1");
    user.sh("link community.tosca.abstract.platform:0.2 --processor portable --out raised").ok();
}

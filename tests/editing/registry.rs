//! Profiles that come over the network, which the server never waits for.

use std::net::TcpListener;

use serde_json::{Value, json};

use super::completion::labels;
use super::editor::{Editor, path_of};
use super::navigation::places;
use super::{SHOP, service};
use crate::support::mock::Mock;
use crate::support::{Engine, Registry, User};

const IMPORT: &str = "tosca_definitions_version: tosca_2_0\nimports:\n- ";

#[test]
fn a_published_profile_is_downloaded_browsed_and_then_used_offline() {
    let mut registry = Registry::start(Engine::Sqlite);
    let publisher = registry.publisher("shop", "--prefix com.example");
    for version in ["1.0", "1.1"] {
        publisher
            .write("profile.yaml", SHOP.replace(":1.0", &format!(":{version}")))
            .sh("publish .")
            .ok();
    }
    let user = registry.visitor();
    let mut editor = Editor::start(&user);
    // A slow registry's names come in a later answer.
    for (typed, expected) in
        [("com.ex", "com.example.shop:1.1"), ("com.example.shop:", "com.example.shop:1.0")]
    {
        let text = format!("{IMPORT}profile: {typed}‸\n");
        let mut answers = (0..2000).map(|_| {
            std::thread::sleep(std::time::Duration::from_millis(20));
            labels(&editor.ask("completion", "other.yaml", &text))
        });
        assert!(answers.any(|found| found.contains(expected)));
    }
    let text = service("").replace("shop:Web", "shop:W‸eb");
    editor.set("service.yaml", &text);
    editor.wait_for("service.yaml", &[]);
    let hover = editor.ask("hover", "service.yaml", &text)["contents"]["value"].take();
    let page = "/profiles/com.example.shop/1.0/node_types/Web";
    assert!(hover.as_str().unwrap().contains(&format!("({}{page})", registry.url)), "{hover}");
    assert_eq!(registry.get(page).status, 200);

    let found = editor.ask("definition", "service.yaml", &text);
    assert_eq!(places(&found), ["profile.yaml:34 Web"]);
    let copy = path_of(&found[0]["uri"]);
    assert!(copy.metadata().unwrap().permissions().readonly());
    let within = std::fs::read_to_string(&copy).unwrap().replace("type: Address", "type: Add‸ress");
    assert_eq!(
        places(&editor.ask("definition", copy.to_str().unwrap(), &within)),
        ["profile.yaml:8 Address"]
    );
    let mut at = editor.set("service.yaml", &text);
    at["newName"] = json!("Site");
    let refusal = editor.try_request("textDocument/rename", at)["error"]["message"].take();
    assert_eq!(refusal, "`Web` is defined in com.example.shop:1.0, outside this workspace");
    editor.finish(&user);

    registry.kill();
    for arguments in [&[][..], &["--offline"]] {
        let mut editor = Editor::start_in(&user, &user.path(""), arguments);
        assert_eq!(editor.check("service.yaml", &service("")), [] as [Value; 0]);
        let names = editor.ask("completion", "other.yaml", &format!("{IMPORT}profile: ‸\n"));
        assert_eq!(labels(&names), "com.example.shop:1.0");
        editor.finish(&user);
    }
}

#[test]
fn a_registry_that_never_answers_holds_up_nothing() {
    let silent = TcpListener::bind("127.0.0.1:0").unwrap();
    let user =
        User::new().with("TOSCAPKG_REGISTRY", &format!("http://{}", silent.local_addr().unwrap()));
    let mut editor = Editor::start(&user);
    editor.set("service.yaml", &service(""));
    let _held = silent.accept().unwrap();
    let found = editor.check("service.yaml", &service("      colour: red\n"));
    assert_eq!((&found[0]["severity"], &found[1]["code"]), (&json!(3), &json!("unknown-key")));
    assert_eq!(
        labels(&editor.ask("completion", "other.yaml", &format!("{IMPORT}profile: co‸\n"))),
        ""
    );
    editor.finish(&user);
}

#[test]
fn a_url_is_fetched_once_its_file_is_saved() {
    let types = "tosca_definitions_version: tosca_2_0\nnode_types:\n  Far: {}\n";
    let (host, user) = (Mock::files(vec![("/types.yaml", types.to_owned())]), User::new());
    let mut editor = Editor::start(&user);
    let text = |file: &str| {
        format!("{IMPORT}{}/{file}\nnode_types:\n  Near: {{derived_from: F‸ar}}\n", host.url)
    };
    editor.check("a.yaml", "tosca_definitions_version: tosca_2_0\n");
    assert_eq!(editor.check("a.yaml", &text("typ"))[0]["severity"], 3);
    editor.check("a.yaml", &text("types.yaml"));
    editor.tell("didSave", "a.yaml");
    editor.wait_for("a.yaml", &[]);
    assert_eq!(
        places(&editor.ask("definition", "a.yaml", &text("types.yaml"))),
        ["types.yaml:3 Far"]
    );
    editor.check("a.yaml", &text("gone.yaml"));
    editor.tell("didSave", "a.yaml");
    let found = editor.wait("a.yaml", |it| it["diagnostics"][0]["severity"] == 1);
    assert!(found[0]["message"].as_str().unwrap().contains("404"), "{found:?}");
    assert!(host.requests.lock().unwrap().iter().all(|head| !head.contains("/typ ")));
    editor.finish(&user);
}

#[test]
fn a_static_registry_gives_profiles_and_links_to_its_files() {
    let user = User::new();
    user.write("shop/profile.yaml", SHOP).write("app/service.yaml", service("")).sh("key new").ok();
    user.sh("publish shop --to hosted --public-url https://example.com/tosca").ok();
    let mut editor = Editor::start_in(&user, &user.path("app"), &["--registry", "hosted"]);
    let text = service("").replace("shop:Web", "shop:W‸eb");
    editor.set("service.yaml", &text);
    editor.wait_for("service.yaml", &[]);
    let hover = editor.ask("hover", "service.yaml", &text)["contents"]["value"].take();
    let link = hover.as_str().unwrap().split("[Documentation](").nth(1).unwrap();
    assert!(path_of(&json!(link.split(')').next())).is_file(), "{hover}");
    editor.finish(&user);
}

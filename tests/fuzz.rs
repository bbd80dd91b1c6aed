//! Nothing that the command reads from others makes it panic: a static index, a runner's replies, a baseline.

use std::fs;

use package::Digest;
use package::keys::SigningKey;
use serde_json::{Value, json};

use crate::support::fuzzing::{edit_json, edit_json_text, rounds, with_input};
use crate::support::profiles::SHOP;
use crate::support::{Ran, User};

#[track_caller]
fn assert_ends_well(ran: Ran) {
    assert!((0..=3).contains(&ran.status) && !ran.stderr.contains("panicked"), "{ran:#?}");
}

const SUMS: &str = "\
data_types:
  Size: {derived_from: scalar, data_type: float, units: {B: 1, kB: 1000}}
  Record:
    properties:
      size: {type: Size}
      at: {type: timestamp}
      release: {type: version}
      raw: {type: bytes}
      ratios: {type: list, entry_schema: float}
      counts: {type: map, key_schema: string, entry_schema: integer}
functions:
  record:
    signatures:
    - {arguments: [integer], result: Record}
";

/// Answers the call with the argument N from the file `replies/N`.
const RUNNER: &str = r#"while read -r line; do n=${line##*[}; cat "replies/${n%%]*}"; done"#;

#[test]
fn edited_replies_of_a_runner_are_judged() {
    let record = json!({
        "size": "2 kB", "at": "2024-05-01T12:30:00Z", "release": "1.10", "raw": "AAE=",
        "ratios": [1.5, {"$float": "inf"}], "counts": {"a": 1},
    });
    let expected = record.to_string().replace(r#"{"$float":"inf"}"#, ".inf");
    let seeds =
        [json!({"result": record}), json!({"id": 1, "error": "no", "more": {"fault": "no"}})];
    for mut random in rounds(1) {
        let (user, mut cases) = (User::new(), "functions:\n  record:\n".to_owned());
        for number in 0..200 {
            let seed = &seeds[usize::from(number % 10 == 9)];
            let reply =
                if number == 0 { seed.to_string() } else { edit_json_text(seed, &mut random) };
            user.write(&format!("replies/{number}"), reply + "\n");
            cases += &format!("  - {{arguments: [{number}], result: {expected}}}\n");
        }
        user.profile("sums", "sums:1.0", SUMS).write("sums/toscapkg-tests.yaml", cases);
        let ran = user.run(&[
            "test",
            "sums",
            "--processor",
            "acme",
            "--runner",
            RUNNER,
            "--format",
            "json",
        ]);
        let results = ran.exits(1).json()["contracts"][0]["results"].take();
        assert_eq!(
            (results.as_array().unwrap().len(), &results[0]["status"]),
            (200, &json!("passed"))
        );
    }
}

#[test]
fn edited_baselines_are_read_or_refused() {
    let user = User::new();
    user.profile("shop", "shop:1.0", "node_types: {A: {derived_from: B, colour: red}}\n");
    user.profile("torn", "torn:1.0", "node_types: [\n");
    user.sh("check shop torn --baseline known.json --update-baseline").ok();
    let sound: Value = serde_json::from_str(&user.read("known.json")).unwrap();
    for mut random in rounds(30) {
        let text = edit_json_text(&sound, &mut random);
        let option = random.choice(["", "--update-baseline"]).unwrap();
        let ran = user
            .write("known.json", &text)
            .sh(&format!("check shop torn --baseline known.json {option}"));
        with_input(&text, || assert_ends_well(ran));
    }
}

const INDEX_READERS: &str = "\
link mall --processor acme --out out
info shop
info shop.acme:1.0
search store
which total
show mall/Shop
pull shop --out out
mirror --to out
yank shop:1.0 --to public
publish next --to public";

/// The index has its owner's signature, so the edits reach what lies behind that.
#[test]
fn edited_indexes_are_read_or_refused() {
    let (owner, key) = (User::new(), SigningKey::generate().unwrap());
    let secret = key.export(None).unwrap();
    let owner = owner.with("TOSCAPKG_KEY", &secret);
    let mall = "imports: [{profile: 'shop:1.0'}]\nnode_types: {Shop: {derived_from: Store}}\n";
    owner.profile("shop", "shop:1.0", SHOP).profile("mall", "mall:1.0", mall);
    owner.bundle("code", "shop.acme:1.0", "acme", "shop:1.0", &["Store"]);
    owner.sh("publish shop mall code --to public --public-url https://tosca.example.com").ok();
    let mut sound: Value = serde_json::from_str(&owner.read("public/index.json")).unwrap();
    sound.as_object_mut().unwrap().remove("signature");
    let name = |digest: &str| format!("public/index/{}.txt", &digest["sha256:".len()..][..32]);
    let part = owner.read(&name(sound["parts"][0]["digest"].as_str().unwrap()));
    for (round, mut random) in rounds(40).enumerate() {
        let user = User::new().with("TOSCAPKG_KEY", &secret).with("TOSCAPKG_REGISTRY", "public");
        for archive in
            ["shop", "mall", "shop.acme"].map(|it| format!("public/packages/{it}/1.0.csar"))
        {
            user.write(&archive, fs::read(owner.path(&archive)).unwrap());
        }
        // The first round changes nothing, to show that the signature holds.
        let mut edit =
            |row: &str| match row.split_once('\t').filter(|_| round > 0 && random.u8(..4) == 0) {
                Some((key, json)) => {
                    format!(
                        "{key}\t{}\n",
                        edit_json_text(&serde_json::from_str(json).unwrap(), &mut random)
                    )
                }
                None => format!("{row}\n"),
            };
        let (rows, mut root) = (String::from_iter(part.lines().map(&mut edit)), sound.clone());
        let digest = Digest::of(&rows).to_string();
        root["parts"] = json!([{"from": "", "size": rows.len(), "digest": digest}]);
        if round % 4 == 3 {
            root = edit_json(&root, &mut random);
        }
        let signed = root.to_string().replacen('{', "", 1);
        let signature = json!(key.sign("toscapkg-index", signed.as_bytes()).unwrap());
        user.write("public/index.json", format!("{{\"signature\": {signature},\n{signed}"));
        user.write(&name(&digest), &rows).profile("next", "shop:1.1", SHOP);
        let ran = user.sh(INDEX_READERS.lines().cycle().nth(round + round / 20).unwrap());
        let ran = if round == 0 { ran.ok() } else { ran };
        with_input(&format!("{signed}\n{rows}"), || assert_ends_well(ran));
    }
}

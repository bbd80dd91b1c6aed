//! The flat layout writes tolerated forms as standard ones, and values are judged as before.

use crate::support::User;
use crate::support::profiles::template;

const TOLERATED: &str = "
data_types:
  Labels:
    properties:
      team: {type: string, required: False}
  Meta:
    properties:
      name: {type: string, required: false}
      labels: {type: Labels, required: false}
interface_types:
  Configure:
    operations: {join: {}}
relationship_types:
  Uses:
    interfaces:
      Configure:
        type: Configure
        join: {inputs: {peer: {$get_attribute: [TARGET, address]}}}
node_types:
  Box:
    properties:
      disk: {type: scalar-unit.size, default: 2 gb, constraints: [{greater_or_equal: 1 GiB}]}
      ports: {type: range, default: [1, 9], constraints: [{in_range: [1, 100]}]}
      copies: {type: integer, default: 1, validation: {$in_range: [$value, [1, 3]]}}
      meta: {type: Meta, required: false}
  Named:
    derived_from: Box
    properties:
      meta: {properties: {name: {required: true}}}
  Owned:
    derived_from: Named
    properties:
      meta: {type: Meta, properties: {labels: {properties: {team: {required: true}}}}}
";

fn flatten(body: &str) -> User {
    let user = User::new();
    user.profile("shop", "shop:1.0", body);
    user.sh("link shop --processor portable --layout flat --out flat").ok();
    user
}

#[test]
fn a_flat_file_passes_a_strict_check_and_refuses_the_same_values() {
    let user = flatten(TOLERATED);
    user.sh("check --strict shop").exits(1);
    user.sh("check --strict flat").ok().says("0 errors, 1 warning");
    for (properties, fault) in [
        ("disk: 1024 MiB, ports: [2, 100], copies: 3, meta: {name: a, labels: {team: b}}", None),
        ("disk: 1000 MB", Some("failed-validation")),
        ("ports: [2, 101]", Some("failed-validation")),
        ("copies: 4", Some("failed-validation")),
        ("meta: {labels: {team: b}}", Some("missing-value")),
        ("meta: {name: a, labels: {}}", Some("missing-value")),
    ] {
        let node = format!("{{box: {{type: Owned, properties: {{{properties}}}}}}}");
        let body =
            format!("imports: [flat/profile.yaml]\nservice_template:\n  node_templates: {node}\n");
        let ran = user.write("service.yaml", template(&body)).sh("check service.yaml");
        match fault {
            Some(code) => ran.exits(1).says(code),
            None => ran.ok(),
        };
    }
}

#[test]
fn a_form_stays_where_the_standard_one_would_be_an_error() {
    // Only the types of 1.x may leave out the space.
    let user = flatten(&TOLERATED.replace("2 gb", "2GB"));
    user.sh("check flat").ok().says("`scalar-unit.size` is TOSCA 1.x").omits("draft-form");
}

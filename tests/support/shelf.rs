//! Small profiles for the tests of pages and search.

use super::{Engine, Registry, User};

pub const BASE: &str = r#"tosca_definitions_version: tosca_2_0
profile: org.farm.base:1.0
description: What every farm has.
data_types:
  Acres:
    derived_from: integer
    validation: {$greater_than: [$value, 0]}
capability_types:
  Shelter: {}
relationship_types:
  Within:
    metadata: {relationship_kind: CONTAINMENT}
node_types:
  Building:
    description: Anything with a roof.
    properties:
      area: {type: Acres, description: The ground that it covers.}
      colour: {type: string, default: red}
    capabilities:
      shelter: Shelter
  Animal:
    requirements:
      - home: {capability: Shelter, relationship: Within, count_range: [1, 1]}
  Windmill:
    derived_from: Building
functions:
  weigh:
    signatures:
      - {arguments: [string], result: float}
      - {arguments: [integer], result: float}
"#;

pub const DAIRY: &str = r#"tosca_definitions_version: tosca_2_0
profile: org.farm.dairy:1.0
imports:
  - {profile: "org.farm.base:1.0", namespace: base}
relationship_types:
  StalledIn: {derived_from: "base:Within"}
node_types:
  MilkingParlour:
    description: Where cows are milked twice a day.
    derived_from: base:Building
    properties:
      colour: {default: white}
      stalls: {type: integer}
"#;

/// A service that can substitute for an `Animal`.
pub const HERD: &str = r#"tosca_definitions_version: tosca_2_0
imports: [{profile: "org.farm.base:1.0"}]
service_template:
  inputs:
    size: {type: Acres, description: How large the barn is.}
  substitution_mappings: {node_type: Animal}
  node_templates:
    barn: {type: Building, properties: {area: {$get_input: size}}}
    cow: {type: Animal, requirements: [{home: barn}]}
  outputs:
    paint: {value: {$get_property: [barn, colour]}}
"#;

const SCALES: &str = r#"tosca_definitions_version: tosca_2_0
profile: org.farm.base.tractor:1.0
metadata: {toscapkg.processor: tractor}
imports:
  - profile: org.farm.base:1.0
implementations:
  functions:
    weigh:
      signatures:
        (string): {implementation: "builtin://weigh"}
"#;

/// `farm/`: two versions of a base, a profile that builds on the first, and an incomplete bundle.
pub fn write_farm(user: &User) {
    let second = BASE.replace("base:1.0", "base:2.0").replace("  Windmill:", "  Silo:");
    for (folder, text) in
        [("base", BASE), ("base-2", &second), ("dairy", DAIRY), ("scales", SCALES)]
    {
        user.write(&format!("farm/{folder}/profile.yaml"), text);
    }
}

/// Names that are awkward in a URL, in a file system or in HTML.
pub const ODD_NAMES: [&str; 9] =
    ["Größe", "a/b", "..", "Case", "case", "x.y:z", "50% <b>off</b>?", "Twin", "Twin~2"];

/// `odd/`: a profile that tries to run a script from every place that a publisher controls.
pub fn write_odd(user: &User) {
    const ATTEMPT: &str = "<script>window.ran = 1</script><img src=x onerror='window.ran = 1'>";
    let types = ODD_NAMES.map(|name| {
        format!("  {name:?}:\n    description: {ATTEMPT:?}\n    properties:\n      {ATTEMPT:?}: {{type: string, default: {ATTEMPT:?}}}\n")
    });
    let header = "tosca_definitions_version: tosca_2_0\n";
    let imports = "imports: [{url: other.yaml, namespace: other}]";
    let readme = format!(
        "# Odd\n\n{ATTEMPT}\n\n[run](javascript:window.ran=1) [up](#odd) [gone](#nowhere) [lost](lost.md) [page](page.html)\n\n\
         ![own](logo.svg) ![dot](images/dot%20one.png) ![badge](https://example.com/badge.png)\n\n\
         <img src=\"https://example.com/pixel.png\"><iframe src=\"page.html\"></iframe>\n\n\
         <p style=\"position: fixed\" id=\"content\" class=\"notice\">styled</p>\n\n```mermaid\ngraph TD\n  A --> B\n```\n"
    );
    user.write("odd/TOSCA.meta", "CSAR-Version: 2.0\nCreated-By: tests\nEntry-Definitions: profile.yaml\n")
        .write(
            "odd/profile.yaml",
            format!("{header}profile: org.odd:1.0\ndescription: {ATTEMPT:?}\n{imports}\nnode_types:\n{}", types.concat()),
        )
        .write("odd/other.yaml", format!("{header}node_types:\n  Twin: {{description: The other twin.}}\n"))
        .write("odd/README.md", readme)
        .write("odd/page.html", ATTEMPT)
        .write("odd/images/dot one.png", b"\x89PNG\r\n\x1a\n\0")
        .write(
            "odd/logo.svg",
            r#"<svg xmlns="http://www.w3.org/2000/svg" width="9" height="9"><script>window.ran = 1</script></svg>"#,
        );
}

/// No markup of [`write_odd`] is live in `html`.
#[track_caller]
pub fn assert_inert(html: &str) {
    let live =
        regex::Regex::new(r#"<script>|<iframe|<b>|<[^>]* (onerror|style)=|="javascript:"#).unwrap();
    assert!(live.find(html).is_none(), "{:?} in {html}", live.find(html));
}

/// A registry that holds [`write_farm`], and its admin.
pub fn farm_registry(engine: Engine) -> (Registry, User) {
    let registry = Registry::start(engine);
    let admin = registry.admin();
    write_farm(&admin);
    admin.sh("publish farm").ok();
    (registry, admin)
}

//! No page grows much faster than the profile that it documents, and each has a portable name.

use std::path::Path;

use crate::support::User;
use crate::support::crawl::crawl_folder;

/// The path and size of each file under `folder`.
fn sizes(folder: &Path) -> Vec<(String, u64)> {
    let of_entry = |entry: std::io::Result<std::fs::DirEntry>| {
        let path = entry.unwrap().path();
        if path.is_dir() {
            sizes(&path)
        } else {
            vec![(path.display().to_string(), path.metadata().unwrap().len())]
        }
    };
    std::fs::read_dir(folder).unwrap().flat_map(of_entry).collect()
}

/// The bytes of the largest page, and of all.
fn documented(user: &User) -> (u64, u64) {
    user.sh("doc big --out site").ok();
    let sizes: Vec<u64> = sizes(&user.path("site")).into_iter().map(|(_, size)| size).collect();
    (*sizes.iter().max().unwrap(), sizes.iter().sum())
}

fn numbered(count: usize, line: impl Fn(usize) -> String) -> String {
    (0..count).map(line).collect()
}

#[test]
fn a_long_name_is_not_repeated_for_each_member_and_heir() {
    let (user, name) = (User::new(), "N".repeat(10_000));
    let properties = numbered(700, |at| format!("      p{at}: {{type: string}}\n"));
    let heirs = numbered(700, |at| format!("  T{at}: {{derived_from: Short}}\n"));
    let body = format!(
        "node_types:\n  ? {name}\n  :\n    properties:\n{properties}  Short: {{derived_from: {name}}}\n{heirs}"
    );
    let (largest, all) = documented(user.profile("big", "big:1.0", &body));
    assert!(largest < 2 << 20 && all < 160 << 20, "{largest}, {all}");
    assert!(user.read("site/profiles/big/1.0/node_types/T9.html").contains("no room here"));
}

#[test]
fn values_schemas_and_source_lines_stop_at_a_size() {
    let user = User::new();
    let body = format!(
        "description: '{}'\ndata_types:\n  Wide:\n    metadata: {{list: {}{}{}}}\n",
        "\"".repeat(3 << 20),
        "[".repeat(100),
        "1,".repeat(200_000),
        "]".repeat(100)
    );
    let (largest, _) = documented(user.profile("big", "big:1.0", &body));
    assert!(largest < 4 << 20, "{largest}");
}

#[test]
fn a_readme_is_never_multiplied() {
    let open = numbered(2000, |at| format!("<b title={at}>"));
    let readmes = [
        format!("x {open}\n\n{}", "a\n\n".repeat(8000)),
        format!("x <a title='{}'>\n\n{}", "t".repeat(200_000), "a\n\n".repeat(8000)),
        "![](big.svg)".repeat(5000),
        "[a](profile.yaml) ".repeat(50_000),
        format!("```yaml\n[{}]\n```\n", "1,".repeat(400_000)),
    ];
    for readme in readmes {
        let user = User::new();
        user.profile("big", "big:1.0", "").write("big/big.svg", "<svg/>".repeat(50_000));
        let (largest, _) = documented(user.write("big/README.md", &readme));
        assert!(largest < 8 << 20, "{largest} for {}", &readme[..40]);
    }
}

#[test]
fn windows_can_create_every_file() {
    let user = User::new();
    let names = ["CON", "aux.Server", "'a:b?'", "end.", "com1", "Lpt9.x"];
    let types: String = names.iter().map(|name| format!("  {name}: {{}}\n")).collect();
    user.profile("big", "nul.tools:1.0", &format!("node_types:\n{types}"));
    user.write(&format!("big/{}.txt", "n".repeat(250)), "").sh("doc big --out site").ok();
    let pages = crawl_folder(&user.path("site"));
    assert_eq!(pages.keys().filter(|url| url.path().contains("/node_types/")).count(), names.len());
    let forbidden =
        regex::Regex::new(r#"(?i)/(con|prn|aux|nul|com\d|lpt\d)(\.|/|$)|[<>:"|?*]|[. ](/|$)"#)
            .unwrap();
    for (path, _) in sizes(&user.path("site")) {
        assert!(!forbidden.is_match(&path), "{path}");
    }
}

#[test]
fn a_snippet_stops_trying_values_against_a_huge_clause() {
    let (user, values) = (User::new(), numbered(20_000, |at| format!("v{at}, ")));
    let properties = numbered(100, |at| format!("p{at}: {{type: Pick}}, "));
    let body = format!(
        "data_types:\n  Pick:\n    derived_from: string\n    \
         validation: {{$valid_values: [$value, [{values}]]}}\n\
         node_types: {{Many: {{properties: {{{properties}}}}}}}\n"
    );
    documented(user.profile("big", "big:1.0", &body));
    let page = user.read("site/profiles/big/1.0/node_types/Many.html");
    assert_eq!(page.matches("$get_input").count(), 99);
}

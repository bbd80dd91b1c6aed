//! READMEs read as they do on GitHub.

use crate::support::User;
use crate::support::crawl::{assert_shows, crawl_folder};

const README: &str = "\
---
title: Front
---
# Shop

The <title> element names a page. Bare: https://example.com/a_b_(c). A note.[^One]

> [!WARNING]
> Mind the step.

- [x] done
- [ ] open

| Left | Middle |
| :--- | :----: |
| a    | b      |

<a name=\"Old\"></a>[old](#old) [setup](docs/guide.md#set-up) [lost](docs/guide.md#lost) [scripts](scripts/)
[core](../core/README.md) [manual](manual.pdf)

![remote](https://example.com/a.png) <img src=\"https://example.com/b.png\" alt=\"badge\"> ![gone](gone.png)
![inline](data:image/gif;base64,R0lGODlhAQABAAAAACw=)

[^One]: The footnote.
";

fn documented(readme: &str) -> (User, String) {
    let user = User::new();
    user.profile("all/core", "org.core:1.0", "").profile("all/shop", "org.shop:1.0", "");
    user.write("all/shop/README.md", readme)
        .write("all/shop/docs/guide.md", "# Guide\n\n## Set up\n");
    user.write("all/shop/scripts/notes.txt", "").write("all/shop/manual.pdf", b"%PDF\0");
    user.sh("doc all --out site").ok();
    crawl_folder(&user.path("site"));
    let page = user.read("site/profiles/org.shop/1.0/index.html");
    (user, page)
}

#[test]
fn githubs_markdown_is_understood() {
    let (user, page) = documented(README);
    assert_shows(
        &page,
        &[
            "title: Front",
            "The &lt;title&gt; element names a page.",
            "Warning Mind the step.",
            "remote badge gone",
        ],
    );
    for markup in [
        "href=\"https://example.com/a_b_(c)\"",
        "href=\"#readme-fn-one\"",
        "href=\"#readme-old\"",
        "<blockquote class=\"markdown-alert-warning\">",
        "<td align=\"center\">",
        "checked=\"\"",
        "source/docs/guide.md.html#readme-set-up\"",
        "source/docs/guide.md.html\" rel=\"nofollow noreferrer\">lost",
        "files.html\" rel=\"nofollow noreferrer\">scripts",
        "org.core/1.0/index.html\" rel=\"nofollow noreferrer\">core",
        "src=\"data:image/gif",
    ] {
        assert!(page.contains(markup), "no {markup} in {page}");
    }
    assert_eq!(page.split_once("<article").unwrap().1.matches("<img").count(), 1);
    assert_eq!(user.read("site/profiles/org.shop/1.0/raw/manual.pdf"), "%PDF\0");
}

#[test]
fn a_tag_in_prose_is_text_and_no_image_is_left_empty() {
    let (_, page) = documented(
        "The <details> and <table> elements, <b>one</b> <s> and list<string>.\n\n\
         <details><summary>More</summary>\n\nText\n\n</details>\n\n\
         <img src=https://example.com/a.png alt=bare> <img alt=\"<i>\" src = \"gone.png\">\n\
         <img alt=\" src=\" src=\"//example.com/b.png\">\n",
    );
    let text = "The &lt;details&gt; and &lt;table&gt; elements, <b>one</b> &lt;s&gt; and list&lt;string&gt;.";
    for markup in [text, "<details><summary>More", "bare &lt;i&gt;"] {
        assert!(page.contains(markup), "no {markup} in {page}");
    }
    assert!(!page.split_once("<article").unwrap().1.contains("<img"), "{page}");
}

#[test]
fn addresses_without_a_scheme_and_lines_are_linked() {
    let (_, page) = documented(
        "# Top\n\n(www.example.com/a), me@example.com. Not www. or tool@1.2 or git@example.com:a/b.\n\n\
         [lines](profile.yaml#L1-L2) [top](#user-content-top)\n",
    );
    let article = page.split_once("<article").unwrap().1.split_once("</article").unwrap().0;
    let links = article.split("href=\"").skip(1).map(|rest| rest.split_once('"').unwrap().0);
    let links = Vec::from_iter(links);
    assert_eq!(links.len(), 4, "{links:?}");
    assert_eq!(links[..2], ["http://www.example.com/a", "mailto:me@example.com"]);
    assert!(links[2].ends_with("profile.yaml.html#L1") && links[3] == "#readme-top", "{links:?}");
}

#[test]
fn a_long_table_is_a_table_and_a_longer_one_says_why_not() {
    let row = "| <a name=\"input\"></a> `name` | <code>one</code><br><b>two</b> | [docs](https://example.com) |\n";
    let raw = "<tr><td><code>name</code></td><td>one</td><td><b>two</b></td></tr>\n";
    let head = "# Shop\n\n| A | B | C |\n|---|---|---|\n";
    for table in
        [format!("{head}{}", row.repeat(700)), format!("<table>\n{}</table>", raw.repeat(700))]
    {
        assert_eq!(documented(&table).1.matches("<b>two</b>").count(), 700);
    }
    let (_, page) = documented(&format!("{head}{}", row.repeat(5000)));
    assert!(page.contains("id=\"readme-shop\"") && page.contains("too long to format whole"));
}

#[test]
fn no_file_name_stops_the_site() {
    let user = User::new();
    user.profile("odd", "org.odd:1.0", "node_types: {_Hidden: {}}");
    for path in [
        &"n".repeat(254),
        &format!("{}/a", "é".repeat(127)),
        "notes",
        "notes.html/a",
        "_draft/.keep",
    ] {
        user.write(&format!("odd/{path}"), "");
    }
    user.sh("doc odd --out site").ok();
    let pages = crawl_folder(&user.path("site"));
    assert!(pages.keys().filter(|url| url.path().contains("/source/")).count() >= 6);
    let root = url::Url::from_directory_path(user.path("site")).unwrap();
    let mut paths = pages.keys().map(|url| root.make_relative(url).unwrap());
    assert_eq!(paths.find(|path| path.contains("/_") || path.contains("/.")), None);
}

#[test]
fn mermaid_is_drawn_or_says_that_it_is_not() {
    let block = |source: &str| format!("```mermaid\n{source}\n```\n\n");
    let drawn = [
        "classDiagram\n  Root <|-- Größe",
        "erDiagram\n  A ||--o{ B : has\n  A { string id }",
        "%%{init: {}}%%\ngraph TD\n  A --> B",
    ];
    let large: String = (0..100).map(|number| format!("\n  N{number} --> M{number}")).collect();
    let others = ["nonsense", "packet-beta\n  0-4000000000: all", &format!("graph TD{large}")];
    let (user, page) = documented(&String::from_iter(drawn.into_iter().chain(others).map(block)));
    assert_eq!(page.matches("src=\"data:image/svg+xml,").count(), drawn.len());
    assert_eq!(page.matches("could not be drawn").count(), others.len());
    assert!(page.contains(&tosca::path::url_encode(">Größe<")));
    assert!(!user.home().join(".cache/mmdr").exists());
}

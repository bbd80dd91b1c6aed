//! A publisher's text as HTML: descriptions, READMEs, values and source files.

pub mod markdown;
pub mod prose;
pub mod source;
pub mod value;

use tosca::yaml::{Node, ScalarKind};

/// The class that colours a scalar.
fn scalar_class(node: &Node, is_key: bool) -> &'static str {
    match node.scalar_kind() {
        Some(ScalarKind::String) if node.text().is_some_and(|text| text.starts_with('$')) => "call",
        _ if is_key => "key",
        Some(ScalarKind::String) => "",
        _ => "literal",
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use crate::html::Html;

    const LINES: &str =
        r#"((  |- )?(a|é|\$f|"<b>"|\*x)(: | |:)(&x 1|\[a, é\]|\||\*x|'#'|<i>|)( # <é>)?\n){0,6}z"#;

    fn without_tags(html: Html) -> String {
        html.into_string().split('<').map(|part| part.rsplit('>').next().unwrap_or(part)).collect()
    }

    #[test]
    fn an_address_is_linked_whole_or_not_at_all() {
        let links = |text| {
            let html = super::prose::prose(text).into_string();
            Vec::from_iter(
                html.split("href=\"")
                    .skip(1)
                    .filter_map(|rest| Some(rest.split_once('"')?.0.to_owned())),
            )
        };
        assert_eq!(
            links("See (https://a.org/wiki/Set_(type)), then."),
            ["https://a.org/wiki/Set_(type)"]
        );
        assert_eq!(
            links("[docs](https://a.org/x?y[0]=1) or https://b.org."),
            ["https://a.org/x?y[0]=1", "https://b.org"]
        );
        assert_eq!(links("At https://a.org/x you find more."), ["https://a.org/x"]);
        for wrapped in [
            "https://a.org/con\ntrollers/pod#spec",
            "https://a.org/api- conventions",
            "https://a.org/x#sta\ntus",
        ] {
            assert_eq!(links(wrapped), [""; 0], "{wrapped}");
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig {
            rng_seed: RngSeed::Fixed(5),
            failure_persistence: None,
            ..ProptestConfig::default()
        })]

        #[test]
        fn colouring_keeps_the_text(text in LINES) {
            let expected = Html::escaped(&text).into_string();
            prop_assert_eq!(without_tags(super::source::yaml(&text)), expected);
        }

        #[test]
        fn prose_keeps_the_text(text in r#"a(https://|[<>"'(). é&-]|b){0,12}z"#) {
            let expected = Html::escaped(&text).into_string();
            prop_assert_eq!(without_tags(super::prose::prose(&text)), expected);
        }
    }
}

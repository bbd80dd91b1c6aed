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

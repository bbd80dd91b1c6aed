//! The functions of com.example.text, as a Floria plugin.

use floria_plugin_sdk::data::Expression;
use floria_plugin_sdk::{DispatchResult, impl_dispatcher};

impl_dispatcher!("text", arguments, _call_site, {
    "slug" => slug(&arguments),
    "clamp" => clamp(&arguments),
});

fn slug(arguments: &[Expression]) -> DispatchResult {
    let [Expression::Text(text)] = arguments else { return Err("slug takes one string".into()) };
    let words = text.split(|letter: char| !letter.is_ascii_alphanumeric());
    let words: Vec<&str> = words.filter(|word| !word.is_empty()).collect();
    if words.is_empty() {
        return Err("the text has no letter or digit".into());
    }
    Ok(Some(words.join("-").to_ascii_lowercase().into()))
}

fn clamp(arguments: &[Expression]) -> DispatchResult {
    let [value, Expression::List(range)] = arguments else {
        return Err("clamp takes a number and a list".into());
    };
    let [least, most] = &range.list().inner[..] else {
        return Err("a range has two ends".into());
    };
    let numbers = [value, least, most];
    if let [Some(value), Some(least), Some(most)] = numbers.map(integer) {
        return nearest(value, least, most);
    }
    match numbers.map(float) {
        [Some(value), Some(least), Some(most)] => nearest(value, least, most),
        _ => Err("clamp takes only numbers".into()),
    }
}

fn nearest<T: PartialOrd + Into<Expression>>(value: T, least: T, most: T) -> DispatchResult {
    if least > most {
        return Err("the range's ends are out of order".into());
    }
    let raised = if value < least { least } else { value };
    Ok(Some(if raised > most { most } else { raised }.into()))
}

/// Floria has two kinds of integer, and either may stand for TOSCA's.
fn integer(expression: &Expression) -> Option<i64> {
    match expression {
        Expression::Integer(whole) => Some(*whole),
        Expression::UnsignedInteger(whole) => i64::try_from(*whole).ok(),
        _ => None,
    }
}

fn float(expression: &Expression) -> Option<f64> {
    match expression {
        Expression::Float(number) => Some(*number),
        other => integer(other).map(|whole| whole as f64),
    }
}

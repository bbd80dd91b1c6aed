//! Simpler values to try in place of one that shows a fault.

use tosca::yaml::{self, Entry, Node, ScalarKind};

use crate::protocol::float_node;

/// The most places in one string or collection at which a change is tried.
const MOST_PLACES: usize = 32;

/// The simplest come first. None is `node` itself, and no chain of them goes on for ever.
pub fn simpler(node: &Node) -> Vec<Node> {
    match &node.value {
        yaml::Value::Scalar(ScalarKind::String, text) => {
            let letters: Vec<char> = text.chars().collect();
            let plain = |letter: &char| Vec::from_iter((*letter != 'a').then_some('a'));
            let texts = variants(&letters, plain).into_iter().map(String::from_iter);
            texts.map(|text| Node::string(&text)).collect()
        }
        yaml::Value::Scalar(ScalarKind::Boolean, _) if node.as_bool() == Some(true) => {
            vec![Node::plain("false")]
        }
        yaml::Value::Scalar(ScalarKind::Integer, _) => {
            let whole = node.as_integer().unwrap_or(0);
            towards_zero(whole).map(|each| Node::plain(&each.to_string())).collect()
        }
        yaml::Value::Scalar(ScalarKind::Float, _) => {
            let number = node.as_number().unwrap_or(0.0);
            // The cast saturates, so an infinity leads to the largest integer.
            let whole = number as i64;
            let wholes = towards_zero(whole).chain([whole]).map(|each| each as f64);
            wholes
                .filter(|each| number.is_nan() || each.abs() < number.abs())
                .map(float_node)
                .collect()
        }
        yaml::Value::Scalar(..) => Vec::new(),
        yaml::Value::List(items) => variants(items, simpler).into_iter().map(Node::list).collect(),
        yaml::Value::Map(entries) => {
            let with_simpler_value = |entry: &Entry| {
                let values = simpler(&entry.value).into_iter();
                values.map(|value| Entry { key: entry.key.clone(), value }).collect()
            };
            variants(entries, with_simpler_value).into_iter().map(Node::map).collect()
        }
    }
}

/// 0, then half of `whole`, then three quarters, and so on up to its neighbour.
fn towards_zero(whole: i64) -> impl Iterator<Item = i64> {
    let steps = std::iter::successors(Some(whole), |step| Some(step / 2));
    steps.take_while(|step| *step != 0).map(move |step| whole - step)
}

/// `parts` with some left out, and then with one made simpler.
fn variants<T: Clone>(parts: &[T], simpler: impl Fn(&T) -> Vec<T>) -> Vec<Vec<T>> {
    let mut all = Vec::new();
    let sizes = std::iter::successors(Some(parts.len()), |size| Some(size / 2));
    for size in sizes.take_while(|size| *size > 0) {
        for start in (0..parts.len()).step_by(size).take(MOST_PLACES) {
            all.push([&parts[..start], &parts[parts.len().min(start + size)..]].concat());
        }
    }
    for (at, part) in parts.iter().enumerate().take(MOST_PLACES) {
        all.extend(
            simpler(part).into_iter().map(|new| [&parts[..at], &[new], &parts[at + 1..]].concat()),
        );
    }
    all
}

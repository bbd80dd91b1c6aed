//! Long lists, a page at a time.

use askama::Template;

use crate::html::Html;

#[derive(Template)]
#[template(path = "parts/pager.html")]
struct Pager {
    number: usize,
    previous: Option<String>,
    next: Option<String>,
    /// Each with its link, and whether numbers are left out before it.
    near: Vec<(usize, String, bool)>,
}

pub fn page_count(items: usize, size: usize) -> usize {
    items.div_ceil(size).max(1)
}

/// The items of page `number`, if there is such a page.
pub fn slice<T>(items: &[T], size: usize, number: usize) -> Option<&[T]> {
    items.chunks(size).nth(number.checked_sub(1)?).or((number == 1).then_some(items))
}

/// Links from page `number` to its neighbours, and to the first and the `last`.
pub fn pager(number: usize, last: usize, href: impl Fn(usize) -> String) -> Html {
    if last <= 1 {
        return Html::default();
    }
    let (low, high) = (number.saturating_sub(2).max(1), (number + 2).min(last));
    let mut numbers: Vec<usize> = [1].into_iter().chain(low..=high).chain([last]).collect();
    numbers.dedup();
    let follows_gap = |each: usize| each > 1 && !numbers.contains(&(each - 1));
    Html::of(&Pager {
        number,
        previous: (number > 1).then(|| href(number - 1)),
        next: (number < last).then(|| href(number + 1)),
        near: numbers.iter().map(|each| (*each, href(*each), follows_gap(*each))).collect(),
    })
}

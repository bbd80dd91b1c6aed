//! Makes strings that a regular expression matches.

use fastrand::Rng;
use regex_syntax::hir::{Class, Hir, HirKind};

const LONGEST: usize = 2_000;

/// Anchors are passed over, so the string is only likely to match. `spread` is the most extra repeats.
pub fn sample(pattern: &Hir, spread: u32, random: &mut Rng) -> String {
    let (mut text, mut steps) = (String::new(), 10 * LONGEST);
    append(pattern, spread, random, &mut text, &mut steps);
    text
}

fn append(pattern: &Hir, spread: u32, random: &mut Rng, text: &mut String, steps: &mut usize) {
    if text.len() > LONGEST || *steps == 0 {
        return;
    }
    *steps -= 1;
    match pattern.kind() {
        HirKind::Empty | HirKind::Look(_) => {}
        HirKind::Literal(literal) => text.push_str(&String::from_utf8_lossy(&literal.0)),
        HirKind::Class(Class::Unicode(class)) => {
            // `\d` and `\w` have hundreds of ranges outside ASCII, which their authors seldom mean.
            let ascii = class.ranges().iter().filter(|range| range.start().is_ascii());
            let range = random.choice(Vec::from_iter(ascii)).or(class.ranges().first());
            text.extend(range.map(|range| {
                let start = range.start().max(' ').min(range.end());
                random.char(start..=range.end().min('~').max(start))
            }));
        }
        HirKind::Class(Class::Bytes(class)) => {
            text.extend(random.choice(class.ranges()).map(|range| char::from(range.start())));
        }
        HirKind::Repetition(repeat) => {
            let most = repeat.max.unwrap_or(u32::MAX).min(repeat.min.saturating_add(spread));
            for _ in 0..random.u32(repeat.min..=most).min(LONGEST as u32) {
                append(&repeat.sub, spread, random, text, steps);
            }
        }
        HirKind::Capture(group) => append(&group.sub, spread, random, text, steps),
        HirKind::Concat(parts) => {
            parts.iter().for_each(|part| append(part, spread, random, text, steps));
        }
        HirKind::Alternation(choices) => {
            if let Some(choice) = random.choice(choices) {
                append(choice, spread, random, text, steps);
            }
        }
    }
}

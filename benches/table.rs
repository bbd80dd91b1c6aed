//! The table of figures. Each row is printed as soon as it is measured.

use std::fmt;

#[derive(Clone, Copy)]
pub enum Figure {
    Seconds(f64),
    PerSecond(f64),
    Mebibytes(f64),
    RoundTrips(usize),
}

/// A bound on the ratio of our figure to the other.
#[derive(Clone, Copy)]
pub enum Target {
    /// At least this many times as fast.
    Faster(f64),
    /// At most this many times as much.
    Within(f64),
}

impl Figure {
    fn value(self) -> f64 {
        match self {
            Self::Seconds(value) | Self::PerSecond(value) | Self::Mebibytes(value) => value,
            Self::RoundTrips(count) => count as f64,
        }
    }
}

impl fmt::Display for Figure {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Seconds(seconds) if *seconds < 0.01 => write!(out, "{:.2} ms", seconds * 1e3),
            Self::Seconds(seconds) => write!(out, "{:.1} ms", seconds * 1e3),
            Self::PerSecond(rate) => write!(out, "{rate:.0}/s"),
            Self::Mebibytes(size) => write!(out, "{size:.1} MiB"),
            Self::RoundTrips(count) => write!(out, "{count} in sequence"),
        }
    }
}

pub fn print_heading() {
    println!("| Work | toscapkg | Peer | Ratio | Target | Met |");
    println!("| --- | ---: | --- | ---: | --- | --- |");
}

pub fn compare(work: &str, ours: Figure, (peer, theirs): (&str, Figure), target: Target) {
    let share = ours.value() / theirs.value();
    let (ratio, target, is_met) = match target {
        Target::Faster(least) => {
            let speed = if matches!(ours, Figure::Seconds(_)) { share.recip() } else { share };
            (format!("{speed:.2}x as fast"), format!("at least {least}x"), speed >= least)
        }
        Target::Within(most) => {
            (format!("{share:.2}x as much"), format!("at most {most}x"), share <= most)
        }
    };
    println!("| {work} | {ours} | {peer}: {theirs} | {ratio} | {target} | {} |", verdict(is_met));
}

/// For a target that has no peer.
pub fn limit(work: &str, ours: Figure, most: Figure) {
    let verdict = verdict(ours.value() <= most.value());
    println!("| {work} | {ours} | | | at most {most} | {verdict} |");
}

/// As [`limit`], for a rate.
pub fn floor(work: &str, ours: Figure, least: Figure) {
    let verdict = verdict(ours.value() >= least.value());
    println!("| {work} | {ours} | | | at least {least} | {verdict} |");
}

fn verdict(is_met: bool) -> &'static str {
    if is_met { "yes" } else { "**no**" }
}

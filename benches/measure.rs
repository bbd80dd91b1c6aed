//! Times and memory of whole processes.

use std::process::{Command, Stdio};
use std::time::Instant;

use crate::support::Ran;

pub fn seconds(work: impl FnOnce()) -> f64 {
    let start = Instant::now();
    work();
    start.elapsed().as_secs_f64()
}

pub fn quantile(mut samples: Vec<f64>, share: f64) -> f64 {
    samples.sort_by(f64::total_cmp);
    samples[((samples.len() - 1) as f64 * share).round() as usize]
}

pub fn median(samples: impl IntoIterator<Item = f64>) -> f64 {
    quantile(samples.into_iter().collect(), 0.5)
}

/// The median time of each contender. They take turns, after one round that warms the file cache.
/// Each gets the round's number, and gives the seconds that count.
pub fn race<const N: usize>(rounds: usize, contenders: [&dyn Fn(usize) -> f64; N]) -> [f64; N] {
    let times: Vec<[f64; N]> = (0..=rounds).map(|round| contenders.map(|run| run(round))).collect();
    std::array::from_fn(|index| median(times[1..].iter().map(|round| round[index])))
}

/// The seconds that a command takes. It must succeed.
pub fn process(mut command: Command) -> f64 {
    seconds(|| drop(Ran::of(command.stdout(Stdio::null())).ok()))
}

/// In MiB.
pub fn peak_memory(command: &Command) -> f64 {
    let mut timed = Command::new("/usr/bin/time");
    timed.args(["-f", "%M"]).arg(command.get_program()).args(command.get_args());
    timed.env_clear().envs(command.get_envs().filter_map(|(name, value)| Some((name, value?))));
    let report = Ran::of(timed.current_dir(command.get_current_dir().unwrap())).ok().stderr;
    report.lines().last().unwrap().parse::<f64>().unwrap() / 1024.0
}

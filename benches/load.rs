//! HTTP clients that keep their connections, and fail on any refusal.

use std::process::Command;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::{Duration, Instant};

use futures_util::StreamExt;
use http_body_util::BodyExt;
use hyper_util::client::legacy::Client;
use hyper_util::rt::TokioExecutor;
use ureq::Agent;
use ureq::http::Request;

use crate::measure::{quantile, seconds};
use crate::support::Ran;

/// Distribution serves a manifest only to those who accept its type.
pub const MANIFEST_TYPE: &str = "application/vnd.oci.image.manifest.v1+json";
const CONNECTIONS: usize = 32;

pub fn agent() -> Agent {
    let config = Agent::config_builder().proxy(None).http_status_as_error(false);
    config.timeout_global(Some(Duration::from_secs(300))).build().new_agent()
}

/// The body of a reply, which must be a success.
pub fn body(url: &str, reply: Result<ureq::http::Response<ureq::Body>, ureq::Error>) -> Vec<u8> {
    let mut reply = reply.unwrap_or_else(|error| panic!("{url}: {error}"));
    let body = reply.body_mut().with_config().limit(1 << 30).read_to_vec().unwrap();
    assert!(reply.status().is_success(), "{url}: {}", String::from_utf8_lossy(&body));
    body
}

pub fn get(agent: &Agent, url: &str) -> Vec<u8> {
    body(url, agent.get(url).header("accept", MANIFEST_TYPE).call())
}

/// The reply's bytes in gzip, which it must come in.
pub fn get_gzipped(url: &str) -> Vec<u8> {
    let reply = agent().get(url).header("accept-encoding", "gzip").call().unwrap();
    assert!(reply.headers().contains_key("content-encoding"), "{url} is not compressed");
    body(url, Ok(reply))
}

/// Does `work` once for each number below `count`, on several connections. Gives the rate.
pub fn spread(count: usize, connections: usize, work: impl Fn(&Agent, usize) + Sync) -> f64 {
    let next = AtomicUsize::new(0);
    let worker = || {
        let agent = agent();
        let numbers = std::iter::repeat_with(|| next.fetch_add(1, Ordering::Relaxed));
        numbers.take_while(|number| *number < count).for_each(|number| work(&agent, number));
    };
    let all =
        || std::thread::scope(|scope| (0..connections).for_each(|_| drop(scope.spawn(worker))));
    count as f64 / seconds(all)
}

/// Gets each URL once, and gives the rate. One thread does it all, to leave the cores to the server.
pub fn get_all(urls: &[String]) -> f64 {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
    let client = Client::builder(TokioExecutor::new()).build_http();
    let get = async |url: &String| {
        let request = Request::get(url).header("accept", MANIFEST_TYPE).body(String::new());
        let reply = client.request(request.unwrap()).await.unwrap();
        assert!(reply.status().is_success(), "{url}: {}", reply.status());
        reply.into_body().collect().await.unwrap();
    };
    let all = futures_util::stream::iter(urls).for_each_concurrent(CONNECTIONS, get);
    urls.len() as f64 / seconds(|| runtime.block_on(all))
}

/// Requests a second, for one URL in one `encoding`.
pub fn wrk(url: &str, encoding: &str, seconds: usize) -> f64 {
    let mut command = Command::new("wrk");
    command.args(["-t1", &format!("-c{CONNECTIONS}"), &format!("-d{seconds}s")]);
    command.args(["-H", &format!("Accept-Encoding: {encoding}")]);
    command.args(["-H", &format!("Accept: {MANIFEST_TYPE}"), url]);
    let report = Ran::of(&mut command).ok().omits("Non-2xx").omits("Socket errors").stdout;
    let rate = report.lines().find_map(|line| line.strip_prefix("Requests/sec:"));
    rate.unwrap().trim().parse().unwrap()
}

/// The p99 of reads that are due every 2 ms while `work` runs. A stall counts for each read that it delays.
pub fn p99_during(url: &str, work: impl FnOnce() + Send) -> f64 {
    let agent = agent();
    get(&agent, url);
    std::thread::scope(|scope| {
        let (work, mut due, mut times) = (scope.spawn(work), Instant::now(), Vec::new());
        let mut ended = None;
        while times.is_empty() || ended.is_none_or(|ended| due < ended) {
            let early = due.saturating_duration_since(Instant::now());
            std::thread::sleep(early);
            // Oversleeping is not the server's doing.
            let start = if early.is_zero() { due } else { Instant::now() };
            get(&agent, url);
            times.push(start.elapsed().as_secs_f64());
            due += Duration::from_millis(2);
            ended = ended.or(work.is_finished().then(Instant::now));
        }
        quantile(times, 0.99)
    })
}

//! What `/metrics` reports.

use std::time::Duration;

use axum::http::StatusCode;
use prometheus_client::metrics::counter::Counter;
use prometheus_client::metrics::family::Family;
use prometheus_client::metrics::gauge::Gauge;
use prometheus_client::metrics::histogram::{Histogram, exponential_buckets};
use prometheus_client::registry::Registry;

/// The group of routes that a request is counted and logged under.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Label {
    Resolve,
    Packages,
    Import,
    Flat,
    Profiles,
    Account,
    Keys,
    Api,
    Pages,
    Probes,
    Metrics,
}

impl Label {
    const NAMES: [&str; 11] = [
        "resolve", "packages", "import", "flat", "profiles", "account", "keys", "api", "pages",
        "probes", "metrics",
    ];

    pub fn name(self) -> &'static str {
        Self::NAMES[self as usize]
    }
}

const STATUS_CLASSES: [&str; 4] = ["2xx", "3xx", "4xx", "5xx"];

pub struct Metrics {
    registry: Registry,
    /// By label. Looked up once, so that counting a request takes no lock on a table.
    requests: Vec<([Counter; STATUS_CLASSES.len()], Histogram)>,
    pub cache_hits: Counter,
    pub published: Counter,
    reserved: Gauge,
}

impl Metrics {
    pub fn new() -> Self {
        let counts: Family<[(&str, &str); 2], Counter> = Family::default();
        let durations = Family::<[(&str, &str); 1], Histogram>::new_with_constructor(|| {
            Histogram::new(exponential_buckets(0.0001, 4.0, 10))
        });
        let of_label = |name: &'static str| {
            let counters = STATUS_CLASSES
                .map(|class| counts.get_or_create_owned(&[("route", name), ("status", class)]));
            (counters, durations.get_or_create_owned(&[("route", name)]))
        };
        let requests = Label::NAMES.into_iter().map(of_label).collect();
        let (mut registry, cache_hits, published) =
            (Registry::with_prefix("toscapkg"), Counter::default(), Counter::default());
        registry.register("http_requests", "Requests answered", counts);
        registry.register("http_request_duration_seconds", "Time until a reply's head", durations);
        registry.register(
            "cache_hits",
            "Requests answered from the reply cache",
            cache_hits.clone(),
        );
        registry.register(
            "releases_published",
            "Releases that this server stored",
            published.clone(),
        );
        let reserved = Gauge::default();
        registry.register("memory_reserved_bytes", "The budget's share in use", reserved.clone());
        Self { registry, requests, cache_hits, published, reserved }
    }

    pub fn record(&self, label: Label, status: StatusCode, took: Duration) {
        let (counters, durations) = &self.requests[label as usize];
        counters[usize::from(status.as_u16() / 100).clamp(2, 5) - 2].inc();
        durations.observe(took.as_secs_f64());
    }

    pub fn render(&self, reserved_bytes: u64) -> String {
        self.reserved.set(reserved_bytes as i64);
        let mut text = String::new();
        prometheus_client::encoding::text::encode(&mut text, &self.registry).ok();
        text
    }
}

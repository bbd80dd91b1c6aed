//! What `/metrics` reports.

use std::time::Duration;

use axum::http::StatusCode;
use prometheus_client::metrics::counter::Counter;
use prometheus_client::metrics::family::Family;
use prometheus_client::metrics::histogram::{Histogram, exponential_buckets};
use prometheus_client::registry::Registry;

use crate::http::Area;

const STATUS_CLASSES: [&str; 4] = ["2xx", "3xx", "4xx", "5xx"];

pub struct Metrics {
    registry: Registry,
    /// By area. Looked up once, so that counting a request takes no lock on a table.
    requests: Vec<([Counter; STATUS_CLASSES.len()], Histogram)>,
    pub cache_hits: Counter,
    pub published: Counter,
}

impl Metrics {
    pub fn new() -> Self {
        let counts: Family<[(&str, &str); 2], Counter> = Family::default();
        let durations = Family::<[(&str, &str); 1], Histogram>::new_with_constructor(|| {
            Histogram::new(exponential_buckets(0.0001, 4.0, 10))
        });
        let of_area = |area: Area| {
            let counters = STATUS_CLASSES.map(|class| {
                counts.get_or_create_owned(&[("route", area.name()), ("status", class)])
            });
            (counters, durations.get_or_create_owned(&[("route", area.name())]))
        };
        let requests = Area::ALL.into_iter().map(of_area).collect();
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
        Self { registry, requests, cache_hits, published }
    }

    pub fn record(&self, area: Area, status: StatusCode, took: Duration) {
        let (counters, durations) = &self.requests[area as usize];
        counters[usize::from(status.as_u16() / 100).clamp(2, 5) - 2].inc();
        durations.observe(took.as_secs_f64());
    }

    pub fn render(&self) -> String {
        let mut text = String::new();
        prometheus_client::encoding::text::encode(&mut text, &self.registry).ok();
        text
    }
}

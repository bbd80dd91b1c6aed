//! Functions that are web services. Each request of the protocol is the body of one POST.

use std::time::Instant;

use serde_json::Value as Json;
use tosca::bind::Runtime;
use url::Url;
use workspace::NoReply;

use super::process::{too_much_output, too_slow};
use super::{Limits, Settings};
use crate::protocol::{Address, read_reply, write_request};
use crate::{Obstacle, Outcome, Remedy};

pub fn url_of(runtime: Runtime, location: &str, settings: &Settings) -> Result<Url, Outcome> {
    if settings.offline {
        let reason = "it is a web service, and `--offline` is given";
        return Err(Obstacle::new(Remedy::Environment, reason).into());
    }
    let url = match (runtime, &settings.fission_router) {
        (Runtime::Fission, Some(router)) => {
            let function = location.split_once("://").unwrap_or_default().1;
            // Fission's router has no route that spells out the default namespace.
            let function = function.strip_prefix("default/").unwrap_or(function);
            format!("{}/fission-function/{function}", router.as_str().trim_end_matches('/'))
        }
        (Runtime::Fission, None) => {
            let obstacle = Obstacle::new(Remedy::Environment, "no Fission router is known");
            return Err(obstacle.hint("set TOSCAPKG_FISSION_ROUTER to the router's URL").into());
        }
        _ => location.to_owned(),
    };
    url.parse().map_err(|error| Outcome::Fault(format!("`{location}` gives no URL: {error}")))
}

pub struct Service {
    url: Url,
    limits: Limits,
    calls: u64,
    has_answered: bool,
    /// Once it is found to be out of reach, it is not asked again.
    outage: Option<Obstacle>,
}

impl Service {
    pub fn new(url: Url, limits: Limits) -> Self {
        Self { url, limits, calls: 0, has_answered: false, outage: None }
    }

    pub fn call(&mut self, address: &Address, arguments: &[Json]) -> Outcome {
        if let Some(outage) = &self.outage {
            return outage.clone().into();
        }
        self.calls += 1;
        let (mut body, start) = (Vec::new(), Instant::now());
        write_request(&mut body, self.calls, address, arguments);
        let largest = Limits::OUTPUT as u64;
        match workspace::post_json(self.url.clone(), body, largest, self.limits.time) {
            Ok((status, body)) => {
                self.has_answered = true;
                // A service may send its error with any status, but a result only with a good one.
                match (read_reply(&body, self.calls), status) {
                    (reply, 200..300) => reply.unwrap_or_else(Outcome::Fault),
                    (Ok(outcome), _) if !matches!(outcome, Outcome::Result(_)) => outcome,
                    _ => Outcome::Fault(format!("the service answered with the status {status}")),
                }
            }
            Err(NoReply::TooLarge) => too_much_output(),
            Err(_) if start.elapsed() >= self.limits.time => too_slow(self.limits.time),
            Err(no_reply) => {
                let origin = self.url.origin().ascii_serialization();
                let error = no_reply.explain(&origin, "check that the service is running");
                if self.has_answered {
                    return Outcome::Fault(error.message.clone());
                }
                let outage = Obstacle::new(Remedy::Environment, &error.message);
                self.outage.insert(Obstacle { hint: error.hint.clone(), ..outage }).clone().into()
            }
        }
    }
}

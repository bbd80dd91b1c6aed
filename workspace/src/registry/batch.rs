//! Sends many requests to a server in few round trips.
//!
//! Whatever a batch leaves unsettled is sent alone, so each request ends as it would have without batches.

use bytes::Bytes;
use package::ReleaseId;
use package::batch::{self, AnswerHead, LARGEST_PART, MOST_REQUESTS, RequestHead};
use package::tested::SignedResults;
use reqwest::{Method, StatusCode};
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::api::{self, Answer, LARGEST_JSON, NoAnswer};
use super::client::{archive_path, release_path};
use super::{Client, refusals};
use crate::Result;
use crate::http::NoReply;

/// An older server has no batches, and a proxy may refuse them. One failure may be chance.
const MOST_FAILURES: usize = 2;

/// One request of the API.
#[derive(Clone)]
pub struct Call {
    pub(super) method: Method,
    /// With its query.
    pub(super) path: String,
    pub(super) body: Bytes,
    /// The most bytes that a successful reply may have.
    pub(super) largest: u64,
}

impl Call {
    pub(super) fn get(path: &str, query: &[(&str, &str)]) -> Self {
        let pairs =
            url::form_urlencoded::Serializer::new(String::new()).extend_pairs(query).finish();
        let path = if query.is_empty() { path.to_owned() } else { format!("{path}?{pairs}") };
        Self { method: Method::GET, path, body: Bytes::new(), largest: LARGEST_JSON }
    }

    pub fn json(method: Method, path: &str, body: &impl Serialize) -> Self {
        let body = serde_json::to_vec(body).unwrap_or_default().into();
        Self { method, body, ..Self::get(path, &[]) }
    }

    pub(super) fn download(id: &ReleaseId, largest: u64) -> Self {
        Self { largest, ..Self::get(&archive_path(id), &[]) }
    }

    pub fn upload(id: &ReleaseId, query: &[(&str, &str)], csar: Bytes) -> Self {
        Self { method: Method::PUT, body: csar, ..Self::get(&archive_path(id), query) }
    }

    pub fn add_results(id: &ReleaseId, results: &SignedResults) -> Self {
        Self::json(Method::PUT, &format!("{}/tests", release_path(id)), results)
    }
}

/// Stands for a call's answer.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Ticket(usize);

/// What came of a change, or the call that will tell.
pub enum Pending<T> {
    Done(T),
    Queued(Ticket),
}

impl<T> Pending<T> {
    pub fn ticket(&self) -> Option<Ticket> {
        match self {
            Self::Done(_) => None,
            Self::Queued(ticket) => Some(*ticket),
        }
    }
}

enum State {
    Waiting,
    /// A batch has not run it, or it is worth another try.
    Unsettled,
    Answered(Answer<Bytes>),
    Taken {
        has_succeeded: bool,
    },
}

struct Entry {
    call: Call,
    needs: Vec<Ticket>,
    state: State,
}

/// Calls that either all read or all write. The server runs them in the order in which they were added.
///
/// None is sent until an answer is asked for. Ask in the same order, and pass over what is no longer wanted.
pub struct Queue {
    client: Client,
    entries: Vec<Entry>,
    failures: usize,
}

impl Queue {
    pub fn new(client: &Client) -> Self {
        Self { client: client.clone(), entries: Vec::new(), failures: 0 }
    }

    /// Unless all of `needs` succeed, it is sent only if its own answer is asked for.
    pub fn add(&mut self, call: Call, needs: impl IntoIterator<Item = Ticket>) -> Ticket {
        let needs = needs.into_iter().collect();
        self.entries.push(Entry { call, needs, state: State::Waiting });
        Ticket(self.entries.len() - 1)
    }

    pub fn wait<T: DeserializeOwned>(&mut self, pending: Pending<T>) -> Result<T> {
        match pending {
            Pending::Done(result) => Ok(result),
            Pending::Queued(ticket) => {
                self.take(ticket, |address, bytes| api::parse(address, &bytes))
            }
        }
    }

    pub(super) fn take<T>(
        &mut self,
        Ticket(position): Ticket,
        read: impl FnOnce(&super::Address, Bytes) -> Answer<T>,
    ) -> Result<T> {
        if matches!(self.entries[position].state, State::Waiting) && self.failures < MOST_FAILURES {
            self.send_from(position);
        }
        let entry = &mut self.entries[position];
        let call = Call { body: std::mem::take(&mut entry.call.body), ..entry.call.clone() };
        let state = std::mem::replace(&mut entry.state, State::Unsettled);
        let answer = self.client.ask_server(|api| match state {
            State::Answered(answer) => read(api.address, answer?),
            _ => read(api.address, api.request(&call)?),
        });
        entry.state = State::Taken { has_succeeded: answer.is_ok() };
        answer
    }

    /// The heads of as many calls from `first` on as fit in a batch, each with its position.
    fn batch_from(&mut self, first: usize) -> Vec<(usize, RequestHead)> {
        let only_reads = self.entries[first].call.method == Method::GET;
        let largest_line = if only_reads { batch::LARGEST_READS } else { LARGEST_PART };
        let (mut heads, mut line, mut bodies) = (Vec::<(usize, RequestHead)>::new(), 2, 0);
        for position in first..self.entries.len() {
            let Entry { call, needs, state: State::Waiting } = &self.entries[position] else {
                continue;
            };
            let has_succeeded = |Ticket(other): &&Ticket| {
                let state = &self.entries[*other].state;
                matches!(state, State::Answered(Ok(_)) | State::Taken { has_succeeded: true })
            };
            let place =
                |Ticket(other): &Ticket| heads.binary_search_by_key(other, |own| own.0).ok();
            let open = needs.iter().filter(|need| !has_succeeded(need));
            let Some(needs) = open.map(place).collect() else {
                self.entries[position].state = State::Unsettled;
                continue;
            };
            let (method, path) = (call.method.to_string(), call.path.clone());
            let head = RequestHead { method, path, length: call.body.len() as u64, needs };
            line += serde_json::to_vec(&head).unwrap_or_default().len() as u64 + 1;
            bodies += head.length;
            let fits = heads.len() < MOST_REQUESTS && line <= largest_line;
            if !fits || head.length > LARGEST_PART || line + bodies > batch::LARGEST {
                break;
            }
            heads.push((position, head));
        }
        heads
    }

    fn send_from(&mut self, first: usize) {
        let heads = self.batch_from(first);
        if heads.len() < 2 || heads[0].0 != first {
            return;
        }
        let part = |(at, head): (usize, _)| (at, (head, self.entries[at].call.body.clone()));
        let (positions, parts): (Vec<_>, Vec<_>) = heads.into_iter().map(part).unzip();
        let only_reads = self.entries[first].call.method == Method::GET;
        let call = Call {
            method: if only_reads { Method::POST } else { Method::PUT },
            body: batch::join(&parts).into(),
            largest: batch::LARGEST + 2 * LARGEST_PART,
            ..Call::get(batch::PATH, &[])
        };
        let reply = self.client.ask_server(|api| api.request(&call));
        let answers = reply.ok().and_then(answers).unwrap_or_default();
        self.failures += usize::from(answers.is_empty());
        let address = &self.client.address;
        for (position, (status, body)) in positions.into_iter().zip(answers) {
            let Entry { call, state, .. } = &mut self.entries[position];
            *state = match status.as_u16() {
                batch::SEND_ALONE | batch::NOT_RUN | 408 | 429 | 502..=504 => State::Unsettled,
                _ if status.is_success() && body.len() as u64 > call.largest => {
                    let error = refusals::no_reply(address, NoReply::TooLarge, call.largest);
                    State::Answered(Err(NoAnswer::Failed(error)))
                }
                _ => State::Answered(api::judge(address, status, body)),
            };
        }
    }
}

/// `None` if the reply is not that of a batch.
fn answers(mut reply: Bytes) -> Option<Vec<(StatusCode, Bytes)>> {
    let (heads, start) = batch::heads::<AnswerHead>(&reply).ok()?;
    let mut bodies = reply.split_off(start);
    let answer = |AnswerHead { status, length }| {
        let length = usize::try_from(length).ok().filter(|length| *length <= bodies.len())?;
        Some((StatusCode::from_u16(status).ok()?, bodies.split_to(length)))
    };
    heads.into_iter().map(answer).collect()
}

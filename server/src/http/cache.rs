//! Whole replies, by the path and query that asked for them.

use std::sync::Arc;

use axum::response::{IntoResponse, Response};

use super::{Lifetime, Reply};
use crate::cache::{self, Weighs, WeightedCache};
use crate::catalog::Catalog;
use crate::error::ApiResult;
use crate::metrics::Label;

pub struct Cached {
    pub reply: Reply,
    pub label: Label,
    /// From before the reply was made.
    epoch: u64,
    key_length: usize,
}

impl Weighs for Cached {
    fn weight(&self) -> u64 {
        (600 + self.key_length + self.reply.body.len()) as u64
    }
}

impl Cached {
    fn holds(&self, catalog: &Catalog) -> bool {
        match self.reply.lifetime {
            Lifetime::Forever => self.epoch >= catalog.purged_at(),
            Lifetime::UntilChange => self.epoch == catalog.epoch() && catalog.is_fresh(),
        }
    }
}

pub struct ReplyCache(WeightedCache<String, Cached>);

impl ReplyCache {
    pub fn new(capacity: u64) -> Self {
        Self(cache::weighted(capacity, 4000))
    }

    pub fn weight(&self) -> u64 {
        self.0.weight()
    }

    pub fn clear(&self) {
        self.0.clear();
    }

    pub fn get(&self, key: &str, catalog: &Catalog) -> Option<Arc<Cached>> {
        self.0.get(key).filter(|cached| cached.holds(catalog))
    }

    /// Concurrent misses for one key wait for the first. A response is kept if it carries its [`Reply`].
    pub async fn get_or_make(
        &self,
        (key, label): (&str, Label),
        catalog: &Catalog,
        make: impl Future<Output = ApiResult<Response>>,
    ) -> ApiResult<Response> {
        let epoch = catalog.epoch();
        self.0.remove_if(key, |cached| !cached.holds(catalog));
        let slot = match self.0.get_value_or_guard_async(key).await {
            Ok(cached) if cached.epoch >= epoch || cached.holds(catalog) => {
                return Ok(cached.reply.clone().into_response());
            }
            Ok(_) => None,
            Err(slot) => Some(slot),
        };
        let response = make.await?;
        if let Some((slot, reply)) = slot.zip(response.extensions().get::<Reply>().cloned()) {
            let cached = Cached { reply, label, epoch, key_length: key.len() };
            // One reply must not push out all the others.
            if cached.weight() <= self.0.capacity() / 4 {
                slot.insert(Arc::new(cached)).ok();
            }
        }
        Ok(response)
    }
}

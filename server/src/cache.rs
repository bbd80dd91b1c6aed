//! Caches that are bounded by the memory of what they hold.

use std::hash::Hash;
use std::sync::Arc;

use quick_cache::sync::Cache;
use quick_cache::{OptionsBuilder, Weighter};

use crate::budget::Held;

pub trait Weighs {
    /// About how many bytes of memory it takes.
    fn weight(&self) -> u64;
}

impl<T: Send> Weighs for Held<T> {
    fn weight(&self) -> u64 {
        Held::weight(self)
    }
}

#[derive(Clone)]
pub struct ByWeight;

impl<K, V: Weighs> Weighter<K, Arc<V>> for ByWeight {
    fn weight(&self, _: &K, value: &Arc<V>) -> u64 {
        400 + value.weight()
    }
}

pub type WeightedCache<K, V> = Cache<K, Arc<V>, ByWeight>;

/// In one shard, so that one item may use most of the capacity.
pub fn weighted<K: Eq + Hash, V: Weighs>(capacity: u64, usual_weight: u64) -> WeightedCache<K, V> {
    let items = (capacity / usual_weight).clamp(16, 50_000) as usize;
    let mut options = OptionsBuilder::new();
    match options.shards(1).estimated_items_capacity(items).weight_capacity(capacity).build() {
        Ok(options) => {
            Cache::with_options(options, ByWeight, Default::default(), Default::default())
        }
        Err(_) => Cache::with_weighter(items, capacity, ByWeight),
    }
}

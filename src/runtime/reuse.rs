//! Plans and scratch memory that last from call to call.

use std::any::Any;
use std::sync::{Arc, Mutex};

use super::lock;
use crate::Result;

/// Values of any type, each under a key of any type.
#[derive(Debug, Default)]
pub(super) struct Cache(Vec<Box<dyn Any + Send>>);

impl Cache {
    pub fn get<K: PartialEq + 'static, V: 'static>(&self, key: &K) -> Option<Arc<V>> {
        let mut entries = self.0.iter().filter_map(|entry| entry.downcast_ref::<(K, Arc<V>)>());
        entries.find(|entry| entry.0 == *key).map(|entry| entry.1.clone())
    }

    pub fn insert<K: Send + 'static, V: Send + Sync + 'static>(&mut self, key: K, value: Arc<V>) {
        self.0.push(Box::new((key, value)));
    }
}

/// Scratch state of any type. A thread that finds its type in use makes another.
#[derive(Debug, Default)]
pub(super) struct ScratchPool(Mutex<Vec<Box<dyn Any + Send>>>);

impl ScratchPool {
    /// The state leaves the pool during the work: holding a lock while rayon steals could deadlock.
    pub fn with<T: Default + Send + 'static, R>(&self, work: impl FnOnce(&mut T) -> R) -> R {
        let idle = lock(&self.0).extract_if(.., |state| state.is::<T>()).next();
        let mut state: Box<T> = idle.and_then(|state| state.downcast().ok()).unwrap_or_default();
        let result = work(&mut state);
        lock(&self.0).push(state);
        result
    }

    pub fn clear(&self) {
        lock(&self.0).clear();
    }
}

/// The entry for `key` in a short list of things that are costly to make.
pub(crate) fn find_or_make<K: PartialEq, V>(
    known: &mut Vec<(K, V)>,
    key: K,
    make: impl FnOnce() -> Result<V>,
) -> Result<&mut V> {
    let index = known.iter().position(|entry| entry.0 == key).unwrap_or(known.len());
    if index == known.len() {
        known.push((key, make()?));
    }
    Ok(&mut known[index].1)
}

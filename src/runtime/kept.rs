//! What objects keep between their calls.

use std::any::Any;
use std::sync::{Arc, Mutex};

use super::{Context, lock};
use crate::Result;

/// Programs and plans that are made again only when the context's values change.
#[derive(Debug)]
pub(crate) struct Kept<T>(Option<(u64, T)>);

impl<T> Default for Kept<T> {
    fn default() -> Self {
        Self(None)
    }
}

impl<T> Kept<T> {
    /// `make` must be for the same problem on every call.
    pub fn get(&mut self, context: &Context, make: impl FnOnce() -> Result<T>) -> Result<&mut T> {
        let revision = context.revision();
        let kept = self.0.take().filter(|kept| kept.0 == revision).map(|kept| kept.1);
        Ok(&mut self.0.insert((revision, kept.map_or_else(make, Ok)?)).1)
    }
}

/// Scratch state for methods that take `&self`. Threads that find it in use make their own.
#[derive(Debug)]
pub(crate) struct Lent<T>(Mutex<Option<T>>);

impl<T> Default for Lent<T> {
    fn default() -> Self {
        Self(Mutex::default())
    }
}

impl<T: Default> Lent<T> {
    /// Takes it out for the work: holding its lock while rayon steals could deadlock.
    pub fn with<R>(&self, work: impl FnOnce(&mut T) -> R) -> R {
        let mut state = lock(&self.0).take().unwrap_or_default();
        let result = work(&mut state);
        *lock(&self.0) = Some(state);
        result
    }
}

/// One [`Lent`] of each type, for state that belongs to no object but the context.
#[derive(Debug, Default)]
pub(super) struct Shelf(Mutex<Vec<Arc<dyn Any + Send + Sync>>>);

impl Shelf {
    pub fn lent<T: Send + 'static>(&self) -> Arc<Lent<T>> {
        let mut all = lock(&self.0);
        all.iter().find_map(|lent| lent.clone().downcast().ok()).unwrap_or_else(|| {
            let lent = Arc::<Lent<T>>::default();
            all.push(lent.clone());
            lent
        })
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

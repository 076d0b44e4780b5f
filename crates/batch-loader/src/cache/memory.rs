//! The in-memory cache. It uses no locks, so it keeps working in a child process after `fork`.

use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use image_dataset::ImageReader;
use ndarray::{Array3, ArrayView3};
use once_cell::race::OnceBox;

use crate::Error;

/// The table has at most one slot for this many bytes of the budget. That keeps it small when a
/// small cache serves a huge data set, and still leaves far more slots than images that fit.
const BYTES_PER_SLOT: usize = 256;

pub(super) struct MemoryStore {
    /// Sample `i` uses slot `i % len`.
    slots: Vec<OnceBox<Entry>>,
    free_bytes: AtomicUsize,
    reader: ImageReader,
}

struct Entry {
    /// The key is compared on every lookup, because a source may return another image for the same
    /// index.
    key: u128,
    pixels: Array3<u8>,
}

impl MemoryStore {
    pub(super) fn new(bytes: usize, samples: usize, reader: ImageReader) -> Result<Self, Error> {
        let (mut slots, count) = (Vec::new(), samples.min(bytes / BYTES_PER_SLOT));
        slots.try_reserve_exact(count).map_err(|_| Error::CacheTooLarge { bytes })?;
        slots.resize_with(count, OnceBox::new);
        // The reader is used only to copy pixels. Its limit is lifted, because steps may enlarge an
        // image beyond `max_pixels`.
        let reader = reader.max_pixels(usize::MAX);
        Ok(Self { free_bytes: (bytes - size_of_val(&slots[..])).into(), slots, reader })
    }

    fn slot(&self, index: usize) -> Option<&OnceBox<Entry>> {
        self.slots.get(index.checked_rem(self.slots.len())?)
    }

    pub(super) fn get(&self, index: usize, key: u128) -> Option<ArrayView3<'_, u8>> {
        let entry = self.slot(index)?.get().filter(|entry| entry.key == key)?;
        Some(entry.pixels.view())
    }

    /// Stores a copy of `pixels`, unless the slot is taken, the budget is spent or allocation
    /// fails.
    pub(super) fn put(&self, index: usize, key: u128, pixels: &ArrayView3<'_, u8>) {
        let Some(slot) = self.slot(index).filter(|slot| slot.get().is_none()) else { return };
        let bytes = pixels.len() + size_of::<Entry>();
        if self.free_bytes.try_update(Relaxed, Relaxed, |free| free.checked_sub(bytes)).is_err() {
            return;
        }
        let entry = self.reader.copy_pixels(pixels).map(|pixels| Entry { key, pixels });
        if !entry.is_ok_and(|entry| slot.set(entry.into()).is_ok()) {
            self.free_bytes.fetch_add(bytes, Relaxed);
        }
    }
}

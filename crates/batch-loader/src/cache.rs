//! Decoded images, kept for later epochs. Nothing here locks, so a fork finds it in working order.

use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use image_dataset::ImageReader;
use ndarray::{Array3, ArrayView3};
use once_cell::race::OnceBox;
use xxhash_rust::xxh3::xxh3_128_with_seed;

use crate::{Error, Image};

/// A small cache over many samples has fewer places than samples, but still far more than images.
const BYTES_PER_PLACE: usize = 256;

pub(crate) struct Cache {
    /// By index, round and round.
    places: Vec<OnceBox<Entry>>,
    free_bytes: AtomicUsize,
}

struct Entry {
    origin: u128,
    pixels: Array3<u8>,
}

impl Cache {
    pub(crate) fn new(bytes: usize, samples: usize) -> Result<Self, Error> {
        let (mut places, count) = (Vec::new(), samples.min(bytes / BYTES_PER_PLACE));
        places.try_reserve_exact(count).map_err(|_| Error::CacheTooLarge { bytes })?;
        places.resize_with(count, OnceBox::new);
        Ok(Self { free_bytes: (bytes - size_of_val(&places[..])).into(), places })
    }

    /// Where sample number `index` is or could be kept, if its `image` needs decoding. Pixels
    /// that were kept under another `stamp` are not found.
    pub(crate) fn slot(
        &self,
        index: usize,
        image: &Image<'_>,
        stamp: Option<u64>,
    ) -> Option<Slot<'_>> {
        let place = &self.places[index.checked_rem(self.places.len())?];
        let name = match image {
            Image::File(path) => path.as_os_str().as_encoded_bytes(),
            Image::Encoded(bytes) => bytes,
            Image::Pixels(_) => return None,
        };
        let origin = xxh3_128_with_seed(name, stamp.unwrap_or(0));
        Some(Slot { place, origin, free_bytes: &self.free_bytes })
    }
}

#[derive(Clone, Copy)]
pub(crate) struct Slot<'a> {
    place: &'a OnceBox<Entry>,
    /// A hash of the path or the bytes, since a source may give another image for the same index.
    origin: u128,
    free_bytes: &'a AtomicUsize,
}

impl<'a> Slot<'a> {
    pub(crate) fn get(self) -> Option<ArrayView3<'a, u8>> {
        let entry = self.place.get().filter(|entry| entry.origin == self.origin)?;
        Some(entry.pixels.view())
    }

    /// Keeps a copy of `pixels`, if there is room for it in the cache and in memory.
    pub(crate) fn fill(self, pixels: &ArrayView3<'_, u8>, reader: &ImageReader) {
        let bytes = pixels.len() + size_of::<Entry>();
        let take = |free: usize| free.checked_sub(bytes);
        if self.place.get().is_some() || self.free_bytes.try_update(Relaxed, Relaxed, take).is_err()
        {
            return;
        }
        let entry = reader.copy_pixels(pixels).map(|pixels| Entry { origin: self.origin, pixels });
        if !entry.is_ok_and(|entry| self.place.set(entry.into()).is_ok()) {
            self.free_bytes.fetch_add(bytes, Relaxed);
        }
    }
}

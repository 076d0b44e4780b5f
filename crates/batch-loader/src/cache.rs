//! Decoded images, kept for later epochs. Nothing here locks, so a fork finds it in working order.

use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use image_dataset::{EncodedImage, PixelBuffer};
use ndarray::{Array3, ArrayView3};
use once_cell::race::OnceBox;
use xxhash_rust::xxh3::xxh3_128;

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

    /// Where sample number `index` is or could be kept, if its `image` needs decoding.
    pub(crate) fn slot(&self, index: usize, image: &Image<'_>) -> Option<Slot<'_>> {
        let place = &self.places[index.checked_rem(self.places.len())?];
        let origin = xxh3_128(match image {
            Image::File(path) => path.as_os_str().as_encoded_bytes(),
            Image::Encoded(bytes) => bytes,
            Image::Pixels(_) => return None,
        });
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

    /// Decodes and keeps all of `image`, if there is room for it with that many `channels`.
    ///
    /// A failure is left for the caller to meet. It may lie outside the part that is needed, and
    /// then the sample must load as it would without a cache.
    pub(crate) fn fill(
        self,
        image: &EncodedImage<'_>,
        channels: usize,
        buffer: &mut PixelBuffer,
    ) -> Option<ArrayView3<'a, u8>> {
        if self.place.get().is_some() {
            return None;
        }
        let header = image.header();
        let most = (header.height() * header.width()).checked_mul(channels)? + size_of::<Entry>();
        self.free_bytes.try_update(Relaxed, Relaxed, |free| free.checked_sub(most)).ok()?;

        let used = image.decode_region(header.region(), buffer).ok().and_then(|pixels| {
            let entry = Entry { origin: self.origin, pixels: pixels.to_owned() };
            self.place.set(entry.into()).ok().map(|()| pixels.len() + size_of::<Entry>())
        });
        self.free_bytes.fetch_add(most - used.unwrap_or(0), Relaxed);
        self.get()
    }
}

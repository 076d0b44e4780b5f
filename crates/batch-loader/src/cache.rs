//! The cache of decoded images, in memory or on disk.
//!
//! If the transform starts with deterministic steps, such as a resize, the cache stores their
//! result. An entry's key is a hash of the image's identity and of every setting that affects the
//! stored pixels, so entries never have to be invalidated.

mod disk;
mod entry;
mod folder;
mod memory;

use std::path::PathBuf;

use augment::{Canvas, ChannelOrder, Compose, Generator};
use image_dataset::ImageReader;
use ndarray::ArrayView3;
use sampling::Size;
use xxhash_rust::xxh3::{xxh3_64, xxh3_128_with_seed};

use crate::file_stamp::{file_stamp, member_stamp};
use crate::{Error, Image};
use disk::DiskStore;
use memory::MemoryStore;

/// An image is not cached if the deterministic steps upscale it to more than this many pixels.
/// Without the cache, a later crop avoids computing most of those pixels.
const MAX_ENLARGED_PIXELS: u128 = 1 << 24;

#[derive(Debug, Default)]
pub(crate) struct CacheSettings {
    pub(crate) bytes: Option<usize>,
    pub(crate) folder: Option<PathBuf>,
}

pub(crate) struct Cache {
    /// Where entries are stored, or `None` if caching is off.
    store: Option<Store>,
    /// A hash of the decoding settings, which seeds the key of an image that is cached as decoded.
    decoded_seed: u64,
    split: Option<Split>,
}

enum Store {
    Memory(MemoryStore),
    Disk(DiskStore),
}

/// A transform's steps, split at the point where the image is cached.
struct Split {
    /// The leading deterministic steps, whose result is cached.
    fixed: Compose,
    /// The remaining steps, which run in every epoch.
    rest: Compose,
    order: Option<ChannelOrder>,
    /// Whether `fixed` was chosen to be independent of the output size, as a multi-scale sampler
    /// needs.
    size_varies: bool,
    /// A hash of the decoding settings and of `fixed`, which seeds the keys.
    seed: u64,
}

impl Cache {
    /// Opens the cache for a source of `samples` images. `steps` has the transform's steps and
    /// channel order, or is `None` for several views, which share only the decoded image.
    pub(crate) fn new(
        settings: CacheSettings,
        samples: usize,
        reader: ImageReader,
        steps: Option<(&Compose, Option<ChannelOrder>)>,
        size_varies: bool,
    ) -> Result<Self, Error> {
        let store = match (settings.folder, settings.bytes) {
            (Some(folder), limit) => Some(Store::Disk(DiskStore::open(&folder, limit)?)),
            (None, Some(bytes @ 1..)) => {
                Some(Store::Memory(MemoryStore::new(bytes, samples, reader)?))
            }
            (None, _) => None,
        };
        let split = steps.and_then(|(steps, order)| {
            let (fixed, rest) = steps.split_fixed(size_varies)?;
            Some(Split { seed: seed(reader, Some(&fixed)), fixed, rest, order, size_varies })
        });
        Ok(Self { store, decoded_seed: seed(reader, None), split })
    }

    /// The place in the cache for sample `index`. Returns `None` if caching is off, or `image` is
    /// already decoded.
    ///
    /// `requested` is the size that a multi-scale sampler has set for the batch. The disk cache
    /// checks a file's metadata on every use. The memory cache identifies a file by its path and by
    /// the given `stamp`, which only exports supply.
    pub(crate) fn slot(
        &self,
        index: usize,
        image: &Image<'_>,
        stamp: Option<u64>,
        requested: Option<Size>,
        has_targets: bool,
    ) -> Option<Slot<'_>> {
        let store = self.store.as_ref()?;
        // Boxes and masks must go through every step with their image, so such an image is cached
        // as decoded.
        let split = self
            .split
            .as_ref()
            .filter(|split| (split.size_varies || requested.is_none()) && !has_targets);
        let path = image.path();
        let name = match image {
            Image::Encoded(bytes) => bytes,
            _ => path.as_ref()?.as_os_str().as_encoded_bytes(),
        };
        let stamp = match (image, store) {
            (Image::File(path), Store::Disk(_)) => Some(file_stamp(path)?),
            (Image::Member(member), Store::Disk(_)) => Some(member_stamp(*member)?),
            _ => stamp.filter(|_| path.is_some()),
        };
        let seed = split.map_or(self.decoded_seed, |split| split.seed) ^ stamp.unwrap_or(0);
        Some(Slot { store, split, index, key: xxh3_128_with_seed(name, seed) })
    }
}

/// Hashes the settings that cached pixels depend on. The crate's version is included, because a
/// release may fix a decoder.
fn seed(reader: ImageReader, steps: Option<&Compose>) -> u64 {
    xxh3_64(format!("{} {reader:?} {steps:?}", env!("CARGO_PKG_VERSION")).as_bytes())
}

/// The place in the cache for one sample, whether or not it is filled.
#[derive(Clone, Copy)]
pub(crate) struct Slot<'a> {
    store: &'a Store,
    split: Option<&'a Split>,
    index: usize,
    key: u128,
}

/// Pixels from the cache, and the steps that remain if the deterministic ones have been applied.
type CachedImage<'a> = (ArrayView3<'a, u8>, Option<&'a Compose>);

impl<'a> Slot<'a> {
    /// Looks up the image. The disk cache reads it into `buffer`. After a miss, this waits if the
    /// source file was modified just now; see [`disk::wait_for_next_tick`].
    pub(crate) fn get(self, image: &Image<'_>, buffer: &'a mut Vec<u8>) -> Option<CachedImage<'a>> {
        let pixels = match self.store {
            Store::Memory(memory) => memory.get(self.index, self.key),
            Store::Disk(disk) => disk.get(self.key, buffer),
        };
        match (pixels, self.store, image) {
            (None, Store::Disk(_), Image::File(path)) => disk::wait_for_next_tick(path),
            (None, Store::Disk(_), Image::Member(it)) => disk::wait_for_next_tick(&it.archive()),
            _ => {}
        }
        Some((pixels?, self.split.map(|split| &split.rest)))
    }

    /// Runs the deterministic steps on the `decoded` image, and caches the result if there is room.
    ///
    /// Returns `None` if those steps fail or their result is too large. The caller then runs the
    /// whole transform, which reports any error.
    pub(crate) fn fill(
        self,
        decoded: &ArrayView3<'a, u8>,
        scratch: &'a mut augment::Scratch,
    ) -> Option<CachedImage<'a>> {
        let pixels = match self.split {
            Some(split) => split.run_fixed(decoded, scratch)?,
            None => *decoded,
        };
        match self.store {
            Store::Memory(memory) => memory.put(self.index, self.key, &pixels),
            // A failed write is ignored: the image is simply decoded again next time.
            Store::Disk(disk) => disk.put(self.key, &pixels).unwrap_or(()),
        }
        Some((pixels, self.split.map(|split| &split.rest)))
    }
}

impl Split {
    fn run_fixed<'a>(
        &self,
        decoded: &ArrayView3<'a, u8>,
        scratch: &'a mut augment::Scratch,
    ) -> Option<ArrayView3<'a, u8>> {
        let mut canvas = Canvas::new(*decoded, self.order, scratch).ok()?;
        let most_pixels = canvas.size().area().max(MAX_ENLARGED_PIXELS);
        self.fixed.run(&mut canvas, None, Generator::for_sample(0, 0, 0)).ok()?;
        if canvas.size().area() > most_pixels {
            return None;
        }
        // Flipping, erasing and width padding are deferred until the image is written to a batch,
        // but no deterministic step does any of them. These pixels are therefore the complete
        // result.
        Some(canvas.finish().ok()?.pixels)
    }
}

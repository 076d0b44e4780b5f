//! Pictures that are kept for later epochs, in memory or in files.
//!
//! A picture is kept as the transform's leading steps that draw nothing leave it. Its key is a hash
//! of the image and of all the settings up to there, so nothing ever has to be invalidated.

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

/// Steps that enlarge an image past so many pixels are left to run uncached, where a later crop
/// spares most of their work.
const MAX_ENLARGED_PIXELS: u128 = 1 << 24;

#[derive(Debug, Default)]
pub(crate) struct CacheSettings {
    pub(crate) bytes: Option<usize>,
    pub(crate) folder: Option<PathBuf>,
}

pub(crate) struct Cache {
    store: Option<Store>,
    /// A hash of the settings that a decoded image depends on.
    decoded_seed: u64,
    split: Option<Split>,
}

enum Store {
    Memory(MemoryStore),
    Disk(DiskStore),
}

/// A transform's steps, divided where the cache keeps the picture.
struct Split {
    fixed: Compose,
    rest: Compose,
    order: Option<ChannelOrder>,
    /// Whether the fixed steps hold for batches that ask for a size of their own.
    size_varies: bool,
    /// A hash of the settings that their result depends on.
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

    /// Where sample number `index` is or could be kept, if its `image` needs decoding. `asked` is
    /// its batch's own size. Memory holds a file's picture until it is given another `stamp`.
    pub(crate) fn slot(
        &self,
        index: usize,
        image: &Image<'_>,
        stamp: Option<u64>,
        asked: Option<Size>,
        has_targets: bool,
    ) -> Option<Slot<'_>> {
        let store = self.store.as_ref()?;
        // Boxes and masks have to follow every step, so their picture is kept as it was decoded.
        let split = self
            .split
            .as_ref()
            .filter(|split| (split.size_varies || asked.is_none()) && !has_targets);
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

/// The version is part of it, since a release may mend a decoder.
fn seed(reader: ImageReader, steps: Option<&Compose>) -> u64 {
    xxh3_64(format!("{} {reader:?} {steps:?}", env!("CARGO_PKG_VERSION")).as_bytes())
}

#[derive(Clone, Copy)]
pub(crate) struct Slot<'a> {
    store: &'a Store,
    split: Option<&'a Split>,
    index: usize,
    key: u128,
}

/// A picture, and the steps that are left if some have been done.
type Kept<'a> = (ArrayView3<'a, u8>, Option<&'a Compose>);

impl<'a> Slot<'a> {
    /// Looks for the picture, which may need `buffer`. If it is missing, `image` may now be read.
    pub(crate) fn get(self, image: &Image<'_>, buffer: &'a mut Vec<u8>) -> Option<Kept<'a>> {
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

    /// Runs any fixed steps on the `decoded` image, and keeps the result if there is room. `None`
    /// if they fail, which leaves it to the whole transform to succeed or to give the error.
    pub(crate) fn fill(
        self,
        decoded: &ArrayView3<'a, u8>,
        scratch: &'a mut augment::Scratch,
    ) -> Option<Kept<'a>> {
        let pixels = match self.split {
            Some(split) => split.run_fixed(decoded, scratch)?,
            None => *decoded,
        };
        match self.store {
            Store::Memory(memory) => memory.put(self.index, self.key, &pixels),
            // A picture that cannot be written is decoded again next time.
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
        // No fixed step flips, erases or pads the width, so nothing is left to do while storing.
        Some(canvas.finish().ok()?.pixels)
    }
}

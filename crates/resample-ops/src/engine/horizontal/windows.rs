//! Plans the horizontal pass: places windows along the source row so that each output is served by
//! one, and computes their shuffle indices and weight vectors.

use std::array;
use std::ops::Range;

use bytemuck::Pod;
use fearless_simd::prelude::*;
use fearless_simd::{Level, u32x4};

use super::sums::{Groups, Sums};
use super::{Block, Horizontal, Kernel, MAX_WINDOWS, Window};
use crate::engine::groups::{MAX_TAPS, pack_planes};
use crate::engine::{COMPENSATION_INTERVAL, Pass};
use crate::simd::dispatch;
use crate::table::Table;
use crate::{Error, memory};

/// Returns the number of taps in a group. With many channels, consecutive taps are too far apart to
/// share a window, so groups get smaller.
fn taps_in_a_group<K: Kernel>(table: &Table, channels: usize) -> usize {
    K::TAPS.min(table.max_taps()).min(K::WINDOW / 2 / channels + 1)
}

/// Whether `K`'s window is wide enough to use nearly all of its lanes at this scale. If not, a
/// kernel with a wider window is faster.
pub(crate) fn fills_its_lanes<K: Kernel>(table: &Table, channels: usize) -> bool {
    let ratio = table.inputs() as f64 / table.outputs() as f64;
    let group = taps_in_a_group::<K>(table, channels) * channels;
    let needed = ratio * (K::LANES - 1) as f64 + group as f64;
    channels >= 4 * K::LANES
        && taps_in_a_group::<K>(table, channels) == table.max_taps().min(K::TAPS)
        || needed <= (K::WINDOW + K::WINDOW / 16) as f64
}

/// The maximum number of lanes that one window feeds.
const MAX_LANES: usize = 64;

/// Builds the horizontal pass. `table` must have been [cropped](Table::crop).
pub(crate) fn plan<K: Kernel>(
    kernel: K,
    mut table: Table,
    channels: usize,
) -> Result<Box<dyn Pass>, Error> {
    let (pixels, inputs) = (table.outputs(), table.inputs());
    let taps = taps_in_a_group::<K>(&table, channels);
    let groups = table.max_taps().div_ceil(taps);
    let sweep = (groups - 1) * taps * channels + K::WINDOW;
    // Every pixel is padded with zero weights to the same number of taps. Near the right edge the
    // padding goes in front, to keep reads inside the row, unless that would shift the compensation
    // steps and so change the rounding.
    let last_start = if K::COMPENSATED && table.max_taps() > COMPENSATION_INTERVAL {
        table.starts().iter().max().map_or(0, |&start| start as usize)
    } else {
        inputs.saturating_sub(groups * taps)
    };
    let swept = sweep.max((last_start + groups * taps) * channels);
    let (source_size, target_size) = K::SIZES;
    let (bytes, target_len) = (swept * source_size, pixels * channels * target_size);
    if u32::try_from(bytes.max(target_len)).is_err() {
        return Err(Error::RowTooLong { bytes: bytes.max(target_len) });
    }
    if K::TAPS > 1 {
        table.pad_front(|start| start.min(last_start as i32))?;
    }

    let planes = pack_planes(
        kernel.simd(),
        table.weights(),
        [pixels, taps, K::WORDS],
        #[inline(always)]
        move |batch, packed| kernel.pack(batch, packed),
    )?;
    let layout = Layout {
        kernel,
        outputs: pixels * channels,
        groups,
        // Unused taps have zero weight, so they can read any element of the window.
        steps: array::from_fn(|tap| if tap < taps { (tap * channels) as u32 } else { 0 }),
        reach: (K::WINDOW - (taps - 1) * channels) as u32,
        last_window: (swept - sweep) as u32,
        first_taps: first_taps(&table, channels)?,
        planes: repeat(table.level(), &planes, channels)?,
    };
    let (blocks, weights) = kernel.simd().vectorize(
        #[inline(always)]
        || layout.blocks(),
    )?;
    let groups = Groups { count: groups, taps, slide: taps * channels * source_size };
    let sums = Sums::new(kernel, blocks, groups, weights, target_len);
    let may_be_short = sums.swept() > inputs * channels * source_size;
    Ok(Box::new(Horizontal { sums, may_be_short, target_len, copies: 1 }))
}

/// The inputs to window placement. An output is one channel of one pixel, and offsets count
/// elements. The vectors have [`MAX_LANES`] spare entries, so that any window can load all its
/// lanes.
struct Layout<K: Kernel> {
    kernel: K,
    outputs: usize,
    groups: usize,
    /// The offset of each tap of a group from the first.
    steps: [u32; MAX_TAPS],
    /// The number of offsets in a window at which a whole group fits.
    reach: u32,
    /// The greatest source offset at which a window may start.
    last_window: u32,
    /// The source offset of each output's first tap.
    first_taps: Vec<u32>,
    /// The packed weights of each output, in the order of [`pack_planes`].
    planes: Vec<K::Word>,
}

impl<K: Kernel> Layout<K> {
    /// Places a window that serves as many consecutive outputs from `first` as possible. Returns
    /// its source offset and those outputs.
    #[inline(always)]
    fn place(&self, first: usize) -> (u32, Range<usize>) {
        let taps = &self.first_taps[first..][..K::LANES];
        let widen = |(low, high): (u32, u32), &tap: &u32| (low.min(tap), high.max(tap));
        let (fours, rest) = taps.as_chunks::<4>();
        let [mut low, mut high] = [u32x4::splat(self.kernel.simd(), taps[0]); 2];
        for &four in fours {
            (low, high) = (low.min(four), high.max(four));
        }
        let mut bounds = rest.iter().fold((low.reduce_min(), high.reduce_max()), widen);
        let mut count = K::LANES;
        if bounds.1 - bounds.0 >= self.reach {
            (bounds, count) = ((taps[0], taps[0]), 1);
            while let wider = widen(bounds, &taps[count])
                && wider.1 - wider.0 < self.reach
            {
                (bounds, count) = (wider, count + 1);
            }
        }
        (bounds.0.min(self.last_window), first..self.outputs.min(first + count))
    }

    /// Places the window for the outputs from `first`. The last window overlaps the one before it
    /// where possible, so that its whole vector can be stored inside the row.
    #[inline(always)]
    fn place_next(&self, first: usize) -> (u32, Range<usize>) {
        let window = self.place(first.min(self.outputs.saturating_sub(K::LANES)));
        if window.1.start == first || window.1.end == self.outputs {
            window
        } else {
            self.place(first)
        }
    }

    #[inline(always)]
    #[expect(clippy::type_complexity, reason = "they are two fields of the pass")]
    fn blocks(&self) -> Result<(Vec<Block<K>>, Vec<K::Weights>), Error> {
        let fewest = self.outputs.div_ceil(K::LANES * K::WINDOWS);
        let mut blocks = memory::with_capacity(&[fewest])?;
        let mut all_weights = memory::with_capacity(&[fewest, self.groups])?;
        let (mut indices, no_weights) = self.kernel.blank();

        let (mut source, mut served) = (0, 0..0);
        while served.end < self.outputs {
            let mut windows = [Window { source: 0, target: 0 }; MAX_WINDOWS];
            let weights = memory::append(&mut all_weights, self.groups, no_weights)?;
            for (share, window) in windows[..K::WINDOWS].iter_mut().enumerate() {
                // If no outputs remain, the previous window is repeated.
                if served.end < self.outputs {
                    (source, served) = self.place_next(served.end);
                }
                window.source = source * K::SIZES.0 as u32;
                window.target = (served.start * K::SIZES.1) as u32;
                // Lanes that the window does not serve compute garbage, which is overwritten.
                for (lane, first) in self.first_taps[served.start..][..K::LANES].iter().enumerate()
                {
                    let first = first.wrapping_sub(source).min(self.reach - 1);
                    K::set_indices(&mut indices, share * K::LANES + lane, |tap| {
                        first + self.steps[tap]
                    });
                }
                for (group, weights) in weights.iter_mut().enumerate() {
                    for word in 0..K::WORDS {
                        let plane = &self.planes[(group * K::WORDS + word) * self.outputs..];
                        K::lanes(weights, word)[share * K::LANES..][..K::LANES]
                            .copy_from_slice(&plane[served.start..][..K::LANES]);
                    }
                }
            }
            memory::append(&mut blocks, 1, Block { indices, windows })?;
        }
        Ok((blocks, all_weights))
    }
}

/// Returns the source offset of the first tap of each channel of each output pixel.
fn first_taps(table: &Table, channels: usize) -> Result<Vec<u32>, Error> {
    let starts = bytemuck::cast_slice(table.starts());
    expand(table.level(), starts, channels, |start: u32, channel| start * channels as u32 + channel)
}

/// Repeats each of `words` for each of `channels`.
fn repeat<W: Pod>(level: Level, words: &[W], channels: usize) -> Result<Vec<W>, Error> {
    expand(level, words, channels, |word, _| word)
}

/// Returns `make(item, channel)` for each channel of each of `items`, followed by [`MAX_LANES`]
/// copies of the last.
fn expand<T: Pod>(
    level: Level,
    items: &[T],
    channels: usize,
    make: impl Fn(T, u32) -> T,
) -> Result<Vec<T>, Error> {
    #[inline(always)]
    fn fill<T: Pod>(expanded: &mut [T], items: &[T], channels: usize, make: impl Fn(T, u32) -> T) {
        for (pixel, &item) in expanded.chunks_exact_mut(channels).zip(items) {
            (0..).zip(pixel).for_each(|(channel, slot)| *slot = make(item, channel));
        }
    }
    let len = items.len().saturating_mul(channels);
    let mut expanded = memory::zeroed(&[len.saturating_add(MAX_LANES)])?;
    let (used, spare) = expanded.split_at_mut(len);
    // The loop vectorises only if the channel count is a constant.
    dispatch!(level, _ => match channels {
        1 => fill(used, items, 1, make),
        3 => fill(used, items, 3, make),
        _ => fill(used, items, channels, make),
    });
    spare.fill(used.last().copied().unwrap_or(T::zeroed()));
    Ok(expanded)
}

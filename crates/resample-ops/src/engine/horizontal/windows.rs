//! Plans the horizontal pass: places windows along the source row so that each output is served by
//! one, and computes their shuffle indices and weight vectors.

use std::array;
use std::ops::Range;

use super::sums::{Groups, Sums};
use super::{Block, Horizontal, Kernel, MAX_WINDOWS, Window};
use crate::engine::groups::MAX_TAPS;
use crate::engine::groups::pack;
use crate::engine::{COMPENSATION_INTERVAL, Pass};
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
    let ratio = table.inputs() as f64 / table.runs().len() as f64;
    let group = taps_in_a_group::<K>(table, channels) * channels;
    let needed = ratio * (K::LANES - 1) as f64 + group as f64;
    channels >= 4 * K::LANES
        && taps_in_a_group::<K>(table, channels) == table.max_taps().min(K::TAPS)
        || needed <= (K::WINDOW + K::WINDOW / 16) as f64
}

/// The maximum number of lanes that one window feeds.
const MAX_LANES: usize = 64;

/// The inputs to window placement. Lengths and offsets count elements.
struct Layout<K: Kernel> {
    channels: usize,
    /// The number of taps in a group.
    taps: usize,
    groups: usize,
    /// The source offset of each output pixel's first tap.
    starts: Vec<usize>,
    /// The weights: `groups` consecutive entries for each output pixel.
    weights: Vec<K::Group>,
    /// The greatest source offset at which a window may start.
    last_window: usize,
}

/// A window, and the outputs that it serves.
struct Served {
    source: usize,
    outputs: Range<usize>,
    /// For each output, its pixel index and the source offset of its first tap.
    lanes: [(usize, usize); MAX_LANES],
}

/// Builds the horizontal pass. `table` must have been [cropped](Table::crop).
pub(crate) fn plan<K: Kernel>(
    kernel: K,
    table: &Table,
    channels: usize,
) -> Result<Box<dyn Pass>, Error> {
    let (pixels, inputs) = (table.runs().len(), table.inputs());
    let taps = taps_in_a_group::<K>(table, channels);
    let groups = table.max_taps().div_ceil(taps);
    let sweep = (groups - 1) * taps * channels + K::WINDOW;
    // Every pixel is padded with zero weights to the same number of taps. Near the right edge the
    // padding goes in front, to keep reads inside the row, unless that would shift the compensation
    // steps and so change the rounding.
    let compensates = K::COMPENSATED && table.max_taps() > COMPENSATION_INTERVAL;
    let last_start = if compensates {
        table.runs().iter().map(|run| run.start).max().unwrap_or(0)
    } else {
        inputs.saturating_sub(groups * taps)
    };
    let swept = sweep.max((last_start + groups * taps) * channels);
    let (source_size, target_size) = K::SIZES;
    let (bytes, target_len) = (swept * source_size, pixels * channels * target_size);
    if u32::try_from(bytes.max(target_len)).is_err() {
        return Err(Error::RowTooLong { bytes: bytes.max(target_len) });
    }

    let start = |first: usize| first.min(last_start);
    let starts = memory::collect(pixels, table.runs().iter().map(|it| start(it.start) * channels))?;
    let weights = table.taps().map(|(first, own)| (first - start(first), own));
    let weights = pack(
        kernel.simd(),
        [pixels, groups, taps],
        weights,
        #[inline(always)]
        move |it| kernel.pack(it),
    )?;

    let layout =
        Layout::<K> { channels, taps, groups, starts, weights, last_window: swept - sweep };
    let (blocks, weights) = layout.blocks(kernel)?;
    let groups = Groups { count: groups, taps, slide: taps * channels * source_size };
    let sums = Sums::new(kernel, blocks, groups, weights, target_len);
    let may_be_short = sums.swept() > inputs * channels * source_size;
    Ok(Box::new(Horizontal { sums, may_be_short, target_len, copies: 1 }))
}

impl<K: Kernel> Layout<K> {
    fn outputs(&self) -> usize {
        self.starts.len() * self.channels
    }

    /// Places a window that serves as many consecutive outputs from `first` as possible.
    fn place_window(&self, first: usize, served: &mut Served) {
        let (channels, reach) = (self.channels, K::WINDOW - (self.taps - 1) * self.channels);
        let (mut pixel, mut channel) = (first / channels, first % channels);
        let (mut low, mut high, mut count) = (usize::MAX, 0, 0);
        for lane in &mut served.lanes[..K::LANES.min(self.outputs() - first)] {
            let tap = self.starts[pixel] + channel;
            if high.max(tap) - low.min(tap) >= reach {
                break;
            }
            (*lane, low, high, count) = ((pixel, tap), low.min(tap), high.max(tap), count + 1);
            (pixel, channel) =
                if channel + 1 == channels { (pixel + 1, 0) } else { (pixel, channel + 1) };
        }
        (served.source, served.outputs) = (low.min(self.last_window), first..first + count);
    }

    /// Places the window that follows `served`, if outputs remain. The last window overlaps the one
    /// before it where possible, so that its whole vector can be stored inside the row.
    fn place_next_window(&self, served: &mut Served) {
        let (first, outputs) = (served.outputs.end, self.outputs());
        if first < outputs && first + K::LANES > outputs {
            self.place_window(outputs.saturating_sub(K::LANES), served);
        }
        if served.outputs.end < outputs {
            self.place_window(first, served);
        }
    }

    #[expect(clippy::type_complexity, reason = "they are two fields of the pass")]
    fn blocks(&self, kernel: K) -> Result<(Vec<Block<K>>, Vec<K::Weights>), Error> {
        let (least, (no_indices, no_weights)) =
            (self.outputs() / (K::LANES * K::WINDOWS) + 1, kernel.blank());
        let (mut blocks, mut all_weights) =
            (memory::with_capacity(&[least])?, memory::with_capacity(&[least, self.groups])?);
        // Unused taps have zero weight, so they can read any element of the window.
        let steps: [_; MAX_TAPS] =
            array::from_fn(|tap| if tap < self.taps { tap * self.channels } else { 0 });

        let mut served = Served { source: 0, outputs: 0..0, lanes: [(0, 0); MAX_LANES] };
        while served.outputs.end < self.outputs() {
            let windows = [Window { source: 0, target: 0 }; MAX_WINDOWS];
            let block =
                &mut memory::append(&mut blocks, 1, Block { indices: no_indices, windows })?[0];
            let weights = memory::append(&mut all_weights, self.groups, no_weights)?;
            for (share, window) in block.windows[..K::WINDOWS].iter_mut().enumerate() {
                // If no outputs remain, this repeats the previous window.
                self.place_next_window(&mut served);
                window.source = (served.source * K::SIZES.0) as u32;
                window.target = (served.outputs.start * K::SIZES.1) as u32;
                let lanes = || (share * K::LANES..).zip(&served.lanes[..served.outputs.len()]);
                for (lane, &(_, first)) in lanes() {
                    K::set_indices(&mut block.indices, lane, |tap| {
                        first - served.source + steps[tap]
                    });
                }
                for (group, weights) in weights.iter_mut().enumerate() {
                    for (lane, &(pixel, _)) in lanes() {
                        K::set_weights(weights, lane, self.weights[pixel * self.groups + group]);
                    }
                }
            }
        }
        Ok((blocks, all_weights))
    }
}

//! Lays windows over a row, so that each output is served by one.

use std::ops::Range;

use super::{Across, Block, Kernel, MAX_WINDOWS, Window};
use crate::engine::Pass;
use crate::table::{Table, span};
use crate::{Error, memory};

/// Taps that lie too far apart for one window go in separate groups.
fn taps_in_a_group<K: Kernel>(table: &Table, channels: usize) -> usize {
    K::TAPS.min(table.most_taps()).min(K::WINDOW / 2 / channels + 1)
}

/// Whether a window reaches far enough to serve about as many outputs as it has lanes.
pub(crate) fn fills_its_lanes<K: Kernel>(table: &Table, channels: usize) -> bool {
    let ratio = span(table.runs()).len() as f64 / table.runs().len() as f64;
    let group = taps_in_a_group::<K>(table, channels) * channels;
    let needed = ratio * (K::LANES - 1) as f64 + group as f64;
    channels >= 4 * K::LANES
        && taps_in_a_group::<K>(table, channels) == table.most_taps().min(K::TAPS)
        || needed <= (K::WINDOW + K::WINDOW / 16) as f64
}

/// Lengths and places count elements.
struct Layout<K: Kernel> {
    channels: usize,
    /// Taps in a group.
    taps: usize,
    groups: usize,
    /// Where each pixel's first tap is.
    starts: Vec<usize>,
    /// For each pixel and group.
    weights: Vec<K::Group>,
    /// The last place at which a window may start.
    last_window: usize,
}

/// `table` must count from the first input that it reads.
pub(crate) fn plan<K: Kernel>(
    kernel: K,
    table: &Table,
    channels: usize,
) -> Result<Box<dyn Pass>, Error> {
    let (pixels, inputs) = (table.runs().len(), span(table.runs()).end);
    let taps = taps_in_a_group::<K>(table, channels);
    let groups = table.most_taps().div_ceil(taps);
    let sweep = (groups - 1) * taps * channels + K::WINDOW;
    let swept = sweep.max(inputs.max(groups * taps) * channels);
    let (source_size, target_size) = K::SIZES;
    let (bytes, target_len) = (swept * source_size, pixels * channels * target_size);
    if u32::try_from(bytes.max(target_len)).is_err() {
        return Err(Error::RowTooLong { bytes: bytes.max(target_len) });
    }

    // Every pixel gets as many taps as the longest. Near the right edge the spare ones go in front.
    let mut starts = memory::with_capacity(&[pixels])?;
    let mut weights = memory::with_capacity(&[pixels, groups])?;
    let mut padded = memory::zeroed(&[groups, taps])?;
    for (first, own) in table.taps() {
        let start = first.min(inputs.saturating_sub(padded.len()));
        for (tap, weight) in (start..).zip(&mut padded) {
            *weight = *own.get(tap.wrapping_sub(first)).unwrap_or(&0.0);
        }
        starts.push(start * channels);
        weights.extend(padded.chunks_exact(taps).map(|group| kernel.pack(group)));
    }

    let layout =
        Layout::<K> { channels, taps, groups, starts, weights, last_window: swept - sweep };
    let (blocks, weights) = layout.blocks(kernel)?;
    Ok(Box::new(Across {
        kernel,
        blocks,
        weights,
        groups,
        slide: (taps * channels * source_size) as u32,
        swept: bytes,
        may_be_short: swept > inputs * channels,
        target_len,
    }))
}

impl<K: Kernel> Layout<K> {
    fn outputs(&self) -> usize {
        self.starts.len() * self.channels
    }

    /// Each of these outputs' pixel, and where its first tap is.
    fn locate(&self, outputs: Range<usize>) -> impl Iterator<Item = (usize, usize)> {
        let (mut pixel, mut channel) =
            (outputs.start / self.channels, outputs.start % self.channels);
        outputs.map(move |_| {
            let located = (pixel, self.starts[pixel] + channel);
            (pixel, channel) =
                if channel + 1 == self.channels { (pixel + 1, 0) } else { (pixel, channel + 1) };
            located
        })
    }

    /// Where the window for the outputs from `first` starts, and the outputs that it serves.
    fn window(&self, first: usize) -> (usize, Range<usize>) {
        let reach = K::WINDOW - (self.taps - 1) * self.channels;
        let (mut low, mut high, mut served) = (usize::MAX, 0, first..first);
        for (_, tap) in self.locate(first..self.outputs().min(first + K::LANES)) {
            if high.max(tap) - low.min(tap) >= reach {
                break;
            }
            (low, high, served.end) = (low.min(tap), high.max(tap), served.end + 1);
        }
        (low.min(self.last_window), served)
    }

    fn windows(&self) -> Result<Vec<(usize, Range<usize>)>, Error> {
        let (outputs, mut windows) = (self.outputs(), Vec::new());
        let mut first = 0;
        while first < outputs {
            // Where it can, the last window steps back, so that its whole vector fits in the row.
            let last =
                (first + K::LANES > outputs).then(|| self.window(outputs.saturating_sub(K::LANES)));
            let window = last.filter(|(_, served)| served.end == outputs);
            let window = window.unwrap_or_else(|| self.window(first));
            first = window.1.end;
            memory::push(&mut windows, window)?;
        }
        Ok(windows)
    }

    #[expect(clippy::type_complexity, reason = "they are two fields of the pass")]
    fn blocks(&self, kernel: K) -> Result<(Vec<Block<K>>, Vec<K::Weights>), Error> {
        let (windows, (no_picks, no_weights)) = (self.windows()?, kernel.blank());
        let count = windows.len().div_ceil(K::WINDOWS);
        let mut blocks = memory::with_capacity(&[count])?;
        let mut weights = memory::filled(&[count, self.groups], no_weights)?;

        for (windows, weights) in windows.chunks(K::WINDOWS).zip(weights.chunks_mut(self.groups)) {
            let unset = Window { source: 0, target: 0 };
            let mut block = Block { picks: no_picks, windows: [unset; MAX_WINDOWS] };
            for share in 0..K::WINDOWS {
                // A spare share repeats the one before it.
                let (source, served) = windows[share.min(windows.len() - 1)].clone();
                block.windows[share] = Window {
                    source: (source * K::SIZES.0) as u32,
                    target: (served.start * K::SIZES.1) as u32,
                };
                for (lane, (pixel, first)) in (share * K::LANES..).zip(self.locate(served)) {
                    for tap in 0..self.taps {
                        K::set_pick(
                            &mut block.picks,
                            lane,
                            tap,
                            first - source + tap * self.channels,
                        );
                    }
                    for (weights, &group) in
                        weights.iter_mut().zip(&self.weights[pixel * self.groups..])
                    {
                        K::set_weights(weights, lane, group);
                    }
                }
            }
            blocks.push(block);
        }
        Ok((blocks, weights))
    }
}

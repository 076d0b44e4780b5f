//! The weighted sum over the cells of an image whose pixels are long enough to fill vectors with
//! their own channels. It goes a point at a time, and so needs no scratch space. The terms come in
//! the order that [`blend`](super::blend) has, so a layout changes no result.

use std::array;

use bytemuck::{cast_slice, cast_slice_mut, pod_read_unaligned};
use fearless_simd::Level;

use super::cells::Cells;
use super::line::BLOCK;
use crate::element::{Number, Real};
use crate::simd::{self, dispatch};

/// Whether this is the quicker way for pixels of so many `numbers` and `bytes`, as measured. Only
/// warps, which have two axes, have such.
pub(super) fn suit(numbers: usize, bytes: usize, taps: usize) -> bool {
    bytes > 4 && (numbers > 3 || numbers == 3 && taps > 2)
}

/// Samples `image` into a pixel of `target` for each point. `fill` is one element.
pub(super) fn blend<T: Number>(
    level: Level,
    cells: &Cells<T::Real>,
    image: &[u8],
    fill: &[u8],
    target: &mut [u8],
) {
    let target: &mut [T] = cast_slice_mut(target);
    let part = |channel| &fill[channel * size_of::<T>() % fill.len()..][..size_of::<T>()];
    let fill = array::from_fn(|channel| pod_read_unaligned::<T>(part(channel)).to_real());
    let pixels =
        Pixels { cells, image: cast_slice(image), channels: target.len() / cells.count, fill };
    let lanes = if pixels.channels >= MANY { MANY } else { FEW };
    for first in (0..pixels.channels).step_by(lanes) {
        // The last step overlaps the one before it, or spills into the next pixel.
        let first = first.min(pixels.channels.saturating_sub(lanes));
        let is_done = match (cells.taps, lanes) {
            (2, FEW) => dispatch!(level, _ => pixels.blend::<2, FEW>(level, first, target)),
            (2, _) => dispatch!(level, _ => pixels.blend::<2, MANY>(level, first, target)),
            (_, FEW) => dispatch!(level, _ => pixels.blend::<4, FEW>(level, first, target)),
            _ => dispatch!(level, _ => pixels.blend::<4, MANY>(level, first, target)),
        };
        if !is_done {
            for (point, pixel) in target.chunks_exact_mut(pixels.channels).enumerate() {
                let slots = &mut pixel[first..pixels.channels.min(first + lanes)];
                if slots.iter().any(|slot| slot.to_real().into().is_nan()) {
                    pixels.blend_carefully(point, first, slots);
                }
            }
        }
    }
}

/// Channels that are summed together.
const FEW: usize = 4;
const MANY: usize = 16;

struct Pixels<'a, T: Number> {
    cells: &'a Cells<T::Real>,
    image: &'a [T],
    channels: usize,
    fill: [T::Real; MANY],
}

impl<T: Number> Pixels<'_, T> {
    /// Makes the channels from `first` on, and says whether none is a NaN, which may have come from
    /// a tap of no weight.
    #[inline(always)]
    fn blend<const TAPS: usize, const LANES: usize>(
        &self,
        level: Level,
        first: usize,
        target: &mut [T],
    ) -> bool {
        /// So many points on, the image is asked for.
        const AHEAD: usize = 32;

        let (&Self { cells, image, channels, fill }, zero) = (self, T::Real::default());
        let (across, down) = (&cells.weights(0)[..TAPS], &cells.weights(1)[..TAPS]);
        let one = T::Real::from(true);
        let fills = cells.edge_chunks != 0 && fill.iter().any(|&fill| fill != zero);
        // With equal lengths, one bounds check serves all the taps.
        let offset = |row: usize, tap| cells.rows[row] / size_of::<T>() + tap * channels + first;
        let len = image.len().saturating_sub(offset(TAPS - 1, TAPS - 1));
        let mut taps = [[image; TAPS]; TAPS];
        for (row, taps) in taps.iter_mut().enumerate() {
            for (tap, numbers) in taps.iter_mut().enumerate() {
                *numbers = &image[offset(row, tap).min(image.len())..][..len];
            }
        }

        // Sizes of 32 bits cannot overflow, which spares checks. A plane has no more bytes.
        let (origins, target, stride) =
            (cells.origins.offsets(), &mut target[first..], channels as u32);
        let mut all = [zero; LANES];
        for point in 0..cells.count.min(BLOCK) {
            let upcoming = origins[(point + AHEAD) % BLOCK] as usize;
            simd::prefetch(level, cast_slice(taps[TAPS - 1][TAPS / 2]), upcoming, 1);
            let (start, place) =
                (origins[point] as usize / size_of::<T>(), point * stride as usize);
            if start + LANES <= len
                && let Some(slots) = target.get_mut(place..place + LANES)
            {
                let mut sums = [-zero; LANES];
                for (tap, across) in across.iter().enumerate() {
                    let mut column = [-zero; LANES];
                    for (rows, down) in taps.chunks_exact(2).zip(down.chunks_exact(2)) {
                        let mut pair = [-zero; LANES];
                        for (taps, down) in rows.iter().zip(down) {
                            let numbers = &taps[tap][start..start + LANES];
                            add(&mut pair, |lane| numbers[lane].to_real(), down[point]);
                        }
                        add(&mut column, |lane| pair[lane], one);
                    }
                    add(&mut sums, |lane| column[lane], across[point]);
                }
                if fills && cells.covered[point] != one {
                    add(&mut sums, |lane| fill[lane], one - cells.covered[point]);
                }
                add(&mut all, |lane| sums[lane], one);
                for (lane, slot) in slots.iter_mut().enumerate() {
                    *slot = T::from_real(sums[lane]);
                }
            } else {
                self.blend_carefully(point, first, &mut target[place..][..LANES.min(channels)]);
            }
        }
        T::ALWAYS_FINITE || !all.iter().any(|&sum| sum.into().is_nan())
    }

    /// The same sums for the channels from `first` on, without reading taps that have no weight:
    /// they may lie past the end of the image, or hold a NaN or an infinity.
    #[cold]
    #[inline(never)]
    fn blend_carefully(&self, point: usize, first: usize, slots: &mut [T]) {
        let (cells, zero) = (self.cells, T::Real::default());
        let weigh = |weight: T::Real, value: &dyn Fn() -> T::Real| {
            if weight == zero { zero } else { value() * weight }
        };
        let origin = cells.origins.offsets()[point] as usize;
        for ((channel, slot), fill) in (first..).zip(slots).zip(self.fill) {
            let term = |row: usize, tap: usize| {
                let at =
                    (origin + cells.rows[row]) / size_of::<T>() + tap * self.channels + channel;
                weigh(cells.weights(1)[row][point], &|| self.image[at].to_real())
            };
            let column = |tap| {
                (0..cells.taps).step_by(2).map(|row| term(row, tap) + term(row + 1, tap)).sum()
            };
            let taps = cells.weights(0).iter().enumerate();
            let sum: T::Real = taps.map(|(tap, it)| weigh(it[point], &|| column(tap))).sum();
            *slot = T::from_real(sum + weigh(T::Real::from(true) - cells.covered[point], &|| fill));
        }
    }
}

#[inline(always)]
fn add<R: Real, const LANES: usize>(sums: &mut [R; LANES], value: impl Fn(usize) -> R, weight: R) {
    for (lane, sum) in sums.iter_mut().enumerate() {
        *sum += value(lane) * weight;
    }
}

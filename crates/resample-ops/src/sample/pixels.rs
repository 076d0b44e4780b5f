//! The weighted sum over each cell (the pixels around a point), for pixels with enough channels to
//! fill a SIMD vector. It handles one point at a time, so it needs no scratch buffers. It adds the
//! terms in the same order as [`blend`](super::blend), so a channels-last image gives the same
//! values as a channels-first one.

use std::array;

use bytemuck::{cast_slice, cast_slice_mut, pod_read_unaligned};
use fearless_simd::Level;

use super::cells::Cells;
use super::line::BLOCK;
use crate::element::{Number, Real};
use crate::simd::{self, dispatch};

/// Whether pixels with this many `numbers` and `bytes` are long enough for this kernel to be faster
/// than [`blend`](super::blend), as measured. Only warps have such pixels, so there are always two
/// axes.
pub(super) fn are_long(numbers: usize, bytes: usize, taps: usize) -> bool {
    bytes > 4 && (numbers > 3 || numbers == 3 && taps > 2)
}

/// Samples `image` into a pixel of `target` for each point. `fill` is the bytes of one element.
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
        // The last group of channels overlaps the one before it. If a pixel has fewer channels than
        // a group, the excess is written to the next pixel, which then overwrites it.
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
                    pixels.blend_nonzero_taps(point, first, slots);
                }
            }
        }
    }
}

/// How many channels are summed at a time, for pixels with fewer than [`MANY`].
const FEW: usize = 4;

/// How many channels are summed at a time, for pixels with at least this many.
const MANY: usize = 16;

/// The positions and weights of the pixels around a block's points, and the image that they are in.
struct Pixels<'a, T: Number> {
    cells: &'a Cells<T::Real>,
    image: &'a [T],
    channels: usize,
    fill: [T::Real; MANY],
}

impl<T: Number> Pixels<'_, T> {
    /// Computes `LANES` channels of each pixel, starting at channel `first`. Returns `false` if a
    /// result is NaN, since that may stem from a tap with a weight of 0 and must then be computed
    /// again.
    #[inline(always)]
    fn blend<const TAPS: usize, const LANES: usize>(
        &self,
        level: Level,
        first: usize,
        target: &mut [T],
    ) -> bool {
        /// How many points ahead the image is prefetched.
        const AHEAD: usize = 32;

        let (&Self { cells, image, channels, fill }, zero) = (self, T::Real::default());
        let (horizontal, vertical) = (&cells.weights(0)[..TAPS], &cells.weights(1)[..TAPS]);
        let one = T::Real::from(true);
        let fills = cells.edge_chunks != 0 && fill.iter().any(|&fill| fill != zero);
        // Each tap gets its own slice of the image. Their equal lengths let one bounds check serve
        // all.
        let offset = |row: usize, tap| cells.rows[row] / size_of::<T>() + tap * channels + first;
        let len = image.len().saturating_sub(offset(TAPS - 1, TAPS - 1));
        let mut taps = [[image; TAPS]; TAPS];
        for (row, taps) in taps.iter_mut().enumerate() {
            for (tap, numbers) in taps.iter_mut().enumerate() {
                *numbers = &image[offset(row, tap).min(image.len())..][..len];
            }
        }

        // A plane is under 4 GiB, so the stride fits in `u32`. That shows the compiler that its
        // products cannot overflow, which removes checks from the loop.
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
                for (tap, horizontal) in horizontal.iter().enumerate() {
                    let mut column = [-zero; LANES];
                    for (rows, vertical) in taps.chunks_exact(2).zip(vertical.chunks_exact(2)) {
                        let mut pair = [-zero; LANES];
                        for (taps, vertical) in rows.iter().zip(vertical) {
                            let numbers = &taps[tap][start..start + LANES];
                            add(&mut pair, |lane| numbers[lane].to_real(), vertical[point]);
                        }
                        add(&mut column, |lane| pair[lane], one);
                    }
                    add(&mut sums, |lane| column[lane], horizontal[point]);
                }
                if fills && cells.covered[point] != one {
                    add(&mut sums, |lane| fill[lane], one - cells.covered[point]);
                }
                add(&mut all, |lane| sums[lane], one);
                for (lane, slot) in slots.iter_mut().enumerate() {
                    *slot = T::from_real(sums[lane]);
                }
            } else {
                self.blend_nonzero_taps(point, first, &mut target[place..][..LANES.min(channels)]);
            }
        }
        T::ALWAYS_FINITE || !all.iter().any(|&sum| sum.into().is_nan())
    }

    /// Computes the channels of one point from `first` on, like [`blend`](Self::blend), but skips
    /// taps with a weight of 0. Those may lie past the end of the image, or hold a NaN or an
    /// infinity.
    #[cold]
    #[inline(never)]
    fn blend_nonzero_taps(&self, point: usize, first: usize, slots: &mut [T]) {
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

/// Adds `value(lane) * weight` to each of the `sums`.
#[inline(always)]
fn add<R: Real, const LANES: usize>(sums: &mut [R; LANES], value: impl Fn(usize) -> R, weight: R) {
    for (lane, sum) in sums.iter_mut().enumerate() {
        *sum += value(lane) * weight;
    }
}

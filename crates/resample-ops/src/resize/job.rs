//! Builds the resize engine for ONNX's `Resize` from the description of each axis.
//!
//! The engine works from a table of weights for each axis. For a few very long rows, such as audio,
//! a table would be much larger than the data, so that axis is processed in tiles, each with a
//! small table of its own.

use std::ops::Range;

use super::Resize;
use super::axis::Axis;
use crate::arithmetic::{Floating, Nearest};
use crate::element::Type;
use crate::engine::{AxisPlan, Engine, PassOrder, Spec};
use crate::plan::{Tiles, Work};
use crate::{Error, Mode, simd};

/// A checked resize of one shape and element type. None of its axes is empty.
#[derive(Debug)]
pub(super) struct Job {
    pub(super) resize: Resize,
    pub(super) axes: Vec<Axis>,
    pub(super) element: Type,
}

/// About how many weights the table of one tile holds.
const TILE_TAPS: usize = 1 << 14;
/// The fewest outputs in a tile. Tables are built by SIMD loops over outputs, which are slow on
/// fewer.
const MIN_TILE_OUTPUTS: usize = 32;
/// About how many inputs one tile may read. This bounds the buffer that they are converted to
/// floats in.
const TILE_INPUTS: usize = 1 << 18;

impl Job {
    /// Builds one engine for the whole array, or chooses to work in tiles.
    pub(super) fn into_work(self) -> Result<Work, Error> {
        /// With this many rows, the table that they share is no larger than the data, so tiling
        /// would save little.
        const MANY_ROWS: usize = 16;

        let longest = self.axes[self.cut().0];
        let is_wide = !longest.is_unchanged() && longest.input_len > 4 * TILE_INPUTS;
        if self.rows() < MANY_ROWS && (is_wide || self.taps(longest) > 4 * TILE_TAPS) {
            return Ok(Work::Tiled(Box::new(self)));
        }
        self.build(0..longest.output_len, false).map(Work::Whole)
    }

    /// How many rows the result has along the axis with the largest table.
    fn rows(&self) -> usize {
        self.axes.iter().map(|axis| axis.output_len).product::<usize>()
            / self.axes[self.cut().0].output_len
    }

    /// An upper bound on the number of weights in the axis's table.
    fn taps(&self, axis: Axis) -> usize {
        if axis.is_unchanged() {
            0
        } else {
            axis.output_len.saturating_mul(axis.max_taps(&self.resize))
        }
    }

    /// Builds an engine that computes the range `wanted` of the axis with the largest table.
    ///
    /// Adjacent unchanged axes are merged. Leading ones become the engine's count of images, and
    /// trailing ones its count of channels.
    fn build(&self, wanted: Range<usize>, single_use: bool) -> Result<Engine, Error> {
        let (mut plans, mut images, mut unchanged) = (Vec::new(), 1, 1);
        let (cut, _) = self.cut();
        for (number, &axis) in self.axes.iter().enumerate() {
            if axis.is_unchanged() {
                unchanged *= axis.input_len;
                continue;
            }
            if plans.is_empty() {
                images = unchanged;
            } else if unchanged > 1 {
                plans.push(AxisPlan::whole(unchanged));
            }
            let wanted = if number == cut { wanted.clone() } else { 0..axis.output_len };
            plans.push((axis.input_len, AxisPlan::Resample(axis.table(&self.resize, wanted)?)));
            unchanged = 1;
        }

        let copies = self.resize.mode == Mode::Nearest || plans.is_empty();
        let (level, Type { scalar, parts, .. }) = (simd::level()?, self.element);
        let spec = Spec {
            images,
            axes: plans,
            channels: unchanged * parts,
            order: PassOrder::Cheapest,
            single_use,
        };
        if copies {
            Engine::new(spec, &Nearest { level, size: scalar.size() })
        } else {
            Engine::new(spec, &Floating { level, scalar, uncompensated: false })
        }
    }
}

impl Tiles for Job {
    fn cut(&self) -> (usize, usize) {
        let longest = (0..self.axes.len()).max_by_key(|&it| self.taps(self.axes[it])).unwrap_or(0);
        let axis = self.axes[longest];
        let within_span = axis.output_len.saturating_mul(TILE_INPUTS).div_ceil(axis.input_len);
        (
            longest,
            TILE_TAPS.div_ceil(axis.max_taps(&self.resize)).max(MIN_TILE_OUTPUTS).min(within_span),
        )
    }

    fn engine(&self, wanted: Range<usize>) -> Result<Engine, Error> {
        /// Repacking a table for the SIMD kernels takes as long as resizing this many rows with the
        /// plain table, so it is skipped for fewer.
        const FEW_ROWS: usize = 4;
        self.build(wanted, self.rows() <= FEW_ROWS)
    }
}

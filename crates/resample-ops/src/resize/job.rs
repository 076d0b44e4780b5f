//! From what becomes of each axis to a recipe for the engine.

use std::ops::Range;

use super::Resize;
use super::axis::Axis;
use crate::arithmetic::{Floating, Nearest};
use crate::element::Type;
use crate::engine::{AxisPlan, Engine, PassOrder, Recipe};
use crate::plan::{Tiles, Work};
use crate::{Error, Mode, simd};

/// No axis is empty.
#[derive(Debug)]
pub(super) struct Job {
    pub(super) resize: Resize,
    pub(super) axes: Vec<Axis>,
    pub(super) element: Type,
}

/// Taps in a tile's table.
const TILE: usize = 1 << 14;
/// Inputs that a tile spans, all of which may be converted to floats.
const SPAN: usize = 1 << 18;

impl Job {
    pub(super) fn into_work(self) -> Result<Work, Error> {
        /// A table that this many rows share is no larger than they are.
        const ROWS: usize = 16;

        let longest = self.axes[self.cut().0];
        let is_wide = !longest.is_unchanged() && longest.inputs > 4 * SPAN;
        if self.rows() < ROWS && (is_wide || self.taps(longest) > 4 * TILE) {
            return Ok(Work::Tiled(Box::new(self)));
        }
        self.build(0..longest.outputs, false).map(Work::Whole)
    }

    /// How many lines of the result share the longest table.
    fn rows(&self) -> usize {
        self.axes.iter().map(|axis| axis.outputs).product::<usize>()
            / self.axes[self.cut().0].outputs
    }

    fn taps(&self, axis: Axis) -> usize {
        if axis.is_unchanged() {
            0
        } else {
            axis.outputs.saturating_mul(axis.most_taps(&self.resize))
        }
    }

    /// Neighbouring axes that do not change become one. Those in front just count images.
    fn build(&self, wanted: Range<usize>, is_brief: bool) -> Result<Engine, Error> {
        let (mut plans, mut images, mut unchanged) = (Vec::new(), 1, 1);
        let (cut, _) = self.cut();
        for (number, &axis) in self.axes.iter().enumerate() {
            if axis.is_unchanged() {
                unchanged *= axis.inputs;
                continue;
            }
            if plans.is_empty() {
                images = unchanged;
            } else if unchanged > 1 {
                plans.push(AxisPlan::whole(unchanged));
            }
            let wanted = if number == cut { wanted.clone() } else { 0..axis.outputs };
            plans.push((axis.inputs, AxisPlan::Resample(axis.table(&self.resize, wanted)?)));
            unchanged = 1;
        }

        let copies = self.resize.mode == Mode::Nearest || plans.is_empty();
        let (level, Type { scalar, parts, .. }) = (simd::level()?, self.element);
        let recipe = Recipe {
            images,
            axes: plans,
            channels: unchanged * parts,
            order: PassOrder::Cheapest,
            is_brief,
        };
        if copies {
            Engine::new(recipe, &Nearest { level, size: scalar.size() })
        } else {
            Engine::new(recipe, &Floating { level, scalar, drifts: false })
        }
    }
}

impl Tiles for Job {
    fn cut(&self) -> (usize, usize) {
        let longest = (0..self.axes.len()).max_by_key(|&it| self.taps(self.axes[it])).unwrap_or(0);
        let axis = self.axes[longest];
        let within_span = axis.outputs.saturating_mul(SPAN).div_ceil(axis.inputs);
        (longest, TILE.div_ceil(axis.most_taps(&self.resize)).min(within_span))
    }

    fn engine(&self, wanted: Range<usize>) -> Result<Engine, Error> {
        /// Laying windows takes as long as resizing this many rows without them.
        const FEW_ROWS: usize = 4;
        self.build(wanted, self.rows() <= FEW_ROWS)
    }
}

//! The interface between [`ImageResize`](crate::ImageResize) and the modules that imitate Pillow,
//! OpenCV and PyTorch. Each takes a [`Job`], and returns the [`Method`] that gives its library's
//! pixels.

use std::ops::Range;

use fearless_simd::Level;

use crate::arithmetic::{Floating, Nearest};
use crate::element::{Scalar, Type};
use crate::engine::{Arithmetic, AxisPlan, PassOrder};
use crate::table::Table;
use crate::{Error, Size};

/// The geometry of one axis of an image resize.
#[derive(Debug, Clone)]
pub(crate) struct AxisJob {
    pub(crate) inputs: usize,
    /// The part of the input that the outputs cover.
    pub(crate) covered: Range<f32>,
    pub(crate) outputs: usize,
    /// The outputs to compute.
    pub(crate) wanted: Range<usize>,
}

impl AxisJob {
    pub(crate) fn changes_nothing(&self) -> bool {
        self.outputs == self.inputs && self.covered == (0.0..self.inputs as f32)
    }
}

/// The sizes and the element type of an image resize.
#[derive(Debug, Clone)]
pub(crate) struct Job {
    pub(crate) height: AxisJob,
    pub(crate) width: AxisJob,
    pub(crate) channels: usize,
    pub(crate) element: Type,
    pub(crate) level: Level,
}

/// The tables, pass order and arithmetic that carry out a [`Job`].
pub(crate) struct Method {
    /// The plans for the height and the width, in that order.
    pub(crate) axes: [AxisPlan; 2],
    pub(crate) order: PassOrder,
    pub(crate) arithmetic: Box<dyn Arithmetic>,
}

impl Job {
    pub(crate) fn sizes(&self) -> (Size, Size) {
        let Self { height, width, .. } = self;
        let source = Size { height: height.inputs, width: width.inputs };
        (source, Size { height: height.outputs, width: width.outputs })
    }

    pub(crate) fn changes_nothing(&self) -> bool {
        self.height.changes_nothing() && self.width.changes_nothing()
    }

    pub(crate) fn is_8_bit(&self) -> bool {
        self.element.scalar == Scalar::U8
    }

    /// Returns the plans for the height and the width, calling `table` for each axis that changes.
    pub(crate) fn axes(
        &self,
        table: impl Fn(&AxisJob) -> Result<Table, Error>,
    ) -> Result<[AxisPlan; 2], Error> {
        let plan = |axis_job: &AxisJob| {
            if axis_job.changes_nothing() {
                return Ok(AxisPlan::Keep(axis_job.wanted.clone()));
            }
            table(axis_job).map(AxisPlan::Resample)
        };
        Ok([plan(&self.height)?, plan(&self.width)?])
    }

    /// Returns a nearest-neighbour method. The tables must have one tap per output.
    pub(crate) fn copying(&self, axes: [AxisPlan; 2]) -> Method {
        let arithmetic = Box::new(Nearest { level: self.level, size: self.element.size() });
        Method { axes, order: PassOrder::Cheapest, arithmetic }
    }

    pub(crate) fn in_floats(&self, axes: [AxisPlan; 2]) -> Method {
        // Only OpenCV's `area` sums 8-bit pixels in floats. Matching its bytes takes its exact
        // order of additions: width first, without compensation.
        let uncompensated = self.is_8_bit();
        let order = if uncompensated { PassOrder::WidthFirst } else { PassOrder::Cheapest };
        let arithmetic = Floating { level: self.level, scalar: self.element.scalar, uncompensated };
        Method { axes, order, arithmetic: Box::new(arithmetic) }
    }
}

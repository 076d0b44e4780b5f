//! What an image library is asked about a resize, and what it answers.

use std::ops::Range;

use fearless_simd::Level;

use crate::arithmetic::{Floating, Nearest};
use crate::element::{Scalar, Type};
use crate::engine::{Arithmetic, AxisPlan, PassOrder};
use crate::table::Table;
use crate::{Error, Size};

/// One axis of a resize.
#[derive(Debug, Clone)]
pub(crate) struct Stretch {
    pub(crate) inputs: usize,
    /// The part of the input that the outputs cover.
    pub(crate) covered: Range<f32>,
    pub(crate) outputs: usize,
    /// The outputs to compute.
    pub(crate) wanted: Range<usize>,
}

impl Stretch {
    pub(crate) fn changes_nothing(&self) -> bool {
        self.outputs == self.inputs && self.covered == (0.0..self.inputs as f32)
    }
}

#[derive(Debug, Clone)]
pub(crate) struct Job {
    pub(crate) height: Stretch,
    pub(crate) width: Stretch,
    pub(crate) channels: usize,
    pub(crate) element: Type,
    pub(crate) level: Level,
}

pub(crate) struct Method {
    /// The height's and the width's.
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

    /// A `table` for each axis that changes.
    pub(crate) fn axes(
        &self,
        table: impl Fn(&Stretch) -> Result<Table, Error>,
    ) -> Result<[AxisPlan; 2], Error> {
        let plan = |stretch: &Stretch| {
            if stretch.changes_nothing() {
                return Ok(AxisPlan::Keep(stretch.wanted.clone()));
            }
            table(stretch).map(AxisPlan::Resample)
        };
        Ok([plan(&self.height)?, plan(&self.width)?])
    }

    /// For tables of one tap.
    pub(crate) fn copying(&self, axes: [AxisPlan; 2]) -> Method {
        let arithmetic = Box::new(Nearest { level: self.level, size: self.element.size() });
        Method { axes, order: PassOrder::Cheapest, arithmetic }
    }

    pub(crate) fn in_floats(&self, axes: [AxisPlan; 2]) -> Method {
        // Only OpenCV's `area` sums 8-bit pixels in floats, and its very order shows in them.
        let drifts = self.is_8_bit();
        let order = if drifts { PassOrder::WidthFirst } else { PassOrder::Cheapest };
        let arithmetic = Floating { level: self.level, scalar: self.element.scalar, drifts };
        Method { axes, order, arithmetic: Box::new(arithmetic) }
    }
}

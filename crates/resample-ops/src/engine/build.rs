//! Puts the passes of a [`Recipe`] together.

use std::ops::Range;

use super::pass::{Map, Pass, Shelf, chain};
use super::ring::Ring;
use super::sweep::{Blend, Method, Reader, Sweep};
use super::{Arithmetic, AxisPlan, Engine, PassOrder, Recipe};
use crate::table::Table;
use crate::{Error, memory};

/// One axis, with those within it. Lengths count elements.
struct Span {
    /// The inputs that are read. The table counts from the first of them.
    read: Range<usize>,
    table: Option<Table>,
    outputs: usize,
    /// From one input to the next.
    stride: usize,
    /// The length of the result.
    target_len: usize,
    inner_first: bool,
    work: f64,
    inner: Option<Box<Self>>,
}

/// Whether a pass starts from stored elements, and whether it ends with them.
#[derive(Clone, Copy)]
struct Ends {
    enter: bool,
    leave: bool,
}

impl Engine {
    /// No axis may be empty, and the source's and the target's sizes must not overflow.
    pub(crate) fn new(recipe: Recipe, arithmetic: &dyn Arithmetic) -> Result<Self, Error> {
        /// From this many bytes, a pixel is better treated as a row.
        const LONG_PIXEL: usize = 256;

        let Recipe { images, mut axes, mut channels, order } = recipe;
        let is_long =
            arithmetic.passes_are_alike() && channels * arithmetic.sizes().0 >= LONG_PIXEL;
        if is_long || axes.is_empty() {
            axes.push(AxisPlan::whole(channels));
            channels = 1;
        }
        if axes.len() == 1 {
            axes.insert(0, AxisPlan::whole(images));
        }
        let (inputs, outermost) = axes.remove(0);
        let (mut inner, mut stride) = (None, channels);
        for (inputs, plan) in axes.into_iter().rev() {
            inner = Some(Box::new(Span::new(plan, stride, inner, order)));
            stride *= inputs;
        }
        let outermost = Span::new(outermost, stride, inner, order);
        let (work, first_row) = (outermost.work, outermost.read.start);
        let mut outermost = outermost.sweep(Ends { enter: true, leave: true }, arithmetic)?;
        outermost.reader.first_row = first_row;
        Ok(Self { outermost, inputs, work })
    }
}

impl Span {
    fn new(plan: AxisPlan, stride: usize, inner: Option<Box<Self>>, order: PassOrder) -> Self {
        /// A tap along the width costs about this many down the height.
        const ACROSS: f64 = 3.0;

        let (read, table) = match plan {
            AxisPlan::Keep(kept) => (kept, None),
            AxisPlan::Resample(mut table) => (table.crop(), Some(table)),
        };
        let outputs = table.as_ref().map_or(read.len(), |table| table.runs().len());
        let taps = outputs as f64 * table.as_ref().map_or(1, Table::most_taps) as f64;
        let (target_len, inner_first, work) = match &inner {
            None => {
                (stride, false, taps * stride as f64 * if table.is_some() { ACROSS } else { 0.0 })
            }
            Some(inner) => {
                let before =
                    taps.min(read.len() as f64) * inner.work + taps * inner.target_len as f64;
                let after = taps * inner.source_len() as f64 + outputs as f64 * inner.work;
                let inner_first = match order {
                    PassOrder::WidthFirst => true,
                    PassOrder::HeightFirst => false,
                    PassOrder::Cheapest => before < after,
                };
                (inner.target_len, inner_first, if inner_first { before } else { after })
            }
        };
        let target_len = outputs * target_len;
        Self { read, table, outputs, stride, target_len, inner_first, work, inner }
    }

    fn source_len(&self) -> usize {
        self.read.len() * self.stride
    }

    /// The pass over rows that span this axis, if there is anything to do to them.
    fn pass(self, ends: Ends, arithmetic: &dyn Arithmetic) -> Result<Option<Box<dyn Pass>>, Error> {
        if self.inner.is_some() {
            return Ok(Some(Box::new(self.sweep(ends, arithmetic)?)));
        }
        let passes = [
            arithmetic.enter(self.source_len()).filter(|_| ends.enter).map(Map::boxed),
            self.table.map(|table| arithmetic.across(&table, self.stride)).transpose()?,
            arithmetic.leave(self.target_len).filter(|_| ends.leave).map(Map::boxed),
        ];
        Ok(passes.into_iter().flatten().reduce(chain))
    }

    fn sweep(self, ends: Ends, arithmetic: &dyn Arithmetic) -> Result<Sweep, Error> {
        let inner = self.inner.expect("a recipe has two axes");
        let (stored, working) = arithmetic.sizes();
        let size = if ends.enter { stored } else { working };
        let first_byte = inner.read.start * inner.stride * size;
        let mut reader =
            Reader { stride: self.stride * size, first_row: 0, first_byte, picks: None };

        let len = if self.inner_first { inner.target_len } else { inner.source_len() };
        let down = self.table.as_ref().map(|table| arithmetic.down(table, len)).transpose()?;
        let method = match (self.table, down.flatten()) {
            (Some(mut table), Some(down)) => {
                reader.picks = table.compact()?;
                let (before, after) = if self.inner_first {
                    let leave = arithmetic.leave(len).filter(|_| ends.leave);
                    (inner.pass(Ends { leave: false, ..ends }, arithmetic)?, leave.map(Map::boxed))
                } else {
                    let enter = arithmetic.enter(len).filter(|_| ends.enter);
                    (enter.map(Map::boxed), inner.pass(Ends { enter: false, ..ends }, arithmetic)?)
                };
                let before = before.map(|pass| Ring::new(pass, &table));
                let after =
                    after.map(|pass| (Shelf::new(down.target_len(), pass.least_batch()), pass));
                Method::Blend(Blend { before, runs: table.into_runs(), down, after })
            }
            (table, _) => {
                let firsts = |table: Table| {
                    memory::collect(self.outputs, table.runs().iter().map(|run| run.start))
                };
                reader.picks = table.map(firsts).transpose()?;
                let copy = Map::copy(inner.source_len() * size);
                Method::Pick(inner.pass(ends, arithmetic)?.unwrap_or_else(|| copy.boxed()))
            }
        };
        Ok(Sweep { reader, outputs: self.outputs, method })
    }
}

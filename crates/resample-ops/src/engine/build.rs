//! Puts the passes of a [`Recipe`] together.

use std::ops::Range;

use super::chain::chain;
use super::direct::Direct;
use super::down::MAX_TAPS;
use super::pass::{Map, Pass, Shelf};
use super::ring::Ring;
use super::sweep::{Blend, Method, Reader, Sweep};
use super::{Arithmetic, AxisPlan, Engine, PassOrder, Recipe, SETTLED_TAPS};
use crate::simd::LINE;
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

/// What a pass is for.
#[derive(Clone, Copy)]
struct Role {
    /// Whether it starts from stored elements, and whether it ends with them.
    enter: bool,
    leave: bool,
    is_brief: bool,
}

impl Engine {
    /// No axis may be empty, and the source's and the target's sizes must not overflow.
    pub(crate) fn new(recipe: Recipe, arithmetic: &dyn Arithmetic) -> Result<Self, Error> {
        /// From this many bytes, a pixel is better treated as a row. So is a shorter one where few
        /// rows would share its windows, whose tables would dwarf the arrays.
        const LONG_PIXEL: usize = 256;
        const FEW_ROWS: usize = 16;

        let Recipe { images, mut axes, mut channels, order, is_brief } = recipe;
        let (stored, working) = arithmetic.sizes();
        let has_few_rows = axes.len() == 1 && images < FEW_ROWS;
        let is_long = arithmetic.passes_are_alike()
            && (channels * stored >= LONG_PIXEL || has_few_rows && channels * working >= LINE);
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
        let mut outermost =
            outermost.sweep(Role { enter: true, leave: true, is_brief }, arithmetic)?;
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
    fn pass(self, role: Role, arithmetic: &dyn Arithmetic) -> Result<Option<Box<dyn Pass>>, Error> {
        if self.inner.is_some() {
            return Ok(Some(Box::new(self.sweep(role, arithmetic)?)));
        }
        let passes = [
            arithmetic.enter(self.source_len()).filter(|_| role.enter).map(Map::boxed),
            self.table.map(|table| across(table, self.stride, role, arithmetic)).transpose()?,
            arithmetic.leave(self.target_len).filter(|_| role.leave).map(Map::boxed),
        ];
        Ok(passes.into_iter().flatten().reduce(chain))
    }

    fn sweep(self, role: Role, arithmetic: &dyn Arithmetic) -> Result<Sweep, Error> {
        /// A ring may take this much, and half as much as the result.
        const SPARE_BYTES: usize = 2 << 20;

        let inner = self.inner.expect("a recipe has two axes");
        let (stored, working) = arithmetic.sizes();
        let size = if role.enter { stored } else { working };
        let first_byte = inner.read.start * inner.stride * size;
        let mut reader =
            Reader { stride: self.stride * size, first_row: 0, first_byte, picks: None };

        let len = if self.inner_first { inner.target_len } else { inner.source_len() };
        let down = self.table.as_ref().map(|table| arithmetic.down(table, len)).transpose()?;
        let mut outputs = self.outputs;
        let method = match (self.table, down.flatten()) {
            (Some(mut table), Some(down)) => {
                reader.picks = table.compact()?;
                let (before, after) = if self.inner_first {
                    let leave = arithmetic.leave(len).filter(|_| role.leave);
                    (inner.pass(Role { leave: false, ..role }, arithmetic)?, leave.map(Map::boxed))
                } else {
                    let enter = arithmetic.enter(len).filter(|_| role.enter);
                    (enter.map(Map::boxed), inner.pass(Role { enter: false, ..role }, arithmetic)?)
                };
                let room = before.as_ref().map_or(usize::MAX, |pass| {
                    ((SPARE_BYTES + self.target_len * stored / 2) / pass.target_len()).max(MAX_TAPS)
                });
                // Without room for a whole run, outputs that share rows each make their own.
                let fits = table.most_taps() <= room;
                let piece = (!fits || table.most_taps() > down.most_taps())
                    .then_some(SETTLED_TAPS.min(1 << room.ilog2()));
                let held = piece.filter(|_| !fits).unwrap_or(table.most_taps());
                let before = before.map(|pass| Ring::new(pass, &table, held));
                let after =
                    after.map(|pass| (Shelf::new(down.target_len(), pass.least_batch()), pass));
                Method::Blend(Blend { before, runs: table.into_runs(), down, piece, after })
            }
            (table, _) => {
                let copy = Map::copy(inner.source_len() * size);
                let mut pass = inner.pass(role, arithmetic)?.unwrap_or_else(|| copy.boxed());
                if let Some(runs) = table.as_ref().map(Table::runs) {
                    let are_twins = runs.chunks(2).all(|pair| matches!(pair, [a, b] if a == b));
                    let step = if are_twins && pass.double() { 2 } else { 1 };
                    outputs /= step;
                    let firsts = runs.iter().step_by(step).map(|run| run.start);
                    reader.picks = Some(memory::collect(outputs, firsts)?);
                }
                Method::Pick(pass)
            }
        };
        Ok(Sweep { reader, outputs, method })
    }
}

fn across(
    table: Table,
    channels: usize,
    role: Role,
    arithmetic: &dyn Arithmetic,
) -> Result<Box<dyn Pass>, Error> {
    // Such windows each serve one pixel, and yet take a vector for each tap.
    let is_sparse = table.most_taps() > 256 && table.most_taps() * table.runs().len() > 1 << 16;
    match arithmetic.direct(channels).filter(|_| role.is_brief || is_sparse) {
        Some(apply) => Ok(Box::new(Direct { table, channels, size: arithmetic.sizes().1, apply })),
        None => arithmetic.across(&table, channels),
    }
}

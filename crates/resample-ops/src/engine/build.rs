//! Builds an [`Engine`] from a [`Spec`]: chooses the order of the passes, and nests them.

use std::ops::Range;

use super::blender::Blend;
use super::chain::chain;
use super::direct::Direct;
use super::groups::MAX_TAPS;
use super::pass::{Map, Pass, RowBuffer};
use super::reader::Reader;
use super::ring::Ring;
use super::sweep::{Method, Sweep};
use super::{Arithmetic, AxisPlan, COMPENSATION_INTERVAL, Engine, PassOrder, Spec};
use crate::simd::LINE;
use crate::table::Table;
use crate::{Error, memory};

/// One axis during planning, linked to the axes inside it. Lengths count elements.
struct Span {
    /// The range of inputs that is read. The table's indices are relative to its start.
    read: Range<usize>,
    table: Option<Table>,
    outputs: usize,
    /// The distance between consecutive inputs on this axis.
    stride: usize,
    /// The number of output elements in this axis and those inside it.
    target_len: usize,
    /// Whether the inner axes are resampled before this one.
    inner_first: bool,
    /// The estimated number of multiplications.
    work: f64,
    inner: Option<Box<Self>>,
}

/// Where a pass stands in the pipeline.
#[derive(Clone, Copy)]
struct Role {
    /// Whether the pass reads the caller's source, and so must apply the input conversion.
    preprocess: bool,
    /// Whether the pass writes the final result, and so must apply the output conversion.
    postprocess: bool,
    single_use: bool,
}

impl Engine {
    /// Builds the passes. The caller must have checked that no axis is empty, and that the sizes of
    /// the source and the target do not overflow.
    pub(crate) fn new(spec: Spec, arithmetic: &dyn Arithmetic) -> Result<Self, Error> {
        /// A pixel of at least this many bytes is treated as a row, and blended by the vertical
        /// kernel. A smaller pixel is too if there are few rows, because the horizontal pass's
        /// tables would then be far larger than the arrays.
        const LONG_PIXEL: usize = 256;
        const FEW_ROWS: usize = 16;

        let Spec { images, mut axes, mut channels, order, single_use } = spec;
        let (stored, working) = arithmetic.sizes();
        let has_few_rows = axes.len() == 1 && images < FEW_ROWS;
        let is_long = arithmetic.passes_round_alike()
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
        let mut outermost = outermost
            .sweep(Role { preprocess: true, postprocess: true, single_use }, arithmetic)?;
        outermost.reader.first_row = first_row;
        Ok(Self { outermost, inputs, work })
    }
}

impl Span {
    fn new(plan: AxisPlan, stride: usize, inner: Option<Box<Self>>, order: PassOrder) -> Self {
        /// The cost of a horizontal tap, relative to a vertical one.
        const HORIZONTAL_COST: f64 = 3.0;

        let (read, table) = match plan {
            AxisPlan::Keep(kept) => (kept, None),
            AxisPlan::Resample(mut table) => (table.crop(), Some(table)),
        };
        let outputs = table.as_ref().map_or(read.len(), Table::outputs);
        let taps = outputs as f64 * table.as_ref().map_or(1, Table::max_taps) as f64;
        let (target_len, inner_first, work) = match &inner {
            None => (
                stride,
                false,
                taps * stride as f64 * if table.is_some() { HORIZONTAL_COST } else { 0.0 },
            ),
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

    /// Builds the pass that resizes this axis and those inside it. Returns `None` if it would only
    /// copy.
    fn pass(self, role: Role, arithmetic: &dyn Arithmetic) -> Result<Option<Box<dyn Pass>>, Error> {
        if self.inner.is_some() {
            return Ok(Some(Box::new(self.sweep(role, arithmetic)?)));
        }
        let converts = role.preprocess && self.table.is_some() && arithmetic.horizontal_converts();
        let passes = [
            arithmetic
                .preprocess(self.source_len())
                .filter(|_| role.preprocess && !converts)
                .map(Map::boxed),
            self.table
                .map(|table| horizontal(table, self.stride, role.single_use, converts, arithmetic))
                .transpose()?,
            arithmetic.postprocess(self.target_len).filter(|_| role.postprocess).map(Map::boxed),
        ];
        Ok(passes.into_iter().flatten().reduce(chain))
    }

    fn sweep(self, role: Role, arithmetic: &dyn Arithmetic) -> Result<Sweep, Error> {
        /// A ring buffer may use this many bytes, plus half the size of the result.
        const SPARE_BYTES: usize = 2 << 20;

        let inner = self.inner.expect("a spec has two axes");
        let (stored, working) = arithmetic.sizes();
        let size = if role.preprocess { stored } else { working };
        let first_byte = inner.read.start * inner.stride * size;
        let mut reader =
            Reader { stride: self.stride * size, first_row: 0, first_byte, row_indices: None };

        let len = if self.inner_first { inner.target_len } else { inner.source_len() };
        let vertical =
            self.table.as_ref().map(|table| arithmetic.vertical(table, len)).transpose()?;
        let mut outputs = self.outputs;
        let method = match (self.table, vertical.flatten()) {
            (Some(mut table), Some(vertical)) => {
                reader.row_indices = table.compact()?;
                let (before, after) = if self.inner_first {
                    let postprocess = arithmetic.postprocess(len).filter(|_| role.postprocess);
                    (
                        inner.pass(Role { postprocess: false, ..role }, arithmetic)?,
                        postprocess.map(Map::boxed),
                    )
                } else {
                    let preprocess = arithmetic.preprocess(len).filter(|_| role.preprocess);
                    (
                        preprocess.map(Map::boxed),
                        inner.pass(Role { preprocess: false, ..role }, arithmetic)?,
                    )
                };
                let room = before.as_ref().map_or(usize::MAX, |pass| {
                    ((SPARE_BYTES + self.target_len * stored / 2) / pass.target_len()).max(MAX_TAPS)
                });
                // If the ring cannot hold all the taps of one output, they are summed in chunks,
                // and rows that several outputs share are recomputed for each.
                let fits = table.max_taps() <= room;
                let chunk_taps = (!fits || table.max_taps() > vertical.max_taps())
                    .then_some(COMPENSATION_INTERVAL.min(1 << room.ilog2()));
                let ring_rows = chunk_taps.filter(|_| !fits).unwrap_or(table.max_taps());
                let before = before.map(|pass| Ring::new(pass, table.inputs(), ring_rows));
                let after = after
                    .map(|pass| (RowBuffer::new(vertical.target_len(), pass.batch_rows()), pass));
                let runs = memory::collect(outputs, table.runs())?;
                Method::Blend(Blend { before, runs, vertical, chunk_taps, after })
            }
            (table, _) => {
                let copy = Map::copy(inner.source_len() * size);
                let mut pass = inner.pass(role, arithmetic)?.unwrap_or_else(|| copy.boxed());
                if let Some(starts) = table.as_ref().map(Table::starts) {
                    let repeats_each_row =
                        starts.chunks(2).all(|pair| matches!(pair, [a, b] if a == b));
                    let step = if repeats_each_row && pass.double() { 2 } else { 1 };
                    outputs /= step;
                    let firsts = starts.iter().step_by(step).map(|&start| start as usize);
                    reader.row_indices = Some(memory::collect(outputs, firsts)?);
                }
                Method::Select(pass)
            }
        };
        Ok(Sweep { reader, outputs, method })
    }
}

fn horizontal(
    table: Table,
    channels: usize,
    single_use: bool,
    converts: bool,
    arithmetic: &dyn Arithmetic,
) -> Result<Box<dyn Pass>, Error> {
    // At extreme downscaling ratios, each SIMD window serves one pixel but still stores a full
    // vector of weights per tap, so the scalar pass needs far less memory.
    let is_sparse = table.max_taps() > 256 && table.max_taps() * table.outputs() > 1 << 16;
    match arithmetic.direct(channels).filter(|_| !converts && (single_use || is_sparse)) {
        Some(apply) => Ok(Box::new(Direct { table, channels, size: arithmetic.sizes().1, apply })),
        None => arithmetic.horizontal(table, channels, converts),
    }
}

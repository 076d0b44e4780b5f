//! A ring buffer of intermediate rows. Adjacent output rows read overlapping input rows, so each
//! input row is put through the inner pass once and kept until no output needs it.

use std::ops::Range;

use super::pass::{List, Pass, RowBuffer, Strip};

/// The layout of a ring buffer, and the pass that fills it. The rows live in scratch space.
#[derive(Debug)]
pub(super) struct Ring {
    pub(super) pass: Box<dyn Pass>,
    slots: RowBuffer,
    /// How many rows are computed at a time. The capacity is a multiple of this, so a batch never
    /// wraps around the end of the buffer.
    batch: usize,
    inputs: usize,
}

/// Tracks which input rows a [`Ring`] currently holds.
#[derive(Debug, Default)]
pub(super) struct RingState {
    pub(super) rows: Range<usize>,
    /// The index of the slot that follows the newest row.
    end_slot: usize,
}

impl Ring {
    /// Creates a ring that can hold at least `taps` consecutive rows, for an axis with `inputs`
    /// rows in total.
    pub(super) fn new(pass: Box<dyn Pass>, inputs: usize, taps: usize) -> Self {
        let buffer = RowBuffer::new(pass.target_len(), pass.batch_rows());
        let batch = buffer.rows;
        let rows = (taps + batch - 1).next_multiple_of(batch).min(inputs);
        Self { pass, slots: RowBuffer { rows, ..buffer }, batch, inputs }
    }

    pub(super) fn len(&self) -> usize {
        self.slots.len()
    }

    /// Ensures that the rows in `run` are in the ring. Calls `make` to compute the missing ones.
    pub(super) fn ensure(
        &self,
        run: &Range<usize>,
        ring_state: &mut RingState,
        slots: &mut [u8],
        mut make: impl FnMut(Range<usize>, Strip<'_>),
    ) {
        if run.start < ring_state.rows.start || run.start > ring_state.rows.end {
            *ring_state = RingState { rows: run.start..run.start, end_slot: 0 };
        }
        while ring_state.rows.end < run.end {
            let fresh = ring_state.rows.end..self.inputs.min(ring_state.rows.end + self.batch);
            let slot = if ring_state.end_slot == self.slots.rows { 0 } else { ring_state.end_slot };
            ring_state.end_slot = slot + fresh.len();
            ring_state.rows =
                ring_state.rows.start.max(fresh.end.saturating_sub(self.slots.rows))..fresh.end;
            make(fresh, self.slots.strip(slots, slot..ring_state.end_slot));
        }
    }

    /// Appends the slices of `rows`, which must be in the ring, to `list`.
    pub(super) fn list<'a>(
        &self,
        ring_state: &RingState,
        rows: Range<usize>,
        slots: &'a [u8],
        list: &mut List<'a>,
    ) {
        let (count, age) = (self.slots.rows, ring_state.rows.end - rows.start);
        let first = ring_state.end_slot + if age > ring_state.end_slot { count } else { 0 } - age;
        self.slots.list(slots, first..count.min(first + rows.len()), list);
        self.slots.list(slots, 0..(first + rows.len()).saturating_sub(count), list);
    }
}

//! The rows that have been through a pass and may still be tapped, so that none goes through twice.

use std::ops::Range;

use super::pass::{List, Pass, Shelf, Strip};
use crate::table::Table;

#[derive(Debug)]
pub(super) struct Ring {
    pub(super) pass: Box<dyn Pass>,
    slots: Shelf,
    /// Rows made at a time. A whole number of batches fills the slots, so none wraps around.
    batch: usize,
    inputs: usize,
}

/// What a [`Ring`] holds during one sweep.
#[derive(Debug, Default)]
pub(super) struct Held {
    pub(super) rows: Range<usize>,
    /// The slot after the newest row's.
    end_slot: usize,
}

impl Ring {
    /// With room for a run of `taps`.
    pub(super) fn new(pass: Box<dyn Pass>, table: &Table, taps: usize) -> Self {
        let (runs, shelf) = (table.runs(), Shelf::new(pass.target_len(), pass.least_batch()));
        // Working ahead is no use to a table that goes backwards.
        let batch = if runs[0].start <= runs[runs.len() - 1].start { shelf.rows } else { 1 };
        let inputs = table.inputs();
        let rows = (taps + batch - 1).next_multiple_of(batch).min(inputs);
        Self { pass, slots: Shelf { rows, ..shelf }, batch, inputs }
    }

    pub(super) fn len(&self) -> usize {
        self.slots.len()
    }

    /// Sees that `run` is held. `make` puts some of the inputs through the pass.
    pub(super) fn admit(
        &self,
        run: &Range<usize>,
        held: &mut Held,
        slots: &mut [u8],
        mut make: impl FnMut(Range<usize>, Strip<'_>),
    ) {
        if run.start < held.rows.start || run.start > held.rows.end {
            *held = Held { rows: run.start..run.start, end_slot: 0 };
        }
        while held.rows.end < run.end {
            let fresh = held.rows.end..self.inputs.min(held.rows.end + self.batch);
            let slot = if held.end_slot == self.slots.rows { 0 } else { held.end_slot };
            held.end_slot = slot + fresh.len();
            held.rows = held.rows.start.max(fresh.end.saturating_sub(self.slots.rows))..fresh.end;
            make(fresh, self.slots.strip(slots, slot..held.end_slot));
        }
    }

    /// Lists some of the `rows` that are held.
    pub(super) fn list<'a>(
        &self,
        held: &Held,
        rows: Range<usize>,
        slots: &'a [u8],
        list: &mut List<'a>,
    ) {
        let (count, age) = (self.slots.rows, held.rows.end - rows.start);
        let first = held.end_slot + if age > held.end_slot { count } else { 0 } - age;
        self.slots.list(slots, first..count.min(first + rows.len()), list);
        self.slots.list(slots, 0..(first + rows.len()).saturating_sub(count), list);
    }
}

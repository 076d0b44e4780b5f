//! Executes a [`Blend`]: fetches the rows that each output row reads, and calls the kernel to sum
//! them.

use std::ops::Range;

use super::pass::{List, MAX_BATCH, Pass, RowBuffer, Strip, VerticalPass, batches};
use super::reader::{Reader, Rows};
use super::ring::{Ring, RingState};
use crate::table::span;

/// Computes each output row as a weighted sum of input rows.
#[derive(Debug)]
pub(super) struct Blend {
    /// The pass, if any, that is applied to input rows before they are summed.
    pub(super) before: Option<Ring>,
    /// The input rows that each output row reads.
    pub(super) runs: Vec<Range<usize>>,
    pub(super) vertical: Box<dyn VerticalPass>,
    /// If set, the taps of an output are summed in chunks of this many rather than all at once.
    pub(super) chunk_taps: Option<usize>,
    /// The pass, if any, that is applied to the summed rows, and the buffer that feeds it.
    pub(super) after: Option<(RowBuffer, Box<dyn Pass>)>,
}

impl Blend {
    /// Returns the scratch bytes needed for the ring buffer and for the partial sums of chunks.
    pub(super) fn own_scratch(&self) -> (usize, usize) {
        (
            self.before.as_ref().map_or(0, Ring::len),
            self.chunk_taps.map_or(0, |_| self.vertical.sums_len()),
        )
    }
}

/// A [`Blend`] together with the source and the scratch space of one run.
pub(super) struct Blender<'a> {
    pub(super) blend: &'a Blend,
    pub(super) reader: &'a Reader,
    pub(super) source: Rows<'a>,
    /// The storage of the ring buffer.
    pub(super) slots: &'a mut [u8],
    /// The partial sums of an output row whose taps are added in chunks.
    pub(super) sums: &'a mut [u8],
    pub(super) ring_state: RingState,
}

impl Blender<'_> {
    pub(super) fn sum(&mut self, outputs: Range<usize>, targets: Strip<'_>, scratch: &mut [u8]) {
        match self.blend.chunk_taps {
            None => self.sum_at_once(outputs, targets, scratch),
            Some(chunk_taps) => {
                for (output, target) in outputs.zip(targets.rows()) {
                    self.sum_in_chunks(output, chunk_taps, target, scratch);
                }
            }
        }
    }

    fn sum_at_once(
        &mut self,
        mut outputs: Range<usize>,
        mut targets: Strip<'_>,
        scratch: &mut [u8],
    ) {
        let Self { blend, reader, source, .. } = *self;
        while !outputs.is_empty() {
            let upcoming = &blend.runs[outputs.clone()];
            let mut rows = List::new();
            self.ensure(&upcoming[0], scratch);
            let (first_row, ready) = if let Some(ring) = &blend.before {
                let Range { start, end } = self.ring_state.rows;
                ring.list(&self.ring_state, start..end, self.slots, &mut rows);
                let is_held = |run: &&Range<usize>| start <= run.start && run.end <= end;
                (start, upcoming.iter().take_while(is_held).count())
            } else {
                let ready = upcoming.len().min(MAX_BATCH);
                let needed = span(&upcoming[..ready]);
                reader.list(source, needed.clone(), &mut rows);
                (needed.start, ready)
            };
            let targets = targets.take(ready);
            blend.vertical.run(outputs.start, &upcoming[..ready], first_row, &rows, targets);
            outputs.start += ready;
        }
    }

    fn sum_in_chunks(
        &mut self,
        output: usize,
        chunk_taps: usize,
        target: &mut [u8],
        scratch: &mut [u8],
    ) {
        let (blend, run) = (self.blend, &self.blend.runs[output]);
        for taps in batches(run.clone(), chunk_taps) {
            let (mut rows, first) = (List::new(), taps.start - run.start);
            self.ensure(&taps, scratch);
            match &blend.before {
                Some(ring) => ring.list(&self.ring_state, taps, self.slots, &mut rows),
                None => self.reader.list(self.source, taps, &mut rows),
            }
            blend.vertical.add(output, first, &rows, self.sums);
        }
        blend.vertical.finish(self.sums, target);
    }

    /// Ensures that `rows` are in the ring buffer, if there is one.
    fn ensure(&mut self, rows: &Range<usize>, scratch: &mut [u8]) {
        if let Some(ring) = &self.blend.before {
            ring.ensure(rows, &mut self.ring_state, self.slots, |fresh, slots| {
                self.reader.feed(self.source, fresh, &*ring.pass, slots, scratch);
            });
        }
    }
}

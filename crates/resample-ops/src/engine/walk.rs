//! A [`Blend`] under way: fetching the rows that each output taps, and having them summed.

use std::ops::Range;

use super::pass::{List, MAX_BATCH, Strip};
use super::ring::Held;
use super::sweep::{Blend, Reader, Rows, batches};
use crate::table::span;

pub(super) struct Walk<'a> {
    pub(super) blend: &'a Blend,
    pub(super) reader: &'a Reader,
    pub(super) source: Rows<'a>,
    /// The ring's.
    pub(super) slots: &'a mut [u8],
    /// An output's, between its pieces.
    pub(super) sums: &'a mut [u8],
    pub(super) held: &'a mut Held,
}

impl Walk<'_> {
    pub(super) fn sum(&mut self, outputs: Range<usize>, targets: Strip<'_>, scratch: &mut [u8]) {
        match self.blend.piece {
            None => self.sum_whole(outputs, targets, scratch),
            Some(piece) => {
                for (output, target) in outputs.zip(targets.rows()) {
                    self.sum_in_pieces(output, piece, target, scratch);
                }
            }
        }
    }

    fn sum_whole(&mut self, mut outputs: Range<usize>, mut targets: Strip<'_>, scratch: &mut [u8]) {
        let Self { blend, reader, source, .. } = *self;
        while !outputs.is_empty() {
            let upcoming = &blend.runs[outputs.clone()];
            let mut rows = List::new();
            self.admit(&upcoming[0], scratch);
            let (first_row, ready) = if let Some(ring) = &blend.before {
                let Range { start, end } = self.held.rows;
                ring.list(self.held, start..end, self.slots, &mut rows);
                let is_held = |run: &&Range<usize>| start <= run.start && run.end <= end;
                (start, upcoming.iter().take_while(is_held).count())
            } else {
                let ready = upcoming.len().min(MAX_BATCH);
                let needed = span(&upcoming[..ready]);
                reader.list(source, needed.clone(), &mut rows);
                (needed.start, ready)
            };
            let targets = targets.take(ready);
            blend.down.run(outputs.start, &upcoming[..ready], first_row, &rows, targets);
            outputs.start += ready;
        }
    }

    fn sum_in_pieces(
        &mut self,
        output: usize,
        piece: usize,
        target: &mut [u8],
        scratch: &mut [u8],
    ) {
        let (blend, run) = (self.blend, &self.blend.runs[output]);
        for taps in batches(run.clone(), piece) {
            let (mut rows, first) = (List::new(), taps.start - run.start);
            self.admit(&taps, scratch);
            match &blend.before {
                Some(ring) => ring.list(self.held, taps, self.slots, &mut rows),
                None => self.reader.list(self.source, taps, &mut rows),
            }
            blend.down.add(output, first, &rows, self.sums);
        }
        blend.down.finish(self.sums, target);
    }

    /// Sees that any ring holds these `rows`.
    fn admit(&mut self, rows: &Range<usize>, scratch: &mut [u8]) {
        if let Some(ring) = &self.blend.before {
            ring.admit(rows, self.held, self.slots, |fresh, slots| {
                self.reader.feed(self.source, fresh, &*ring.pass, slots, scratch);
            });
        }
    }
}

//! The walk along an outer axis, in strips that stay in cache.

use std::ops::Range;

use super::pass::{Down, LISTED, List, MAX_BATCH, Pass, Shelf, Strip};
use super::ring::{Held, Ring};
use crate::table::span;

/// The rows of a source.
#[derive(Debug, Clone, Copy)]
pub(crate) enum Rows<'a> {
    Packed(&'a [u8]),
    Listed(&'a [&'a [u8]]),
}

impl Rows<'_> {
    pub(super) fn skip(self, rows: usize, stride: usize) -> Self {
        match self {
            Self::Packed(bytes) => Self::Packed(&bytes[rows * stride..]),
            Self::Listed(list) => Self::Listed(&list[rows..]),
        }
    }
}

/// Which part of a source is read.
#[derive(Debug)]
pub(super) struct Reader {
    pub(super) stride: usize,
    pub(super) first_row: usize,
    pub(super) first_byte: usize,
    /// The rows to read, counted from the first, unless that is each one in turn.
    pub(super) picks: Option<Vec<usize>>,
}

impl Reader {
    fn list<'a>(&self, source: Rows<'a>, rows: Range<usize>, list: &mut List<'a>) {
        let (stride, first) = (self.stride, self.first_byte);
        match (source.skip(self.first_row, stride), &self.picks) {
            (Rows::Packed(bytes), None) => {
                list.extend(rows.map(|it| &bytes[it * stride + first..]));
            }
            (Rows::Packed(bytes), Some(picks)) => {
                list.extend(picks[rows].iter().map(|it| &bytes[it * stride + first..]));
            }
            (Rows::Listed(all), None) => list.extend(all[rows].iter().map(|row| &row[first..])),
            (Rows::Listed(all), Some(picks)) => {
                list.extend(picks[rows].iter().map(|&it| &all[it][first..]));
            }
        }
    }

    /// Puts `rows` through `pass`.
    fn feed(
        &self,
        source: Rows<'_>,
        rows: Range<usize>,
        pass: &dyn Pass,
        targets: Strip<'_>,
        scratch: &mut [u8],
    ) {
        let mut list = List::new();
        self.list(source, rows, &mut list);
        pass.run(&list, targets, scratch);
    }
}

#[derive(Debug)]
pub(super) struct Sweep {
    pub(super) reader: Reader,
    pub(super) outputs: usize,
    pub(super) method: Method,
}

#[derive(Debug)]
pub(super) enum Method {
    /// Each output is one row, put through this pass.
    Pick(Box<dyn Pass>),
    Blend(Blend),
}

/// Each output is a weighted sum of rows, which may go through a pass before and after.
#[derive(Debug)]
pub(super) struct Blend {
    pub(super) before: Option<Ring>,
    pub(super) runs: Vec<Range<usize>>,
    pub(super) down: Box<dyn Down>,
    pub(super) after: Option<(Shelf, Box<dyn Pass>)>,
}

impl Sweep {
    /// The bytes in a row of the target, and how many such rows are best made together.
    fn target_rows(&self) -> (usize, usize) {
        match &self.method {
            Method::Pick(last) | Method::Blend(Blend { after: Some((_, last)), .. }) => {
                (last.target_len(), last.least_batch())
            }
            Method::Blend(blend) => (blend.down.target_len(), 1),
        }
    }

    pub(super) fn target_row_len(&self) -> usize {
        self.target_rows().0
    }

    /// Room for a batch of the target's rows.
    pub(super) fn target_shelf(&self) -> Shelf {
        let (len, least) = self.target_rows();
        Shelf::new(len, least)
    }

    /// Makes the outputs that are `wanted`. A later call on the same source and scratch space can
    /// go on from what is `held`.
    pub(super) fn run(
        &self,
        source: Rows<'_>,
        wanted: Range<usize>,
        held: &mut Held,
        mut targets: Strip<'_>,
        scratch: &mut [u8],
    ) {
        match &self.method {
            Method::Pick(pass) => {
                for rows in batches(wanted, LISTED) {
                    let targets = targets.take(rows.len());
                    self.reader.feed(source, rows, &**pass, targets, scratch);
                }
            }
            Method::Blend(blend) => {
                let (slots, scratch) =
                    scratch.split_at_mut(blend.before.as_ref().map_or(0, Ring::len));
                let mut walk = Walk { blend, reader: &self.reader, source, slots, held };
                let Some((between, after)) = &blend.after else {
                    return walk.sum(wanted, targets, scratch);
                };
                for outputs in batches(wanted, between.rows) {
                    let (count, targets) = (outputs.len(), targets.take(outputs.len()));
                    let make =
                        |sums: Strip<'_>, scratch: &mut [u8]| walk.sum(outputs, sums, scratch);
                    between.relay(count, make, &**after, targets, scratch);
                }
            }
        }
    }
}

/// To the axis outside it, a sweep is a pass over very long rows.
impl Pass for Sweep {
    fn target_len(&self) -> usize {
        self.outputs * self.target_row_len()
    }

    fn scratch_len(&self) -> usize {
        let Blend { before, after, .. } = match &self.method {
            Method::Pick(pass) => return pass.scratch_len(),
            Method::Blend(blend) => blend,
        };
        let before = before.as_ref().map_or((0, 0), |ring| (ring.len(), ring.pass.scratch_len()));
        let after =
            after.as_ref().map_or((0, 0), |(shelf, pass)| (shelf.len(), pass.scratch_len()));
        before.0.saturating_add(after.0).saturating_add(before.1.max(after.1))
    }

    fn footprint(&self) -> usize {
        let own = match &self.method {
            Method::Pick(pass) => pass.footprint(),
            Method::Blend(Blend { before, runs, down, after }) => {
                let passes =
                    before.iter().map(|ring| &ring.pass).chain(after.iter().map(|it| &it.1));
                size_of_val(&**runs)
                    + down.footprint()
                    + passes.map(|it| it.footprint()).sum::<usize>()
            }
        };
        own + self.reader.picks.as_deref().map_or(0, size_of_val)
    }

    fn run(&self, sources: &[&[u8]], targets: Strip<'_>, scratch: &mut [u8]) {
        let len = self.target_row_len();
        for (source, target) in sources.iter().zip(targets.rows()) {
            let targets = Strip::new(&mut target[..self.outputs * len], len);
            self.run(Rows::Packed(source), 0..self.outputs, &mut Held::default(), targets, scratch);
        }
    }
}

/// A [`Blend`] under way.
struct Walk<'a> {
    blend: &'a Blend,
    reader: &'a Reader,
    source: Rows<'a>,
    slots: &'a mut [u8],
    held: &'a mut Held,
}

impl Walk<'_> {
    fn sum(&mut self, mut outputs: Range<usize>, mut targets: Strip<'_>, scratch: &mut [u8]) {
        let Self { blend, reader, source, .. } = *self;
        while !outputs.is_empty() {
            let upcoming = &blend.runs[outputs.clone()];
            let mut rows = List::new();
            let (first_row, ready) = if let Some(ring) = &blend.before {
                ring.admit(&upcoming[0], self.held, self.slots, |fresh, slots| {
                    reader.feed(source, fresh, &*ring.pass, slots, scratch);
                });
                ring.list(self.held, self.slots, &mut rows);
                let Range { start, end } = self.held.rows;
                (
                    start,
                    upcoming.iter().take_while(|run| start <= run.start && run.end <= end).count(),
                )
            } else {
                let ready = upcoming.len().min(MAX_BATCH);
                let needed = span(&upcoming[..ready]);
                reader.list(source, needed.clone(), &mut rows);
                (needed.start, ready)
            };
            blend.down.run(
                outputs.start,
                &upcoming[..ready],
                first_row,
                &rows,
                targets.take(ready),
            );
            outputs.start += ready;
        }
    }
}

pub(super) fn batches(all: Range<usize>, len: usize) -> impl Iterator<Item = Range<usize>> {
    all.clone().step_by(len).map(move |start| start..all.end.min(start + len))
}

//! The walk along an outer axis, in strips that stay in cache.

use std::ops::Range;

use super::pass::{Down, LISTED, List, Pass, Shelf, Strip};
use super::ring::{Held, Ring};
use super::walk::Walk;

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
    pub(super) fn list<'a>(&self, source: Rows<'a>, rows: Range<usize>, list: &mut List<'a>) {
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
    pub(super) fn feed(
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
    /// How many taps are added at a time, unless that is all of them.
    pub(super) piece: Option<usize>,
    pub(super) after: Option<(Shelf, Box<dyn Pass>)>,
}

impl Blend {
    /// The scratch space for the ring, and for sums between pieces.
    fn own_scratch(&self) -> (usize, usize) {
        (self.before.as_ref().map_or(0, Ring::len), self.piece.map_or(0, |_| self.down.sums_len()))
    }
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
                let (slots, sums) = blend.own_scratch();
                let (own, scratch) = scratch.split_at_mut(slots + sums);
                let (slots, sums) = own.split_at_mut(slots);
                let mut walk = Walk { blend, reader: &self.reader, source, slots, sums, held };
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

    /// The axis outside can then share each row between several outputs while it is in the cache.
    fn least_batch(&self) -> usize {
        if self.target_len() <= 64 << 10 { 4 } else { 1 }
    }

    fn scratch_len(&self) -> usize {
        let blend = match &self.method {
            Method::Pick(pass) => return pass.scratch_len(),
            Method::Blend(blend) => blend,
        };
        let (slots, sums) = blend.own_scratch();
        let before = blend.before.as_ref().map_or(0, |ring| ring.pass.scratch_len());
        let (between, after) =
            blend.after.as_ref().map_or((0, 0), |(shelf, pass)| (shelf.len(), pass.scratch_len()));
        [slots, sums, between, before.max(after)].into_iter().fold(0, usize::saturating_add)
    }

    fn footprint(&self) -> usize {
        let own = match &self.method {
            Method::Pick(pass) => pass.footprint(),
            Method::Blend(Blend { before, runs, down, after, .. }) => {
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

pub(super) fn batches(all: Range<usize>, len: usize) -> impl Iterator<Item = Range<usize>> {
    all.clone().step_by(len).map(move |start| start..all.end.min(start + len))
}

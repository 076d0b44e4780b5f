//! Resamples one outer axis, such as the height. A [`Sweep`] moves along the axis a few rows at a
//! time, so that intermediate rows are still in the CPU cache when the next pass reads them.

use std::ops::Range;

use super::blender::{Blend, Blender};
use super::pass::{LISTED, Pass, Strip, batches};
use super::reader::{Reader, Rows};
use super::ring::RingState;

/// The resampling of one outer axis, together with the passes for all the axes inside it.
#[derive(Debug)]
pub(super) struct Sweep {
    pub(super) reader: Reader,
    pub(super) outputs: usize,
    pub(super) method: Method,
}

#[derive(Debug)]
pub(super) enum Method {
    /// Each output row comes from a single source row, which goes through this pass.
    Select(Box<dyn Pass>),
    Blend(Blend),
}

impl Sweep {
    /// Returns the length in bytes of an output row.
    pub(super) fn target_row_len(&self) -> usize {
        match &self.method {
            Method::Select(last) | Method::Blend(Blend { after: Some((_, last)), .. }) => {
                last.target_len()
            }
            Method::Blend(blend) => blend.vertical.target_len(),
        }
    }

    /// Computes the `wanted` output rows.
    pub(super) fn run(
        &self,
        source: Rows<'_>,
        wanted: Range<usize>,

        mut targets: Strip<'_>,
        scratch: &mut [u8],
    ) {
        match &self.method {
            Method::Select(pass) => {
                for rows in batches(wanted, LISTED) {
                    let targets = targets.take(rows.len());
                    self.reader.feed(source, rows, &**pass, targets, scratch);
                }
            }
            Method::Blend(blend) => {
                let (slots, sums) = blend.own_scratch();
                let (own, scratch) = scratch.split_at_mut(slots + sums);
                let (slots, sums) = own.split_at_mut(slots);
                let ring_state = RingState::default();
                let mut blender =
                    Blender { blend, reader: &self.reader, source, slots, sums, ring_state };
                let Some((between, after)) = &blend.after else {
                    return blender.sum(wanted, targets, scratch);
                };
                for outputs in batches(wanted, between.rows) {
                    let (count, targets) = (outputs.len(), targets.take(outputs.len()));
                    let make =
                        |sums: Strip<'_>, scratch: &mut [u8]| blender.sum(outputs, sums, scratch);
                    between.pipe(count, make, &**after, targets, scratch);
                }
            }
        }
    }
}

/// With three or more axes, sweeps nest: the next axis out treats a whole plane as one long row,
/// and this sweep as the pass that resizes it.
impl Pass for Sweep {
    fn target_len(&self) -> usize {
        self.outputs * self.target_row_len()
    }

    /// Small planes are batched, so that the outer axis can use each for several outputs while it
    /// is in the cache.
    fn batch_rows(&self) -> usize {
        if self.target_len() <= 64 << 10 { 4 } else { 1 }
    }

    fn scratch_len(&self) -> usize {
        let blend = match &self.method {
            Method::Select(pass) => return pass.scratch_len(),
            Method::Blend(blend) => blend,
        };
        let (slots, sums) = blend.own_scratch();
        let before = blend.before.as_ref().map_or(0, |ring| ring.pass.scratch_len());
        let (between, after) = blend
            .after
            .as_ref()
            .map_or((0, 0), |(buffer, pass)| (buffer.len(), pass.scratch_len()));
        [slots, sums, between, before.max(after)].into_iter().fold(0, usize::saturating_add)
    }

    fn footprint(&self) -> usize {
        let own = match &self.method {
            Method::Select(pass) => pass.footprint(),
            Method::Blend(Blend { before, runs, vertical, after, .. }) => {
                let passes =
                    before.iter().map(|ring| &ring.pass).chain(after.iter().map(|it| &it.1));
                size_of_val(&**runs)
                    + vertical.footprint()
                    + passes.map(|it| it.footprint()).sum::<usize>()
            }
        };
        own + self.reader.row_indices.as_deref().map_or(0, size_of_val)
    }

    fn run(&self, sources: &[&[u8]], targets: Strip<'_>, scratch: &mut [u8]) {
        let len = self.target_row_len();
        for (source, target) in sources.iter().zip(targets.rows()) {
            let targets = Strip::new(&mut target[..self.outputs * len], len);
            self.run(Rows::Packed(source), 0..self.outputs, targets, scratch);
        }
    }
}

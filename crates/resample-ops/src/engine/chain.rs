//! One pass and then another.

use super::pass::{Pass, Shelf, Strip};

#[derive(Debug)]
struct Chain {
    first: Box<dyn Pass>,
    between: Shelf,
    second: Box<dyn Pass>,
}

pub(super) fn chain(first: Box<dyn Pass>, second: Box<dyn Pass>) -> Box<dyn Pass> {
    let between = Shelf::new(first.target_len(), first.least_batch().max(second.least_batch()));
    Box::new(Chain { first, between, second })
}

impl Pass for Chain {
    fn target_len(&self) -> usize {
        self.second.target_len()
    }

    fn least_batch(&self) -> usize {
        self.first.least_batch().max(self.second.least_batch())
    }

    fn scratch_len(&self) -> usize {
        self.between.len().saturating_add(self.first.scratch_len().max(self.second.scratch_len()))
    }

    fn footprint(&self) -> usize {
        self.first.footprint() + self.second.footprint()
    }

    fn run(&self, sources: &[&[u8]], mut targets: Strip<'_>, scratch: &mut [u8]) {
        for sources in sources.chunks(self.between.rows) {
            let make = |rows: Strip<'_>, scratch: &mut [u8]| self.first.run(sources, rows, scratch);
            let targets = targets.take(sources.len());
            self.between.relay(sources.len(), make, &*self.second, targets, scratch);
        }
    }
}

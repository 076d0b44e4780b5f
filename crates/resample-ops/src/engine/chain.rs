//! Composes two passes into one, with a small buffer for the rows between them.

use super::pass::{Pass, RowBuffer, Strip};

#[derive(Debug)]
struct Chain {
    first: Box<dyn Pass>,
    between: RowBuffer,
    second: Box<dyn Pass>,
}

pub(super) fn chain(first: Box<dyn Pass>, second: Box<dyn Pass>) -> Box<dyn Pass> {
    let between = RowBuffer::new(first.target_len(), first.batch_rows().max(second.batch_rows()));
    Box::new(Chain { first, between, second })
}

impl Pass for Chain {
    fn target_len(&self) -> usize {
        self.second.target_len()
    }

    fn batch_rows(&self) -> usize {
        self.first.batch_rows().max(self.second.batch_rows())
    }

    fn scratch_len(&self) -> usize {
        self.between.len().saturating_add(self.first.scratch_len().max(self.second.scratch_len()))
    }

    fn footprint(&self) -> usize {
        self.first.footprint() + self.second.footprint()
    }

    fn run(&self, sources: &[&[u8]], mut targets: Strip<'_>, scratch: &mut [u8]) {
        for sources in sources[..targets.count()].chunks(self.between.rows) {
            let make = |rows: Strip<'_>, scratch: &mut [u8]| self.first.run(sources, rows, scratch);
            let targets = targets.take(sources.len());
            self.between.pipe(sources.len(), make, &*self.second, targets, scratch);
        }
    }
}

//! A scalar horizontal pass that reads the [`Table`] directly. It is used where the SIMD pass would
//! take longer to set up than it saves, or would need far more memory than the arrays.

use super::pass::{Pass, Strip};
use crate::table::Table;

/// A function that resamples one row. Its arguments are the table, the channel count, the source
/// row and the target row.
pub(crate) type Apply = fn(&Table, usize, &[u8], &mut [u8]);

#[derive(Debug)]
pub(crate) struct Direct {
    pub(crate) table: Table,
    pub(crate) channels: usize,
    /// The size of an element in bytes.
    pub(crate) size: usize,
    pub(crate) apply: Apply,
}

impl Pass for Direct {
    fn target_len(&self) -> usize {
        self.table.outputs() * self.channels * self.size
    }

    fn footprint(&self) -> usize {
        self.table.footprint()
    }

    fn run(&self, sources: &[&[u8]], targets: Strip<'_>, _: &mut [u8]) {
        let len = self.table.inputs() * self.channels * self.size;
        for (source, target) in sources.iter().zip(targets.rows()) {
            (self.apply)(
                &self.table,
                self.channels,
                &source[..len],
                &mut target[..self.target_len()],
            );
        }
    }
}

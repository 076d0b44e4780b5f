//! The pass along the innermost axis, straight from the table and an element at a time. It is for
//! where windows would take longer to lay than they save, or far more memory than the arrays.

use super::pass::{Pass, Strip};
use crate::table::Table;

/// Makes a row from a row, of pixels of so many elements.
pub(crate) type Apply = fn(&Table, usize, &[u8], &mut [u8]);

#[derive(Debug)]
pub(crate) struct Direct {
    pub(crate) table: Table,
    pub(crate) channels: usize,
    /// Bytes in an element.
    pub(crate) size: usize,
    pub(crate) apply: Apply,
}

impl Pass for Direct {
    fn target_len(&self) -> usize {
        self.table.runs().len() * self.channels * self.size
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

//! A batch's memory while several threads fill it.

#![expect(unsafe_code, reason = "a scope for each batch would cost as much as small images do")]

use std::slice;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicPtr, AtomicUsize};

use super::Buffer;

/// Hands out each row of a buffer once, to whichever thread asks next.
pub(super) struct Rows<T> {
    /// Untouched until [`into_buffer`](Self::into_buffer), which ends every loan.
    buffer: Buffer<T>,
    /// Of the buffer's elements, which stay where they are when it moves.
    start: AtomicPtr<T>,
    row_len: usize,
    count: usize,
    claimed: AtomicUsize,
}

impl<T: Send> Rows<T> {
    /// The first `count` rows, or as many as `buffer` holds.
    pub(super) fn new(mut buffer: Buffer<T>, count: usize, row_len: usize) -> Self {
        let count = count.min(buffer.len() / row_len);
        let start = buffer.as_mut_ptr().into();
        Self { buffer, start, row_len, count, claimed: 0.into() }
    }

    /// The next row that no thread has had, with its number.
    #[expect(clippy::mut_from_ref, reason = "each call gives another row")]
    pub(super) fn claim(&self) -> Option<(usize, &mut [T])> {
        let advance = |row| (row < self.count).then_some(row + 1);
        let row = self.claimed.try_update(Relaxed, Relaxed, advance).ok()?;
        // SAFETY: `row` is below `count`, so it lies within the buffer, which outlives this loan.
        // The counter gives no number twice, so nothing else refers to these elements.
        let elements = unsafe {
            let start = self.start.load(Relaxed).add(row * self.row_len);
            slice::from_raw_parts_mut(start, self.row_len)
        };
        Some((row, elements))
    }

    pub(super) fn into_buffer(self) -> Buffer<T> {
        self.buffer
    }
}

//! Lets several threads write to different rows (samples) of one batch buffer.

#![expect(unsafe_code, reason = "scoped threads per batch would cost as much as small images do")]

use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicPtr};
use std::{iter, slice};

use super::buffer::Buffer;

/// Hands out each row of a buffer at most once, to the first thread that claims it.
pub(super) struct Rows<T> {
    /// Only methods that take `&mut self` or `self` access this, so no claimed row can be alive
    /// then.
    buffer: Buffer<T>,
    /// A pointer to the buffer's heap allocation, which stays valid when `buffer` is moved.
    start: AtomicPtr<T>,
    row_len: usize,
    is_claimed: Vec<AtomicBool>,
}

impl<T: Copy + Send> Rows<T> {
    /// Divides `buffer` into `count` rows of `row_len` elements, or fewer rows if it is too short.
    pub(super) fn new(mut buffer: Buffer<T>, count: usize, row_len: usize) -> Self {
        let count = count.min(buffer.len() / row_len);
        let is_claimed = iter::repeat_with(AtomicBool::default).take(count).collect();
        Self { start: buffer.as_mut_ptr().into(), buffer, row_len, is_claimed }
    }

    pub(super) const fn len(&self) -> usize {
        self.is_claimed.len()
    }

    /// Returns the row at this index, or `None` if it is out of range or already claimed.
    #[expect(clippy::mut_from_ref, reason = "no two calls give the same row")]
    pub(super) fn claim(&self, row: usize) -> Option<&mut [T]> {
        if self.is_claimed.get(row)?.swap(true, Relaxed) {
            return None;
        }
        // SAFETY: `is_claimed` has an entry only for rows inside the buffer, and the buffer
        // outlives the returned borrow. The flag was clear, so nothing else refers to this row.
        Some(unsafe {
            let start = self.start.load(Relaxed).add(row * self.row_len);
            slice::from_raw_parts_mut(start, self.row_len)
        })
    }

    /// Moves these `rows`, which are in ascending order, to the front, and drops the others. Each
    /// can then be claimed again.
    pub(super) fn keep(&mut self, rows: &[usize]) {
        for (place, &row) in rows.iter().enumerate().filter(|&(place, &row)| place != row) {
            let start = row * self.row_len;
            self.buffer.copy_within(start..start + self.row_len, place * self.row_len);
        }
        self.start = self.buffer.as_mut_ptr().into();
        self.is_claimed.truncate(rows.len());
        self.is_claimed.fill_with(AtomicBool::default);
    }

    pub(super) fn into_buffer(self) -> Buffer<T> {
        self.buffer
    }
}

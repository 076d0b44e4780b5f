//! A batch's memory while several threads fill it.

#![expect(unsafe_code, reason = "a scope for each batch would cost as much as small images do")]

use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicPtr};
use std::{iter, slice};

use super::buffer::Buffer;

/// Lends each row of a buffer once, to whichever thread asks for it first.
pub(super) struct Rows<T> {
    /// Only methods that end every loan touch it.
    buffer: Buffer<T>,
    /// The address of the buffer's elements, which stay where they are when it moves.
    start: AtomicPtr<T>,
    row_len: usize,
    is_claimed: Vec<AtomicBool>,
}

impl<T: Copy + Send> Rows<T> {
    /// The first `count` rows, or as many as `buffer` holds.
    pub(super) fn new(mut buffer: Buffer<T>, count: usize, row_len: usize) -> Self {
        let count = count.min(buffer.len() / row_len);
        let is_claimed = iter::repeat_with(AtomicBool::default).take(count).collect();
        Self { start: buffer.as_mut_ptr().into(), buffer, row_len, is_claimed }
    }

    pub(super) const fn len(&self) -> usize {
        self.is_claimed.len()
    }

    /// The row of this number, if there is one and no thread has had it.
    #[expect(clippy::mut_from_ref, reason = "no two calls give the same row")]
    pub(super) fn claim(&self, row: usize) -> Option<&mut [T]> {
        if self.is_claimed.get(row)?.swap(true, Relaxed) {
            return None;
        }
        // SAFETY: the row has a flag, so it lies within the buffer, which outlives this loan. The
        // flag was clear, so nothing else refers to these elements.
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

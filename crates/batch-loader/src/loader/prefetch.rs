//! How many batches a loader prepares ahead of its caller.

use std::ops::RangeInclusive;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicUsize};

/// The depth of the prefetch queue. Every prefetched batch takes a whole batch's memory, so the
/// depth starts at the low end of its range, and grows only when the caller has had to wait.
#[derive(Debug)]
pub(super) struct Prefetch {
    depth: AtomicUsize,
    max_depth: usize,
    is_caller_waiting: AtomicBool,
    /// Whether the caller has had to wait even at the maximum depth.
    is_behind: AtomicBool,
}

impl Prefetch {
    pub(super) const fn new(depths: &RangeInclusive<usize>) -> Self {
        Self {
            depth: AtomicUsize::new(*depths.start()),
            max_depth: *depths.end(),
            is_caller_waiting: AtomicBool::new(false),
            is_behind: AtomicBool::new(false),
        }
    }

    pub(super) fn depth(&self) -> usize {
        self.depth.load(Relaxed)
    }

    pub(super) const fn max_depth(&self) -> usize {
        self.max_depth
    }

    /// Doubles the depth, up to its maximum. Later epochs keep the new depth.
    pub(super) fn deepen(&self) {
        self.is_behind.store(self.depth() == self.max_depth, Relaxed);
        self.depth.store(self.max_depth.min(2 * self.depth()), Relaxed);
    }

    pub(super) fn set_caller_waiting(&self, is_waiting: bool) {
        self.is_caller_waiting.store(is_waiting, Relaxed);
    }

    /// Whether a worker should wait for one of the batch buffers that are `in_use`.
    ///
    /// A training loop needs one for each prefetched batch, and one for its own. But it drops its
    /// previous batch only just after it gets the next, which is also when the workers start on a
    /// new one. Without the wait, that race would add a buffer for good.
    ///
    /// Workers that have fallen behind never wait. The wait may be the very cause, if the loop keeps
    /// its batches or drops them late.
    pub(super) fn should_wait_for_buffer(&self, in_use: usize) -> bool {
        let is_urgent = self.is_caller_waiting.load(Relaxed) || self.is_behind.load(Relaxed);
        in_use > self.depth() && !is_urgent
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn workers_wait_for_buffers_until_the_deepest_queue_proves_too_short() {
        let prefetch = Prefetch::new(&(1..=3));
        let deepened = [(); 4].map(|()| {
            prefetch.deepen();
            (prefetch.depth(), prefetch.should_wait_for_buffer(4))
        });
        assert_eq!(deepened, [(2, true), (3, true), (3, false), (3, false)]);
    }
}

//! The buffers that a thread keeps from one single image to the next.

use std::cell::Cell;

use augment::Scratch;

/// The most memory that a thread keeps. Larger buffers are freed after each image.
const MAX_BYTES: usize = 16 << 20;

thread_local!(static KEPT: Cell<Scratch> = Cell::default());

/// Calls `work` with this thread's buffers. A nested call, as from a `Lambda`, gets new ones.
pub(super) fn with_scratch<R>(work: impl FnOnce(&mut Scratch) -> R) -> R {
    let mut scratch = KEPT.try_with(Cell::take).unwrap_or_default();
    let result = work(&mut scratch);
    if scratch.bytes() <= MAX_BYTES {
        KEPT.try_with(|kept| kept.set(scratch)).ok();
    }
    result
}

/// Offers the memory of an earlier result to the next transform on this thread.
#[doc(hidden)]
pub fn recycle(buffer: Vec<u8>) {
    with_scratch(|scratch| scratch.recycle(buffer));
}

//! Bin packing: batches whose lengths add up to the budget, for training without padding.
//!
//! A batch starts with the longest unused sample, so that long samples are not left until the end,
//! when there would be no short ones to pack with them. It then takes samples in the epoch's order,
//! which mixes long with short. When the next of those does not fit, it takes the longest unused
//! sample that does.

use super::{Packer, Packing};
use crate::memory::{self, OutOfMemory};
use crate::sort::Pair;

/// Adds the batches of one pool, which is `sorted` by length, to `packing`. If `mixes` is false,
/// the epoch's order is ignored. This is then first-fit decreasing, whose number of batches depends
/// only on the lengths.
pub(super) fn fill(
    packer: &Packer,
    sorted: &[Pair],
    mixes: bool,
    packing: &mut Packing,
) -> Result<(), OutOfMemory> {
    let mut in_order = memory::collect((0..sorted.len()).filter(|_| mixes))?;
    in_order.sort_unstable_by_key(|&slot| sorted[slot].1);
    let mut in_order = in_order.into_iter().peekable();
    let mut unused = Unused::new(sorted.len())?;
    let tokens = |&(length, _): &Pair| packer.padded(length as usize);

    let mut batch = Vec::new();
    while let Some(longest) = unused.last_below(sorted.len()) {
        let (mut next, mut room) = (Some(longest), packer.max_tokens);
        while let Some(slot) = next {
            unused.remove(slot);
            memory::push(&mut batch, sorted[slot].1)?;
            // An oversize sample is a batch of its own.
            let Some(left) = room.checked_sub(tokens(&sorted[slot])) else { break };
            if batch.len() == packer.max_batch_size {
                break;
            }
            room = left;
            while in_order.next_if(|&slot| !unused.contains(slot)).is_some() {}
            next = in_order
                .next_if(|&slot| tokens(&sorted[slot]) <= room)
                .or_else(|| unused.last_below(sorted.partition_point(|it| tokens(it) <= room)));
        }
        packing.push(batch.drain(..))?;
    }
    Ok(())
}

/// The slots of the sorted pool that no batch has taken yet, as a disjoint-set forest (union-find).
/// Entry `i + 1` points to itself if slot `i` is unused, and otherwise to a lower entry.
struct Unused(Vec<usize>);

impl Unused {
    fn new(len: usize) -> Result<Self, OutOfMemory> {
        memory::collect(0..=len).map(Self)
    }

    fn contains(&self, slot: usize) -> bool {
        self.0[slot + 1] == slot + 1
    }

    fn remove(&mut self, slot: usize) {
        self.0[slot + 1] = slot;
    }

    /// The highest unused slot below `end`. It halves the path as it goes, to speed up later calls.
    fn last_below(&mut self, mut end: usize) -> Option<usize> {
        while self.0[end] != end {
            self.0[end] = self.0[self.0[end]];
            end = self.0[end];
        }
        end.checked_sub(1)
    }
}

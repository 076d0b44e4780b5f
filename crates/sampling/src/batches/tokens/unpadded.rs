//! Bin packing: batches whose lengths add up to the budget, for training without padding.
//!
//! A batch starts with the longest sample left, so that no long ones remain for the end, where
//! nothing could fill the gaps between them. It then takes samples as the order gives them, which
//! mixes long with short, and closes its gap with the longest that fit.

use super::packing::{Packer, Packing};
use crate::memory::{self, Refused};
use crate::sort::Pair;

/// Adds the batches of one pool, which is `sorted` by length, to `packing`. Without `mixes` this is
/// first-fit decreasing, whose number of batches depends on the lengths alone.
pub(super) fn fill(
    packer: &Packer,
    sorted: &[Pair],
    mixes: bool,
    packing: &mut Packing,
) -> Result<(), Refused> {
    let mut in_order = memory::collect((0..sorted.len()).filter(|_| mixes))?;
    in_order.sort_unstable_by_key(|&rank| sorted[rank].1);
    let mut in_order = in_order.into_iter().peekable();
    let mut unused = Unused::new(sorted.len())?;
    let tokens = |&(length, _): &Pair| packer.padded(length as usize);

    let mut batch = Vec::new();
    while let Some(longest) = unused.last_below(sorted.len()) {
        let (mut next, mut room) = (Some(longest), packer.max_tokens);
        while let Some(rank) = next {
            unused.remove(rank);
            memory::push(&mut batch, sorted[rank].1)?;
            // An oversize sample is a batch of its own.
            let Some(left) = room.checked_sub(tokens(&sorted[rank])) else { break };
            if batch.len() == packer.max_batch_size {
                break;
            }
            room = left;
            while in_order.next_if(|&rank| !unused.contains(rank)).is_some() {}
            next = in_order
                .next_if(|&rank| tokens(&sorted[rank]) <= room)
                .or_else(|| unused.last_below(sorted.partition_point(|it| tokens(it) <= room)));
        }
        packing.push(batch.drain(..))?;
    }
    Ok(())
}

/// The ranks that no batch has taken, as a disjoint-set forest. Entry `end` is `end` if rank
/// `end - 1` is unused, and otherwise leads to a lower entry.
struct Unused(Vec<usize>);

impl Unused {
    fn new(len: usize) -> Result<Self, Refused> {
        memory::collect(0..=len).map(Self)
    }

    fn contains(&self, rank: usize) -> bool {
        self.0[rank + 1] == rank + 1
    }

    fn remove(&mut self, rank: usize) {
        self.0[rank + 1] = rank;
    }

    fn last_below(&mut self, mut end: usize) -> Option<usize> {
        while self.0[end] != end {
            self.0[end] = self.0[self.0[end]];
            end = self.0[end];
        }
        end.checked_sub(1)
    }
}

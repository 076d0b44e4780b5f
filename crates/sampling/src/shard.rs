//! A process's rank and world size in a distributed job.

use crate::Error;

/// One process's rank among all the processes that train together. The default is rank 0 of 1.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Shard {
    rank: usize,
    world_size: usize,
}

impl Shard {
    /// Rank `rank` of `world_size`, counting from 0.
    ///
    /// # Errors
    /// [`Error::RankOutOfRange`] unless `rank < world_size`.
    pub fn new(rank: usize, world_size: usize) -> Result<Self, Error> {
        if rank >= world_size {
            return Err(Error::RankOutOfRange { rank, world_size });
        }
        Ok(Self { rank, world_size })
    }

    /// This process's number, from 0.
    pub const fn rank(self) -> usize {
        self.rank
    }

    /// How many processes there are.
    pub const fn world_size(self) -> usize {
        self.world_size
    }
}

impl Default for Shard {
    fn default() -> Self {
        Self { rank: 0, world_size: 1 }
    }
}

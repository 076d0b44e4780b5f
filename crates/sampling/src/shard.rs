//! A process's rank and world size in a distributed job.

use crate::Error;
use crate::launcher::{Cores, environment};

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

    /// The shard that the innermost launcher gave this process, or the default without a launcher.
    /// `torchrun`, `paddle.distributed.launch`, `mpirun` and Slurm's `srun` are known.
    ///
    /// # Errors
    /// If the launchers' variables are incomplete, out of range, or leave the rank unclear.
    pub fn from_env() -> Result<Self, Error> {
        Ok(Self::from_launcher()?.unwrap_or_default())
    }

    /// As [`from_env`](Self::from_env), but `None` without a launcher.
    ///
    /// # Errors
    /// As [`from_env`](Self::from_env).
    pub fn from_launcher() -> Result<Option<Self>, Error> {
        environment().shard()
    }

    /// How many cores this rank should use: its machine's cores, divided among the ranks on it.
    #[doc(hidden)]
    pub fn share_of_cores(self) -> usize {
        environment().share_of(Cores::count(), self.world_size)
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

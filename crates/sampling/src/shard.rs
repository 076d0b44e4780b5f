use std::env;

use crate::Error;

/// Each launcher's variables for the rank and the world size, in order of precedence.
const LAUNCHERS: [(&str, &str); 2] =
    [("RANK", "WORLD_SIZE"), ("PADDLE_TRAINER_ID", "PADDLE_TRAINERS_NUM")];

/// A Slurm batch script has `SLURM_PROCID` and `SLURM_NTASKS` too, though it is one process. Only
/// `srun` sets the step's count.
const SLURM_STEP: (&str, &str) = ("SLURM_PROCID", "SLURM_STEP_NUM_TASKS");

/// One process's place among all that train together. The default is the only process.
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

    /// The shard that `torchrun`, `paddle.distributed.launch` or Slurm's `srun` gave this process,
    /// or the default without a launcher.
    ///
    /// # Errors
    /// If a launcher's variables are incomplete, not numbers, or out of range.
    pub fn from_env() -> Result<Self, Error> {
        Self::from_variables(|name| Some(env::var_os(name)?.to_string_lossy().into_owned()))
    }

    fn from_variables(get: impl Fn(&str) -> Option<String>) -> Result<Self, Error> {
        let get = |name| get(name).filter(|value| !value.is_empty());
        let mut launchers = LAUNCHERS.into_iter();
        let Some((rank, world_size)) = launchers
            .find(|(rank, world_size)| get(rank).or_else(|| get(world_size)).is_some())
            .or_else(|| get(SLURM_STEP.1).map(|_| SLURM_STEP))
        else {
            return Ok(Self::default());
        };
        let number = |name, partner| {
            let value = get(name).ok_or(Error::MissingVariable { set: partner, missing: name })?;
            value.trim().parse().map_err(|_| Error::BadVariable { name, value })
        };
        Self::new(number(rank, world_size)?, number(world_size, rank)?)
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

#[cfg(test)]
mod tests {
    use super::*;

    fn shard(variables: &str) -> Result<(usize, usize), String> {
        let get = |name: &str| {
            let mut pairs = variables.split(' ').filter_map(|pair| pair.split_once('='));
            pairs.find(|(key, _)| *key == name).map(|(_, value)| value.to_owned())
        };
        let shard = Shard::from_variables(get).map_err(|error| error.to_string())?;
        Ok((shard.rank(), shard.world_size()))
    }

    #[test]
    fn the_innermost_launcher_wins() {
        let slurm = "SLURM_PROCID=5 SLURM_NTASKS=9 SLURM_STEP_NUM_TASKS=6";
        let paddle = format!("{slurm} PADDLE_TRAINER_ID=3 PADDLE_TRAINERS_NUM=4");
        assert_eq!(shard(""), Ok((0, 1)));
        assert_eq!(shard(slurm), Ok((5, 6)));
        assert_eq!(shard(&paddle), Ok((3, 4)));
        assert_eq!(shard(&format!("{paddle} RANK=1 WORLD_SIZE=2")), Ok((1, 2)));
    }

    #[test]
    fn a_slurm_batch_script_is_one_process() {
        assert_eq!(shard("SLURM_PROCID=0 SLURM_NTASKS=8"), Ok((0, 1)));
    }

    #[test]
    fn bad_variables_are_named() {
        let messages = ["WORLD_SIZE=2", "RANK=one WORLD_SIZE=2", "RANK=2 WORLD_SIZE=2"]
            .map(|variables| shard(variables).unwrap_err());
        insta::assert_snapshot!(messages.join("\n"), @r#"
        the environment variable WORLD_SIZE is set, but RANK is not
        the environment variable RANK is "one", which is not a whole number
        rank 2 is out of range for world_size 2 (ranks count from 0)
        "#);
    }
}

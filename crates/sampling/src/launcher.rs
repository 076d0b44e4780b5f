//! Reads a process's rank and world size from the environment variables that a launcher sets, such
//! as `torchrun`, `mpirun` or Slurm's `srun`.

use std::num::NonZeroUsize;
use std::{env, fs, thread};

use crate::{Error, Shard};

impl Shard {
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
        environment().share_of(Cores::count(), self.world_size())
    }
}

/// The names of a launcher's environment variables.
struct Launcher {
    rank: &'static str,
    world_size: &'static str,
    /// The variables that may hold the number of ranks on this machine.
    local_size: &'static [&'static str],
    /// Whether the launcher may bind each rank to cores of its own.
    binds_cores: bool,
}

/// `torchrun` and DeepSpeed set these for each process. Cluster schedulers set the same names for
/// each Kubernetes pod, and the rank is then that of the pod.
const TORCH: Launcher = Launcher {
    rank: "RANK",
    world_size: "WORLD_SIZE",
    local_size: &["LOCAL_WORLD_SIZE", "LOCAL_SIZE"],
    binds_cores: false,
};
const PADDLE: Launcher = Launcher {
    rank: "PADDLE_TRAINER_ID",
    world_size: "PADDLE_TRAINERS_NUM",
    local_size: &["PADDLE_LOCAL_SIZE"],
    binds_cores: false,
};
const OPEN_MPI: Launcher = Launcher {
    rank: "OMPI_COMM_WORLD_RANK",
    world_size: "OMPI_COMM_WORLD_SIZE",
    local_size: &["OMPI_COMM_WORLD_LOCAL_SIZE"],
    binds_cores: true,
};
/// The `mpirun` of MPICH, Intel MPI and MVAPICH.
const PMI: Launcher = Launcher {
    rank: "PMI_RANK",
    world_size: "PMI_SIZE",
    local_size: &["MPI_LOCALNRANKS"],
    binds_cores: true,
};
/// Slurm's `srun`. The world size is not read from `SLURM_NTASKS`, because an `sbatch` script has
/// that too, although it is a single process. Only `srun` sets `SLURM_STEP_NUM_TASKS`.
const SLURM: Launcher = Launcher {
    rank: "SLURM_PROCID",
    world_size: "SLURM_STEP_NUM_TASKS",
    local_size: &["SLURM_STEP_TASKS_PER_NODE"],
    binds_cores: true,
};

/// Looks up environment variables through a function, which tests can replace. A variable with an
/// empty value counts as unset.
struct Environment<F>(F);

/// The environment of this process.
fn environment() -> Environment<impl Fn(&str) -> Option<String>> {
    Environment(|name: &str| Some(env::var_os(name)?.to_string_lossy().into_owned()))
}

impl<F: Fn(&str) -> Option<String>> Environment<F> {
    fn get(&self, name: &str) -> Option<String> {
        self.0(name).filter(|value| !value.is_empty())
    }

    fn has(&self, name: &str) -> bool {
        self.get(name).is_some()
    }

    /// The number that a variable starts with. Slurm writes its counts as in `4(x2),3`.
    fn number(&self, name: &str) -> Option<usize> {
        self.get(name)?.trim().split(['(', ',']).next()?.parse().ok()
    }

    fn mentions(&self, launcher: &Launcher) -> bool {
        self.has(launcher.rank) || self.has(launcher.world_size)
    }

    fn read(&self, launcher: &Launcher) -> Result<Shard, Error> {
        let number = |name, partner| {
            let value =
                self.get(name).ok_or(Error::MissingVariable { set: partner, missing: name })?;
            value.trim().parse().map_err(|_| Error::BadVariable { name, value })
        };
        let Launcher { rank, world_size, .. } = *launcher;
        match number(world_size, rank)? {
            1 if !self.has(rank) => Ok(Shard::default()),
            count => Shard::new(number(rank, world_size)?, count),
        }
    }

    /// The shard that the innermost launcher gave this process, or `None` without a launcher.
    fn shard(&self) -> Result<Option<Shard>, Error> {
        let shard = self.innermost()?.map(|launcher| self.read(launcher)).transpose()?;
        // A global rank is never below the local rank. If it is, the global one is missing or is a
        // pod's, as under PyTorch Lightning's launchers, which set only `LOCAL_RANK`.
        match self.number("LOCAL_RANK") {
            Some(local_rank) if local_rank > shard.map_or(0, Shard::rank) => {
                Err(Error::OnlyLocalRank { local_rank })
            }
            _ => Ok(shard),
        }
    }

    /// Finds the launcher that started this process. Launchers can be nested, and a process
    /// inherits the variables of them all. We assume that the order, from the inside out, is
    /// `torchrun`, Paddle's launcher, `mpirun` and `srun`.
    fn innermost(&self) -> Result<Option<&'static Launcher>, Error> {
        if self.has("TORCHELASTIC_RUN_ID") && self.mentions(&TORCH) {
            return Ok(Some(&TORCH));
        }
        if self.mentions(&PADDLE) {
            return Ok(Some(&PADDLE));
        }
        match (self.mentions(&TORCH), self.mpi()) {
            (true, Some(mpi)) if !self.has("LOCAL_RANK") => self.torch_or(mpi).map(Some),
            (true, _) => Ok(Some(&TORCH)),
            (false, Some(mpi)) => Ok(Some(mpi)),
            (false, None) => Ok(self.is_slurm_step()?.then_some(&SLURM)),
        }
    }

    fn mpi(&self) -> Option<&'static Launcher> {
        // `srun` may set PMI's variables too, but never `MPI_LOCALNRANKS`.
        let is_from_srun = self.has(SLURM.world_size) && !self.has(PMI.local_size[0]);
        let pmi = (self.mentions(&PMI) && !is_from_srun).then_some(&PMI);
        self.mentions(&OPEN_MPI).then_some(&OPEN_MPI).or(pmi)
    }

    /// Chooses between `RANK` and MPI's variables when there is no `LOCAL_RANK`. `RANK` may then
    /// come from a pod that runs `mpirun`, or from a script that `mpirun` runs. So the two must
    /// agree, unless one of them describes a single process.
    fn torch_or(&self, mpi: &'static Launcher) -> Result<&'static Launcher, Error> {
        let (by_torch, by_mpi) = (self.read(&TORCH)?, self.read(mpi)?);
        if by_torch == by_mpi || by_torch.world_size() == 1 {
            Ok(mpi)
        } else if by_mpi.world_size() == 1 {
            Ok(&TORCH)
        } else {
            Err(Error::TwoLaunchers { first: TORCH.rank, second: mpi.rank })
        }
    }

    /// Whether `srun` started this process as a task of a job step.
    ///
    /// Two other kinds of process have the same variables. The interactive shell of `srun --pty` is
    /// task 0 of a step whose other tasks do nothing, and a batch job submitted from that shell
    /// inherits its variables.
    fn is_slurm_step(&self) -> Result<bool, Error> {
        if !self.has(SLURM.world_size) {
            return Ok(false);
        }
        let step = self.read(&SLURM)?;
        match (self.has("SLURM_PTY_PORT"), step.rank()) {
            (true, 0) => Ok(false),
            // This is a real Slurm job step, but its task 0 cannot be distinguished from the shell
            // of `srun --pty`, and would take every sample.
            (true, _) => Err(Error::StepUnderPty),
            (false, 0) => {
                Ok(self.number("SLURM_NTASKS").is_none_or(|job| job >= step.world_size()))
            }
            (false, _) => Ok(true),
        }
    }

    /// How many threads one of `world_size` ranks should run.
    fn share_of(&self, cores: Cores, world_size: usize) -> usize {
        let launcher = self.innermost().ok().flatten().unwrap_or(&TORCH);
        let stated = launcher.local_size.iter().find_map(|name| self.number(name));
        let is_one_machine =
            matches!(self.get("MASTER_ADDR").as_deref(), Some("localhost" | "127.0.0.1" | "::1"));
        let ranks = stated.unwrap_or(if is_one_machine { world_size } else { 1 }).max(1);
        // A rank that is pinned to cores can use only its own share, which must not be divided
        // again. So if the launcher may pin ranks, divide the cores of the whole machine or job.
        let shared = match self.number("SLURM_CPUS_ON_NODE") {
            _ if !launcher.binds_cores => cores.usable,
            allocated => allocated.unwrap_or(cores.installed),
        };
        (shared / ranks).clamp(1, cores.usable)
    }
}

#[derive(Clone, Copy)]
struct Cores {
    /// How many cores this process may run on. It is at least 1.
    usable: usize,
    /// How many cores the whole machine has.
    installed: usize,
}

impl Cores {
    fn count() -> Self {
        let usable = thread::available_parallelism().map_or(1, NonZeroUsize::get);
        // Only Linux has this file. After a line of totals, it has a line for each core.
        let statistics = fs::read_to_string("/proc/stat").unwrap_or_default();
        let listed = statistics.lines().skip(1).filter(|line| line.starts_with("cpu")).count();
        Self { usable, installed: listed.max(usable) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const SRUN: &str = "SLURM_PROCID=5 SLURM_NTASKS=6 SLURM_STEP_NUM_TASKS=6";
    const SHELL: &str = "SLURM_PROCID=0 SLURM_STEP_NUM_TASKS=4";
    const MPIRUN: &str = "OMPI_COMM_WORLD_RANK=2 OMPI_COMM_WORLD_SIZE=3";
    const LAUNCH: &str = "PADDLE_TRAINER_ID=3 PADDLE_TRAINERS_NUM=4";
    const TORCHRUN: &str = "RANK=1 WORLD_SIZE=2 LOCAL_RANK=1 TORCHELASTIC_RUN_ID=none";

    fn of(variables: &[&str]) -> Environment<impl Fn(&str) -> Option<String> + use<>> {
        let text = variables.join(" ");
        Environment(move |name: &str| {
            let mut pairs = text.split(' ').filter_map(|pair| pair.split_once('='));
            pairs.find(|(key, _)| *key == name).map(|(_, value)| value.to_owned())
        })
    }

    #[test]
    fn the_innermost_launcher_wins() {
        let cases: [(&[&str], _); 11] = [
            (&[SRUN], (5, 6)),
            (&[SRUN, "PMI_RANK=5 PMI_SIZE=6"], (5, 6)),
            (&[SRUN, "PMI_RANK=7 PMI_SIZE=8 MPI_LOCALNRANKS=4"], (7, 8)),
            (&[SRUN, MPIRUN], (2, 3)),
            (&[SRUN, MPIRUN, LAUNCH], (3, 4)),
            (&[SRUN, MPIRUN, LAUNCH, TORCHRUN], (1, 2)),
            (&[SRUN, "RANK=1 WORLD_SIZE=2"], (1, 2)),
            (&[MPIRUN, "RANK=9 WORLD_SIZE=12 LOCAL_RANK=1"], (9, 12)),
            (&["RANK=1 WORLD_SIZE=2", LAUNCH], (3, 4)),
            (&["RANK=0 WORLD_SIZE=1", MPIRUN], (2, 3)),
            (&["WORLD_SIZE=1"], (0, 1)),
        ];
        for (variables, (rank, world_size)) in cases {
            assert_eq!(of(variables).shard().unwrap(), Shard::new(rank, world_size).ok());
        }
    }

    #[test]
    fn a_shell_or_a_batch_script_is_not_a_launcher() {
        let cases: [&[&str]; 6] = [
            &[],
            &["LOCAL_RANK=0"],
            &["SLURM_PROCID=0 SLURM_NTASKS=8"],
            &[SHELL, "SLURM_NTASKS=4 SLURM_PTY_PORT=40123"],
            &[SHELL, "SLURM_NTASKS=4 SLURM_PTY_PORT=40123 PMI_RANK=0 PMI_SIZE=4"],
            &[SHELL, "SLURM_NTASKS=1"],
        ];
        for variables in cases {
            assert_eq!(of(variables).shard(), Ok(None), "{variables:?}");
        }
    }

    #[test]
    fn unclear_variables_are_named() {
        let cases: [&[&str]; 7] = [
            &["WORLD_SIZE=2"],
            &["RANK=one WORLD_SIZE=2"],
            &["RANK=2 WORLD_SIZE=2"],
            &["LOCAL_RANK=1"],
            &["RANK=0 WORLD_SIZE=2 LOCAL_RANK=1"],
            &["RANK=1 WORLD_SIZE=2", MPIRUN],
            &[SRUN, "SLURM_PTY_PORT=40123"],
        ];
        let messages = cases.map(|variables| of(variables).shard().unwrap_err().to_string());
        insta::assert_snapshot!(messages.join("\n"));
    }

    #[test]
    fn cores_are_divided_among_ranks_only_once() {
        let open_mpi = "OMPI_COMM_WORLD_LOCAL_SIZE=8";
        let cases: [(&[&str], _, _); 9] = [
            (&[], 64, 64),
            (&[TORCHRUN, "LOCAL_WORLD_SIZE=2"], 16, 8),
            (&[TORCHRUN, "LOCAL_WORLD_SIZE=2", MPIRUN, open_mpi], 16, 8),
            (&[LAUNCH, "PADDLE_LOCAL_SIZE=4 LOCAL_WORLD_SIZE=1"], 64, 16),
            (&[MPIRUN, open_mpi], 64, 8),
            (&[MPIRUN, open_mpi], 4, 4),
            (&[SRUN, "SLURM_STEP_TASKS_PER_NODE=3(x2) SLURM_CPUS_ON_NODE=12"], 4, 4),
            (&[SRUN, "SLURM_STEP_TASKS_PER_NODE=3(x2) SLURM_CPUS_ON_NODE=12"], 12, 4),
            (&["MASTER_ADDR=localhost"], 64, 32),
        ];
        for (variables, usable, threads) in cases {
            let cores = Cores { usable, installed: 64 };
            assert_eq!(of(variables).share_of(cores, 2), threads, "{variables:?}");
        }
    }
}

#!/usr/bin/env bash
#SBATCH --job-name=nufftd
#SBATCH --gpus-per-task=1
#SBATCH --cpus-per-task=4
#
# sbatch --ntasks=GPUS slurm.sbatch COMMAND...
#
# Starts a daemon on each allocated GPU, and runs one copy of the command beside it, with
# NUFFT_SERVER naming that daemon. Each daemon stops with its command. nufftd's bin folder must be
# on PATH. See docs/clusters.md.
set -euo pipefail

if (($# == 0)); then
  echo "Usage: sbatch --ntasks=GPUS slurm.sbatch COMMAND..." >&2
  exit 2
fi

# A task sees only its own GPU, as device 0. Naming it makes a missing GPU an error.
srun --gpus-per-task=1 --cpus-per-task="$SLURM_CPUS_PER_TASK" --kill-on-bad-exit \
  nufft-with-daemon --device "${NUFFT_DEVICE:-cuda:0}" -- "$@"

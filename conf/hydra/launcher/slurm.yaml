# python train.py -m hydra/launcher=slurm hydra.launcher.partition=NAME ...
# Each job of the sweep becomes a SLURM job, with a task and a GPU for each rank.
defaults:
  - submitit_slurm
  - _self_

nodes: ${oc.select:trainer.num_nodes,1}
tasks_per_node: ${oc.select:trainer.devices,1}
gpus_per_node: ${oc.select:trainer.devices,1}  # null for a system that needs no GPU
cpus_per_task: 8
timeout_min: 1440
max_num_timeout: 30  # a job that runs out of time is queued again, and continues from its last checkpoint

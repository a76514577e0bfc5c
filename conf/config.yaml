# The keys that every experiment has. Its own are in experiment/NAME.yaml.
defaults:
  - _self_
  - catalogues  # every file of test/, learner/, network/ and dataset/, as test.PGF and so on
  - scale: quick
  - backend: local
  - experiment: ???
  - override hydra/job_logging: none
  - override hydra/hydra_logging: none

experiment: ???  # the name of the chosen file
seed: 0
jobs: -1  # worker processes; -1 is one per core
output: null  # null is a folder under results/runs/, the same one for the same command
dry_run: false  # list the plan, estimate its time, and stop

hydra:
  # A run's folder has its own records.
  output_subdir: null

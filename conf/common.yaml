defaults:
  - override /hydra/job_logging: none
  - _self_

output_dir: null  # a new folder under outputs/; with -m, under multirun/, and each job gets a numbered subfolder
cache_dir: outputs/cache

hydra:
  output_subdir: null  # settings.json holds the config, and is written only once the input has been checked
  run:
    dir: ${first_set:${output_dir},outputs/${now:%Y-%m-%d}/${now:%H-%M-%S-%f}}  # jobs may start in the same second
  sweep:
    dir: ${first_set:${output_dir},multirun/${now:%Y-%m-%d}/${now:%H-%M-%S-%f}}
  callbacks:
    comparison:
      _target_: unmt.cli.sweep.Comparison
  hydra_logging:  # Hydra's own news of a sweep, without every library's
    root:
      level: WARNING
    loggers:
      hydra:
        level: INFO

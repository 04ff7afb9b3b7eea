# Dagster's settings while aki.toml has a [cluster] section. aki writes this file once; edits are kept.
telemetry:
  enabled: false
nux:
  enabled: false
concurrency:
  runs:
    # The number of workers is the real limit.
    max_concurrent_runs: 100
storage:
  postgres:
    postgres_url:
      env: AKI_CLUSTER_DATABASE
run_launcher:
  module: aki_dag.orchestration.workers
  class: Launcher

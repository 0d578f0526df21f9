# `assay up` registers these from its packaged copy, assay/orchestration/deployments.yaml. Keep the two equal.
# To use Prefect's own commands, see docs/operating.md.
name: assay
pull: []  # Workers run the installed package.

definitions:
  pool: &pool {name: assay, work_queue_name: assay}
  common: &common
    work_pool: *pool
    version_type: prefect:simple  # Not the checkout's commit, which need not be what a worker has installed.
  one_at_a_time: &one_at_a_time {limit: 1, collision_strategy: CANCEL_NEW}

deployments:
  - name: default
    entrypoint: assay.flows.research.research
    <<: *common

  - name: default
    entrypoint: assay.flows.arxiv_ingest.arxiv_ingest
    <<: *common

  - name: default
    entrypoint: assay.flows.check.check
    <<: *common

  - name: weekly
    entrypoint: assay.flows.recheck.recheck
    <<: *common
    schedules: [{cron: "0 4 * * 0", timezone: UTC, slug: weekly, parameters: {engine: local}}]
    concurrency_limit: *one_at_a_time

  - name: nightly
    entrypoint: assay.flows.calibration.calibration
    <<: *common
    schedules: [{cron: "0 2 * * *", timezone: UTC, slug: nightly, parameters: {engine: local}}]
    concurrency_limit: *one_at_a_time

# With a Prefect server running:
#   prefect work-pool create assay --type process
#   prefect --no-prompt deploy --all
#   prefect worker start --pool assay
name: assay
pull: null

deployments:
  - name: default
    entrypoint: assay.flows.research.research
    work_pool: {name: assay}

  - name: default
    entrypoint: assay.flows.arxiv_ingest.arxiv_ingest
    work_pool: {name: assay}

  - name: default
    entrypoint: assay.flows.check.check
    work_pool: {name: assay}

  - name: weekly
    entrypoint: assay.flows.recheck.recheck
    work_pool: {name: assay}
    schedules: [{cron: "0 4 * * 0", timezone: UTC, slug: weekly}]
    concurrency_limit: {limit: 1, collision_strategy: CANCEL_NEW}

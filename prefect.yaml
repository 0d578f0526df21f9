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

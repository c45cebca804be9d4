"""The whole graph as one job."""

import dagster as dg

pipeline_job = dg.define_asset_job(
    "pipeline", description="From profiles to a trained, benchmarked and deployed model."
)

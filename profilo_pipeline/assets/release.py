"""From adapters to a served model: the champion and the deployment."""

from typing import Any

import dagster as dg

from profilo_pipeline.evaluation import gate
from profilo_pipeline.resources import ComputeResource, MlflowResource, ModelServerResource
from profilo_pipeline.serving.deployment import Deployment
from profilo_pipeline.serving.model_server import backend
from profilo_pipeline.serving.rollout import roll_out
from profilo_pipeline.settings import SERVED_MODEL_NAME
from profilo_pipeline.training.adapters import record_of

GROUP = "release"


@dg.asset(group_name=GROUP, kinds={"mlflow"})
def champion_model(
    context: dg.AssetExecutionContext, mlflow: MlflowResource, benchmark_scores: dict[str, Any]
) -> dg.Output[str]:
    """The best adapter that beats the base model on the gate split. If none does, the champion stays."""
    from profilo_pipeline.tracking import registry

    tracker, adapters = mlflow.tracker(), benchmark_scores["adapters"]
    decision = gate.decide(benchmark_scores["scores"], list(adapters))
    context.log.info(decision.reason)
    if decision.winner:
        winner = registry.version_of(tracker.client, adapters[decision.winner])
        registry.set_tag(tracker.client, winner, registry.GATE, decision.reason)
        registry.set_champion(tracker.client, str(winner.version))
    champion = registry.champion(tracker.client)
    if champion is None:
        raise dg.Failure(f"there is no champion: {decision.reason}")
    link = dg.MetadataValue.url(tracker.run_url(champion.run_id))
    return dg.Output(
        str(champion.version),
        metadata={"model_version": int(champion.version), "decision": decision.reason, "mlflow_run": link},
    )


@dg.asset(group_name=GROUP, deps=[champion_model])
def deployment(
    context: dg.AssetExecutionContext,
    compute: ComputeResource,
    mlflow: MlflowResource,
    model_server: ModelServerResource,
) -> dg.Output[str]:
    """Whatever MLflow's alias `champion` names, served as `profiloai` and tested with a real request."""
    from profilo_pipeline.tracking import registry
    from profilo_pipeline.training.merged import merged_model, prune_merged

    tracker, home = mlflow.tracker(), compute.settings.home
    champion = registry.champion(tracker.client)
    if champion is None:
        raise dg.Failure("MLflow has no champion; materialize champion_model first")
    adapter = compute.adapter(registry.adapter_key(champion))
    record = record_of(adapter)
    merged = None if backend() == "vllm" else merged_model(adapter, home)
    planned = Deployment(
        model_version=str(champion.version),
        base_model=record.base_model,
        adapter=str(adapter.relative_to(home)),
        merged=str(merged.relative_to(home)) if merged else None,
        prompt_version=record.prompt_version,
        lineage={"mlflow_run": champion.run_id, **champion.tags},
    )
    context.log.info(f"testing version {champion.version} behind {backend()}")
    answer = roll_out(planned, compute.settings, model_server.start_timeout_s)
    prune_merged(home, keep=merged)
    return dg.Output(
        planned.model_version,
        metadata={
            "model_version": int(champion.version),
            "served_as": SERVED_MODEL_NAME,
            "server": backend(),
            "test_answer": answer.to_json(),
            "mlflow_run": dg.MetadataValue.url(tracker.run_url(champion.run_id)),
        },
    )

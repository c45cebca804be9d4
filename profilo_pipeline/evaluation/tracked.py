"""A benchmark in MLflow: metrics with their intervals, the table of all answers, and confusion matrices."""

import polars as pl
from matplotlib.figure import Figure

from profilo_pipeline.diagnosis.catalogue import bottlenecks
from profilo_pipeline.evaluation.results import Result
from profilo_pipeline.evaluation.scores import confusion
from profilo_pipeline.tracking.runs import Stage

_DRAWN = ("sft", "dpo", "endpoint")


def log_benchmark(stage: Stage, result: Result, answers: pl.DataFrame) -> None:
    stage.log_params({"benchmark/dataset_hash": result.dataset_hash})
    for score in result.scores:
        start, estimates = f"{score['suite']}/{score['engine']}", score["estimates"]
        # The other intervals are in scores.json: hundreds more metrics would swamp the page that compares runs.
        ends = {f"{start}/top1_{end}": value for end, value in zip(("low", "high"), estimates["top1"][1:], strict=True)}
        stage.log_metrics({f"{start}/{name}": estimate[0] for name, estimate in estimates.items()} | ends)
    stage.client.log_dict(stage.run_id, {"scores": result.scores}, "scores.json")
    stage.client.log_table(stage.run_id, answers.to_dict(as_series=False), "answers.json")
    reported = answers.filter(~pl.col("suite").str.ends_with("/gate"), pl.col("engine").is_in(_DRAWN))
    for (engine,), rows in reported.partition_by("engine", as_dict=True).items():
        stage.client.log_figure(stage.run_id, _matrix(confusion(rows), str(engine)), f"confusion/{engine}.png")


def _matrix(counts: pl.DataFrame, engine: str) -> Figure:
    labels = list(bottlenecks())
    given = [*labels, "unanswered"]
    cells = [[0] * len(given) for _ in labels]
    figure = Figure(figsize=(10, 9), layout="constrained")
    axes = figure.subplots()
    for label, answer, questions in counts.rows():
        cells[labels.index(label)][given.index(answer)] = questions
        axes.text(given.index(answer), labels.index(label), questions, ha="center", va="center", fontsize=7)
    axes.imshow(cells, cmap="Blues", vmax=1.6 * max(map(max, cells)))
    axes.set_xticks(range(len(given)), given, rotation=90)
    axes.set_yticks(range(len(labels)), labels)
    axes.set(title=f"{engine}, on all but the gate split", xlabel="answer", ylabel="true label")
    return figure

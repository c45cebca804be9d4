"""The benchmark's outcomes."""

from collections.abc import Mapping, Sequence

import altair as alt
import polars as pl

from profilo_pipeline.dashboard.charts import BLUE, GREY, INK, LEGEND, ORANGE, Chart, as_svg, chart_of
from profilo_pipeline.diagnosis.catalogue import bottlenecks
from profilo_pipeline.evaluation.scores import Score

_OUTCOMES = {"right": BLUE, "wrong": ORANGE, "abstained": GREY, "unanswered": "#a855f7"}
_COLOUR = alt.Color("outcome:N", legend=LEGEND, scale=alt.Scale(domain=list(_OUTCOMES), range=list(_OUTCOMES.values())))


def outcomes(scores: Sequence[Score], names: Mapping[str, str]) -> Chart:
    counts = pl.DataFrame(scores, ["engine", *_OUTCOMES]).with_columns(pl.col("engine").replace(dict(names)))
    rows = counts.unpivot(index="engine", variable_name="outcome", value_name="questions").with_row_index("order")
    return (
        chart_of(rows)
        .mark_bar()
        .encode(
            x=alt.X("questions:Q", stack="normalize", title=None, axis=alt.Axis(tickCount=10)),
            y=alt.Y(
                "engine:N",
                title=None,
                sort=list(names.values()),
                axis=alt.Axis(labelLimit=200),
                scale=alt.Scale(paddingInner=0.25),
            ),
            color=_COLOUR,
            order="order:Q",
            tooltip=["engine:N", "outcome:N", "questions:Q"],
        )
        .properties(height=100 + 28 * len(scores))
    )


def confusion(answers: pl.DataFrame) -> Chart:
    """Both axes are in the catalogue's order, so that the right answers make a diagonal."""
    cells = answers.group_by("label", pl.col("answer").fill_null("unanswered")).agg(
        pl.col("outcome").mode().sort().first(), questions=pl.len()
    )
    cells = cells.with_columns(shade=0.2 + 0.6 * pl.col("questions") / pl.col("questions").sum().over("label"))
    labels = [name for name in bottlenecks() if name in cells["label"]]
    given = [*labels, *sorted(set(cells["answer"]) - set(labels))]
    axis: dict = {"labelLimit": 200, "labelOverlap": False, "grid": True, "tickBand": "extent"}
    grid = chart_of(cells).encode(
        x=alt.X("answer:N", title="Answer", scale=alt.Scale(domain=given), axis=alt.Axis(labelAngle=-40, **axis)),
        y=alt.Y("label:N", title="True cause", scale=alt.Scale(domain=labels), axis=alt.Axis(**axis)),
        tooltip=["label:N", "answer:N", "questions:Q"],
    )
    shaded = grid.mark_rect().encode(color=_COLOUR, opacity=alt.Opacity("shade:Q", scale=None))
    return as_svg(shaded + grid.mark_text(color=INK).encode(text="questions:Q"), 190 + 24 * len(labels))

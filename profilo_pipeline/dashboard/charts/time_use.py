"""Where the time goes: in all, side by side, and along the timeline."""

from collections.abc import Mapping, Sequence

import altair as alt
import polars as pl

from profilo_pipeline.dashboard.activity import ON_GPU, Timeline
from profilo_pipeline.dashboard.charts import INK, Chart, activity_colour, as_svg, chart_of
from profilo_pipeline.diagnosis.report import TimePart
from profilo_pipeline.diagnosis.units import duration

WINDOW = "window"
# The same for the overview and the lanes, so that their time axes line up.
_LABELS_WIDTH = 150


def breakdown(parts: Sequence[TimePart]) -> Chart:
    rows = _shares(parts).filter(pl.col("share") >= 0.001).sort("share", descending=True)
    bars = chart_of(rows).encode(
        x=alt.X("share:Q", axis=None, scale=alt.Scale(domain=[0, 1.2 * max(rows["share"], default=1)], nice=False)),
        y=alt.Y("kind:N", title=None, sort=rows["kind"].to_list(), axis=alt.Axis(labelLimit=200)),
        tooltip=alt.value(None),
    )
    coloured = bars.mark_bar(size=18).encode(color=activity_colour(rows["kind"].to_list(), None))
    return as_svg(coloured + bars.mark_text(align="left", dx=6, color=INK).encode(text="time:N"), 30 * len(rows) + 20)


def side_by_side(runs: Mapping[str, Sequence[TimePart]], lengths: Mapping[str, float], axis: str) -> Chart:
    """A bar for each run, as long as `lengths` says or else 100%."""
    rows = pl.concat(
        _shares(parts).with_columns(pl.col("share") * lengths.get(name, 1), run=pl.lit(name))
        for name, parts in runs.items()
    )
    kinds = [kind for kind in dict.fromkeys([*ON_GPU, *rows["kind"]]) if kind in rows["kind"]]
    return (
        chart_of(_stacked(rows, kinds))
        .mark_bar()
        .encode(
            x=alt.X("share:Q", title=axis, axis=alt.Axis(format="%", tickCount=10), scale=alt.Scale(nice=False)),
            y=alt.Y("run:N", title=None, sort=list(runs), scale=alt.Scale(paddingInner=0.25)),
            color=activity_colour(kinds),
            order="order:Q",
            tooltip=["run:N", "kind:N", "time:N"],
        )
        .properties(height=140 + len(runs) * (34 if len(runs) <= 16 else 16))
    )


def overview(timeline: Timeline) -> Chart:
    axis = alt.Axis(
        format="%", tickCount=2, minExtent=_LABELS_WIDTH, labelExpr="datum.value == 1 ? 'GPU busy, 100%' : datum.label"
    )
    return (
        chart_of(_stacked(timeline.overview(), ON_GPU))
        .mark_area(interpolate="step")
        .encode(
            x=alt.X("ms:Q", title=None, scale=alt.Scale(domain=[0, timeline.length_ns / 1e6], nice=False)),
            y=alt.Y("share:Q", title=None, axis=axis, scale=alt.Scale(domain=[0, 1])),
            color=activity_colour(list(ON_GPU), None),
            order="order:Q",
            tooltip=alt.value(None),
        )
        .add_params(alt.selection_interval(WINDOW, encodings=["x"], mark=alt.BrushConfig(fill="#888", stroke="#888")))
        .properties(height=110)
    )


def lanes(timeline: Timeline, marks: pl.DataFrame, start_ns: int, end_ns: int) -> Chart:
    names = [timeline.label(lane) for lane in timeline.lanes]
    return (
        chart_of(marks)
        .mark_bar(clip=True, cornerRadius=0)
        .encode(
            x=alt.X("start:Q", title="ms", scale=alt.Scale(domain=[start_ns / 1e6, end_ns / 1e6], nice=False)),
            x2="end:Q",
            y=alt.Y(
                "lane:N",
                title=None,
                scale=alt.Scale(domain=names, paddingInner=0.2),
                axis=alt.Axis(minExtent=_LABELS_WIDTH, labelLimit=_LABELS_WIDTH, labelOverlap=False),
            ),
            color=activity_colour(sorted(set(marks["kind"])), alt.Legend(orient="bottom", title=None)),
            opacity=alt.Opacity("shade:Q", scale=None),
            tooltip=["what:N", "time:N"],
        )
        .properties(height=120 + len(names) * (34 if len(names) <= 9 else 20))
    )


def _stacked(rows: pl.DataFrame, kinds: Sequence[str]) -> pl.DataFrame:
    return rows.with_columns(order=pl.col("kind").replace_strict(kinds, range(len(kinds))))


def _shares(parts: Sequence[TimePart]) -> pl.DataFrame:
    total = sum(part.time_ns for part in parts) or 1
    rows = [
        (part.name, part.time_ns / total, f"{part.time_ns / total:.1%}, {duration(part.time_ns)}") for part in parts
    ]
    return pl.DataFrame(rows, {"kind": pl.String, "share": pl.Float64, "time": pl.String}, orient="row")

"""Benchmark runs. The frames are those of `collection.analysis.tables`, for one series."""

import altair as alt
import polars as pl

from profilo_pipeline.dashboard.charts import BLUE, GREY, LEGEND, Chart, chart_of

HEIGHT = 320
_LOAD = pl.format("{} {}", "load_name", pl.col("load").cast(pl.String).str.strip_suffix(".0")).fill_null("all")


def over_time(runs: pl.DataFrame) -> Chart:
    counted = "output" if runs["output_tokens_per_s"].count() else "total"
    many = runs["load"].n_unique() > 10
    rows = runs.select(
        "run", when=pl.coalesce("started", "ingested_at"), rate=f"{counted}_tokens_per_s", load="load"
    ).drop_nulls("rate")
    return (
        chart_of(rows)
        .mark_line(point=alt.OverlayMarkDef(size=70))
        .encode(
            # UTC, so that the browser does not shift a time that was recorded without a zone.
            x=alt.X(
                "when:T",
                title=None,
                scale=alt.Scale(type="utc", padding=20),
                axis=alt.Axis(format="%b %d %H:%M", tickCount=4),
            ),
            y=alt.Y("rate:Q", title=f"{counted.capitalize()} tokens/s"),
            color=alt.Color(
                "load:O",
                title=runs["load_name"][0],
                scale=alt.Scale(scheme="turbo" if many else "category10"),
                legend=alt.Legend(columns=1 + many),
            ),
            tooltip=["run:N", alt.Tooltip("rate:Q", title="tokens/s", format=",.1f")],
        )
        .properties(height=HEIGHT)
    )


def scaling(rows: pl.DataFrame) -> Chart:
    """With each figure's interval, beside what perfect scaling from the smallest load would give."""
    rows = rows.sort("load").with_columns(
        perfect=pl.col("tokens_per_s").first() * pl.col("load") / pl.col("load").first()
    )
    x = alt.X(
        "load:Q",
        title=rows["load_name"][0],
        scale=alt.Scale(type="log", base=2, padding=20),
        axis=alt.Axis(values=rows["load"].to_list()),
    )
    y = alt.Y(
        "rate:Q",
        title=f"{rows['counts'][0].capitalize()} tokens/s",
        scale=alt.Scale(type="log", nice=False, padding=15),
        axis=alt.Axis(tickCount=5, grid=False),
    )
    both = rows.select("load", "perfect", measured="tokens_per_s").unpivot(index="load", value_name="rate")
    colour = alt.Color("variable:N", legend=LEGEND, scale=alt.Scale(domain=["measured", "perfect"], range=[BLUE, GREY]))
    tooltip = ["load:Q", alt.Tooltip("rate:Q", title="tokens/s", format=",.1f")]
    lines = chart_of(both).mark_line(point=alt.OverlayMarkDef(size=70)).encode(x, y, colour, tooltip=tooltip)
    spread = (
        chart_of(rows.select("load", "high", rate="low").drop_nulls()).mark_rule(color=BLUE).encode(x, y, y2="high:Q")
    )
    return (lines + spread).properties(height=HEIGHT)


def efficiency(runs: pl.DataFrame) -> Chart:
    rows = runs.sort("load").group_by(_LOAD.alias("load"), maintain_order=True).agg(pl.col("tokens_per_joule").mean())
    return (
        chart_of(rows.drop_nulls())
        .mark_bar(color=BLUE)
        .encode(
            x=alt.X("load:N", title=None, sort=None, axis=alt.Axis(labelAngle=0), scale=alt.Scale(padding=0.5)),
            y=alt.Y("tokens_per_joule:Q", title="Tokens a joule"),
            tooltip=["load:N", alt.Tooltip("tokens_per_joule:Q", format=".3~r")],
        )
        .properties(height=HEIGHT)
    )

"""`profilo query`."""

import click
import polars as pl

from profilo_pipeline.diagnosis.rendering.wording import printable
from profilo_pipeline.profiles.lake import Lake
from profilo_pipeline.settings import Settings


@click.command()
@click.argument("sql")
@click.option("--json", "as_json", is_flag=True, help="Print the rows as JSON, with nothing shortened.")
def query(sql: str, as_json: bool) -> None:
    """Run a SELECT on the lake. `SHOW TABLES` and `DESCRIBE kernels` tell what is there."""
    rows = Lake(Settings.load()).query(sql)
    if as_json:
        click.echo(rows.cast({pl.selectors.decimal(): pl.Float64}).write_json())
        return
    with pl.Config(
        tbl_rows=-1,
        tbl_cols=-1,
        tbl_width_chars=-1,
        fmt_str_lengths=80,
        tbl_formatting="ASCII_MARKDOWN",
        tbl_hide_column_data_types=True,
        tbl_hide_dataframe_shape=True,
    ):
        click.echo(printable(str(rows)))

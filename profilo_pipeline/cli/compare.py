"""`profilo compare`."""

import click
import msgspec

from profilo_pipeline.diagnosis.comparison import compare_profiles
from profilo_pipeline.diagnosis.rendering.terminal import render_comparison
from profilo_pipeline.errors import InputError, ProfiloError
from profilo_pipeline.profiles.reading import read_run, sources_at


@click.command()
@click.argument("before")
@click.argument("after")
@click.option("--gpu", metavar="NAME", help="The GPU, if the inputs do not name it.")
@click.option("--json", "as_json", is_flag=True, help="Print the comparison as JSON.")
@click.option(
    "--fail-on-regression",
    "tolerance",
    type=click.FloatRange(min=0),
    metavar="PCT",
    help="Exit 1 if AFTER takes more than PCT percent longer.",
)
def compare(before: str, after: str, gpu: str | None, as_json: bool, tolerance: float | None) -> None:
    """Show what changed between two runs, and whether the predicted gain arrived."""
    old, new = (read_run(sources_at([path])).profile for path in (before, after))
    comparison = compare_profiles(old, new, gpu)
    click.echo(
        msgspec.json.format(msgspec.json.encode(comparison)).decode() if as_json else render_comparison(comparison)
    )
    if tolerance is None:
        return
    if comparison.speedup is None:
        raise InputError(f"{before} and {after}: have no timing in common, so a regression cannot be ruled out")
    if (slower := round(100 / comparison.speedup - 100, 1)) > tolerance:
        raise ProfiloError(f"{after} takes {slower}% longer than {before}, over the {tolerance:g}% allowed")

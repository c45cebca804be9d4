"""`profilo diagnose`."""

import sys

import click

from profilo_pipeline.diagnosis.terminal import render
from profilo_pipeline.profiles.reading import sources_at
from profilo_pipeline.profiles.source import Source
from profilo_pipeline.serving.engine import ENGINES, Engine, diagnose_sources


@click.command()
@click.argument("paths", nargs=-1, required=True)
@click.option("--engine", type=click.Choice(ENGINES), default="auto", show_default=True, help="Who answers.")
@click.option("--gpu", metavar="NAME", help="The GPU, such as MI300X, if the input does not name it.")
@click.option("--json", "as_json", is_flag=True, help="Print the report as JSON.")
def diagnose(paths: tuple[str, ...], engine: Engine, gpu: str | None, as_json: bool) -> None:
    """Diagnose one run: files, folders, or - for standard input."""
    sources = sources_at(path for path in paths if path != "-")
    if "-" in paths:
        sources.append(Source.from_text(sys.stdin.buffer.read(), "standard input"))
    report = diagnose_sources(sources, engine, gpu)
    click.echo(report.to_json() if as_json else render(report))

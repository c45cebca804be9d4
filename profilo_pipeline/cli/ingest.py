"""`profilo ingest`."""

from functools import partial

import click

from profilo_pipeline.diagnosis.catalogue import bottlenecks
from profilo_pipeline.errors import InputError
from profilo_pipeline.examples.feedback import Feedback, record_feedback
from profilo_pipeline.profiles.lake import Lake
from profilo_pipeline.profiles.reading import find_runs, sources_at
from profilo_pipeline.settings import Settings


@click.command()
@click.argument("paths", nargs=-1, required=True)
@click.option(
    "--cause",
    type=click.Choice(list(bottlenecks())),
    metavar="BOTTLENECK",
    help="The bottleneck that you know these runs to have. They then become training examples.",
)
def ingest(paths: tuple[str, ...], cause: str | None) -> None:
    """Find the runs in files and folders, and store them in the lake."""
    settings = Settings.load()
    result = Lake(settings).ingest(find_runs(sources_at(paths)), partial(click.echo, err=True))
    profile_ids = result.added + result.already_stored
    if not profile_ids:
        raise InputError(f"{', '.join(paths)}: no profile could be read")
    if cause:
        for profile_id in profile_ids:
            record_feedback(settings, Feedback(profile_id, cause))
    click.echo(
        f"{len(result.added)} stored, {len(result.already_stored)} already stored, {len(result.refused)} refused"
    )

"""`profilo ingest`."""

from functools import partial
from pathlib import Path

import click

from profilo_pipeline.diagnosis.catalogue import bottlenecks
from profilo_pipeline.errors import InputError
from profilo_pipeline.examples.feedback import Feedback, all_feedback, record_feedback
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
    if missing := next((path for path in paths if not Path(path).exists()), None):
        raise InputError(f"{missing}: No such file or directory")
    result = Lake(settings).ingest(find_runs(sources_at(paths)), partial(click.echo, err=True))
    profile_ids = result.added + result.already_stored
    if not profile_ids:
        raise InputError(f"{', '.join(paths)}: no profile could be read")
    if cause:
        known = all_feedback(settings)
        for profile_id in profile_ids:
            earlier = known.get(profile_id)
            if earlier and earlier.bottleneck == cause:
                continue
            if earlier:
                click.echo(f"{profile_id}: {cause} replaces {earlier.bottleneck}", err=True)
            said, gpu = (earlier.said, earlier.gpu) if earlier else (None, None)
            record_feedback(settings, Feedback(profile_id, cause, said, gpu=gpu))
    click.echo(
        f"{len(result.added)} stored, {len(result.already_stored)} already stored, {len(result.refused)} refused"
    )

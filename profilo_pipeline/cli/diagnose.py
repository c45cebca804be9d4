"""`profilo diagnose`."""

import os
from importlib import import_module
from pathlib import Path

import click

from profilo_pipeline.cli._arguments import sources_named
from profilo_pipeline.errors import InputError
from profilo_pipeline.profiles.source import Source
from profilo_pipeline.serving.engine import ENGINES, Engine, diagnose_sources
from profilo_pipeline.storage import write_file

_RENDERERS = {"text": "terminal", "markdown": "markdown", "html": "html"}
_SUFFIXES = {".json": "json", ".md": "markdown", ".html": "html"}


@click.command()
@click.argument("paths", nargs=-1, required=True)
@click.option("--engine", type=click.Choice(ENGINES), default="auto", show_default=True, help="Who answers.")
@click.option("--gpu", metavar="NAME", help="The GPU, such as MI300X, if the input does not name it.")
@click.option("--code", type=click.Path(path_type=Path), help="A file of your code, for the model to adapt the fix to.")
@click.option(
    "--format", "form", type=click.Choice([*_RENDERERS, "json"]), help="By default text, or as --output ends."
)
@click.option("--json", "as_json", is_flag=True, help="Short for --format json.")
@click.option("--output", "-o", type=click.Path(dir_okay=False, path_type=Path), help="Write the report to this file.")
def diagnose(
    paths: tuple[str, ...],
    engine: Engine,
    gpu: str | None,
    code: Path | None,
    form: str | None,
    as_json: bool,
    output: Path | None,
) -> None:
    """Diagnose one run: files, folders, archives, or - for standard input."""
    # numpy starts a thread for each core as it loads, and diagnosing multiplies no matrices.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    if output and output.resolve() in {Path(path).resolve() for path in (*paths, code) if path}:
        raise InputError(f"{output}: is an input, and would be overwritten")
    report = diagnose_sources(sources_named(paths), engine, gpu, _code_in(code) if code else "")
    form = form or ("json" if as_json else None) or _SUFFIXES.get(output.suffix.lower() if output else "", "text")
    text = (
        report.to_json()
        if form == "json"
        else import_module(f"profilo_pipeline.diagnosis.rendering.{_RENDERERS[form]}").render(report)
    )
    if not output:
        click.echo(text)
        return
    try:
        write_file(output, f"{text}\n".encode())
    except OSError as error:
        raise InputError(f"{output}: {error.strerror}") from error


def _code_in(file: Path) -> str:
    source = Source(str(file), file)
    if not source.head.strip():
        raise source.error("holds no source code")
    return source.text

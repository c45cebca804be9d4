"""The `profilo` command. A module a command, imported only when it runs, so that diagnosing starts fast."""

import gc
import logging
import sys
from importlib import import_module
from pkgutil import iter_modules

import click

from profilo_pipeline.errors import InputError, ProfiloError
from profilo_pipeline.settings import prepare_environment

COMMANDS = tuple(module.name for module in iter_modules(__path__) if not module.name.startswith("_"))


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        return getattr(import_module(f"{__name__}.{cmd_name}"), cmd_name) if cmd_name in COMMANDS else None


@click.group(cls=_Commands)
@click.version_option(package_name="profilo")
def profilo() -> None:
    """Find the bottleneck in GPU profiler output, with its cause, its fix and the gain to expect."""


def main() -> None:
    # At the default of 700, collections during the imports alone take a tenth of a second.
    gc.set_threshold(100_000)
    prepare_environment()
    progress = logging.getLogger("profilo.progress")
    progress.addHandler(logging.StreamHandler())
    progress.setLevel(logging.INFO)
    try:
        profilo(standalone_mode=False)
    except click.exceptions.NoArgsIsHelpError as error:
        error.show()
        sys.exit(2)
    except click.UsageError as error:
        click.echo(f"profilo: {error.format_message()}", err=True)
        sys.exit(2)
    except click.Abort:
        sys.exit(130)
    except ProfiloError as error:
        click.echo(f"profilo: {error}", err=True)
        sys.exit(2 if isinstance(error, InputError) else 1)
    finally:
        # Python would otherwise search all that was imported for garbage before it exits.
        gc.freeze()

"""One module a format, found by being here. Each has:

    FORMAT: str                             the name that reports show
    recognises(source: Source) -> bool      by content, and cheaply: from `source.head`
    read(source: Source) -> Profile         raising `source.error(cause)` for what it cannot read

A module whose name starts with an underscore is a helper of some readers.
"""

import pkgutil
from functools import cache
from importlib import import_module
from typing import Protocol, cast

from profilo_pipeline.profiles.profile import Profile
from profilo_pipeline.profiles.source import Source


class Reader(Protocol):
    FORMAT: str

    def recognises(self, source: Source) -> bool: ...

    def read(self, source: Source) -> Profile: ...


@cache
def all_readers() -> list[Reader]:
    names = [module.name for module in pkgutil.iter_modules(__path__) if not module.name.startswith("_")]
    return [cast(Reader, import_module(f"{__name__}.{name}")) for name in names]

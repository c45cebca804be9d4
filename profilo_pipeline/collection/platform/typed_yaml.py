"""Users' YAML as validated values."""

from typing import Any

import msgspec

from profilo_pipeline.profiles.documents import read_document
from profilo_pipeline.profiles.source import Source


def read_as(source: Source, kind: type) -> Any:
    try:
        return msgspec.convert(read_document(source) or {}, kind)
    except msgspec.ValidationError as error:
        raise source.error(str(error)) from error

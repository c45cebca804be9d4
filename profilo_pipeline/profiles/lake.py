"""The lake: Profiles as Parquet, queried with DuckDB.

    lake/collected/<profile id>/<table>.parquet     one run
    lake/synthetic/<batch key>/<table>.parquet      a generated batch
    lake/refused/<key of the name>.json             a file that could not be read, and why

A folder appears whole, by a rename, and never changes. Every row carries its `profile_id`.
"""

import glob
from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path

import duckdb
import polars as pl

from profilo_pipeline.errors import InputError, ProfiloError
from profilo_pipeline.profiles.profile import Profile
from profilo_pipeline.profiles.reading import Refusal, Run
from profilo_pipeline.profiles.schemas import SCHEMAS
from profilo_pipeline.settings import Settings
from profilo_pipeline.storage import (
    FORMAT_VERSION,
    fingerprint,
    finished,
    new_folder,
    read_record,
    remove_folder,
    write_record,
)

_INDEX = pl.Schema(
    {
        "formats": pl.List(pl.String()),
        "files": pl.List(pl.String),
        "warnings": pl.List(pl.String),
        "ingested_at": pl.Datetime("us"),  # UTC
        "format_version": pl.Int64(),
    }
)
_STORED = {
    table: pl.Schema({"profile_id": pl.String(), **schema})
    for table, schema in (SCHEMAS | {"profiles": _INDEX}).items()
}
_SQL_TYPES = {
    pl.Int32: "INTEGER",
    pl.Int64: "BIGINT",
    pl.Float64: "DOUBLE",
    pl.Boolean: "BOOLEAN",
    pl.Datetime: "TIMESTAMP",
    pl.List: "VARCHAR[]",
}


@dataclass
class Ingested:
    added: list[str] = field(default_factory=list)
    already_stored: list[str] = field(default_factory=list)
    refused: list[Refusal] = field(default_factory=list)

    def __add__(self, other: "Ingested") -> "Ingested":
        return Ingested(
            self.added + other.added, self.already_stored + other.already_stored, self.refused + other.refused
        )


@dataclass(frozen=True)
class Refused:
    file: str
    cause: str
    at: datetime


class Lake:
    def __init__(self, settings: Settings) -> None:
        self.root = settings.open_home() / "lake"

    def ingest(self, found: Iterable[Run | Refusal], log: Callable[[str], object]) -> Ingested:
        result = Ingested()
        for run in found:
            if isinstance(run, Refusal):
                result.refused.append(run)
                log(f"refused {run}")
                write_record(self._refusal(run.file), Refused(_valid(run.file), _valid(run.cause), datetime.now(UTC)))
                continue
            folder = self.root / "collected" / run.id
            known = folder.exists()
            if not known:
                _write(folder, {run.id: run.profile})
            (result.already_stored if known else result.added).append(run.id)
            for file in run.profile.files:
                self.forget_refusal(file)
            first, *others = run.profile.files
            more = f" and {len(others)} more" if others else ""
            log(f"{'already stored' if known else 'stored'} {run.id} ({', '.join(run.profile.formats)}): {first}{more}")
        return result

    def delete(self, profile_id: str) -> None:
        if profile_id not in self.collected_ids():
            raise InputError(f"{profile_id}: no such profile in the lake")
        remove_folder(self.root / "collected" / profile_id)

    def refused(self) -> list[Refused]:
        """The latest first. A file leaves the list when one of its name is stored."""
        records = [read_record(file, Refused) for file in finished(self.root / "refused", "*.json")]
        return sorted(records, key=lambda record: record.at, reverse=True)

    def forget_refusal(self, file: str) -> None:
        self._refusal(file).unlink(missing_ok=True)

    def _refusal(self, file: str) -> Path:
        return self.root / "refused" / f"{fingerprint(_valid(file))}.json"

    def replace_synthetic(self, key: str, profiles: Mapping[str, Profile]) -> None:
        """Only the latest batch is kept: any other can be generated again from its seed."""
        folder = self.root / "synthetic" / key
        if not folder.exists():
            _write(folder, profiles)
        for other in finished(folder.parent):
            if other != folder:
                remove_folder(other)

    def collected_ids(self, until: float | None = None) -> list[str]:
        """`until` leaves out those stored after that time."""
        folders = finished(self.root / "collected")
        return [folder.name for folder in folders if until is None or folder.stat().st_mtime <= until]

    def load(self, profile_ids: Collection[str]) -> dict[str, Profile]:
        collected = [folder for id in profile_ids if (folder := self.root / "collected" / id).exists()]
        profiles: dict[str, Profile] = {}
        for folder in (*collected, *finished(self.root / "synthetic")):
            profiles |= _read(folder, profile_ids)
        if missing := set(profile_ids) - profiles.keys():
            raise ProfiloError(
                f"profile {min(missing)} is no longer in the lake; materialize the assets upstream again"
            )
        return profiles

    def query(self, sql: str) -> pl.DataFrame:
        """Run one SELECT. Collected profiles are plain tables; generated ones are in the schema `synthetic`."""
        with duckdb.connect(config={"autoinstall_known_extensions": False}) as connection:
            try:
                for origin, schema in (("collected", "main"), ("synthetic", "synthetic")):
                    connection.execute(f"CREATE SCHEMA IF NOT EXISTS {schema}")
                    folders = finished(self.root / origin)
                    for table in _STORED:
                        connection.execute(f"CREATE VIEW {schema}.{table} AS {_view(table, folders)}")
                statements = connection.extract_statements(sql)
                if [statement.type for statement in statements] != [duckdb.StatementType.SELECT]:
                    raise InputError("query: give one SELECT statement; the lake is read-only")
                return pl.DataFrame(connection.sql(sql).to_arrow_table())
            except duckdb.Error as error:
                raise InputError(f"query: {' '.join(str(error).partition('LINE 1')[0].split())}") from error


def _valid(text: str) -> str:
    """A file's name need not be UTF-8."""
    return text.encode(errors="replace").decode()


def _read(folder: Path, profile_ids: Collection[str]) -> dict[str, Profile]:
    def rows_of(table: str) -> pl.DataFrame:
        rows = pl.read_parquet(folder / f"{table}.parquet", glob=False, hive_partitioning=False)
        rows = rows.filter(pl.col("profile_id").is_in(list(profile_ids)))
        return rows.match_to_schema(_STORED[table], missing_columns="insert", extra_columns="ignore")

    tables = {
        table: rows_of(table).partition_by("profile_id", as_dict=True, include_key=False)
        for table in SCHEMAS
        if (folder / f"{table}.parquet").exists()
    }
    return {
        id: Profile(
            formats=tuple(formats),
            files=tuple(files),
            tables={table: parts[id,] for table, parts in tables.items() if (id,) in parts},
            warnings=tuple(warnings),
        )
        for id, formats, files, warnings in rows_of("profiles")
        .select("profile_id", "formats", "files", "warnings")
        .rows()
    }


def _write(folder: Path, profiles: Mapping[str, Profile]) -> None:
    now = datetime.now(UTC).replace(tzinfo=None)
    index = [(id, p.formats, p.files, p.warnings, now, FORMAT_VERSION) for id, p in profiles.items()]
    with new_folder(folder) as draft:
        pl.DataFrame(index, schema=_STORED["profiles"], orient="row").write_parquet(draft / "profiles.parquet")
        for table in SCHEMAS:
            frames = [
                profile[table].select(pl.lit(id).alias("profile_id"), pl.all())
                for id, profile in profiles.items()
                if table in profile.tables
            ]
            if frames:
                pl.concat(frames).write_parquet(draft / f"{table}.parquet")


def _view(table: str, folders: list[Path]) -> str:
    """Every column of today's schema, whichever of them the stored files have."""
    columns = (f'NULL::{_SQL_TYPES.get(type(dtype), "VARCHAR")} AS "{name}"' for name, dtype in _STORED[table].items())
    empty = f"SELECT {', '.join(columns)} WHERE false"
    files = [file for folder in folders if (file := folder / f"{table}.parquet").exists()]
    listed = ", ".join(map(_path_literal, files))
    stored = f"SELECT * FROM read_parquet([{listed}], union_by_name = true, hive_partitioning = false)"
    return f"{empty} UNION ALL BY NAME {stored}" if files else empty


def _path_literal(path: Path) -> str:
    """A view cannot take parameters, and DuckDB reads every path as a glob."""
    return "'" + glob.escape(str(path)).replace("'", "''") + "'"

"""Download the tables that do not ship with the package from UCI, once, into a cache."""

import http.client
import json
import os
import socket
import time
from dataclasses import replace
from pathlib import Path

import pandas as pd

from vsel_scratch.datasets.catalog import Entry, load_entry
from vsel_scratch.datasets.table import Table
from vsel_scratch.errors import InputError, warn
from vsel_scratch.files import atomic_write

TIMEOUT = 30.0  # seconds of silence that end an attempt
PAUSES = (1.0, 4.0)  # seconds before the second and the third attempt


class Unavailable(Exception):
    """A table cannot be had now. The study goes on without it."""


class SiteDown(Unavailable):
    """Nor can any other: there is no point in asking for the next."""


def cache_folder() -> Path:
    root = os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache"
    return Path(os.environ.get("VSEL_CACHE") or Path(root) / "vsel_scratch") / "uci"


def cached_path(entry: Entry) -> Path:
    return cache_folder() / f"{entry.uci_id}.csv.gz"


def download(entry: Entry) -> None:
    """Fetch a table and UCI's roles for its columns. The table enters the cache last, and whole."""
    path = cached_path(entry)
    frame, variables = _fetch_with_retries(entry)
    path.parent.mkdir(parents=True, exist_ok=True)
    with atomic_write(_roles_path(path)) as file:
        file.write(variables[["name", "role", "type"]].to_json(orient="records").encode())
    with atomic_write(path) as file:
        frame.to_csv(file, index=False, compression="gzip")


def load_cached(entry: Entry) -> Table:
    path = cached_path(entry)
    try:
        return load_entry(_reconcile(entry, json.loads(_roles_path(path).read_bytes())), path)
    except (OSError, ValueError) as error:
        raise Unavailable(
            f"the download cannot be used; delete {path} to fetch it again ({error})"
        ) from error


def _roles_path(table: Path) -> Path:
    return table.with_name(table.name.replace(".csv.gz", ".json"))


def _fetch_with_retries(entry: Entry) -> tuple[pd.DataFrame, pd.DataFrame]:
    try:
        from ucimlrepo.fetch import DatasetNotFoundError, fetch_ucirepo
    except ImportError as error:
        raise SiteDown("downloading needs the `uci` extra: pip install ucimlrepo") from error
    previous = socket.getdefaulttimeout()
    socket.setdefaulttimeout(TIMEOUT)  # the client has no timeout of its own
    try:
        for pause in (0, *PAUSES):
            time.sleep(pause)
            try:
                reply = fetch_ucirepo(id=entry.uci_id)
                frame = reply.data.original
                if frame.select_dtypes(exclude="number").isna().any(axis=None):
                    # The client takes a level called "None" for a missing value, so read the text anew.
                    frame = pd.read_csv(
                        reply.metadata.data_url, keep_default_na=False, na_values=["NaN", "NA"]
                    )
                return frame, reply.variables
            except DatasetNotFoundError as error:
                # The same error stands for a failed download, which has a network error behind it.
                if not isinstance(error.__context__, OSError):
                    raise Unavailable(f"UCI does not offer id {entry.uci_id} for import") from error
                failure: Exception = error
            except (OSError, http.client.HTTPException, ValueError, KeyError) as error:
                failure = error
    finally:
        socket.setdefaulttimeout(previous)
    cause = failure.__context__ or failure
    kind = SiteDown if isinstance(failure, ConnectionError | TimeoutError) else Unavailable
    raise kind(f"UCI failed {1 + len(PAUSES)} times ({type(cause).__name__}: {cause})") from failure


def _reconcile(entry: Entry, variables: list[dict[str, str]]) -> Entry:
    """The catalog's roles, with UCI's own wherever its table lacks a name that the catalog uses."""
    by_name = {variable["name"].strip().casefold(): variable["name"].strip() for variable in variables}

    def having(field: str, *values: str) -> list[str]:
        return [variable["name"].strip() for variable in variables if variable[field] in values]

    def resolve(role: str, names: tuple[str, ...], own: list[str]) -> list[str]:
        found = [by_name[name.casefold()] for name in names if name.casefold() in by_name]
        if len(found) == len(names):
            return found
        absent = ", ".join(repr(name) for name in names if name.casefold() not in by_name)
        message = f"{entry.slug}: UCI's table has no column {absent}; using UCI's own {role}: {own or 'none'}"
        warn(message)
        return found + own

    targets = resolve("target", (entry.target,), having("role", "Target")[:1])
    if not targets:
        raise InputError("it has no target")
    categorical = resolve("categorical columns", entry.categorical, having("type", "Categorical", "Binary"))
    drop = resolve("columns to drop", entry.drop, having("role", "ID", "Other"))
    # An identifier or a second target is no feature, unless the catalog says that it is.
    drop += [name for name in having("role", "ID", "Target") if name not in entry.categorical]
    return replace(entry, target=targets[0], drop=tuple(drop), categorical=tuple(categorical))

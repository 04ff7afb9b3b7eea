"""Dagster's own SQLite event log, with its connections reused.

Dagster makes a new engine for every event, and so compiles the statement and syncs the file each time. That is half
the time of a run on a small dataset. The files on disk are the same.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path
from typing import Any, Self

import sqlalchemy
from dagster._core.storage.event_log.sqlite.sqlite_event_log import INDEX_SHARD_NAME, SqliteEventLogStorage


class EventLog(SqliteEventLogStorage):
    def __init__(self, base_dir: str, inst_data: Any = None) -> None:
        self._engine = lru_cache(maxsize=8)(self._open)
        super().__init__(str(Path(base_dir, "history", "runs")), inst_data)

    @classmethod
    def from_config_value(cls, inst_data: Any, config_value: Any) -> Self:
        return cls(config_value["base_dir"], inst_data)

    def _open(self, shard: str) -> sqlalchemy.Engine:
        # The UI follows a run by watching its file, which changes only when a connection closes.
        pool = sqlalchemy.QueuePool if shard == INDEX_SHARD_NAME else sqlalchemy.NullPool
        engine = sqlalchemy.create_engine(
            self.conn_string_for_shard(shard), poolclass=pool, connect_args={"timeout": 60}
        )
        self._initdb(engine)
        sqlalchemy.event.listen(engine, "connect", lambda link, _: link.execute("PRAGMA synchronous = NORMAL"))
        engine.dispose()
        return engine

    @contextmanager
    def _connect(self, shard: str) -> Iterator[sqlalchemy.Connection]:
        with self._db_lock, self._engine(shard).begin() as connection:
            yield connection

    def dispose(self) -> None:
        self._engine(INDEX_SHARD_NAME).dispose()
        super().dispose()

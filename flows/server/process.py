"""The process that serves Prefect. It prints a line when ready, and ends when its input does."""

import asyncio
import gc
import os
import signal
import socket
import sqlite3
import sys
import threading
import zlib
from contextlib import closing
from importlib.metadata import version
from pathlib import Path

from flows.server import internals
from flows.server.settings import HISTORY_DAYS, LOOPBACK, prefect_folder
from schemas.home import Home
from warehouse.files import lock

_STOP_LIMIT_SECONDS = 45


class Lifeline:
    """A pipe from the command. The operating system closes it however the command ends."""

    def __init__(self) -> None:
        self.serving = False
        self.cut = threading.Event()
        # On Windows, a read that waits on standard input itself blocks the loading of libraries.
        self._pipe = os.dup(0)
        os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
        threading.Thread(target=self._watch, daemon=True).start()

    def _watch(self) -> None:
        os.read(self._pipe, 1)
        self.cut.set()
        if self.serving:
            threading.Event().wait(_STOP_LIMIT_SECONDS)
        os._exit(0)


def _is_sound(database: Path, stamp: int) -> bool:
    try:
        with closing(sqlite3.connect(database, timeout=60)) as connection:
            found = [connection.execute(f"PRAGMA {name}").fetchone()[0] for name in ("user_version", "quick_check(1)")]
    except sqlite3.DatabaseError:
        return False
    return found == [stamp, "ok"]


def _end_abandoned_runs(database: Path) -> None:
    """Prefect prunes only runs that ended, and a killed one never does."""
    with closing(sqlite3.connect(database, timeout=60)) as connection, connection:
        connection.execute(
            "UPDATE flow_run SET state_type = 'CRASHED' "
            "WHERE state_type IN ('PENDING', 'RUNNING', 'CANCELLING') AND state_timestamp < datetime('now', ?)",
            (f"-{HISTORY_DAYS} days",),
        )


async def _prepare_database(home: Home) -> None:
    """It only holds history, so one that is damaged, half migrated or from another Prefect is replaced."""
    database = prefect_folder(home) / "prefect.db"
    stamp = zlib.crc32(version("prefect").encode()) >> 1
    create, prune = internals.database_at(database)
    with lock(home, "prefect"):
        if _is_sound(database, stamp):
            _end_abandoned_runs(database)
            await prune()  # The vacuum service runs only in a persistent server.
            return
        for suffix in ("-wal", "-shm", ""):
            database.with_name(database.name + suffix).unlink(missing_ok=True)
        await create()
        with closing(sqlite3.connect(database, timeout=60)) as connection:
            connection.execute(f"PRAGMA user_version = {stamp}")


async def _serve(home: Home, listener: socket.socket, lifeline: Lifeline, ready_pipe: int) -> None:
    import uvicorn
    from starlette.middleware.trustedhost import TrustedHostMiddleware

    await _prepare_database(home)
    app = internals.server_app()
    app.add_middleware(TrustedHostMiddleware, allowed_hosts=[LOOPBACK, "localhost"])
    # Idle connections outlive the client's own limit, so it never sends on one that is being closed.
    config = uvicorn.Config(app, lifespan="off", log_config=None, timeout_keep_alive=60, timeout_graceful_shutdown=10)
    server = uvicorn.Server(config)
    async with app.router.lifespan_context(app):
        serving = asyncio.create_task(server.serve([listener]))
        gc.freeze()
        gc.enable()
        lifeline.serving = True
        os.write(ready_pipe, b"ready\n")
        serving.add_done_callback(lambda _: lifeline.cut.set())
        await asyncio.to_thread(lifeline.cut.wait)
        server.should_exit = True
        await serving
        await internals.events_taken()


def main(home: Home, port: int) -> None:
    gc.disable()  # The imports make no garbage, and looking for some takes a third of their time.
    lifeline = Lifeline()
    listener = socket.create_server((LOOPBACK, port))
    # asyncio does this only for the sockets that it opens. Without it each answer waits 40 ms.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    ready_pipe = os.dup(1)
    os.dup2(2, 1)
    # uvicorn stops on SIGTERM and then raises it again, which must not cut the last flush short.
    signal.signal(signal.SIGTERM, lambda *_: None if lifeline.serving else os._exit(1))
    asyncio.new_event_loop().run_until_complete(_serve(home, listener, lifeline, ready_pipe))


if __name__ == "__main__":
    try:
        main(Home(Path(sys.argv[1])), int(sys.argv[2]))
    except BaseException:
        sys.excepthook(*sys.exc_info())
        os._exit(1)
    os._exit(0)  # Everything is written; unloading Prefect would take another half second.

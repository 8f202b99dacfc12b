"""The viewer visits its own pages when the home has changed, so that a reader's first visit finds the work done."""

import asyncio
import time
from collections.abc import AsyncIterator, Awaitable, Callable, Hashable
from contextlib import asynccontextmanager, suppress
from urllib.parse import quote

import httpx
from fastapi import FastAPI, Request, Response
from fastapi.concurrency import run_in_threadpool

from sihwang.web.cached_reader import CachedReader, files_state
from sihwang.web.drawn_reports import drawn_report, still_to_draw
from sihwang.web.rendering import MENU
from tasks.fund.files import fund_names
from warehouse.arena import seasons
from warehouse.queries.revisions import Publication

LOOK_EVERY_SECONDS = 5.0
"""The home must look the same twice, so that a run or a backfill that is writing keeps the processor."""
_READER_PAUSE_SECONDS = 1.0
_SLOW = ("/record", "/funds")


class Preparer:
    def __init__(self, reader: CachedReader, token: str) -> None:
        self._reader, self._headers = reader, {b"Authorization": f"Bearer {token}".encode(errors="replace")}
        self._answering, self._answered_at = 0, 0.0

    async def note_reader(self, request: Request, answer: Callable[[Request], Awaitable[Response]]) -> Response:
        self._answering += 1
        try:
            return await answer(request)
        finally:
            self._answering, self._answered_at = self._answering - 1, time.monotonic()

    def _state(self) -> Hashable:
        return self._reader.state(), files_state(self._reader.home.root / "funds"), self._reader.half_hour()

    def _paths(self) -> list[str]:
        reader = self._reader
        funds = (f"/funds/{quote(name)}" for name in fund_names(reader.home))
        current = (season for season in reader.ask(seasons) if season.phase(reader.clock()) != "finished")
        boards = (f"/arena?season={quote(each.name)}&asset={asset.symbol}" for each in current for asset in each.assets)
        return [*sorted(MENU, key=_SLOW.__contains__), *funds, *boards]

    async def _visit(self, app: FastAPI) -> list[Publication]:
        """Returns the earlier reports that are yet to be drawn."""
        home, transport = self._reader.home, httpx.ASGITransport(app, raise_app_exceptions=False)
        # No socket is opened: the transport calls the application.
        async with httpx.AsyncClient(transport=transport, base_url="http://localhost", trust_env=False) as client:
            for path in await run_in_threadpool(self._paths):
                await client.get(path, headers=self._headers)
        return await run_in_threadpool(lambda: still_to_draw(home, self._reader.revisions()))

    async def _draw_for_a_while(self, waiting: list[Publication]) -> None:
        until = time.monotonic() + LOOK_EVERY_SECONDS
        while time.monotonic() < until:
            if waiting and not self._answering and time.monotonic() > self._answered_at + _READER_PAUSE_SECONDS:
                await run_in_threadpool(drawn_report, self._reader.home, waiting.pop())
            else:
                await asyncio.sleep(_READER_PAUSE_SECONDS if waiting else LOOK_EVERY_SECONDS)

    async def _keep_ready(self, app: FastAPI) -> None:
        seen: Hashable = None
        prepared: Hashable = None
        waiting: list[Publication] = []
        while True:
            # What fails here fails again for the reader who asks for it, and is explained there.
            try:
                before, seen = seen, await run_in_threadpool(self._state)
                if seen != prepared and before in (None, seen):
                    prepared = seen
                    waiting = await self._visit(app)
                await self._draw_for_a_while(waiting if seen == prepared else [])
            except Exception:
                await asyncio.sleep(LOOK_EVERY_SECONDS)

    @asynccontextmanager
    async def lifespan(self, app: FastAPI) -> AsyncIterator[None]:
        task = asyncio.create_task(self._keep_ready(app))
        yield
        task.cancel()
        with suppress(asyncio.CancelledError):
            await task

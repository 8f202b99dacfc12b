"""`sihwang mcp`."""

import os
from typing import Annotated

import typer

from flows.clock import now
from schemas.home import Home
from sihwang.commands.arena import KEY_VARIABLE
from sihwang.serving import LOOPBACK, check_token, in_url
from sihwang.terminal import warn

app = typer.Typer()
TOKEN_VARIABLE = "SIHWANG_MCP_TOKEN"


@app.command()
def mcp(
    http: Annotated[bool, typer.Option("--http", help="Serve over HTTP, not stdio.")] = False,
    host: Annotated[
        str | None, typer.Option(help=f"By default 127.0.0.1. Any but loopback needs {TOKEN_VARIABLE}.")
    ] = None,
    port: Annotated[int | None, typer.Option(min=1, max=65535, help="By default 8765.")] = None,
    desk: Annotated[
        bool | None, typer.Option("--desk/--no-desk", help="Offer your reports too. By default only on this machine.")
    ] = None,
) -> None:
    """Serve the arena and the desk's reports to an MCP client."""
    over_http = http or host is not None or port is not None
    host, port, token = host or LOOPBACK[0], port or 8765, os.environ.get(TOKEN_VARIABLE, "").strip()
    local = host in LOOPBACK
    if over_http:
        check_token(host, token, TOKEN_VARIABLE)

    import uvicorn

    from sihwang.mcp_server import build_server, http_app

    # Over HTTP the key must come with each request, or every caller would play as the host.
    key = None if over_http else os.environ.get(KEY_VARIABLE)
    server = build_server(Home.locate(), now, key=key, desk=local if desk is None else desk)
    if not over_http:
        server.run("stdio")
        return
    warn(f"Serving MCP at http://{in_url(host)}:{port}/mcp. Stop with Ctrl+C.")
    uvicorn.run(http_app(server, local=local, token=token), host=host, port=port, log_level="warning")

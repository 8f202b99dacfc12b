"""`sihwang web`."""

from typing import Annotated

import typer

from schemas.errors import SihwangError, UsageError
from schemas.home import Home
from sihwang.commands.mcp import LEAST_TOKEN_LENGTH, LOOPBACK
from sihwang.terminal import now, say

app = typer.Typer()
TOKEN_VARIABLE = "SIHWANG_WEB_TOKEN"


@app.command()
def web(
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 picks a free one.")] = 8700,
    host: Annotated[str, typer.Option(help="Any address but loopback needs a token.")] = LOOPBACK[0],
    token: Annotated[str, typer.Option(envvar=TOKEN_VARIABLE, help="A secret that each browser is asked for.")] = "",
) -> None:
    """Serve reports, stocks, themes, the track record, funds and runs to a browser."""
    token = token.strip()
    if (token or host not in LOOPBACK) and len(token) < LEAST_TOKEN_LENGTH:
        raise UsageError(
            f"To serve on {host}, give {TOKEN_VARIABLE} or --token a secret of {LEAST_TOKEN_LENGTH} or more characters."
        )

    import socket

    import uvicorn

    from sihwang.web.app import build_app

    viewer = build_app(Home.locate(), now, token=token)
    try:
        listener = socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        raise SihwangError(f"Cannot listen on {host}:{port}: {error.strerror}. Try another --port or --host.") from None
    with listener:
        # Without this, each small page waits 40 ms for an acknowledgement.
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        say(f"Open http://{f'[{host}]' if ':' in host else host}:{listener.getsockname()[1]}/ (stop with Ctrl+C)")
        uvicorn.Server(uvicorn.Config(viewer, log_level="warning", server_header=False)).run([listener])

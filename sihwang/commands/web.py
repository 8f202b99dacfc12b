"""`sihwang web`."""

from contextlib import suppress
from typing import Annotated

import typer

from flows.clock import now
from schemas.errors import SihwangError
from schemas.home import Home
from sihwang.serving import LOOPBACK, check_token, in_url
from sihwang.terminal import say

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
    check_token(host, token, f"{TOKEN_VARIABLE} or --token")

    import socket

    import uvicorn

    from sihwang.web.app import build_app

    viewer = build_app(Home.locate(), now, token=token, prepares=True)
    try:
        listener = socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        raise SihwangError(f"Cannot listen on {host}:{port}: {error.strerror}. Try another --port or --host.") from None
    with listener:
        # Without this, each small page waits 40 ms for an acknowledgement.
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        say(f"Open http://{in_url(host)}:{listener.getsockname()[1]}/ (stop with Ctrl+C)")
        with suppress(KeyboardInterrupt):  # The way to stop it, with nothing left to finish.
            uvicorn.Server(uvicorn.Config(viewer, log_level="warning", server_header=False)).run([listener])

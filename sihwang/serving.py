"""What the web viewer and the MCP server share: where they may listen, and when that needs a token."""

from schemas.errors import UsageError

LOOPBACK = ("127.0.0.1", "localhost", "::1")
LEAST_TOKEN_LENGTH = 16


def in_url(host: str) -> str:
    return f"[{host}]" if ":" in host else host


def check_token(host: str, token: str, given_in: str) -> None:
    """Only loopback can do without a token, and a short one is refused anywhere."""
    if (token or host not in LOOPBACK) and len(token) < LEAST_TOKEN_LENGTH:
        raise UsageError(f"To serve on {host}, put a secret of {LEAST_TOKEN_LENGTH} or more characters in {given_in}.")

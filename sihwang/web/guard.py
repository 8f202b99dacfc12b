"""Who may ask, and what a browser may do with the answer."""

import hmac
import re
from collections.abc import Awaitable, Callable
from urllib.parse import parse_qs, quote

from fastapi import Request, Response
from fastapi.responses import RedirectResponse

from sihwang.serving import LOOPBACK, in_url
from sihwang.web.rendering import SIGNED_IN, problem, render

COOKIE = "sihwang_web"
COOKIE_SECONDS = 30 * 24 * 3600
MAX_FORM_BYTES = 4096
_LOOPBACK_HOST = re.compile(rf"({'|'.join(re.escape(in_url(host)) for host in LOOPBACK)})(:\d+)?", re.IGNORECASE)
# A browser reads //host and /\host as another site, and drops tabs and line breaks before it looks.
_OWN_ADDRESS = re.compile(r"/(?![/\\])[!-~]*")
HEADERS = {
    # plotly.js styles what it draws inline. No script is inline, and nothing loads from elsewhere.
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self' 'unsafe-inline'; img-src 'self' data:; "
        "form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
    ),
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


def _comes_from_our_page(request: Request) -> bool:
    """A browser sets these headers itself, and no page can. Over plain HTTP off loopback it sends only Origin."""
    if site := request.headers.get("sec-fetch-site"):
        return site == "same-origin"
    host = request.headers.get("host")
    return request.headers.get("origin") in (f"http://{host}", f"https://{host}")


def _same(given: str, secret: str) -> bool:
    return hmac.compare_digest(given.encode(errors="replace"), secret.encode(errors="replace"))


def _own_address(given: str) -> str:
    return given if _OWN_ADDRESS.fullmatch(given) else "/"


def _asked_for(request: Request) -> str:
    """Where to go after signing in. A form is never sent again for the user."""
    if request.method != "GET":
        return "/"
    query = quote(request.scope["query_string"], safe="%&=+")
    return _own_address(quote(request.scope["path"]) + f"?{query}" * bool(query))


class Guard:
    """Without a token only loopback names are served, so that no other site can point its own name at us."""

    def __init__(self, token: str) -> None:
        self._token = token
        self._pass = hmac.new(token.encode(errors="replace"), COOKIE.encode(), "sha256").hexdigest()

    async def _sign_in(self, request: Request) -> Response:
        length = request.headers.get("content-length", "")
        if not length.isdecimal() or len(length) > 9 or int(length) > MAX_FORM_BYTES:
            return problem(413, "요청이 너무 큽니다.")
        form = parse_qs((await request.body()).decode(errors="replace"))
        given, back_to = form.get("token", [""])[0], _own_address(form.get("next", [""])[0])
        if not _same(given.strip(), self._token):
            return render("sign_in", status=401, wrong=True, back_to=back_to)
        response = RedirectResponse(back_to, 303)
        secure = request.url.scheme == "https"
        response.set_cookie(COOKIE, self._pass, COOKIE_SECONDS, httponly=True, samesite="lax", secure=secure)
        return response

    async def _own_answer(self, request: Request) -> Response | None:
        """None lets the request through."""
        path = request.scope["path"]
        if not self._token and not _LOOPBACK_HOST.fullmatch(request.headers.get("host", "")):
            refusal = "127.0.0.1이나 localhost로 여세요. 다른 이름으로 열려면 --token이 필요합니다."
            return Response(refusal, 400, media_type="text/plain")
        if request.method not in ("GET", "HEAD") and not _comes_from_our_page(request):
            return problem(403, "이 뷰어의 화면에서 보낸 요청만 받습니다.")
        if not self._token or path.startswith("/static/"):
            return None
        if (request.method, path) == ("POST", "/sign-in"):
            return await self._sign_in(request)
        if (request.method, path) == ("POST", "/sign-out"):
            response = RedirectResponse("/", 303)
            response.delete_cookie(COOKIE)
            return response
        if path == "/sign-in":
            return RedirectResponse("/", 303)
        SIGNED_IN.set(_same(request.cookies.get(COOKIE, ""), self._pass))
        if SIGNED_IN.get() or _same(request.headers.get("authorization", ""), f"Bearer {self._token}"):
            return None
        return render("sign_in", status=401, wrong=False, back_to=_asked_for(request))

    async def __call__(self, request: Request, answer: Callable[[Request], Awaitable[Response]]) -> Response:
        response = await self._own_answer(request) or await answer(request)
        response.headers.update(HEADERS)
        # After signing out, the back button must not show the holdings.
        response.headers.setdefault("Cache-Control", "no-store" if SIGNED_IN.get() else "private, no-cache")
        return response

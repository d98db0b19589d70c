"""Who may talk to a server, and the app that both servers start from."""

import secrets
from collections.abc import Sequence
from dataclasses import dataclass
from ipaddress import ip_address
from typing import Any

from fastapi import FastAPI, HTTPException, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse, RedirectResponse, Response
from pydantic import ValidationError
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from zslearn import __version__
from zslearn.core.errors import InputError

MAX_BODY_BYTES = 32 * 2**20

_TOO_LARGE = f"A request may hold up to {MAX_BODY_BYTES >> 20} MB. Split it."
_SAFETY_HEADERS = {
    b"cache-control": b"no-store",
    b"x-content-type-options": b"nosniff",
    b"referrer-policy": b"same-origin",
    b"cross-origin-resource-policy": b"same-origin",
    b"content-security-policy": (
        b"default-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
    ),
}


@dataclass(frozen=True)
class Access:
    """`host` is the address to listen on, and `names` are others by which clients may call it."""

    host: str = "127.0.0.1"
    token: str | None = None
    names: Sequence[str] = ()

    def __post_init__(self) -> None:
        if not self.token and not _is_loopback(self.host):
            raise InputError(
                f"Other machines can reach {self.host!r}, so listening there needs a token. "
                "Set ZSLEARN_TOKEN to a long secret, or give --token."
            )

    def is_own_name(self, name: str) -> bool:
        """Another site can point its own name at this address, but cannot borrow a bare address."""
        if _is_loopback(name) or name in map(str.lower, (self.host, *self.names)):
            return True
        return not _is_loopback(self.host) and _as_address(name) is not None

    def accepts(self, token: str | None) -> bool:
        return not self.token or secrets.compare_digest((token or "").encode(), self.token.encode())


def guarded_app(access: Access, **options: Any) -> FastAPI:
    """An app behind `Guard`, which answers bad input with status 422 and a message."""
    app = FastAPI(
        version=__version__,
        docs_url=None,  # both viewers load scripts from other sites
        redoc_url=None,
        telemetry={"tracing": False, "metrics": False, "logs": False},
        **options,
    )
    app.add_middleware(Guard, access=access)
    for error in (InputError, ValidationError, RequestValidationError):
        app.add_exception_handler(error, _explain)
    return app


class Guard:
    """Refuses a request before any route sees it, and gives every answer the safety headers."""

    def __init__(self, app: ASGIApp, access: Access) -> None:
        self._app, self._access = app, access

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            return await self._app(scope, receive, send)
        received = 0

        async def receive_within_limit() -> Message:
            nonlocal received
            message = await receive()
            if (received := received + len(message.get("body", b""))) > MAX_BODY_BYTES:
                raise HTTPException(413, _TOO_LARGE)
            return message

        async def send_safely(message: Message) -> None:
            if message["type"] == "http.response.start":
                message["headers"] = list((_SAFETY_HEADERS | dict(message["headers"])).items())
            await send(message)

        responder = self._instead(Request(scope)) or self._app
        return await responder(scope, receive_within_limit, send_safely)

    def _instead(self, request: Request) -> Response | None:
        headers = request.headers
        host = headers.get("host", "").lower()
        name = host[1:].partition("]")[0] if host.startswith("[") else host.partition(":")[0]
        if not name or not self._access.is_own_name(name):
            return _refusal(403, "This server does not go by that name. --allow-host adds one.")
        own_origins = (None, f"http://{host}", f"https://{host}")
        is_own_site = headers.get("sec-fetch-site") in (None, "none", "same-origin")
        if headers.get("origin") not in own_origins or not is_own_site:
            return _refusal(403, "Requests from other sites are refused. Type the address instead.")
        if self._access.token and (response := self._authenticate(request, host)):
            return response
        if int(headers.get("content-length", 0)) > MAX_BODY_BYTES:
            return _refusal(413, _TOO_LARGE)
        return None

    def _authenticate(self, request: Request, host: str) -> Response | None:
        """A browser brings the token once in the address, and from then on in a cookie."""
        cookie = "zslearn-" + "".join(filter(str.isalnum, host))  # cookies take no notice of ports
        if request.scope["path"] == "/" and self._access.accepts(request.query_params.get("token")):
            response = RedirectResponse("/", 303)
            response.set_cookie(cookie, request.query_params["token"], httponly=True, samesite="strict")
            return response
        scheme, _, token = request.headers.get("authorization", "").partition(" ")
        if self._access.accepts(token if scheme.lower() == "bearer" else request.cookies.get(cookie)):
            return None
        remedy = "Send the header 'Authorization: Bearer TOKEN', or open /?token=TOKEN in a browser."
        return _refusal(401, f"This server needs its token. {remedy}", {"www-authenticate": "Bearer"})


def _refusal(status: int, message: str, headers: dict[str, str] | None = None) -> Response:
    return JSONResponse({"detail": message}, status, headers)


async def _explain(request: Request, error: Exception) -> Response:
    if isinstance(error, ValidationError | RequestValidationError):
        first = error.errors()[0]
        return _refusal(422, f"{'.'.join(map(str, first['loc'])) or 'The request'}: {first['msg']}.")
    return _refusal(422, str(error))


def _as_address(name: str) -> Any:
    try:
        return ip_address(name)
    except ValueError:
        return None


def _is_loopback(name: str) -> bool:
    return name == "localhost" or getattr(_as_address(name), "is_loopback", False)

"""The web application, and the server that runs it."""

import gc
import os
import socket
import sys
from collections.abc import Callable

import uvicorn
from fastapi import FastAPI, Request

from truthcast import __version__
from truthcast.errors import InputError
from truthcast.server import api, faults, organiser, pages
from truthcast.server.guard import Guard
from truthcast.server.service import Service

DESCRIPTION = (
    "Send `Authorization: Bearer TOKEN`. A write is answered only once it is durable. Give it a random "
    "`Idempotency-Key` header, and sending it again returns the first answer and records nothing more. "
    "A refusal holds a sentence in `detail`."
)


def create_app(service: Service) -> FastAPI:
    app = FastAPI(
        title="truthcast",
        version=__version__,
        description=DESCRIPTION,
        docs_url=None,  # the stock page runs another host's script; `pages` has one that runs none
        redoc_url=None,
        routes=[*api.router.routes, *pages.router.routes, *organiser.router.routes],
        lifespan=lambda app: service.running(),
        exception_handlers=dict.fromkeys(faults.HANDLED, faults.answer_fault),
    )
    app.state.service = service
    app.add_middleware(Guard)
    app.get("/health")(health)
    return app


async def health(request: Request) -> dict[str, str]:
    """Answers 200 if the database has just accepted a write, and 503 otherwise."""
    service: Service = request.app.state.service
    service.viewer([], api.address_of(request))
    await service.writer.write(None, lambda turn: ())
    return {"status": "ok"}


def listen(host: str, port: int) -> socket.socket:
    try:
        return socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except (OSError, OverflowError) as error:
        raise InputError(f"Cannot listen on {host}, port {port}: {error}. Choose another --host or --port.") from error


def server_for(app: Callable[..., object]) -> uvicorn.Server:
    """It keeps no access log, so nothing that a client puts in an address is written anywhere."""
    config = uvicorn.Config(
        app,
        log_level="warning",
        access_log=False,
        server_header=False,
        ws="none",
        timeout_graceful_shutdown=10,
        forwarded_allow_ips=os.environ.get("FORWARDED_ALLOW_IPS", "127.0.0.1,::1"),  # older uvicorns leave out ::1
    )
    return uvicorn.Server(config)


def run(service: Service, listener: socket.socket) -> None:
    sys.setswitchinterval(0.0005)  # or each step of a commit waits 5 ms whenever a scorekeeper is busy
    gc.freeze()  # or each full collection walks the libraries and every tournament loaded so far
    server_for(create_app(service)).run([listener])

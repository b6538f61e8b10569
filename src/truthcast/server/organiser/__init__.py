"""Every page that only the organiser uses."""

from truthcast.server.organiser.routes import router

__all__ = ["router"]

"""The chat gateway: forwards each request in its own protocol, with memories added, and logs what was said."""

from remembrancer.web.gateway.routes import router

__all__ = ["router"]

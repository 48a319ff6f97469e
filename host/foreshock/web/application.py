"""What the gateway serves."""

from fastapi import FastAPI

from foreshock.archive.serving import router
from foreshock.gateway.stores import Stores


def application(stores: Stores) -> FastAPI:
    app = FastAPI(openapi_url=None)  # Its pages of documentation would load scripts from outside.
    app.include_router(
        router(stores.index, stores.stager, stores.demand, stores.quicklooks, stores.clock)
    )
    return app

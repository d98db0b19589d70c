"""The routes of `zslearn label`. Inputs are named by their ids, never by a path."""

import mimetypes
from pathlib import Path
from typing import Annotated

from fastapi import Body, FastAPI, HTTPException, Query, Request
from fastapi.responses import JSONResponse, Response
from fastapi.staticfiles import StaticFiles
from pydantic import BaseModel

from zslearn.core.types import Json
from zslearn.server.access import Access, guarded_app
from zslearn.server.labelling.learner import Learner
from zslearn.server.labelling.ledger import Ledger
from zslearn.server.labelling.pile import Pile
from zslearn.server.labelling.views import Views

_TILES = 24
_Name = Annotated[str, Body(embed=True)]


class Decision(BaseModel):
    """With neither a label nor a skip, the input is open again."""

    label: str | None = None
    skip: bool = False


class ClassEdit(BaseModel):
    name: str
    description: str = ""
    was: str | None = None


def labelling_app(pile: Pile, ledger: Ledger, learner: Learner, access: Access) -> FastAPI:
    app = guarded_app(access, openapi_url=None)
    views = Views(pile, ledger, learner, set())

    def item_of(key: str) -> str:
        if key not in pile.items:
            raise HTTPException(404, "This input is not in the pile. Load the page again.")
        return pile.items[key]

    def changed() -> Json:
        learner.notify()
        return views.state()

    @app.exception_handler(OSError)
    def unsaved(request: Request, error: OSError) -> Response:
        return JSONResponse({"detail": f"The labels cannot be saved. {error}"}, 507)

    @app.get("/api/state")
    def state() -> Json:
        return views.state()

    @app.get("/api/cards/{key}")
    def card(key: str) -> Json:
        return views.cards([item_of(key)], 1)[0]

    @app.get("/api/guessed")
    def guessed(name: str, without: Annotated[tuple[str, ...], Query()] = ()) -> Json:
        return views.guessed(name, set(map(item_of, without)), _TILES)

    @app.get("/api/labelled")
    def labelled(name: str, start: Annotated[int, Query(ge=0)] = 0) -> Json:
        return views.labelled(name, start, _TILES)

    @app.post("/api/decisions")
    def decide(decisions: dict[str, Decision]) -> Json:
        by_item = {item_of(key): decision for key, decision in decisions.items()}
        before = ledger.entries.labels
        changes = {i: d.label for i, d in by_item.items() if d.label != (before.get(i) or None)}
        if changes:
            ledger.label(changes)
        for item, decision in by_item.items():
            (learner.skipped.add if decision.skip else learner.skipped.discard)(item)
            (views.confirmed.discard if item in changes else views.confirmed.add)(item)
        return changed()

    @app.post("/api/unskip")
    def unskip() -> Json:
        learner.skipped.clear()
        return views.state()

    @app.post("/api/classes")
    def put_class(edit: ClassEdit) -> Json:
        return {"name": ledger.put_class(edit.name, edit.description, edit.was), "state": changed()}

    @app.post("/api/classes/remove")
    def remove_class(name: _Name) -> Json:
        ledger.remove_class(name)
        return changed()

    if pile.kind == "image":

        @app.get("/pictures/{key}")
        def picture(key: str, side: Annotated[int, Query(ge=16, le=1600)] = 1200) -> Response:
            headers = {"cache-control": "private, max-age=600"}
            return Response(pile.picture(item_of(key), side), headers=headers, media_type="image/jpeg")

    mimetypes.add_type("text/javascript", ".js")  # Windows may list it as plain text
    app.mount("/", StaticFiles(directory=Path(__file__).with_name("page"), html=True))
    return app

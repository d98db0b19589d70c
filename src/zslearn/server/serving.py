"""The routes of `zslearn serve`."""

from typing import Any, Literal

from fastapi import FastAPI, HTTPException, Request
from fastapi.responses import JSONResponse, Response
from fastapi.routing import APIRoute
from pydantic import BaseModel, Field

from zslearn.core.errors import InputError
from zslearn.core.types import Json
from zslearn.server.access import Access, guarded_app
from zslearn.server.batching import Batcher, Overloaded
from zslearn.server.live_model import LiveModel
from zslearn.server.questions import MAX_IMAGES, Predictions, Question, Rows, Uploads, answer

MAX_WAITING = 512
_BATCH_INPUTS = 256
_BATCH_THREADS = 2  # small batches use the cores better side by side than in turn

# `predict` reads its own body, which has two formats, so they are described here.
_BODY = {
    "required": True,
    "content": {
        "application/json": {"schema": Rows.model_json_schema()},
        "multipart/form-data": {"schema": Uploads.model_json_schema()},
    },
}


class Health(BaseModel):
    status: Literal["ok"] = "ok"
    model: str = Field(description="The digest of the model that is answering.")
    problem: str | None = Field(description="Why the model file, as it is now, could not be loaded.")


class Facts(BaseModel):
    classes: list[str | int]
    inputs: list[Literal["texts", "images", "vectors"]]
    width: int = Field(description="The length of a vector.")
    columns: list[str] | None = Field(description="The names of a vector's numbers, in order.")
    encoder: str | None


class Problem(BaseModel):
    detail: str


class _DirectRoute(APIRoute):
    """Hands the request straight to its function, which spares a sixth of the time that HTTP takes."""

    def get_route_handler(self) -> Any:
        return self.endpoint


def serving_app(model: LiveModel, access: Access) -> FastAPI:
    app = guarded_app(access, title="zslearn", summary="Classifies texts, images and vectors.")
    batcher: Batcher[Question, list[Json]] = Batcher(
        lambda questions: answer(model.current().predictor, questions),
        _BATCH_INPUTS,
        MAX_WAITING,
        _BATCH_THREADS,
    )

    async def predict(request: Request) -> Response:
        """Classify texts, vectors or uploaded images. The answers come in the same order."""
        if request.scope["query_string"]:
            raise InputError("Give the options in the request's body, not in its address.")
        if request.headers.get("content-type", "").startswith("multipart/"):
            body: Rows | Uploads = await _uploads(request)
        else:
            body = Rows.model_validate_json(await request.body())
        try:
            return JSONResponse({"predictions": await batcher(Question.of(body))})
        except Overloaded:
            message = f"{MAX_WAITING} requests are waiting already. Try again shortly."
            raise HTTPException(503, message, {"retry-after": "1"}) from None

    app.router.add_api_route(
        "/predict",
        predict,
        methods=["POST"],
        response_model=Predictions,
        responses={"4XX": {"model": Problem}, 503: {"model": Problem}},
        openapi_extra={"requestBody": _BODY},
        route_class_override=_DirectRoute,
    )

    @app.get("/health")
    def health() -> Health:
        """Say that the server answers, and with which model."""
        loaded = model.current()
        return Health(model=loaded.digest, problem=loaded.problem)

    @app.get("/")
    def describe() -> Facts:
        """List the model's classes, and the inputs that it takes."""
        predictor = model.current().predictor
        encoder = predictor.encoder
        return Facts.model_validate(
            {
                "classes": predictor.classes_.tolist(),
                "inputs": [f"{encoder.kind}s", "vectors"] if encoder else ["vectors"],
                "width": predictor.head.width,
                "columns": predictor.columns,
                "encoder": encoder and str(encoder),
            }
        )

    return app


async def _uploads(request: Request) -> Uploads:
    """Every file is an image, whatever its field is called."""
    async with request.form(max_files=MAX_IMAGES) as form:
        parts = form.multi_items()
        fields: dict[str, Any] = {name: value for name, value in parts if isinstance(value, str)}
        images = [await value.read() for _, value in parts if not isinstance(value, str)]
    if not images or "images" in fields:
        raise InputError("Upload each image as a file: with curl, -F images=@photo.jpg.")
    if "among" in fields and form.getlist("among") not in (["all"], ["seen"], ["unseen"]):
        fields["among"] = form.getlist("among")
    return Uploads.model_validate(fields | {"images": images})

"""What `POST /predict` takes and gives, and how a batch of such questions is answered."""

import tempfile
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Annotated, Any, Literal

import numpy as np
from pydantic import BaseModel, ConfigDict, Field

from zslearn.core.dataset import Examples
from zslearn.core.errors import InputError
from zslearn.core.types import Json
from zslearn.encoders.encode import encode_images, encode_texts
from zslearn.model.calibration import NONE_OF_THESE
from zslearn.model.multi_label import MultiLabelPredictor
from zslearn.model.predictor import Predictor

MAX_ROWS, MAX_IMAGES, MAX_CHARACTERS, MAX_TOP = 1000, 64, 100_000, 100
_DIGITS = 6


class Options(BaseModel):
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)

    top: int = Field(1, ge=1, le=MAX_TOP, description="How many answers to give for each input.")
    among: Literal["all", "seen", "unseen"] | tuple[str | int, ...] = Field(
        "all", description="The candidates: a list of class names, or one of these words."
    )
    reject: float | None = Field(
        None,
        gt=0,
        lt=1,
        description=f'Answer "{NONE_OF_THESE}" where no class fits, wrongly so for about this share.',
    )


class Rows(Options):
    """Give either texts or vectors."""

    texts: list[Annotated[str, Field(max_length=MAX_CHARACTERS)]] | None = Field(
        None, max_length=MAX_ROWS, fail_fast=True
    )
    vectors: list[Annotated[list[float], Field(fail_fast=True)]] | None = Field(
        None, max_length=MAX_ROWS, fail_fast=True
    )


class Uploads(Options):
    images: list[Annotated[bytes, Field(json_schema_extra={"format": "binary"})]] = Field(
        max_length=MAX_IMAGES
    )


class Candidate(BaseModel):
    label: str | int
    probability: float


class _Answer(BaseModel):
    top: list[Candidate] = Field([], description="With `top` above 1: the best classes, in order.")
    problem: str | None = Field(None, description="Why the input is unreadable, and its answer null.")


class Prediction(_Answer):
    label: str | int | None
    probability: float | None = Field(description=f'Null where the label is "{NONE_OF_THESE}".')
    closest: Candidate | None = Field(None, description="For a rejected input: the best class.")


class Labels(_Answer):
    """A multi-label model's answer: the labels that apply, the likeliest first."""

    labels: list[str | int] | None
    probabilities: list[float] | None


class Predictions(BaseModel):
    predictions: list[Prediction] | list[Labels]


@dataclass(frozen=True)
class Question:
    """`items` are texts, vectors or the bytes of image files."""

    kind: Literal["text", "vector", "image"]
    items: list[Any]
    options: Options

    @classmethod
    def of(cls, body: Rows | Uploads) -> "Question":
        if isinstance(body, Uploads):
            return cls("image", body.images, body)
        if body.texts is not None and body.vectors is None:
            return cls("text", body.texts, body)
        if body.vectors is not None and body.texts is None:
            return cls("vector", body.vectors, body)
        raise InputError('Send either {"texts": [...]} or {"vectors": [...]}, or upload images.')

    def __len__(self) -> int:
        return len(self.items)


def answer(predictor: Predictor, questions: list[Question]) -> list[list[Json]]:
    """Inputs of one kind are encoded together, and those with the same options scored together."""
    answers: dict[int, list[Json]] = {}
    for alike in _groups(questions, lambda question: question.kind):
        examples = _encoded(predictor, alike[0].kind, [item for q in alike for item in q.items])
        rows = dict(_shared_out(alike, range(len(examples))))
        for same in _groups(alike, lambda q: (q.options.top, q.options.among, q.options.reject)):
            chosen = examples.take(np.array([row for q in same for row in rows[id(q)]], np.intp))
            answers.update(_shared_out(same, _predictions(predictor, chosen, same[0].options)))
    return [answers[id(question)] for question in questions]


def _groups(questions: list[Question], key: Callable[[Question], Hashable]) -> list[list[Question]]:
    groups = defaultdict(list)
    for question in questions:
        groups[key(question)].append(question)
    return list(groups.values())


def _shared_out(questions: list[Question], values: Iterable[Any]) -> Iterator[tuple[int, list[Any]]]:
    """Each question's `id` with its run of the values."""
    rest = iter(values)
    return ((id(question), list(islice(rest, len(question)))) for question in questions)


def _encoded(predictor: Predictor, kind: str, items: list[Any]) -> Examples:
    encoder, width = predictor.encoder, predictor.head.width
    if kind == "vector":
        if odd := [len(vector) for vector in items if len(vector) != width]:
            raise InputError(f"A vector has {odd[0]} numbers, but this model takes {width}.")
        return Examples(np.array(items).reshape(-1, width))
    if not encoder or encoder.kind != kind:
        readable = f"{encoder.kind}s or vectors" if encoder else "vectors"
        raise InputError(f"This model takes {readable}, not {kind}s.")
    if kind == "text":
        return encode_texts(items, encoder, cache=False)
    # As files, they are decoded exactly as `zslearn predict` would decode them.
    with tempfile.TemporaryDirectory() as folder:
        files = [Path(folder, f"number {number}") for number in range(1, len(items) + 1)]
        for file, content in zip(files, items, strict=True):
            file.write_bytes(content)
        try:
            return encode_images(files, encoder, cache=False)
        except InputError as error:
            raise InputError(str(error).replace(str(Path(folder, "n")), "n")) from None


def _predictions(predictor: Predictor, examples: Examples, options: Options) -> list[Json]:
    X, among = examples.X, options.among
    labels, probabilities = predictor.predict_top(X, options.top, among)
    tops = [
        [{"label": name, "probability": round(p, _DIGITS)} for name, p in zip(*row, strict=True)]
        for row in zip(labels.tolist(), probabilities.tolist(), strict=True)
    ]
    if isinstance(predictor, MultiLabelPredictor):
        predictor.predict(X[:0], reject=options.reject)  # says why it cannot reject
        answers: list[Json] = [
            {"labels": list(own), "probabilities": [round(p, _DIGITS) for p in own.values()]}
            for own in predictor.predict_labels(X, among)
        ]
    else:
        answers = [dict(top[0]) for top in tops]
    for row in np.flatnonzero(predictor.rejects(X, options.reject)).tolist() if options.reject else ():
        answers[row] = {"label": NONE_OF_THESE, "probability": None, "closest": answers[row]}
    for own, top in zip(answers, tops, strict=True) if options.top > 1 else ():
        own["top"] = top
    for row, problem in enumerate(() if examples.unreadable is None else examples.unreadable):
        if problem:
            blank = (
                ("labels", "probabilities") if "labels" in answers[row] else ("label", "probability")
            )
            answers[row] = dict.fromkeys(blank) | {"problem": problem}
    return answers

"""Time every feature through the library, the command line and HTTP, at a small size and a large one.

python benchmarks/every_feature.py [--only FEATURE]... [--size small|large] [--no-texts] [--method M]

The large size has ten times the rows and classes of CUB, and 10,000 texts of 200 classes. A command's
time is that of a whole process, and its memory is that process's peak. Only `embed`, `new-text` and
`finetune` wait for the encoder: elsewhere the cache holds the texts, so that it hides nothing else.
"""

import argparse
import copy
import csv
import json
import os
import re
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
import warnings
from contextlib import chdir, closing, contextmanager
from functools import cached_property, partial
from http.client import HTTPConnection
from itertools import count, product
from pathlib import Path
from typing import NamedTuple
from unittest import mock
from urllib.parse import quote

import numpy as np

import zslearn as zs


class Size(NamedTuple):
    classes: int
    rows: int
    text_classes: int
    texts: int


SIZES = {"small": Size(60, 1_200, 10, 200), "large": Size(2_000, 120_000, 200, 10_000)}
WIDTH, ATTRIBUTES, SHOTS, REQUESTS = 640, 90, 5, 7
THINGS = (
    "card parcel refund invoice password booking transfer subscription phone router "
    "ticket voucher contract laptop meter licence printer policy passport loan"
)
TROUBLES = "missing late broken cancelled blocked expired stolen duplicated overpriced wrong"
FILLERS = (
    "hello please help today again since Monday why sorry urgent thanks order account really still"
)
# A child inherits its parent's peak memory, so a small launcher stands between them.
LAUNCHER = """
import resource, subprocess, sys
done = subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True)
usage = resource.getrusage(resource.RUSAGE_CHILDREN)
print(usage.ru_maxrss, usage.ru_utime + usage.ru_stime)
sys.exit(done.stderr if done.returncode else 0)
"""
ZSLEARN = [sys.executable, "-m", "zslearn"]


def write_csv(name, header, *columns):
    with Path(name).open("w", newline="") as file:
        csv.writer(file).writerows([header, *zip(*columns, strict=True)])
    return name


def saved(model, name):
    model.save(name)
    return name


class Vectors:
    """Made-up rows of classes with attributes. Files are written, and models fitted, on first use."""

    def __init__(self, size, method):
        rng, self.method = np.random.default_rng(0), method
        names = np.array([f"class {i}" for i in range(size.classes)])
        descriptions = rng.random((size.classes, ATTRIBUTES)).round(2)
        means = descriptions @ rng.normal(size=(ATTRIBUTES, WIDTH))
        means = (means + 2 * rng.normal(size=means.shape)).astype(np.float32)
        header = ["class", *(f"attribute {j}" for j in range(ATTRIBUTES))]
        write_csv("classes.csv", header, names, *descriptions.T)
        write_csv("more.csv", header, ["new class"], *rng.random((ATTRIBUTES, 1)).round(2))
        for part, first, last, share in (
            ("train", 0, 0.7, 0.6),
            ("next", 0.7, 0.8, 0.1),
            ("test", 0, 1, 0.3),
        ):
            y = rng.integers(
                round(first * len(names)), round(last * len(names)), round(share * size.rows)
            )
            X = means[y] + 14 * rng.standard_normal((len(y), WIDTH), np.float32)
            np.savez(f"{part}.npz", X=X, y=names[y])
        self.few = X[: max(size.rows // 120, 1)]
        np.save("few.npy", self.few)
        self.data = zs.read_dataset("train.npz", "classes.csv", test="test.npz")
        self.wrong, self.one = self.data.train.take(np.arange(len(self.few))), self.data.test.take([0])
        zs.write_examples(self.wrong, "wrong.npz")
        zs.write_examples(self.one, "one.npz")

    def unfitted(self):
        return zs.create(self.method, self.data.classes, random_state=0)

    @cached_property
    def _fitted(self):
        return self.unfitted().fit(self.data.train)

    @property
    def model(self):
        return copy.copy(self._fitted)

    @cached_property
    def file(self):
        return saved(self.model, "model.zsl")

    @cached_property
    def result(self):
        return zs.evaluate(self.unfitted(), self.data, seeds=1)


class Texts:
    """Made-up complaints, each about a thing and a trouble. A fifth of the classes have no examples."""

    def __init__(self, size):
        self._rng, self._numbers = np.random.default_rng(0), count()
        pairs = self._rng.permutation(list(product(TROUBLES.split(), THINGS.split())))
        self.names = [" ".join(pair) for pair in pairs[: size.text_classes]]
        self.y = self.names[: len(self.names) * 4 // 5] * SHOTS
        self.train, self.pile = self.new(self.y), self.new(self._rng.choice(self.names, size.texts))
        self.tagged = self.pile[: size.texts // 2]
        self.tags = sorted({word for name in self.names for word in name.split()})
        self.tag_lists = [[word for word in text.split() if word in self.tags] for text in self.tagged]
        write_csv("names.csv", ["class"], self.names)
        write_csv("examples.csv", ["text", "label"], self.train, self.y)
        write_csv("pile.csv", ["text"], self.pile)
        write_csv("tags.csv", ["class"], self.tags)
        write_csv("tagged.csv", ["text", "labels"], self.tagged, map(";".join, self.tag_lists))

    def new(self, names):
        fillers = (self._rng.choice(FILLERS.split(), self._rng.integers(3, 12)) for _ in names)
        words = ([*name.split(), *more] for name, more in zip(names, fillers, strict=True))
        return [f"{' '.join(self._rng.permutation(each))} {next(self._numbers)}" for each in words]

    def unfitted(self, **settings):
        return zs.Gaussian(self.names, inputs="texts", random_state=0, **settings)

    @cached_property
    def model(self):
        return self.unfitted().fit(self.train, self.y)

    @cached_property
    def file(self):
        return saved(self.model, "texts.zsl")

    @cached_property
    def tagger(self):
        return zs.MultiLabel(self.tags).fit(self.tagged, self.tag_lists)

    @cached_property
    def tagger_file(self):
        return saved(self.tagger, "tagger.zsl")


class Feature(NamedTuple):
    """`library` prepares, and returns the call to time. So does `http`, given a served model's client.

    In `command`, `{it.file}` and the like come from the same `Vectors` or `Texts`.
    """

    library: object = None
    command: str = ""
    http: object = None


def learn_and_predict(model, more, X):
    return lambda: model.partial_fit(more).predict(X)


DATA = "train.npz --classes classes.csv"
EVALUATE = f"evaluate {DATA} --test test.npz --method {{it.method}} --seeds 1"
ON_VECTORS = {
    "read": Feature(
        lambda it: partial(zs.read_dataset, "train.npz", "classes.csv", test="test.npz"),
        f"check {DATA} --test test.npz",
    ),
    "fit": Feature(
        lambda it: partial(it.unfitted().fit, it.data.train),
        f"fit {DATA} --method {{it.method}} --out out.zsl",
    ),
    "pile": Feature(
        lambda it: partial(zs.Gaussian(it.data.classes).fit, it.data.train, unlabelled=it.data.test.X),
        f"fit {DATA} --unlabelled test.npz --out out.zsl",
    ),
    "save": Feature(lambda it: partial(it.model.save, "library.zsl")),
    "load": Feature(lambda it: partial(zs.load, it.file), "inspect {it.file}"),
    "learn": Feature(
        lambda it: partial(it.model.partial_fit, zs.read_examples("next.npz")),
        "learn {it.file} next.npz --out out.zsl",
    ),
    "one-label": Feature(
        lambda it: learn_and_predict(it.model, it.one, it.few[:1]),
        "learn {it.file} one.npz --out out.zsl",
    ),
    "add-class": Feature(
        lambda it: partial(it.model.with_classes, "more.csv"),
        "learn {it.file} --classes more.csv --out out.zsl",
    ),
    "rename": Feature(
        lambda it: partial(it.model.renamed, {"class 1": "other"}),
        "edit {it.file} --rename class_1=other --out out.zsl",
    ),
    "remove": Feature(
        lambda it: partial(it.model.without_classes, ["class 1"]),
        "edit {it.file} --remove class_1 --out out.zsl",
    ),
    "forget": Feature(
        lambda it: partial(it.model.forget, it.wrong), "edit {it.file} --forget wrong.npz --out out.zsl"
    ),
    "sample": Feature(lambda it: partial(it.model.sample, 20)),
    "predict": Feature(
        lambda it: partial(it.model.predict, it.data.test), "predict {it.file} test.npz"
    ),
    "predict-few": Feature(
        lambda it: partial(it.model.predict, it.few),
        "predict {it.file} few.npy",
        lambda it, ask: partial(ask, "/predict", json.dumps({"vectors": it.few.round(4).tolist()})),
    ),
    "top-5-reject": Feature(
        lambda it: partial(it.model.predict_top, it.data.test),
        "predict {it.file} test.npz --top 5 --reject 0.05",
    ),
    **{
        f"to-{suffix}": Feature(command=f"predict {{it.file}} test.npz --top 5 --out answers.{suffix}")
        for suffix in ("jsonl", "parquet", "xlsx")
    },
    "explain": Feature(
        lambda it: partial(zs.explain, it.model, it.few), "predict {it.file} few.npy --explain"
    ),
    "suggest": Feature(
        lambda it: partial(it.model.suggest, it.data.test), "suggest {it.file} test.npz"
    ),
    "suspects": Feature(
        lambda it: partial(it.model.suspects, it.data.train), "suspects {it.file} train.npz"
    ),
    "score": Feature(
        lambda it: partial(zs.measure, it.model, it.data.test),
        "score {it.file} test.npz --report score.html",
    ),
    "evaluate": Feature(lambda it: partial(zs.evaluate, it.unfitted(), it.data, seeds=1), EVALUATE),
    "report": Feature(
        lambda it: partial(zs.write_report, it.result, "r.html"), f"{EVALUATE} --report r.html"
    ),
    "export-onnx": Feature(
        lambda it: partial(zs.export_onnx, it.model, "library.onnx"), "export {it.file} --out out.onnx"
    ),
    "export-data": Feature(
        lambda it: partial(zs.write_xlsa17, it.data, "library"),
        f"export {DATA} --test test.npz --out out",
    ),
}
NAMES = "--classes names.csv"
ON_TEXTS = {
    "embed": Feature(
        lambda it: partial(zs.encode_texts, it.pile, views=True, cache=False),
        "embed pile.csv --out pile.npz",
    ),
    "new-text": Feature(
        lambda it: partial(it.model.predict, it.new(it.names[:1])),
        "predict {it.file} --text it_never_came",
        lambda it, ask: lambda: ask("/predict", json.dumps({"texts": it.new(it.names[:1])})),
    ),
    "names": Feature(lambda it: it.unfitted().fit, f"fit {NAMES} --inputs texts --out out.zsl"),
    "fit-texts": Feature(
        lambda it: partial(it.unfitted().fit, it.train, it.y), f"fit examples.csv {NAMES} --out out.zsl"
    ),
    "classify": Feature(
        lambda it: lambda: it.unfitted().fit(unlabelled=it.pile).predict(it.pile),
        f"classify pile.csv {NAMES}",
    ),
    "predict-texts": Feature(
        lambda it: partial(it.model.predict, it.pile),
        "predict {it.file} pile.csv --keep-columns",
    ),
    "suggest-texts": Feature(
        lambda it: partial(it.model.suggest, it.pile), "suggest {it.file} pile.csv"
    ),
    "multi-label": Feature(
        lambda it: partial(zs.MultiLabel(it.tags).fit, it.tagged, it.tag_lists),
        "fit tagged.csv --classes tags.csv --multi-label --out out.zsl",
    ),
    "predict-tags": Feature(
        lambda it: partial(it.tagger.predict, it.pile), "predict {it.tagger_file} pile.csv"
    ),
    "finetune": Feature(
        lambda it: partial(it.unfitted(finetune=True).fit, it.train, it.y),
        f"fit examples.csv {NAMES} --finetune --out out.zsl",
    ),
}
SERVERS = ("serve", "label")
SMALL_ONLY = {"finetune"}


def seconds(call, clock=time.perf_counter):
    start = clock()
    call()
    return clock() - start


def usual_seconds(call):
    return statistics.median(seconds(call) for _ in range(REQUESTS))


def run(command, cpu_time):
    """Its seconds and its peak megabytes."""
    start = time.perf_counter()
    peak, cpu = subprocess.check_output([sys.executable, "-c", LAUNCHER, *ZSLEARN, *command]).split()
    megabytes = int(peak) / (2**20 if sys.platform == "darwin" else 2**10)
    return float(cpu) if cpu_time else time.perf_counter() - start, megabytes


@contextmanager
def serving(*command):
    """Yields a function that sends the command's server a request, and returns the answer."""

    def ask(path, body=None):
        connection.request("POST" if body else "GET", path, body, {"content-type": "application/json"})
        response = connection.getresponse()
        assert response.status == 200, response.read()
        return json.load(response)

    with subprocess.Popen(
        [*ZSLEARN, *command, "--port", "0"], stdout=subprocess.PIPE, text=True
    ) as server:
        try:
            port = int(re.search(r"127.0.0.1:(\d+)", server.stdout.readline())[1])
            with closing(HTTPConnection("127.0.0.1", port)) as connection:
                yield ask
        finally:
            server.terminate()


def measure(name, feature, it, cpu_time):
    """The cells of one row of the table."""
    library = command = megabytes = http = None
    if feature.library:
        library = seconds(feature.library(it), time.process_time if cpu_time else time.perf_counter)
    if feature.command:
        with mock.patch.dict(os.environ, {"ZSLEARN_CACHE_MB": "0"} if name == "embed" else {}):
            command, megabytes = run(feature.command.format(it=it).split(), cpu_time)
    if feature.http:
        with serving("serve", it.file) as ask:
            http = usual_seconds(feature.http(it, ask))
    return name, library, command, megabytes, http


def serve(it):
    file, start = it.file, time.perf_counter()
    with serving("serve", file) as ask:
        ask("/predict", json.dumps({"texts": it.pile[:1]}))
        yield "serve-start", time.perf_counter() - start
        body = json.dumps({"texts": it.pile[: len(it.pile) // 10], "top": 5})
        yield "serve-texts", usual_seconds(partial(ask, "/predict", body))


def label(it):
    """The page's requests, with the examples as the labels so far."""

    def wait_for(is_ready):
        while not is_ready(state := ask("/api/state")):
            assert not state["problem"], state["problem"]
            time.sleep(0.02)
        return state

    labels, start = shutil.copy("examples.csv", "labels.csv"), time.perf_counter()
    with serving("label", "pile.csv", *NAMES.split(), "--labels", labels, "--no-browser") as ask:
        wait_for(lambda state: state["queue"] and state["queue"][0]["guesses"])
        yield "label-start", time.perf_counter() - start
        state = wait_for(
            lambda state: not (state["waiting"] or state["learning"] or state["reviewing"])
        )
        yield "label-settled", time.perf_counter() - start
        yield "label-state", usual_seconds(partial(ask, "/api/state"))
        yield "label-grid", usual_seconds(partial(ask, f"/api/guessed?name={quote(it.names[0])}"))
        waits = []
        for card in state["queue"][:REQUESTS]:
            name = next(name for name in it.names if set(name.split()) <= set(card["text"].split()))
            saving = seconds(partial(ask, "/api/decisions", json.dumps({card["id"]: {"label": name}})))
            waits.append((saving, saving + seconds(partial(wait_for, lambda now: not now["learning"]))))
        yield from zip(("label-save", "label-guesses"), np.median(waits, axis=0), strict=True)


def rows(size, wanted, method, cpu_time):
    if chosen := [name for name in ON_VECTORS if name in wanted]:
        vectors = Vectors(size, method)
        yield from (measure(name, ON_VECTORS[name], vectors, cpu_time) for name in chosen)
    if wanted - ON_VECTORS.keys():
        texts = Texts(size)
        texts.unfitted().fit(unlabelled=texts.train)  # loads the encoder
        zs.encode_texts(texts.pile, views=True), zs.MultiLabel(texts.tags, inputs="texts").fit()
        yield from (measure(n, ON_TEXTS[n], texts, cpu_time) for n in ON_TEXTS if n in wanted)
        for server in (server for server in (serve, label) if server.__name__ in wanted):
            yield from ((name, None, None, None, wait) for name, wait in server(texts))


def main(arguments=None):
    features = [*ON_VECTORS, *ON_TEXTS, *SERVERS]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", action="extend", nargs="+", choices=features, metavar="FEATURE")
    parser.add_argument("--size", choices=SIZES)
    parser.add_argument("--method", default="gaussian", help="a generative method, for the vectors")
    parser.add_argument("--no-texts", action="store_true", help="skip what needs the text encoder")
    parser.add_argument("--cpu-time", action="store_true", help="for one thread on a busy machine")
    parser.epilog = f"The features are {', '.join(features)}."
    options = parser.parse_args(arguments)
    wanted = set(options.only or (ON_VECTORS if options.no_texts else features))
    print("| Feature | Size | Library s | Command s | Command MB | HTTP s |\n|---|---|--:|--:|--:|--:|")
    for size in [options.size] if options.size else SIZES:
        own = wanted if size == "small" else wanted - SMALL_ONLY
        with tempfile.TemporaryDirectory() as folder, chdir(folder):
            cache = {"ZSLEARN_CACHE": os.environ.get("ZSLEARN_CACHE") or str(Path(folder, "cache"))}
            with mock.patch.dict(os.environ, cache):
                for name, *cells in rows(SIZES[size], own, options.method, options.cpu_time):
                    shown = ("" if c is None else f"{c:.0f}" if c >= 10 else f"{c:.2g}" for c in cells)
                    print(f"| {name} | {size} | {' | '.join(shown)} |", flush=True)


if __name__ == "__main__":
    warnings.simplefilter("ignore", zs.ZslearnWarning)
    for public_name in zs.__all__:
        getattr(zs, public_name)  # imports are not the library calls' cost
    main()

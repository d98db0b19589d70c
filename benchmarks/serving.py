"""`zslearn serve` with 16 clients that each send one text at a time, against one bulk `predict`.

python benchmarks/serving.py [--texts 4000] [--encoder NAME]

Every text is new, so no cache helps. The clients run on the same machine, and take part of its time.
"""

import argparse
import asyncio
import json
import os
import re
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

import zslearn as zs

CLIENTS, ROUNDS = 16, 3
OPENINGS = ["hello,", "can you tell me why", "I just noticed that", "please help,", "since Monday"]
THINGS = ["card", "parcel", "refund", "invoice", "password", "booking", "transfer", "subscription"]
TROUBLES = ["never arrived", "was charged twice", "has stopped working", "shows the wrong name"]


def new_texts(count, rng):
    parts = [rng.choice(words, count) for words in (OPENINGS, THINGS, TROUBLES)]
    numbers = rng.choice(10**6, count, replace=False)
    return [f"{a} my {b} {c}, order {n}" for a, b, c, n in zip(*parts, numbers, strict=True)], parts[1]


async def client(port, texts, waits):
    """HTTP by hand: a client library would cost more processor time than the server does."""
    reader, writer = await asyncio.open_connection("127.0.0.1", port)
    for text in texts:
        body, start = json.dumps({"texts": [text]}).encode(), time.perf_counter()
        writer.write(b"POST /predict HTTP/1.1\r\nhost: localhost\r\ncontent-type: application/json\r\n")
        writer.write(b"content-length: %d\r\n\r\n%s" % (len(body), body))
        head = await reader.readuntil(b"\r\n\r\n")
        answer = await reader.readexactly(int(re.search(rb"content-length: (\d+)", head)[1]))
        assert len(json.loads(answer)["predictions"]) == 1
        waits.append(time.perf_counter() - start)
    writer.close()


async def served(port, texts, waits):
    rest = iter(texts)
    await asyncio.gather(*(client(port, rest, waits) for _ in range(CLIENTS)))


def main(folder, count, encoder):
    os.environ["ZSLEARN_CACHE"] = os.environ.get("ZSLEARN_CACHE") or str(folder / "cache")
    rng, path = np.random.default_rng(), folder / "model.zsl"
    zs.Gaussian(THINGS, encoder=encoder).fit(*new_texts(80, rng)).save(path)
    predictor, waits = zs.load_predictor(path), []
    command = [sys.executable, "-m", "zslearn", "serve", path, "--port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            port = int(re.search(r"127.0.0.1:(\d+)", server.stdout.readline())[1])
            ways = [predictor.predict, lambda texts: asyncio.run(served(port, texts, waits))]
            rates = np.zeros((ROUNDS, 2))
            for turn, way in np.ndindex(rates.shape):
                texts, start = new_texts(count, rng)[0], time.perf_counter()
                ways[way](texts)
                rates[turn, way] = count / (time.perf_counter() - start)
        finally:
            server.terminate()
    bulk, serving = rates.max(axis=0)  # the rounds least disturbed by other programs
    print(
        f"bulk {bulk:,.0f} texts/s, serve {serving:,.0f} texts/s ({serving / bulk:.2f}x), "
        f"median wait {1000 * statistics.median(waits):.0f} ms"
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--texts", type=int, default=4000, help="texts a round")
    parser.add_argument("--encoder")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch), arguments.texts, arguments.encoder)

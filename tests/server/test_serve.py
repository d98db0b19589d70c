"""`zslearn serve`, over real connections. The library's own answers are the oracle."""

import itertools
import json
import shutil
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from command_line import zslearn
from servers import eventually, running
from synthetic import make_dataset
from tiny_encoders import encoders, save_photo  # noqa: F401

import zslearn as zs
from zslearn.server import live_model, questions
from zslearn.server.questions import Predictions, Question, Rows

DATA = make_dataset(seen=12, unseen=3)
X = DATA.test.X[::10]
TOPICS = {"<b>card</b>": "my card never arrived", "=bill": "pay a bill", "wifi é": "fix the wifi"}


@pytest.fixture(scope="module")
def model():
    return zs.Gaussian(DATA.classes, random_state=0).fit(DATA.train)


@pytest.fixture(scope="module")
def client(model, tmp_path_factory):
    model.save(path := tmp_path_factory.mktemp("served") / "model.zsl")
    with running("serve", path) as client:
        yield client


@pytest.fixture
def text_model(encoders, tmp_path):  # noqa: F811
    texts, labels = zip(
        *((f"{t} {n}", name) for name, t in TOPICS.items() for n in range(4)), strict=True
    )
    fitted = zs.GDA(TOPICS, encoder=encoders["text"]).fit(list(texts), labels)
    fitted.save(tmp_path / "texts.zsl")
    return fitted


def predictions(client, **body):
    response = client.post("/predict", json=body)
    assert response.status_code == 200, response.text
    Predictions.model_validate(response.json())
    return response.json()["predictions"]


def column(answers, key="label"):
    return [answer[key] for answer in answers]


@pytest.mark.parametrize("among", ["all", "unseen", ["class 001", "Class_013", "class 007"]])
def test_vectors_get_the_librarys_answers(client, model, among):
    labels, probabilities = model.predict_top(X, 3, among)
    plain = predictions(client, vectors=X.tolist(), among=among)
    assert column(plain) == labels[:, 0].tolist() and plain[0].keys() == {"label", "probability"}
    tops = column(predictions(client, vectors=X.tolist(), among=among, top=3), "top")
    assert [column(top) for top in tops] == labels.tolist()
    np.testing.assert_allclose([column(top, "probability") for top in tops], probabilities, atol=1e-4)


def test_rejection_keeps_the_closest_class(client, model):
    answers = predictions(client, vectors=X.tolist(), reject=0.5)
    assert column(answers) == model.predict(X, reject=0.5).tolist()
    assert [a.get("closest", a)["label"] for a in answers] == model.predict(X).tolist()
    assert {a["probability"] is None for a in answers} == {True, False}


@pytest.mark.parametrize("count", [0, 1])
def test_the_small_end(client, count):
    assert len(predictions(client, vectors=X[:count].tolist(), top=100, reject=0.1)) == count


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        ("", "JSON"),
        ("[" * 5000, "JSON"),
        ("{}", "either"),
        ('{"texts": ["a"], "vectors": []}', "either"),
        ('{"text": "a"}', "text: Extra"),
        ('{"texts": [1]}', "texts.0"),
        ('{"texts": ["/a/photo.jpg"]}', "takes vectors, not texts"),
        ('{"vectors": [[1, 2]]}', "2 numbers, but this model takes 20"),
        ('{"vectors": [[NaN]]}', "finite"),
        (json.dumps({"vectors": [[1e300] * 20]}), "finite"),
        ('{"vectors": [], "top": 0}', "top"),
        ('{"vectors": [], "reject": 1}', "reject"),
        ('{"vectors": [], "among": ["clas 001"]}', "did you mean 'class 001'"),
        (json.dumps({"texts": [""] * 1001}), "at most 1000"),
        (json.dumps({"texts": ["a" * 100_001]}), "at most 100000"),
    ],
    ids=lambda value: value[:30],
)
def test_a_bad_request_is_told_its_cause(client, body, cause):
    response = client.post("/predict", content=body)
    assert response.status_code == 422 and cause in response.json()["detail"]


def test_options_in_the_address_are_not_silently_ignored(client):
    assert client.post("/predict?top=3", json={"vectors": []}).status_code == 422


def test_the_server_describes_itself_and_serves_nothing_else(client, model):
    assert client.get("/health").json()["status"] == "ok"
    assert client.get("/").json()["classes"] == model.classes_.tolist()
    body = client.get("/openapi.json").json()["paths"]["/predict"]["post"]["requestBody"]["content"]
    assert {"texts", "vectors", "top"} <= body["application/json"]["schema"]["properties"].keys()
    assert "images" in body["multipart/form-data"]["schema"]["properties"]
    assert {client.get(path).status_code for path in ("/docs", "/redoc", "/model.zsl")} == {404}
    assert client.get("/health", headers={"host": "other.example"}).status_code == 403


def test_the_token_comes_from_the_environment(model, tmp_path, monkeypatch):
    monkeypatch.setenv("ZSLEARN_TOKEN", "sesame")
    model.save(tmp_path / "model.zsl")
    with running("serve", tmp_path / "model.zsl") as client:
        assert client.get("/health").status_code == 401
        assert client.get("/health", headers={"authorization": "Bearer sesame"}).status_code == 200


def test_texts_from_many_clients_each_get_their_own_answer(text_model, tmp_path):
    texts = [f"{text} again {n}" for n in range(16) for text in TOPICS.values()]
    with running("serve", tmp_path / "texts.zsl") as client, ThreadPoolExecutor(16) as clients:
        answers = [a for (a,) in clients.map(lambda text: predictions(client, texts=[text]), texts)]
        kind = client.post("/predict", json={"texts": texts}).headers["content-type"]
    assert column(answers) == text_model.predict(texts).tolist() and set(column(answers)) == set(TOPICS)
    assert kind == "application/json"


def test_an_unreadable_text_gets_no_label_and_no_request_is_kept(text_model, tmp_path, monkeypatch):
    monkeypatch.setenv("ZSLEARN_CACHE", str(tmp_path / "unused"))
    with running("serve", tmp_path / "texts.zsl") as client:
        unreadable, plain = predictions(client, texts=["บัตรของฉันยังไม่มา", "pay a bill"], top=2)
    assert unreadable["label"] is None and unreadable["problem"] and plain["label"] == "=bill"
    assert not list(tmp_path.glob("unused/vectors/*"))


def test_a_moved_encoder_reads_as_it_did(encoders, tmp_path):  # noqa: F811
    folder, texts = shutil.copytree(encoders["text"], tmp_path / "before"), list(TOPICS.values())
    fitted = zs.GDA(encoder=folder).fit(texts, list(TOPICS))
    fitted.save(tmp_path / "model.zsl")
    expected, moved = fitted.predict_proba(texts).max(1), folder.rename(tmp_path / "after")
    with running("serve", tmp_path / "model.zsl", "--encoder", moved) as client:
        answers = predictions(client, texts=texts)
    np.testing.assert_allclose(column(answers, "probability"), expected, atol=1e-3)


def test_a_batch_is_encoded_once_whatever_its_options(text_model, monkeypatch):
    first, second, third = TOPICS.values()
    bodies = [
        Rows(texts=[first, second]),
        Rows(texts=[third], top=2),
        Rows(vectors=[[0.5] * text_model.n_features_in_]),
        Rows(texts=[]),
        Rows(texts=[first], among=("=bill",)),
        Rows(texts=[third]),
    ]
    asked, calls, encode = list(map(Question.of, bodies)), [], questions.encode_texts
    alone = [questions.answer(text_model.predictor_, [question])[0] for question in asked]
    monkeypatch.setattr(questions, "encode_texts", lambda *a, **k: calls.append(a) or encode(*a, **k))
    together = questions.answer(text_model.predictor_, asked)
    assert list(map(column, together)) == list(map(column, alone)) and len(calls) == 1


def test_a_multi_label_model_gives_lists(encoders, tmp_path):  # noqa: F811
    lists = [list(some) for size in (0, 1, 2) for some in itertools.combinations(TOPICS, size)] * 3
    texts = [f"{' '.join(map(TOPICS.get, own))} {n}" for n, own in enumerate(lists)]
    fitted = zs.MultiLabel(list(TOPICS), encoder=encoders["text"]).fit(texts, lists)
    fitted.save(tmp_path / "model.zsl")
    with running("serve", tmp_path / "model.zsl") as client:
        answers = predictions(client, texts=texts)
        assert "no reject" in client.post("/predict", json={"texts": ["a"], "reject": 0.1}).text
    assert column(answers, "labels") == fitted.predict(texts) and any(column(answers, "labels"))
    assert all(len(answer["labels"]) == len(answer["probabilities"]) for answer in answers)


def test_uploaded_images(encoders, tmp_path):  # noqa: F811
    colours = {"red": (220, 30, 30), "green": (30, 220, 30), "blue": (30, 30, 220)}
    files = [save_photo(tmp_path / f"{c}{n}.jpg", colours[c], n) for c in colours for n in range(3)]
    table = zs.ClassTable(colours, list(colours.values()))
    fitted = zs.Gaussian(table, encoder=encoders["image"]).fit(files, np.repeat(list(colours), 3))
    fitted.save(tmp_path / "model.zsl")
    uploads = [("images", (f"../../{file.name}", file.read_bytes())) for file in files]
    with running("serve", tmp_path / "model.zsl") as client:
        answers = client.post("/predict", files=uploads).json()["predictions"]
        assert column(answers) == fitted.predict(files).tolist()
        options = {"top": "3", "among": ["red", "blue"]}
        (answer,) = client.post("/predict", files=uploads[:1], data=options).json()["predictions"]
        assert column(answer["top"]) == ["red", "blue"]

        broken = client.post("/predict", files=[uploads[0], ("file", ("a.jpg", b"no picture"))])
        assert broken.status_code == 422 and "image number 2" in broken.json()["detail"]
        assert "is 64" in client.post("/predict", files=uploads[:1] * 65).json()["detail"]
        # A path is never opened, whichever way it is sent.
        assert client.post("/predict", files={"images": (None, str(files[0]))}).status_code == 422
        for key in ("texts", "images"):
            assert client.post("/predict", json={key: [str(files[0])]}).status_code == 422


def saved_versions(folder):
    """Models that give each row the same answer under other names."""
    for version in "abc":
        table = DATA.classes.with_names(f"{version} {name}" for name in DATA.classes.names)
        labels = np.char.add(f"{version} ", DATA.train.y)
        zs.Gaussian(table, random_state=0).fit(DATA.train.X, labels).save(folder / f"{version}.zsl")
    return Path(shutil.copy(folder / "a.zsl", folder / "model.zsl"))


def test_a_replaced_model_takes_over_and_no_request_is_dropped(tmp_path):
    served, stop = saved_versions(tmp_path), threading.Event()

    def version():
        (only,) = {label[0] for label in column(predictions(client, vectors=X.tolist()))}
        return only

    def keep_asking():
        return [version() for _ in itertools.takewhile(lambda _: not stop.is_set(), itertools.count())]

    with running("serve", served) as client, ThreadPoolExecutor(4) as clients:
        others = [clients.submit(keep_asking) for _ in range(4)]
        try:
            first = client.get("/health").json()["model"]
            (tmp_path / "b.zsl").replace(served)
            eventually(lambda: version() == "b")
            whole = (tmp_path / "c.zsl").read_bytes()
            served.write_bytes(whole[: len(whole) // 2])  # a copy that is half done
            eventually(lambda: f"{served} is a trunc" in str(client.get("/health").json()["problem"]))
            assert version() == "b"
            served.unlink()
            assert version() == "b"
            served.write_bytes(whole)
            eventually(lambda: version() == "c")
            health = client.get("/health").json()
            assert health["problem"] is None and health["model"] != first
        finally:
            stop.set()
        assert all(other.result() == sorted(other.result()) != [] for other in others)


def test_a_model_that_is_slow_to_load_holds_up_no_request(tmp_path, monkeypatch):
    live, ready = live_model.LiveModel(served := saved_versions(tmp_path)), threading.Event()
    read = live_model.read_model
    monkeypatch.setattr(live_model, "read_model", lambda *a, **k: ready.wait() and read(*a, **k))
    monkeypatch.setattr(live_model, "_SECONDS_TO_WAIT_FOR_A_MODEL", 0.01)
    (tmp_path / "b.zsl").replace(served)
    assert live.current().predictor.classes_[0].startswith("a")
    ready.set()
    eventually(lambda: live.current().predictor.classes_[0].startswith("b"))


def test_a_missing_model_is_named(tmp_path):
    absent = tmp_path / "absent.zsl"
    assert f"no model file at {absent}" in zslearn("serve", absent, "--port", 0, status=2)

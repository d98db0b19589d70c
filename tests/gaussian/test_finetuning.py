"""Fine-tuning a tiny encoder on a task that its frozen vectors hardly show."""

import copy
import string

import numpy as np
import pytest
import torch
import transformers
from command_line import zslearn
from scipy import stats
from sklearn.base import clone
from sklearn.neighbors import NearestCentroid
from sklearn.preprocessing import normalize
from tiny_encoders import assert_same_vectors, encoders  # noqa: F401

import zslearn as zs
from zslearn.encoders import adapter, runtimes
from zslearn.gaussian import finetuned, finetuning

CLASSES = ["apple", "melon", "grape"]


def examples(count, seed, classes=CLASSES):
    """Random letters, among which one digit gives the class."""
    rng = np.random.default_rng(seed)
    y = np.arange(count) % len(classes)
    texts = [
        " ".join(rng.permutation([*rng.choice(list(string.ascii_lowercase[:20]), 9), c])) for c in y
    ]
    return texts, np.array(classes)[y]


TEXTS, LABELS = examples(60, 0)
NEW, NEW_LABELS = examples(150, 1)


@pytest.fixture(scope="module")
def fit(encoders):  # noqa: F811
    def run(texts=TEXTS, labels=LABELS, classes=CLASSES, **settings):
        settings = {"encoder": encoders["text"], "finetune": True, "random_state": 0} | settings
        return zs.Gaussian(classes, **settings).fit(texts, labels)

    return run


@pytest.fixture(scope="module")
def tuned(fit):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("ZSLEARN_CACHE_MB", "0")
        patch.setattr(finetuning, "_TRIAL_EPOCHS", 20)  # random weights learn slowly
        return fit()


@pytest.fixture
def always_kept(monkeypatch):
    monkeypatch.setattr(finetuning, "_LEAST_GAIN", -np.inf)


def test_it_gains_on_new_texts_and_stays_calibrated(fit, tuned):
    X, new = map(tuned.predictor_.features, (TEXTS, NEW))
    before, after = (
        NearestCentroid().fit(X[:, view], LABELS).score(new[:, view], NEW_LABELS)
        for view in (slice(32), slice(96, None))
    )
    assert after > before + 0.1
    two_texts = 2 / len(NEW)  # the frozen words view gets nearly all of them right as well
    assert tuned.score(NEW, NEW_LABELS) >= fit(finetune=False).score(NEW, NEW_LABELS) - two_texts
    assert abs(tuned.predict_proba(NEW).max(1).mean() - tuned.score(NEW, NEW_LABELS)) < 0.15


@pytest.mark.parametrize("classes", [[*CLASSES, "lemon"], None])
def test_rejection_and_the_outlook_ignore_the_memorised_view(fit, always_kept, classes):
    labels = LABELS if classes else np.arange(len(TEXTS)) % 3
    model, frozen = (fit(labels=labels, classes=classes, finetune=on) for on in (True, False))
    assert model.encoder_.is_finetuned
    X = model.predictor_.features(NEW)
    noisy = np.hstack([X[:, :96], np.roll(X[:, 96:], 1, axis=0)])
    assert np.allclose(model.predictor_.confidence(X), model.predictor_.confidence(noisy), atol=1e-3)
    rejected = [each.predictor_.rejects(NEW, 0.2) for each in (model, frozen)]
    assert np.mean(rejected[0] == rejected[1]) > 0.85
    assert abs(model.outlook_.seen.accuracy - frozen.outlook_.seen.accuracy) < 0.1


def test_the_trial_meets_neither_its_held_out_rows_nor_its_held_out_classes(
    fit, always_kept, monkeypatch
):
    met, train = [], adapter.Trainer.train
    monkeypatch.setattr(adapter.Trainer, "train", lambda s, t, *a: met.append(t) or train(s, t, *a))
    classes = [*CLASSES, "peach", "mango"]
    texts, labels = examples(25, 0, classes)
    fit(texts * 2, np.tile(labels, 2), [*classes, "lemon"])
    trial, last = met
    assert sorted(np.unique(labels[np.isin(texts, trial)], return_counts=True)[1]) == [4, 4, 4]
    assert len(trial) == len(set(trial)) == 12 + 3
    assert set(last) == {*texts, *classes}


def test_the_adapter_is_a_change_of_the_weights(tuned, encoders, monkeypatch):  # noqa: F811
    view, model = tuned.encoder_.views[-1], transformers.AutoModel.from_pretrained(encoders["text"])
    for name in {key.rpartition(".")[0] for key in view.adapter}:
        down, up = (view.adapter[f"{name}.{side}"].astype(np.float32) for side in ("down", "up"))
        model.get_submodule(name).weight.data += torch.tensor(down @ up).T
    tokens = transformers.AutoTokenizer.from_pretrained(encoders["text"])(NEW[:5], return_tensors="pt")
    expected, fast = model(**tokens)[0].mean(1).detach().numpy(), zs.encode_texts(NEW[:5], view).X
    # A median, since a text on this sharp network's class boundary magnifies any rounding.
    assert np.median(np.linalg.norm(fast - expected, axis=1) / np.linalg.norm(expected, axis=1)) < 0.03
    monkeypatch.setenv("ZSLEARN_FLOAT32", "1")
    X = zs.encode_texts(NEW[:5], tuned.encoder_).X
    assert_same_vectors(X[:, 96:], expected)
    assert_same_vectors(X[:, :32], zs.encode_texts(NEW[:5], encoders["text"]).X)


def test_the_model_file_holds_the_adapter_and_vector_files_do_not(tuned, tmp_path):
    copy.copy(tuned).save(tmp_path / "model.zsl")
    expected = tuned.predict_proba(NEW)
    zs.write_examples(zs.encode_texts(NEW, tuned.encoder_, cache=False), tmp_path / "vectors.npz")
    vectors = zs.read_examples(tmp_path / "vectors.npz")
    runtimes.loaded.cache_clear()
    with pytest.raises(zs.InputError, match="Only the model file"):
        zs.encode_texts(NEW, vectors.encoder)
    for model in (zs.load_predictor(tmp_path / "model.zsl"), zs.load(tmp_path / "model.zsl")):
        assert np.allclose(model.predict_proba(NEW), expected, atol=0.02)
        assert np.allclose(model.predict_proba(vectors), expected, atol=0.02)
    assert model.with_classes(["lemon"]).predictor_.calibration.temperature > 0
    assert model._fit.state.finetuning == tuned._fit.state.finetuning


def test_each_fine_tune_has_its_own_vectors_and_a_seed_repeats_it(fit, always_kept):
    state = torch.random.get_rng_state()
    first, again, other = (fit(random_state=seed) for seed in (0, 0, 1))
    assert torch.equal(state, torch.random.get_rng_state())
    assert first.encoder_ == again.encoder_ != other.encoder_
    vectors = [zs.encode_texts(NEW, model.encoder_) for model in (first, other)]
    assert not np.allclose(vectors[0].X[:, 96:], vectors[1].X[:, 96:], atol=1e-3)
    with pytest.raises(zs.InputError, match="come from the encoder"):
        first.predict(vectors[1])


def test_later_tasks_keep_the_encoder(tuned, monkeypatch):
    monkeypatch.setattr(adapter, "Trainer", None)
    texts, labels = examples(40, 2, [*CLASSES, "lemon"])
    later = copy.copy(tuned).partial_fit(texts[3::4], labels[3::4], classes=["lemon"], unlabelled=texts)
    assert later.encoder_ == tuned.encoder_
    assert later.score(NEW, NEW_LABELS, among=CLASSES) > tuned.score(NEW, NEW_LABELS) - 0.05
    with pytest.raises(zs.InputError, match="cannot forget"):
        later.forget(TEXTS[:1], LABELS[:1])


def test_a_refit_starts_from_the_frozen_encoder(fit, tuned, always_kept):
    assert clone(tuned).set_params(encoder=tuned.encoder_).fit(TEXTS, LABELS).encoder_ == fit().encoder_


def test_with_no_gain_the_encoder_stays_frozen(fit):
    texts = [letter * length for letter in "az" for length in range(6, 12)]
    labels = np.repeat(CLASSES[:2], 6)
    with pytest.warns(zs.ZslearnWarning, match="gained nothing on 2 held-out"):
        model = fit(texts, labels, CLASSES[:2])
    frozen = fit(texts, labels, CLASSES[:2], finetune=False)
    assert model.encoder_ == frozen.encoder_
    assert np.array_equal(model.predict_proba(NEW), frozen.predict_proba(NEW))


@pytest.mark.parametrize("rows", [[], [0], [0, 3, 6], [0, 1, 2], [0, 0, 1, 1]])
def test_too_few_examples_leave_it_frozen(fit, rows):
    with pytest.warns(zs.ZslearnWarning, match="stays frozen"):
        model = fit([TEXTS[row] for row in rows], LABELS[rows], inputs="texts")
    assert not model.encoder_.is_finetuned


def test_the_fewest_examples_that_can_be_tried(fit, always_kept):
    model = fit([TEXTS[row] for row in (0, 1, 3)], LABELS[[0, 1, 3]])
    assert model.encoder_.is_finetuned and np.isfinite(model.predict_proba(NEW)).all()


def test_vectors_need_their_texts(fit, encoders, always_kept):  # noqa: F811
    vectors = zs.encode_texts(TEXTS, encoders["text"])
    assert fit(vectors).predict_proba(vectors).shape == (60, 3)
    with pytest.raises(zs.InputError, match="needs the texts"):
        fit(vectors.X)


def test_the_command_line_fine_tunes(encoders, always_kept, tmp_path):  # noqa: F811
    data, model = tmp_path / "texts.csv", tmp_path / "model.zsl"
    data.write_text("text,label\n" + "".join(map("{},{}\n".format, TEXTS, LABELS)))
    options = ["--finetune", "--encoder", encoders["text"]]
    assert "finetuned-" in zslearn("fit", data, "--out", model, *options)
    assert zs.load_predictor(model).encoder.is_finetuned
    assert len(zslearn("classify", data, "--examples", data, *options).splitlines()) > len(TEXTS)


@pytest.mark.parametrize(("rows", "loss"), [(10, 0.03), (10, 0.2), (1000, 0.03), (1000, -0.03)])
def test_a_loss_freezes_the_encoder_only_if_luck_cannot_explain_it(rows, loss):
    gains = np.resize([0.1, -0.1], rows) - loss
    is_significant = stats.ttest_1samp(gains, 0, alternative="less").pvalue < 0.025
    assert finetuning.rules_out_a_gain(gains, np.full(rows, 1 / rows)) == is_significant


def test_the_last_view_adds_the_cosine_to_a_class_s_rows_and_name(fit, always_kept, monkeypatch):
    classes = [*CLASSES, "lemon"]
    model = fit(classes=classes)
    monkeypatch.setattr(finetuned, "_COSINE_LOGITS", 0.0)
    X, new = map(model.predictor_.features, (TEXTS, NEW))
    added = model.predictor_.head(new) - model.with_classes(["lemon"]).predictor_.head(new)

    rows, new, names = (normalize(each) for each in (X[:, 96:], new[:, 96:], name_vectors(model)))
    centre = rows.mean(0)
    sums = np.array([(rows[name == LABELS] - centre).sum(0) for name in model.classes_])
    cosines = (new - centre) @ normalize(sums + names - names.mean(0)).T
    assert np.allclose(added, 3 * (cosines - 0.1 * model.seen_), atol=0.01)


def name_vectors(model):
    return zs.encode_texts(model.classes_.tolist(), model.encoder_.views[0]).X

"""From no example to many, on made-up encoders whose names are right, weak or mere noise."""

import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from synthetic import make_dataset

import zslearn as zs
from zslearn.core.classes import Part
from zslearn.core.graph import open_session
from zslearn.gaussian.mixture import clarity, kinship

WIDTH = 128


def unit(rows):
    return rows / np.linalg.norm(rows, axis=-1, keepdims=True)


class World:
    """Each class lies partly along its name. With a `gap` rows and names form two narrow cones."""

    def __init__(self, seed, classes=12, truth=0.6, noise=3.0, gap=0.0):
        self.rng, self.classes, self.noise = np.random.default_rng(seed), classes, noise
        names, rest = unit(self.rng.normal(size=(2, classes, WIDTH)))
        self.cone, name_cone = gap * unit(self.rng.normal(size=(2, WIDTH)))
        self.means = truth * names + (1 - truth**2) ** 0.5 * rest
        self.table = zs.ClassTable(range(classes), unit(names + name_cone))
        self.X, self.y = self.rows([1200 // classes] * classes)
        self.cosine = np.mean((self.X @ self.table.vectors.T).argmax(1) == self.y)

    def rows(self, counts):
        y = np.repeat(np.arange(len(counts)), counts).astype(int)
        noise = self.noise * self.rng.normal(size=(len(y), WIDTH)) / WIDTH**0.5
        return unit(self.means[y] + noise + self.noise * self.cone), y

    def fit(self, X, y, **options):
        return zs.Gaussian(self.table, shared_space=True, **options).fit(X, y)

    def accuracy(self, model):
        return model.score(self.X, self.y)


SHAPES = [[1], [20], [1] * 3, [1] * 8, [1] * 12, [5] * 6, [9, 5, 3, 2, 1, 1, 1], [2] + [1] * 11]


def test_names_alone_answer_as_plain_cosine_and_survive_a_save(tmp_path):
    world = World(0)
    zs.Gaussian(world.table, shared_space=True).fit().save(tmp_path / "model.zsl")
    model = zs.load(tmp_path / "model.zsl")
    np.testing.assert_array_equal(model.predict(world.X), (world.X @ world.table.vectors.T).argmax(1))
    assert model.outlook_ is None and not model.seen_.any() and np.isnan(model.means_).all()
    with pytest.raises(zs.InputError, match="only its classes' names"):
        model.sample(1)
    rows = world.rows([3, 2])
    np.testing.assert_allclose(
        model.partial_fit(*rows).predict_proba(world.X), world.fit(*rows).predict_proba(world.X)
    )


@pytest.mark.parametrize("counts", SHAPES, ids=str)
def test_first_labels_and_one_more_row_do_no_harm(counts):
    changes = []
    for seed in range(4):
        world = World(seed, truth=0.5, noise=2.4)
        model = world.fit(*world.rows(counts))
        before = world.accuracy(model)
        changes.append(
            [before - world.cosine, world.accuracy(model.partial_fit(*world.rows([1]))) - before]
        )
    assert (np.mean(changes, axis=0) > -0.015).all()


@settings(max_examples=25, derandomize=True, deadline=None)
@given(
    st.lists(st.integers(0, 4), min_size=1, max_size=6).filter(any), st.integers(0, 2), st.booleans()
)
@example([1], 0, False)
@pytest.mark.filterwarnings("error::RuntimeWarning")
def test_any_small_shape_ignores_order_and_copies(counts, unseen, gap):
    world = World(len(counts), len(counts) + unseen, gap=float(gap))
    X, y = world.rows(counts)
    whole, pieces = world.fit(X, y), world.fit(X[::-2], y[::-2])
    if len(y) > 1:
        pieces.partial_fit(X[-2::-2], y[-2::-2])
    expected = whole.predict_proba(world.X)
    np.testing.assert_allclose(expected.sum(1), 1, rtol=1e-5)
    np.testing.assert_allclose(pieces.predict_proba(world.X), expected, atol=2e-3)
    with pytest.warns(zs.ZslearnWarning, match=f"{len(y)} of the examples repeat"):
        pieces.partial_fit(X, y)
    np.testing.assert_allclose(pieces.predict_proba(world.X), expected, atol=2e-3)
    with pytest.warns(zs.ZslearnWarning, match=f"{len(y)} of the examples repeat"):
        pieces.partial_fit(X + 1e-7, y)  # as an encoder gives them in another batch
    assert np.mean(whole.predict(world.X, reject=0.05) == zs.NONE_OF_THESE) < 0.5


@pytest.mark.parametrize("classes", [2, 3, 10])
@pytest.mark.parametrize("gap", [0, 3])
def test_a_few_clear_examples_outweigh_names_that_are_noise(classes, gap):
    world = World(0, classes, truth=0, noise=1, gap=gap)
    assert world.accuracy(world.fit(*world.rows([3] * classes))) > 0.95


@pytest.mark.parametrize("counts", [[3] * 12, [5] * 6, [30] * 12], ids=str)
def test_probabilities_and_the_outlook_hold_on_new_rows(counts):
    errors = []
    for seed in range(4):
        world = World(seed, noise=4)
        model = world.fit(*world.rows(counts))
        accuracy, outlook = world.accuracy(model), model.outlook_
        assert outlook.overall.low < accuracy < outlook.overall.high
        assert outlook.cosine.low < world.cosine < outlook.cosine.high
        errors.append(
            [model.predict_proba(world.X).max(1).mean(), outlook.overall.accuracy] - np.array(accuracy)
        )
    assert np.abs(np.mean(errors, axis=0)).max() < 0.1


@pytest.mark.parametrize("counts", [[3] * 5, [5] * 4, [1] * 5, [20] * 2], ids=str)
def test_rejection_keeps_its_rate_and_catches_strangers(counts):
    rates = []
    for seed in range(6):
        world, strangers = (World(each, 5, noise=1.5) for each in (seed, seed + 100))
        model = world.fit(*world.rows(counts))
        rates.append(
            [np.mean(model.predict(X, reject=0.05) == zs.NONE_OF_THESE) for X in (world.X, strangers.X)]
        )
    in_scope, caught = np.mean(rates, axis=0)
    assert in_scope < 0.1 and caught > 0.75


def test_views_are_weighed_whatever_their_lengths(tmp_path):
    world = World(0, 20, noise=4)
    X, y = world.rows([12] * 20)

    def with_view(X, y, signal, length):
        view = signal * world.means[y, ::-1] + world.rng.normal(size=X.shape) / WIDTH**0.5
        return np.hstack([X, length * view])

    alone = world.accuracy(world.fit(X, y))
    useless, useful = (world.fit(with_view(X, y, signal, 1e3), y) for signal in (0, 0.5))
    assert useless.score(with_view(world.X, world.y, 0, 1e-3), world.y) > alone - 0.02
    test = with_view(world.X, world.y, 0.5, 1).astype(np.float32)
    assert useful.score(test, world.y) > alone + 0.1
    zs.export_onnx(useful, tmp_path / "model.onnx")
    (found,) = open_session(tmp_path / "model.onnx").run(["probabilities"], {"features": test})
    np.testing.assert_allclose(found, useful.predict_proba(test), atol=1e-4)


def test_names_sentences_and_attributes_combine():
    world = World(0, 40, truth=0.4, noise=2)
    sentences = unit(0.4 * world.means + unit(world.rng.normal(size=world.means.shape)))
    blocks = {"name": world.table.vectors, "sentence": sentences, "facts": world.means[:, :24]}
    X, y = world.rows([10] * 30)
    accuracies = []
    for count in (1, 2, 3):
        chosen = dict(list(blocks.items())[:count])
        parts = [
            Part(name, "attributes" if name == "facts" else "text", b.shape[1])
            for name, b in chosen.items()
        ]
        table = zs.ClassTable(range(40), np.hstack(list(chosen.values())), parts=parts)
        model = zs.Gaussian(table, shared_space=True).fit(X, y)
        accuracies.append(model.score(world.X[world.y >= 30], world.y[world.y >= 30]))
    assert min(np.diff(accuracies)) > -0.02 and accuracies[-1] > accuracies[0] + 0.05


def test_examples_with_no_class_table():
    data = make_dataset(seen=8, unseen=0, rows=20, noise=1.5)
    model = zs.Gaussian().fit(data.train)
    assert model.outlook_.overall.low < model.score(data.test) < model.outlook_.overall.high
    assert model.score(data.test) > zs.Gaussian(data.classes).fit(data.train).score(data.test) - 0.03
    assert model.outlook_.chance == 1 / 8 and "new classes" not in str(model.outlook_)


@pytest.mark.parametrize("seen", [4, 12])
def test_noise_as_descriptions_promises_no_more_than_chance(seen):
    leads = []
    for seed in range(8):
        data = make_dataset(seen=seen, unseen=4, rows=10, seed=seed)
        noise = zs.ClassTable(
            data.classes.names, np.random.default_rng(seed + 99).normal(size=(seen + 4, 10))
        )
        outlook = zs.Gaussian(noise).fit(data.train).outlook_
        leads.append(outlook.accuracy - outlook.chance)
    assert np.mean(leads) < 0.1


@pytest.mark.filterwarnings("error::zslearn.core.errors.ZslearnWarning")
@pytest.mark.parametrize("seed", range(5))
def test_few_separate_classes_raise_no_alarm(seed):
    data = make_dataset(seen=6, unseen=2, noise=0.1, seed=seed)
    model = zs.Gaussian(data.classes).fit(data.train)
    assert not model.outlook_.near_chance and model.score(data.train, among="seen") == 1


@pytest.mark.parametrize("seed", range(4))
def test_the_spare_row_of_one_class_moves_no_setting(seed):
    world = World(seed, 40)
    X, y = world.rows([2] + [1] * 39)
    X = np.hstack([X, world.means[y] + world.rng.normal(size=X.shape) / 3])
    assert world.fit(X, y).chosen_ == world.fit(X[1:], y[1:]).chosen_


@pytest.mark.parametrize("gap", [0, 0.6])
@pytest.mark.parametrize("classes", [3, 12])
@pytest.mark.parametrize("seen", [1, 2, 3, 4])
def test_teaching_a_row_raises_the_probability_of_its_class(seen, classes, gap):
    for seed in range(4):
        world = World(seed, classes, truth=0.3, noise=2.0, gap=gap)
        X, y = world.rows([1] * min(seen, classes))
        before, after = (
            world.fit(X[:n], y[:n]).predict_proba(X[-1:])[0, y[-1]] for n in (len(y) - 1, len(y))
        )
        assert after > min(1.3 * before, 0.2 + 0.8 * before, 0.8)  # the temperature moves too


def test_many_rows_of_one_class_raise_its_recall():
    world = World(0, 6, truth=0.25, noise=1.5)
    own = world.X[world.y == 0]
    by_names = np.mean((own @ world.table.vectors.T).argmax(1) == 0)
    assert np.mean(world.fit(*world.rows([20])).predict(own) == 0) > by_names + 0.02


def test_lone_rows_count_for_less_where_their_means_show_no_families():
    rng = np.random.default_rng(0)
    noise, families = rng.normal(size=(40, 1000)), np.repeat(rng.normal(size=(8, 1000)), 5, axis=0)
    assert clarity(noise - noise.mean(0)) < 0.5
    assert clarity(noise + families - (noise + families).mean(0)) == 1


@pytest.mark.parametrize("correlation", [0, 0.2, 0.8])
@pytest.mark.parametrize("rows", [2, 10])
def test_kinship_is_the_correlation_between_rows_of_a_class(correlation, rows):
    rng = np.random.default_rng(0)
    X = correlation**0.5 * rng.normal(size=(100, 1, 200))
    X = X + (1 - correlation) ** 0.5 * rng.normal(size=(100, rows, 200))
    found = kinship(X.mean(1), X.var(1, ddof=1).mean(0).sum(), np.full(100, rows))
    assert found == pytest.approx(correlation, abs=0.02)


def test_names_that_the_examples_refute_leave_the_seen_classes_their_rows():
    accuracies = []
    for seed in range(6):
        world = World(seed, truth=0, noise=1.5)
        seen = world.y < 6
        accuracies.append(world.fit(*world.rows([5] * 6)).score(world.X[seen], world.y[seen]))
    assert np.mean(accuracies) > 0.7

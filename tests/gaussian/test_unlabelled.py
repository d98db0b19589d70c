"""Learning from a pile, on Gaussian classes whose names are noisy copies of their means."""

import numpy as np
import pytest
from scipy.special import softmax
from synthetic import make_dataset

import zslearn as zs
from zslearn.gaussian.unlabelled import learning
from zslearn.gaussian.unlabelled.self_training import sinkhorn, solve_downdated

CLASSES, WIDTH = 10, 40
EVEN, TAIL, FIFTH = [40] * CLASSES, 150 // np.arange(1, CLASSES + 1) ** 1.5, [100, 100] + [0] * 8


class World:
    def __init__(self, seed=0):
        self.rng = rng = np.random.default_rng(seed)
        self.means = rng.normal(size=(CLASSES, WIDTH))
        names = self.means + 1.8 * rng.normal(size=self.means.shape)
        self.table = zs.ClassTable([f"class {i}" for i in range(CLASSES)], names)
        self.common = rng.normal(size=WIDTH)

    def draw(self, counts):
        y = np.repeat(np.arange(CLASSES), np.asarray(counts, int))
        X = self.common + self.means[y] + 1.1 * self.rng.normal(size=(len(y), WIDTH))
        return zs.Examples(X.astype(np.float32), self.table.labels[y])

    def model(self, **settings):
        return zs.Gaussian(self.table, shared_space=True, **settings)


def accuracy(model, test):
    return np.mean(model.predict(test) == test.y)


def gain(world, pile, test, labelled=None):
    with_pile = world.model().fit(labelled, unlabelled=pile)
    return accuracy(with_pile, test) - accuracy(world.model().fit(labelled), test)


@pytest.mark.parametrize("seed", range(3))
def test_an_even_pile_corrects_the_names(seed):
    world = World(seed)
    assert gain(world, world.draw(EVEN).X, world.draw(EVEN)) > 0.1


@pytest.mark.parametrize("counts", [TAIL, FIFTH, [100] + [0] * 9, [1] * 10, [2, 2] + [0] * 8])
@pytest.mark.parametrize("shots", [0, 1])
def test_an_uneven_or_tiny_pile_does_no_harm_on_like_traffic(counts, shots):
    gains = []
    for world in map(World, range(4)):
        test = world.draw(np.multiply(counts, 500 // sum(counts)))
        labelled = world.draw([shots] * CLASSES) if shots else None
        gains.append(gain(world, world.draw(counts).X, test, labelled))
    assert np.mean(gains) > -0.01


def test_junk_leaves_a_gain():
    world = World()
    pile = np.vstack([world.draw(EVEN).X, world.rng.normal(size=(200, WIDTH)), np.zeros((5, WIDTH))])
    assert gain(world, pile, world.draw(EVEN)) > 0.05


@pytest.mark.parametrize("spread_share, sizes", [(0.5, [1] * CLASSES), (0, [1] * 8 + [20, 50])])
def test_classes_that_differ_in_spread_are_left_as_they_are(spread_share, sizes):
    world = World()
    train, pile = world.draw([10] * CLASSES), world.draw(EVEN).X * np.repeat(sizes, EVEN)[:, None]
    model = zs.Gaussian(world.table, scaling="none", spread_share=spread_share).fit(train)
    before = model.predict_proba(pile)
    with pytest.warns(match="only counted"):
        model.partial_fit(unlabelled=pile)
    np.testing.assert_allclose(model.predict_proba(pile), before, atol=1e-3)


def test_repeats_and_order_change_nothing():
    world = World()
    pile = world.draw(EVEN).X
    messy = world.rng.permutation(np.vstack([pile, pile[:50], np.tile(pile[0], (2000, 1))]))
    clean, other = (world.model().fit(unlabelled=rows) for rows in (pile, messy))
    assert other.n_unlabelled_ == len(pile)
    np.testing.assert_allclose(other.predict_proba(pile), clean.predict_proba(pile), atol=0.01)


@pytest.mark.parametrize("classes", [1, 2, 3])
@pytest.mark.parametrize("rows", [0, 1, 2, 4, 5])
@pytest.mark.parametrize("shots", [0, 1])
def test_the_smallest_shapes_give_probabilities(classes, rows, shots):
    world = World()
    world.table = world.table.take(np.arange(classes))
    X = np.random.default_rng(0).normal(size=(rows + 1, WIDTH))
    labelled = zs.Examples(X[:1], ["class 0"]) if shots else None
    model = world.model().fit(labelled, unlabelled=X[1:])
    np.testing.assert_allclose(model.predict_proba(X).sum(1), 1)
    assert model.n_unlabelled_ == rows


@pytest.mark.parametrize("counts", [EVEN, TAIL, FIFTH])
def test_the_shares_are_estimated(counts):
    world = World()
    model = world.model().fit(world.draw([3] * CLASSES), unlabelled=world.draw(counts).X)
    assert np.abs(model.class_shares_ - np.divide(counts, sum(counts))).sum() < 0.25
    assert world.model().fit().class_shares_ is None


def test_stated_shares_are_followed():
    world = World()
    pile = world.draw([150, 50] + [0] * 8)
    model = world.model(class_shares={"class 0": 3, "class 1": 1}).fit(unlabelled=pile.X)
    np.testing.assert_allclose(model.class_shares_, [0.75, 0.25] + [0] * 8, atol=0.03)
    assert accuracy(model, pile) > 0.95


@pytest.mark.parametrize(
    "shares", [{}, {"class 0": 0}, {"class 0": -1}, {"class 0": np.nan}, {"class 0": "a"}, {"cat": 1}]
)
def test_bad_shares_are_refused(shares):
    world = World()
    with pytest.raises(zs.InputError, match="class_shares"):
        world.model(class_shares=shares).fit(unlabelled=world.draw(EVEN).X)


@pytest.mark.parametrize("names", [True, False])
def test_guesses_change_neither_what_is_seen_nor_the_outlook_nor_rejection(names):
    world, data = World(), make_dataset(noise=1.5)
    make = world.model if names else lambda: zs.Gaussian(data.classes)
    train, pile = (
        (world.draw([4] * 6 + [0] * 4), world.draw(EVEN)) if names else (data.train, data.test)
    )
    plain, model = make().fit(train), make().fit(train, unlabelled=pile.X)
    assert model.counts_.tolist() == plain.counts_.tolist()
    assert model.outlook_ == plain.outlook_
    assert np.array_equal(model.predictor_.rejects(pile, 0.2), plain.predictor_.rejects(pile, 0.2))
    assert (model.predict(pile) != plain.predict(pile)).any()


def test_a_pile_may_come_later_and_survives_saving_and_more_learning(tmp_path):
    world = World()
    train, pile, more = world.draw([1] * 5 + [0] * 5), world.draw(EVEN), world.draw([0] * 9 + [1])
    model, later = world.model().fit(train, unlabelled=pile.X), world.model().fit(train)
    later.partial_fit(unlabelled=pile.X).save(tmp_path / "model.zsl")
    loaded = zs.load(tmp_path / "model.zsl")
    for estimator in (model, loaded):
        estimator.partial_fit(more)
    np.testing.assert_allclose(loaded.predict_proba(pile), model.predict_proba(pile), atol=1e-3)
    assert accuracy(loaded, pile) > accuracy(world.model().fit(train).partial_fit(more), pile) + 0.03


def test_labels_outweigh_earlier_guesses():
    world = World()
    world.table = world.table.with_names(world.table.labels[[1, 0, *range(2, CLASSES)]])
    model = world.model().fit(unlabelled=world.draw(EVEN).X)
    world.table = World().table
    assert accuracy(model.partial_fit(world.draw([10] * CLASSES)), world.draw(EVEN)) > 0.97


def test_a_tiny_second_pile_keeps_the_first():
    world = World()
    test, model = world.draw(EVEN), world.model().fit(unlabelled=world.draw(EVEN).X)
    before = accuracy(model, test)
    assert accuracy(model.partial_fit(unlabelled=test.X[:5]), test) > before - 0.01
    assert model.n_unlabelled_ == 405


def test_a_class_added_later_can_win_and_leaves_the_others_in_order():
    world = World()
    model = zs.Gaussian(world.table.take(np.arange(9)), shared_space=True)
    model.fit(unlabelled=world.draw([40] * 9 + [0]).X)
    wider = model.with_classes(zs.ClassTable(["class 9"], world.means[9:]))
    test = world.draw(EVEN)
    assert np.array_equal(wider.predict(test, list(model.classes_)), model.predict(test))
    assert np.mean(wider.predict(test)[-40:] == "class 9") > 0.8
    assert wider.class_shares_[-1] == 0


def test_rows_past_the_sample_count_too(monkeypatch, tmp_path):
    monkeypatch.setattr(learning, "_SAMPLE_ROWS", 50)
    leads = []
    for seed in range(4):
        world, path = World(seed), tmp_path / f"{seed}.npy"
        np.save(path, world.draw([300] * CLASSES).X)
        pile, test = np.load(path, mmap_mode="r"), world.draw([200] * CLASSES)
        sample = pile[learning.evenly_spaced(learning.distinct_rows(pile), 50)]
        leads.append(gain(world, pile, test) - gain(world, sample, test))
    assert np.mean(leads) > 0


def test_a_bad_row_is_named_and_changes_nothing():
    world = World()
    model, pile = world.model().fit(), world.draw(EVEN).X
    pile[17, 3] = np.inf
    with pytest.raises(zs.InputError, match="row 17, column 3"):
        model.partial_fit(unlabelled=pile)
    assert model.n_unlabelled_ == 0


@pytest.mark.parametrize("strength", [0, 0.5, 1])
def test_sinkhorn_minimises_its_penalised_divergence(strength):
    """At the optimum, (1 - strength) * offset = strength * log(wanted / total)."""
    logits, wanted = np.random.default_rng(0).normal(size=(200, 4)), np.array([100.0, 50, 30, 20])
    offsets = sinkhorn(softmax(logits, axis=1), wanted, strength, 0)
    totals = softmax(logits + offsets, axis=1).sum(0)
    np.testing.assert_allclose((1 - strength) * offsets, strength * np.log(wanted / totals), atol=0.01)


def test_a_class_that_a_tiny_pile_lacks_takes_none_of_its_rows():
    for world in map(World, range(6)):
        world.table = zs.ClassTable(
            world.table.labels[:6], world.means[:6] + world.rng.normal(size=(6, WIDTH))
        )
        pile = world.draw([5] * 5 + [0] * 5)
        sure = world.model().fit().predict_proba(pile)[:, 5] < 0.05
        assert "class 5" not in world.model().fit(unlabelled=pile.X).predict(pile)[sure]


@pytest.mark.parametrize("rank", [1, 5, 12])
def test_a_downdated_solve_equals_the_plain_one(rank):
    rng = np.random.default_rng(0)
    factor, targets = rng.normal(size=(rank, 8)), rng.normal(size=(8, 3))
    diagonal = np.square(factor).sum() + rng.random(8)
    expected = np.linalg.solve(np.diag(diagonal) - factor.T @ factor, targets)
    np.testing.assert_allclose(solve_downdated(diagonal, factor, targets), expected)


@pytest.mark.parametrize("shots", [0, 1, 5])
def test_clusters_that_are_not_the_classes_do_no_harm(shots):
    """As topics are to emotions: rows gather by something else, and the names still see the class."""
    gains = []
    for world in map(World, range(4)):
        topics = 2 * world.rng.normal(size=(7, WIDTH))
        world.table = zs.ClassTable(world.table.labels, world.means)
        topics -= topics @ np.linalg.pinv(world.means) @ world.means
        world.means = 0.3 * world.means
        labelled, pile, test = (
            zs.Examples(rows.X + topics[world.rng.integers(7, size=len(rows))], rows.y)
            for rows in map(world.draw, ([max(shots, 1)] * CLASSES, EVEN, EVEN))
        )
        gains.append(gain(world, pile.X, test, labelled if shots else None))
    assert np.mean(gains) > -0.015


def test_absent_classes_take_no_part_of_a_large_one():
    """Real classes have clusters of their own, such as paraphrases, which a large pile shows well."""
    gains = []
    for world in map(World, range(4)):
        world.table = zs.ClassTable(
            world.table.labels, world.means + world.rng.normal(size=(10, WIDTH))
        )
        parts = 0.6 * world.rng.normal(size=(12, WIDTH))
        pile, test = (
            zs.Examples(rows.X + parts[world.rng.integers(12, size=len(rows))], rows.y)
            for rows in map(world.draw, [[600, 600] + [0] * 8] * 2)
        )
        gains.append(gain(world, pile.X, test))
    assert min(gains) > 0

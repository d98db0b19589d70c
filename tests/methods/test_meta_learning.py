from dataclasses import replace
from itertools import product

import numpy as np
import pytest
import quick
import torch
from hypothesis import given
from hypothesis import strategies as st
from synthetic import make_dataset

import zslearn as zs
from zslearn.estimators import meta
from zslearn.estimators.blend import Blend
from zslearn.nn.batch import Rows
from zslearn.nn.episodes import Episodes
from zslearn.nn.game import Game
from zslearn.nn.loop import Trainer
from zslearn.nn.maml import MetaUpdate
from zslearn.nn.objective import Problem

CLASSES = np.repeat(np.arange(6), 4)
EPISODE = SUPPORT, QUERY = torch.arange(24).chunk(2)
PLAYERS = ("generator", "discriminator")
RATES = {"generator": 0.3, "discriminator": 0.2}
SEARCH = {"generator_inner_rate": "auto", "discriminator_inner_rate": "auto"}


def make_game(gan_loss="logistic"):
    torch.manual_seed(0)
    descriptions = torch.randn(6, 3, dtype=torch.float64)
    sizes = {"hidden": 5, "encoder_hidden": 4, "discriminator_hidden": 4, "latent": 2}
    model = zs.MetaVGAN(None, gan_loss=gan_loss, adversarial_weight=1.0, dropout=0.2, **sizes)
    objective = model._objective(Problem(4, False, 2.0, descriptions, np.zeros(6, int), 0)).double()
    return Game(objective, Rows(torch.randn(24, 4).double(), CLASSES, descriptions, np.ones(6, bool)))


def make_update(**settings):
    return MetaUpdate(Episodes(CLASSES, 2, 2, 2, True), **{"tasks": 1, "rates": RATES} | settings)


def loss_and_gradients(game, weights, rows):
    """Each player's loss and own gradient, by plain autograd on fresh leaves."""
    leaves = {name: weight.detach().requires_grad_() for name, weight in weights.items()}
    totals = {p: sum(terms.values()) for p, terms in game.losses(leaves, rows, PLAYERS).items()}
    gradients = {
        name: torch.autograd.grad(totals[player], leaves[name], retain_graph=True)[0]
        for player in PLAYERS
        for name in game.owned[player]
    }
    return totals, gradients


def after_adaptation(game, weights, inner_steps, rates=RATES):
    torch.manual_seed(1)
    for _ in range(inner_steps):
        _, gradients = loss_and_gradients(game, weights, SUPPORT)
        weights = {
            name: weights[name] - rates.get(player, 0) * gradients[name]
            for player in PLAYERS
            for name in game.owned[player]
        }
    return loss_and_gradients(game, weights, QUERY)


@pytest.mark.parametrize(
    ("gan_loss", "inner_steps"), list(product(["logistic", "least-squares", "wasserstein"], [1, 2]))
)
def test_second_order_gradient_matches_finite_differences(gan_loss, inner_steps):
    game = make_game(gan_loss)
    torch.manual_seed(1)
    found, _ = make_update(inner_steps=inner_steps, second_order=True).gradients(
        game, *EPISODE, PLAYERS
    )
    for player in PLAYERS:
        direction = {name: torch.randn_like(game.weights[name]) for name in game.owned[player]}
        ends = [
            after_adaptation(
                game, {n: w + h * direction.get(n, 0) for n, w in game.weights.items()}, inner_steps
            )
            for h in (1e-7, -1e-7)
        ]
        slope = (ends[0][0][player] - ends[1][0][player]).item() / 2e-7
        assert sum((found[n] * d).sum().item() for n, d in direction.items()) == pytest.approx(
            slope, rel=1e-4
        )


def test_first_order_gradient_is_the_query_gradient_at_the_adapted_weights():
    game = make_game()
    before = {name: weight.clone() for name, weight in game.weights.items()}
    torch.manual_seed(1)
    found, _ = make_update(inner_steps=2).gradients(game, *EPISODE, PLAYERS)
    torch.testing.assert_close(found, after_adaptation(game, game.weights, 2)[1])
    torch.testing.assert_close(game.weights, before)


@pytest.mark.parametrize("rates", [{"generator": 0.3}, {"generator": 0.3, "discriminator": 0.0}])
def test_a_player_without_meta_learning_is_not_adapted_and_follows_the_query_rows(rates):
    game = make_game()
    torch.manual_seed(1)
    found, _ = make_update(rates=rates).gradients(game, *EPISODE, PLAYERS)
    torch.testing.assert_close(found, after_adaptation(game, game.weights, 1, rates)[1])


def test_the_control_is_inner_rate_zero_on_the_same_rows():
    data, still = make_dataset(), {"generator_inner_rate": 0.0, "discriminator_inner_rate": 0.0}
    faint = dict.fromkeys(still, 1e-20)
    control, at_zero, at_faint = (
        quick.first_trainer(quick.create("meta-vgan", data.classes, dropout=0.0, **settings), data)
        for settings in ({"meta": "none"}, still, faint)
    )
    rows = [each.update.draw(np.random.default_rng(0)) for each in (control, at_faint)]
    np.testing.assert_equal(*rows)
    assert control.step() == at_zero.step()
    torch.testing.assert_close(control.game.weights, at_zero.game.weights)


def test_the_unadapted_query_loss_is_added_with_its_weight():
    game = make_game()
    torch.manual_seed(1)
    found, _ = make_update(unadapted_weight=0.5).gradients(game, *EPISODE, PLAYERS)
    adapted = after_adaptation(game, game.weights, 1)[1]
    unadapted = loss_and_gradients(game, game.weights, QUERY)[1]
    torch.testing.assert_close(found, {name: adapted[name] + 0.5 * unadapted[name] for name in found})


def test_per_task_updates_average_the_tasks():
    game, update = make_game(), make_update(tasks=3, pooled=False)
    torch.manual_seed(1)
    found, _ = update(game, PLAYERS, list(map(torch.tensor, update.draw(np.random.default_rng(0)))))
    torch.manual_seed(1)
    support, query = map(torch.tensor, update.episodes.draw(3, np.random.default_rng(0)))
    each = [update.gradients(game, support[task], query[task], PLAYERS)[0] for task in range(3)]
    torch.testing.assert_close(found, {name: sum(g[name] for g in each) / 3 for name in found})


@given(st.lists(st.integers(1, 12), min_size=2, max_size=30), st.integers(0, 99))
def test_episodes_have_disjoint_classes_of_equal_weight_and_repeat_no_row_needlessly(counts, seed):
    rng = np.random.default_rng(seed)
    y = rng.permutation(np.repeat(np.arange(len(counts)), counts))
    (support,), (query,) = Episodes(y, 10, 5, 3, disjoint=True).draw(1, rng)
    assert not set(y[support]) & set(y[query])
    for rows, shots in ((support, 5), (query, 3)):
        classes, drawn = np.unique(y[rows], return_counts=True)
        assert drawn.tolist() == [min(shots, max(counts))] * min(10, len(counts) // 2)
        assert len(set(rows)) == sum(min(shots, counts[c]) for c in classes)


@pytest.mark.parametrize("rows", [3, 9, 30])
def test_every_row_of_a_class_is_as_likely_in_an_episode(rows):
    y = np.repeat([0, 1], [rows, 40])
    episodes, rng = Episodes(y, 1, 5, 3, disjoint=True), np.random.default_rng(0)
    for side in zip(*(episodes.draw(2000, rng) for _ in range(20)), strict=True):
        times = np.bincount(np.ravel(side))[:rows]
        np.testing.assert_allclose(times, times.mean(), rtol=0.1)


def test_shared_episodes_query_other_rows_of_the_support_classes():
    y = np.repeat(np.arange(30), 8)
    (support,), (query,) = Episodes(y, 10, 5, 3, disjoint=False).draw(1, np.random.default_rng(0))
    assert set(y[support]) == set(y[query])
    assert not set(support) & set(query)


def test_a_pooled_step_keeps_its_query_classes_out_of_every_support_set():
    y = np.repeat(np.arange(40), 5)
    update = MetaUpdate(Episodes(y, 10, 5, 3, True), 4, RATES)
    for seed in range(20):
        support, query = update.draw(np.random.default_rng(seed))
        assert not set(y[support]) & set(y[query])
        assert (len(support), len(query)) == (200, 120)


def test_the_default_is_the_network_with_no_help_from_the_closed_form(monkeypatch):
    data = make_dataset()
    monkeypatch.setattr(zs.Gaussian, "_learn", lambda *_: pytest.fail("gaussian was fitted"))
    assert "network_share" not in quick.create("meta-vgan", data.classes).fit(data.train).chosen_


def test_the_blend_runs_from_the_closed_form_to_the_network():
    data = make_dataset(noise=1.2)
    X, test = data.train.X + 5000.0, data.test.X + 5000.0  # an offset that heads keep apart

    def scores(model):
        raw = model.fit(X, data.train.y).predictor_.head(test)
        return raw - raw.mean(axis=1, keepdims=True)

    none, half, whole = (
        scores(quick.create("meta-vgan", data.classes, quick.SMALL, network_share=share, tune=False))
        for share in (0, 0.5, 1)
    )
    np.testing.assert_allclose(none, scores(zs.Gaussian(data.classes)), atol=1e-3)
    added = 2 * half - none
    assert np.corrcoef(added.ravel(), whole.ravel())[0, 1] > 0.99
    assert 0.5 < added.std() / none.std() < 2


@pytest.mark.parametrize("closed_scaling", ["none", "unit", "root"])
@pytest.mark.parametrize("scaling", ["auto", "standard", "unit", "minmax", "none"])
def test_a_blended_network_scores_rows_scaled_as_it_learned_them(scaling, closed_scaling, monkeypatch):
    data = make_dataset()
    blend = Blend(zs.Gaussian(scaling=closed_scaling), shares=(0.5,))
    monkeypatch.setattr(zs.MetaVGAN, "_blend", lambda self: blend)
    model = quick.create("meta-vgan", data.classes, scaling=scaling)
    model.fit(np.abs(data.train.X), data.train.y)
    assert model.predictor_.head.scaling == model._fit.state.scalers.features.rows


def test_a_network_without_a_share_is_trained_once_a_later_task(monkeypatch):
    data, runs, train = make_dataset(), [], Trainer.train
    first, later = data.train.take(np.arange(200)), data.train.take(np.arange(200, 240))
    model = quick.create("meta-vgan", data.classes, network_share=0).fit(first)
    monkeypatch.setattr(Trainer, "train", lambda *given: runs.append(1) or train(*given))
    found = model.partial_fit(later).predict_proba(data.test)
    expected = zs.Gaussian(data.classes).fit(first).partial_fit(later).predict_proba(data.test)
    assert len(runs) == 1
    np.testing.assert_allclose(found, expected, atol=1e-4)


def test_the_network_gets_a_share_where_the_closed_form_fails(monkeypatch):
    data, head = make_dataset(), zs.Gaussian._head
    monkeypatch.setattr(zs.Gaussian, "_head", lambda *given: head(*given).take(np.arange(30)[::-1]))
    model = quick.create("meta-vgan", data.classes, quick.SMALL, network_share="auto").fit(data.train)
    assert model.chosen_["network_share"] == 1 and model.score(data.test) > 0.5


def outer_gradient_cosines(trainer, steps):
    """Of each player's outer gradient with its own adaptation and without, under the same noise."""
    for _ in range(steps):
        trainer.step()
    update, game = trainer.update, trainer.game
    episode = [torch.tensor(rows) for rows in update.draw(np.random.default_rng(0))]

    def outer(rates, player):
        torch.manual_seed(0)
        faint = dict.fromkeys(update.rates, 1e-20)
        found, _ = replace(update, rates=faint | rates).gradients(game, *episode, tuple(game.owned))
        return torch.cat([found[name].ravel() for name in game.owned[player]])

    return [
        torch.cosine_similarity(outer({player: rate}, player), outer({}, player), dim=0).item()
        for player, rate in update.rates.items()
    ]


@pytest.mark.parametrize(("width", "attributes"), [(20, 6), (20, 200), (600, 4)])
def test_default_adaptation_turns_each_outer_gradient_without_reversing_it(width, attributes):
    data = make_dataset(width=width, attributes=attributes, rows=5)
    trainer = quick.first_trainer(zs.MetaVGAN(data.classes, device="cpu", tuned=False), data)
    cosines = outer_gradient_cosines(trainer, 20)
    assert min(cosines) > 0.3 and max(cosines) < 0.999


def test_default_adaptation_turns_the_outer_gradient_on_cub(real_data):
    cub = zs.read_dataset(real_data / "cub/resnet_logits.mat", real_data / "cub/sent_splits.mat")
    trainer = quick.first_trainer(zs.MetaVGAN(cub.classes, device="cpu", tuned=False), cub)
    cosines = outer_gradient_cosines(trainer, 50)
    assert min(cosines) > 0.3 and max(cosines) < 0.999


def test_both_inner_rates_are_searched_on_held_out_classes_and_kept(monkeypatch, tmp_path):
    data, used, train = make_dataset(), [], Trainer.train
    best = {"generator": 0.2 * 0.16, "discriminator": 0.5 * 0.012}

    def closeness(method, task, scorer):
        assert task.is_trial and np.count_nonzero(task.counts) < 20
        return sum(getattr(method, f"{player}_inner_rate") == rate for player, rate in best.items())

    monkeypatch.setattr(meta.MetaLearner, "_short_run", closeness)
    monkeypatch.setattr(
        Trainer, "train", lambda t, *rest: used.append(t.update.rates) or train(t, *rest)
    )
    model = quick.create("meta-vgan", data.classes, **SEARCH).fit(data.train.take(np.arange(200)))
    model.save(tmp_path / "model.zsl")
    later = zs.load(tmp_path / "model.zsl").partial_fit(data.train.take(np.arange(200, 240)))
    assert used == [best] * 4  # a trial and a final run for each task
    assert {player: later.chosen_[f"{player}_inner_rate"] for player in best} == best
    assert later.generator_inner_rate == "auto"


@pytest.mark.filterwarnings("error:The loss term")
@pytest.mark.parametrize("wrecking", [1e4, 1e30])
def test_the_search_passes_over_a_rate_that_wrecks_training(wrecking, monkeypatch):
    data = make_dataset()
    monkeypatch.setattr(meta, "_CANDIDATES", (wrecking, 1.0))
    model = quick.create("meta-cvae", data.classes, quick.SMALL, **SEARCH).fit(data.train)
    assert model.chosen_["generator_inner_rate"] == 0.16
    assert "discriminator_inner_rate" not in model.chosen_


def test_adaptation_in_bfloat16_sums_its_steps_in_float32_and_spares_the_weights():
    plain, rates = make_game(), {"generator.layers.0.weight": 0.3}
    game = Game(plain.objective.float(), plain.rows.to(torch.device("cpu"), torch.bfloat16))
    before = {name: game.weights[name].detach().clone() for name in rates}
    gradients = {name: (1e-4 * torch.randn_like(before[name])).bfloat16() for name in rates}
    twice = game.adapted(game.adapted(game.weights, gradients, rates, False), gradients, rates, False)
    for name in rates:
        expected = before[name] - 0.6 * gradients[name].float()
        torch.testing.assert_close(twice[name], expected, rtol=0, atol=1e-6)
        assert torch.equal(game.weights[name], before[name])

"""What is particular to TF-VAEGAN, ZLA and ZSML."""

import numpy as np
import pytest
import quick
import torch
from synthetic import make_dataset

import zslearn as zs
from zslearn.estimators.generative import GenerativeClassifier
from zslearn.methods.zla import log_prior
from zslearn.model.head import Head
from zslearn.nn.batch import Descriptions

DATA = make_dataset()
FIXED = {"tune": False, "calibrate": False}


def moved_modules(trainer, players):
    before = {name: weight.clone() for name, weight in trainer.game.weights.items()}
    trainer._play([players], 1.0, np.random.default_rng(0))
    return {n.split(".")[0] for n, w in trainer.game.weights.items() if not torch.equal(w, before[n])}


@pytest.mark.parametrize("frozen", [False, True])
def test_tf_vaegan_trains_its_decoder_on_generated_rows_unless_frozen(frozen):
    trainer = quick.first_trainer(quick.create("tf-vaegan", DATA.classes, freeze_decoder=frozen), DATA)
    critic_round, generator_round = trainer.objective.rounds
    assert moved_modules(trainer, critic_round) == {"critic", "decoder"}
    expected = {"encoder", "generator", "feedback"} | (set() if frozen else {"decoder"})
    assert moved_modules(trainer, generator_round) == expected


def test_tf_vaegans_decoder_feeds_back_into_generated_rows():
    model = quick.create("tf-vaegan", DATA.classes, **FIXED).fit(DATA.train)
    networks, problem = model._restore(model._fit.state, DATA.classes)
    z, a = torch.ones(30, 4), Descriptions.of(problem.descriptions, torch.arange(30))
    hidden = networks.generator.activate(networks.generator.first_layer(z, a))
    decoded = networks.decoder.layers[0](networks.generator(z, a)).relu()
    correction = torch.nn.functional.leaky_relu(networks.feedback(decoded), 0.2)
    torch.testing.assert_close(networks.sample(z, a), networks.generator.layers[1](hidden + correction))
    assert not torch.allclose(networks.sample(z, a), networks.generator(z, a), atol=1e-2)


def test_tf_vaegans_classifier_reads_the_row_and_the_decoders_hidden_units(monkeypatch):
    inner = Head.linear(np.random.default_rng(0).normal(size=(20 + 16, 30)))
    monkeypatch.setattr(GenerativeClassifier, "_classifier", lambda *_: inner)
    model = quick.create("tf-vaegan", DATA.classes, head="softmax", **FIXED).fit(DATA.train)
    state = model._fit.state
    x = torch.from_numpy(state.scalers.features(DATA.test.X))
    hidden = model._restore(state, DATA.classes)[0].decoder.layers[0](x).relu()
    expected = inner(torch.hstack([x, hidden]).numpy())
    np.testing.assert_allclose(model.predictor_.head(DATA.test.X), expected, atol=1e-3)


def test_zlas_prior_is_the_sides_odds_times_the_share_within_the_side():
    found = log_prior(np.array([30, 10, 5, 5]), np.array([True, True, False, False]), 100)
    np.testing.assert_allclose(np.exp(found), [75, 25, 0.5, 0.5])


def test_a_larger_prior_ratio_makes_zla_answer_with_unseen_classes_more_often():
    def unseen_share(ratio):
        model = quick.create("zla", DATA.classes, prototype_steps=60, prior_ratio=ratio, **FIXED)
        return np.mean(~np.isin(model.fit(DATA.train).predict(DATA.test), DATA.train.y))

    assert unseen_share(1e4) > unseen_share(1.0) + 0.05


def test_zsmls_batch_normalisation_is_torchs_and_a_sample_ignores_its_neighbours():
    model = quick.create("zsml", DATA.classes, depth=2, dropout=0.0)
    generator = quick.first_trainer(model, DATA).objective.generator.cpu()
    z, a = torch.randn(24, 4), Descriptions.of(generator.seen_descriptions, torch.arange(24))
    hidden = generator.layers[1](generator.activate(generator.first_layer(z, a)))
    normalised = torch.nn.BatchNorm1d(32, eps=0.8)(hidden)
    torch.testing.assert_close(generator(z, a), generator.layers[2](generator.activate(normalised)))
    torch.testing.assert_close(generator.eval()(z[:3], a.take(torch.arange(3))), generator(z, a)[:3])


def test_a_players_pace_multiplies_its_learning_rate():
    trainer = quick.first_trainer(quick.create("zla", DATA.classes, critic_pace=10.0), DATA)
    before = {name: weight.clone() for name, weight in trainer.game.weights.items()}
    trainer.step()  # Adam's first step is its rate
    for name, rate in (("generator.layers.0.weight", 0.01), ("critic.layers.0.weight", 0.1)):
        moved = (trainer.game.weights[name] - before[name]).abs().max().item()
        assert moved == pytest.approx(rate, rel=0.01)


def test_zsml_can_keep_dropout_on_to_spread_its_samples_and_still_repeats_them():
    data, still = make_dataset(), {"sampling_noise": 0.0, "tune": False, "calibrate": False}
    with pytest.warns(zs.ZslearnWarning, match="collapsed"):
        plain = quick.create("zsml", data.classes, **still).fit(data.train)
    first, again = (
        quick.create("zsml", data.classes, sampling_dropout=True, **still).fit(data.train)
        for _ in range(2)
    )
    assert plain.diagnostics_["variance_ratio"] < 1e-9 < 0.005 < first.diagnostics_["variance_ratio"]
    assert first.diagnostics_ == again.diagnostics_

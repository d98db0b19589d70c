import json
import shutil
from dataclasses import replace

import numpy as np
import pytest
import torch
import transformers
from sentence_transformers import SentenceTransformer
from sentence_transformers.sentence_transformer import modules
from tiny_encoders import (
    LONGEST,
    assert_same_vectors,
    save_joint_encoder,
    save_model,
    save_text_encoder,
    save_tokenizer,
    token_states,
    write_json,
)

import zslearn as zs
from zslearn.encoders.source import MULTILINGUAL_ENCODER, identify, multilingual_if_needed
from zslearn.encoders.tokens import MOST_PIECES

TEXTS = ["a", "my Card never came", "hello there", "a"]
QUERY = {"prompts": {"query": "query: "}, "default_prompt_name": "query"}


def sentence_transformer(base, pooling, *later, **options):
    stack = [modules.Transformer(str(base)), modules.Pooling(32, **pooling), *later]
    folder = base.with_name("sentences")
    SentenceTransformer(modules=stack, device="cpu", **options).save(
        str(folder), create_model_card=False
    )
    return folder


def library_vectors(folder, texts):
    return SentenceTransformer(str(folder), device="cpu", local_files_only=True).encode(texts)


def change_json(file, **changes):
    write_json(file, json.loads(file.read_text()) | changes)


def as_in_the_first_release(folder):
    return replace(identify(folder, "text"), recipe=1)


@pytest.mark.parametrize(
    ("pooling", "later", "options"),
    [
        *(({"pooling_mode": mode}, [], {}) for mode in modules.Pooling.POOLING_MODES),
        ({"pooling_mode": ["mean", "cls"]}, [], {}),
        ({}, [modules.Dense(32, 5), modules.Normalize()], {}),
        ({}, [modules.Dense(32, 5, bias=False, activation_function=None)], {}),
        ({}, [modules.Normalize()], {"truncate_dim": 7}),
        ({}, [], QUERY),
        ({"include_prompt": False}, [], QUERY),
        ({"include_prompt": False, "pooling_mode": "weightedmean"}, [], QUERY),
    ],
)
@pytest.mark.usefixtures("every_runtime")
def test_the_vectors_are_those_of_sentence_transformers(text_encoder, pooling, later, options):
    folder = sentence_transformer(text_encoder, pooling, *later, **options)
    examples = zs.encode_texts(TEXTS, folder)
    assert_same_vectors(examples.X, library_vectors(folder, TEXTS))
    assert examples.ids.tolist() == TEXTS and examples.unreadable is None


def test_the_older_form_of_the_pooling_file_is_read_alike(text_encoder):
    folder = sentence_transformer(text_encoder, {})
    flags = {"pooling_mode_mean_tokens": True, "pooling_mode_max_tokens": True}
    write_json(folder / "1_Pooling/config.json", {"word_embedding_dimension": 32, **flags})
    assert_same_vectors(zs.encode_texts(TEXTS, folder).X, library_vectors(folder, TEXTS))


@pytest.mark.parametrize("lower", [True, False])
def test_capitals_are_treated_as_sentence_transformers_does(tmp_path, lower):
    folder = sentence_transformer(save_text_encoder(tmp_path / "cased", cased=True), {})
    change_json(folder / "sentence_bert_config.json", do_lower_case=lower)
    ignored = {"do_lower_case": True, "tokenizer_class": "PreTrainedTokenizerFast"}
    change_json(folder / "tokenizer_config.json", **ignored)
    found = zs.encode_texts(["Red Fox", "red fox"], folder).X
    assert_same_vectors(found, library_vectors(folder, ["Red Fox", "red fox"]))
    assert np.allclose(*found) == lower


def test_a_plain_model_that_asks_for_lower_case_gets_it(tmp_path):
    folder = save_text_encoder(tmp_path / "cased", cased=True)
    assert not np.allclose(*zs.encode_texts(["Fox", "fox"], folder).X)
    ignored = {"do_lower_case": True, "tokenizer_class": "PreTrainedTokenizerFast"}
    change_json(folder / "tokenizer_config.json", **ignored)
    assert_same_vectors(zs.encode_texts(["Fox"], folder).X, [token_states(folder, ["fox"])[0].mean(0)])


def test_siglip_gets_no_capitals_but_in_a_model_that_was_fitted_with_them(tmp_path):
    folder = save_joint_encoder(tmp_path / "siglip", cased=True)
    before = zs.encode_texts(["Red Fox", "red fox"], as_in_the_first_release(folder)).X
    assert not np.allclose(*before)
    assert_same_vectors(zs.encode_texts(["Red Fox", "red fox"], folder).X, before[[1, 1]])


@pytest.mark.parametrize(
    ("pooling", "later", "options", "reason"),
    [
        ({}, [modules.Dense(32, 32, use_residual=True)], {}, "use_residual"),
        ({}, [modules.Normalize("token_embeddings")], {}, "module_input_name"),
        ({}, [modules.LayerNorm(32)], {}, "LayerNorm"),
        ({"pooling_mode": "cls", "include_prompt": False}, [], QUERY, "first token"),
    ],
)
def test_what_would_give_other_vectors_is_refused(text_encoder, pooling, later, options, reason):
    with pytest.raises(zs.InputError, match=f"{reason}.* is not supported"):
        zs.encode_texts(TEXTS, sentence_transformer(text_encoder, pooling, *later, **options))


def test_a_plain_model_gives_the_mean_of_its_tokens(text_encoder, monkeypatch):
    monkeypatch.setenv("ZSLEARN_FLOAT32", "1")
    expected = [states.mean(0) for states in token_states(text_encoder, TEXTS)]
    np.testing.assert_allclose(zs.encode_texts(TEXTS, text_encoder).X, expected, atol=1e-5)


@pytest.mark.usefixtures("every_runtime")
def test_a_family_gets_the_prefix_that_its_files_do_not_record(text_encoder):
    states = token_states(text_encoder, ["query: hello"])[0]
    family = shutil.copytree(text_encoder, text_encoder.with_name("e5-small-v2"))
    assert identify(family, "text").revision != identify(text_encoder, "text").revision
    assert_same_vectors(zs.encode_texts(["hello"], family).X, [states.mean(0)])


@torch.no_grad()
def test_an_encoder_decoder_model_uses_its_encoder(tmp_path):
    sizes = {"d_model": 32, "d_kv": 16, "d_ff": 32, "num_layers": 1, "num_heads": 2}
    config = transformers.T5Config(vocab_size=save_tokenizer(tmp_path / "t5"), **sizes)
    folder = save_model(transformers.T5EncoderModel, config, tmp_path / "t5")
    model = transformers.T5EncoderModel.from_pretrained(folder)
    ids = transformers.AutoTokenizer.from_pretrained(folder)(TEXTS).input_ids
    expected = [model(torch.tensor([text]))[0][0].mean(0) for text in ids]
    assert_same_vectors(zs.encode_texts(TEXTS, folder).X, torch.stack(expected))


@pytest.mark.parametrize("options", [{}, QUERY])
@pytest.mark.usefixtures("every_runtime")
def test_a_long_text_is_the_mean_of_even_pieces_at_their_length(text_encoder, options):
    folder = sentence_transformer(text_encoder, {}, modules.Normalize(), **options)
    pieces = [f"{letter} " * 35 for letter in "abc"]
    mean = library_vectors(folder, pieces).mean(0)
    found = zs.encode_texts(["hi", "".join(pieces), "hello"], folder).X
    short = library_vectors(folder, ["hi", "hello"])
    assert_same_vectors(found, [short[0], mean / np.linalg.norm(mean), short[1]])


@pytest.mark.parametrize("longest", [LONGEST, 10])
def test_one_token_too_many_is_read_but_not_by_an_earlier_model(text_encoder, longest):
    if longest != LONGEST:
        write_json(text_encoder / "sentence_bert_config.json", {"max_seq_length": longest})
    fits = "a " * (longest - 2)
    expected = token_states(text_encoder, [fits])[0].mean(0)
    found = zs.encode_texts([fits, fits + "b", fits + "c"], text_encoder).X
    assert_same_vectors(found[:1], [expected])
    assert not np.allclose(found[1], found[2])
    assert_same_vectors(
        zs.encode_texts([fits + "b"], as_in_the_first_release(text_encoder)).X, [expected]
    )


def test_a_huge_text_is_sampled_up_to_its_end(text_encoder):
    with pytest.warns(zs.ZslearnWarning, match=f"only {LONGEST * MOST_PIECES:,} tokens of 2"):
        found = zs.encode_texts(["a " * 20_000 + end for end in "bc"], text_encoder).X
    assert not np.array_equal(*found)


def test_empty_and_odd_texts(text_encoder):
    with pytest.warns(zs.ZslearnWarning, match="2 of the 3 texts are empty"):
        found = zs.encode_texts(["", " \n", "\udcff"], text_encoder)
    assert np.isfinite(found.X).all() and found.unreadable.tolist() == ["the text is empty"] * 2 + [""]
    assert zs.encode_texts([], text_encoder).X.shape == (0, 32)
    with pytest.raises(zs.InputError, match=r"Text 1 .* is nan"):
        zs.encode_texts(["a", float("nan")], text_encoder)


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("สวัสดีครับ", "Thai"),
        ("order 12345 我的银行卡还没有到", "Chinese"),
        ("да", "Cyrillic"),  # the vocabulary has these letters, but is English
        ("👍", "symbols"),
        ("great 👍👍👍", ""),
        ("déjà vu", ""),
        ("is sushi 寿司", ""),
    ],
)
def test_a_text_that_the_encoder_cannot_read_gets_a_reason(tmp_path, text, reason):
    folder = save_text_encoder(tmp_path / "english", more="да")
    for _ in ("encoded", "from the cache"):
        found = zs.encode_texts(["hello", text], folder).unreadable
        assert (not found[0] and reason in found[1]) if reason else found is None
    assert zs.encode_texts([text], as_in_the_first_release(folder)).unreadable is None


def test_an_encoder_reads_the_scripts_in_its_vocabulary(tmp_path):
    folder = save_text_encoder(tmp_path / "bilingual", more="".join(map(chr, range(0x430, 0x450))))
    with pytest.warns(zs.ZslearnWarning, match="1 of the 2 texts.*Greek.*multilingual"):
        found = zs.encode_texts(["где моя карта", "καλημέρα"], folder)
    assert found.unreadable.astype(bool).tolist() == [False, True]


def test_more_than_a_stray_foreign_text_asks_for_the_multilingual_encoder():
    english, thai = ["hello", "déjà vu 👍"] * 100, ["สวัสดี"]
    assert multilingual_if_needed(english + thai, [], ["refund"]) is None
    assert multilingual_if_needed(english + 3 * thai) == MULTILINGUAL_ENCODER
    assert multilingual_if_needed(english, thai) == MULTILINGUAL_ENCODER

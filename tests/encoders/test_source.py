import shutil
from dataclasses import replace
from fnmatch import fnmatch
from types import SimpleNamespace
from unittest.mock import Mock

import huggingface_hub
import numpy as np
import pytest
import torch
from huggingface_hub import errors
from safetensors.torch import save_file
from tiny_encoders import assert_same_vectors, save_text_encoder, token_states, write_json

import zslearn as zs
from zslearn.encoders import runtimes
from zslearn.encoders.cache import cache_folder
from zslearn.encoders.network import loading
from zslearn.encoders.source import identify, model_folder, relocated

TEXTS = ["a", "my card never came"]


def test_a_folder_may_move_but_not_change(text_encoder, tmp_path):
    identity = identify(text_encoder, "text")
    assert (
        identify(shutil.copytree(text_encoder, tmp_path / "moved"), "text").revision
        == identity.revision
    )
    save_text_encoder(text_encoder, seed=1)
    with pytest.raises(zs.InputError, match="has changed"):
        zs.encode_texts(TEXTS, identity)


def test_a_moved_folder_is_read_as_the_model_read_it(text_encoder, tmp_path):
    recorded = replace(identify(text_encoder, "text"), recipe=1)
    moved = relocated(recorded, text_encoder.rename(tmp_path / "moved"))
    assert moved == recorded and model_folder(moved) == tmp_path / "moved"
    with pytest.raises(zs.InputError, match="come from the encoder"):
        relocated(recorded, save_text_encoder(tmp_path / "other", seed=1))


@pytest.mark.parametrize("joined", [False, True])
def test_files_hold_no_path_and_still_find_the_folder(text_encoder, tmp_path, monkeypatch, joined):
    encoder = f"{text_encoder}+{text_encoder}" if joined else text_encoder
    texts, labels = ["aaa", "aab", "zzz", "zzy"], ["first", "first", "last", "last"]
    model = zs.GDA(encoder=encoder).fit(texts, labels)
    model.save(tmp_path / "model.zsl")
    zs.write_examples(zs.encode_texts(texts, encoder), tmp_path / "vectors.npz")
    with np.load(tmp_path / "vectors.npz") as arrays:
        assert tmp_path.name not in str({name: arrays[name].tolist() for name in arrays})
    assert tmp_path.name.encode() not in (tmp_path / "model.zsl").read_bytes()

    def answers():
        shutil.rmtree(cache_folder(), ignore_errors=True)
        runtimes.loaded.cache_clear()
        return zs.load_predictor(tmp_path / "model.zsl").predict(texts).tolist()

    assert answers() == labels
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path / "another machine"))
    with pytest.raises(zs.InputError, match=r"\./encoder .*another machine.*--encoder"):
        answers()
    monkeypatch.chdir(tmp_path)
    assert answers() == labels


def test_a_path_in_an_earlier_file_is_followed_and_not_written_again(text_encoder):
    from zslearn.core.encoder_id import encoder_from_json, encoder_to_json

    earlier = {"name": str(text_encoder), "revision": identify(text_encoder, "text").revision}
    recorded = encoder_from_json(earlier | {"kind": "text"})
    assert recorded.recipe == 1 and model_folder(recorded) == text_encoder
    written = encoder_to_json(recorded)
    assert written["name"] == "./encoder" and encoder_from_json(written) == recorded
    assert model_folder(encoder_from_json(written)) == text_encoder


class Hub:
    """Stands in for the hub's client: copies `remote` to the client's cache, or raises `error`."""

    def __init__(self, root):
        self.remote, self.repository = root / "remote", root / "hub/models--owner--model"
        self.main, self.error = "1" * 40, None
        folder = save_text_encoder(self.remote / self.main)
        stack = [{"path": kind, "type": kind} for kind in ("Transformer", "Pooling", "Normalize")]
        write_json(folder / "modules.json", stack)
        write_json(folder / "Pooling/config.json", {"pooling_mode": "mean"})
        for name in ("sentence_bert_config.json", "config_sentence_transformers.json"):
            write_json(folder / name, {})

    def __call__(self, name, revision=None, allow_patterns="*", dry_run=False, **options):
        if self.error:
            raise errors.DryRunError("No access.") from self.error
        source = self.remote / (revision or self.main)
        folder = self.repository / "snapshots" / source.name
        names = [file.relative_to(source).as_posix() for file in source.rglob("*.*")]
        names = [name for name in names if any(fnmatch(name, pattern) for pattern in allow_patterns)]
        if dry_run:
            return [
                SimpleNamespace(filename=n, file_size=2e8, will_download=not (folder / n).exists())
                for n in names
            ]
        for name in names:
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(source / name, folder / name)
        if not revision:
            (self.repository / "refs").mkdir(exist_ok=True)
            (self.repository / "refs/main").write_text(self.main)
        return folder


@pytest.fixture
def hub(tmp_path, monkeypatch):
    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_CACHE", str(tmp_path / "hub"))
    monkeypatch.setattr(huggingface_hub, "snapshot_download", client := Hub(tmp_path))
    runtimes.loaded.cache_clear()
    return client


def test_a_download_is_announced_once_with_its_size(hub, capsys):
    for _ in range(2):
        identify("owner/model", "text")
    assert capsys.readouterr().err.count("Downloading owner/model (1.6 GB)") == 1


def test_a_hub_model_is_served_at_its_recorded_revision(hub):
    recorded, hub.main = identify("owner/model", "text"), "2" * 40
    save_text_encoder(hub.remote / hub.main, seed=2)
    hub("owner/model")
    assert (recorded.revision, identify("owner/model", "text").revision) == ("1" * 40, "2" * 40)
    hub.error = ConnectionError()
    assert identify(f"owner/model@{recorded.revision}", "text") == recorded
    mean = token_states(hub.remote / recorded.revision, ["hi"])[0].mean(0)
    assert_same_vectors(zs.encode_texts(["hi"], recorded).X, [mean / np.linalg.norm(mean)])


@pytest.mark.parametrize("marked_as_finished", [False, True])
def test_another_programs_partial_download_is_never_run(hub, marked_as_finished):
    hub("owner/model", allow_patterns=["config.json", "tokenizer*", "model.*"])
    if marked_as_finished:
        (cache_folder() / "downloaded").mkdir(parents=True)
        (cache_folder() / "downloaded" / hub.main).touch()
    hub.error = ConnectionError("No route")
    with pytest.raises(zs.InputError, match=r"may lack some of its settings.*No route"):
        zs.encode_texts(["hi"], "owner/model")
    hub.error = None
    assert np.linalg.norm(zs.encode_texts(["hi"], "owner/model").X) == pytest.approx(1, abs=1e-3)


def test_another_programs_whole_download_needs_no_connection(hub):
    hub("owner/model")
    hub.error = ConnectionError()
    assert np.linalg.norm(zs.encode_texts(["hi"], "owner/model").X) == pytest.approx(1, abs=1e-3)


@pytest.mark.parametrize(
    ("error", "advice"),
    [
        (errors.GatedRepoError, "Accept its terms"),
        (errors.RepositoryNotFoundError, "Check the name"),
        (errors.RevisionNotFoundError, "no such revision"),
        (errors.HfHubHTTPError, "Check the connection"),
    ],
)
def test_a_failed_download_names_its_own_remedy(hub, error, advice):
    hub.error = error("refused", response=Mock(headers={}))
    with pytest.raises(zs.InputError, match=advice) as raised:
        identify("owner/model", "text")
    assert ("connection" in str(raised.value)) == ("connection" in advice)


def test_a_message_of_the_library_is_not_cut_in_mid_sentence():
    with pytest.raises(zs.InputError, match=r"see the page of its repo\.$"), loading("name"):
        raise ImportError("\nThis needs a library: see the\npage of its repo.\n\nA long list.")


def test_wrong_encoders_are_refused(text_encoder, image_encoder, tmp_path):
    with pytest.raises(zs.InputError, match="reads images, not texts"):
        zs.encode_texts(TEXTS, image_encoder)
    with pytest.raises(zs.InputError, match="neither a folder nor a hub name"):
        zs.encode_texts(TEXTS, "./no/such/folder")
    with pytest.raises(zs.InputError, match="not a transformers model"):
        zs.encode_texts(TEXTS, tmp_path)
    save_file({"other": torch.zeros(1)}, text_encoder / "model.safetensors")
    with pytest.raises(zs.InputError, match="its weights lack"):
        zs.encode_texts(TEXTS, text_encoder)

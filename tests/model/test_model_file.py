import json
import os
import pickle
import signal
import subprocess
import sys

import numpy as np
import pytest
import quick
from hypothesis import given
from hypothesis import strategies as st
from safetensors.numpy import save_file
from synthetic import make_dataset

import zslearn as zs
from zslearn.core.errors import ModelFileError
from zslearn.model.file import read_model, write_model

DATA = make_dataset()


@pytest.fixture(scope="module")
def model():
    return quick.create("meta-vgan", DATA.classes).fit(DATA.train)


@pytest.fixture(scope="module")
def content(model, tmp_path_factory):
    path = tmp_path_factory.mktemp("model") / "model.zsl"
    model.save(path)
    return path.read_bytes()


@pytest.fixture
def saved(content, tmp_path):
    (tmp_path / "model.zsl").write_bytes(content)
    return tmp_path / "model.zsl"


def run_python(code, folder):
    return subprocess.run([sys.executable, "-c", code], cwd=folder, capture_output=True, text=True)


def test_a_new_process_predicts_the_same_without_torch_or_scikit_learn(model, saved):
    np.save(saved.with_name("X.npy"), DATA.test.X)
    code = """
import sys, numpy as np, zslearn as zs
np.save("p.npy", zs.load_predictor("model.zsl").predict_proba(np.load("X.npy")))
print(*{"torch", "sklearn", "scipy"} & set(sys.modules), end="")
"""
    assert run_python(code, saved.parent).stdout == ""
    np.testing.assert_array_equal(np.load(saved.with_name("p.npy")), model.predict_proba(DATA.test))


@given(data=st.data())
def test_any_cut_or_changed_byte_is_refused_or_harmless(model, content, tmp_path_factory, data):
    damaged, path = bytearray(content), tmp_path_factory.getbasetemp() / "damaged.zsl"
    position = data.draw(st.integers(0, len(content) - 1))
    if data.draw(st.booleans()):
        del damaged[position:]
    else:
        damaged[position] ^= data.draw(st.integers(1, 255))
    path.write_bytes(damaged)
    try:
        loaded = zs.load(path)
    except ModelFileError:
        return
    np.testing.assert_array_equal(loaded.predict_proba(DATA.test), model.predict_proba(DATA.test))


def test_a_file_that_cannot_be_read_says_why(content, tmp_path):
    path = tmp_path / "model.zsl"
    for written, message in [
        (b"", "is empty"),
        (content[:-9], "truncated"),
        (content[:200], "truncated"),
        (b"<!DOCTYPE html><html></html>", "not a zslearn model"),
        (pickle.dumps({"weights": [1]}), "not a zslearn model"),
    ]:
        path.write_bytes(written)
        with pytest.raises(ModelFileError, match=message):
            zs.load_predictor(path)
    for metadata, message in [
        (None, "not a zslearn model"),
        ({"zslearn": json.dumps({"format": 99})}, "newer"),
    ]:
        save_file({"weight": np.ones(3)}, path, metadata)
        with pytest.raises(ModelFileError, match=message):
            zs.load(path)


@pytest.mark.skipif(os.name != "posix", reason="needs a file size limit")
@pytest.mark.parametrize(("handler", "status"), [("SIG_DFL", -signal.SIGXFSZ), ("SIG_IGN", 1)])
def test_a_kill_or_a_full_disk_in_mid_write_leaves_the_earlier_model(saved, content, handler, status):
    code = f"""
import resource, signal, numpy as np
from zslearn.model.file import write_model
signal.signal(signal.SIGXFSZ, signal.{handler})
resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, 100_000))
write_model("model.zsl", {{}}, {{"large": np.ones(100_000)}})
"""
    result = run_python(code, saved.parent)
    assert result.returncode == status and saved.read_bytes() == content
    assert status < 0 or "which is unchanged" in result.stderr
    zs.load(saved).save(saved)
    assert {path.name for path in saved.parent.iterdir()} <= {"model.zsl", ".model.zsl.lock"}


def test_a_second_writer_cannot_undo_the_first(saved):
    first, second = (zs.load(saved).partial_fit(DATA.train.take(np.arange(n))) for n in (10, 20))
    first.save(saved)
    with pytest.raises(ModelFileError, match="changed since"):
        second.save(saved)
    first.partial_fit(DATA.train.take([0])).save(saved)
    assert zs.load(saved).counts_.sum() == 240 + 10 + 1


def test_a_model_saved_on_a_gpu_machine_is_not_tied_to_it(model, tmp_path):
    model.with_classes(DATA.classes).set_params(device="cuda:7").save(tmp_path / "model.zsl")
    assert zs.load(tmp_path / "model.zsl").device == "auto"


@pytest.mark.parametrize("change", [{"method": "future"}, {"settings": {"future": 1}}])
def test_a_method_or_setting_from_a_later_release_asks_for_an_upgrade(saved, change):
    file = read_model(saved)
    write_model(saved, file.fields | change, file.arrays)
    with pytest.raises(ModelFileError, match=r"'future'.*[Uu]pgrade"):
        zs.load(saved)


def test_numpy_values_serve_as_settings(tmp_path):
    model = zs.SAE(DATA.classes, tune=np.True_, encoder_weight=np.float32(2), random_state=np.int64(1))
    model.fit(DATA.train).save(tmp_path / "model.zsl")
    assert zs.load(tmp_path / "model.zsl").encoder_weight == 2

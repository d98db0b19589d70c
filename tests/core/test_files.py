import errno
import os
import subprocess
import sys
from pathlib import Path

import pytest

import zslearn as zs
from zslearn.core.files import locked, replacing, require_writable

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="needs pipes and flock")

WRITER = """
import sys
from zslearn.core.files import replacing
with replacing(sys.argv[1]) as scratch:
    print(scratch.write_text("new"), flush=True)
    sys.stdin.readline()
"""


def write(path, text):
    with locked(path), replacing(path) as scratch:
        scratch.write_text(text)


def failing(code):
    def fail(*arguments, **options):
        raise OSError(code, os.strerror(code))

    return fail


def test_a_pipe_is_written_to_and_stays_a_pipe(tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    reader = os.open(pipe, os.O_RDONLY | os.O_NONBLOCK)
    write(pipe, "answers")
    assert os.read(reader, 100) == b"answers" and pipe.is_fifo() and list(tmp_path.iterdir()) == [pipe]
    os.close(reader)


def test_a_file_that_the_shell_opened_keeps_what_it_holds(tmp_path):
    (log := tmp_path / "log").write_text("earlier ")
    with log.open("a") as file:
        write(f"/dev/fd/{file.fileno()}", "later")
    assert log.read_text() == "earlier later"


def test_a_place_that_cannot_be_written_is_found_before_the_work(tmp_path, monkeypatch):
    with pytest.raises(zs.InputError, match="is a folder"):
        require_writable(f"{tmp_path}/sorted/")
    monkeypatch.setattr(os, "mkdir", failing(errno.EROFS))
    with pytest.raises(zs.InputError, match=r"model\.zsl: Read-only"):
        require_writable(tmp_path / "model.zsl")


@pytest.mark.parametrize("code", [errno.ENOSYS, errno.ENOLCK, errno.EOPNOTSUPP])
def test_a_drive_without_locks_or_modes_works(tmp_path, monkeypatch, code):
    monkeypatch.setattr("fcntl.flock", failing(code))
    monkeypatch.setattr(Path, "chmod", failing(errno.EPERM))
    for text in ("first", "second"):
        with locked(tmp_path / "model"):
            write(tmp_path / "model", text)
    assert (tmp_path / "model").read_text() == "second"


def test_a_failing_disk_is_not_taken_for_one_without_flushing(tmp_path, monkeypatch):
    write(tmp_path / "model", "earlier")
    monkeypatch.setattr(os, "fsync", failing(errno.EIO))
    with pytest.raises(OSError, match="Input/output"):
        write(tmp_path / "model", "later")
    assert (tmp_path / "model").read_text() == "earlier"


def test_the_next_writer_clears_what_a_killed_one_left_but_spares_a_living_one(tmp_path):
    def start(name):
        command = [sys.executable, "-c", WRITER, tmp_path / name]
        process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        assert process.stdout.readline()
        return process

    with start("living.csv") as living, start("killed.csv") as killed:
        killed.kill()
        killed.wait()
        write(tmp_path / "other.csv", "text")
        assert [path.name.split(".")[1] for path in tmp_path.glob(".*.partial")] == ["living"]
    assert living.returncode == 0 and (tmp_path / "living.csv").read_text() == "new"

from pathlib import Path

import pytest
from command_line import zslearn
from scratch_files import own_folder, pictures, saved  # noqa: F401
from stand_in_encoder import stand_in_encoder, vector_of  # noqa: F401


@pytest.mark.parametrize("command", ["embed --out out/a.npz", "export --classes classes.csv --out out"])
def test_texts_are_written_only_on_request(command):
    def written(*arguments):
        zslearn(*command.split(), *arguments)
        content = b"".join(path.read_bytes() for path in Path("out").iterdir())
        return content.replace(b"\0", b"")

    Path("out").mkdir()
    saved("class,description\na,a secret plan\nb,another\n", "classes.csv")
    bare, named = (
        saved("text,label\nmy secret,a\n"),
        saved("id,text,label\nT77,his secret,b\n", "b.csv"),
    )
    for data in ([bare], [bare, named], [named, bare]):
        assert b"secret" not in written(*data)
    assert b"T77" in written(named) and b"my secret" in written(bare, "--keep-texts")

"""Runs the labelling tutorial's own commands, on generated photos."""

import re
import shlex
from pathlib import Path

from command_line import zslearn
from piles import FRUIT, give, settled, word_encoders  # noqa: F401
from servers import eventually, running
from tiny_encoders import save_photo

from zslearn.cli.main import main

DOCS = Path(__file__).parents[2] / "docs"
TUTORIAL = (DOCS / "tutorials" / "label.md").read_text(encoding="utf-8")


def test_from_a_folder_and_names_to_a_served_model():
    (names,) = re.findall(r"```text\n(.*?)```", TUTORIAL, re.DOTALL)
    Path("names.txt").write_text(names)
    for number, name in enumerate(names.split() * 8):
        save_photo(Path("photos", f"{2020 + number % 2}", f"{name} {number}.jpg"), FRUIT[name], number)
    save_photo(Path("new.jpg"), FRUIT["pear"], seed=99)
    label, fit, serve, curl = map(shlex.split, re.findall(r"```bash\n(.*?)\n```", TUTORIAL))

    with running(*label[1:]) as page:
        for _ in range(12):
            give(page, settled(page)["queue"][:1])
    zslearn(*fit[1:])
    with running(*serve[1:]) as server:
        _, address, _, upload = curl
        port = next(p.default for p in main.get_command(None, "serve").params if p.name == "port")
        path, (field, file) = address.removeprefix(f"http://127.0.0.1:{port}"), upload.split("=@")
        (answer,) = server.post(path, files={field: Path(file).read_bytes()}).json()["predictions"]
        assert answer["label"] == "pear"

        with running(*label[1:]) as page:
            page.post("/api/classes", json={"was": "pear", "name": "green pear"})
            eventually(lambda: "green pear" in server.get("/").json()["classes"])


def test_the_docs_name_every_option():
    pages = TUTORIAL + "".join((DOCS / name).read_text("utf-8") for name in ("serve.md", "cli.md"))
    parameters = [p for name in ("serve", "label") for p in main.get_command(None, name).params]
    options = [(p.secondary_opts or p.opts)[0] for p in parameters]
    assert [option for option in options if option[0] == "-" and option not in pages] == []

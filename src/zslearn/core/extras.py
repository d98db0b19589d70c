"""The message for an optional dependency that is not installed."""

import json
import shlex
from contextlib import suppress
from importlib import metadata
from urllib.parse import urlsplit
from urllib.request import url2pathname

from zslearn.core.errors import InputError


def missing_extra(extra: str, purpose: str) -> InputError:
    """zslearn is not on PyPI, so the command names the place that it was installed from."""
    command = f"pip install '.[{extra}]' (in the zslearn folder)"
    with suppress(metadata.PackageNotFoundError, KeyError):
        origin = json.loads(metadata.distribution("zslearn").read_text("direct_url.json") or "{}")
        url, editable = origin["url"], origin.get("dir_info", {}).get("editable")
        if "vcs_info" in origin:
            url = f"{origin['vcs_info']['vcs']}+{url}@{origin['vcs_info']['commit_id']}"
        if editable:
            command = f"pip install -e {shlex.quote(f'{url2pathname(urlsplit(url).path)}[{extra}]')}"
        else:
            command = f"pip install {shlex.quote(f'zslearn[{extra}] @ {url}')}"
    return InputError(f"{purpose} needs the {extra} extra. Install it: {command}")

"""Generates the reference page from the package's public names and their docstrings."""

from importlib import import_module

import griffe

import zslearn as zs
from zslearn.estimators.base import ZeroShotClassifier

SECTIONS = {
    "Methods": ("methods",),
    "Estimators": ("estimators",),
    "Prediction": ("model",),
    "Data": ("core", "data", "encoders"),
    "Evaluation": ("evaluation", "report"),
}


class InheritedSettings(griffe.Extension):
    """An estimator's docstring gains its bases' settings only when it is imported."""

    def on_class_instance(self, *, cls, **_):
        if cls.path.startswith("zslearn.methods.") and cls.docstring:
            imported = getattr(import_module(cls.module.path), cls.name)
            if issubclass(imported, ZeroShotClassifier):
                cls.docstring.value = imported.__doc__


def on_page_markdown(markdown, page, **_):
    if page.file.src_uri != "reference.md":
        return markdown
    homes = {
        name: getattr(getattr(zs, name), "__module__", "zslearn.model.calibration")
        for name in zs.__all__
    }
    for title, packages in SECTIONS.items():
        markdown += f"\n## {title}\n"
        for name in [name for name, home in homes.items() if home.split(".")[1] in packages]:
            markdown += f"\n::: {homes.pop(name)}.{name}\n"
    assert not homes, f"No section of the reference holds {list(homes)}."
    return markdown

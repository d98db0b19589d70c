"""The lists of names that benchmarks ship beside a matrix with no header."""

from pathlib import Path

from zslearn.core.account import note
from zslearn.core.errors import InputError, warn
from zslearn.data.class_codes import split_codes
from zslearn.tables.text_files import read_text

CLASS_LISTS = ("classes.txt", "class_names.txt")
ATTRIBUTE_LISTS = ("attributes.txt", "predicates.txt", "attribute_names.txt")


def names_beside(path: Path, file_names: tuple[str, ...], count: int) -> list[str] | None:
    """The nearest list with `count` names: in the file's folder, one below it, or two above it."""
    folder = path.resolve().parent
    below = [found for name in file_names for found in sorted(folder.glob(f"*/{name}"))]
    beside, *above = ([f / name for name in file_names] for f in (folder, *folder.parents[:2]))
    for candidate in beside + below + [found for level in above for found in level]:
        if candidate.is_file():
            lines = read_text(candidate).splitlines()
            names = split_codes([line.strip() for line in lines if line.strip()], [])[0]
            if len(names) == count:
                note(
                    "Class names" if file_names == CLASS_LISTS else "Attribute names",
                    f"from {candidate}",
                )
                if file_names == CLASS_LISTS and candidate.parent != folder:
                    warn(f"{path} names no classes, so their names come from {candidate}.")
                return names
    return None


def class_names_beside(path: Path, count: int, needed: bool = True) -> list[str]:
    names = names_beside(path, CLASS_LISTS, count)
    if needed and not names:
        raise InputError(
            f"This matrix has no class names. Put its {count} names in a first column, an array "
            f"called 'names', or one a line in {CLASS_LISTS[0]} beside it."
        )
    return names or []

"""Sizes past which input is refused, and the fewest classes that can be tuned on."""

from zslearn.core.errors import InputError

MAX_CLASSES = 100_000
MAX_WIDTH = 16_384
MAX_MEAN_VALUES = 60_000_000
MAX_MAGNITUDE = 1e15  # squares must stay finite in float32
FEWEST_CLASSES_TO_HOLD_OUT = 4


def require_within(size: int, limit: int, what: str, remedy: str) -> None:
    if size > limit:
        raise InputError(f"{size:,} {what} is past the limit of {limit:,}. {remedy}")


def require_room(classes: int, width: int) -> None:
    """The default method holds a mean for each class."""
    remedy = "Reduce the features, e.g. by PCA, or split the classes among several models."
    require_within(classes * width, MAX_MEAN_VALUES, "classes x feature columns", remedy)

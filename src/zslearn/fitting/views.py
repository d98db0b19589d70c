"""Which columns of a row came from one encoder, and which descriptions lie in the same space."""

from dataclasses import dataclass
from itertools import accumulate, pairwise

from zslearn.core.classes import ClassTable
from zslearn.core.encoder_id import EncoderId
from zslearn.core.errors import InputError


@dataclass(frozen=True)
class View:
    """The columns from `start` to `stop`. `parts` numbers the class table's parts in their space.

    They are `encoded` if they are known to come from an encoder.
    """

    start: int
    stop: int
    parts: tuple[int, ...] = ()
    encoded: bool = False

    @property
    def columns(self) -> slice:
        return slice(self.start, self.stop)


def views_of(
    width: int, encoder: EncoderId | None, table: ClassTable, shared_space: bool
) -> tuple[View, ...]:
    """Spaces are shared by the encoders' identity, or on the user's word: never by equal width."""
    texts = tuple(j for j, part in enumerate(table.parts) if part.kind == "text")
    if shared_space:
        parts = texts or tuple(range(len(table.parts)))
        size, *others = {table.parts[j].width for j in parts}
        if others or size > width or not table.is_described:
            raise InputError(
                f"With shared_space, each class needs a vector like the rows (width {width}) or like "
                "their first columns. Give them as zs.ClassTable(names, vectors)."
            )
        own = [*accumulate(view.width or 0 for view in encoder.views)] if encoder else []
        stops = own if own[:1] == [size] else sorted({size, width})
        return (View(0, size, parts, True), *(View(*columns) for columns in pairwise(stops)))
    encoders = encoder.views or (encoder,) if encoder else (None,)
    widths = [view.width or 0 for view in encoder.views] if encoder and encoder.views else [width]
    views = []
    for view, size, stop in zip(encoders, widths, accumulate(widths), strict=True):
        same = view and table.encoder and view.revision == table.encoder.revision
        shared = tuple(j for j in texts if same and table.parts[j].width == size)
        views.append(View(stop - size, stop, shared, view is not None))
    return tuple(views)

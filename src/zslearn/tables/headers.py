"""What a column's name says about its role. Each tuple is in order of preference."""

import re

from zslearn.core.names import name_key

PLAIN_CLASS = ("class name", "classname", "class", "classes", "name", "names", "class label", "label")
CLASS = (*PLAIN_CLASS, "labels", "label name", "intent", "intents", "species", "category", "categories")
ANSWER = ("label text", "label name", "class name", "label", "labels", "class", "class label", "target")
LABEL = (*ANSWER, "intent", "category", "species", "topic", "tag", "class id", "label id", "y")
TEXT = ("text", "texts", "sentence", "utterance", "message", "body", "content", "query", "question")
DESCRIPTION = ("description", "descriptions", "desc", "definition", "summary", "prompt", *TEXT)
IMAGE = ("path", "image", "image path", "file", "filename", "file name", "filepath", "file path")
REMARK = ("note", "notes", "comment", "comments", "remark", "remarks")
SPLIT = ("split", "fold", "seen", "unseen", "is seen", "is unseen")
USUAL = {*CLASS, *LABEL, *DESCRIPTION, *IMAGE, "id", "what it looks like"} - {"y"}

_ID = re.compile(
    r"(.* )?(id|uuid)|((row|class|label|sample|image) )?index|idx|row( number)?|n[or]\.?|#"
)
_DESCRIPTION = re.compile(r"\w+ description|description of( \w+){1,2}")
_UNNAMED = re.compile(r"|unnamed: \d+(\.\d+)?|index level \d+|level \d")


def words(name: str) -> str:
    """
    >>> words("002.Grizzly_bear"), words("cardArrival"), words("TicketID")
    ('grizzly bear', 'card arrival', 'ticket id')
    """
    return name_key(re.sub(r"(?<=[a-z]{2})(?=[A-Z])", " ", name))


def is_known(name: str) -> bool:
    return words(name) in USUAL or bool(_DESCRIPTION.fullmatch(words(name)))


def is_unnamed(name: str) -> bool:
    """Whether this is what pandas or R call an index that has no name."""
    return bool(_UNNAMED.fullmatch(words(name)))


def is_id(name: str) -> bool:
    """
    >>> [is_id(name) for name in ("ID", "user_id", "Unnamed: 0", "index", "humid", "heat index")]
    [True, True, True, True, False, False]
    """
    return is_unnamed(name) or bool(_ID.fullmatch(words(name)))

"""Pages link to each other as files, so that they can be read in the repository too. This makes those references."""

import re
from typing import Any


def _convert(app: Any, page: str, source: list[str]) -> None:
    source[0] = re.sub(r"`([^`<]+)<([\w/]+)\.rst>`__?", r":doc:`\1<\2>`", source[0])


def setup(app: Any) -> None:
    app.connect("source-read", _convert)

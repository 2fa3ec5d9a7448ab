"""Reports and attention maps, which show themselves in a notebook."""

import html
import json
import os
from collections.abc import Iterator, Mapping
from typing import Any

from . import _native
from ._calls import Call, decoded
from ._data import FilePath


class Page:
    """One HTML file without scripts."""

    def __init__(self, page: bytes) -> None:
        self.html = decoded(page)

    def save(self, path: FilePath) -> None:
        """Writes the page. It refuses to replace a file that is no page of Heed's."""
        with Call():
            _native.write_page(os.fsencode(path), self.html)

    def _repr_html_(self) -> str:
        # A frame keeps the page's styles out of the notebook.
        style = "width:100%;height:640px;border:0"
        return f'<iframe sandbox srcdoc="{html.escape(self.html)}" style="{style}"></iframe>'


class Report(Page, Mapping[str, Any]):
    """How a model did.

    Its items are the members of `heed eval --json`, and `print` gives the command's text.
    """

    def __init__(self, scores: bytes, headline: bytes, text: bytes, page: bytes) -> None:
        super().__init__(page)
        self._scores: dict[str, Any] = json.loads(scores)
        self._headline, self._text = decoded(headline), decoded(text)

    def __getitem__(self, key: str) -> Any:
        return self._scores[key]

    def __iter__(self) -> Iterator[str]:
        return iter(self._scores)

    def __len__(self) -> int:
        return len(self._scores)

    def __str__(self) -> str:
        return self._text

    def __repr__(self) -> str:
        return f"<Report: {self._headline}>"

"""HTML reports, and results that show as one in a notebook."""

import html
from os import PathLike
from typing import Any, Generic, TypeVar

from . import _native

Path = str | PathLike[str]
Native = TypeVar("Native", _native.Model, _native.Trained, _native.Fit, _native.Sweep)


class Report:
    """One offline HTML page."""

    def __init__(self, page: str) -> None:
        self.html = page

    def save(self, path: Path) -> None:
        _native.write_text(path, self.html)

    def _repr_html_(self) -> str:
        # The frame keeps the page's styles and script away from the notebook's.
        style = "width: 100%; height: 44em; border: 0; resize: vertical"
        return f'<iframe sandbox="allow-scripts" style="{style}" srcdoc="{html.escape(self.html)}"></iframe>'


class Result(Generic[Native]):
    def __init__(self, native: Native) -> None:
        self._native: Native = native

    def summary(self) -> dict[str, Any]:
        """What the command of the same name prints with `--json`."""
        return self._native.summary()

    def report(self) -> Report:
        return Report(self._native.report())

    def _repr_html_(self) -> str:
        return self.report()._repr_html_()

    def __repr__(self) -> str:
        return self._native.describe()

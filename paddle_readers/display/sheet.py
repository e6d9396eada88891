"""A figure that needs no display, appears once in a notebook, and keeps users' text as text."""

from __future__ import annotations

import base64
import io
import re
import sys
import warnings
from typing import Any

import matplotlib
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.font_manager import fontManager

from paddle_readers.errors import warn

_MISSING_LETTER = r"Glyph \d+ .*missing from"
_CHINESE_FONTS = (
    "Noto Sans CJK",
    "Noto Sans SC",
    "Source Han Sans",
    "WenQuanYi",
    "Microsoft YaHei",
    "SimHei",
    "PingFang",
    "Hiragino Sans GB",
    "Arial Unicode",
    "Droid Sans Fallback",
    "FZ",
)


class Sheet(Figure):
    """pyplot does not know of it, so it opens no window and is freed like any object."""

    def __init__(self, width: float, height: float) -> None:
        super().__init__(figsize=(width, height), dpi=100, facecolor="white")
        FigureCanvasAgg(self)
        self._shown_in_cell: int | None = None

    def draw(self, renderer: Any) -> None:
        """Draw, with one warning for all the letters that no font has, where matplotlib gives one for each."""
        with warnings.catch_warnings(record=True) as caught:
            warnings.filterwarnings("always", _MISSING_LETTER)
            super().draw(renderer)
        others = [warning for warning in caught if not re.match(_MISSING_LETTER, str(warning.message))]
        for other in others:
            warnings.warn_explicit(other.message, other.category, other.filename, other.lineno)
        if len(others) < len(caught):
            warn(
                "No installed font has some letters of the captions, so they are drawn as boxes. For Chinese, install "
                f"Noto Sans CJK, and delete the list of fonts in {matplotlib.get_cachedir()}."
            )

    def present(self) -> None:
        """Show the figure if this is a notebook, whether or not it ends up as the cell's value."""
        shell = _notebook_shell()
        if shell is not None:
            self._publish(shell)
            self._shown_in_cell = shell.execution_count

    def _ipython_display_(self) -> None:
        shell, shown_in_cell, self._shown_in_cell = _notebook_shell(), self._shown_in_cell, None
        if shell is not None and shell.execution_count != shown_in_cell:
            self._publish(shell)

    def _publish(self, shell: Any) -> None:
        png = io.BytesIO()
        self.savefig(png, format="png")
        shell.display_pub.publish({"image/png": base64.b64encode(png.getvalue()).decode(), "text/plain": repr(self)})


def plain_text() -> dict[str, Any]:
    """Return the settings of text in which ``$`` is a dollar, and Chinese is drawn if a font for it is installed."""
    installed = sorted({font.name for font in fontManager.ttflist if font.name.startswith(_CHINESE_FONTS)})
    families = [*matplotlib.rcParams["font.family"], *installed[:2]]
    return {"parse_math": False, "usetex": False, "fontfamily": families, "fontsize": 8, "color": "black"}


def _notebook_shell() -> Any:
    shell = sys.modules["IPython"].get_ipython() if "IPython" in sys.modules else None
    return shell if hasattr(shell, "kernel") else None

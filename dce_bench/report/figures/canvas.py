"""The look that figures share, and turning a Figure into SVG or PDF."""

import io
import warnings
from typing import Any, Literal

from dce_bench.report.model import Figure

# Okabe and Ito's palette, which colour-blind readers can tell apart.
BLUE, ORANGE, SKY, GREY, INK = "#0072B2", "#D55E00", "#56B4E9", "#777777", "#222222"

_STYLE: Any = {
    "font.size": 9,
    "axes.titlesize": 9,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "figure.labelsize": 9,
    "legend.frameon": False,
    "xtick.labelsize": 8,
    "ytick.labelsize": 8,
    "text.parse_math": False,  # a $ in a user's name is a dollar sign
    "svg.fonttype": "none",
    "svg.hashsalt": "dce-bench",
    "pdf.fonttype": 42,
}
_NO_DATES = {
    "svg": dict.fromkeys(["Date", "Creator", "Format", "Type"]),
    "pdf": {"CreationDate": None},
}


def render(figure: Figure, kind: Literal["svg", "pdf"]) -> bytes:
    import matplotlib
    import matplotlib.figure

    with matplotlib.rc_context(_STYLE), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        canvas = matplotlib.figure.Figure(figsize=figure.size, layout="constrained")
        figure.draw(canvas)
        canvas.savefig(content := io.BytesIO(), format=kind, metadata=_NO_DATES[kind])
    return content.getvalue()


def short(name: str, most: int = 28) -> str:
    """Cut from the middle, since names that differ often do so at the end."""
    return name if len(name) <= most else f"{name[: most // 2]}…{name[-most // 2 + 1 :]}"

"""An SVG of appset's figures as shares of Argo CD's."""

from __future__ import annotations

import math
from html import escape

from .run import Figures

COLUMNS = {"wall": "Wall time", "cpu": "CPU", "memory": "Memory"}
LABELS, COLUMN, BAR, ROW, TOP = 190, 210, 150, 26, 58


def chart(pairs: dict[str, tuple[Figures, Figures]]) -> str:
    """`pairs` holds appset's figures and Argo CD's for each phase."""
    width, height = LABELS + COLUMN * len(COLUMNS), TOP + ROW * len(pairs) + 6
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {width} {height}" font-family="sans-serif" '
        'font-size="13">',
        f'<rect width="{width}" height="{height}" fill="white"/>',
        '<text x="8" y="20" font-weight="bold">appset (blue) as a share of Argo CD (grey)</text>',
    ]
    parts += [f'<text x="8" y="{TOP + ROW * row + 13}">{escape(name)}</text>' for row, name in enumerate(pairs)]
    for column, (field, title) in enumerate(COLUMNS.items()):
        x = LABELS + COLUMN * column
        parts.append(f'<text x="{x}" y="{TOP - 10}">{title}</text>')
        for row, (ours, theirs) in enumerate(pairs.values()):
            y, share = TOP + ROW * row, getattr(ours, field) / max(getattr(theirs, field), 0.01)
            if math.isnan(share):
                continue
            parts += [
                f'<rect x="{x}" y="{y}" width="{BAR}" height="17" fill="#d9dde3"/>',
                f'<rect x="{x}" y="{y}" width="{BAR * min(share, 1):.1f}" height="17" fill="#1f6feb"/>',
                f'<text x="{x + BAR + 5}" y="{y + 13}">{share:.{0 if share >= 0.1 else 1}%}</text>',
            ]
    return "\n".join([*parts, "</svg>\n"])

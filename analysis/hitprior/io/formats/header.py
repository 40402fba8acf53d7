"""Find the header among the first rows of a sheet or a text file."""

import re
from collections.abc import Sequence

from hitprior.io.column_names import key, landmarks
from hitprior.io.formats.table import MOST_COLUMNS
from hitprior.io.layout import Layout

ROWS_SEARCHED = 60
_RESULT = re.compile(r"-?[01]|-?\d+[.,]\d+|inactive", re.IGNORECASE)


def header_row(rows: Sequence[Sequence[str]], layout: Layout) -> tuple[int, int]:
    """Return the header's position, and how many names of known columns it holds.

    A title or a note fills few cells. Among the fuller rows, the header is the first with most known names.
    """
    known = landmarks(layout)
    rows = [row[:MOST_COLUMNS] for row in rows[:ROWS_SEARCHED]]
    filled = [sum(bool(cell.strip()) for cell in row) for row in rows]
    typical = sorted(count for count in filled if count)[sum(map(bool, filled)) // 2]
    scores = {
        position: len(known & set(map(key, set(row))))
        for position, row in enumerate(rows)
        if 2 * filled[position] >= typical and filled[position]
    }
    for position in list(scores)[1:]:
        # Among results, a cell that says "compound" makes no header.
        if scores[position] == 1 and any(_RESULT.fullmatch(cell.strip()) for cell in rows[position]):
            scores[position] = 0
    best = max(scores, key=lambda position: (scores[position], filled[position] * (scores[position] > 0)))
    if not scores[best]:
        best = next(position for position in scores if 2 * filled[position] > typical)
    return best, scores[best]

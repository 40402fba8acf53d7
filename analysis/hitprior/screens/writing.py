"""Write tables in which a user's text stays text."""

import pandas as pd

from hitprior.runtime.files import PathLike, replacing

# A spreadsheet takes a cell that starts so for a formula. Apostrophes count too, so that a reader
# can take exactly one off again.
FORMULA_START = r"'*[=+\-@\t\r]"


def spreadsheet_safe(table: pd.DataFrame) -> pd.DataFrame:
    """Return the table with an apostrophe before any text or header that would open as a formula.

    `read_screen` takes the apostrophe off again. Numbers are left alone.
    """
    safe = table.copy()
    for position, dtype in enumerate(table.dtypes):
        if dtype.kind == "O":
            safe.isetitem(position, _guarded(table.iloc[:, position]))
    return safe.set_axis(_guarded(pd.Series(table.columns)).tolist(), axis=1)


def write_csv(table: pd.DataFrame, path: PathLike) -> None:
    """Write a spreadsheet-safe CSV file without the index. A failure leaves an earlier file whole."""
    with replacing(path) as scratch:
        spreadsheet_safe(table).to_csv(scratch, index=False)


def _guarded(values: pd.Series) -> pd.Series:
    text = values.astype("str")
    negative_number = text.str.fullmatch(r"-\d+\.?\d*(e[+-]?\d+)?")
    return text.mask(text.str.match(FORMULA_START) & ~negative_number, "'" + text)

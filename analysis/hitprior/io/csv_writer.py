"""Write tables in which a user's text stays text."""

import pandas as pd

from hitprior.runtime.outputs import PathLike, replace_on_success

# A spreadsheet takes a cell that starts so for a formula. Apostrophes count too, so that a reader
# can take exactly one off again.
FORMULA_START = r"'*[=+\-@\t\r]"
_TEXT_KINDS = "OU"


def spreadsheet_safe(table: pd.DataFrame) -> pd.DataFrame:
    """Return the table with an apostrophe before any text or header that would open as a formula.

    `read_screen` takes the apostrophe off again. Numbers are left alone.
    """
    safe = table.copy()
    for position, dtype in enumerate(table.dtypes):
        if dtype.kind in _TEXT_KINDS:
            safe.isetitem(position, _escape_formulas(table.iloc[:, position]))
    return safe.set_axis(_escape_formulas(pd.Series(table.columns)).tolist(), axis=1)


def write_csv(table: pd.DataFrame, path: PathLike) -> None:
    """Write a spreadsheet-safe CSV file without the index. A failure leaves an earlier file whole."""
    safe = spreadsheet_safe(table)
    # Python 3.12 quotes a cell for a carriage return only if the lines end in one.
    line_end = "\r\n" if _has_carriage_return(safe) else None
    with replace_on_success(path) as scratch:
        safe.to_csv(scratch, index=False, lineterminator=line_end)


def _has_carriage_return(table: pd.DataFrame) -> bool:
    columns = [values for _, values in table.items() if values.dtype.kind in _TEXT_KINDS]
    texts = [table.columns.astype("str"), *columns]
    return any(text.str.contains("\r", regex=False).any() for text in texts)


def _escape_formulas(values: pd.Series) -> pd.Series:
    text = values.astype("str")
    negative_number = text.str.fullmatch(r"-\d+\.?\d*(e[+-]?\d+)?")
    return text.mask(text.str.match(FORMULA_START) & ~negative_number, "'" + text)

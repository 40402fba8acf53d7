"""Open a text file, and say why one cannot be read."""

import gzip
import json
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from io import TextIOWrapper
from pathlib import Path
from typing import TextIO

from hitprior.runtime.advice import advice
from hitprior_models import InputError

MOST_ROW_BYTES = 4_000_000
ROW_LIMIT = f"the limit of {MOST_ROW_BYTES // 10**6} MB"


def is_gzipped(path: Path) -> bool:
    """Say whether the file's name marks it as gzipped."""
    return path.suffix.lower() == ".gz"


@contextmanager
def open_text(path: Path, encoding: str | None) -> Iterator[TextIO]:
    """Yield the file's text, by default as Unicode. A failure inside the block becomes an InputError."""
    try:
        with gzip.open(path) if is_gzipped(path) else path.open("rb") as data:
            yield TextIOWrapper(data, encoding or json.detect_encoding(data.peek(4)))
    except UnicodeError as error:
        raise undecodable(path, encoding) from error
    except (OSError, EOFError, zlib.error) as error:
        raise unreadable(path, error) from error


def check_line_lengths(path: Path) -> None:
    """Refuse a line over the limit, before any reader holds it in memory."""
    number, length = 1, 0
    with open_text(path, "latin-1") as file:
        while chunk := file.read(1 << 20):
            first, *others = chunk.split("\n", 1)
            if (length := length + len(first)) > MOST_ROW_BYTES:
                raise InputError(
                    f"{path.name}, line {number}: the line is longer than {ROW_LIMIT}. Check that the file "
                    "is a table, with one row per line."
                )
            if others:
                number, length = number + chunk.count("\n"), len(chunk) - chunk.rfind("\n") - 1


def undecodable(path: Path, encoding: str | None) -> InputError:
    """Return the error for bytes that are not text in this encoding."""
    return InputError(
        f"{path.name}: the text is not {encoding or 'UTF-8 or UTF-16'}. "
        + advice(
            'Name its encoding with {Layout.encoding}: in the West, Excel writes cp1252 for "CSV". '
            'Or save it as "CSV UTF-8".'
        )
    )


def unreadable(path: Path, error: Exception) -> InputError:
    """Return the error for a file that is damaged, or not of the format that its name says."""
    return InputError(
        f"{path.name}: cannot be read ({str(error).strip().rstrip('.')}). If it is truncated or damaged, "
        "copy it again; if it is of another format, give it that format's ending."
    )

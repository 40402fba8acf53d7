"""Open a text file, and say why one cannot be read."""

import gzip
import json
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from io import TextIOWrapper
from pathlib import Path
from typing import TextIO

from hitprior_models import InputError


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


def undecodable(path: Path, encoding: str | None) -> InputError:
    """Return the error for bytes that are no text in this encoding."""
    return InputError(
        f"{path.name}: the text is not {encoding or 'UTF-8 or UTF-16'}. Name its encoding with --encoding: "
        'in the West, Excel writes cp1252 for "CSV". Or save it as "CSV UTF-8".'
    )


def unreadable(path: Path, error: Exception) -> InputError:
    """Return the error for a file that is damaged, or not of the format that its name says."""
    return InputError(
        f"{path.name}: cannot be read ({str(error).strip().rstrip('.')}). If it is truncated or damaged, "
        "copy it again; if it is of another format, give it that format's ending."
    )

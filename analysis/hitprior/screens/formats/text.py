"""Open a text file, and say why one cannot be read."""

import gzip
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TextIO

from hitprior_models import InputError


def is_gzipped(path: Path) -> bool:
    """Say whether the file's name marks it as gzipped."""
    return path.suffix.lower() == ".gz"


@contextmanager
def open_text(path: Path, encoding: str) -> Iterator[TextIO]:
    """Yield the file's text. Any failure to read it inside the block becomes an InputError."""
    opener = gzip.open if is_gzipped(path) else open
    codec = "utf-8-sig" if encoding.lower() in ("utf-8", "utf8") else encoding
    try:
        with opener(path, "rt", encoding=codec) as file:
            yield file
    except UnicodeError as error:
        raise undecodable(path, encoding) from error
    except (OSError, EOFError, zlib.error) as error:
        raise unreadable(path, error) from error


def undecodable(path: Path, encoding: str) -> InputError:
    """Return the error for bytes that are no text in this encoding."""
    return InputError(
        f"{path.name}: the text is not {encoding}. Name its encoding with --encoding: Excel writes "
        'cp1252 for "CSV" and utf-16 for "Unicode Text". Or save it as "CSV UTF-8".'
    )


def unreadable(path: Path, error: Exception) -> InputError:
    """Return the error for a file that is damaged, or not of the format that its name says."""
    return InputError(
        f"{path.name}: cannot be read ({str(error).strip().rstrip('.')}). If it is truncated or damaged, "
        "copy it again; if it is of another format, give it that format's ending."
    )

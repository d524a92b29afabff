"""Finding the shipped files, decoding text, and writing without leaving half a file."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from dce_bench.base.errors import InputError

PACKAGE = Path(__file__).parents[1]
PARTIAL_SUFFIX = ".dce-partial"


def shipped(folder: str) -> Path:
    """Where `configs` or `datasets` is: inside the wheel, or at the top of a checkout."""
    packed = PACKAGE / "_shipped" / folder
    return packed if packed.is_dir() else PACKAGE.parent / folder


def decode(content: bytes, encoding: str | None = None) -> str:
    from charset_normalizer import from_bytes

    candidates = [encoding] if encoding else ["utf_8", "utf_16", "cp1252"]
    match = from_bytes(content, cp_isolation=candidates, threshold=10, language_threshold=2).best()
    if match is None:
        raise InputError(f"it is not {' or '.join(candidates)} text. Save it as UTF-8.")
    return str(match)


@contextmanager
def atomic(path: Path) -> Iterator[BinaryIO]:
    """Open a file that takes the place of `path` only once it is whole."""
    partial = path.with_name(f".{path.name}.{os.getpid()}{PARTIAL_SUFFIX}")
    try:
        with partial.open("wb") as file:
            yield file
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def write_text(path: Path, text: str) -> None:
    with atomic(path) as file:
        file.write(text.encode())

"""The store of finished work: named arrays under a key, compressed and checksummed.

A piece that is missing, cut short or damaged reads as absent, and is made again.
"""

import io
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from typing import BinaryIO

import numpy as np
import zstandard
from numpy.lib.format import read_array, write_array

from dce_bench.base.arrays import Array
from dce_bench.base.files import PARTIAL_SUFFIX, atomic

Piece = dict[str, Array]

_END = b"end of piece"


class StoreError(OSError):
    """The store cannot be written, so going on would lose work."""


class Store:
    def _reader(self, key: str) -> BinaryIO:
        raise NotImplementedError

    def _writer(self, key: str) -> AbstractContextManager[BinaryIO]:
        raise NotImplementedError

    def put(self, key: str, piece: Piece) -> None:
        # A negative level trades a little size for several times the speed.
        packer = zstandard.ZstdCompressor(level=-1, write_checksum=True)
        with self._writer(key) as file, packer.stream_writer(file, closefd=False) as stream:
            for array in (np.array([key, *piece]), *piece.values()):
                write_array(stream, array, allow_pickle=False)
            stream.write(_END)

    def get(self, key: str) -> Piece | None:
        try:
            with self._reader(key) as file:
                stream = zstandard.ZstdDecompressor().stream_reader(file)
                own_key, *names = read_array(stream, allow_pickle=False).tolist()
                piece = {name: read_array(stream, allow_pickle=False) for name in names}
                # Reading to the end is what verifies the checksum.
                return piece if own_key == key and stream.read() == _END else None
        except Exception:  # damaged bytes can trip the parsers in any number of ways
            return None

    def raw(self, key: str) -> bytes | None:
        try:
            with self._reader(key) as file:
                return file.read()
        except OSError:
            return None

    def put_raw(self, key: str, content: bytes) -> None:
        with self._writer(key) as file:
            file.write(content)


class DiskStore(Store):
    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def _path(self, key: str) -> Path:
        return self.folder / f"{key[:32]}.piece"

    def _reader(self, key: str) -> BinaryIO:
        return self._path(key).open("rb")

    @contextmanager
    def _writer(self, key: str) -> Iterator[BinaryIO]:
        try:
            with atomic(self._path(key)) as file:
                yield file
        except OSError as error:
            raise StoreError(error.errno, error.strerror, str(self.folder)) from error

    def sweep(self) -> None:
        """Remove what a killed run left half written."""
        for path in self.folder.glob(f".*{PARTIAL_SUFFIX}"):
            path.unlink(missing_ok=True)

    def size(self) -> int:
        return sum(path.stat().st_size for path in self.folder.glob("*.piece"))


class MemoryStore(Store):
    """For workers that share no disk with the client: pieces come and go with the job."""

    def __init__(self, given: dict[str, bytes]) -> None:
        self.given = given
        self.made: dict[str, bytes] = {}

    def _reader(self, key: str) -> BinaryIO:
        return io.BytesIO(self.given.get(key, b""))

    @contextmanager
    def _writer(self, key: str) -> Iterator[BinaryIO]:
        buffer = io.BytesIO()
        yield buffer
        self.made[key] = buffer.getvalue()

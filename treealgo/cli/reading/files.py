"""Opening a file, and choosing its reader by the ending of its name."""

import gzip
import io
import sys
import zlib
from collections.abc import Sequence
from contextlib import AbstractContextManager, nullcontext
from mmap import ACCESS_READ, mmap
from pathlib import Path
from typing import IO, cast

from treealgo.cli.notation import Notation
from treealgo.cli.reading.arff import read_arff
from treealgo.cli.reading.delimited import read_delimited
from treealgo.cli.reading.parquet import read_parquet
from treealgo.cli.reading.sheet import Sheet
from treealgo.cli.reading.workbook import read_workbook
from treealgo.errors import ArgumentError, DataError

_FORMATS = "CSV, TSV, ARFF (each also as .gz), xlsx or Parquet"
_FOREIGN = ".xls .xlsb .ods .numbers .json .jsonl .zip .bz2 .xz .zst .feather .pkl .rds .sav .dta"


def read_sheet(path: Path, notation: Notation, wanted: Sequence[str] = ()) -> Sheet:
    """The table in a file, or in standard input for `-`. `wanted` names help to find its header."""
    source = source_name(path)
    ending = Path(path.name.lower().removesuffix(".gz")).suffix
    if ending in _FOREIGN.split():
        raise DataError(f"{source} is a {ending} file. Give the table as {_FORMATS}.")
    if str(path) != "-" and path.is_dir():
        return read_parquet(path, source)
    try:
        with open_bytes(path) as stream:
            if ending in (".xlsx", ".xlsm"):
                return read_workbook(stream, source, notation, wanted)
            if ending in (".parquet", ".pq"):
                return read_parquet(stream, source)
            # Mapping a file saves a copy, which is a fifth of the time of reading a large one.
            can_map = str(path) != "-" and path.suffix.lower() != ".gz" and path.stat().st_size > 0
            raw = mmap(stream.fileno(), 0, access=ACCESS_READ) if can_map else stream.read()
        content = _as_utf8(raw, notation.encoding)
        if ending == ".arff":
            return read_arff(io.TextIOWrapper(io.BytesIO(content), "utf-8-sig"), source)
        return read_delimited(content, source, notation, wanted)
    except UnicodeError as error:
        raise DataError(
            f"{source} is not {notation.encoding} text. Name its encoding with --encoding: for "
            "example gbk, utf-16 or cp1252. If it is not text at all, give it a name that ends in "
            "its format: .csv.gz, .xlsx or .parquet."
        ) from error
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise DataError(f"{source} is cut short, or is not gzip ({error}).") from error


def source_name(path: Path) -> str:
    return "standard input" if str(path) == "-" else str(path)


def open_bytes(path: Path) -> AbstractContextManager[IO[bytes]]:
    if str(path) == "-":
        return nullcontext(sys.stdin.buffer)
    if path.suffix.lower() == ".gz":
        return cast(IO[bytes], gzip.open(path))
    return path.open("rb")


def _as_utf8(content: bytes | mmap, encoding: str) -> bytes | mmap:
    try:
        return content if encoding.lower() == "utf-8" else str(content, encoding).encode()
    except LookupError as error:
        raise ArgumentError(
            f"There is no encoding {encoding!r}. Give --encoding a name such as gbk or utf-16."
        ) from error

"""Reading a data file as a stream of rows."""

from __future__ import annotations

import io
import json
import re
import sys
from collections.abc import Iterator, Mapping
from itertools import chain, islice
from pathlib import Path
from typing import IO, Any

from ..batch.rows import AMBIGUOUS, NO_COLUMN, reply_in
from ..extras import require
from ..settings import MAX_JSON_DEPTH
from .options import FORMATS
from .records import MAX_ROW_LENGTH, CannotRun, Record, broken, no_column
from .tables import read_table

ROWS_TO_FIND_COLUMN, BYTES_TO_FIND_COLUMN = 100, 2_000_000
MAX_ROW_DEPTH = MAX_JSON_DEPTH + 20  # Room for what a log wraps round a reply.
_ENDINGS = {"ndjson": "jsonl", "pq": "parquet"}
_BLOCK = 1 << 16
_VISIBLE = re.compile(r"\S")


class Source:
    """Iterating gives the file's records, or raises `CannotRun`."""

    def __init__(self, file: str, format: str | None, column: str | None) -> None:
        self.name = "standard input" if file == "-" else file
        ending = "jsonl" if file == "-" else Path(file).suffix.lower().removeprefix(".")
        self.format = format or _ENDINGS.get(ending, ending)
        self.column = column
        self.bytes: IO[bytes] = sys.stdin.buffer if file == "-" else open(file, "rb")  # noqa: SIM115
        self._size = Path(file).stat().st_size if file != "-" and self.format != "parquet" else 0

    def share_read(self) -> float | None:
        return self.bytes.tell() / self._size if self._size else None

    def close(self) -> None:
        self.bytes.close()

    def __iter__(self) -> Iterator[Record]:
        try:
            records = self._records()
            first, size = [], 0
            for record in islice(records, ROWS_TO_FIND_COLUMN):
                first.append(record)
                if (size := size + record.size) > BYTES_TO_FIND_COLUMN:
                    break
            self._require_column([record.row for record in first])
            yield from chain(first, records)
        except UnicodeDecodeError:
            raise CannotRun(f"{self.name} is not UTF-8: save it with that encoding") from None
        except CannotRun as problem:
            raise CannotRun(f"{self.name}: {problem}") from None

    def _records(self) -> Iterator[Record]:
        if self.format not in FORMATS:
            raise CannotRun(
                f"its name does not show its format: pass --format with one of {', '.join(FORMATS)}"
            )
        if self.format == "parquet":
            return _parquet(self.bytes)
        # Kept, because collecting it would close the file.
        text = self._text = io.TextIOWrapper(self.bytes, encoding="utf-8-sig", newline="")
        if self.format == "json":
            return _JsonValues(text).records()
        if self.format == "jsonl":
            return _json_lines(_lines(text))
        return read_table(_lines(text), self.column, "\t,;|" if self.format == "tsv" else ",;\t|")

    def _require_column(self, rows: list[Any]) -> None:
        if not rows:
            raise CannotRun("there are no rows to check")
        mappings = [row for row in rows if isinstance(row, Mapping)]
        replies = [row.get("actual_json", reply_in(row, self.column)) for row in mappings]
        if replies and all(reply is AMBIGUOUS for reply in replies):
            raise CannotRun("its rows have several columns that could hold the replies: choose with --column")
        if replies and all(reply is NO_COLUMN for reply in replies):
            names = ", ".join(islice(dict.fromkeys(name[:40] for row in mappings for name in row), 30))
            raise no_column(self.column, "the first rows have no", f" (they have: {names})")


def _lines(text: IO[str]) -> Iterator[str]:
    number = 0
    while line := text.readline(MAX_ROW_LENGTH):
        number += 1
        if len(line) == MAX_ROW_LENGTH:
            raise CannotRun(f"line {number} is past the limit of {MAX_ROW_LENGTH:,} characters")
        yield line


def _json_lines(lines: Iterator[str]) -> Iterator[Record]:
    is_first = True
    for number, line in enumerate(lines, 1):
        if line.isspace():
            continue
        try:
            row = json.loads(line)
        except json.JSONDecodeError as error:
            row = error
        except (ValueError, RecursionError):
            row = json.JSONDecodeError("Too deep a value or too long a number", "", 0)
        if is_first and (isinstance(row, list) or line.strip() in ("[", "{")):
            raise CannotRun("it is JSON, not one object to a line: pass --format json")
        is_first = False
        if isinstance(row, json.JSONDecodeError):
            yield broken(
                number, f"the line is not JSON: {row.msg.removesuffix(' at')} at column {row.pos + 1}"
            )
        else:
            yield _parsed(number, row, line)


def _parsed(line: int, row: Any, source: str) -> Record:
    # A row that is deep enough would parse here, and then fail to pickle on its way to a worker.
    level = [row] if source.count("[") + source.count("{") > MAX_ROW_DEPTH else []
    for _ in range(MAX_ROW_DEPTH + 1):
        if not level:
            return Record(line, row, len(source))
        containers = [each for each in level if isinstance(each, dict | list)]
        level = [item for each in containers for item in (each.values() if isinstance(each, dict) else each)]
    return broken(line, f"the row is past the limit of {MAX_ROW_DEPTH} levels")


class _JsonValues:
    """The items of a top-level array, or values that follow one another, without reading them all."""

    def __init__(self, text: IO[str]) -> None:
        self.text = text
        self.buffer = ""
        self.position = 0
        self.line = 1

    def records(self) -> Iterator[Record]:
        while self._peek():
            if not self._skip("["):
                yield self._record()
            elif not self._skip("]"):
                yield self._record()
                while not self._skip("]"):
                    if not self._skip(","):
                        raise self._invalid("Expecting ',' or ']'", self.position)
                    yield self._record()

    def _record(self) -> Record:
        self._peek()
        while True:
            try:
                row, end = _decode(self.buffer, self.position)
            except json.JSONDecodeError as error:
                may_be_cut = error.msg.startswith("Unterminated") or error.pos > len(self.buffer) - 16
                if not (may_be_cut and self._read_more()):
                    raise self._invalid(error.msg, error.pos) from None
            except (ValueError, RecursionError):
                raise self._invalid("Too deep a value or too long a number", self.position) from None
            else:
                record = _parsed(self.line, row, self.buffer[self.position : end])
                if end + len("e-") < len(self.buffer) or not self._read_more():  # A number may go on.
                    self._advance(end)
                    return record

    def _peek(self) -> str:
        """Move to the next character that is not white space, and give it; "" at the end."""
        while not (found := _VISIBLE.search(self.buffer, self.position)):
            self._advance(len(self.buffer))
            if not self._read_more():
                return ""
        self._advance(found.start())
        return found[0]

    def _skip(self, character: str) -> bool:
        is_next = self._peek() == character
        self.position += is_next
        return is_next

    def _advance(self, position: int) -> None:
        self.line += self.buffer.count("\n", self.position, position)
        self.position = position

    def _read_more(self) -> bool:
        unread = len(self.buffer) - self.position
        if unread > MAX_ROW_LENGTH:
            raise CannotRun(f"the row on line {self.line} is past the limit of {MAX_ROW_LENGTH:,} characters")
        if more := self.text.read(max(_BLOCK, unread)):  # Doubling keeps a long row linear.
            self.buffer, self.position = self.buffer[self.position :] + more, 0
        return bool(more)

    def _invalid(self, problem: str, position: int) -> CannotRun:
        self._advance(position)
        return CannotRun(f"line {self.line} is not valid JSON: {problem.removesuffix(' at')}")


_decode = json.JSONDecoder().raw_decode


def _parquet(file: IO[bytes]) -> Iterator[Record]:
    parquet = require("pyarrow.parquet", "parquet")
    try:
        # Without these settings, whole row groups are read ahead.
        for batch in parquet.ParquetFile(file, buffer_size=1 << 20, pre_buffer=False).iter_batches(256):
            size = batch.nbytes // max(1, batch.num_rows)
            yield from (Record(None, row, size) for row in batch.to_pylist())
    except (OSError, ValueError):
        raise CannotRun("it is not a sound Parquet file, or it comes through a pipe") from None

"""A checkpoint in memory, and its answers."""

import json
import os
import time
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from . import _native
from ._calls import Call, decoded
from ._data import FilePath, numpy


def json_lines(lines: bytes) -> list[Any]:
    return json.loads(b"[" + b",".join(line or b"null" for line in lines.splitlines()) + b"]")


def slices(count: int, call: Call) -> Iterator[slice]:
    """Parts of a long job that take about a second each, with a line of progress now and then."""
    start = last_line = time.monotonic()
    done, size = 0, 256
    while done < count:
        yield slice(done, done + size)
        done, now = done + size, time.monotonic()
        size = max(64, min(4 * size, 20_000, int(done / max(now - start, 1e-3))))
        if call.flags.get("verbose") and done < count and now - last_line > 5:
            call.say(f"{done} of {count} texts\n".encode())
            last_line = now


class Model:
    """Immutable, so estimators and threads may share one. It is pickled as its file."""

    def __init__(self, archive: _native.Archive) -> None:
        self.archive = archive
        self._predictors: dict[str, _native.Predictor] = {}
        self._embedder: _native.Embedder | None = None

    @classmethod
    def read(cls, path: FilePath | bytes) -> "Model":
        with Call() as call:
            return cls(_native.read(call, os.fsencode(path)))

    def write(self, path: FilePath | bytes) -> bytes:
        with Call() as call:
            _native.write(call, self.archive, os.fsencode(path))
        return os.fsencode(path)

    def texts(self, path: str) -> list[str]:
        return [decoded(text) for text in self.archive.texts(path)]

    @property
    def task(self) -> str:
        return self.texts("task")[0]

    def with_precision(self, precision: str) -> "Model":
        with Call() as call:
            return Model(_native.with_precision(call, self.archive, precision))

    def answers(
        self, texts: list[str], pairs: list[str], flags: Mapping[str, Any], at_once: bool
    ) -> list[Any]:
        with Call(flags) as call:
            key = repr(call.flags)
            if (predictor := self._predictors.get(key)) is None:
                predictor = _native.Predictor(call, self.archive)
                # Each holds packed weights, so only the last two stay.
                self._predictors = dict([*list(self._predictors.items())[-1:], (key, predictor)])
            parts = [slice(None)] if at_once else slices(len(texts), call)
            return [
                answer for part in parts for answer in json_lines(predictor(call, texts[part], pairs[part]))
            ]

    def embeddings(self, texts: list[str], flags: Mapping[str, Any]) -> Any:
        with Call(flags) as call:
            self._embedder = self._embedder or _native.Embedder(call, self.archive)
            parts = [self._embedder(call, texts[part]) for part in slices(max(len(texts), 1), call)]
            if cut := sum(count for _, _, count in parts):
                call.warn(f"texts cut to the length limit that the model declares: {cut}".encode())
        values, width = bytearray().join(part for part, _, _ in parts), parts[0][1]
        if (np := numpy()) is not None:
            return np.frombuffer(values, np.float32).reshape(-1, width)
        floats = memoryview(values).cast("f")
        return [floats[start : start + width].tolist() for start in range(0, len(floats), width)]

    def __deepcopy__(self, memo: object) -> "Model":
        return self

    def __reduce__(self) -> tuple[Any, ...]:
        with Call() as call:
            return _unpickled, (Path(os.fsdecode(self.write(call.path("model.h5")))).read_bytes(),)


def _unpickled(file: bytes) -> Model:
    with Call() as call:
        Path(os.fsdecode(call.path("model.h5"))).write_bytes(file)
        return Model.read(call.path("model.h5"))

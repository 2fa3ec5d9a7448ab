"""One call into the library: its flags, scratch files, progress, warnings and errors."""

import json
import os
import re
import signal
import sys
import tempfile
import warnings
from collections.abc import Iterable, Mapping
from pathlib import Path
from types import TracebackType
from typing import Any


class Error(ValueError):
    """Bad input or a failed run, with Heed's message."""

    __module__ = "heed"


class HeedWarning(UserWarning):
    """What the command prints as a warning."""

    __module__ = "heed"


class NativeError(Exception):
    """Holds the bytes of the library's message, until its Call ends."""


class Signalled(Exception):
    """Holds the signal after which the library has saved a run."""


def decoded(text: bytes) -> str:
    return text.decode(errors="backslashreplace")


def plain(name: str, value: Any) -> Any:
    """A flag's value as the library takes it."""
    if isinstance(value, os.PathLike):
        return os.fsencode(value)
    value = value.item() if hasattr(value, "item") else value  # NumPy's scalars
    return str(value) if isinstance(value, int) and name.endswith(("_column", "sheet")) else value


def _as_json(value: Any) -> Any:
    if not hasattr(value, "tolist"):
        raise Error(f"{value!r:.60} is neither text, a number nor a list")
    return value.tolist()


class Call:
    """The tasks read files, so data from memory goes through a private folder that ends with the call."""

    def __init__(self, flags: Mapping[str, Any] | None = None) -> None:
        self.flags = {name: plain(name, value) for name, value in (flags or {}).items()}
        self.threads = self.flags.pop("threads", None) or 0
        if not isinstance(self.threads, int) or not 0 <= self.threads <= 1024:
            raise Error(f"threads takes a whole number from 1 to 1024, not {self.threads!r}")
        self.saves_on_signal = False
        self._folder: tempfile.TemporaryDirectory[str] | None = None
        self._warnings: list[str] = []

    def path(self, name: str) -> bytes:
        self._folder = self._folder or tempfile.TemporaryDirectory(prefix="heed-call-")
        return os.fsencode(Path(self._folder.name, name))

    def lines(self, name: str, lines: Iterable[str]) -> bytes:
        """Writes a file, and returns its path."""
        with open(self.path(name), "wb") as file:
            for row, line in enumerate(lines):
                try:
                    file.write(line.encode() + b"\n")
                except UnicodeEncodeError as error:
                    raise Error(f"{Path(name).stem}, row {row}: the text is not valid Unicode") from error
        return self.path(name)

    def records(self, name: str, records: Iterable[Mapping[str, Any]]) -> bytes:
        return self.lines(
            f"{name}.jsonl", map(json.JSONEncoder(ensure_ascii=False, default=_as_json).encode, records)
        )

    def say(self, text: bytes) -> None:
        if sys.stderr is not None:
            print(self._readable(text), end="", file=sys.stderr, flush=True)

    def warn(self, text: bytes) -> None:
        self._warnings.append(self._readable(text))

    def _readable(self, message: bytes) -> str:
        """In Python's terms: a scratch file is an argument, its lines are rows from 0, and flags are
        keywords.
        """
        scratch = re.escape(tempfile.gettempdir()) + r"/heed-call-\w+/(\w+)[.\w]*(?::(\d+))?"
        text = re.sub(
            scratch, lambda at: f"{at[1]}, row {int(at[2]) - 1}" if at[2] else at[1], decoded(message)
        )
        return re.sub(
            r"(?<= )--([a-z][a-z-]+)",
            lambda flag: "from_" if flag[1] == "from" else flag[1].replace("-", "_"),
            text,
        )

    def __enter__(self) -> "Call":
        return self

    def __exit__(
        self, kind: type[BaseException] | None, error: BaseException | None, trace: TracebackType | None
    ) -> None:
        if self._folder is not None:
            self._folder.cleanup()
        if isinstance(error, NativeError):
            raise Error(self._readable(error.args[0])) from None
        if isinstance(error, Signalled):
            self.say(b"interrupted: the run is saved beside out; to go on, add resume=True\n")
            signal.raise_signal(error.args[0])  # now for the program's own handler
            raise KeyboardInterrupt from None
        for message in self._warnings if error is None else ():
            warnings.warn(message, HeedWarning, stacklevel=_frames_to_caller())


def _frames_to_caller() -> int:
    frame, level = sys._getframe(1), 1
    while frame.f_back is not None and frame.f_globals.get("__package__") == __package__:
        frame, level = frame.f_back, level + 1
    return level

"""What the comparison scripts share."""

import argparse
import json
import os
import shlex
import sys
import tempfile
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import median
from subprocess import Popen
from typing import Any

CHECKOUT = Path(__file__).resolve().parents[2]


@dataclass(frozen=True)
class Finished:
    output: str
    peak_mib: float  # of resident memory

    def json(self) -> dict[str, Any]:
        return json.loads(self.output)


def run(*words: object) -> Finished:
    """Runs a command. If it fails, exits with what it said."""
    command = [str(word) for word in words]
    with tempfile.TemporaryFile("w+") as output, tempfile.TemporaryFile("w+") as errors:
        try:
            process = Popen(command, stdout=output, stderr=errors)
        except OSError as error:
            sys.exit(f"cannot run {command[0]}: {error.strerror}")
        _, status, usage = os.wait4(process.pid, 0)
        process.returncode = os.waitstatus_to_exitcode(status)
        output.seek(0)
        errors.seek(0)
        if process.returncode != 0:
            sys.exit(f"{errors.read()}{shlex.join(command)}: exit status {process.returncode}")
        return Finished(output.read(), usage.ru_maxrss / 1024)


def note(message: str) -> None:
    print(message, file=sys.stderr, flush=True)


def with_spread(values: Sequence[float]) -> str:
    """The median, and half the range."""
    spread = f" ± {(max(values) - min(values)) / 2 / median(values):.0%}" if len(values) > 1 else ""
    return f"{median(values):,.0f}{spread}"


def print_table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    """Prints Markdown, with every column but the first aligned right."""
    for cells in [header, ["---"] + ["--:"] * (len(header) - 1), *rows]:
        print("| " + " | ".join(cells) + " |")
    print(flush=True)


def command_line(description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--heed", default=CHECKOUT / "build/heed", help="the command (default: build/heed)")
    parser.add_argument("--threads", type=int, default=2, help="default: 2")
    return parser


def data_folder() -> Path | None:
    return Path(folder) if (folder := os.environ.get("HEED_DATA")) else None


def lines_of(path: Path) -> list[str]:
    return [line for line in path.read_text(encoding="utf-8").split("\n") if line]


def conllu_sentences(path: Path) -> list[str]:
    return [block for block in path.read_text(encoding="utf-8").split("\n\n") if block.strip()]

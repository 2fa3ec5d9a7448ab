"""Checks that h5py reads a checkpoint as Heed does, and that Heed loads what h5py has edited.

usage: check_h5py.py HEED MODEL.h5      (MODEL.h5 is left as it is)
"""

import json
import math
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import h5py
import numpy as np


def require(holds: bool, claim: str) -> None:
    if not holds:
        sys.exit(f"not true: {claim}")


def inspect(heed: str, model: Path) -> Any:
    command = [heed, "inspect", str(model), "--json", "--vocabulary"]
    return json.loads(subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout)


def read_strings(dataset: Any) -> list[str]:
    """Decodes a text dataset by the rules in docs/checkpoints.md."""
    rows: list[bytes] = list(dataset[:])
    count = len(rows) - sum(row.endswith(b"\x10+") for row in rows)
    rests = iter(rows[count:])
    strings = []
    for row in rows[:count]:
        while row.endswith(b"\x10+"):
            row = row[:-2] + next(rests)
        strings.append(row.replace(b"\x100", b"\0").replace(b"\x101", b"\x10").decode(errors="replace"))
    return strings


def require_same_values(values: Any, seen: Any, name: str) -> None:
    require(list(values.shape) == seen["shape"], f"{name} has the shape that Heed sees")
    wide = values.astype(np.float64)
    for figure, value in (
        ("mean", wide.mean()),
        ("std", wide.std()),
        ("min", wide.min()),
        ("max", wide.max()),
    ):
        require(math.isclose(value, seen[figure], abs_tol=1e-9), f"{name} has the {figure} that Heed sees")


def check_reading(model: Path, report: Any) -> None:
    with h5py.File(model) as file:
        require(file.attrs["format"] == b"heed", "the format is heed")
        for path, seen in report["parameters"].items():
            dataset = file["parameters"][path]
            require(dataset.dtype == np.float32, f"{path} is float32")
            require_same_values(dataset[...], seen, path)
        for name, strings in report["vocabulary"].items():
            require(read_strings(file["vocabulary"][name]) == strings, f"{name} are those that Heed sees")


def overwrite(file: Any, path: str, values: Any) -> None:
    file[path][...] = values


def replace_with(**storage: Any) -> Callable[[Any, str, Any], None]:
    def replace(file: Any, path: str, values: Any) -> None:
        del file[path]
        file.create_dataset(path, data=values, **storage)

    return replace


def check_editing(heed: str, model: Path, report: Any) -> None:
    path = max(report["parameters"], key=lambda name: report["parameters"][name]["count"])
    values = np.random.default_rng(1).normal(size=report["parameters"][path]["shape"]).astype(np.float32)
    edits = {
        "overwritten": (overwrite, values),
        "set to zero": (overwrite, np.zeros_like(values)),
        "replaced": (replace_with(), values),
        "compressed": (replace_with(compression="gzip", shuffle=True, fletcher32=True), values),
        "made big-endian": (replace_with(dtype=">f4"), values),
    }
    notes = {"text": "edited 猫", "count": 3, "rate": 0.5, "flag": True}
    for name, (edit, new_values) in edits.items():
        with tempfile.TemporaryDirectory() as folder:
            copy = Path(shutil.copy(model, folder))
            with h5py.File(copy, "r+") as file:
                edit(file, f"parameters/{path}", new_values)
                file.require_group("config").attrs.update(notes)
            edited = inspect(heed, copy)
        require_same_values(new_values, edited["parameters"][path], f"{path}, {name},")
        require(edited["config"] == report["config"] | notes, "Heed sees the added settings")


def main() -> None:
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    heed, model = sys.argv[1], Path(sys.argv[2])
    report = inspect(heed, model)
    check_reading(model, report)
    check_editing(heed, model, report)
    print(
        f"h5py {h5py.__version__} reads all {len(report['parameters'])} parameters, and Heed loads its edits"
    )


if __name__ == "__main__":
    main()

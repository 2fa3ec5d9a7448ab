"""From lists, NumPy arrays and pandas columns to plain rows, and back. Neither library is required."""

import importlib
import math
import os
from collections.abc import Hashable, Iterable, Mapping, Sequence, Set
from dataclasses import dataclass
from typing import Any, TypeGuard

from ._calls import Error

FilePath = str | os.PathLike[str]
Data = FilePath | Iterable[Any]
"""A file in any format that the command reads, or a list, array or pandas object with a row for each example.
"""


def is_path(data: object) -> TypeGuard[FilePath]:
    return isinstance(data, str | os.PathLike)


def existing_file(name: str, path: FilePath) -> bytes:
    if not os.path.exists(path):
        advice = "; a string names a file, so put a single text in a list" if isinstance(path, str) else ""
        raise FileNotFoundError(f"{name}: there is no file {os.fspath(path)[:200]!r}{advice}")
    return os.fsencode(path)


def is_missing(value: object) -> bool:
    return (
        value is None
        or (isinstance(value, float) and math.isnan(value))
        or type(value).__name__ in ("NAType", "NaTType")
    )


def rows_of(name: str, data: Any) -> list[Any]:
    """Python's own objects, one for each row. Raises at None or NaN."""
    if hasattr(data, "toarray"):
        raise TypeError(f"{name} is a sparse matrix; Heed reads the texts themselves, without a vectoriser")
    if not isinstance(data, Iterable) or isinstance(data, str | bytes | Mapping | Set):
        raise TypeError(f"{name} takes a list, an array or a column, not {type(data).__name__}")
    table: Any = data.to_numpy(dtype=object) if hasattr(data, "to_numpy") and hasattr(data, "iloc") else data
    rows = table.tolist() if hasattr(table, "tolist") else list(table)
    for row, value in enumerate(rows):
        if type(value) is not str:
            rows[row] = value = value.tolist() if hasattr(value, "tolist") else value
            if is_missing(value) or (isinstance(value, list | tuple) and any(map(is_missing, value))):
                raise Error(
                    f"{name}, row {row}: the value is missing (None or NaN); drop the row, or fill it in"
                )
    return rows


def column_of(name: str, data: Any) -> list[Any]:
    """The same for one value a row, which may come as a table of one column."""
    return [row[0] if isinstance(row, list | tuple) and len(row) == 1 else row for row in rows_of(name, data)]


def checked_texts(name: str, values: list[Any]) -> list[str]:
    for row, value in enumerate(values):
        if not isinstance(value, str):
            raise Error(f"{name}, row {row}: a text must be a string, not {value!r:.60}")
    return values


def texts_of(name: str, data: Any) -> tuple[list[str], list[str]]:
    """The texts; and if there are two columns, the second text of each pair."""
    rows = column_of(name, data)
    if rows and all(isinstance(row, list | tuple) and len(row) == 2 for row in rows):
        return checked_texts(name, [row[0] for row in rows]), checked_texts(name, [row[1] for row in rows])
    return checked_texts(name, rows), []


def text_records(name: str, data: Any) -> list[dict[str, Any]]:
    texts, pairs = texts_of(name, data)
    if pairs:
        return [{"text": text, "pair": pair} for text, pair in zip(texts, pairs, strict=True)]
    return [{"text": text} for text in texts]


def with_answers(records: list[dict[str, Any]], key: str, answers: Sequence[Any]) -> list[dict[str, Any]]:
    if len(records) != len(answers):
        raise Error(f"X has {len(records)} rows, but y has {len(answers)}")
    for record, answer in zip(records, answers, strict=True):
        record[key] = answer
    return records


def numpy() -> Any:
    try:
        return importlib.import_module("numpy")
    except ImportError:
        return None


def as_array(values: list[Any], dtype: Any = None) -> Any:
    """A NumPy array; or without NumPy, the list."""
    if (np := numpy()) is None:
        return values
    return np.fromiter(values, object, len(values)) if dtype is object else np.array(values, dtype)


def as_table(rows: list[list[float]], width: int) -> Any:
    return rows if (np := numpy()) is None else np.array(rows, "float64").reshape(-1, width)


@dataclass(frozen=True)
class LabelCodec:
    """A model's labels are text. This gives them back as they came."""

    values: Mapping[str, Any]
    kind: str  # int, float or bool if every label is one; else empty
    dtype: str | None = None

    @staticmethod
    def name(label: object) -> str:
        return str(int(label) if isinstance(label, float) and label.is_integer() else label).strip()

    @classmethod
    def of(cls, labels: Iterable[Any], source: object = None) -> "LabelCodec":
        values: dict[str, Any] = {}
        for label in labels:
            if isinstance(label, list | dict | set):
                raise Error(
                    f"y has {label!r:.60} for one label; for several labels a text, use MultiLabelClassifier"
                )
            if isinstance(label, float) and not label.is_integer():
                raise Error(f"Unknown label type: continuous, such as {label}; for numbers, use Regressor")
            if not cls.name(label):
                raise Error("y has an empty label; drop those rows, or give their class a name")
            if (other := values.setdefault(cls.name(label), label)) != label:
                raise Error(f"y has the labels {other!r} and {label!r}, which are written alike")
        kinds = {type(label) for label in values.values()}
        kind = kinds.pop().__name__ if kinds in ({int}, {float}, {bool}) else ""
        dtype = getattr(source, "dtype", None)
        return cls(values, kind, str(dtype) if kind and type(dtype).__module__.startswith("numpy") else None)

    def for_model(self, names: list[str]) -> "LabelCodec":
        """With a value for each of a model's labels."""
        numbers = [str(number) for number in range(len(names))]
        if set(self.values) == set(numbers) and self.values.keys().isdisjoint(
            names
        ):  # they stood for a published model's
            return LabelCodec(
                {name: self.values[number] for name, number in zip(names, numbers, strict=True)},
                "",
                self.dtype,
            )
        values = {name: self.values[name] if name in self.values else self._parsed(name) for name in names}
        is_uniform = all(type(value).__name__ == self.kind for value in values.values())
        return LabelCodec(values, self.kind if is_uniform else "", self.dtype if is_uniform else None)

    def _parsed(self, name: str) -> Any:
        if self.kind == "bool":
            return {"True": True, "False": False}.get(name, name)
        if self.kind and name.removeprefix("-").isdecimal():
            return int(name) if self.kind == "int" else float(name)
        return name

    def names_of(self, labels: Iterable[Any]) -> list[str]:
        """A label that equals one of the model's, as 1 does True, gets its name."""
        known = {value: name for name, value in self.values.items()}
        return [
            (known.get(label) if isinstance(label, Hashable) else None) or self.name(label)
            for label in labels
        ]

    def extended(self, new: "LabelCodec") -> "LabelCodec":
        """For an update. The old labels keep their types, and a new one may not fit their dtype."""
        adds = not new.values.keys() <= self.values.keys()
        return LabelCodec({**new.values, **self.values}, self.kind, None if adds else self.dtype)

    def sorted_names(self) -> list[str]:
        """In the order of their values, as scikit-learn has its classes."""
        try:
            return sorted(self.values, key=lambda name: self.values[name])
        except TypeError:
            return list(self.values)

    def array(self, names: Iterable[str | None]) -> Any:
        labels = [None if name is None else self.values[name] for name in names]
        is_plain = (self.kind or self.dtype) and None not in labels
        return as_array(labels, (self.dtype or self.kind) if is_plain else object)

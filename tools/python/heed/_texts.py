"""The estimators that answer for a whole text, or for a pair of texts."""

import importlib
import json
import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from statistics import fmean
from typing import Any, ClassVar

from . import _native
from ._calls import Call, Error
from ._data import (
    Data,
    FilePath,
    LabelCodec,
    as_array,
    as_table,
    column_of,
    is_path,
    rows_of,
    text_records,
    with_answers,
)
from ._estimator import BackboneEstimator, LabellingEstimator, TaskEstimator
from ._model import Model
from ._pages import Report


@dataclass(kw_only=True, eq=False, repr=False)
class TextEstimator(BackboneEstimator):
    teacher: FilePath | None = None

    _columns: ClassVar[dict[str, Any]] = {
        "text_column": "text",
        "label_column": "label",
        "exact_labels": True,
    }

    def _answers_of(self, y: Any) -> list[Any]:
        raise NotImplementedError

    def _write_examples(self, call: Call, name: str, X: Any, y: Any) -> bytes:
        if y is None:
            raise Error(f"{type(self).__name__} requires y to be passed, but the target y is None")
        return call.records(name, with_answers(text_records(name, X), "label", self._answers_of(y)))

    def _predicted(self, X: Data, key: str, **flags: Any) -> list[Any]:
        return [answer and answer[key] for answer in self.answers(X, answers_empty_texts=True, **flags)]

    def explain(self, X: Data, **flags: Any) -> list[list[dict[str, Any]]]:
        """For each text, its words with their `weight` in the answer, the largest first."""
        return self._predicted(X, "explanation", explain=True, **flags)

    def audit(self, X: Data, y: Data | None = None, **flags: Any) -> dict[str, Any]:
        """Cross-validates new models, and gives the object of `heed audit --json`. Its lines count from 1."""
        with Call(
            self.get_params()
            | {"threshold": None, "json": True}
            | ({} if is_path(X) else self._columns)
            | flags
        ) as call:
            self._give(call, "file", X, y)
            return json.loads(_native.audit(call, self._task))


@dataclass(kw_only=True, eq=False, repr=False)
class LabelEstimator(TextEstimator, LabellingEstimator):
    _estimator_type: ClassVar[str] = "classifier"

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.estimator_type, tags.target_tags.required = "classifier", True
        tags.classifier_tags = importlib.import_module("sklearn.utils").ClassifierTags()
        return tags

    def _is_update(self, flags: dict[str, Any]) -> bool:
        return "is_update" in flags and not flags.get("replace_labels")

    def _train_with(self, codec: LabelCodec | None, flags: dict[str, Any], *data: Any) -> None:
        if self._is_update(flags):
            codec = self.codec_.extended(codec or LabelCodec({}, ""))
        TaskEstimator._train(self, flags | {"label_type": codec and codec.kind}, *data)
        if codec:
            self._name_labels(codec)

    def _name_of(self, labels: Iterable[Any]) -> list[str]:
        return [LabelCodec.name(label) for label in labels]


@dataclass(kw_only=True, eq=False, repr=False)
class Classifier(LabelEstimator):
    """Gives a text, or a pair in two columns, one label.

    The parameters are the flags of `heed train classifier`, with `from_` for `--from`; None is Heed's
    default. `threshold` is that of `heed predict`. After `fit` it has `classes_`, `threshold_` and
    `dev_report_`. `score` is the accuracy of the best label, whether or not the model would abstain.
    """

    class_weights: bool = False
    target_accuracy: float | None = None
    threshold: float | None = None

    _task: ClassVar[str] = "classifier"
    _main_scores: ClassVar[tuple[str, ...]] = ("accuracy",)

    def _answers_of(self, y: Any) -> list[Any]:
        return self._name_of(column_of("y", y))

    def _take(self, model: Model) -> None:
        super()._take(model)
        self.threshold_ = model.archive.number("config/threshold")

    def _train(
        self, flags: dict[str, Any], X: Data | None, y: Data | None, dev: Any, unlabelled: Data | None
    ) -> None:
        labels = None if y is None or is_path(y) else column_of("y", y)
        codec = None if labels is None else LabelCodec.of(labels, y)
        if labels is not None and self._is_update(flags):
            labels = self.codec_.names_of(labels)
        self._train_with(
            codec, flags | {"threshold": None}, X, y if labels is None else labels, dev, unlabelled
        )

    def fit_names(
        self,
        labels: FilePath | Iterable[Any] | Mapping[Any, str],
        *,
        unlabelled: Data | None = None,
        dev: Data | tuple[Data, Data] | None = None,
        **flags: Any,
    ) -> "Classifier":
        """Starts without examples, `from_` a sentence encoder: from the labels, or a dict of their
        descriptions.
        """
        with Call() as call:
            codec, file = None, labels
            if not is_path(labels):
                described = (
                    labels if isinstance(labels, Mapping) else dict.fromkeys(column_of("labels", labels), "")
                )
                codec = LabelCodec.of(described)
                rows = (
                    {"label": codec.name(label), "description": text} for label, text in described.items()
                )
                flags["labels"] = call.records("labels", rows)
            self._train_with(
                codec,
                self.get_params() | {"threshold": None, "labels": file} | flags,
                None,
                None,
                dev,
                unlabelled,
            )
        return self

    def answers(self, X: Data, **flags: Any) -> list[dict[str, Any]]:
        """For each text, the object that `heed predict --json` gives, with that command's flags."""
        return super().answers(X, **{"threshold": self.threshold} | flags)

    def predict(self, X: Data, **flags: Any) -> Any:
        """The label of each text; None where the model abstains."""
        names = self._predicted(X, "label", **flags)
        return self.codec_.array(names)

    def predict_proba(self, X: Data, **flags: Any) -> Any:
        """`[texts, classes]`, in the order of `classes_`.

        With a rare class, `predict` may not take the highest.
        """
        tops = self._predicted(X, "top", top=len(self._model.texts("vocabulary/labels")), **flags)
        names = self.codec_.sorted_names()
        rows = ({each["label"]: each["probability"] for each in top or ()} for top in tops)
        return as_table([[row.get(name, math.nan) for name in names] for row in rows], len(names))

    def evaluate(
        self,
        X: Data,
        y: Data | None = None,
        *,
        against: "Classifier | FilePath | None" = None,
        unknown: Data | None = None,
        **flags: Any,
    ) -> Report:
        """Scores the model; also `against` another, and on `unknown` texts that it should turn away."""
        with Call() as call:
            self._give_texts(call, "unknown", unknown)
            rival = (
                against._model.write(call.path("against.h5")) if isinstance(against, Classifier) else against
            )
            if y is not None and not is_path(y) and self.__sklearn_is_fitted__():
                y = self.codec_.names_of(column_of("y", y))
            return super().evaluate(
                X, y, **{"threshold": self.threshold, "against": rival} | call.flags | flags
            )


@dataclass(kw_only=True, eq=False, repr=False)
class MultiLabelClassifier(LabelEstimator):
    """Gives a text any number of labels. The parameters are the flags of `heed train multi-label`.

    `y` has a list of labels for each text, or is a table of 0 and 1 with a column for each label. `predict`
    answers in the same form.
    """

    _task: ClassVar[str] = "multi-label"
    _main_scores: ClassVar[tuple[str, ...]] = ("accuracy",)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_label = tags.target_tags.multi_output = True
        return tags

    def _label_sets(self, y: Any, known: list[str] | None) -> tuple[list[list[Any]], list[Any] | None]:
        """The labels of each text; and if `y` is a table, its columns.

        Those without names are the `known` ones.
        """
        rows = rows_of("y", y)
        for row, labels in enumerate(rows):
            if not isinstance(labels, list | tuple | set | frozenset):
                raise Error(f"y, row {row}: {labels!r:.60} is no list of labels")
        widths = {len(labels) for labels in rows}
        marks = (0, 1, "0", "1") if len(getattr(y, "shape", ())) == 2 else (0, 1)
        is_binary = all(cell in marks for labels in rows for cell in labels)
        if not is_binary or len(widths) != 1 or not (max(widths) > 1 or len(marks) > 2):
            return [sorted(labels, key=str) for labels in rows], None
        columns = list(getattr(y, "columns", known or range(max(widths))))
        if len(columns) != max(widths):
            raise Error(f"y has {max(widths)} columns, but the model has {len(columns)} labels")
        return [
            [label for label, cell in zip(columns, cells, strict=True) if int(cell)] for cells in rows
        ], columns

    def _answers_of(self, y: Any) -> list[Any]:
        return [self._name_of(labels) for labels in self._label_sets(y, vars(self).get("columns_"))[0]]

    def _name_labels(self, codec: LabelCodec) -> None:
        # A table's columns keep their order, also one that had no 1 and so is no label of the model's.
        names = self._model.texts("vocabulary/labels")
        columns = json.loads("".join(self._model.texts("config/label_columns")) or "[]")
        self.columns_: list[str] | None = list(dict.fromkeys(columns + names)) if columns else None
        self.codec_ = codec.for_model(self.columns_ or names)
        self.classes_ = self.codec_.array(self.columns_ or self.codec_.sorted_names())

    def _train(
        self, flags: dict[str, Any], X: Data | None, y: Data | None, dev: Any, unlabelled: Data | None
    ) -> None:
        names = self.columns_ if self._is_update(flags) else None
        codec = None
        if y is not None and not is_path(y):
            sets, columns = self._label_sets(y, names)
            codec = LabelCodec.of(columns or (label for labels in sets for label in labels))
            y = [self._name_of(labels) for labels in sets]
            if columns and not self._is_update(flags):
                names = self._name_of(columns)
        if isinstance(dev, tuple) and len(dev) == 2 and not is_path(dev[1]):
            dev = dev[0], [self._name_of(labels) for labels in self._label_sets(dev[1], names)[0]]
        self._train_with(codec, flags | {"label_columns": names and json.dumps(names)}, X, y, dev, unlabelled)

    def predict(self, X: Data, **flags: Any) -> Any:
        """A list of labels for each text; or if `y` was a table, `[texts, classes]` of 0 and 1."""
        chosen = [labels or [] for labels in self._predicted(X, "labels", **flags)]
        if self.columns_:
            return as_array([[int(name in labels) for name in self.columns_] for labels in chosen])
        return [[self.codec_.values[name] for name in labels] for labels in chosen]

    def predict_proba(self, X: Data, **flags: Any) -> Any:
        """`[texts, classes]`, in the order of `classes_`."""
        rows = self._predicted(X, "probabilities", **flags)
        names = self.columns_ or self.codec_.sorted_names()
        return as_table(
            [[row.get(name, 0.0) if row else math.nan for name in names] for row in rows], len(names)
        )


@dataclass(kw_only=True, eq=False, repr=False)
class Regressor(TextEstimator):
    """Gives a text, or a pair in two columns, a number.

    The parameters are the flags of `heed train regressor`.
    """

    _task: ClassVar[str] = "regressor"
    _estimator_type: ClassVar[str] = "regressor"
    _columns: ClassVar[dict[str, Any]] = {"text_column": "text", "label_column": "label"}

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.estimator_type, tags.target_tags.required = "regressor", True
        tags.regressor_tags = importlib.import_module("sklearn.utils").RegressorTags()
        return tags

    def _answers_of(self, y: Any) -> list[Any]:
        values = column_of("y", y)
        for row, value in enumerate(values):
            if not hasattr(value, "__float__") or not math.isfinite(value):
                raise Error(f"y, row {row}: {value!r:.60} is no finite number")
        # With an exponent, no reader can take the point for a mark of thousands.
        return [f"{float(value):.16e}" for value in values]

    def predict(self, X: Data, **flags: Any) -> Any:
        """The value of each text."""
        return as_array(self._predicted(X, "value", **flags), "float64")

    def score(self, X: Data, y: Data | None = None) -> float:
        """R², as for any regressor of scikit-learn. For a file, use `evaluate`."""
        if y is None or is_path(y):
            raise Error("score needs the values in y; evaluate scores a file")
        values = [float(value) for value in self._answers_of(y)]
        error = fmean((value - guess) ** 2 for value, guess in zip(values, self.predict(X), strict=True))
        mean = fmean(values)
        variance = fmean((value - mean) ** 2 for value in values)
        return 1 - error / variance if variance > 0 else float(error == 0)

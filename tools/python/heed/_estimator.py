"""What all estimators share: scikit-learn's conventions, and the calls that every model takes."""

import copy
import importlib
import os
import sys
from dataclasses import dataclass, fields
from typing import Any, ClassVar, TypeVar

from . import _native
from ._calls import Call, Error
from ._data import Data, FilePath, LabelCodec, as_array, existing_file, is_path, text_records, texts_of
from ._model import Model, json_lines
from ._pages import Page, Report

Own = TypeVar("Own", bound="Estimator")
Trained = TypeVar("Trained", bound="TaskEstimator")


class NotFittedError(Error, AttributeError):
    """The estimator has no model yet.

    If scikit-learn is imported, its class of this name is raised instead.
    """


@dataclass(kw_only=True, eq=False, repr=False)
class Estimator:
    threads: int | None = None
    verbose: bool = True

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """The arguments of the constructor."""
        return {field.name: getattr(self, field.name) for field in fields(self)}

    def set_params(self: Own, **params: Any) -> Own:
        """Changes arguments of the constructor."""
        if unknown := params.keys() - self.get_params().keys():
            raise Error(f"Invalid parameter {min(unknown)!r} for {self}; it has {sorted(self.get_params())}")
        vars(self).update(params)
        return self

    def __repr__(self) -> str:
        given = ((field.name, getattr(self, field.name), field.default) for field in fields(self))
        changed = ", ".join(
            f"{name}={value!r}" for name, value, default in given if repr(value) != repr(default)
        )
        return f"{type(self).__name__}({changed})"

    def __sklearn_is_fitted__(self) -> bool:
        return "model_" in vars(self)

    def __sklearn_tags__(self) -> Any:
        utils = importlib.import_module("sklearn.utils")
        texts = utils.InputTags(one_d_array=True, two_d_array=False, string=True)
        return utils.Tags(estimator_type=None, target_tags=utils.TargetTags(required=False), input_tags=texts)

    @property
    def _model(self) -> Model:
        if not self.__sklearn_is_fitted__():
            kind = getattr(sys.modules.get("sklearn.exceptions"), "NotFittedError", NotFittedError)
            raise kind(
                f"This {type(self).__name__} is not fitted yet; call fit, or get a model from heed.load"
            )
        return self.model_

    def _take(self, model: Model) -> None:
        self.model_ = model

    def _flags(self) -> dict[str, Any]:
        """Those that every call takes."""
        return {"threads": self.threads, "verbose": self.verbose}

    def save(self, path: FilePath, *, overwrite: bool = False) -> None:
        """Writes a MODEL.h5 for `heed.load` or the command, whole or not at all.

        It replaces another model, but any other file only with `overwrite`.
        """
        if not overwrite and os.path.isfile(path) and os.path.getsize(path) > 0:
            try:
                Model.read(path)
            except Error as error:
                raise Error(f"{error}; it is kept, unless you add overwrite=True") from None
        self._model.write(path)

    def quantize(self: Own) -> Own:
        """A smaller and faster copy, with int8 weights. Keep the original for training."""
        small = copy.copy(self)
        small.model_ = self._model.with_precision("int8")
        return small

    def export(self, folder: FilePath, *, overwrite: bool = False) -> None:
        """Writes safetensors, for `transformers` if the model is of a published family.

        Warns of what they lack.
        """
        with Call() as call:
            _native.export(call, self._model.write(call.path("model.h5")), os.fsencode(folder), overwrite)

    def embed(self, X: Data, **flags: Any) -> Any:
        """A vector for each text, as a `[texts, width]` array of float32."""
        if is_path(X):
            with Call(self._flags() | flags | {"file": existing_file("X", X), "json": True}) as call:
                vectors = [
                    line["embedding"] for line in json_lines(_native.embed_file(call, self._model.archive))
                ]
            width = max((len(vector) for vector in vectors if vector), default=0)
            return as_array([vector or [float("nan")] * width for vector in vectors], "float32")
        texts, pairs = texts_of("X", X)
        if pairs or flags:
            raise Error("embed takes one column of texts, and flags only with a file")
        return self._model.embeddings(texts, self._flags())


@dataclass(kw_only=True, eq=False, repr=False)
class TaskEstimator(Estimator):
    from_: FilePath | None = None
    seed: int = 1
    epochs: int | None = None
    patience: int | None = None
    learning_rate: float | None = None
    batch_tokens: int | None = None
    dropout: float | None = None
    precision: str | None = None
    frozen_layers: int | None = None
    width: int | None = None
    heads: int | None = None
    layers: int | None = None
    max_length: int | None = None

    _task: ClassVar[str]
    _columns: ClassVar[dict[str, Any]] = {}  # the flags that read `_write_examples`'s file without guessing
    _main_scores: ClassVar[tuple[str, ...]]  # the first of these that a report has is the `score`

    def _write_examples(self, call: Call, name: str, X: Any, y: Any) -> bytes:
        """Writes examples from memory as a file that the task reads."""
        raise NotImplementedError

    def _give(self, call: Call, flag: str, X: Data, y: Data | None) -> None:
        """Makes examples the value of a flag."""
        name = "X" if flag == "file" else flag
        if not is_path(X):
            call.flags[flag] = self._write_examples(call, name, X, y)
            return
        call.flags[flag] = existing_file(name, X)
        if y is not None and not is_path(y):
            raise Error(f"{name} is a file, so its answers must be in it, or y a file too")
        if y is not None:
            call.flags["target" if flag == "file" else f"{flag}_target"] = existing_file("y", y)

    def _give_texts(self, call: Call, flag: str, X: Data | None) -> None:
        if X is not None:
            name = "X" if flag == "file" else flag
            call.flags[flag] = (
                existing_file(name, X) if is_path(X) else call.records(name, text_records(name, X))
            )

    def _train(
        self, flags: dict[str, Any], X: Data | None, y: Data | None, dev: Any, unlabelled: Data | None
    ) -> None:
        flags = {name: value for name, value in flags.items() if name != "is_update"}
        dev_parts = () if dev is None else dev if isinstance(dev, tuple) and len(dev) == 2 else (dev, None)
        in_memory = X is not None and not any(map(is_path, (X, *dev_parts[:1])))
        with Call((self._columns if in_memory else {}) | flags) as call:
            if X is not None:
                self._give(call, "file", X, y)
            if dev_parts:
                self._give(call, "dev", *dev_parts)
            self._give_texts(call, "unlabelled", unlabelled)
            call.saves_on_signal = call.flags.get("out") is not None
            if call.flags.get("resume") and not call.saves_on_signal:
                raise Error("resume needs out, beside which the run was saved")
            if not call.saves_on_signal:
                call.flags |= {"out": call.path("model.h5"), "checkpoint_every": 2**31 - 1}
            report = _native.train(call, self._task)
            self._take(Model.read(call.flags["out"]))
            self.dev_report_ = Report(*report) if report else None

    def fit(
        self: Trained,
        X: Data,
        y: Data | None = None,
        *,
        dev: Data | tuple[Data, Data] | None = None,
        unlabelled: Data | None = None,
        **flags: Any,
    ) -> Trained:
        """Trains a new model. `X` is the examples, with their answers in `y`; or a file that has both.

        `dev` is a file or `(X, y)` to choose and calibrate the model on; without it, a tenth is held out, and
        `dev_report_` has the scores. `unlabelled` are texts for a `teacher`. Other flags of `heed train` say
        how a file is read, like `text_column="review"`. With `out="model.h5"`, an interrupted run is saved
        there for `resume=True`; otherwise no file is left.
        """
        self._train(self.get_params() | flags, X, y, dev, unlabelled)
        return self

    def update(
        self: Trained,
        X: Data,
        y: Data | None = None,
        *,
        dev: Data | tuple[Data, Data] | None = None,
        **flags: Any,
    ) -> Trained:
        """Learns more examples in place, and keeps what the model knew.

        An update has defaults of its own, so the constructor's parameters do not apply. Give it flags like
        `epochs=3` or `keep_labels=True`.
        """
        with Call() as call:
            start = {"from_": self._model.write(call.path("model.h5")), "seed": self.seed, "is_update": True}
            self._train(self._flags() | start | flags, X, y, dev, None)
        return self

    def evaluate(self, X: Data, y: Data | None = None, **flags: Any) -> Report:
        """Scores the model, with any flags of `heed eval`. The report shows itself in a notebook."""
        with Call(self._flags() | ({} if is_path(X) else self._columns) | flags) as call:
            self._give(call, "file", X, y)
            return Report(*_native.evaluate(call, self._model.archive))

    def score(self, X: Data, y: Data | None = None) -> float:
        """The task's main score. Higher is better."""
        report = self.evaluate(X, y, verbose=False)
        return float(next(report[name] for name in self._main_scores if name in report))

    def answers(self, X: Data, **flags: Any) -> list[dict[str, Any]]:
        """For each text, the object that `heed predict --json` gives, with that command's flags.

        The `precision` is the model's: see `quantize` and `heed.load`.
        """
        if is_path(X):
            return json_lines(self._predict_file(X, flags | {"json": True}))
        # Draws depend on a prompt's place in its call.
        return self._model.answers(
            *texts_of("X", X), self._flags() | flags, at_once=self._task == "language-model"
        )

    def _predict_file(self, X: Data, flags: dict[str, Any]) -> bytes:
        with Call(self._flags() | flags) as call:
            self._give_texts(call, "file", X)
            return _native.predict_file(call, self._model.archive)

    def attention(self, text: str) -> Page:
        """A heat map of each head's attention over one text."""
        with Call(self._flags()) as call:
            return Page(_native.attention(call, self._model.archive, text))


@dataclass(kw_only=True, eq=False, repr=False)
class BackboneEstimator(TaskEstimator):
    vectors: FilePath | None = None
    positions: str | None = None
    no_attention: bool = False
    pretokenized: bool = False
    keep_labels: bool = False
    replace_labels: bool = False
    keep_private_data: bool = False


@dataclass(kw_only=True, eq=False, repr=False)
class LabellingEstimator(BackboneEstimator):
    """Has `classes_`, in the type that its labels came in."""

    def _take(self, model: Model) -> None:
        super()._take(model)
        self._name_labels(LabelCodec({}, "".join(model.texts("config/label_type"))))

    def _name_labels(self, codec: LabelCodec) -> None:
        self.codec_ = codec.for_model(self._model.texts("vocabulary/labels"))
        self.classes_ = self.codec_.array(self.codec_.sorted_names())

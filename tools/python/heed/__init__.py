"""Heed trains transformers on CPUs. Its estimators follow scikit-learn's conventions, without needing it.

>>> model = heed.Classifier().fit(texts, labels)
>>> model.predict(["A quiet marvel."])
"""

from typing import Any

from . import _native
from ._calls import Error, HeedWarning
from ._data import FilePath
from ._estimator import NotFittedError
from ._language import Embedder, LanguageModel, MaskedLanguageModel, Translator
from ._model import Model
from ._pages import Page, Report
from ._texts import Classifier, MultiLabelClassifier, Regressor
from ._words import Parser, Tagger

__version__: str = _native.version
__all__ = [
    "Classifier",
    "Embedder",
    "Error",
    "HeedWarning",
    "LanguageModel",
    "MaskedLanguageModel",
    "MultiLabelClassifier",
    "NotFittedError",
    "Page",
    "Parser",
    "Regressor",
    "Report",
    "Tagger",
    "Translator",
    "load",
]

_ESTIMATORS = {
    kind._task: kind
    for kind in (
        Classifier,
        MultiLabelClassifier,
        Regressor,
        Tagger,
        Parser,
        LanguageModel,
        MaskedLanguageModel,
        Translator,
    )
}


def load(path: FilePath, *, precision: str | None = None, threads: int | None = None) -> Any:
    """The fitted estimator for a MODEL.h5, or for a published model by its folder or name.

    An encoder without a head gives an Embedder. `precision` is that of `heed predict`, such as "int8".
    """
    model = Model.read(path)
    if model.task != "encoder" and model.task not in _ESTIMATORS:
        raise Error(
            f"{path}: a model of the task {model.task!r}, which only the program that saved it can run"
        )
    estimator = (
        Embedder(path, threads=threads)
        if model.task == "encoder"
        else _ESTIMATORS[model.task](threads=threads)
    )
    estimator._take(model if precision in (None, "auto") else model.with_precision(str(precision)))
    return estimator

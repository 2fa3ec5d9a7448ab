"""The estimators that give vectors or write text."""

import importlib
from dataclasses import dataclass
from typing import Any, ClassVar

from ._calls import Call, Error
from ._data import Data, FilePath, checked_texts, column_of
from ._estimator import Estimator, TaskEstimator
from ._model import Model


@dataclass(eq=False, repr=False)
class Embedder(Estimator):
    """Turns texts into vectors with the model `from_`: a published encoder, or any MODEL.h5.

    It learns nothing.
    """

    from_: FilePath | None = None

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.requires_fit = False
        tags.transformer_tags = importlib.import_module("sklearn.utils").TransformerTags(preserves_dtype=[])
        return tags

    @property
    def _model(self) -> Model:
        if not self.__sklearn_is_fitted__() or self.source_ != self.from_:
            if self.from_ is None:
                raise Error(
                    "an Embedder needs a model, like Embedder('sentence-transformers/all-MiniLM-L6-v2')"
                )
            self._take(Model.read(self.from_))
        return self.model_

    def _take(self, model: Model) -> None:
        self.source_ = self.from_
        super()._take(model)

    def fit(self, X: Data | None = None, y: Data | None = None) -> "Embedder":
        """Loads the model, which any other call does too."""
        self._take(self._model)
        return self

    def transform(self, X: Data) -> Any:
        """`[texts, width]` of float32."""
        return self.embed(X)

    def fit_transform(self, X: Data, y: Data | None = None) -> Any:
        """The same as `transform`."""
        return self.embed(X)


@dataclass(kw_only=True, eq=False, repr=False)
class WritingEstimator(TaskEstimator):
    subwords: int | None = None

    def _write_examples(self, call: Call, name: str, X: Any, y: Any) -> bytes:
        if y is not None:
            raise Error("a language model learns from the texts alone, so it takes no y")
        return call.lines(f"{name}.txt", checked_texts(name, column_of(name, X)))

    def predict(self, X: Data, **flags: Any) -> list[str]:
        """What the model writes for each text, with any flags of `heed predict`."""
        return [answer["text"] for answer in self.answers(X, **flags)]


@dataclass(kw_only=True, eq=False, repr=False)
class LanguageModel(WritingEstimator):
    """Continues text. The parameters are the flags of `heed train language-model`."""

    _task: ClassVar[str] = "language-model"

    def generate(
        self,
        prompt: str,
        *,
        max_tokens: int | None = None,
        temperature: float | None = None,
        top_k: int | None = None,
        top_p: float | None = None,
        seed: int | None = None,
    ) -> str:
        """The continuation of one prompt, without the prompt.

        It is greedy by default; `predict` takes many.
        """
        return self.predict(
            [prompt], max_tokens=max_tokens, temperature=temperature, top_k=top_k, top_p=top_p, seed=seed
        )[0]

    def score(self, X: Data, y: Data | None = None) -> float:
        """The mean log-likelihood of a token, in nats."""
        return -float(self.evaluate(X, y, verbose=False)["loss"])


@dataclass(kw_only=True, eq=False, repr=False)
class MaskedLanguageModel(WritingEstimator):
    """Fills each [MASK] in a text. The parameters are the flags of `heed train masked-lm`."""

    mask_rate: float | None = None
    cased: bool = False

    _task: ClassVar[str] = "masked-lm"
    _main_scores: ClassVar[tuple[str, ...]] = ("accuracy",)


@dataclass(kw_only=True, eq=False, repr=False)
class Translator(WritingEstimator):
    """Turns the texts `X` into those of `y`.

    The parameters are the flags of `heed train translator`; `score` is BLEU.
    """

    positions: str | None = None

    _task: ClassVar[str] = "translator"
    _main_scores: ClassVar[tuple[str, ...]] = ("bleu",)

    def _write_examples(self, call: Call, name: str, X: Any, y: Any) -> bytes:
        sources, targets = checked_texts(name, column_of(name, X)), checked_texts("y", column_of("y", y))
        if len(sources) != len(targets):
            raise Error(f"{name} has {len(sources)} rows, but y has {len(targets)}")
        # In two aligned files, no row can be taken for a header.
        flag, file = ("target", "y") if name == "X" else (f"{name}_target", f"{name}_y")
        call.flags[flag] = call.lines(f"{file}.txt", (" ".join(text.splitlines()) for text in targets))
        return call.lines(f"{name}.txt", (" ".join(text.splitlines()) for text in sources))

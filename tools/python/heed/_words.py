"""The estimators that answer for each word."""

from dataclasses import dataclass
from typing import Any, ClassVar

from . import _native
from ._calls import Call, Error, decoded
from ._data import (
    Data,
    FilePath,
    LabelCodec,
    as_table,
    checked_texts,
    column_of,
    is_path,
    rows_of,
    with_answers,
)
from ._estimator import BackboneEstimator, LabellingEstimator
from ._model import json_lines


def _are_words(rows: list[Any]) -> bool:
    return any(isinstance(row, list | tuple) for row in rows)


def _answer_lists(y: Any) -> list[Any]:
    answers = rows_of("y", y)
    for row, answer in enumerate(answers):
        if not isinstance(answer, list | tuple):
            raise Error(f"y, row {row}: {answer!r:.60} is no list of tags or entities")
    return answers


def _sentence_records(name: str, rows: list[Any]) -> list[dict[str, Any]]:
    if not _are_words(rows):
        return [{"text": text} for text in checked_texts(name, rows)]
    for row, words in enumerate(rows):
        if not isinstance(words, list | tuple) or not all(isinstance(word, str) for word in words):
            raise Error(
                f"{name}, row {row}: a sentence must be a list of strings, as others are, not {words!r:.60}"
            )
    return [{"tokens": words} for words in rows]


@dataclass(kw_only=True, eq=False, repr=False)
class Tagger(LabellingEstimator):
    """Gives each word a tag, and finds entities. The parameters are the flags of `heed train tagger`.

    `X` has a list of words for each sentence, with their tags in `y`; or texts, with a list of `(start, end,
    type)` for each. `score` is the span F1 if the tags mark spans, and else the accuracy.
    """

    class_weights: bool = False
    teacher: FilePath | None = None

    _task: ClassVar[str] = "tagger"
    _main_scores: ClassVar[tuple[str, ...]] = ("span_f1", "accuracy")

    def _write_examples(self, call: Call, name: str, X: Any, y: Any) -> bytes:
        if y is None:
            raise Error("Tagger requires y to be passed, but the target y is None")
        sentences, answers = rows_of(name, X), _answer_lists(y)
        if not _are_words(sentences):
            return call.records(name, with_answers(_sentence_records(name, sentences), "label", answers))
        tags = [[LabelCodec.name(tag) for tag in tags] for tags in answers]
        return call.records(name, with_answers(_sentence_records(name, sentences), "tags", tags))

    def _train(
        self, flags: dict[str, Any], X: Data | None, y: Data | None, dev: Any, unlabelled: Data | None
    ) -> None:
        if X is not None and y is not None and not is_path(X):
            X, y = rows_of("X", X), _answer_lists(y)
            if _are_words(X):
                flags = flags | {"label_type": LabelCodec.of(tag for tags in y for tag in tags).kind}
        super()._train(flags, X, y, dev, unlabelled)

    def answers(self, X: Data, **flags: Any) -> list[dict[str, Any]]:
        """For each text or list of words, the `tokens`, `tags`, `probabilities` and `entities` of `heed
        predict --json`.
        """
        if is_path(X):
            return super().answers(X, **flags)
        if not _are_words(rows := rows_of("X", X)):
            return super().answers(rows, **flags)
        with Call(self._flags() | flags | {"json": True}) as call:
            call.flags["file"] = call.records("X", _sentence_records("X", rows))
            return json_lines(_native.predict_file(call, self._model.archive))

    def predict(self, X: Data, **flags: Any) -> list[list[Any]]:
        """The tags of each list of words; or of the words that the model finds in each text, which `answers`
        gives.
        """
        return [[self.codec_.values[tag] for tag in answer["tags"]] for answer in self.answers(X, **flags)]

    def predict_proba(self, X: Data, **flags: Any) -> list[Any]:
        """`[words, classes]` for each sentence, in the order of `classes_`."""
        answers = self.answers(X, top=len(self._model.texts("vocabulary/labels")), **flags)
        names = self.codec_.sorted_names()
        sentences = (
            [{each["tag"]: each["probability"] for each in top} for top in answer.get("top", ())]
            for answer in answers
        )
        return [
            as_table([[word.get(name, 0.0) for name in names] for word in words], len(names))
            for words in sentences
        ]

    def entities(self, X: Data, **flags: Any) -> list[list[dict[str, Any]]]:
        """The entities of each text, with their `text`, `start`, `end`, `type` and `probability`."""
        answers = self.answers(X, **flags)
        if any("entities" not in answer and answer["tags"] for answer in answers):
            raise Error("this tagger's tags mark no spans, so it finds no entities")
        return [answer.get("entities", []) for answer in answers]


@dataclass(kw_only=True, eq=False, repr=False)
class Parser(BackboneEstimator):
    """Turns text into dependency trees. The parameters are the flags of `heed train parser`.

    It learns from a CoNLL-U file, or from a list of sentences in that format. `score` is the LAS on their
    words.
    """

    _task: ClassVar[str] = "parser"
    _main_scores: ClassVar[tuple[str, ...]] = ("las", "uas", "upos", "xpos", "features", "lemmas")

    def _write_examples(self, call: Call, name: str, X: Any, y: Any) -> bytes:
        if y is not None:
            raise Error("a parser's answers are in its CoNLL-U, so it takes no y")
        sentences = checked_texts(name, column_of(name, X))
        return call.lines(f"{name}.conllu", (sentence.strip("\r\n") + "\n" for sentence in sentences))

    def predict(self, X: Data, **flags: Any) -> list[list[dict[str, Any]]]:
        """The sentences of each text, each with its `words`."""
        return [answer["sentences"] for answer in self.answers(X, **flags)]

    def conllu(self, X: Data, **flags: Any) -> str:
        """The texts as one CoNLL-U document. Of a CoNLL-U file, it keeps the words."""
        return decoded(self._predict_file(X, flags))

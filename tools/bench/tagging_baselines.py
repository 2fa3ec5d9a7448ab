"""Linear models for tags and trees."""

import re
from collections.abc import Iterator, Sequence
from itertools import islice
from statistics import mean

from sklearn.feature_extraction import FeatureHasher
from sklearn.linear_model import SGDClassifier

Sentences = Sequence[Sequence[str]]
Treebank = Sequence[Sequence[Sequence[str]]]  # the columns of each word of each sentence


def features(words: Sequence[str], hints: Sequence[str]) -> Iterator[list[str]]:
    forms = ["", "", *(word.lower() for word in words), "", ""]
    shapes = [
        "",
        *(
            re.sub(
                r"(.)\1+",
                r"\1",
                "".join(
                    "X" if c.isupper() else "x" if c.isalpha() else "9" if c.isdigit() else c for c in word
                ),
            )
            for word in words
        ),
        "",
    ]
    tags = [""] * 3 + list(hints) + [""] * 3
    for i in range(len(words)):
        form = forms[i + 2]
        parts = [*forms[i : i + 5], *shapes[i : i + 3], forms[i + 1][-3:], forms[i + 3][-3:]]
        parts += [*(form[:n] for n in (1, 2, 3, 4)), *(form[-n:] for n in (1, 2, 3, 4))]
        if hints:
            parts += [" ".join(tags[i + k : i + k + n]) for n in (1, 2, 3) for k in range(8 - n)]
        yield [f"{place} {part}" for place, part in enumerate(parts)]


def linear_tags(
    known: Sentences, tags: Sentences, new: Sentences, hints: Sequence[Sentences] = ()
) -> list[list[str]]:
    """An SVM over the words around each, their affixes and shapes, and the `hints` for `known` and `new`."""

    def vectors(part: int, sentences: Sentences) -> object:
        rows = (
            row
            for i, words in enumerate(sentences)
            for row in features(words, hints[part][i] if hints else ())
        )
        return FeatureHasher(2**18, input_type="string").transform(rows)

    svm = SGDClassifier(alpha=1e-5, max_iter=8, tol=None, average=True, random_state=1)
    guesses = iter(svm.fit(vectors(0, known), [tag for row in tags for tag in row]).predict(vectors(1, new)))
    return [list(map(str, islice(guesses, len(words)))) for words in new]


def head_labels(tags: Sequence[str], heads: Sequence[str]) -> list[str]:
    """Like "-2 NOUN": the second noun to the left (Strzyz et al., 2019)."""
    labels = []
    for i, head in enumerate(int(head) - 1 for head in heads):
        count = tags[i + 1 : head + 1].count(tags[head]) - tags[head:i].count(tags[head])
        labels.append("root" if head < 0 else f"{count} {tags[head]}")
    return labels


def linear_parse(known: Treebank, new: Treebank) -> dict[str, float]:
    """Parsing as tagging, over predicted parts of speech."""
    words, tags, heads, relations = (
        [[[row[k].split(":")[0] if k == 7 else row[k] for row in s] for s in part] for part in (known, new)]
        for k in (1, 3, 6, 7)
    )
    guessed_tags = linear_tags(words[0], tags[0], words[1])
    hints = tags[0], guessed_tags
    guessed_heads = linear_tags(words[0], list(map(head_labels, tags[0], heads[0])), words[1], hints)
    guessed_relations = linear_tags(words[0], relations[0], words[1], hints)

    def right(guesses: Sentences, truth: Sentences) -> list[bool]:
        return [a == b for pair in zip(guesses, truth, strict=True) for a, b in zip(*pair, strict=True)]

    attached = right(guessed_heads, list(map(head_labels, guessed_tags, heads[1])))
    named = right(guessed_relations, relations[1])
    return {
        "upos": mean(right(guessed_tags, tags[1])),
        "uas": mean(attached),
        "las": mean(map(min, attached, named)),
    }

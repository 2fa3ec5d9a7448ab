import pickle
from pathlib import Path

import heed
import numpy as np
import pandas as pd
import pytest
from conftest import FIXTURES, TINY, reviews
from sklearn.base import clone, is_classifier, is_regressor
from sklearn.exceptions import NotFittedError
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import r2_score
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.utils import estimator_checks

KINDS = [getattr(heed, name) for name in heed.__all__ if hasattr(getattr(heed, name), "get_params")]
# The other checks feed numbers as X.
CHECKS = [
    "check_estimator_cloneable",
    "check_estimator_repr",
    "check_estimator_tags_renamed",
    "check_valid_tag_types",
    "check_no_attributes_set_in_init",
    "check_parameters_default_constructible",
    "check_get_params_invariance",
    "check_set_params",
    "check_do_not_raise_errors_in_init_or_set_params",
    "check_mixin_order",
]


@pytest.mark.parametrize("check", CHECKS)
@pytest.mark.parametrize("kind", KINDS)
def test_estimator_checks(kind, check):
    getattr(estimator_checks, check)(kind.__name__, kind())


def test_it_is_searched_in_a_pipeline_by_several_jobs():
    pipeline = make_pipeline(FunctionTransformer(np.char.upper), heed.Classifier(**TINY))
    search = GridSearchCV(
        pipeline, {"classifier__epochs": [1, 4]}, cv=2, n_jobs=2, scoring="roc_auc", error_score="raise"
    )
    search.fit(*reviews(300))
    assert search.best_score_ > 0.99
    assert search.predict(["so dull"]).tolist() == [9]


def test_a_regressor_and_an_embedder_work_with_its_tools(classifier):
    texts, labels = reviews(300)
    values = np.array(labels) * 1000.125
    assert is_regressor(heed.Regressor()) and is_classifier(heed.Classifier())
    assert cross_val_score(heed.Regressor(**TINY), texts, values, cv=2).min() > 0.9
    model = heed.Regressor(**TINY).fit(texts, values)
    assert model.score(texts, values) == pytest.approx(r2_score(values, model.predict(texts)))
    classifier.save("m.h5")
    assert (
        cross_val_score(make_pipeline(heed.Embedder("m.h5"), LogisticRegression()), texts, labels).min()
        > 0.95
    )


def test_a_clone_is_unfitted_and_a_pickle_is_whole(classifier):
    with pytest.raises(NotFittedError):
        clone(classifier).predict(["fine"])
    copy = pickle.loads(pickle.dumps(classifier))
    assert copy.predict_proba(["so dull"]).tolist() == classifier.predict_proba(["so dull"]).tolist()
    assert copy.dev_report_["accuracy"] == classifier.dev_report_["accuracy"]
    assert pickle.loads(pickle.dumps(heed.load(FIXTURES / "tagger.h5"))).predict([["a", "dog"]])


@pytest.mark.parametrize(
    "bad, good",
    [(9, 10), (False, True), (-1.0, 2.0), ("No, not", "nan"), (np.int8(-100), np.int8(3)), ("a", "A")],
)
def test_labels_come_back_as_they_went_in(bad, good):
    texts, numbers = reviews(200)
    labels = pd.Series(np.array([good if number == 10 else bad for number in numbers]), index=range(500, 700))
    model = heed.Classifier(**TINY).fit(pd.DataFrame({"review": texts}), labels)
    predicted = model.predict(np.array(["so great", "so dull"]))
    assert predicted.tolist() == [good, bad]
    assert isinstance(bad, str) or predicted.dtype == labels.dtype
    assert model.classes_.tolist() == sorted([bad, good])
    assert model.classes_[model.predict_proba(["so great"]).argmax()] == good
    assert model.score(texts, labels) == 1
    model.save("m.h5")
    assert heed.load("m.h5").predict(["so great"]).tolist() == [good]


def test_several_labels_come_back_in_their_form():
    texts, numbers = reviews(400)
    sets = [
        ["good"] * (number == 10) + ["film"] * ("film" in text)
        for text, number in zip(texts, numbers, strict=True)
    ]
    assert sorted(heed.MultiLabelClassifier(**TINY).fit(texts, sets).predict(["the film great so"])[0]) == [
        "film",
        "good",
    ]
    table = pd.DataFrame({name: [name in labels for labels in sets] for name in ("good", "never", "film")})
    model = heed.MultiLabelClassifier(**TINY).fit(texts, table)
    assert model.classes_.tolist() == ["good", "never", "film"]
    assert model.predict(["the plot great so very"]).tolist() == [[1, 0, 0]]
    assert model.predict_proba(["the film dull so very"]).round().tolist() == [[0, 0, 1]]
    assert model.score(texts, table) == model.score(texts, table.values) > 0.95
    model.update(texts[:20], table[["film", "good"]][:20]).save("m.h5")
    assert heed.load("m.h5").predict(["the plot great so very"]).tolist() == [[1, 0, 0]]


@pytest.mark.parametrize("missing", [None, float("nan"), pd.NA])
def test_a_missing_value_is_named_by_its_row(classifier, missing):
    with pytest.raises(heed.Error, match="X, row 1: the value is missing"):
        classifier.predict(pd.Series(["fine", missing], index=[7, 8], dtype=object))
    with pytest.raises(heed.Error, match="y, row 2: the value is missing"):
        heed.Classifier().fit(["a", "b", "c"], [0, 1, missing])


def test_misuse_is_refused_and_keeps_the_model(classifier):
    model = pickle.loads(pickle.dumps(classifier))
    texts, labels = reviews(40)
    Path("notes.txt").write_text("mine")
    refusals = {
        "X has 40 rows, but y has 39": lambda: model.fit(texts, labels[1:]),
        "an empty label": lambda: model.fit(["a", "b", "c"], ["x", "", "y"]),
        "precision is no option of predict": lambda: model.predict(texts, precision="int8"),
        "subwords is no option": lambda: model.fit(texts, labels, subwords=5),
        "resume needs out": lambda: model.fit(texts, labels, resume=True),
        "it is kept": lambda: model.save("notes.txt"),
        "continuous": lambda: model.fit(texts, np.linspace(0, 1, 40)),
        "epochs takes a whole number": lambda: model.fit(texts, labels, epochs="3"),
        "epoch is no option": lambda: model.fit(texts, labels, epoch=3),
        "heads": lambda: model.fit(texts, labels, heads=0),
        "threshold must be from 0 to 1": lambda: model.predict(texts, threshold=2),
        "must be a string": lambda: model.predict([1, 2, 3]),
        "valid Unicode": lambda: model.predict(["\ud800"]),
        "absent.h5": lambda: heed.load("absent.h5"),
    }
    for message, call in refusals.items():
        with pytest.raises(heed.Error, match=message):
            call()
    with pytest.raises(FileNotFoundError, match="put a single text in a list"):
        model.predict("a fine film")
    assert model.predict(["so dull"]).tolist() == [9]

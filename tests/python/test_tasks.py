import json
import re
import shutil
import subprocess
import sys
import urllib.error
import urllib.request
from pathlib import Path

import heed
import pytest
from conftest import CHECKOUT, FIXTURES, SAMPLES, TINY, command, reviews

TEXTS = ["We saw [MASK] from Oslo.", "我喜欢 it", "A dull film. Very dull!"]


@pytest.mark.parametrize(
    "name", ["classifier", "multi-label", "tagger", "entities", "parser", "masked-lm", "translator"]
)
def test_a_released_model_answers_as_in_the_command(name):
    path = FIXTURES / f"{name}.h5"
    Path("texts.jsonl").write_text("".join(json.dumps({"text": text}) + "\n" for text in TEXTS))
    assert (
        heed.load(path).answers(TEXTS)
        == heed.load(path).answers("texts.jsonl")
        == command("predict", path, "texts.jsonl")
    )


def test_it_trains_the_commands_model():
    file = SAMPLES / "reviews-train.txt"
    command("train", "classifier", "--train", file, "--out", "theirs.h5", "--epochs", 2)
    labels, texts = zip(
        *(line.split(maxsplit=1) for line in file.read_text(encoding="utf-8").splitlines()), strict=True
    )
    for data in ((file,), (texts, labels)):
        heed.Classifier(epochs=2, verbose=False).fit(*data).save("ours.h5")
        assert command("predict", "ours.h5", stdin="\n".join(TEXTS)) == heed.load("theirs.h5").answers(TEXTS)
    assert dict(heed.load("ours.h5").evaluate(file)) == command("eval", "theirs.h5", file)[0]


def test_a_text_is_read_past_a_nul(classifier):
    assert classifier.predict(["the\0 film was so great", "the\0 film was so dull"]).tolist() == [10, 9]
    texts, labels = reviews(200)
    assert heed.Classifier(**TINY).fit(["\0 " + text for text in texts], labels).score(texts, labels) == 1
    assert classifier.predict([""])[0] in (9, 10) and len(classifier.predict([])) == 0


def test_a_classifier_abstains_explains_and_is_updated(classifier):
    classifier.save("m.h5")
    model = heed.load("m.h5").set_params(threshold=0.9, verbose=False)
    assert model.predict(["the film great so very", "xqz jkv"]).tolist() == [10, None]
    assert model.explain(["the film awful so very"])[0][0]["text"] == "awful"
    assert model.embed(["fine"])[0].tolist() == pytest.approx(
        command("embed", "m.h5", stdin="fine")[0]["embedding"]
    )
    model.update(
        [f"so {word} odd" for word in ("very", "quite", "the", "was")] * 3, [11] * 12, keep_labels=True
    )
    assert model.classes_.tolist() == [9, 10, 11]
    assert model.predict(["so very odd", "the film dull so very"], threshold=0).tolist() == [11, 9]
    report = model.evaluate(*reviews(50, 2), against=classifier, unknown=["xqz jkv"])
    assert report["unknown"]["answered"] == 0 and report["against"]["accuracy"]["better"] is None
    assert "Confusion matrix" in report._repr_html_() and "<svg" in model.attention("so dull").html
    assert model.quantize().predict(["the film dull so very"]).tolist() == [9]
    model.export("folder")
    with pytest.raises(heed.Error, match="exists already"):
        model.export("folder")


def test_an_audit_finds_a_wrong_label():
    texts, labels = reviews(200)
    labels[7] = 9
    assert heed.Classifier(**TINY).audit(texts, labels, folds=2)["suspects"][0]["text"] == texts[7]


def test_a_tagger_learns_from_words_or_from_offsets():
    words = [["I", "saw", "a", noun] for noun in ("saw", "fish", "can")] * 30
    model = heed.Tagger(**TINY).fit(words, [[0, 1, 2, 3]] * 90, dev=(words[:1], [[0, 1, 2, 3]]))
    assert model.predict([["I", "saw", "a", "saw"]]) == model.predict(["I saw a saw"]) == [[0, 1, 2, 3]]
    assert model.predict_proba(words[:1])[0].argmax(1).tolist() == [0, 1, 2, 3]
    texts = [
        f"Go to {city} {when}"
        for city in ("Oslo", "Lima", "Riga", "Bonn")
        for when in ("now", "today", "soon")
    ] * 8
    found = heed.Tagger(**TINY).fit(texts, [[(6, 10, "CITY")]] * len(texts)).entities(["Go to Lima now"])
    assert [(entity["text"], entity["type"]) for entity in found[0]] == [("Lima", "CITY")]


def test_a_parser_reads_and_writes_conllu():
    sentences = (SAMPLES / "trees-train.conllu").read_text(encoding="utf-8").strip().split("\n\n")
    model = heed.Parser(**TINY | {"epochs": 2}).fit(sentences)
    forms = [word["form"] for sentence in model.predict(["The dog ran."])[0] for word in sentence["words"]]
    assert re.findall(r"^\d+\t(\S+)", model.conllu(["The dog ran."]), re.MULTILINE) == forms
    model.save("m.h5")
    assert (
        model.score(SAMPLES / "trees-dev.conllu")
        == command("eval", "m.h5", SAMPLES / "trees-dev.conllu")[0]["las"]
    )


def test_a_language_model_writes_what_it_learned():
    model = heed.LanguageModel(**TINY | {"epochs": 12, "max_length": 16}).fit(["one, two, three"] * 600)
    assert model.generate("one,", max_tokens=8).startswith(" two, three")
    model.save("m.h5")
    flags = ("--temperature", 5, "--seed", 3)
    assert model.answers(["one"] * 3, temperature=5, seed=3) == command(
        "predict", "m.h5", *flags, stdin="one\n" * 3
    )


def test_a_translator_learns_its_pairs():
    pairs = {"one two": "un deux", "two one": "deux un", "three\nnow": "trois"}
    model = heed.Translator(**TINY | {"epochs": 15, "width": 32}).fit([*pairs] * 100, [*pairs.values()] * 100)
    assert model.predict([*pairs]) == [*pairs.values()]
    with pytest.raises(heed.Error, match="X has 3 rows, but y has 1"):
        model.score([*pairs], ["un"])


def test_a_masked_language_model_fills_in_what_it_learned():
    model = heed.MaskedLanguageModel(**TINY | {"epochs": 10, "width": 32, "max_length": 16})
    model.fit(["a b c", "x y z"] * 1000)
    assert model.predict(["a [MASK] c", "x [MASK] z"]) == ["a b c", "x y z"]


def test_a_classifier_starts_from_names_and_keeps_their_type():
    encoder = Path(shutil.copytree(FIXTURES.parent / "published/bert-untied", "encoder"))
    modules = [{"path": "", "type": "s.Transformer"}, {"path": "1_Pooling", "type": "s.Pooling"}]
    (encoder / "modules.json").write_text(json.dumps(modules))
    (encoder / "1_Pooling").mkdir()
    (encoder / "1_Pooling/config.json").write_text('{"pooling_mode_mean_tokens": true}')
    described = {10: "a great film", 9: "the dog ran"}
    model = heed.Classifier(from_=encoder, verbose=False).fit_names(described)
    assert model.classes_.tolist() == [9, 10]
    assert model.predict([*described.values()]).tolist() == [10, 9]


def manual():
    return re.findall(
        r"```python\n(.*?)```", (CHECKOUT / "docs/python.md").read_text(encoding="utf-8"), re.DOTALL
    )


def test_the_manuals_examples_run():
    Path("reviews.csv").write_text(
        "text,label\n" + "".join(f"{text},{label - 9}\n" for text, label in zip(*reviews(90), strict=True))
    )
    subprocess.run([sys.executable, "-c", "".join(manual()[:-1])], check=True, timeout=120)
    assert command("predict", "small.h5", stdin="the film great so very")[0]["label"] == "1"


def test_the_manuals_server_answers(classifier):
    classifier.save("m.h5")
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    with subprocess.Popen(
        [sys.executable, "-c", manual()[-1], "m.h5", "0"], stdout=subprocess.PIPE, text=True
    ) as server:
        try:
            address = f"http://127.0.0.1:{server.stdout.readline().split()[-1]}"
            with direct.open(address, json.dumps({"texts": TEXTS}).encode(), 30) as reply:
                assert json.load(reply) == classifier.answers(TEXTS)
            for body in (b'{"texts": "m.h5"}', b'{"texts": [null]}', b"{"):
                with pytest.raises(urllib.error.HTTPError, match="400"):
                    direct.open(address, body, 30)
        finally:
            server.kill()

#include <heed/tasks/classifier.hpp>
#include <heed/tasks/detail/task_model.hpp>
#include <heed/tasks/detail/updates/seen_texts.hpp>
#include <heed/tasks/multi_label_classifier.hpp>
#include <heed/tasks/parser.hpp>
#include <heed/tasks/regressor.hpp>
#include <heed/tasks/tagger.hpp>
#include <numeric>

#include "support/shell.hpp"
#include "support/toy_data.hpp"

BOOST_AUTO_TEST_SUITE(updates)
using namespace heed;
using namespace heed::test;
using datasets::TaggedSentence;
using datasets::TextExample;
using tasks::Classifier;
using tasks::Tagger;
using Words = std::vector<std::string>;

/// Filler with one of its topic's two words.
std::vector<TextExample> tickets(const Words& topics, int each, std::uint64_t seed) {
  const std::map<std::string, Words> words{{"card", {"visa", "debit"}},
                                           {"loan", {"borrow", "mortgage"}},
                                           {"app", {"phone", "crash"}},
                                           {"tax", {"refund", "vat"}}};
  const Words filler{"my", "the", "is", "help", "why", "today", "again", "please"};
  Random random(seed);
  std::vector<TextExample> all;
  for (int i = 0; i < each; ++i) {
    for (const std::string& topic : topics) {
      const Words parts{pick(random, filler), pick(random, words.at(topic)), pick(random, filler),
                        pick(random, filler)};
      all.push_back(
          {.text = fmt::format("{} {} {} {}", parts[0], parts[1], parts[2], parts[3]), .labels = {topic}});
    }
  }
  return all;
}

struct Parent {
  tasks::TrainOptions first(int epochs) const {
    tasks::TrainOptions options = tiny_model(epochs);
    options.out = folder / "parent.h5";
    return options;
  }
  tasks::TrainOptions update() const {
    return {.from = folder / "parent.h5", .verbose = false, .learning_rate = 0.005F, .keep_labels = true};
  }
  /// As Heed 0.2 left it.
  void forget_texts() const {
    Archive model = read_archive(folder / "parent.h5");
    model.erase("memory");
    write_archive(folder / "parent.h5", model);
  }

  TemporaryFolder folder;
};

BOOST_FIXTURE_TEST_CASE(a_classifier_keeps_its_labels_and_what_it_knew, Parent) {
  const Words old{"app", "card", "loan"};
  Classifier::train(tickets(old, 40, 1), tickets(old, 10, 2), first(4));
  const auto added = tickets({"tax"}, 10, 3);
  tasks::TrainOptions options = update();
  options.keep_labels = false;
  const std::string refusal = error_of([&] { Classifier::train(added, {}, options); });
  BOOST_TEST((contains(refusal, "--keep-labels") && contains(refusal, "--replace-labels")), refusal);

  for (const bool has_counts : {true, false}) {
    if (!has_counts) forget_texts();
    const Classifier child = Classifier::train(added, {}, update());
    BOOST_TEST(child.labels() == (Words{"app", "card", "loan", "tax"}));
    BOOST_TEST(tasks::detail::TaskModel::of(child).examples == 10);
    BOOST_TEST(child.evaluate(tickets(old, 20, 4)).accuracy > 0.95);
    BOOST_TEST(child.evaluate(tickets({"tax"}, 20, 5)).accuracy > 0.9);
  }
  options.replace_labels = true;
  options.epochs = 1;
  BOOST_TEST(Classifier::train(tickets({"card", "tax"}, 5, 6), tickets({"tax"}, 30, 7), options).labels() ==
             (Words{"card", "tax"}));
}

BOOST_FIXTURE_TEST_CASE(an_update_is_never_scored_on_what_its_parent_has_learned, Parent) {
  std::vector<TextExample> rows;
  rows.reserve(900);
  for (int i = 0; i < 900; ++i)
    rows.push_back({.text = fmt::format("row {}", i),
                    .labels = {i < 400      ? "old"
                               : i % 2 == 0 ? "new"
                                            : "newer"}});
  rows[0].labels[0] = "new";
  Classifier::train(std::span(rows).first(400), std::span(rows).first(30), first(1));
  tasks::TrainOptions options = update();
  options.epochs = 1;
  const tasks::Report dev = Classifier::train(rows, {}, options).dev_report().value();
  BOOST_TEST(dev["count"] >= 30);
  BOOST_TEST(dev["classes/new/count"] + dev["classes/newer/count"] == dev["count"]);
  forget_texts();
  BOOST_TEST(!Classifier::train(rows, {}, options).dev_report().has_value());
}

BOOST_AUTO_TEST_CASE(the_filter_of_seen_texts_misses_none_and_proves_none) {
  std::vector<std::uint64_t> hashes(9000);
  std::iota(hashes.begin(), hashes.end(), 1);
  const std::span all(hashes);
  tasks::detail::SeenTexts seen;
  seen.add(all.first(500));
  seen.add(all.first(3000));
  const auto holds = [&](std::uint64_t hash) { return seen.may_hold(hash); };
  BOOST_TEST(std::ranges::all_of(all.first(3000), holds));
  BOOST_TEST(std::ranges::count_if(all.last(6000), holds) > 600);
  BOOST_TEST(std::abs(seen.size() - 3000) < 150);
  BOOST_TEST(seen.count_among(all.last(6000)) == 0);
}

BOOST_FIXTURE_TEST_CASE(a_new_one_of_several_labels_leaves_the_others, Parent) {
  const auto with_only = [](std::vector<TextExample> moods, bool joy) {
    for (TextExample& mood : moods)
      std::erase_if(mood.labels, [&](const auto& label) { return (label == "joy") != joy; });
    return moods;
  };
  tasks::MultiLabelClassifier::train(with_only(toy_moods(200, 1), false), with_only(toy_moods(40, 2), false),
                                     first(6));
  const auto child = tasks::MultiLabelClassifier::train(with_only(toy_moods(60, 3), true), {}, update());
  const tasks::Report scores = child.evaluate(toy_moods(100, 4));
  for (const std::string& label : child.labels()) BOOST_TEST(scores["classes/" + label + "/f1"] > 0.9);
}

BOOST_FIXTURE_TEST_CASE(a_label_that_corrections_take_away_is_unlearned, Parent) {
  std::vector<TextExample> all, corrections;
  for (const auto& example : tickets({"app", "card", "loan"}, 60, 1)) {
    const std::string& text = example.text;
    const std::string& topic = example.labels[0];
    all.push_back({.text = text, .labels = {topic}});
    if (contains(text, "visa") && corrections.size() < 20)
      corrections.push_back({.text = "stolen " + text, .labels = {"loan"}});
  }
  tasks::MultiLabelClassifier::train(all, all, first(6));
  tasks::TrainOptions options = update();
  options.epochs = 6;
  const auto child = tasks::MultiLabelClassifier::train(corrections, {}, options);
  BOOST_TEST(child.evaluate(corrections).accuracy > 0.8);
}

BOOST_FIXTURE_TEST_CASE(another_tag_set_is_refused_though_it_shares_a_tag, Parent) {
  const auto tagged = [](const Words& tags) {
    return std::vector<TaggedSentence>(8, {.tokens = {"a", "b", "$"}, .tags = tags});
  };
  Tagger::train(tagged({"DET", "NOUN", "SYM"}), {}, first(1));
  BOOST_TEST(
      contains(error_of([&] { Tagger::train(tagged({"DT", "NN", "SYM"}), {}, {.from = update().from}); }),
               "--replace-labels"));
}

BOOST_FIXTURE_TEST_CASE(a_regressor_keeps_its_scale, Parent) {
  const auto test = toy_moods(100, 4);
  const double before =
      tasks::Regressor::train(toy_moods(200, 1), toy_moods(40, 2), first(8)).evaluate(test)["rmse"];
  std::vector<TextExample> few{{.text = "film great", .value = 1055}, {.text = "plot great", .value = 1055}};
  BOOST_TEST(tasks::Regressor::train(few, {}, update()).evaluate(test)["rmse"] < before + 3);
  few[0].value = few[1].value = 5;
  tasks::TrainOptions options = update();
  options.keep_labels = false;
  BOOST_TEST(contains(error_of([&] { tasks::Regressor::train(few, {}, options); }), "--replace-labels"));
}

/// Sentences with a person and a city, of which only the `types` are marked.
std::vector<TaggedSentence> travels(int count, std::uint64_t seed, std::string_view types) {
  Random random(seed);
  std::vector<TaggedSentence> all(count);
  for (TaggedSentence& sentence : all) {
    sentence.tokens = {pick(random, {"today", "then", "so"}), pick(random, {"Ada", "Bo", "Cy", "Di"}),
                       pick(random, {"saw", "left", "likes"}), pick(random, {"Oslo", "Rome", "Lima"})};
    sentence.tags = {"O", contains(types, "PER") ? "B-PER" : "O", "O",
                     contains(types, "LOC") ? "B-LOC" : "O"};
  }
  return all;
}

BOOST_FIXTURE_TEST_CASE(a_new_type_of_entity_leaves_the_others, Parent) {
  Tagger::train(travels(100, 1, "PER"), travels(10, 2, "PER"), first(6));
  tasks::TrainOptions options = update();
  options.epochs = 2;
  options.batch_tokens = 200;
  const Tagger child = Tagger::train(travels(25, 3, "LOC"), travels(10, 4, "LOC"), options);
  BOOST_TEST(child.evaluate(travels(50, 5, "PER LOC"))["spans/f1"] == 1);
  BOOST_TEST(child.dev_report().value()["spans/f1"] == 1);  // a person is no mistake where none is marked
}

BOOST_FIXTURE_TEST_CASE(a_parser_keeps_the_columns_that_an_update_lacks, Parent) {
  auto trees = datasets::read_treebank(source_path("datasets/samples/trees-dev.conllu")).examples;
  const auto before = tasks::Parser::train(trees, trees, first(12)).evaluate(trees);
  auto tags_only = trees;
  for (auto& sentence : tags_only) {
    for (auto& word : sentence.words) word = {.form = word.form, .upos = word.upos};
  }
  const auto after =
      tasks::Parser::train(tags_only, tags_only, {.from = update().from, .verbose = false, .epochs = 2})
          .evaluate(trees);
  BOOST_TEST(after["las"] > before["las"] - 0.1);
  BOOST_TEST(after["lemmas"] > 0);
}

BOOST_FIXTURE_TEST_CASE(a_teacher_does_not_unteach_a_label_that_it_lacks, Parent) {
  Classifier::train(tickets({"card", "loan"}, 40, 1), tickets({"card", "loan"}, 15, 2), first(4));
  const Words all{"card", "loan", "tax"};
  std::vector<TextExample> unlabelled;
  for (const TextExample& ticket : tickets(all, 150, 3)) unlabelled.push_back({.text = ticket.text});
  tasks::TrainOptions options = tiny_model(4);
  options.teacher = folder / "parent.h5";
  options.unlabelled = unlabelled;
  const Classifier student = Classifier::train(tickets(all, 15, 4), tickets(all, 10, 5), options);
  BOOST_TEST(student.evaluate(tickets({"tax"}, 40, 6)).accuracy > 0.95);
}

BOOST_FIXTURE_TEST_CASE(a_run_says_what_it_kept_and_inspect_where_it_came_from, Shell) {
  const auto write = [&](const char* name, const std::vector<TextExample>& rows) {
    std::string lines;
    for (const auto& row : rows) lines += fmt::format("__label__{} {}\n", row.labels[0], row.text);
    folder.write(name, lines);
  };
  write("old.txt", tickets({"card", "loan"}, 20, 1));
  write("new.txt", tickets({"card", "tax"}, 20, 2));
  const auto trained = json(
      "heed train classifier --train old.txt --dev old.txt --out a.h5 --config tiny.toml --epochs 2 --seed "
      "7");
  const std::string log =
      output("heed train classifier --train new.txt --dev old.txt --from a.h5 --out b.h5 --epochs 1 2>&1");
  BOOST_TEST(contains(log, "kept its 2 labels, and added 1"), log);
  BOOST_TEST(contains(split(log).back(), "warning: "), log);
  BOOST_TEST(contains(log, "a.h5 has learned about"), log);
  BOOST_TEST(output("ls *.h5") == "a.h5\nb.h5\n");

  const auto parent = json("heed inspect a.h5")["summary"];
  const auto child = json("heed inspect b.h5")["summary"];
  BOOST_TEST((parent["seed"] == "7" && parent["dev_score"] == trained["dev"]["accuracy"]));
  BOOST_TEST((child["parent"] == parent["fingerprint"] && child["data"] != parent["data"]));
  BOOST_TEST(contains(output("heed inspect b.h5 | head -n 12"), "3: card, loan, tax"));

  refuses("heed eval a.h5 new.txt --report old.txt", "no page of Heed's");
  refuses("heed predict a.h5 new.txt >>new.txt", "goes into the input file", 2);
  output("heed eval a.h5 new.txt --report page.html && heed eval b.h5 new.txt --report page.html");
}

BOOST_FIXTURE_TEST_CASE(an_export_replaces_a_model_whole_or_not_at_all, Shell) {
  const std::string fixtures = source_path("tests/fixtures/format-1/");
  output("heed export " + fixtures + "few-examples.h5 --out m && echo mine >m/README.md && cp -r m before");
  const std::string again = "heed export " + fixtures + "bert-classifier.h5 --out m --overwrite";
  refuses("ulimit -f 8; " + again, "too large");
  output("diff -r m before");
  output(again + " && heed export " + fixtures +
         "bert-classifier.h5 --out fresh && mv m/README.md . && diff -r m fresh");
}

BOOST_AUTO_TEST_CASE(a_tagger_is_scored_on_the_words_that_it_finds_in_raw_text) {
  const Tagger tagger = Tagger::train(travels(60, 1, "PER LOC"), travels(10, 2, "PER LOC"), tiny_model(6));
  TaggedSentence sentence{.tokens = {"so", "Ada", "saw", "Oslo", "ish"},
                          .tags = {"O", "B-PER", "O", "B-LOC", "_"},
                          .text = "so Ada saw Osloish"};
  BOOST_TEST(tagger.evaluate(std::vector{sentence})["span_types/LOC/recall"] == 1);
  const tasks::Evaluation raw = tagger.evaluate_raw(std::vector{sentence});
  BOOST_TEST((raw["span_types/LOC/recall"] == 0 && raw["span_types/PER/recall"] == 1));
  BOOST_TEST(raw.accuracy == 0.75);
  sentence.is_raw = true;
  BOOST_TEST(tagger.evaluate(std::vector{sentence})["span_types/LOC/recall"] == 0);
}

BOOST_AUTO_TEST_SUITE_END()

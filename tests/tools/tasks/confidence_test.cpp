// Doubt of unfamiliar texts, abstaining, rare classes, and comparing classifiers.

#include <heed/tasks/classifier.hpp>
#include <heed/tasks/detail/prediction/ranking.hpp>
#include <heed/tasks/detail/report/html.hpp>
#include <heed/tasks/model_files.hpp>
#include <set>

#include "support/shell.hpp"
#include "support/tiny_bert.hpp"
#include "support/toy_data.hpp"

BOOST_AUTO_TEST_SUITE(confidence)

using namespace heed;
using namespace heed::test;
using datasets::TextExample;
using tasks::Classifier;
using Texts = std::vector<TextExample>;

/// Texts with "great" are "pos", and with "awful" "neg". Those with "odd", one in four, are either.
Texts partly_clear(int count, std::uint64_t seed) {
  Random random(seed);
  const std::vector<std::string> filler{"the", "film", "plot", "was", "quite", "acting", "so", "very", "and"};
  Texts texts;
  for (int i = 0; i < count; ++i) {
    const bool is_good = random.below(2) == 0;
    std::string text = i % 4 == 0 ? "odd" : is_good ? "great" : "awful";
    for (int word = 0; word < 4; ++word) text += ' ' + pick(random, filler);
    texts.push_back({.text = text, .labels = {is_good ? "pos" : "neg"}});
  }
  return texts;
}

/// One text in ten says "odd", and three in ten of those are "rare". So "rare" is never the likelier label.
Texts with_rare_class(int count, std::uint64_t seed) {
  Texts texts = partly_clear(count, seed);
  for (int i = 0; TextExample & example : texts) {
    example.text = (i % 10 == 0 ? "odd" : "usual") + example.text.substr(example.text.find(' '));
    example.labels = {i % 10 == 0 && i % 100 < 30 ? "rare" : "common"};
    ++i;
  }
  return texts;
}

std::string as_table(const Texts& texts) {
  std::string table = "text,label\n";
  for (const TextExample& example : texts) table += example.text + ',' + example.labels[0] + '\n';
  return table;
}

BOOST_AUTO_TEST_CASE(rankings_agree_with_counting_pairs) {
  Random random(3);
  std::vector<datasets::detail::Confidence> items(200);
  for (auto& [probability, correct] : items) {
    probability = static_cast<double>(random.below(12)) / 12;  // with ties
    correct = random.uniform() < probability;
  }
  double wins = 0;
  double pairs = 0;
  double precisions = 0;
  double found = 0;
  for (const auto& [probability, correct] : items) {
    if (!correct) continue;
    std::array<double, 2> above{};
    for (const auto& other : items) {
      above[other.correct ? 1 : 0] += other.probability >= probability ? 1 : 0;
      pairs += other.correct ? 0 : 1;
      wins += other.correct                      ? 0
              : other.probability < probability  ? 1
              : other.probability == probability ? 0.5
                                                 : 0;
    }
    precisions += above[1] / (above[0] + above[1]);
    ++found;
  }
  const tasks::detail::Ranking ranking(items);
  BOOST_TEST(std::abs(ranking.auroc() - (wins / pairs)) < 1e-12);
  BOOST_TEST(std::abs(ranking.average_precision() - (precisions / found)) < 1e-12);
  BOOST_TEST(!tasks::detail::Ranking({{0.9, true}, {0.8, true}, {0.7, false}})
                  .widest_with(0.98));  // two are too few
}

BOOST_AUTO_TEST_CASE(unknown_words_get_the_shares_of_the_classes_on_both_backbones) {
  const TemporaryFolder folder;
  const TinyBert bert{
      .words = {"the", "film", "plot", "was", "quite", "acting", "awful", "dull", "great", "fine"}};
  const tasks::TrainOptions tuning{.from = bert.write(folder / "bert"),
                                   .verbose = false,
                                   .epochs = 12,
                                   .learning_rate = 0.01F,
                                   .dropout = 0};
  for (const tasks::TrainOptions& options : {tiny_model(5), tuning}) {
    const Classifier model = Classifier::train(toy_reviews(300, 1, 4), toy_reviews(100, 2, 4), options);
    BOOST_TEST(model.classify("the awful film").probability > 0.95);
    for (const char* text : {"qxzj vwkq", "zzkq", "jjq xkw vvz"}) {
      const auto [label, probability] = model.classify(text);
      BOOST_TEST((label == "pos" && std::abs(probability - 0.75) < 0.03), text << ' ' << probability);
    }
    BOOST_TEST(model.classify("xylem awful zinc jukebox").probability < 0.9);
  }
}

BOOST_AUTO_TEST_CASE(a_target_accuracy_gives_a_threshold_or_a_warning) {
  tasks::TrainOptions options = tiny_model(4);
  options.target_accuracy = 0.98F;
  const Texts dev = partly_clear(600, 2);
  const Classifier model = Classifier::train(partly_clear(600, 1), dev, options);
  BOOST_TEST(model.with_threshold(0).evaluate(dev).accuracy < 0.92);
  BOOST_TEST(model.classify("great so very the film").label == "pos");
  double answered = 0;
  double right = 0;
  for (const TextExample& example : dev) {
    const std::string label = model.classify(example.text).label;
    answered += label.empty() ? 0 : 1;
    right += label == example.labels[0] ? 1 : 0;
  }
  const tasks::Evaluation report = model.evaluate(dev);
  BOOST_TEST((right / answered >= 0.98 && answered >= 440));
  BOOST_TEST(report["coverage"] == answered / 600);
  BOOST_TEST(report["accuracy_when_answered"] == right / answered);
  BOOST_TEST(contains(error_of([&] { model.with_threshold(1.5); }), "outside 0 to 1"));

  Texts noise = partly_clear(800, 3);
  std::erase_if(noise, [](const TextExample& example) { return !example.text.starts_with("odd"); });
  std::string warnings;
  options.warn = [&](const std::string& line) { warnings += line; };
  BOOST_TEST(Classifier::train(noise, {}, options).threshold() == 0);
  BOOST_TEST(contains(warnings, "no threshold gives an accuracy of 98%"));
}

BOOST_AUTO_TEST_CASE(a_rare_class_is_named_and_keeps_its_true_probability) {
  for (const bool is_asked : {false, true}) {
    tasks::TrainOptions options = tiny_model(3);
    options.class_weights = is_asked;
    const Classifier model = Classifier::train(with_rare_class(1'500, 1), {}, options);
    const Texts test = with_rare_class(500, 2);
    BOOST_TEST(model.evaluate(test)["classes/rare/f1"] > 0.35);  // naming it for every "odd" gives 0.46
    double expected = 0;
    for (const TextExample& example : test) {
      const auto [label, probability] = model.classify(example.text);
      expected += label == "rare" ? probability : 1 - probability;
    }
    BOOST_TEST(std::abs(expected - 15) < 6);
  }
}

BOOST_AUTO_TEST_CASE(the_dev_curve_is_that_of_the_saved_model) {
  const Classifier model = Classifier::train(partly_clear(400, 1), partly_clear(200, 2), tiny_model(3));
  BOOST_REQUIRE(model.dev_report());
  const double headline = model.evaluate(partly_clear(200, 2)).accuracy;
  BOOST_TEST(std::abs(std::ranges::max(model.history().dev_score) - headline) < 1e-6);
}

BOOST_AUTO_TEST_CASE(the_command_abstains_and_an_update_keeps_the_threshold) {
  const Shell user;
  user.folder.write("train.csv", as_table(partly_clear(600, 1)));
  user.folder.write("dev.csv", as_table(partly_clear(600, 2)));
  user.folder.write("more.csv", "text,label\nsuperb and so,pos\nsuperb film,pos\ndreadful plot,neg\n");
  user.folder.write("foreign.txt", "milk and bread\nwhere is my parcel\n");
  user.output(
      "heed train classifier --train train.csv --dev dev.csv --config tiny.toml --epochs 4 --target-accuracy "
      "0.98 --out m.h5");
  const auto unsure = user.json("echo odd so very the film | heed predict m.h5 --top 2");
  BOOST_TEST(
      (unsure["label"].is_null() && unsure["probability"] >= 0.5 && unsure["top"][0]["label"].is_string()));
  BOOST_TEST(user.output("echo odd so very the film | heed predict m.h5").starts_with("\t0."));
  BOOST_TEST(contains(
      user.output(R"(echo '{"text": "odd so very the film"}' | heed predict m.h5 --format jsonl)"), "null"));
  BOOST_TEST(user.json("echo odd so very the film | heed predict m.h5 --threshold 0")["label"].is_string());

  const auto scores = user.json("heed eval m.h5 dev.csv --unknown foreign.txt --report r.html");
  BOOST_TEST((scores["accuracy_when_answered"] >= 0.98 && scores["unknown"]["answered"] == 0 &&
              scores["auroc"] > 0.9));
  BOOST_TEST(contains(read_file(user.folder / "r.html"), "Accuracy against coverage"));
  BOOST_TEST(user.json("heed eval m.h5 dev.csv --threshold 1")["accuracy_when_answered"].is_null());
  user.output(
      "heed train classifier --from m.h5 --train more.csv --out n.h5 && heed quantize m.h5 --out q.h5");
  for (const char* other : {"n.h5", "q.h5"})
    BOOST_TEST(Classifier(user.folder / other).threshold() == scores["threshold"].get<double>());
  BOOST_TEST(user.json("echo superb film | heed predict n.h5 --threshold 0")["label"] == "pos");
  user.refuses("heed train classifier --from m.h5 --train more.csv --out o.h5 --target-accuracy 0.9",
               "cannot fit a threshold");
  user.refuses("heed train classifier --train train.csv --out o.h5 --target-accuracy 98", "below 1", 2);
  user.refuses("heed train regressor --train train.csv --out o.h5 --target-accuracy 0.9",
               "only to a classifier", 2);

  Archive damaged = tasks::read_model(user.folder / "m.h5");
  damaged.set("familiarity/typical", std::vector{0.5});
  BOOST_TEST(contains(error_of([&] { Classifier{damaged}; }), "familiarity"));
}

BOOST_AUTO_TEST_CASE(a_full_update_fits_no_threshold_on_what_its_parent_learned_by_heart) {
  const TemporaryFolder folder;
  Texts texts = partly_clear(430, 1);
  for (int i = 0; TextExample & example : texts) example.text += fmt::format(" w{0} w{0}x w{0}y", i++);
  tasks::TrainOptions options = tiny_model(6);
  options.target_accuracy = 0.98F;
  options.out = folder / "first.h5";
  Classifier::train(std::span(texts).first(400), {}, options);
  const Classifier updated = Classifier::train(texts, {}, {.from = options.out, .verbose = false});
  Texts test = partly_clear(400, 2);
  for (int i = 500; TextExample & example : test) example.text += fmt::format(" w{0} w{0}x w{0}y", i++);
  BOOST_TEST(updated.evaluate(test)["accuracy_when_answered"] > 0.94);  // without abstaining, 0.875
}

BOOST_AUTO_TEST_CASE(a_paired_test_tells_a_better_model_from_noise) {
  Texts flipped = toy_reviews(200, 1);
  for (TextExample& example : flipped) example.labels[0] = contains(example.text, "awful") ? "NEG" : "POS";
  const Classifier good = Classifier::train(toy_reviews(200, 1), {}, tiny_model(5));
  const Classifier bad = Classifier::train(flipped, {}, tiny_model(5));
  const auto compared = [&](const Classifier& other, int dull_texts) {
    Texts texts(dull_texts, {.text = "the dull film", .labels = {"neg"}});
    texts.resize(20, {.text = "the great film", .labels = {"pos"}});
    return nlohmann::json::parse(good.evaluate(texts, {.against = &other}).json())["against"];
  };
  // Only the first is right on the dull texts, which a coin gives with the chance 2 / 2^n.
  const auto clear = compared(bad, 8);
  BOOST_TEST(std::abs(clear["accuracy"]["p_value"].get<double>() - (2.0 / 256)) < 1e-12);
  BOOST_TEST((clear["accuracy"]["better"] == "this" && clear["macro_f1"]["better"] == "this"));
  BOOST_TEST((clear["differences"].size() == 8 && clear["differences"][0]["other"] == "pos"));
  BOOST_TEST(compared(bad, 3)["accuracy"]["better"].is_null());
  BOOST_TEST(compared(good, 8)["macro_f1"]["p_value"] == 1);
  const Classifier unrelated = Classifier::train(with_rare_class(100, 1), {}, tiny_model(1));
  BOOST_TEST(contains(error_of([&] { compared(unrelated, 3); }), "cannot be compared"));
}

BOOST_AUTO_TEST_CASE(a_report_on_many_labels_leads_with_the_worst_and_keeps_names_apart) {
  std::vector<std::string> labels;
  datasets::Confusion confusion;
  for (Id label = 0; label < 25; ++label) {
    labels.push_back(fmt::format("balance_not_updated_after_a_transfer_of_kind_{}", label));
    confusion.add(label, label == 7 ? 3 : label);
  }
  const tasks::Report report({}, confusion, labels);
  BOOST_TEST(
      split(report.text().substr(report.text().find("Worst classes")))[2].starts_with("  " + labels[7]));
  const std::string page = report.html("m.h5");
  BOOST_TEST(page.find("Most confused pairs") < page.find("<h2>Classes"));
  labels.push_back(repeated("a", 40) + "1" + repeated("a", 40));
  labels.push_back(repeated("a", 40) + "2" + repeated("a", 40));
  const std::vector<std::string> shown = tasks::detail::html::shortened(labels, 16);
  BOOST_TEST(std::set(shown.begin(), shown.end()).size() == labels.size());
  BOOST_TEST(shown[0].size() < 24U);
}

BOOST_AUTO_TEST_SUITE_END()

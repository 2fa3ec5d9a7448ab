#include <boost/test/unit_test.hpp>
#include <heed/heed.hpp>
#include <heed/tasks/audit.hpp>
#include <heed/tasks/classifier.hpp>
#include <heed/tasks/detail/task_model.hpp>
#include <heed/tasks/model_files.hpp>
#include <heed/tasks/multi_label_classifier.hpp>
#include <heed/tasks/regressor.hpp>
#include <heed/tasks/tagger.hpp>
#include <set>

#include "support/families.hpp"
#include "support/toy_data.hpp"

BOOST_AUTO_TEST_SUITE(text_tasks)

using namespace heed;
using namespace heed::tasks;
using namespace heed::test;
using datasets::Target;
using datasets::TextExample;
using Names = std::vector<std::string>;

/// Options for a new tiny model, and for one from a tiny published encoder.
std::vector<TrainOptions> both_backbones(const TemporaryFolder& folder, int epochs) {
  std::vector<TrainOptions> both{tiny_model(epochs),
                                 {.from = Families::folder("roberta", "masked-lm"),
                                  .verbose = false,
                                  .epochs = 3 * epochs,
                                  .batch_tokens = 200,
                                  .learning_rate = 0.02F,
                                  .dropout = 0}};
  both[0].out = folder / "new.h5";
  both[1].out = folder / "tuned.h5";
  return both;
}

Names sorted_labels(const Labelling& labelling) {
  std::set<std::string> labels;
  for (const Prediction& each : labelling.labels) labels.insert(each.label);
  return {labels.begin(), labels.end()};
}

BOOST_AUTO_TEST_CASE(several_labels_or_none_are_learned_stored_and_exported) {
  const TemporaryFolder folder;
  for (const TrainOptions& options : both_backbones(folder, 10)) {
    MultiLabelClassifier::train(toy_moods(200, 1), toy_moods(60, 2), options);
    const MultiLabelClassifier model(options.out);
    BOOST_TEST(model.evaluate(toy_moods(100, 3))["micro/f1"] > 0.9, options.out);
    BOOST_TEST(sorted_labels(model.classify("the awful great film")) == Names({"anger", "joy"}));
    BOOST_TEST(model.classify("the plot").labels.empty());
  }
  export_model(folder / "tuned.h5", folder / "out");
  const MultiLabelClassifier exported(folder / "out");
  const MultiLabelClassifier original(with_precision(read_archive(folder / "tuned.h5"), Precision::float32));
  BOOST_TEST(exported.classify("dull").probabilities == original.classify("dull").probabilities);
  BOOST_TEST(exported.thresholds() == original.thresholds());
}

BOOST_AUTO_TEST_CASE(scores_of_several_labels_equal_a_count_by_hand) {
  const auto model = MultiLabelClassifier::train(toy_moods(200, 1), toy_moods(60, 2), tiny_model(6));
  // It answers: anger; anger and joy; nothing; joy.
  const std::vector<TextExample> given{{.text = "the awful film", .labels = {"anger"}},
                                       {.text = "the awful great film", .labels = {"joy"}, .line = 9},
                                       {.text = "the plot", .labels = {"joy", "boredom"}},
                                       {.text = "the great film", .labels = {"joy"}}};
  const Evaluation scores = model.evaluate(given);
  BOOST_TEST(scores.accuracy == 0.5);
  BOOST_TEST(std::abs(scores["micro/f1"] - (2.0 * 3 / (5 + 4))) < 1e-9);
  BOOST_TEST(std::abs(scores.macro_f1 - (((2.0 / 3) + 0 + (4.0 / 5)) / 3)) < 1e-9);
  BOOST_TEST(
      (scores.mistakes().size() == 2 && std::ranges::count(scores.mistakes(), 9U, &Mistake::line) == 1));
}

BOOST_AUTO_TEST_CASE(a_number_is_learned_on_its_own_scale_and_exported_on_it) {
  const TemporaryFolder folder;
  for (const TrainOptions& options : both_backbones(folder, 6)) {
    Regressor::train(toy_moods(200, 1), toy_moods(60, 2), options);
    const Report scores = Regressor(options.out).evaluate(toy_moods(100, 3));
    BOOST_TEST((scores["pearson"] > 0.93 && scores["rmse"] < scores["baseline_rmse"] / 2.5), options.out);
  }
  export_model(folder / "tuned.h5", folder / "out");
  BOOST_TEST(std::abs(Regressor(folder / "out").predict("the great film") -
                      Regressor(folder / "tuned.h5").predict("the great film")) < 0.01);

  // Against ranks 1, 2.5, 2.5, 4, the order 1, 3, 2, 4 has a correlation of 4.5 / √22.5.
  const std::vector<TextExample> given{{.text = "the awful dull film", .value = 1},
                                       {.text = "the film", .value = 2},
                                       {.text = "the awful film", .value = 2},
                                       {.text = "the great film", .value = 9}};
  const Report scores = Regressor(folder / "new.h5").evaluate(given);
  BOOST_TEST(std::abs(scores["spearman"] - (4.5 / std::sqrt(22.5))) < 1e-9);
  BOOST_TEST(std::abs(scores["baseline_rmse"] - std::sqrt(41.0 / 4)) < 1e-9);
  const std::vector<TextExample> constant(20, {.text = "the same", .value = 3});
  BOOST_TEST(
      contains(error_of([&] { Regressor::train(constant, {}, tiny_model(1)); }), "values that differ"));
}

BOOST_AUTO_TEST_CASE(an_answer_can_depend_on_both_texts_of_a_pair) {
  const TemporaryFolder folder;
  const auto pairs = toy_aspects(200, 1);
  for (TrainOptions options : both_backbones(folder, 8)) {
    options.overwrite = true;
    BOOST_TEST(Classifier::train(pairs, pairs, options).evaluate(pairs).accuracy == 1, options.out);
    BOOST_TEST(Regressor::train(pairs, pairs, options).evaluate(pairs)["rmse"] < 0.7, options.out);
  }
  const Classifier single = Classifier::train(toy_reviews(40, 1), {}, tiny_model(1));
  BOOST_TEST(contains(error_of([&] { single.evaluate(pairs); }), "pair"));
  BOOST_TEST(
      contains(error_of([&] { Regressor::train(pairs, toy_moods(9, 1), tiny_model(1)); }), "has none"));
}

BOOST_AUTO_TEST_CASE(published_heads_and_pairs_answer_as_in_transformers) {
  const Families tiny;
  for (const std::string& family : tiny.names()) {
    const auto answers =
        Classifier(tiny.folder(family)).classify_pairs({&tiny.sentence, 1}, {&tiny.other, 1});
    BOOST_TEST(std::abs(answers[0][0].probability -
                        max(softmax(tiny.tensor(family, "classifier", "pair_logits"))).item()) < 1e-4,
               family);
  }
  BOOST_TEST(std::abs(Regressor(tiny.folder("bert", "regressor")).predict(tiny.sentence, tiny.other) -
                      sigmoid(tiny.tensor("bert", "regressor", "pair_logits")).item()) < 1e-4);
  const Tensor chances = sigmoid(tiny.tensor("bert", "multi-label", "logits"));
  const Labelling labelling =
      MultiLabelClassifier(tiny.folder("bert", "multi-label")).classify(tiny.sentence);
  for (Index i = 0; i < chances.size(); ++i)
    BOOST_TEST(std::abs(labelling.probabilities.at(i) - chances.at({i})) < 1e-4);
}

BOOST_AUTO_TEST_CASE(a_reason_is_what_the_answer_loses_without_that_word) {
  const Classifier classifier = Classifier::train(toy_reviews(200, 1), {}, tiny_model(4));
  const auto log_odds = [&](std::string_view text) {
    const auto both = classifier.classify_all(Names{std::string(text)}, 2)[0];
    return std::log(both[0].probability / both[1].probability) * (both[0].label == "neg" ? 1 : -1);
  };
  const std::vector<WordWeight> reasons = classifier.reasons("café  awful plot");
  BOOST_REQUIRE(reasons.size() == 3U);
  const WordWeight awful = std::ranges::max(reasons, {}, &WordWeight::weight);
  BOOST_TEST((awful.text == "awful" && awful.label == "neg" && awful.begin == 6 && awful.end == 11));
  BOOST_TEST(std::abs(awful.weight - (log_odds("café awful plot") - log_odds("café plot"))) < 1e-3);
  // The unknown word makes the model less sure.
  BOOST_TEST(std::ranges::min(reasons, {}, &WordWeight::weight).text == "café");
  BOOST_TEST(classifier.reasons(repeated("the film ", 100) + "awful").size() == 201U);
  BOOST_TEST(classifier.reasons("").empty());

  const Regressor regressor = Regressor::train(toy_moods(200, 1), {}, tiny_model(6));
  const std::vector<WordWeight> signs = regressor.reasons("the awful great film");
  BOOST_TEST((signs[0].text == "great" && signs[0].weight > 30 && signs[1].text == "awful" &&
              signs[1].weight < -15));
}

BOOST_AUTO_TEST_CASE(a_teacher_passes_on_words_that_no_label_shows) {
  const TemporaryFolder folder;
  TrainOptions options = tiny_model(6);
  options.out = folder / "teacher.h5";
  Classifier::train(toy_reviews(200, 1), {}, options);
  auto few = toy_reviews(60, 2);
  std::erase_if(
      few, [](const auto& review) { return contains(review.text, "dull") || contains(review.text, "fine"); });
  auto unlabelled = toy_reviews(200, 3);
  for (TextExample& example : unlabelled) example.labels = {"never read"};
  TrainOptions taught = tiny_model(6);
  taught.teacher = options.out;
  taught.unlabelled = unlabelled;
  const auto test = toy_reviews(100, 4);
  BOOST_TEST(Classifier::train(few, few, tiny_model(6)).evaluate(test).accuracy < 0.95);
  BOOST_TEST(Classifier::train(few, few, taught).evaluate(test).accuracy == 1);
  BOOST_TEST(contains(error_of([&] { Regressor::train(toy_moods(30, 1), {}, taught); }), "not a regressor"));
  for (auto& review : few) review.labels[0] += "ish";
  BOOST_TEST(contains(error_of([&] { Classifier::train(few, few, taught); }), "the teacher's labels"));

  options.out = taught.teacher = folder / "tagger.h5";
  Tagger::train(toy_sentences(200, 1), {}, options);
  const auto sentences = toy_sentences(200, 2);
  for (std::size_t i = 0; i < sentences.size(); ++i) {
    unlabelled[i] = {};
    for (const std::string& word : sentences[i].tokens) unlabelled[i].text += word + ' ';
  }
  const std::vector<datasets::TaggedSentence> one{
      {{"I", "saw", "a", "fish"}, {"PRON", "VERB", "DET", "NOUN"}}};
  BOOST_TEST(Tagger::train(one, toy_sentences(10, 5), taught).evaluate(toy_sentences(50, 3)).accuracy > 0.97);
}

BOOST_AUTO_TEST_CASE(a_sentence_encoder_learns_from_few_examples_without_holding_any_out) {
  const TemporaryFolder folder;
  std::filesystem::copy(Families::folder("mpnet", "masked-lm"), folder / "encoder");
  const std::vector<TextExample> few{{.text = "a fine film", .labels = {"good"}},
                                     {.text = "so dull", .labels = {"bad"}},
                                     {.text = "the cast", .labels = {"other"}}};
  const TrainOptions options{.out = folder / "m.h5",
                             .from = folder / "encoder",
                             .verbose = false,
                             .epochs = 60,
                             .learning_rate = 0.02F,
                             .dropout = 0};
  const auto learned = [&](const std::vector<TextExample>& examples) {
    return tasks::detail::TaskModel::of(
               Classifier::train(examples, {}, {.from = options.from, .verbose = false, .epochs = 1}))
        .examples;
  };
  BOOST_TEST(learned(toy_reviews(40, 1)) < 40);
  std::filesystem::create_directory(folder / "encoder/1_Pooling");
  folder.write("encoder/modules.json",
               R"([{"path": "", "type": "s.Transformer"}, {"path": "1_Pooling", "type": "s.Pooling"}])");
  folder.write("encoder/1_Pooling/config.json", R"({"pooling_mode_mean_tokens": true})");
  BOOST_TEST(learned(toy_reviews(40, 1)) == 40);
  BOOST_TEST(learned(toy_reviews(400, 1)) < 400);
  Classifier::train(few, {}, options);
  BOOST_TEST(Classifier(options.out).evaluate(few).accuracy == 1);
}

BOOST_AUTO_TEST_CASE(an_audit_finds_the_answers_that_were_changed) {
  auto reviews = toy_reviews(150, 1);
  auto moods = toy_moods(150, 1);
  for (std::size_t i = 0; i < reviews.size(); ++i) {
    reviews[i].text += fmt::format(" {}", i);
    moods[i].text += fmt::format(" {}", i);
    reviews[i].line = moods[i].line = i + 1;
  }
  for (const std::size_t i : {10, 41}) {
    reviews[i].labels = reviews[i + 1].labels;
    moods[i].value += 200;
    moods[i].labels = moods[i].labels.empty() ? Names{"anger", "joy"} : Names{};
  }
  reviews.push_back({.text = reviews[41].text, .labels = {"pos"}, .line = 151});
  for (const auto& [examples, target] :
       {std::pair(reviews, Target::label), {moods, Target::value}, {moods, Target::labels}}) {
    const Audit found = audit(examples, target, 3, tiny_model(5));
    BOOST_REQUIRE(found.suspects.size() >= 2U);
    BOOST_TEST((std::set{found.suspects[0].line, found.suspects[1].line} == std::set<std::size_t>{11, 42}));
    BOOST_TEST(found.scores.at(0).second.size() == 3U);
    BOOST_TEST(found.conflicts.size() == (target == Target::label ? 1U : 0U));
  }
  auto sentences = toy_sentences(90, 1);
  sentences[7].tags[0] = "NOUN";
  sentences[7].line = 8;
  BOOST_TEST(audit(sentences, 2, tiny_model(6)).suspects.at(0).line == 8U);
}

BOOST_AUTO_TEST_CASE(intervals_agree_with_the_textbook) {
  const Classifier classifier = Classifier::train(toy_reviews(200, 1), {}, tiny_model(4));
  auto reviews = toy_reviews(100, 2);
  for (std::size_t i = 0; i < 20; i += 2) std::swap(reviews[i].labels[0], reviews[i + 1].labels[0]);
  const Report wilson = classifier.evaluate(reviews);
  BOOST_TEST(
      (std::abs(wilson["interval/0"] - 0.7112) < 1e-4 && std::abs(wilson["interval/1"] - 0.8666) < 1e-4));

  auto moods = toy_moods(400, 2);
  Random noise(1);
  for (TextExample& mood : moods) mood.value += 30 * noise.normal();
  const Report scores = Regressor::train(toy_moods(200, 1), {}, tiny_model(4)).evaluate(moods);
  const double reach = 1.96 / std::sqrt(397.0);  // Fisher's
  BOOST_TEST(std::abs(scores["interval/0"] - std::tanh(std::atanh(scores["pearson"]) - reach)) < 0.02);
  BOOST_TEST(std::abs(scores["interval/1"] - std::tanh(std::atanh(scores["pearson"]) + reach)) < 0.02);
}

BOOST_AUTO_TEST_SUITE_END()

#include <fmt/format.h>

#include <boost/test/unit_test.hpp>
#include <heed/tasks/classifier.hpp>
#include <heed/tasks/tagger.hpp>
#include <support/support.hpp>

#include "support/toy_data.hpp"

// A run that cannot learn, or has not, says so.
BOOST_AUTO_TEST_SUITE(failed_runs)

using namespace heed;
using namespace heed::test;

Outcome train_on(const std::vector<datasets::TextExample>& texts) {
  std::string lines;
  for (const auto& example : texts) lines += fmt::format("__label__{} {}\n", example.labels[0], example.text);
  const TemporaryFolder folder;
  return run(fmt::format("'{}' train classifier --train '{}' --out '{}' --width 8 --heads 1 --epochs 2",
                         build_path("heed"), folder.write("texts.txt", lines), folder / "model.h5"));
}

BOOST_AUTO_TEST_CASE(labels_that_the_texts_do_not_tell_end_in_a_warning) {
  auto reviews = toy_reviews(400, 1);
  const Outcome learned = train_on(reviews);
  BOOST_TEST((learned.status == 0 && !contains(learned.err, "learned nothing")), learned.err);

  Random random(2);
  for (auto& review : reviews) review.labels[0] = random.below(2) == 0 ? "pos" : "neg";
  const Outcome failed = train_on(reviews);
  BOOST_TEST(failed.status == 0);
  BOOST_TEST((contains(failed.err, "learned nothing") && contains(failed.err, "then try")), failed.err);
}

BOOST_AUTO_TEST_CASE(a_single_tag_is_refused) {
  auto sentences = toy_sentences(10, 1);
  for (auto& sentence : sentences) std::ranges::fill(sentence.tags, "X");
  const std::string error = error_of([&] { tasks::Tagger::train(sentences, {}, tiny_model(1)); });
  BOOST_TEST(contains(error, "'X'"), error);
}

BOOST_AUTO_TEST_CASE(a_dev_set_of_unknown_labels_is_refused_before_anything_is_written) {
  const TemporaryFolder folder;
  auto options = tiny_model(1);
  options.out = folder / "model.h5";
  const std::vector<datasets::TextExample> texts{{.text = "great", .labels = {"1"}},
                                                 {.text = "awful", .labels = {"0"}}};
  BOOST_TEST(contains(error_of([&] { tasks::Classifier::train(toy_reviews(10, 1), texts, options); }),
                      "none of the dev set's labels ('0', '1')"));
  const std::vector<datasets::TaggedSentence> sentences{{.tokens = {"a", "saw"}, .tags = {"DT", "NN"}}};
  BOOST_TEST(contains(error_of([&] { tasks::Tagger::train(toy_sentences(10, 1), sentences, options); }),
                      "none of the dev set's labels"));
  BOOST_TEST(std::filesystem::is_empty(folder.path()));
}

BOOST_AUTO_TEST_CASE(a_tiny_dev_set_chooses_neither_checkpoint_nor_temperature) {
  const auto probability_with = [](const std::vector<datasets::TextExample>& dev) {
    return tasks::Classifier::train(toy_reviews(60, 1), dev, tiny_model(4))
        .classify("a fine plot")
        .probability;
  };
  // The first is best at the end, and asks for confidence; the second is best at the start, and asks for
  // doubt.
  BOOST_TEST(probability_with(
                 {{.text = "great film", .labels = {"pos"}}, {.text = "awful film", .labels = {"neg"}}}) ==
             probability_with(
                 {{.text = "great film", .labels = {"neg"}}, {.text = "awful film", .labels = {"pos"}}}));
}

BOOST_AUTO_TEST_SUITE_END()

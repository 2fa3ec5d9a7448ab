#include <fmt/format.h>

#include <boost/test/unit_test.hpp>
#include <heed/tasks/classifier.hpp>
#include <heed/tasks/tagger.hpp>
#include <utility>

#include "support/support.hpp"
#include "support/toy_data.hpp"

BOOST_AUTO_TEST_SUITE(classifier)

using namespace heed;
using namespace heed::test;
using datasets::TextExample;
using tasks::Classifier;
using Words = std::vector<std::string>;

const std::string& trained_file() {
  static const TemporaryFolder folder;
  static const std::string file = [] {
    auto options = tiny_model(5);
    options.out = folder / "reviews.h5";
    Classifier::train(toy_reviews(200, 1), toy_reviews(40, 2), options);
    return options.out;
  }();
  return file;
}

BOOST_AUTO_TEST_CASE(classifies_raw_text_and_lists_alternatives) {
  const Classifier model(trained_file());
  BOOST_TEST(model.classify("The film was AWFUL").label == "neg");
  const auto ranked = model.classify_all(Words{"a great plot", ""}, 5);
  for (const auto& labels : ranked) {
    BOOST_REQUIRE(labels.size() == 2);
    BOOST_TEST(labels[0].probability >= labels[1].probability);
    BOOST_TEST(labels[0].probability + labels[1].probability == 1, boost::test_tools::tolerance(1e-12));
  }
  BOOST_TEST(ranked[0][0].label == "pos");
  BOOST_TEST(model.history().dev_score.size() == 5);
}

BOOST_AUTO_TEST_CASE(a_text_scores_alike_alone_and_beside_a_long_one) {
  const Classifier model(trained_file());
  const auto together = model.classify_all(Words{repeated("great ", 200), "the dull but fine plot"}, 2);
  const auto alone = model.classify_all(Words{"the dull but fine plot"}, 2);
  BOOST_TEST(together[1][1].probability == alone[0][1].probability, boost::test_tools::tolerance(1e-4));
}

BOOST_AUTO_TEST_CASE(a_long_text_is_dealt_into_batches_of_the_usual_size) {
  std::vector<TextExample> reviews{{.text = repeated("great ", 1'000), .labels = {"pos"}},
                                   {.text = repeated("awful ", 1'000), .labels = {"neg"}}};
  const auto options = tiny_model(1);
  const Index steps = Classifier::train(reviews, reviews, options).history().step.back();
  BOOST_TEST(steps >= 2'000 / (*options.batch_tokens + *options.max_length));
}

BOOST_AUTO_TEST_CASE(a_few_telling_words_are_found_among_hundreds) {
  Random random(1);
  const auto reviews_of = [&](int count) {
    std::vector<TextExample> reviews = toy_reviews(count, count);
    for (std::size_t i = 0; i < reviews.size(); ++i) {  // every third stays one line
      for (int word = 0; word < (i % 3 == 0 ? 0 : 120); ++word) {
        reviews[i].text.insert(word % 2 == 0 ? 0 : reviews[i].text.size(),
                               fmt::format(" w{} ", random.below(200)));
      }
    }
    return reviews;
  };
  const Classifier model = Classifier::train(reviews_of(120), {}, tiny_model(1));
  BOOST_TEST(model.evaluate(reviews_of(60)).accuracy > 0.9);
}

BOOST_AUTO_TEST_CASE(a_run_resumes_only_from_its_own_start) {
  const TemporaryFolder folder;
  const auto reviews = toy_reviews(20, 1);
  auto options = tiny_model(1);
  options.resume = true;
  const auto train = [&] { Classifier::train(reviews, reviews, options); };

  options.out = folder / "a.h5";
  options.vectors = folder.write("vectors.txt", "great 1 0\nawful 0 1\n");
  train();
  train();
  folder.write("vectors.txt", "great 1 0\nawful 1 1\n");
  BOOST_TEST(contains(error_of(train), "starting_weights was"));

  options.vectors = "";
  options.from = std::exchange(options.out, folder / "b.h5");
  train();
  train();
  Archive base = read_archive(options.from);
  base.set("parameters/head/bias", Tensor::full({2}, 1));
  write_archive(options.from, base);
  BOOST_TEST(contains(error_of(train), "starting_weights was"));

  options.from = options.out = folder / "in-place.h5";
  write_archive(options.from, base);
  BOOST_TEST(contains(error_of(train), "ask to --overwrite"));
  options.overwrite = true;
  options.resume = false;
  train();
  const std::string updated = read_file(options.out);
  options.resume = true;
  train();
  BOOST_TEST((read_file(options.out) == updated));
}

BOOST_AUTO_TEST_CASE(a_long_text_is_read_whole) {
  const Classifier model(trained_file());
  BOOST_TEST(model.classify(repeated("great film ", 8)).label == "pos");
  BOOST_TEST(model.classify(repeated("great film ", 8) + repeated("awful film ", 72)).label == "neg");
  BOOST_TEST(model.classify(repeated("great film ", 2000) + repeated("awful film ", 8)).label == "pos");

  // In training too: the only telling word comes after the first window.
  auto reviews = toy_reviews(60, 1);
  for (auto& review : reviews) review.text = repeated("so ", 16) + review.text;
  BOOST_TEST(Classifier::train(reviews, reviews, tiny_model(10)).evaluate(reviews).accuracy > 0.95);
}

BOOST_AUTO_TEST_CASE(probabilities_follow_the_dev_set) {
  auto noisy = toy_reviews(200, 2);
  for (std::size_t i = 0; i < noisy.size(); i += 5)
    noisy[i].labels[0] = noisy[i].labels[0] == "pos" ? "neg" : "pos";
  const Classifier model = Classifier::train(toy_reviews(200, 1), noisy, tiny_model(5));
  BOOST_TEST(model.classify("the great film").probability == 0.8, boost::test_tools::tolerance(0.1));
  BOOST_TEST(model.evaluate(noisy)["calibration_error"] < 0.06);
  BOOST_TEST(Classifier(trained_file()).classify("the great film").probability > 0.9);
}

BOOST_AUTO_TEST_CASE(class_weights_favour_a_label_that_is_not_rare_enough_to_be_helped_unasked) {
  // A third of the rarer label's texts are more often the common label's.
  std::vector<TextExample> texts(200, {.text = "calm day", .labels = {"common"}});
  texts.insert(texts.end(), 16, {.text = "odd day", .labels = {"common"}});
  texts.insert(texts.end(), 13, {.text = "odd day", .labels = {"rare"}});
  texts.insert(texts.end(), 27, {.text = "wild day", .labels = {"rare"}});
  auto options = tiny_model(8);
  BOOST_TEST(Classifier::train(texts, texts, options).classify("odd day").label == "common");
  options.class_weights = true;
  const Classifier model = Classifier::train(texts, texts, options);
  BOOST_TEST(model.classify("odd day").label == "rare");
  BOOST_TEST(model.classify("calm day").label == "common");
}

BOOST_AUTO_TEST_CASE(fine_tuning_keeps_what_was_learned_and_adds_words_and_labels) {
  std::vector<TextExample> texts(30, {.text = "the middling film", .labels = {"mixed"}});
  texts.insert(texts.end(), 30, {.text = "the great film", .labels = {"pos"}});
  tasks::TrainOptions options{.from = trained_file(), .verbose = false, .epochs = 1, .learning_rate = 1e-7F};
  const Classifier barely = Classifier::train(texts, {}, options);
  BOOST_TEST(barely.labels() == (Words{"neg", "pos", "mixed"}));
  BOOST_TEST(barely.classify("quite awful acting").label == "neg");

  options.epochs = 10;
  options.learning_rate = 0.02F;
  BOOST_TEST(Classifier::train(texts, {}, options).classify("the middling film").label == "mixed");
  BOOST_TEST(tasks::Tagger::train(toy_sentences(10, 1), {}, options).labels().size() == 4);
  options.width = 32;
  BOOST_TEST(
      contains(error_of([&] { Classifier::train(texts, {}, options); }), "keeps the model's width (16)"));
}

BOOST_AUTO_TEST_CASE(words_that_only_the_vectors_know_are_classified) {
  Random random(1);
  std::string file;
  std::vector<TextExample> texts;
  for (int i = 0; i < 300; ++i) {
    std::string word;
    for (int letter = 0; letter < 8; ++letter) word += static_cast<char>('a' + random.below(26));
    file += fmt::format("{} {} {} 0.5\n", word, i % 2 == 0 ? 1 : -1, random.uniform());
    texts.push_back({.text = word, .labels = {i % 2 == 0 ? "even" : "odd"}});
  }
  const std::vector<TextExample> unseen(texts.begin() + 200, texts.end());
  const std::vector<TextExample> dev(texts.begin() + 160, texts.begin() + 200);
  texts.resize(160);
  const TemporaryFolder folder;
  auto options = tiny_model(8);
  BOOST_TEST(Classifier::train(texts, dev, options).evaluate(unseen).accuracy < 0.7);

  options.vectors = folder.write("vectors.txt", file);
  options.out = folder / "model.h5";
  Classifier::train(texts, dev, options);
  BOOST_TEST(Classifier(options.out).evaluate(unseen).accuracy > 0.85);
  const tasks::TrainOptions further{.from = options.out, .verbose = false, .epochs = 1};
  BOOST_TEST(Classifier::train(texts, dev, further).evaluate(unseen).accuracy > 0.85);
}

BOOST_AUTO_TEST_CASE(unusable_data_and_checkpoints_are_refused) {
  BOOST_TEST(contains(error_of([] { Classifier::train({}, {}, tiny_model(1)); }), "no text"));
  const std::vector<datasets::TextExample> one{{.text = "a", .labels = {"x"}}};
  BOOST_TEST(contains(error_of([&] { Classifier::train(one, {}, tiny_model(1)); }), "two labels"));
  BOOST_TEST(
      contains(error_of([] { tasks::Tagger{trained_file()}; }), "reviews.h5: a classifier, not a tagger"));
  for (const auto& [setting, value] : {std::pair<const char*, std::int64_t>{"heads", 3},
                                       {"width", 1LL << 40},
                                       {"layers", 2},
                                       {"learned_words", 0},
                                       {"temperature", 0}}) {
    Archive edited = read_archive(trained_file());
    edited.set(fmt::format("config/{}", setting), value);
    BOOST_TEST(contains(error_of([&] { Classifier{edited}; }), "reviews.h5"), setting);
  }
}

BOOST_AUTO_TEST_SUITE_END()

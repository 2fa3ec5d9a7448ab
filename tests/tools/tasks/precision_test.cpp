#include <boost/test/unit_test.hpp>
#include <filesystem>
#include <heed/heed.hpp>
#include <heed/tasks/classifier.hpp>
#include <heed/tasks/model_files.hpp>
#include <heed/tasks/regressor.hpp>
#include <heed/tasks/tagger.hpp>
#include <numeric>
#include <sstream>
#include <support/support.hpp>

#include "support/toy_data.hpp"

BOOST_AUTO_TEST_SUITE(task_precisions)
using namespace heed;
using namespace heed::test;

std::string released(const std::string& name) {
  return source_path("tests/fixtures/format-1/" + name);
}

Outcome heed_in(const TemporaryFolder& folder, const std::string& words) {
  return run(fmt::format("cd '{}' && '{}' {}", folder.path().string(), build_path("heed"), words));
}

BOOST_AUTO_TEST_CASE(a_quantized_model_of_any_task_answers_much_as_before) {
  const TemporaryFolder folder;
  std::vector<std::string> names{"tagger", "segmenter", "masked-lm", "bert-tagger", "bert-classifier"};
  if (HEED_WITH_SENTENCEPIECE != 0) names.emplace_back("translator");
  for (const std::string& name : names) {
    BOOST_TEST_INFO_SCOPE(name);
    const std::string model = released(name + ".h5");
    BOOST_REQUIRE(heed_in(folder, fmt::format("quantize '{}' --out {}.h5", model, name)).status == 0);
    BOOST_TEST(heed::detail::format_version_of(read_archive(folder / (name + ".h5"))) == 2);
    const auto answers = [&](const std::string& file) {
      std::istringstream lines(
          heed_in(folder, fmt::format("predict '{}' '{}' | cut -f 1", file,
                                      released(name == "masked-lm" ? "masked.txt" : "input.txt")))
              .out);
      std::vector<std::string> all;
      for (std::string line; std::getline(lines, line);) all.push_back(line);
      return all;
    };
    const auto before = answers(model);
    const auto after = answers(name + ".h5");
    BOOST_REQUIRE((before.size() == 8 && after.size() == 8));
    BOOST_TEST(std::inner_product(before.begin(), before.end(), after.begin(), 0, std::plus(),
                                  std::equal_to()) >= 5);
  }
}

BOOST_AUTO_TEST_CASE(a_quantized_classifier_is_small_right_and_can_train_on) {
  const TemporaryFolder folder;
  tasks::TrainOptions options = tiny_model(3);
  options.out = folder / "large.h5";
  options.width = 64;
  tasks::Classifier::train(toy_reviews(200, 1), toy_reviews(40, 2), options);
  write_archive(folder / "small.h5", tasks::quantize_model(read_archive(options.out)));
  BOOST_TEST(5 * std::filesystem::file_size(folder / "small.h5") < std::filesystem::file_size(options.out));

  const tasks::Classifier small(folder / "small.h5");
  const auto reviews = toy_reviews(300, 3);
  BOOST_TEST(small.evaluate(reviews).accuracy == 1);
  std::vector<std::string> texts(reviews.size());
  std::ranges::transform(reviews, texts.begin(), &datasets::TextExample::text);
  const auto together = small.classify_all(texts);
  for (const int i : {0, 150, 299})
    BOOST_TEST(small.classify(texts[i]).probability == together[i][0].probability);

  options.from = folder / "small.h5";
  options.out = folder / "tuned.h5";
  BOOST_TEST(
      tasks::Classifier::train(toy_reviews(100, 4), toy_reviews(40, 2), options).evaluate(reviews).accuracy ==
      1);
  BOOST_TEST(heed::detail::format_version_of(read_archive(options.out)) == 1);
}

BOOST_AUTO_TEST_CASE(quantize_replaces_nothing_unasked_and_refuses_a_run) {
  const TemporaryFolder folder;
  std::filesystem::copy(released("tagger.h5"), folder / "tagger.h5");
  folder.write("taken.h5", "mine");
  BOOST_TEST(heed_in(folder, "quantize tagger.h5 --out tagger.h5 --overwrite").status != 0);
  BOOST_TEST(contains(heed_in(folder, "quantize tagger.h5 --out taken.h5").err, "--overwrite"));
  BOOST_TEST(read_file(folder / "tagger.h5") == read_file(released("tagger.h5")));
  BOOST_TEST(read_file(folder / "taken.h5") == "mine");
  tasks::export_model(released("bert-tagger.h5"), folder / "bert");
  BOOST_TEST(contains(heed_in(folder, "quantize bert --out bert/model.safetensors --overwrite").err,
                      "would replace the input"));
  BOOST_TEST(contains(heed_in(folder, fmt::format("quantize '{}' --out a.h5", released("run.resume.h5"))).err,
                      "the state of an unfinished run"));
}

BOOST_AUTO_TEST_CASE(sixteen_bits_learn_and_give_the_same_bits_on_any_team) {
  const TemporaryFolder folder;
  const auto train = [&](const std::string& name, Precision precision, int team) {
    set_threads(team);
    tasks::TrainOptions options = tiny_model(12);
    options.out = folder / name;
    options.precision = precision;
    BOOST_TEST(tasks::Tagger::train(toy_sentences(100, 1), toy_sentences(20, 2), options)
                   .evaluate(toy_sentences(50, 3))
                   .accuracy > 0.98);
    const Tensor head = read_archive(options.out).tensor("parameters/head/weight");
    return std::vector(head.values().begin(), head.values().end());
  };
  const auto exact = train("float32.h5", Precision::float32, 0);
  for (const Precision precision : {Precision::bf16, Precision::int16}) {
    const auto alone = train(fmt::format("{}-1.h5", heed::detail::name_of(precision)), precision, 1);
    BOOST_TEST((train(fmt::format("{}-3.h5", heed::detail::name_of(precision)), precision, 3) == alone &&
                alone != exact));
  }
  set_threads(0);
}

BOOST_AUTO_TEST_CASE(a_model_predicts_as_it_was_trained_unless_told_otherwise) {
  const TemporaryFolder folder;
  tasks::TrainOptions options = tiny_model(1);
  options.out = folder / "m.h5";
  tasks::Regressor::train(toy_moods(50, 1), toy_moods(40, 2), options);
  const auto answer = [](const Archive& model) { return tasks::Regressor(model).predict("a great film"); };
  Archive model = read_archive(options.out);
  const double exact = answer(tasks::with_precision(model, Precision::float32));
  BOOST_TEST(answer(model) == answer(tasks::with_precision(model, fastest_precision())));
  for (const Precision precision : {Precision::bf16, Precision::int16, Precision::int8}) {
    const double rounded = answer(tasks::with_precision(model, precision));
    BOOST_TEST((rounded != exact && std::abs(rounded - exact) < 5));
  }
  BOOST_TEST(answer(tasks::with_precision(model, Precision::int8)) == answer(tasks::quantize_model(model)));
  model.erase("origin");  // as Heed 0.2 wrote it
  BOOST_TEST(answer(model) == exact);
}

// Only the flag of the first command says bf16. A link keeps an early save; it may be the last if it comes
// late.
BOOST_AUTO_TEST_CASE(a_bf16_run_resumes_in_bf16_to_the_same_bits) {
  const TemporaryFolder folder;
  const std::string train =
      fmt::format("'{}' train tagger --train '{}' --width 8 --heads 2 --epochs 4", build_path("heed"),
                  source_path("datasets/samples/tagged-train.conllu"));
  const Outcome outcome = run(
      fmt::format("cd '{1}'; {0} --out a.h5 --precision bf16 --checkpoint-every 8 & "
                  "while [ ! -e a.resume.h5 ] && kill -0 $!; do :; done; ln a.resume.h5 b.resume.h5; wait; "
                  "{0} --out b.h5 --resume && cmp a.h5 b.h5",
                  train, folder.path().string()));
  BOOST_TEST(outcome.status == 0, outcome.out << outcome.err);
  BOOST_TEST(
      contains(run(fmt::format("{} --out '{}' --resume --precision float32", train, folder / "a.h5")).err,
               "its run began in bf16; to go on, leave out --precision"));
}

BOOST_AUTO_TEST_CASE(a_model_predicts_without_dropout_under_another_models_tape) {
  const tasks::Classifier teacher(released("classifier.h5"));
  const double expected = teacher.classify("a fine film").probability;
  Parameters student;
  const Tape tape(student);
  BOOST_TEST(teacher.classify("a fine film").probability == expected);
}

BOOST_AUTO_TEST_SUITE_END()

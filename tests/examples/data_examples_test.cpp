// The examples that train on public data, run on small, easy sets that are laid out like the real ones.
#include <algorithm>
#include <boost/test/unit_test.hpp>
#include <cmath>
#include <heed/heed.hpp>
#include <regex>
#include <support/support.hpp>
#include <support/wav.hpp>

#include "support/published.hpp"
#include "support/tiny_bert.hpp"

BOOST_AUTO_TEST_SUITE(data_examples)

using namespace heed;
using namespace heed::test;
using namespace std::string_literals;

struct Workplace {
  TemporaryFolder folder;
  Random random{1};

  Outcome start(const std::string& name, const std::string& arguments = {}) const {
    return run(fmt::format("cd '{}' && HEED_DATA=sets '{}' {}", folder.path().string(),
                           build_path("examples/" + name), arguments));
  }

  void write_sample(const std::string& path, const std::string& sample, int times) const {
    std::string text;
    for (int i = 0; i < times; ++i) text += read_file(source_path("datasets/samples/" + sample));
    folder.write("sets/" + path, text);
  }

  /// The last word that the example prints.
  double figure(const std::string& name) const {
    const Outcome outcome = start(name);
    BOOST_TEST_REQUIRE(outcome.status == 0, outcome.err);
    BOOST_TEST(read_archive(folder / ("example-" + name + ".h5")).contains("parameters"));
    return std::stod(outcome.out.substr(outcome.out.rfind(' ')));
  }
};

BOOST_FIXTURE_TEST_CASE(missing_data_is_named_with_the_way_to_get_it, Workplace) {
  const Outcome outcome = start("tabular");
  BOOST_TEST(outcome.status == 1);
  BOOST_TEST(contains(outcome.err, "sets/wine-quality/winequality-white.csv is missing"), outcome.err);
  BOOST_TEST(contains(outcome.err, "tools/fetch-data wine-quality"));
}

BOOST_FIXTURE_TEST_CASE(pos_tagger_trains_and_then_tags_in_a_new_process, Workplace) {
  const Outcome untrained = start("pos_tagger", "text");
  BOOST_TEST((untrained.status == 1 && contains(untrained.err, "pos_tagger.h5")));
  write_sample("ud-ewt/en_ewt-ud-train.conllu", "tagged-train.conllu", 3);
  write_sample("ud-ewt/en_ewt-ud-dev.conllu", "tagged-dev.conllu", 1);
  BOOST_TEST(figure("pos_tagger") > 0.6);
  BOOST_TEST(start("pos_tagger", "'She opened the door.'").out ==
             "She/PRON opened/VERB the/DET door/NOUN ./PUNCT\n");

  std::string beyond_the_positions;
  for (int i = 0; i < 600; ++i) beyond_the_positions += "a ";
  BOOST_TEST(std::ranges::count(start("pos_tagger", "'" + beyond_the_positions + "'").out, '/') == 600);
}

BOOST_FIXTURE_TEST_CASE(own_backbone_trains_under_the_tagger_and_writes_its_pages, Workplace) {
  write_sample("ud-ewt/en_ewt-ud-train.conllu", "tagged-train.conllu", 3);
  write_sample("ud-ewt/en_ewt-ud-dev.conllu", "tagged-dev.conllu", 1);
  const double accuracy = figure("own_backbone");
  BOOST_TEST(accuracy > 0.6);
  BOOST_TEST(figure("own_backbone") == accuracy);  // it finds the run finished, and loads the model
  BOOST_TEST(contains(read_file(folder / "example-own_backbone-report.html"), "Training loss"));
  BOOST_TEST(contains(read_file(folder / "example-own_backbone-attention.html"), "saw"));
}

BOOST_FIXTURE_TEST_CASE(sentiment_trains_and_then_labels_in_a_new_process, Workplace) {
  write_sample("sst/stsa.binary.train", "reviews-train.txt", 8);
  write_sample("sst/stsa.binary.dev", "reviews-train.txt", 1);
  BOOST_TEST(figure("sentiment") > 0.9);
  BOOST_TEST(start("sentiment", "'A delightful, wonderful movie.'").out.starts_with("1\t"));
  BOOST_TEST(start("sentiment", "'A lazy, ugly piece of work.'").out.starts_with("0\t"));
}

BOOST_FIXTURE_TEST_CASE(language_model_learns_a_text_that_repeats, Workplace) {
  std::string text;
  for (int i = 0; i < 130; ++i) text += "to be, ör not\n";
  folder.write("sets/tinyshakespeare/input.txt", text);
  BOOST_TEST(figure("language_model") < 1);  // counting letters gives 2.1
}

BOOST_FIXTURE_TEST_CASE(fine_tune_gpt2_lowers_the_loss, Workplace) {
  // The tiny model has fewer positions than the example needs, and one with rotary positions can get more.
  const Published tiny;
  const std::string model = tiny.edited(Published::folder("llama-language-model"), "config.json",
                                        R"({"max_position_embeddings": 128})");
  std::string text;
  for (int i = 0; i < 100; ++i) text += "to be\n";
  const Outcome outcome = start("fine_tune_gpt2", folder.write("text.txt", text) + " " + model);
  BOOST_TEST_REQUIRE(outcome.status == 0, outcome.err);
  const auto loss_at = [&](const std::string& step) {
    return std::stod(outcome.out.substr(outcome.out.find(step) + step.size()));
  };
  BOOST_TEST(loss_at("step 30: loss ") < loss_at("step 1: loss ") - 0.1);
}

BOOST_FIXTURE_TEST_CASE(why_attention_shows_that_only_context_tells_a_saw_from_saw, Workplace) {
  std::string sentences;
  for (int i = 0; i < 700; ++i) sentences += "I\tPRON\nsaw\tVERB\n\na\tDET\nsaw\tNOUN\n\n";
  for (const std::string part : {"train", "dev"})
    folder.write("sets/ud-ewt/en_ewt-ud-" + part + ".conllu", sentences);
  const Outcome outcome = start("why_attention");
  for (const std::string row :
       {"none +0.7500 +0.5000", "window +1.0000", "BiLSTM +1.0000", "self-attention +1.0000"}) {
    BOOST_TEST(std::regex_search(outcome.out, std::regex(row)), outcome.out << outcome.err);
  }
}

BOOST_FIXTURE_TEST_CASE(lora_improves_a_frozen_encoder_and_saves_only_the_adapter, Workplace) {
  std::string pairs;
  for (int i = 0; i < 500; ++i) pairs += "a b,c d,5.0\na b,a e,0.0\nf,g h,5.0\n";
  for (const std::string part : {"train", "dev"}) folder.write("sets/stsb/stsb-en-" + part + ".csv", pairs);
  TinyBert().write(folder / "sets/models/sentence-transformers/all-MiniLM-L6-v2");
  BOOST_TEST(figure("lora") > 0.9);
  BOOST_TEST(!read_archive(folder / "example-lora.h5").contains("parameters/bert"));
}

BOOST_FIXTURE_TEST_CASE(tabular_learns_what_no_line_can, Workplace) {
  std::string table;
  for (int row = 0; row < 200; ++row) {
    const int level = (row % 3) - 1;  // the grade is best in the middle
    for (int column = 0; column < 11; ++column) table += fmt::format("{};", level + (0.1 * random.normal()));
    table += level == 0 ? "8\n" : "4\n";
  }
  folder.write("sets/wine-quality/winequality-white.csv", table);
  BOOST_TEST(figure("tabular") > 1);
}

BOOST_FIXTURE_TEST_CASE(vision_tells_dark_from_light, Workplace) {
  constexpr char count = 12;
  for (const std::string part : {"train", "t10k"}) {
    std::string images = "\0\0\x08\x03\0\0\0"s + count + "\0\0\0\x1C\0\0\0\x1C"s;
    std::string labels = "\0\0\x08\x01\0\0\0"s + count;
    for (Index i = 0; i < count; ++i) {
      labels += static_cast<char>(i % 2);
      for (int pixel = 0; pixel < 28 * 28; ++pixel)
        images += static_cast<char>((i % 2 * 128) + random.below(100));
    }
    folder.write("sets/fashion-mnist/" + part + "-images-idx3-ubyte.gz", images);
    folder.write("sets/fashion-mnist/" + part + "-labels-idx1-ubyte.gz", labels);
  }
  BOOST_TEST(figure("vision") == 1);
}

BOOST_FIXTURE_TEST_CASE(speech_tells_low_from_high, Workplace) {
  for (int digit = 0; digit < 2; ++digit) {
    for (int take = 3; take < 9; ++take) {
      std::vector<std::int16_t> samples(400 + random.below(600));
      for (int i = 0; i < std::ssize(samples); ++i) {
        samples[i] =
            static_cast<std::int16_t>((9000 * std::sin((0.3 + digit) * i)) + (100 * random.normal()));
      }
      folder.write(fmt::format("sets/fsdd/recordings/{}_tone_{}.wav", digit, take), wav(samples));
    }
  }
#if HEED_WITH_AUDIO
  BOOST_TEST(figure("speech") == 1);
#else
  BOOST_TEST(contains(start("speech").err, "libsndfile1-dev"));
#endif
}

BOOST_FIXTURE_TEST_CASE(sentiment_score_beats_the_mean, Workplace) {
  std::string trees;
  for (int i = 0; i < 300; ++i) trees += "(4 (4 superb) (2 film))\n(0 (0 dire) (2 film))\n";
  for (const std::string part : {"train", "dev", "test"})
    folder.write("sets/sst/trees/" + part + ".txt", trees);
  BOOST_TEST(figure("sentiment_score") < 1);
  BOOST_TEST(contains(start("sentiment_score").out, "the mean: test RMSE 2.0000"));
}

BOOST_AUTO_TEST_SUITE_END()

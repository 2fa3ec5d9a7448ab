#include <boost/test/unit_test.hpp>
#include <filesystem>
#include <heed/autograd/ops.hpp>
#include <heed/tasks/translator.hpp>
#include <thread>

#include "support/support.hpp"
#include "support/tensors.hpp"
#include "support/toy_data.hpp"

#if HEED_WITH_SENTENCEPIECE

BOOST_AUTO_TEST_SUITE(translator)

using namespace heed;
using namespace heed::test;
using datasets::TextPair;
using tasks::Translator;
using Pairs = std::vector<TextPair>;

/// "red cat sees dog." becomes "chat rouge chien voit.": the adjective follows its noun, and the verb goes
/// last.
Pairs toy_language(int count, std::uint64_t seed) {
  const Pairs nouns{{"cat", "chat"}, {"dog", "chien"}, {"bird", "oiseau"}, {"cow", "vache"}};
  const Pairs adjectives{{"", ""}, {"red ", " rouge"}, {"old ", " vieux"}, {"big ", " grand"}};
  const Pairs verbs{{" sees ", " voit."}, {" likes ", " aime."}, {" hears ", " entend."}};
  Random random(seed);
  const auto any = [&](const Pairs& words) { return words[random.below(std::ssize(words))]; };
  Pairs pairs;
  for (int i = 0; i < count; ++i) {
    const TextPair adjective = any(adjectives);
    const TextPair subject = any(nouns);
    const TextPair verb = any(verbs);
    const TextPair object = any(nouns);
    pairs.push_back({adjective.source + subject.source + verb.source + object.source + '.',
                     subject.target + adjective.target + ' ' + object.target + verb.target});
  }
  return pairs;
}

tasks::TrainOptions small_translator(int epochs) {
  return {.verbose = false,
          .epochs = epochs,
          .batch_tokens = 120,
          .learning_rate = 0.008F,
          .dropout = 0,
          .width = 32,
          .heads = 2,
          .layers = 1,
          .max_length = 32};
}

struct Trained {
  TemporaryFolder folder;
  std::string file = folder / "toy.h5";
  Translator model = [&] {
    auto options = small_translator(24);
    options.out = file;
    return Translator::train(toy_language(200, 1), toy_language(10, 2), options);
  }();
};

const Trained& trained() {
  static const Trained once;
  return once;
}

BOOST_AUTO_TEST_CASE(a_toy_language_is_learned_saved_and_loaded) {
  const Translator loaded(trained().file);
  const Pairs test = toy_language(30, 3);
  const auto result = loaded.evaluate(test);
  BOOST_TEST(result["count"] == 30);
  BOOST_TEST(result["bleu"] > 95);
  BOOST_TEST(loaded.evaluate(test, {.beam = 1})["bleu"] > 95);
  BOOST_TEST(loaded.history().dev_score.back() > 95);
  for (std::size_t i = 0; i < 5; ++i) {
    BOOST_TEST(trained().model.translate(test[i].source).text == result.mistakes().at(i).predicted);
  }
}

BOOST_AUTO_TEST_CASE(any_text_is_translated) {
  const Translator& model = trained().model;
  const auto results = model.translate_all(std::vector<std::string>{
      "red cat sees dog.", " ", "cow likes bird. old dog hears cat.", repeated("cat ", 40), "猫\xFF"});
  BOOST_TEST(results[0].text == "chat rouge chien voit.");
  BOOST_TEST((results[0].parts == 1 && !results[0].cut_short));
  BOOST_TEST(results[1].text == "");
  BOOST_TEST(results[2].text == "vache oiseau aime. chien vieux chat entend.");
  BOOST_TEST(results[2].parts == 2);
  BOOST_TEST(results[3].parts >= 4);
  BOOST_TEST(!results[4].text.empty());

  const auto limited = model.translate("red cat sees dog.", {.beam = 1, .length_limit = 2});
  BOOST_TEST(limited.text == "chat rouge");
  BOOST_TEST(limited.cut_short);
  BOOST_TEST(!model.translate("red cat sees dog.", {.beam = 1, .length_limit = 5}).cut_short);
  BOOST_TEST(contains(error_of([&] { model.translate("cat", {.beam = 0}); }), "the beam is 0"));
}

BOOST_AUTO_TEST_CASE(the_alignment_has_a_row_for_each_subword_written) {
  const auto alignment = trained().model.explain("red cat sees dog. cow likes bird.");
  BOOST_TEST(alignment.answer == "chat rouge chien voit.");
  BOOST_TEST(alignment.tokens == (std::vector<std::string>{"▁red", "▁cat", "▁sees", "▁dog", ".", "</s>"}));
  BOOST_TEST(alignment.queries.at(1) == "▁rouge");
  BOOST_TEST(alignment.details.cut == 4);
  BOOST_REQUIRE(alignment.attention.size() == 1);
  BOOST_TEST(close(sum(alignment.attention[0], 2), Tensor::full({2, 6}, 1)));
  BOOST_TEST(contains(error_of([&] { trained().model.explain(" "); }), "no tokens"));
}

BOOST_AUTO_TEST_CASE(a_stopped_run_resumes_to_the_same_bytes_and_only_with_its_own_data) {
  const TemporaryFolder folder;
  Pairs pairs = toy_language(30, 1);
  auto options = small_translator(4);
  options.out = folder / "whole.h5";
  options.checkpoint_every = 2;
  options.dropout = 0.1F;
  options.positions = tasks::Positions::learned;
  options.subwords = 60;
  // Keeps the first state that the run saves, as a kill would have. On a busy machine the keeper may wake
  // only when the run is over, so it gets a few tries.
  const auto keeps_an_unfinished_state = [&] {
    std::filesystem::remove(folder / "whole.h5");
    std::filesystem::remove(folder / "whole.resume.h5");
    std::filesystem::remove(folder / "cut.resume.h5");
    {
      const std::jthread keeper([&](const std::stop_token& stop) {
        for (std::error_code missing; !stop.stop_requested();
             std::this_thread::sleep_for(std::chrono::microseconds(200))) {
          std::filesystem::create_hard_link(folder / "whole.resume.h5", folder / "cut.resume.h5", missing);
        }
      });
      Translator::train(pairs, {}, options);
    }
    return std::filesystem::exists(folder / "cut.resume.h5") &&
           read_archive(folder / "cut.resume.h5").integer("training/finished") == 0;
  };
  BOOST_REQUIRE(keeps_an_unfinished_state() || keeps_an_unfinished_state() || keeps_an_unfinished_state());

  // The defaults are not those of the run, as after a release that tunes them.
  options = {.out = folder / "cut.h5", .resume = true, .verbose = false};
  const auto resume = [&] { Translator::train(pairs, {}, options); };
  resume();
  BOOST_TEST((read_file(folder / "cut.h5") == read_file(folder / "whole.h5")));

  options.dropout = 0.2F;
  BOOST_TEST(contains(error_of(resume), "config/dropout was 0.1 and is now 0.2"));
  options.dropout.reset();
  std::swap(pairs[0].target, pairs[1].target);
  BOOST_TEST(contains(error_of(resume), "data"));
}

BOOST_AUTO_TEST_CASE(a_model_from_before_a_setting_loads) {
  Archive checkpoint = read_archive(trained().file);
  checkpoint.erase("config/clip_norm");
  BOOST_TEST(Translator(checkpoint).translate("red cat sees dog.").text == "chat rouge chien voit.");
}

BOOST_AUTO_TEST_CASE(the_loss_picks_the_model_where_bleu_cannot) {
  const Pairs words{{"one", "un"}, {"two", "deux"}, {"three", "trois"}};
  const Translator model = Translator::train(words, words, small_translator(60));
  for (const auto& [source, target] : words) BOOST_TEST(model.translate(source).text == target);
}

BOOST_AUTO_TEST_CASE(fine_tuning_starts_from_the_model) {
  tasks::TrainOptions options{.from = trained().file, .verbose = false, .epochs = 1};
  BOOST_TEST(Translator::train(toy_language(5, 4), toy_language(10, 5), options).history().dev_score.back() >
             90);
  options.width = 64;
  BOOST_TEST(contains(error_of([&] { Translator::train(toy_language(5, 4), {}, options); }), "width (32)"));
}

BOOST_AUTO_TEST_CASE(unusable_data_options_and_files_are_named) {
  const auto refusal = [](const Pairs& pairs, const tasks::TrainOptions& options) {
    return error_of([&] { Translator::train(pairs, std::vector<datasets::TextPair>{{"a", "b"}}, options); });
  };
  BOOST_TEST(contains(refusal({}, {}), "no pairs"));
  BOOST_TEST(contains(refusal({{"a", "b"}, {"c", " "}}, {}), "training pair 2 has an empty target"));
  BOOST_TEST(contains(refusal({{"a b c", "d"}}, {.max_length = 3}), "more than 2 subwords"));
  BOOST_TEST(contains(refusal({{"a", "b"}}, {.class_weights = true}), "class weights"));
  BOOST_TEST(contains(refusal({{"a", "b"}}, {.from = "."}), "a BERT's folder"));
  BOOST_TEST(contains(refusal({{"a", "b"}}, {.layers = 0}), "layers is 0"));

  const auto edited = [](const char* path, const Archive::Value& value) {
    Archive checkpoint = read_archive(trained().file);
    checkpoint.set(path, value);
    return error_of([&] { return Translator(checkpoint); });
  };
  BOOST_TEST(contains(edited("task", std::string("tagger")), "toy.h5: a tagger, not a translator"));
  BOOST_TEST(contains(edited("config/longest_source", std::int64_t{0}), "toy.h5: longest_source is 0"));
  BOOST_TEST(contains(edited("config/tokenizer", std::string("subwords-9")), "tokeniser 'subwords-9'"));
  BOOST_TEST(contains(edited("vocabulary/subwords", std::vector<std::string>{"a"}), "does not fit"));
}

BOOST_AUTO_TEST_SUITE_END()

#endif

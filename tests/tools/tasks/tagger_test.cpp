#include <algorithm>
#include <boost/test/unit_test.hpp>
#include <heed/core/threads.hpp>
#include <heed/tasks/detail/report/report_data.hpp>
#include <heed/tasks/tagger.hpp>
#include <thread>

#include "support/support.hpp"
#include "support/toy_data.hpp"

BOOST_AUTO_TEST_SUITE(tagger)

using namespace heed;
using namespace heed::test;
using datasets::TaggedSentence;
using tasks::Tagger;
using Words = std::vector<std::string>;

const Tagger& trained() {
  static const Tagger model = Tagger::train(toy_sentences(200, 1), toy_sentences(20, 2), tiny_model(6));
  return model;
}

/// "I so very saw" and "a so very saw". Without attention a model still sees the words beside a word, and by
/// the pairs among their features one more; so the deciding word is just out of its sight.
std::vector<TaggedSentence> distant_phrases(int count, std::uint64_t seed) {
  std::vector<TaggedSentence> sentences = toy_sentences(count, seed);
  for (TaggedSentence& sentence : sentences) {
    sentence.tokens = {sentence.tokens[0], "so", "very", sentence.tokens[1]};
    sentence.tags = {sentence.tags[0], "ADV", "ADV", sentence.tags[1]};
  }
  return sentences;
}

BOOST_AUTO_TEST_CASE(context_settles_a_word_and_takes_attention) {
  const tasks::Tagging result = trained().tag("I saw a saw");
  BOOST_TEST(result.tokens == (Words{"I", "saw", "a", "saw"}));
  BOOST_TEST(result.tags == (Words{"PRON", "VERB", "DET", "NOUN"}));

  auto options = tiny_model(12);
  const auto training = distant_phrases(200, 1);
  const Tagger attentive = Tagger::train(training, distant_phrases(20, 2), options);
  options.attention = false;
  const Tagger blind = Tagger::train(training, {}, options);
  const auto test = distant_phrases(100, 3);
  BOOST_TEST(attentive.evaluate(test)["ambiguous/accuracy"] > 0.97);
  BOOST_TEST(blind.evaluate(test)["ambiguous/accuracy"] < 0.65);
  BOOST_TEST(blind.explain("I saw").attention.empty());
}

BOOST_AUTO_TEST_CASE(every_word_of_a_long_text_is_tagged) {
  for (const int words : {16, 17, 160, 3000}) {
    const std::string text = repeated("we fish the fish ", words / 4) + repeated("we ", words % 4);
    const Words tags = trained().tag(text).tags;
    BOOST_REQUIRE(std::ssize(tags) == words);
    const Words pattern{"PRON", "VERB", "DET", "NOUN"};
    int right = 0;
    for (std::size_t i = 0; i < tags.size(); ++i) right += tags[i] == pattern[i % 4] ? 1 : 0;
    BOOST_TEST(right >= words * 0.9);
  }
}

BOOST_AUTO_TEST_CASE(a_sentence_is_tagged_alike_alone_and_beside_others) {
  const Words texts{repeated("the can ", 100), "we can the zebra", "", "\xff\x01 </script>"};
  const auto together = trained().tag_all(texts);
  for (std::size_t i = 0; i < texts.size(); ++i) {
    BOOST_TEST(together[i].tags == trained().tag(texts[i]).tags);
    BOOST_TEST(together[i].tags.size() == together[i].tokens.size());
  }
  BOOST_TEST(trained().tag("a saw,", tasks::Input::pretokenized).tokens == (Words{"a", "saw,"}));
  BOOST_TEST(trained().tag_tokens(std::vector<Words>{{"New York", ""}}).front().size() == 2);
}

BOOST_AUTO_TEST_CASE(one_model_serves_many_threads) {
  const std::string text = repeated("I saw a saw we fish ", 20);
  const Words expected = trained().tag(text).tags;
  std::vector<Words> results(4);
  {
    std::vector<std::jthread> threads;
    threads.reserve(results.size());
    for (Words& result : results) {
      threads.emplace_back([&] {
        for (int i = 0; i < 10; ++i) result = trained().tag(text).tags;
      });
    }
  }
  for (const Words& result : results) BOOST_TEST(result == expected);
}

BOOST_AUTO_TEST_CASE(scores_match_a_count_by_hand) {
  const std::vector<TaggedSentence> test{
      {.tokens = {"I", "saw", "a", "saw"}, .tags = {"PRON", "VERB", "DET", "VERB"}, .text = "I saw asaw"},
      {.tokens = {"the", "fish", "zebra"}, .tags = {"_", "_", "ANIMAL"}}};
  const tasks::Evaluation scores = trained().evaluate(test);
  BOOST_TEST(scores["count"] == 5);
  BOOST_TEST(scores.accuracy == 0.6);
  BOOST_TEST(scores["majority_baseline"] == 0.4);
  BOOST_TEST(contains(scores.json(), R"("unknown_labels":["ANIMAL"])"));
  BOOST_TEST(scores["unseen/count"] == 1);
  BOOST_TEST(scores["ambiguous/accuracy"] == 0.5);
  BOOST_TEST(scores["words/recall"] == 0.5);
  BOOST_TEST(!contains(scores.json(), "spans"));

  const auto& details = tasks::detail::ReportData::of(scores);
  const auto& classes = details.classes.back().rows;
  const auto place = [&](const char* label) {
    return static_cast<std::size_t>(
        std::ranges::find(classes, label, &tasks::detail::NamedScores::value_type::first) - classes.begin());
  };
  BOOST_TEST(details.confusion.at({place("VERB"), place("NOUN")}) == 1);
  BOOST_TEST(!details.confusion.contains({place("NOUN"), place("VERB")}));
  BOOST_REQUIRE(scores.mistakes().size() == 2);
  BOOST_TEST(scores.mistakes()[0].probability >= scores.mistakes()[1].probability);
  BOOST_TEST(scores.mistakes()[scores.mistakes()[0].text == "saw" ? 0 : 1].before == "I saw a");
}

BOOST_AUTO_TEST_CASE(an_explanation_has_weights_that_sum_to_one) {
  const tasks::Explanation inside = trained().explain(repeated("I saw ", 10));
  BOOST_TEST(inside.tokens.size() == 16);
  BOOST_TEST(inside.details.cut == 4);
  BOOST_TEST(inside.predictions.size() == 16);
  BOOST_TEST(inside.positions.shape().str() == "[16, 16]");
  BOOST_REQUIRE(inside.attention.size() == 1);
  BOOST_REQUIRE(inside.attention[0].shape().str() == "[2, 16, 16]");
  float total = 0;
  for (Index key = 0; key < 16; ++key) total += inside.attention[0].at({1, 3, key});
  BOOST_TEST(total == 1, boost::test_tools::tolerance(1e-5F));
  BOOST_TEST(contains(error_of([] { trained().explain(" "); }), "no tokens"));
}

BOOST_AUTO_TEST_CASE(bio_tags_are_well_formed_even_from_an_untrained_model) {
  auto sentences = toy_sentences(30, 1);
  for (auto& sentence : sentences) {
    for (auto& tag : sentence.tags) tag = tag == "DET" ? "B-thing" : tag == "NOUN" ? "I-thing" : "O";
  }
  auto options = tiny_model(1);
  options.learning_rate = 1e-6F;
  const Tagger model = Tagger::train(sentences, {}, options);
  int inside = 0;
  for (const auto& sentence : sentences) {
    std::string previous = "O";
    const auto tags = model.tag_tokens({&sentence.tokens, 1});
    for (const std::string& tag : tags.front()) {
      if (tag == "I-thing") ++inside;
      BOOST_TEST(!(tag == "I-thing" && previous == "O"));
      previous = tag;
    }
  }
  BOOST_TEST(inside > 0);
  BOOST_TEST(contains(model.evaluate(sentences).json(), "spans"));
}

BOOST_AUTO_TEST_CASE(spans_open_with_i_if_those_of_the_training_data_do) {
  std::vector<TaggedSentence> sentences(40, {.tokens = {"see", "Paris"}, .tags = {"O", "I-place"}});
  sentences.insert(sentences.end(), 10, {.tokens = {"Paris", "Texas"}, .tags = {"I-place", "B-place"}});
  auto options = tiny_model(10);
  options.batch_tokens = 8;
  BOOST_TEST(Tagger::train(sentences, sentences, options).evaluate(sentences).accuracy == 1);
}

BOOST_AUTO_TEST_CASE(unspaced_text_is_segmented) {
  Random random(1);
  std::vector<TaggedSentence> sentences(100);
  for (auto& sentence : sentences) {
    sentence.tokens = {pick(random, {"我", "他们", "老师"}), pick(random, {"喜欢", "看", "买"}),
                       pick(random, {"图书馆", "书", "苹果"}), "。"};
    sentence.tags = {"PRON", "VERB", "NOUN", "PUNCT"};
    sentence.fine_tags = {"a", "b", "_", "c"};
  }
  const TemporaryFolder folder;
  auto options = tiny_model(8);
  options.out = folder / "model.h5";
  Tagger::train(sentences, {}, options);
  const Tagger model(options.out);
  const tasks::Tagging result = model.tag("他们看图书馆。");
  BOOST_TEST(result.tokens == (Words{"他们", "看", "图书馆", "。"}));
  BOOST_TEST(result.tags == (Words{"PRON", "VERB", "NOUN", "PUNCT"}));
  BOOST_TEST(model.evaluate(sentences)["words/f1"] == 1);
  BOOST_TEST(read_archive(options.out).tensor("parameters/fine_head/weight").shape().str() == "[3, 16]");
}

BOOST_AUTO_TEST_CASE(weights_depend_on_the_seed_and_not_on_the_threads) {
  const TemporaryFolder folder;
  const auto train = [&](int threads, std::uint64_t seed) {
    auto options = tiny_model(1);
    options.out = folder / "model.h5";
    options.overwrite = true;
    options.seed = seed;
    options.width = 64;  // large enough for the work to be shared out
    options.batch_tokens = 400;
    set_threads(threads);
    Tagger::train(toy_sentences(200, 1), toy_sentences(5, 2), options);
    set_threads(0);
    return read_file(options.out);
  };
  const std::string first = train(1, 1);
  for (const int threads : {2, 3, 8}) BOOST_TEST((train(threads, 1) == first), threads << " threads");
  BOOST_TEST((train(1, 2) != first));
}

BOOST_AUTO_TEST_CASE(each_kind_of_positions_is_saved_and_loaded) {
  for (const auto positions : {tasks::Positions::sinusoidal, tasks::Positions::none}) {
    const TemporaryFolder folder;
    auto options = tiny_model(1);
    options.positions = positions;
    options.out = folder / "model.h5";
    const auto before = Tagger::train(toy_sentences(20, 1), {}, options).explain("I saw a saw");
    const auto after = Tagger(options.out).explain("I saw a saw");
    BOOST_TEST(!after.positions.defined());
    BOOST_TEST(after.predictions[3].probability == before.predictions[3].probability);
  }
}

BOOST_AUTO_TEST_CASE(unusable_data_is_refused) {
  const std::vector<TaggedSentence> unlabelled{{.tokens = {"a"}, .tags = {"_"}}};
  BOOST_TEST(contains(error_of([&] { Tagger::train(unlabelled, {}, tiny_model(1)); }), "no tagged word"));
  BOOST_TEST(contains(error_of([&] { trained().evaluate(unlabelled); }), "nothing labelled"));
  const std::vector<TaggedSentence> uneven{{.tokens = {"a", "b"}, .tags = {"X"}}};
  BOOST_TEST(contains(error_of([&] { trained().evaluate(uneven); }), "2 tokens but 1 tags"));
}

BOOST_AUTO_TEST_SUITE_END()

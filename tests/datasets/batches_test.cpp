#include <algorithm>
#include <boost/test/unit_test.hpp>
#include <heed/core/random.hpp>
#include <heed/datasets/batches.hpp>
#include <heed/datasets/metrics.hpp>
#include <heed/datasets/plan.hpp>

#include <support/support.hpp>

BOOST_AUTO_TEST_SUITE(batching)
using namespace heed;
using namespace heed::datasets;
using namespace heed::test;
using Numbers = std::vector<Index>;

static_assert(std::ranges::input_range<datasets::detail::Batches>);

/// Every word occurs once, and its tag is its position in the sentence modulo 3.
std::vector<TaggedSentence> sentences_of(const Numbers& lengths) {
  std::vector<TaggedSentence> sentences;
  int word = 0;
  for (const Index length : lengths) {
    auto& sentence = sentences.emplace_back();
    for (Index i = 0; i < length; ++i) {
      sentence.tokens.push_back(std::to_string(++word));
      sentence.tags.push_back(std::to_string(i % 3));
    }
  }
  return sentences;
}

BOOST_AUTO_TEST_CASE(a_plan_deals_every_example_once_within_the_budget) {
  Random random(1);
  Numbers sizes(300);
  for (Index& size : sizes) size = random.below(10) == 0 ? 51 + random.below(50) : random.below(30);
  const Lengths lengths(sizes);
  const auto plan = datasets::detail::plan_batches(lengths, {.tokens = 50}, 0);
  Numbers seen(sizes.size());
  for (const auto& batch : plan) {
    Index tokens = 0;
    for (const Index example : batch) {
      tokens += sizes[example];
      ++seen[example];
    }
    BOOST_TEST((!batch.empty() && (tokens <= 50 || batch.size() == 1)));
  }
  BOOST_TEST(seen == Numbers(sizes.size(), 1));
  BOOST_TEST((datasets::detail::plan_batches(lengths, {.tokens = 50}, 0) == plan));
  BOOST_TEST((datasets::detail::plan_batches(lengths, {.tokens = 50}, 1) != plan));
  BOOST_TEST((datasets::detail::plan_batches(lengths, {.tokens = 50, .seed = 2}, 0) != plan));
  BOOST_TEST((datasets::detail::plan_batches({2, 3, 9, 0, 1}, {.tokens = 5, .shuffle = false}, 0) ==
              std::vector<Numbers>{{0, 1}, {2}, {3, 4}}));
}

BOOST_AUTO_TEST_CASE(ranks_share_a_batch_by_tokens) {
  const Lengths lengths{30, 10, 10, 10};
  const Numbers examples{0, 1, 2, 3};
  BOOST_TEST(rank_share(examples, lengths, 0, 2).size() == 1U);
  for (int ranks = 1; ranks < 8; ++ranks) {
    Numbers all;
    for (int rank = 0; rank < ranks; ++rank) {
      std::ranges::copy(rank_share(examples, lengths, rank, ranks), std::back_inserter(all));
    }
    BOOST_TEST(all == examples);
  }
  // Empty examples never make up a share of their own.
  BOOST_TEST(rank_share(examples, {0, 2, 0, 0}, 1, 3).size() == 4U);
  BOOST_TEST(rank_share(examples, {1, 0, 1, 0}, 1, 2).size() == 3U);
  BOOST_TEST(rank_share(examples, {0, 0, 0, 0}, 0, 2).size() == 4U);
  BOOST_TEST(contains(error_of([&] { rank_share(examples, lengths, 2, 2); }), "no rank 2"));
  BOOST_TEST(contains(error_of([&] { rank_share(examples, {1}, 0, 1); }), "no example 1"));
}

void check_windows(Index length, Index limit, Index context) {
  const auto cover = datasets::detail::windows(length, limit, context);
  Index owned = 0;
  for (const datasets::detail::Window& window : cover) {
    BOOST_REQUIRE(window.own_begin == owned && window.end - window.begin <= limit);
    BOOST_REQUIRE(window.begin >= 0 && window.begin <= std::max<Index>(window.own_begin - context, 0));
    BOOST_REQUIRE(window.end <= length && window.end >= std::min(window.own_end + context, length));
    owned = window.own_end;
  }
  BOOST_REQUIRE(owned == length);
  BOOST_REQUIRE((cover.size() == 1) == (length <= limit));
}

BOOST_AUTO_TEST_CASE(one_window_owns_each_token_and_sees_its_context) {
  for (Index limit = 1; limit < 9; ++limit) {
    for (Index context = 0; 2 * context < limit; ++context) {
      for (Index length = 0; length <= 10 * limit; ++length) check_windows(length, limit, context);
    }
  }
  BOOST_TEST(contains(error_of([] { datasets::detail::windows(10, 4, 2); }), "context of 2"));
}

BOOST_AUTO_TEST_CASE(the_range_and_the_source_give_the_same_batches) {
  const Corpus corpus = datasets::index(sentences_of({5, 1, 0, 7, 3, 20, 2}));
  const datasets::detail::Batches source = batches(corpus, {.tokens = 8, .epochs = 3});
  auto next = source.begin();
  for (Index epoch = 0; epoch < 3; ++epoch) {
    Index tokens = 0;
    for (Index i = 0; i < source.count(epoch); ++i, ++next) {
      BOOST_REQUIRE(next != source.end());
      BOOST_TEST(((*next).ids == source.batch(epoch, i).ids));
      tokens += (*next).tokens();
    }
    BOOST_TEST(tokens == 38);
  }
  BOOST_TEST((next == source.end()));
  BOOST_TEST(contains(error_of([&] { source.batch(0, 99); }), "no batch 99"));
  BOOST_TEST(contains(error_of([&] { batches(corpus, {.tokens = 0}); }), "must be positive"));
  const Corpus empty = datasets::index(sentences_of({}));
  BOOST_TEST((batches(empty).begin() == datasets::detail::Batches::end()));
}

BOOST_AUTO_TEST_CASE(a_long_sentence_is_labelled_once_through_overlapping_windows) {
  const auto sentences = sentences_of({7, 2});
  const Corpus corpus = datasets::index(sentences, {.features = {.suffixes = 1, .bigrams = true}});
  const Batch batch = batches(corpus, {.shuffle = false, .max_length = 5}).batch(0, 0);
  BOOST_TEST((batch.ids == Ids{1, 2, 3, 4, 5, 4, 5, 6, 7, 8, 9}));
  BOOST_TEST((batch.lengths == Lengths{5, 4, 2}));
  BOOST_TEST((batch.labels == Ids{0, 1, 2, 0, -1, -1, 1, 2, 0, 0, 1}));
  BOOST_TEST((batch.token_rows == Ids{0, 1, 2, 3, 6, 7, 8, 9, 10}));
  BOOST_TEST((batch.bags == Lengths(Numbers(11, 2))));

  const std::vector texts{corpus.tokenizer("1 2 3 4 5 6 7"), corpus.tokenizer("8 9")};
  const Batch unlabelled = tagging_batch(corpus, texts, 5);
  BOOST_TEST((unlabelled.ids == batch.ids && unlabelled.features == batch.features));
}

BOOST_AUTO_TEST_CASE(a_long_text_is_read_whole_in_pieces) {
  const std::vector<TextExample> texts{{.text = "a b c d e", .labels = {"x"}}, {.text = "", .labels = {"y"}}};
  const Corpus corpus = datasets::index(texts);
  const Batch batch = batches(corpus, {.shuffle = false, .max_length = 4}).batch(0, 0);
  BOOST_TEST((batch.lengths == Lengths{4, 1, 0}));
  BOOST_TEST((batch.example_lengths == Lengths{5, 0}));
  BOOST_TEST((batch.labels == Ids{0, 1}));
  BOOST_TEST(
      (classifying_batch(corpus, std::vector{corpus.tokenizer("e d c b z")}, 4).ids == Ids{5, 4, 3, 2, 0}));
}

BOOST_AUTO_TEST_CASE(labels_that_the_model_lacks_are_errors_but_no_loss) {
  const Corpus train = datasets::index(
      std::vector<TextExample>{{.text = "a", .labels = {"x"}}, {.text = "b", .labels = {"y"}}});
  const Corpus dev = datasets::index(
      std::vector<TextExample>{{.text = "b c", .labels = {"y"}}, {.text = "a", .labels = {"new"}}}, train);
  const Batch batch = batches(dev, {.shuffle = false}).batch(0, 0);
  BOOST_TEST((batch.ids == Ids{2, 0, 1}));
  BOOST_TEST((batch.labels == Ids{1, no_label}));
  BOOST_TEST(dev.labels[batch.truth[1]] == "new");
  Confusion confusion;
  confusion.add(batch.truth, {1, 0});
  BOOST_TEST(confusion.accuracy() == 0.5);
}

BOOST_AUTO_TEST_CASE(word_dropout_follows_frequency_and_not_the_ranks) {
  auto sentences = sentences_of(Numbers(200, 10));
  for (auto& sentence : sentences) sentence.tokens[0] = "the";
  const Corpus corpus = datasets::index(sentences, {.features = {.lower_case = true}});
  const datasets::detail::Batches source =
      batches(corpus, {.tokens = 2000, .shuffle = false, .word_dropout = 0.25F});
  const Batch whole = source.batch(0, 0);
  const Index dropped = std::ranges::count(whole.ids, 0);
  BOOST_TEST(std::abs(dropped - 360) < 60);  // 1800 words seen once, each with probability 0.2
  BOOST_TEST(std::ranges::count(whole.ids, corpus.words.id("the")) >= 197);
  BOOST_TEST(whole.features.size() == 2000 - dropped);
  BOOST_TEST((source.batch(1, 0).ids != whole.ids));
  const Batch half = source.batch(0, 0, 1, 2);
  BOOST_TEST(std::ranges::equal(half.ids, std::span(whole.ids.begin() + 1000, whole.ids.end())));
}

BOOST_AUTO_TEST_CASE(the_fingerprint_tells_data_and_order_apart) {
  const auto of = [](const std::vector<TaggedSentence>& sentences, const BatchOptions& options = {}) {
    const Corpus corpus = datasets::index(sentences);
    return batches(corpus, options).fingerprint();
  };
  const auto sentences = sentences_of({3, 3});
  auto other_word = sentences;
  other_word[1].tokens[2] = "7";
  auto other_tag = sentences;
  other_tag[1].tags[2] = "0";
  BOOST_TEST(of(sentences) == of(sentences, {.epochs = 9}));
  for (const auto changed :
       {of(other_word), of(other_tag), of(sentences_of({6})), of(sentences, {.tokens = 5}),
        of(sentences, {.seed = 2}), of(sentences, {.word_dropout = 1})}) {
    BOOST_TEST(changed != of(sentences));
  }
}

BOOST_AUTO_TEST_SUITE_END()

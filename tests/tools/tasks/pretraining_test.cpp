#include <boost/test/unit_test.hpp>
#include <heed/autograd/checkpoint.hpp>
#include <heed/tasks/detail/masked_lm/batches.hpp>
#include <heed/tasks/detail/masked_lm/model.hpp>
#include <heed/tasks/masked_language_model.hpp>
#include <heed/tasks/model_files.hpp>
#include <set>
#include <thread>

#include "support/support.hpp"
#include "support/tensors.hpp"
#include "support/tiny_bert.hpp"
#include "support/toy_data.hpp"

BOOST_AUTO_TEST_SUITE(pretraining)

using namespace heed;
using namespace heed::test;
using tasks::MaskedLanguageModel;
using tasks::detail::MaskedBatch;
using tasks::detail::MaskedBatches;

/// Each word gives away its partner, and nothing else does.
std::string partner_lines(int count, std::uint64_t seed = 1) {
  Random random(seed);
  std::string text;
  for (int i = 0; i < 3 * count; ++i) {
    text += pick(random, {"cats purr", "dogs bark", "cows moo", "owls hoot"}) + (i % 3 == 2 ? "\n" : " ");
  }
  return text;
}

tasks::TrainOptions brief(int epochs, const std::string& out = "") {
  tasks::TrainOptions options = tiny_model(epochs);
  options.out = out;
  options.width = 32;
  options.learning_rate = 0.01F;
  return options;
}

BOOST_AUTO_TEST_CASE(it_learns_to_fill_masks_and_can_go_on_learning) {
  const TemporaryFolder folder;
  const std::string text = folder.write("a.txt", partner_lines(300));
  const std::string dev = folder.write("dev.txt", partner_lines(60, 2));
  const auto model = MaskedLanguageModel::train({text}, {dev}, brief(6, folder / "m.h5"));
  BOOST_TEST(model.fill("Dogs [MASK] [MASK] moo owls hoot").text == "Dogs bark cows moo owls hoot");
  BOOST_TEST(model.fill("no mask").text == "no mask");
  BOOST_TEST(model.fill(repeated("cats [MASK] ", 50)).masks.size() == 50U);
  BOOST_TEST(model.fill("[MASK]", 100'000).masks[0].size() < 100U);

  const tasks::Report scores = MaskedLanguageModel(folder / "m.h5").evaluate({dev});
  BOOST_TEST(scores["count"] == 60);
  BOOST_TEST(scores["accuracy"] > 0.9);
  BOOST_TEST(scores["accuracy"] == std::ranges::max(model.history().dev_score));
  const tasks::Explanation seen = model.explain(repeated("cats purr ", 10));
  BOOST_TEST((seen.tokens.size() == 16 && seen.predictions.size() == 16 && seen.details.cut == 6));
  BOOST_TEST(seen.attention.at(0).shape().str() == "[2, 16, 16]");

  const auto continued =
      MaskedLanguageModel::train({text}, {}, {.from = folder / "m.h5", .verbose = false, .epochs = 1});
  BOOST_TEST(continued.evaluate({dev})["accuracy"] > 0.9);
}

BOOST_AUTO_TEST_CASE(a_published_encoder_gains_a_head_and_keeps_its_frozen_layers) {
  const TemporaryFolder folder;
  const std::string start = TinyBert{}.write(folder / "bert");
  MaskedLanguageModel::train(
      {folder.write("a.txt", partner_lines(20))}, {},
      {.out = folder / "m.h5", .from = start, .frozen_layers = 1, .verbose = false, .epochs = 1});
  const Archive before = tasks::read_model(start).group("parameters/bert");
  const Archive after = read_archive(folder / "m.h5").group("parameters/bert");
  for (const auto& [path, value] : before.entries()) {
    BOOST_TEST(identical(before.tensor(path), after.tensor(path)) != path.starts_with("encoder/layers/1"),
               path);
  }
}

BOOST_AUTO_TEST_CASE(a_new_vocabulary_keeps_vowel_signs_and_a_continued_run_its_window) {
  const TemporaryFolder folder;
  const std::string text = folder.write("a.txt", repeated("कुल कल कुल कल कुल कल\n", 20));
  const auto model = MaskedLanguageModel::train({text}, {}, brief(1, folder / "m.h5"));
  BOOST_TEST(model.explain("कुल").pieces != model.explain("कल").pieces);

  tasks::TrainOptions options{
      .out = folder / "more.h5", .resume = true, .from = folder / "m.h5", .verbose = false};
  options.epochs = 1;
  options.max_length = 5;
  MaskedLanguageModel::train({text}, {}, options);
  options.max_length.reset();
  BOOST_CHECK_NO_THROW(MaskedLanguageModel::train({text}, {}, options));
}

BOOST_AUTO_TEST_CASE(a_resumed_run_ends_with_the_same_bytes) {
  const TemporaryFolder folder;
  const std::string text = folder.write("a.txt", partner_lines(150));
  auto options = brief(3, folder / "whole.h5");
  options.checkpoint_every = 7;
  {
    // Keeps the first state that the run saves, as a kill would have.
    const std::jthread keeper([&](const std::stop_token& stop) {
      for (std::error_code missing; !stop.stop_requested();
           std::this_thread::sleep_for(std::chrono::microseconds(200))) {
        std::filesystem::create_hard_link(folder / "whole.resume.h5", folder / "cut.resume.h5", missing);
      }
    });
    MaskedLanguageModel::train({text}, {}, options);
  }
  options = {.out = folder / "cut.h5", .resume = true, .verbose = false};  // the rest comes from the run
  MaskedLanguageModel::train({text}, {}, options);
  BOOST_TEST((read_file(folder / "cut.h5") == read_file(folder / "whole.h5")));

  BOOST_TEST(contains(error_of([&] { MaskedLanguageModel::train({text}, {}, options, {.mask_rate = 0.3F}); }),
                      "mask_rate"));
  folder.write("a.txt", partner_lines(150, 2));
  BOOST_TEST(contains(error_of([&] { MaskedLanguageModel::train({text}, {}, options); }), "data"));
}

/// The sequences of a batch, with their answers put back.
std::vector<std::vector<Id>> unmasked(const MaskedBatch& batch) {
  std::vector<Id> ids(batch.ids.begin(), batch.ids.end());
  for (Index i = 0; i < batch.positions.size(); ++i) ids[batch.positions[i]] = batch.answers[i];
  std::vector<std::vector<Id>> sequences(batch.lengths.size());
  for (Index s = 0; s < batch.lengths.size(); ++s) {
    sequences[s].assign(ids.begin() + batch.lengths.start(s), ids.begin() + batch.lengths.start(s + 1));
  }
  return sequences;
}

BOOST_AUTO_TEST_CASE(a_text_of_many_shelves_is_dealt_once_an_epoch_in_any_order_and_to_any_ranks) {
  const datasets::PretrainedTokenizer pieces(TinyBert{}.pieces());
  tasks::detail::PieceSpool spool("", /*page_ids=*/100);
  std::multiset<std::vector<Id>> all;
  Random random(1);
  for (int i = 0; i < 400; ++i) {
    std::vector<Id> sequence(i % 2 == 0 ? 22 : 42);
    for (Id& id : sequence) id = static_cast<Id>(5 + random.below(100));
    sequence.front() = pieces.encode("[CLS]")[0];
    sequence.back() = pieces.encode("[SEP]")[0];
    spool.add(*all.insert(sequence));
  }
  const tasks::detail::MaskingOptions options{.batch_tokens = 150, .shard_pages = 8};
  const MaskedBatches batches(spool, pieces, options);

  std::multiset<std::vector<Id>> dealt;
  double chosen = 0;
  double hidden = 0;
  double kept = 0;
  for (Index i = 0; i < batches.count(1); ++i) {
    const MaskedBatch batch = batches.batch(1, i);
    for (const auto& sequence : unmasked(batch)) dealt.insert(sequence);
    for (Index j = 0; j < batch.positions.size(); ++j, ++chosen) {
      hidden += batch.ids[batch.positions[j]] == pieces.mask_id() ? 1 : 0;
      kept += batch.ids[batch.positions[j]] == batch.answers[j] ? 1 : 0;
    }
    std::vector<Id> shares;
    for (int rank = 0; rank < 7; ++rank) {
      const Ids share = batches.batch(1, i, rank, 7).ids;
      shares.insert(shares.end(), share.begin(), share.end());
    }
    BOOST_TEST((Ids(shares) == batch.ids));
    BOOST_TEST((MaskedBatches(spool, pieces, options).batch(1, i).ids == batch.ids));
  }
  BOOST_TEST((dealt == all));
  BOOST_TEST(chosen == 200 * (3 + 6));
  BOOST_TEST(std::abs((hidden / chosen) - 0.8) < 0.03);
  BOOST_TEST(std::abs((kept / chosen) - 0.1) < 0.03);
  BOOST_TEST((unmasked(batches.batch(0, 0)) != unmasked(batches.batch(1, 0))));
}

BOOST_AUTO_TEST_CASE(new_heads_look_at_their_neighbours) {
  Parameters parameters;
  nn::Bert bert(parameters.root(),
                {.vocabulary_size = 9, .width = 128, .heads = 4, .layers = 1, .feed_forward = 8});
  tasks::detail::look_at_neighbours(bert);
  const Ids ids{0, 1, 2, 3, 4, 5, 6, 7, 8};
  const Ids seen = argmax(bert.encoder.weights(bert.embed(ids, {9}), {9})[0][0]);  // [heads · queries]
  BOOST_TEST((Ids{seen[4], seen[9 + 4], seen[18 + 4], seen[27 + 4]} == Ids{3, 5, 2, 6}));
}

BOOST_AUTO_TEST_CASE(unusable_text_and_options_are_refused) {
  const TemporaryFolder folder;
  const std::string text = folder.write("a.txt", "one line");
  const std::string start = TinyBert{}.write(folder / "bert");
  const auto error = [](const std::string& file, tasks::TrainOptions options,
                        const tasks::MaskedLmOptions& masking = {}) {
    options.verbose = false;
    return error_of([&] { MaskedLanguageModel::train({file}, {}, options, masking); });
  };
  BOOST_TEST(error(text, brief(1)) == "(no error)");
  BOOST_TEST(contains(error(folder.write("blank.txt", " \n\n"), {}), "blank.txt: there is no text"));
  BOOST_TEST(contains(error(folder.write("zh.txt", "中文"), {.from = start}), "zh.txt: there is no text"));
  BOOST_TEST(contains(error("-", {}), "not a pipe"));
  BOOST_TEST(contains(error(text, {}, {.mask_rate = 0}), "mask rate"));
  BOOST_TEST(contains(error(text, {.frozen_layers = 1}), "frozen"));
  BOOST_TEST(contains(error(text, {.width = 30}), "4 heads"));
  BOOST_TEST(contains(error(text, {.from = start, .width = 64}), "its width is 16"));
  BOOST_TEST(contains(error(text, {.from = start, .max_length = 64}), "32 positions"));
  BOOST_TEST(contains(error(text, {.from = start}, {.cased = true}), "vocabulary stays"));
}

BOOST_AUTO_TEST_SUITE_END()

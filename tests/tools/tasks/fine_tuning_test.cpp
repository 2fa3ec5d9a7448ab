#include <boost/test/unit_test.hpp>
#include <heed/autograd/checkpoint.hpp>
#include <heed/nn/bert.hpp>
#include <heed/tasks/classifier.hpp>
#include <heed/tasks/model_files.hpp>
#include <heed/tasks/tagger.hpp>

#include "support/launcher.hpp"
#include "support/needs.hpp"
#include "support/support.hpp"
#include "support/tiny_bert.hpp"
#include "support/toy_data.hpp"

BOOST_AUTO_TEST_SUITE(fine_tuning)

using namespace heed;
using namespace heed::test;
using boost::test_tools::tolerance;
using datasets::TaggedSentence;
using tasks::Classifier;
using tasks::Tagger;
using Words = std::vector<std::string>;

/// "fish" and "awful" are two pieces each. A window holds 14 beside [CLS] and [SEP].
std::string write_bert(const std::string& folder, std::string architecture = "BertModel", Words labels = {}) {
  return TinyBert{.architecture = std::move(architecture),
                  .labels = std::move(labels),
                  .words = {"we",  "the",   "saw",    "can", "fi",    "##sh", "film",  "plot",
                            "was", "quite", "acting", "aw",  "##ful", "dull", "great", "fine",
                            "我",  "他",    "们",     "看",  "买",    "图",   "书"},
                  .max_length = 16}
      .write(folder);
}

tasks::TrainOptions starting_from(const std::string& model, int epochs, const std::string& out = "") {
  return {.out = out,
          .from = model,
          .verbose = false,
          .epochs = epochs,
          .batch_tokens = 60,
          .learning_rate = 0.01F,
          .dropout = 0.02F};
}

/// A model for each task, without the folder that they came from.
struct FineTuned {
  TemporaryFolder folder;
  std::string tagger = folder / "tagger.h5";
  std::string classifier = folder / "classifier.h5";

  FineTuned() {
    const TemporaryFolder start;
    const std::string bert = write_bert(start / "bert", "BertForMaskedLM");  // which has no pooler
    Tagger::train(toy_sentences(200, 1), toy_sentences(10, 2), starting_from(bert, 10, tagger));
    auto noisy = toy_reviews(50, 2);
    for (std::size_t i = 0; i < noisy.size(); i += 5)
      noisy[i].labels[0] = noisy[i].labels[0] == "pos" ? "neg" : "pos";
    Classifier::train(toy_reviews(200, 1), noisy, starting_from(bert, 4, classifier));
  }
};

const FineTuned& fine_tuned() {
  static const FineTuned models;
  return models;
}

/// A folder's head, put together from the layers by hand.
struct ByHand {
  Archive file;
  datasets::PretrainedTokenizer pieces = datasets::PretrainedTokenizer::from_checkpoint(file);
  Parameters parameters;
  nn::Bert bert{parameters.root() / "bert", nn::bert_options(file)};

  explicit ByHand(const std::string& folder) : file(tasks::read_model(folder)) {
    load(file, parameters, {.only = {"bert"}});
  }

  Tensor layer(const std::string& name, const Tensor& x) const {
    return linear(x, file.tensor("parameters/" + name + "/weight"),
                  file.tensor("parameters/" + name + "/bias"));
  }
  Tensor hidden(const std::string& text) const {
    const std::vector<Id> ids = pieces.encode("[CLS] " + text + " [SEP]");
    return bert(ids, {std::ssize(ids)});
  }
  Tensor text_logits(const std::string& text) const {
    return layer("head", tanh(layer("pooler/dense", slice(hidden(text), 0, 0, 1))));
  }
};

BOOST_AUTO_TEST_CASE(a_fine_tuned_tagger_stands_alone) {
  const Tagger model(fine_tuned().tagger);
  BOOST_TEST(model.tag("We fish the fish").tags == (Words{"PRON", "VERB", "DET", "NOUN"}));
  BOOST_TEST(model.tag("It isn't").tokens == (Words{"It", "is", "n't"}));
  auto test = toy_sentences(50, 3);
  test.push_back({.tokens = {"the", "zebra"}, .tags = {"DET", "NOUN"}});
  const tasks::Evaluation scores = model.evaluate(test);
  BOOST_TEST(scores["ambiguous/accuracy"] > 0.9);
  BOOST_TEST(scores["unseen/count"] == 1);
}

BOOST_AUTO_TEST_CASE(each_word_gets_one_tag_however_many_pieces_there_are) {
  // These tags need no context, so a word that took its neighbour's row would show.
  const std::vector<std::pair<std::string, std::string>> kinds{
      {"fish", "A"}, {"the", "B"}, {"xyzzy", "C"}, {"\x01", "D"}, {repeated("q-", 20), "E"}};
  Random random(1);
  const auto sentence = [&](int words) {
    TaggedSentence made;
    while (std::ssize(made.tokens) < words) {
      const auto& [word, tag] = kinds[random.below(20) == 0 ? 4 : random.below(4)];
      made.tokens.push_back(word);
      made.tags.push_back(tag);
    }
    return made;
  };
  const TemporaryFolder folder;
  std::vector<TaggedSentence> training;
  while (training.size() < 20) training.push_back(sentence(20));
  const Tagger model = Tagger::train(training, {}, starting_from(write_bert(folder / "bert"), 4));
  for (const int words : {0, 1, 7, 700}) {
    const TaggedSentence test = sentence(words);
    BOOST_TEST(model.tag_tokens({&test.tokens, 1}).front() == test.tags);
  }
}

BOOST_AUTO_TEST_CASE(a_published_tagger_answers_at_first_pieces) {
  const TemporaryFolder folder;
  const Words labels{"O", "I-X", "B-X"};
  const std::string bert = write_bert(folder / "bert", "BertForTokenClassification", labels);
  const ByHand oracle(bert);
  const std::string text = "We fish, awful zoo's";
  const Tensor shares = softmax(oracle.layer("head", oracle.hidden(text)));

  const Tagger model(bert);
  const tasks::Explanation inside = model.explain(text);
  BOOST_TEST(inside.tokens == (Words{"We", "fish", ",", "awful", "zoo", "'", "s"}));
  BOOST_REQUIRE(inside.predictions.size() == 7);
  std::size_t word = 0;
  for (const Index row : {1, 2, 4, 5, 7, 10, 11}) {
    const Id best = argmax(shares)[row];
    BOOST_TEST(inside.predictions[word].label == labels[best]);
    BOOST_TEST(inside.predictions[word++].probability == shares.at({row, best}), tolerance(1e-5));
  }
  const tasks::Tagging tagged = model.tag(text);
  const tasks::Evaluation scores = model.evaluate(std::vector<TaggedSentence>{{tagged.tokens, tagged.tags}});
  BOOST_TEST(scores.accuracy == 1);
  BOOST_TEST((contains(scores.json(), "spans") && !contains(scores.json(), "unseen") &&
              !contains(scores.json(), "ambiguous")));
}

BOOST_AUTO_TEST_CASE(a_published_classifier_reads_a_long_text_whole) {
  const TemporaryFolder folder;
  const Words labels{"c", "a", "b"};
  const std::string bert = write_bert(folder / "bert", "BertForSequenceClassification", labels);
  const ByHand oracle(bert);
  const std::string window = repeated("the awful ", 4) + "film was ";
  const std::vector<Tensor> expected{
      oracle.text_logits("A great film!"), oracle.text_logits(""),
      (14.0F * oracle.text_logits(window) + 2.0F * oracle.text_logits("quite dull")) / 16.0F};
  const auto ranked = Classifier(bert).classify_all(Words{"A great film!", "", window + "quite dull"}, 2);
  for (std::size_t i = 0; i < expected.size(); ++i) {
    const Id best = argmax(expected[i])[0];
    BOOST_REQUIRE(ranked[i].size() == 2);
    BOOST_TEST(ranked[i][0].label == labels[best]);
    BOOST_TEST(ranked[i][0].probability == softmax(expected[i]).at({0, best}), tolerance(1e-5));
  }
}

BOOST_AUTO_TEST_CASE(a_fine_tuned_classifier_is_calibrated_and_survives_export) {
  const Classifier model(fine_tuned().classifier);
  BOOST_TEST(model.evaluate(toy_reviews(50, 3)).accuracy == 1);
  const tasks::Prediction answer = model.classify("The AWFUL film");
  BOOST_TEST(answer.probability == 0.8, tolerance(0.15));  // a fifth of the dev labels were wrong

  const TemporaryFolder folder;
  tasks::export_model(fine_tuned().classifier, folder / "bert");
  BOOST_TEST(Classifier(folder / "bert").classify("The AWFUL film").probability == answer.probability,
             tolerance(1e-5));
}

BOOST_AUTO_TEST_CASE(an_explanation_shows_pieces_and_what_was_cut) {
  const tasks::Explanation tags = Tagger(fine_tuned().tagger).explain("the " + repeated("fish ", 9));
  BOOST_TEST(tags.tokens.size() == 8);  // the last of them lost its second piece
  BOOST_TEST(tags.predictions.size() == 8);
  BOOST_TEST(tags.details.cut == 5);
  BOOST_TEST(tags.pieces.size() == 16);
  BOOST_REQUIRE(tags.attention.size() == 2);
  BOOST_TEST(tags.attention[1].shape().str() == "[2, 16, 16]");

  const tasks::Explanation label = Classifier(fine_tuned().classifier).explain("Awful!");
  BOOST_TEST(label.tokens == (Words{"Awful", "!"}));
  BOOST_TEST(label.pieces == (Words{"[CLS]", "aw", "##ful", "!", "[SEP]"}));
  BOOST_TEST(label.predictions.size() == 2);
}

BOOST_AUTO_TEST_CASE(a_fine_tuned_model_is_a_start_for_new_labels_and_the_other_task) {
  auto reviews = toy_reviews(20, 4);
  reviews.insert(reviews.end(), 2, {.text = "the plot", .labels = {"mixed"}});
  const TemporaryFolder folder;
  auto options = starting_from(fine_tuned().classifier, 1, folder / "model.h5");
  options.learning_rate = 1e-7F;
  options.max_length = 5;
  const Classifier barely = Classifier::train(reviews, {}, options);
  BOOST_TEST(barely.labels() == (Words{"neg", "pos", "mixed"}));
  BOOST_TEST(barely.classify("the dull plot").label == "neg");
  BOOST_TEST(Classifier(options.out).explain("the dull plot was fine").details.cut == 2);
  BOOST_TEST(Tagger::train(toy_sentences(10, 1), {}, starting_from(options.out, 1)).labels().size() == 4);
  BOOST_TEST(Classifier::train(reviews, {}, starting_from(fine_tuned().tagger, 1)).labels().size() == 3);
}

BOOST_AUTO_TEST_CASE(frozen_layers_stay_as_they_were) {
  const TemporaryFolder folder;
  auto options = starting_from(write_bert(folder / "bert"), 1, folder / "model.h5");
  options.frozen_layers = 1;
  Tagger::train(toy_sentences(20, 1), {}, options);
  const Archive before = tasks::read_model(options.from).group("parameters/bert");
  const Archive after = read_archive(options.out).group("parameters/bert");
  BOOST_TEST(after.entries().size() == before.entries().size());
  for (const auto& [path, value] : before.entries()) {
    const bool moved = !std::ranges::equal(before.tensor(path).values(), after.tensor(path).values());
    BOOST_TEST(moved == path.starts_with("encoder/layers/1/"), path);
  }
}

BOOST_AUTO_TEST_CASE(unspaced_text_is_segmented) {
  Random random(1);
  std::vector<TaggedSentence> sentences(60);
  for (auto& sentence : sentences) {
    sentence.tokens = {pick(random, {"我", "他们"}), pick(random, {"看", "买"}),
                       pick(random, {"图书", "我"})};
    sentence.tags = {"SUBJECT", "VERB", "OBJECT"};
  }
  const TemporaryFolder folder;
  Tagger::train(sentences, {}, starting_from(write_bert(folder / "bert"), 8, folder / "model.h5"));
  const tasks::Tagging result = Tagger(folder / "model.h5").tag("他们买图书");
  BOOST_TEST(result.tokens == (Words{"他们", "买", "图书"}));
  BOOST_TEST(result.tags == (Words{"SUBJECT", "VERB", "OBJECT"}));
}

BOOST_AUTO_TEST_CASE(a_stopped_run_resumes_to_the_same_bytes) {
  const TemporaryFolder folder;
  write_bert(folder / "bert");
  std::string reviews = "review,label\n";
  for (const auto& example : toy_reviews(100, 1))
    reviews += fmt::format("{},{}\n", example.text, example.labels[0]);
  folder.write("reviews.csv", reviews);
  const auto shell = [&](const std::string& script) {
    return run(
        fmt::format(R"(cd '{}'; export HEED='{}' TRAIN='train classifier --from bert --train reviews.csv
                              --epochs 5 --batch-tokens 12 --threads 1 --resume'; {})",
                    folder.path().string(), build_path("heed"), script));
  };
  BOOST_TEST(shell(R"("$HEED" $TRAIN --out whole.h5)").status == 0);
  const Outcome stopped =
      shell(R"(sh -c '(while [ ! -e parts.resume.h5 ] && kill -0 $$; do sleep 0.01; done; kill $$) &
                                   exec "$HEED" $TRAIN --out parts.h5 --checkpoint-every 1')");
  BOOST_TEST(stopped.status == 143, stopped.err);
  BOOST_TEST(contains(shell(R"("$HEED" $TRAIN --out parts.h5 --max-length 8)").err,
                      "cannot resume a different run"));
  BOOST_TEST(contains(shell(R"("$HEED" $TRAIN --out parts.h5)").err, "resuming after step"));
  BOOST_TEST((read_file(folder / "parts.h5") == read_file(folder / "whole.h5")));
}

BOOST_AUTO_TEST_CASE(a_deep_encoder_freezes_from_below_in_a_long_run_and_resumes_so) {
  const TemporaryFolder folder;
  TinyBert{.width = 4, .heads = 1, .layers = 12, .feed_forward = 4}.write(folder / "bert");
  std::string texts = "text,label\n";
  for (int i = 0; i < 5100; ++i) texts += fmt::format("{0} b c d e f g h i j,{0}\n", i % 2 == 0 ? 'x' : 'y');
  folder.write("train.csv", texts);
  const auto shell = [&](const std::string& script) {
    return run(fmt::format(R"(cd '{}'; export HEED='{}' TRAIN='train classifier --from bert --train train.csv
                              --epochs 3 --batch-tokens 2000 --threads 1 --resume'; {})",
                           folder.path().string(), build_path("heed"), script));
  };
  const Outcome stopped = shell(
      R"(sh -c '(until grep -qs "epoch 2/3.*step *5[0-9]/" log || ! kill -0 $$; do sleep 0.01; done; kill $$) &
                                   exec "$HEED" $TRAIN --out parts.h5 2>log')");
  BOOST_TEST_REQUIRE(stopped.status == 143, read_file(folder / "log"));
  const Words frozen = read_archive(folder / "parts.resume.h5").texts("training/frozen");
  BOOST_TEST(std::ranges::count(frozen, "bert/encoder/layers/2/attention/output/weight") == 1);
  BOOST_TEST(std::ranges::count(frozen, "bert/encoder/layers/11/attention/output/weight") == 0);
  BOOST_TEST(shell(R"("$HEED" $TRAIN --out parts.h5 && "$HEED" $TRAIN --out whole.h5)").status == 0);
  BOOST_TEST((read_file(folder / "parts.h5") == read_file(folder / "whole.h5")));
}

BOOST_AUTO_TEST_CASE(two_ranks_learn_what_one_process_does, *needs_mpi()) {
  // Both losses add up several means, and batches this small often leave a rank nothing.
  const TemporaryFolder folder;
  const std::string samples = source_path("datasets/samples");
  for (const std::string& job :
       {fmt::format("tagger --from '{}' --train '{}/chinese-tagged-train.conllu'",
                    write_bert(folder / "bert"), samples),
        fmt::format("classifier --width 16 --train '{}/reviews-train.txt'", samples)}) {
    const auto losses = [&](int ranks) {
      const Outcome trained = run(fmt::format(
          "{}'{}' train {} --out '{}' --overwrite --epochs 2 --batch-tokens 16 --dropout 0 --threads 1",
          launcher(ranks), build_path("heed"), job, folder / "model.h5"));
      BOOST_TEST_REQUIRE(trained.status == 0, trained.err);
      return read_archive(folder / "model.h5").reals("history/loss");
    };
    const double alone = losses(1).back();
    BOOST_TEST(losses(2).back() == alone, tolerance(1e-4));
  }
}

BOOST_AUTO_TEST_CASE(what_a_bert_cannot_do_is_refused) {
  const TemporaryFolder folder;
  const std::string bert = write_bert(folder / "bert");
  const auto refusal = [&](tasks::TrainOptions options) {
    return error_of([&] { Tagger::train(toy_sentences(5, 1), {}, options); });
  };
  BOOST_TEST(contains(error_of([&] { Tagger{bert}; }), "bert: a model without a trained head"));
  BOOST_TEST(contains(error_of([&] { Classifier{fine_tuned().tagger}; }), "a tagger, not a classifier"));
  BOOST_TEST(contains(refusal({.from = bert, .width = 32}), "width is 16"));
  BOOST_TEST(contains(refusal({.from = bert, .max_length = 17}), "outside 3 to 16"));
  BOOST_TEST(contains(refusal({.from = bert, .frozen_layers = 3}), "it has 2"));
  BOOST_TEST(contains(refusal({.frozen_layers = 1}), "only the layers of a BERT"));
  for (const char* setting : {"config/window", "config/layers", "config/width"}) {
    Archive edited = read_archive(fine_tuned().tagger);
    edited.set(setting, std::int64_t{1});
    BOOST_TEST(contains(error_of([&] { Tagger{edited}; }), "tagger.h5"), setting);
  }
}

BOOST_AUTO_TEST_CASE(the_defaults_learn_from_a_tiny_bert) {
  const TemporaryFolder folder;
  const tasks::TrainOptions options{.from = write_bert(folder / "bert"), .verbose = false};
  BOOST_TEST(Classifier::train(toy_reviews(60, 1), {}, options).evaluate(toy_reviews(50, 3)).accuracy > 0.95);
}

BOOST_AUTO_TEST_SUITE_END()

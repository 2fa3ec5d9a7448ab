#include <boost/test/unit_test.hpp>
#include <heed/heed.hpp>
#include <heed/tasks/backbone.hpp>
#include <heed/tasks/classifier.hpp>
#include <heed/tasks/head.hpp>
#include <heed/tasks/model_files.hpp>
#include <heed/tasks/multi_label_classifier.hpp>

#include <heed/tasks/regressor.hpp>
#include <heed/tasks/tagger.hpp>
#include <heed/tasks/task.hpp>

#include "support/shell.hpp"
#include "support/support.hpp"
#include "support/tiny_bert.hpp"
#include "support/toy_data.hpp"

BOOST_AUTO_TEST_SUITE(own_parts)

using namespace heed;
using namespace heed::test;

struct CrfHead : tasks::Head {
  nn::Linear scores;
  nn::Crf crf;

  CrfHead(const Scope& scope, Index width, Index tags)
      : scores(scope / "scores", width, tags), crf(scope / "crf", tags) {}

  Tensor logits(const Tensor& vectors, const Lengths& /*lengths*/) const override { return scores(vectors); }
  Tensor loss(const Tensor& logits, const Targets& targets) const override {
    return crf.loss(logits, targets.labels, targets.lengths);
  }
  Tensor decode(const Tensor& logits, const Lengths& lengths) const override {
    return log(crf.marginals(logits, lengths));
  }
};

struct TwoLayers : tasks::Head {
  nn::Linear hidden, output;

  TwoLayers(const Scope& scope, Index width, Index outputs)
      : hidden(scope / "hidden", width, width), output(scope / "output", width, outputs) {}

  Tensor logits(const Tensor& vectors, const Lengths& /*lengths*/) const override {
    return output(gelu(hidden(vectors)));
  }
};

/// It aims at the opposite of the truth, which shows that its loss is the one that trains.
struct Contrary : TwoLayers {
  using TwoLayers::TwoLayers;
  Tensor loss(const Tensor& logits, const Targets& targets) const override {
    return squared_error(logits, targets.values * -1);
  }
};

tasks::TrainOptions with_parts(const std::string& backbone, const std::string& head, int epochs = 8) {
  [[maybe_unused]] static const bool are_registered = [] {
    tasks::register_backbone("window", [](const Scope& scope, const nn::EncoderOptions& options) {
      return nn::Conv1d(scope, options.width, options.width);
    });
    tasks::register_backbone("blind", [](const Scope&, const nn::EncoderOptions&) {
      return [](const Tensor& x, const Lengths&) { return x; };
    });
    tasks::register_backbone("pooling", [](const Scope&, const nn::EncoderOptions&) {
      return [](const Tensor& x, const Lengths& lengths) { return pool(x, lengths); };
    });
    tasks::register_backbone("zero", [](const Scope&, const nn::EncoderOptions&) {
      return [](const Tensor& x, const Lengths&) { return x * 0; };
    });
    tasks::register_backbone<nn::Encoder>("encoder");
    tasks::register_head<CrfHead>("crf");
    tasks::register_head<TwoLayers>("two-layers");
    tasks::register_head<Contrary>("contrary");
    return true;
  }();
  tasks::TrainOptions options = tiny_model(epochs);
  options.backbone = backbone;
  options.head = head;
  return options;
}

// Only the word before tells a verb from a noun.
BOOST_AUTO_TEST_CASE(a_tagger_learns_through_a_scripts_backbone_alone) {
  const auto train = toy_sentences(150, 1);
  const auto test = toy_sentences(50, 3);
  tasks::TrainOptions blind = with_parts("blind", "");
  blind.positions = tasks::Positions::none;
  BOOST_TEST(tasks::Tagger::train(train, test, with_parts("window", "")).evaluate(test).accuracy > 0.98);
  // The hashed pairs of words see the one before, so the weights must show what is there.
  const Shell shell;
  blind.out = shell.folder / "m.h5";
  tasks::Tagger::train(train, test, blind);
  const Archive weights = read_archive(blind.out).group("parameters");
  BOOST_TEST(
      (!weights.contains("encoder") && !weights.contains("neighbours") && !weights.contains("positions")));
  BOOST_TEST(tasks::Tagger(blind.out).explain("I saw a saw").attention.empty());
  for (const char* command :
       {"echo a | heed predict m.h5", "heed attention m.h5 a --out a.html", "echo a | heed embed m.h5"})
    shell.refuses(command, "m.h5: this program lacks the backbone 'blind'");
}

BOOST_AUTO_TEST_CASE(its_checkpoint_loads_updates_quantizes_and_draws) {
  const TemporaryFolder folder;
  const auto test = toy_sentences(50, 3);
  tasks::TrainOptions options = with_parts("encoder", "crf");
  options.out = folder / "m.h5";
  const tasks::Tagger trained = tasks::Tagger::train(toy_sentences(150, 1), test, options);
  const tasks::Tagger loaded(options.out);
  BOOST_TEST(loaded.tag("I saw a saw").probabilities == trained.tag("I saw a saw").probabilities);
  BOOST_TEST(loaded.evaluate(test).accuracy > 0.98);
  BOOST_TEST(tasks::Tagger(tasks::quantize_model(read_archive(options.out))).evaluate(test).accuracy > 0.97);
  BOOST_TEST(contains(tasks::attention_page("m", loaded.explain("I saw a saw")), "Head 1"));
  BOOST_TEST(read_archive(options.out).tensor("parameters/own_head/crf/transitions").at({1, 2}) != 0);

  auto more = toy_sentences(20, 4);
  const tasks::TrainOptions update{.from = options.out, .verbose = false};
  BOOST_TEST(tasks::Tagger::train(more, {}, update).evaluate(test).accuracy > 0.97);
  more[0].tags[0] = "NEW";
  BOOST_TEST(contains(error_of([&] { tasks::Tagger::train(more, {}, update); }), "cannot gain labels"));

  options.resume = true;
  options.backbone = "window";
  BOOST_TEST(
      contains(error_of([&] { tasks::Tagger::train(toy_sentences(150, 1), test, options); }), "backbone"));
}

BOOST_AUTO_TEST_CASE(every_task_of_whole_texts_takes_both_parts) {
  const tasks::TrainOptions options = with_parts("window", "two-layers");
  BOOST_TEST(tasks::Classifier::train(toy_reviews(200, 1), toy_reviews(50, 2), options)
                 .evaluate(toy_reviews(50, 3))
                 .accuracy > 0.95);
  const auto moods = toy_moods(200, 1);
  const auto dev = toy_moods(60, 2);
  BOOST_TEST(tasks::MultiLabelClassifier::train(moods, dev, options).evaluate(dev)["micro_f1"] > 0.9);
  BOOST_TEST(tasks::Regressor::train(moods, dev, options).evaluate(dev)["pearson"] > 0.9);
  BOOST_TEST(tasks::Regressor::train(moods, dev, with_parts("", "contrary")).history().dev_score.back() <
             -0.8);

  const TemporaryFolder folder;
  TinyBert{.words = {"great", "awful"}}.write(folder / "bert");
  tasks::TrainOptions tuning{
      .out = folder / "m.h5", .from = folder / "bert", .verbose = false, .epochs = 1, .head = "two-layers"};
  tasks::Classifier::train(toy_reviews(60, 1), toy_reviews(40, 2), tuning);
  tasks::export_model(tuning.out, folder / "out");
  BOOST_TEST(read_safetensors(folder / "out/model.safetensors").tensors.contains("own_head.hidden.weight"));
  tuning.overwrite = true;
  tuning.backbone = "window";
  BOOST_TEST(contains(error_of([&] { tasks::Classifier::train(toy_reviews(60, 1), {}, tuning); }),
                      "is the backbone"));
}

BOOST_AUTO_TEST_CASE(mistakes_with_parts_are_named) {
  const auto error = [](const tasks::TrainOptions& options) {
    return error_of([&] { tasks::Tagger::train(toy_sentences(40, 1), {}, options); });
  };
  BOOST_TEST(contains(error(with_parts("widow", "")), "lacks the backbone 'widow'"));
  BOOST_TEST(contains(error(with_parts("", "cfr")), "lacks the head 'cfr'"));
  BOOST_TEST(contains(error(with_parts("", "cfr")), "it has 'contrary', 'crf'"));
  BOOST_TEST(contains(error(with_parts("pooling", "")), "must keep the shape"));
  tasks::TrainOptions weighted = with_parts("", "crf");
  weighted.class_weights = true;
  BOOST_TEST(contains(error(weighted), "a loss of its own"));
  BOOST_TEST(contains(error_of([] { tasks::register_head<CrfHead>("crf"); }), "taken"));
}

BOOST_AUTO_TEST_CASE(a_scripts_own_model_gets_the_pages) {
  const optim::History history{
      .step = {10, 20}, .loss = {2, 1}, .dev_score = {0.5, 0.75}, .metrics = {{"<recall>", {NAN, 0.5}}}};
  datasets::Confusion confusion;
  confusion.add({0, 0, 1, 1}, {0, 1, 1, 1});
  const tasks::Report report(history, confusion, {"a/b", "<c>"});
  BOOST_TEST((report["accuracy"] == 0.75 && report["classes/a/b/recall"] == 0.5));
  BOOST_TEST(contains(error_of([&] { report["acuracy"]; }), "there are accuracy, "));
  for (const char* part : {"Training loss", "<figcaption>&lt;recall&gt;", "Confusion matrix", "&lt;c&gt;"})
    BOOST_TEST(contains(report.html("mine"), part), part);
  BOOST_TEST(
      contains(error_of([&] { tasks::Report(history, confusion, {"one"}); }), "the label 1 has no name"));
  BOOST_TEST(contains(tasks::Report(history, {{"<b>", 3.5}}).html("mine"), "<b>3.5</b><small>&lt;b&gt;"));

  tasks::Explanation seen{.tokens = {"I", "saw"}, .attention = {Tensor({1, 2, 2}, {0.25F, 0.75F, 1, 0})}};
  BOOST_TEST(contains(tasks::attention_page("mine", seen), ">75<"));
  seen.tokens.emplace_back("it");
  BOOST_TEST(contains(error_of([&] { tasks::attention_page("mine", seen); }), "not [heads, 3, 3]"));
}

BOOST_AUTO_TEST_CASE(a_script_can_do_what_the_command_does) {
  const Shell shell;
  const std::string file = source_path("datasets/samples/reviews-train.txt");
  std::string output;
  tasks::Request request{.data = {file},
                         .training = with_parts("window", "", 2),
                         .write = [&](std::string_view lines) { output += lines; }};
  request.training.out = shell.folder / "m.h5";
  const tasks::Task& task = *tasks::find_task("classifier");
  BOOST_TEST(task.train(request).history.step.size() == 2U);
  const Archive checkpoint = tasks::read_model(request.training.out);
  BOOST_TEST(&tasks::task_of(checkpoint) == &task);
  BOOST_TEST(task.evaluate(checkpoint, request)["count"] == 96);
  task.predict(checkpoint, request);
  BOOST_TEST(split(output).size() == 96U);
}

BOOST_AUTO_TEST_CASE(help_for_a_task_shows_its_flags_alone) {
  const Shell shell;
  const std::string of_tagger = shell.output("heed train tagger --help");
  const std::string of_translator = shell.output("heed train translator --help");
  BOOST_TEST((contains(of_tagger, "--tag-column") && !contains(of_tagger, "--beam") &&
              !contains(of_tagger, "translator")));
  BOOST_TEST((contains(of_translator, "--beam") && !contains(of_translator, "--tag-column") &&
              contains(of_translator, "--epochs")));
}

BOOST_AUTO_TEST_CASE(no_linear_model_answers_for_a_scripts_backbone) {
  const auto dev = toy_reviews(100, 2);
  BOOST_TEST(
      tasks::Classifier::train(toy_reviews(200, 1), dev, with_parts("zero", "", 1)).evaluate(dev).accuracy <
      0.7);
}

BOOST_AUTO_TEST_CASE(a_backbone_whose_settings_have_changed_is_no_starting_point) {
  static Index dilation = 1;
  tasks::register_backbone("dilated", [](const Scope& scope, const nn::EncoderOptions& options) {
    return nn::Conv1d(scope / "layer", options.width, options.width, {.dilation = dilation});
  });
  const TemporaryFolder folder;
  tasks::TrainOptions options = with_parts("dilated", "", 1);
  options.out = folder / "m.h5";
  tasks::Tagger::train(toy_sentences(40, 1), {}, options);
  dilation = 2;
  BOOST_TEST(contains(error_of([&] {
                        tasks::Classifier::train(toy_reviews(40, 1), {},
                                                 {.from = options.out, .verbose = false});
                      }),
                      "dilation (1 in the file, 2 in the model)"));
}

BOOST_AUTO_TEST_SUITE_END()

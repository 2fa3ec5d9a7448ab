#include <boost/test/unit_test.hpp>
#include <heed/autograd/checkpoint.hpp>
#include <heed/autograd/tape.hpp>
#include <heed/nn/bert.hpp>
#include <heed/nn/bert_folder.hpp>
#include <heed/tasks/masked_language_model.hpp>
#include <heed/tasks/model_files.hpp>

#include "bert_reference.hpp"
#include "support/support.hpp"
#include "support/tensors.hpp"

BOOST_AUTO_TEST_SUITE(published_bert)

using namespace heed;
using namespace heed::test;

const TinyBert filler{.architecture = "BertForMaskedLM", .words = {"cat", "sat"}};
const TinyBert sorter{.architecture = "BertForSequenceClassification", .labels = {"no", "yes", "é"}};
const TinyBert labeller{.architecture = "BertForTokenClassification", .labels = {"O", "B-X"}};
const std::vector<Id> sentence{2, 40, 4, 77, 40, 3};

Tensor tensor_of(const BertReference::Rows& rows) {
  std::vector<float> values;
  for (const auto& row : rows) values.insert(values.end(), row.begin(), row.end());
  return {{std::ssize(rows), std::ssize(rows[0])}, values};
}

std::string replaced(std::string text, std::string_view old, std::string_view replacement) {
  const std::size_t at = text.find(old);
  return at == std::string::npos ? text : text.replace(at, old.size(), replacement);
}

BOOST_AUTO_TEST_CASE(hidden_states_and_classes_match_the_reference) {
  const TemporaryFolder folder;
  const Archive published = nn::read_bert(sorter.write(folder.path()));
  BOOST_TEST(published.text("task") == "classifier");
  BOOST_TEST(published.texts("vocabulary/labels") == sorter.labels);
  Parameters parameters;
  const nn::Bert bert(parameters.root() / "bert", nn::bert_options(published));
  const nn::detail::BertPooler pooler(parameters.root() / "pooler", bert);
  const nn::Linear head(parameters.root() / "head", 16, 3);
  load(published, parameters);

  const BertReference reference{sorter};
  BOOST_TEST(close(bert(sentence, {6}), tensor_of(reference.hidden(sentence))));
  BOOST_TEST(close(bert(sentence, {6}, {0, 0, 0, 0, 1, 1}), tensor_of(reference.hidden(sentence, 4))));
  BOOST_TEST(close(head(pooler(pool(bert({2, 9, 3, 2, 3}, {3, 2}), {3, 2}, Pooling::first))),
                   tensor_of({reference.classes({2, 9, 3}), reference.classes({2, 3})})));
  BOOST_TEST(contains(error_of([&] { bert(std::vector<Id>(33), {33}); }), "33 tokens"));
  BOOST_TEST(contains(error_of([&] { bert(sentence, {6}, {0}); }), "segment ids"));
}

BOOST_AUTO_TEST_CASE(gradients_match_the_references_differences_and_stop_at_frozen_layers) {
  const TemporaryFolder folder;
  const Archive published = nn::read_bert(filler.write(folder.path()));
  Parameters parameters;
  const nn::Bert bert(parameters.root() / "bert", nn::bert_options(published));
  const nn::detail::MaskedLmHead head(parameters.root() / "masked_lm", bert);
  load(published, parameters);
  const auto backward = [&] {
    Tape tape(parameters, {.dropout = false});
    tape.backward(cross_entropy(head(gather(bert(sentence, {6}), 0, {2})), {40}));
  };
  backward();

  // Writing the gradients as a folder gives them their published names.
  Archive gradients = published;
  for (const Parameter& each : parameters.all()) gradients.set("parameters/" + each.path(), each.gradient());
  nn::write_bert(folder / "gradients", gradients);
  BertReference reference{filler};
  for (const auto& [name, gradient] : read_safetensors(folder / "gradients/model.safetensors").tensors) {
    const Index i = contains(name, "word_") ? (40 * 16) + 5 : 5;  // piece 40 is both read and guessed
    float& weight = reference.file.tensors.at(name).mutable_data()[i];
    const float original = std::exchange(weight, weight + 1e-3F);
    const double above = -std::log(reference.guesses(sentence, 2)[40]);
    weight = original - 1e-3F;
    const double below = -std::log(reference.guesses(sentence, 2)[40]);
    weight = original;
    BOOST_TEST(std::abs(gradient.data()[i] - ((above - below) / 2e-3)) < 1e-4, name);
  }

  bert.freeze_lower(parameters, 1);
  backward();
  for (const Parameter& each : parameters.all()) {
    const bool is_lower = each.is_under("bert/embeddings") || each.is_under("bert/encoder/layers/0");
    BOOST_TEST(all_zero(each.gradient()) == is_lower, each.path());
  }
  BOOST_TEST(contains(error_of([&] { bert.freeze_lower(parameters, 3); }), "it has 2"));
}

BOOST_AUTO_TEST_CASE(a_folder_fills_masks_under_old_names_too) {
  const TemporaryFolder folder;
  filler.write(folder.path());
  const Id cat = static_cast<Id>(filler.pieces().size()) - 2;
  const auto expected = BertReference{filler}.guesses({2, cat, 4, cat + 1, 3}, 2);
  const auto best = std::ranges::max_element(expected);
  const auto check = [&] {
    const tasks::Filling filling = tasks::MaskedLanguageModel(folder.path()).fill("Cat [MASK] sat", 3);
    BOOST_REQUIRE((filling.masks.size() == 1 && filling.masks[0].size() == 3));
    BOOST_TEST(filling.masks[0][0].label == filler.pieces()[best - expected.begin()]);
    BOOST_TEST(std::abs(filling.masks[0][0].probability - *best) < 1e-5);
  };
  check();

  Safetensors old;
  for (const auto& [name, tensor] : filler.weights().tensors) {
    old.tensors[replaced(replaced(replaced(name, "bert.", ""), "Norm.weight", "Norm.gamma"), "Norm.bias",
                         "Norm.beta")] = tensor;
  }
  old.tensors["cls.seq_relationship.bias"] = Tensor::zeros({2});
  write_safetensors(folder / "model.safetensors", old);
  check();
}

BOOST_AUTO_TEST_CASE(a_folder_that_does_not_fit_says_why) {
  const TemporaryFolder folder;
  const auto error = [&] { return error_of([&] { const tasks::MaskedLanguageModel model(folder.path()); }); };
  for (const char* name : {"config.json", "model.safetensors", "vocab.txt"}) {
    std::filesystem::remove(filler.write(folder.path()) + "/" + name);
    BOOST_TEST(error() == folder / name + ": the file is missing");
  }
  filler.write(folder.path());
  const std::vector<std::array<std::string, 3>> changes{
      {R"("bert")", R"("t5")",
       R"(config.json: the architecture is "t5", and only these are supported: bert, )"},
      {R"("gelu")", R"("mish")", "the activation is"},
      {"{", R"({"position_embedding_type": "relative_key",)", "relative_key"},
      {"{", "", "config.json: it is damaged"},
      {R"(size": 16)", R"(size": "16")", "not an integer"},
      {R"(size": 16)", R"(size": 16000000)", "calls for [143, 16000000]"},
      {R"(heads": 2)", R"(heads": 3)", "3 heads"},
      {R"(layers": 2)", R"(layers": 1)", "more than the 1 layers"},
      {R"(layers": 2)", R"(layers": 9999999)", "fewer than the 9999999 layers"},
      {R"(layers": 2)", R"(layers": 3)", "the tensor encoder.layer.2."},
  };
  for (const auto& [old, replacement, cause] : changes) {
    folder.write("config.json", replaced(filler.config(), old, replacement));
    BOOST_TEST(contains(error(), cause), error());
  }
  filler.write(folder.path());
  folder.write("vocab.txt", read_file(folder / "vocab.txt") + "more\n");
  BOOST_TEST(contains(error(), "144 pieces"), error());

  TinyBert regressor = sorter;
  regressor.labels = {"score"};
  BOOST_TEST(tasks::read_model(regressor.write(folder / "r")).text("task") == "regressor");
}

BOOST_AUTO_TEST_CASE(export_gives_back_the_published_tensors) {
  for (const TinyBert& tiny : {filler, sorter, labeller, TinyBert{}}) {
    const TemporaryFolder folder;
    const Archive read = tasks::read_model(tiny.write(folder / "in"));
    write_archive(folder / "m.h5", read);
    tasks::export_model(folder / "m.h5", folder / "out");

    const Safetensors out = read_safetensors(folder / "out/model.safetensors");
    const Safetensors in = tiny.weights();
    BOOST_TEST(out.tensors.size() == in.tensors.size());
    for (const auto& [name, tensor] : in.tensors) BOOST_TEST(identical(out.tensors.at(name), tensor), name);
    BOOST_TEST(contains(read_file(folder / "out/config.json"), tiny.architecture));
    write_archive(folder / "again.h5", tasks::read_model(folder / "out"));
    BOOST_TEST((read_file(folder / "again.h5") == read_file(folder / "m.h5")));
  }
}

BOOST_AUTO_TEST_CASE(export_folds_the_temperature_into_the_head) {
  const TemporaryFolder folder;
  Archive model = tasks::read_model(sorter.write(folder / "in"));
  model.set("config/temperature", 2.0);
  write_archive(folder / "m.h5", model);
  tasks::export_model(folder / "m.h5", folder / "out");
  const BertReference exported{sorter, read_safetensors(folder / "out/model.safetensors")};
  BOOST_TEST(close(tensor_of({exported.classes(sentence)}) * 2,
                   tensor_of({BertReference{sorter}.classes(sentence)})));
}

BOOST_AUTO_TEST_CASE(any_other_model_is_exported_with_its_settings) {
  const TemporaryFolder folder;
  Parameters parameters;
  const nn::Linear layer(parameters.root() / "layers" / 0, 2, 3);
  save(folder / "m.h5", parameters, {{"labels", {"a", "\"b\""}}}, {{"width", 2}});
  tasks::export_model(folder / "m.h5", folder / "out");
  const Safetensors out = read_safetensors(folder / "out/model.safetensors");
  BOOST_TEST(out.tensors.size() == 2U);
  BOOST_TEST(identical(out.tensors.at("layers.0.weight"), layer.weight));
  const std::map<std::string, std::string> expected{
      {"task", "custom"}, {"config/width", "2"}, {"vocabulary/labels", R"(["a","\"b\""])"}};
  BOOST_TEST((out.metadata == expected));
  BOOST_TEST(contains(error_of([&] { tasks::export_model(folder / "m.h5", folder / "m.h5"); }),
                      "cannot be created"));
}

BOOST_AUTO_TEST_SUITE_END()

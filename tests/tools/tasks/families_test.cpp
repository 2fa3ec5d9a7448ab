#include <boost/test/unit_test.hpp>
#include <heed/heed.hpp>
#include <heed/tasks/classifier.hpp>
#include <heed/tasks/embedder.hpp>
#include <heed/tasks/masked_language_model.hpp>
#include <heed/tasks/model_files.hpp>
#include <heed/tasks/tagger.hpp>

#include "support/families.hpp"
#include "support/tensors.hpp"

BOOST_AUTO_TEST_SUITE(families)

using namespace heed;
using namespace heed::test;

BOOST_AUTO_TEST_CASE(each_family_answers_as_transformers_does) {
  const Families tiny;
  for (const std::string& family : tiny.names()) {
    BOOST_TEST_CONTEXT(family) {
      const Archive published = nn::read_bert(tiny.folder(family));
      Parameters parameters;
      const nn::Bert bert(parameters.root() / "bert", nn::bert_options(published));
      load(published, parameters, {.only = {"bert"}});
      const Ids ids = tiny.answers(family)["long_ids"].get<std::vector<Id>>();
      BOOST_TEST(close(gather(bert(ids, {ids.size()}), 0, {0, static_cast<Id>(ids.size() - 1)}),
                       reshape(tiny.tensor(family, "classifier", "long_ends"), {2, 8}), 1e-4));

      const Tensor chances = softmax(tiny.tensor(family, "classifier", "logits"));
      BOOST_TEST(std::abs(tasks::Classifier(tiny.folder(family)).classify(tiny.sentence).probability -
                          max(chances).item()) < 1e-4);
      BOOST_TEST(close(tasks::Embedder(tiny.folder(family)).embed(tiny.sentence),
                       tiny.tensor(family, "classifier", "mean"), 1e-4));

      const auto tags = tasks::Tagger(tiny.folder(family, "tagger"))
                            .explain(tiny.sentence, tasks::Input::pretokenized)
                            .predictions;
      const Tensor of_words =
          max(reshape(tiny.tensor(family, "tagger", "probabilities"), {std::ssize(tags), 3}), 1);
      for (Index i = 0; i < of_words.size(); ++i)
        BOOST_TEST(std::abs(tags[i].probability - of_words.at({i})) < 1e-4);

      const auto guesses =
          tasks::MaskedLanguageModel(tiny.folder(family, "masked-lm")).fill("a [MASK] cast", 3).masks.at(0);
      for (Index i = 0; i < 3; ++i)
        BOOST_TEST(std::abs(guesses[i].probability - tiny.tensor(family, "masked-lm", "best").at({i})) <
                   1e-4);
    }
  }
}

BOOST_AUTO_TEST_CASE(export_gives_back_each_familys_tensors_and_settings) {
  const Families tiny;
  for (const std::string& family : tiny.names()) {
    for (const char* head : {"classifier", "masked-lm"}) {
      const TemporaryFolder folder;
      const std::string original = tiny.folder(family, head);
      write_archive(folder / "m.h5", tasks::read_model(original));
      tasks::export_model(folder / "m.h5", folder / "out");
      const Safetensors theirs = read_safetensors(original + "/model.safetensors");
      for (const auto& [name, tensor] : read_safetensors(folder / "out/model.safetensors").tensors) {
        BOOST_TEST((theirs.tensors.contains(name) && identical(theirs.tensors.at(name), tensor)),
                   family << " " << name);
      }
      const auto config = nlohmann::json::parse(read_file(original + "/config.json"));
      const auto ours = nlohmann::json::parse(read_file(folder / "out/config.json"));
      for (const auto& setting : ours.items())
        BOOST_TEST(config.value(setting.key(), setting.value()) == setting.value(),
                   family << " " << setting.key());
      BOOST_TEST(close(tasks::Embedder(folder / "out").embed(tiny.sentence),
                       tasks::Embedder(original).embed(tiny.sentence)));
    }
  }
}

BOOST_AUTO_TEST_CASE(each_family_is_fine_tuned_into_a_checkpoint_that_stands_alone) {
  const Families tiny;
  const std::vector<datasets::TextExample> texts{{.text = "a fine film", .labels = {"good"}},
                                                 {.text = "so dull", .labels = {"bad"}}};
  const std::vector<datasets::TaggedSentence> sentences{{{"a", "dullish", "film"}, {"D", "A", "N"}}};
  for (const std::string& family : tiny.names()) {
    const TemporaryFolder folder;
    tasks::TrainOptions options{.out = folder / "m.h5",
                                .overwrite = true,
                                .from = tiny.folder(family, "masked-lm"),
                                .verbose = false,
                                .epochs = 100,
                                .learning_rate = 0.02F,
                                .dropout = 0};
    tasks::Classifier::train(texts, texts, options);
    BOOST_TEST(tasks::Classifier(options.out).evaluate(texts).accuracy == 1, family);
    options.frozen_layers = 1;
    tasks::Tagger::train(sentences, sentences, options);
    BOOST_TEST(tasks::Tagger(options.out).tag("a dullish film").tags == sentences[0].tags, family);
  }
}

BOOST_AUTO_TEST_CASE(a_sentence_encoder_pools_normalises_and_cuts_as_its_folder_declares) {
  const Families tiny;
  const TemporaryFolder folder;
  std::filesystem::copy(tiny.folder("mpnet"), folder.path());
  std::filesystem::create_directory(folder / "1_Pooling");
  const std::string modules =
      R"([{"path": "", "type": "s.Transformer"}, {"path": "1_Pooling", "type": "s.Pooling"})";
  folder.write("modules.json", modules + R"(, {"path": "2", "type": "s.Normalize"}])");
  folder.write("1_Pooling/config.json", R"({"pooling_mode_mean_tokens": true})");
  const Tensor mean = tiny.tensor("mpnet", "classifier", "mean");
  BOOST_TEST(close(tasks::Embedder(folder.path()).embed(tiny.sentence), mean / sqrt(sum(mean * mean)), 1e-4));

  const Archive published = nn::read_bert(folder.path());
  Parameters parameters;
  const nn::Bert bert(parameters.root() / "bert", nn::bert_options(published));
  load(published, parameters, {.only = {"bert"}});
  const auto tokenizer = datasets::PretrainedTokenizer::read(folder.path());
  const Tensor rows =
      bert(tokenizer.with_marks(std::span<const Id>(tokenizer.encode(tiny.sentence)).first(4)).ids, {6});
  folder.write("modules.json", modules + "]");
  folder.write("sentence_bert_config.json", R"({"max_seq_length": 6})");
  for (const auto& [mode, expected] :
       {std::pair("cls", slice(rows, 0, 0, 1)),
        {"max", max(rows, 0, KeepAxis::yes)},
        {"mean_sqrt_len_tokens", sum(rows, 0, KeepAxis::yes) / std::sqrt(6.0F)}}) {
    folder.write("1_Pooling/config.json", fmt::format(R"({{"pooling_mode": "{}"}})", mode));
    tasks::export_model(folder.path(), folder / mode);
    const tasks::Embeddings embeddings = tasks::Embedder(folder / mode).embed_all({&tiny.sentence, 1});
    BOOST_TEST((close(embeddings.vectors, expected) && embeddings.cut == 1), mode);
  }
  const Outcome outcome =
      run(fmt::format("'{}' embed '{}'", build_path("heed"), folder.path().string()), tiny.sentence + "\n\n");
  BOOST_TEST(contains(outcome.err, "texts cut to the length limit that the model declares: 1"));
  BOOST_TEST(std::ranges::count(outcome.out, '\n') == 2);
  BOOST_TEST(nlohmann::json::parse(outcome.out.substr(0, outcome.out.find('\n')))["embedding"].size() == 8U);

  folder.write("modules.json", modules + R"(, {"path": "2", "type": "s.Dense"}])");
  BOOST_TEST(contains(error_of([&] { const tasks::Embedder refused(folder.path()); }),
                      "modules.json lists a s.Dense"));
  BOOST_TEST(tasks::Classifier(folder.path()).labels().size() == 3U);
}

BOOST_AUTO_TEST_CASE(a_default_model_has_embeddings_but_a_translator_has_none) {
  for (const char* name : {"classifier", "tagger"}) {
    const tasks::Embedder embedder(source_path(fmt::format("tests/fixtures/format-1/{}.h5", name)));
    const std::vector<std::string> texts{"a fine film", "so dull"};
    const Tensor both = embedder.embed_all(texts).vectors;
    BOOST_TEST(close(reshape(slice(both, 0, 1, 2), {both.shape()[1]}), embedder.embed(texts[1])));
    BOOST_TEST(!close(embedder.embed(texts[0]), embedder.embed(texts[1])));
  }
  BOOST_TEST(contains(
      error_of([] { const tasks::Embedder refused(source_path("tests/fixtures/format-1/translator.h5")); }),
      "a translator, not"));
}

BOOST_AUTO_TEST_CASE(a_model_is_found_by_name_or_the_command_to_fetch_it_is_given) {
  const Families tiny;
  const TemporaryFolder folder;
  const auto predict = [&](const char* name) {
    return run(fmt::format("cd '{}' && env -u HF_HUB_CACHE HF_HOME=hf HEED_DATA=data '{}' predict {}",
                           folder.path().string(), build_path("heed"), name),
               "fine\n");
  };
  BOOST_TEST(contains(predict("lab/tiny").err, "tools/fetch-data --model lab/tiny"));
  const auto put = [&](const std::string& place, const char* head) {
    std::filesystem::create_directories(folder / place);
    std::filesystem::copy(tiny.folder("bert", head), folder / place);
  };
  put("hf/hub/models--lab--tiny/snapshots/abc", "classifier");
  std::filesystem::create_directory(folder / "hf/hub/models--lab--tiny/refs");
  folder.write("hf/hub/models--lab--tiny/refs/main", "abc");
  for (const char* name : {"lab/tiny", "tiny"}) BOOST_TEST(predict(name).out.starts_with("LABEL_"));
  put("data/models/lab/tiny", "tagger");
  for (const char* name : {"lab/tiny", "tiny"}) BOOST_TEST(predict(name).out.starts_with("fine/LABEL_"));
  put("data/models/other/tiny", "tagger");
  BOOST_TEST(contains(predict("tiny").err, "several models"));
}

BOOST_AUTO_TEST_CASE(a_folder_that_cannot_serve_says_what_it_is) {
  const Families tiny;
  const TemporaryFolder folder;
  const auto error = [&](const std::string& path) {
    return error_of([&] { const tasks::Tagger tagger(path); });
  };
  BOOST_TEST(contains(error(tiny.folder("bert", "regressor")), "a regressor, not a tagger"));
  std::filesystem::copy(tiny.folder("roberta", "tagger"), folder.path());
  auto config = nlohmann::json::parse(read_file(folder / "config.json"));
  config["architectures"][0] = "RobertaForQuestionAnswering";
  folder.write("config.json", config.dump());
  BOOST_TEST(contains(error(folder.path()), "its head is that of a RobertaForQuestionAnswering"));
  folder.write("model.safetensors.index.json", R"({"weight_map": {"a": "../elsewhere"}})");
  BOOST_TEST(contains(error(folder.path()), R"(index.json: "weight_map")"));
  std::filesystem::rename(folder / "model.safetensors.index.json", folder / "pytorch_model.bin");
  BOOST_TEST(contains(error(folder.path()), "save_pretrained('converted')"));
}

BOOST_AUTO_TEST_SUITE_END()

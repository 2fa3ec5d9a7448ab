// ModernBERT and the decoders under every head, and the settings on which Heed must agree with
// `transformers`.
#include <boost/test/unit_test.hpp>
#include <heed/heed.hpp>
#include <heed/tasks/classifier.hpp>
#include <heed/tasks/embedder.hpp>
#include <heed/tasks/masked_language_model.hpp>
#include <heed/tasks/model_files.hpp>
#include <heed/tasks/multi_label_classifier.hpp>
#include <heed/tasks/parser.hpp>
#include <heed/tasks/regressor.hpp>
#include <heed/tasks/tagger.hpp>

#include "support/families.hpp"
#include "support/published.hpp"
#include "support/shell.hpp"
#include "support/tensors.hpp"

BOOST_FIXTURE_TEST_SUITE(published, heed::test::Published)

using namespace heed;
using namespace heed::test;

/// The largest gap between the probabilities that a model gives and those on record, both in falling order.
double gap_to(const nlohmann::json& answers, const std::string& model, const std::string& sentence) {
  std::vector<double> expected = answers.front();
  std::ranges::sort(expected, std::greater());
  std::vector<tasks::Prediction> found;
  if (answers.contains("best")) {
    found = tasks::MaskedLanguageModel(model).fill("[MASK]" + sentence, 3).masks.at(0);
  } else if (answers.contains("second_word")) {
    found = {{"", tasks::Tagger(model).tag(sentence).probabilities.at(1)}};
  } else if (expected.size() == 1) {
    found = {{"", tasks::Regressor(model).predict(sentence)}};
  } else {
    found = tasks::Classifier(model).classify_all({&sentence, 1}, 3).at(0);
  }
  double gap = std::abs(found.at(0).probability - expected[0]);
  for (std::size_t i = 1; i < found.size(); ++i)
    gap = std::max(gap, std::abs(found[i].probability - expected[i]));
  return gap;
}

tasks::TrainOptions tuning(const std::string& from, const std::string& out, int epochs = 60) {
  return {.out = out,
          .overwrite = true,
          .from = from,
          .verbose = false,
          .epochs = epochs,
          .learning_rate = 0.02F,
          .dropout = 0,
          .precision = Precision::float32};
}

const std::vector<datasets::TextExample> two_texts{{.text = "a fine film", .labels = {"good"}, .value = 30},
                                                   {.text = "so dull", .labels = {"bad"}, .value = 10}};

BOOST_AUTO_TEST_CASE(each_model_answers_as_transformers_does_and_is_exported_whole) {
  for (const auto& entry : answers.items()) {
    BOOST_TEST_CONTEXT(entry.key()) {
      const std::string original = folder(entry.key());
      write_archive(work / "m.h5", tasks::read_model(original));
      BOOST_TEST(tasks::export_model(work / "m.h5", work / "out").empty());
      const auto ours = read_safetensors(work / "out/model.safetensors").tensors;
      for (const auto& [name, tensor] : read_safetensors(original + "/model.safetensors").tensors) {
        if (name != "cls.predictions.bias")  // of no use to an untied head
          BOOST_TEST((ours.contains(name) && identical(ours.at(name), tensor)), name);
      }
      BOOST_TEST(json_in(work / "out/config.json")["architectures"] ==
                 json_in(original + "/config.json")["architectures"]);
      if (entry.value().contains("greedy")) continue;
      BOOST_TEST(gap_to(entry.value(), original, sentence) < 2e-5);
      BOOST_TEST(gap_to(entry.value(), work / "out", sentence) < 2e-5);
    }
  }
}

BOOST_AUTO_TEST_CASE(each_new_family_learns_under_every_head_and_survives_int8_and_export) {
  const std::vector<datasets::TaggedSentence> sentences{{{"a", "dullish", "film"}, {"D", "A", "N"}}};
  const auto trees =
      datasets::read_treebank(
          work.write(
              "t.conllu",
              "1\tdogs\tdog\tNOUN\t_\t_\t2\tnsubj\t_\t_\n2\tbark\tbark\tVERB\t_\t_\t0\troot\t_\t_\n\n"))
          .examples;
  for (const char* name : {"modernbert-masked-lm", "gpt2-language-model", "llama-language-model"}) {
    BOOST_TEST_CONTEXT(name) {
      const tasks::TrainOptions options = tuning(folder(name), work / "m.h5", 30);
      const double sure =
          tasks::Classifier::train(two_texts, two_texts, options).classify("so dull").probability;
      BOOST_TEST(
          tasks::Classifier(tasks::quantize_model(read_archive(options.out))).evaluate(two_texts).accuracy ==
          1);
      const auto lacking = tasks::export_model(options.out, work / "out");
      BOOST_TEST((lacking.size() == 1 && contains(lacking[0], "unfamiliar")));
      BOOST_TEST(std::abs(tasks::Classifier(work / "out").classify("so dull").probability - sure) < 1e-4);
      BOOST_TEST(tasks::Embedder(options.out).embed("").size() > 0);

      BOOST_TEST(
          tasks::MultiLabelClassifier::train(two_texts, two_texts, options).evaluate(two_texts).accuracy ==
          1);
      const double value = tasks::Regressor::train(two_texts, two_texts, options).predict("so dull");
      BOOST_TEST(value < 15);
      const auto lost = tasks::export_model(options.out, work / "out");
      BOOST_TEST(
          (name[0] == 'm' ? lost.empty() : contains(lost.at(0), "score.bias to its logits; it is up to ")));
      BOOST_TEST(std::abs(tasks::Regressor(work / "out").predict("so dull") - value) < 1e-3);

      BOOST_TEST(tasks::Tagger::train(sentences, sentences, options).tag("a dullish film").tags ==
                 sentences[0].tags);
      tasks::export_model(options.out, work / "out");
      const std::vector<double> chances = tasks::Tagger(options.out).tag("zap zip, 好").probabilities;
      BOOST_TEST(std::abs(tasks::Tagger(work / "out").tag("zap zip, 好").probabilities.at(0) - chances[0]) <
                 1e-4);
      BOOST_TEST(tasks::Tagger(options.out).tag("zip zip, 好").probabilities[0] !=
                 chances[0]);  // it sees a word's end
      BOOST_TEST(tasks::Parser::train(trees, trees, tuning(folder(name), "", 30)).evaluate(trees)["las"] ==
                 1);
    }
  }
}

BOOST_AUTO_TEST_CASE(a_modernbert_reads_8192_tokens_and_its_local_layers_keep_to_their_window) {
  const Archive checkpoint = nn::read_bert(folder("modernbert-masked-lm"));
  Parameters parameters;
  const nn::Bert bert(parameters.root() / "bert", nn::bert_options(checkpoint));
  load(checkpoint, parameters, {.only = {"bert"}});
  BOOST_TEST(bert(std::vector<Id>(8192, 7), {8192}).shape()[0] == 8192);
  const auto weights = bert.encoder.weights(bert.embed(std::vector<Id>(9, 7), {9}), {9});
  for (int layer = 0; layer < 4; ++layer) {
    BOOST_TEST(weights[layer][0].at({0, 0, 3}) > 0);
    BOOST_TEST((weights[layer][0].at({0, 0, 4}) > 0) == (layer % 3 == 0));
  }
}

BOOST_AUTO_TEST_CASE(a_setting_that_is_not_honoured_is_refused_by_name) {
  const std::vector<std::array<const char*, 3>> cases{
      {"llama-tagger", R"({"rope_scaling": {"rope_type": "llama3"}})", "rope_scaling"},
      {"llama-tagger", R"({"rope_parameters": {"rope_type": "yarn"}})", "rope_type"},
      {"llama-tagger", R"({"head_dim": 8})", "head_dim"},
      {"llama-tagger", R"({"attention_bias": true})", "attention_bias"},
      {"llama-tagger", R"({"num_key_value_heads": 3})", "3 key heads"},
      {"gpt2-tagger", R"({"scale_attn_by_inverse_layer_idx": true})", "scale_attn_by_inverse_layer_idx"},
      {"gpt2-tagger", R"({"eos_token_id": "x"})", "eos_token_id"},
      {"modernbert-tagger", R"({"norm_bias": true})", "norm_bias"},
      {"modernbert-tagger", R"({"classifier_pooling": "max"})", "pooling"},
      {"modernbert-tagger", R"({"layer_types": ["sliding_attention", "", "", ""]})", "layer_types"},
      {"modernbert-reranker", R"({"sentence_transformers": {"activation_fn": "torch.nn.Tanh"}})", "Tanh"}};
  for (const auto& row : cases) {
    const std::string message =
        error_of([&] { nn::read_bert(edited(folder(row[0]), "config.json", row[1])); });
    BOOST_TEST(contains(message, row[2]), message);
  }
}

BOOST_AUTO_TEST_CASE(a_lone_output_keeps_its_sigmoid_or_its_lack_of_one) {
  const std::string reranker = folder("modernbert-reranker");
  const double share = answers["modernbert-reranker"]["probabilities"][0];
  for (const char* raw :
       {R"({"problem_type": "regression"})", R"({"sbert_ce_default_activation_function": "a.Identity"})"}) {
    const std::string copy = edited(reranker, "config.json", raw);
    BOOST_TEST(std::abs(tasks::Regressor(copy).predict(sentence) - std::log(share / (1 - share))) < 1e-4);
    tasks::export_model(copy, work / "out");
    BOOST_TEST(json_in(work / "out/config.json")["sbert_ce_default_activation_function"] ==
               "torch.nn.modules.linear.Identity");
  }
}

BOOST_AUTO_TEST_CASE(fine_tuning_keeps_a_published_head) {
  const std::string reranker = folder("modernbert-reranker");
  const double share = answers["modernbert-reranker"]["probabilities"][0];
  tasks::TrainOptions options = tuning(reranker, "", 1);
  options.learning_rate = 1e-9F;
  std::vector<datasets::TextExample> examples{{.text = "fine", .labels = {"1"}, .value = 1},
                                              {.text = "dull", .labels = {"0"}, .value = 0}};
  BOOST_TEST(std::abs(tasks::Regressor::train(examples, examples, options).predict(sentence) - share) < 1e-4);

  options.out = work / "m.h5";
  const Tensor published = nn::read_bert(reranker).tensor("parameters/head/weight");
  tasks::Classifier::train(examples, examples, options);
  const Tensor rows = read_archive(options.out).tensor("parameters/head/weight");
  BOOST_TEST(close(slice(rows, 0, 1, 2) - slice(rows, 0, 0, 1), published, 1e-4));

  examples[0].value = 500;  // no probability, so the head gets another scale
  tasks::Regressor::train(examples, examples, options);
  const Archive rescaled = read_archive(options.out);
  BOOST_TEST(close(normalize(rescaled.tensor("parameters/head/weight")), normalize(published), 1e-4));
  BOOST_TEST((!rescaled.contains("config/value_sigmoid") && rescaled.real("config/value_deviation") > 10));

  const Shell user;
  user.folder.write("t.csv", "label,text\n0,dull\n1,so so\n2,fine\n");
  user.output(fmt::format(
      "heed train classifier --from '{}' --train t.csv --dev t.csv --out m.h5 --learning-rate 1e-9",
      folder("llama-classifier")));
  BOOST_TEST(close(read_archive(user.folder / "m.h5").tensor("parameters/head/weight"),
                   nn::read_bert(folder("llama-classifier")).tensor("parameters/head/weight"), 1e-4));
}

BOOST_AUTO_TEST_CASE(a_published_tagger_reads_a_text_whole_and_finds_runs_of_bare_types) {
  const auto pieces = datasets::PretrainedTokenizer::read(Families::folder("xlm-roberta"));
  const std::string text = "好吃 the, zzz";
  const auto grouped = pieces.encode_and_group(text);
  BOOST_TEST(grouped.ids == pieces.encode(text));
  BOOST_TEST(grouped.words == (std::vector<std::string>{"好", "吃", "the", ",", "zzz"}));
  for (const Index row : grouped.first_pieces) BOOST_TEST(pieces[grouped.ids[row]] != "▁");

  Archive tagger = tasks::read_model(
      edited(folder("gpt2-tagger"), "config.json", R"({"id2label": {"0": "O", "1": "PER", "2": "LOC"}})"));
  tagger.set("parameters/head/bias", Tensor({3}, {0, 100, 0}));
  const auto entities =
      tasks::Tagger(tagger).tag("Ada Lovelace").entities.value_or(std::vector<tasks::Entity>());
  BOOST_TEST((entities.size() == 1 && entities[0].text == "Ada Lovelace" && entities[0].type == "PER"));
}

BOOST_AUTO_TEST_CASE(a_pair_has_segments_only_if_the_tokeniser_passes_them) {
  const auto last_segment = [](const std::string& path) {
    return datasets::PretrainedTokenizer::read(path)
        .with_marks(std::vector{9}, std::vector{9})
        .segments.back();
  };
  BOOST_TEST(last_segment(Families::folder("bert")) == 1);
  for (const char* settings :
       {R"({"model_input_names": ["input_ids"]})", R"({"tokenizer_class": "DistilBertTokenizer"})"}) {
    const std::string copy = edited(Families::folder("bert"), "tokenizer_config.json", settings);
    tasks::export_model(copy, work / "out");
    BOOST_TEST((last_segment(copy) == 0 && last_segment(work / "out") == 0));
  }
}

BOOST_AUTO_TEST_CASE(a_sentence_encoder_keeps_its_truncation_and_prompts_or_says_what_is_lost) {
  const std::string base = work / "base";
  std::filesystem::copy(folder("llama-language-model"), base);
  const std::string first = R"([{"path": "", "type": "s.Transformer"})";
  work.write("base/modules.json", first + "]");
  BOOST_TEST(contains(error_of([&] { const tasks::Embedder refused(base); }), "no Pooling"));
  const std::string both = first + R"(, {"path": "1_Pooling", "type": "s.Pooling"})";
  work.write("base/modules.json", both + "]");
  work.write("base/1_Pooling/config.json", R"({"pooling_mode": "lasttoken"})");
  work.write("base/config_sentence_transformers.json", R"({"truncate_dim": 3, "prompts": {"query": "q: "}})");
  const std::string copy = edited(
      base, "sentence_roberta_config.json",
      R"({"max_seq_length": 50, "tokenizer_args": {"model_max_length": 5, "truncation_side": "left"}})");

  const Archive checkpoint = nn::read_bert(base);
  Parameters parameters;
  const nn::CausalLm model(parameters.root(), nn::bert_options(checkpoint));
  load(checkpoint, parameters);
  const auto pieces = datasets::PretrainedTokenizer::read(base);
  const std::vector<Id> ids = pieces.encode(sentence);
  const Tensor last = slice(model.body(pieces.with_marks(std::span(ids).last(4)).ids, {5}), 0, 4, 5);
  BOOST_TEST(tasks::export_model(copy, work / "out").empty());
  for (const std::string& path : {copy, work / "out"})
    BOOST_TEST(close(tasks::Embedder(path).embed(sentence), slice(reshape(last, {16}), 0, 0, 3)));
  BOOST_TEST(json_in(work / "out/config_sentence_transformers.json")["prompts"]["query"] == "q: ");

  work.write("base/modules.json", both + R"(, {"path": "2", "type": "s.Dense"}])");
  BOOST_TEST(contains(tasks::export_model(base, work / "out").at(0), "s.Dense"));
}

BOOST_AUTO_TEST_CASE(an_export_keeps_the_window_and_suits_old_versions_of_transformers) {
  tasks::TrainOptions options = tuning(Families::folder("roberta", "masked-lm"), work / "m.h5", 2);
  options.max_length = 6;
  const double sure = tasks::Classifier::train(two_texts, two_texts, options).classify(sentence).probability;
  tasks::export_model(options.out, work / "out");
  BOOST_TEST(std::abs(tasks::Classifier(work / "out").classify(sentence).probability - sure) < 1e-4);
  const nlohmann::json settings = json_in(work / "out/tokenizer_config.json");
  BOOST_TEST((settings["model_max_length"] == 6 && settings["tokenizer_class"] == "PreTrainedTokenizerFast"));
  BOOST_TEST(json_in(work / "out/tokenizer.json")["model"]["merges"][0].is_string());
}

BOOST_AUTO_TEST_CASE(long_texts_get_a_linear_model_and_their_export_says_what_that_was_worth) {
  std::vector<datasets::TextExample> reviews;
  for (int i = 0; i < 80; ++i) {
    std::string text = fmt::format("{} {}", i, i % 2 == 0 ? "splendid" : "dreadful");
    for (int word = 0; word < 160; ++word) text += " the";
    reviews.push_back({.text = text, .labels = {i % 2 == 0 ? "good" : "bad"}});
  }
  const auto dev = std::span(reviews).last(40);
  tasks::TrainOptions options = tuning(folder("modernbert-masked-lm"), work / "m.h5", 1);
  options.learning_rate = 1e-9F;  // so the encoder knows nothing
  tasks::Classifier::train(std::span(reviews).first(40), dev, options);
  BOOST_TEST(tasks::Classifier(options.out).evaluate(dev).accuracy == 1);
  BOOST_TEST(contains(tasks::export_model(options.out, work / "out").at(0), "100.0% with it"));
}

BOOST_AUTO_TEST_CASE(the_export_of_an_entity_tagger_says_how_much_its_search_changed) {
  const auto sentences = datasets::read_tagged(source_path("datasets/samples/entities-dev.txt")).examples;
  tasks::Tagger::train(sentences, sentences, tuning(folder("modernbert-masked-lm"), work / "m.h5", 1));
  BOOST_TEST(contains(tasks::export_model(work / "m.h5", work / "out").at(0), "% of the dev set's tags"));
}

BOOST_AUTO_TEST_CASE(output_k_of_an_export_is_the_label_k) {
  std::vector<datasets::TextExample> texts(36);
  for (int i = 0; i < 36; ++i)
    texts[i] = {.text = fmt::format("text {}", i), .labels = {std::to_string(i % 12)}};
  tasks::Classifier::train(texts, texts, tuning(folder("modernbert-masked-lm"), work / "m.h5", 1));
  tasks::export_model(work / "m.h5", work / "out");
  const nlohmann::json numbers = json_in(work / "out/config.json")["label2id"];
  for (int i = 0; i < 12; ++i) BOOST_TEST(numbers.at(std::to_string(i)) == i);
}

BOOST_AUTO_TEST_CASE(unused_tensors_are_named) {
  const std::string copy = edited(folder("gpt2-tagger"), "config.json", "{}");
  Safetensors weights = read_safetensors(copy + "/model.safetensors");
  weights.tensors["crf.transitions"] = weights.tensors["transformer.h.0.attn.masked_bias"] =
      Tensor::zeros({3, 3});
  write_safetensors(copy + "/model.safetensors", weights);
  BOOST_TEST(contains(Shell().shell("echo a | heed predict " + copy).err, "author's: crf.transitions\n"));
}

BOOST_AUTO_TEST_CASE(the_hubs_cache_is_found_under_a_tilde_and_at_a_pinned_revision) {
  const Shell user;
  const auto put = [&](const std::string& revision) {
    const std::string place = user.folder / ("hf/hub/models--lab--tiny/snapshots/" + revision);
    std::filesystem::create_directories(place);
    std::filesystem::copy(folder("gpt2-classifier"), place);
  };
  const std::string predict =
      "echo a | env -u HF_HUB_CACHE -u HEED_DATA HOME=$PWD HF_HOME='~/hf' heed predict tiny";
  put("abc");
  const Outcome found = user.shell(predict);
  BOOST_TEST((found.out.starts_with("LABEL_") && contains(found.err, "models--lab--tiny")), found.err);
  put("def");
  user.refuses(predict, "several revisions");
}

BOOST_AUTO_TEST_CASE(a_pattern_that_backtracks_splits_a_long_word) {
  const std::string copy = edited(
      Families::folder("roberta"), "tokenizer.json",
      R"json({"pre_tokenizer": {"type": "Split", "pattern": {"Regex": "(a|b)+"}, "behavior": "Isolated"}})json");
  const auto pieces = datasets::PretrainedTokenizer::read(copy);
  const std::string word(20'000, 'b');
  BOOST_TEST((pieces.decode(pieces.encode(word)) == word));
}

BOOST_AUTO_TEST_SUITE_END()

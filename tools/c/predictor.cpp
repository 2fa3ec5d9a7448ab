#include "predictor.hpp"

#include <heed/tasks/classifier.hpp>
#include <heed/tasks/embedder.hpp>
#include <heed/tasks/model_files.hpp>
#include <heed/tasks/parser.hpp>
#include <heed/tasks/regressor.hpp>
#include <heed/tasks/tagger.hpp>

#include "../cli/output/predictions.hpp"

namespace heed::c {
namespace {

using cli::answer_as_json;
using cli::json_line;
using Texts = std::vector<std::string>;

/// Texts as the command reads them, without the blanks around them.
struct Batch {
  Texts texts;
  Texts pairs;
  std::vector<std::size_t> indents;

  Batch(Texts first, Texts second) : texts(std::move(first)), pairs(std::move(second)) {
    for (std::string& text : texts) indents.push_back(trim(text));
    for (std::string& pair : pairs) trim(pair);
  }

  static std::size_t trim(std::string& text) {
    const char* const blanks = " \t\n\v\f\r";
    text.erase(text.find_last_not_of(blanks) + 1);
    const bool has_mark = text.starts_with("\uFEFF");  // of byte order
    if (has_mark) text.erase(0, 3);
    const std::size_t indent = std::min(text.find_first_not_of(blanks), text.size());
    text.erase(0, indent);
    return indent + (has_mark ? 1 : 0);
  }

  /// `answer(i)` is the JSON for text i.
  std::string lines(const auto& answer) const {
    std::string all;
    for (std::size_t i = 0; i < texts.size(); ++i) all += json_line(answer(i));
    return all;
  }
};

using Answer = std::function<std::string(const Batch&)>;

/// For the tasks that take pairs; else nothing.
Answer answer_for_whole_texts(const Archive& checkpoint, const std::string& task) {
  if (task == "classifier") {
    return [model = tasks::Classifier(checkpoint)](const Batch& batch) {
      const auto all = model.classify_pairs(batch.texts, batch.pairs);
      return batch.lines([&](std::size_t i) {
        return answer_as_json(batch.texts[i].empty() ? std::vector<tasks::Prediction>() : all[i], false);
      });
    };
  }
  if (task == "multi-label") {
    return [model = tasks::MultiLabelClassifier(checkpoint)](const Batch& batch) {
      const auto all = model.classify_all(batch.texts, batch.pairs);
      return batch.lines([&](std::size_t i) {
        return answer_as_json(batch.texts[i].empty() ? tasks::Labelling() : all[i], model.labels());
      });
    };
  }
  if (task != "regressor") return {};
  return
      [model = tasks::Regressor(checkpoint), digits = cli::digits_of_values(checkpoint)](const Batch& batch) {
        const auto all = model.predict_all(batch.texts, batch.pairs);
        return batch.lines([&](std::size_t i) {
          return answer_as_json(batch.texts[i].empty() ? std::nullopt : std::optional(all[i]), digits);
        });
      };
}

Answer answer_for_single_texts(const Archive& checkpoint, const std::string& task, const std::string& path) {
  if (task == "encoder") {
    return [model = tasks::Embedder(path)](const Batch& batch) {
      return cli::embedding_lines(model.embed_all(batch.texts).vectors, batch.texts);
    };
  }
  if (task == "parser") {
    return [model = tasks::Parser(checkpoint)](const Batch& batch) {
      return batch.lines(
          [all = model.parse_all(batch.texts)](std::size_t i) { return answer_as_json(all[i]); });
    };
  }
  if (task == "translator") {
    return [model = tasks::Translator(checkpoint)](const Batch& batch) {
      return batch.lines(
          [all = model.translate_all(batch.texts)](std::size_t i) { return answer_as_json(all[i]); });
    };
  }
  if (task == "masked-lm") {
    return [model = tasks::MaskedLanguageModel(checkpoint)](const Batch& batch) {
      return batch.lines([&](std::size_t i) { return answer_as_json(model.fill(batch.texts[i])); });
    };
  }
  return [model = tasks::Tagger(checkpoint)](const Batch& batch) {  // which refuses any other task by name
    return batch.lines([&, all = model.tag_all(batch.texts)](std::size_t i) {
      return answer_as_json(all[i], batch.indents[i]);
    });
  };
}

}  // namespace

Predictor load_predictor(const std::string& path) {
  const Archive checkpoint = tasks::read_model(path);
  const std::string& task = checkpoint.text("task");
  const bool needs_pairs = checkpoint.contains("config/pairs") && checkpoint.integer("config/pairs") != 0;
  Answer answer = answer_for_whole_texts(checkpoint, task);
  const bool takes_pairs = answer != nullptr;
  if (!takes_pairs) answer = answer_for_single_texts(checkpoint, task, path);
  return [=](Texts texts, Texts pairs) {
    if (texts.empty()) return std::string();
    if (needs_pairs && pairs.empty())
      throw Error("{}: the model reads pairs of texts, and pairs is null", path);
    if (!takes_pairs && !pairs.empty())
      throw Error("{}: the model reads single texts, so pairs must be null", path);
    return answer(Batch(std::move(texts), std::move(pairs)));
  };
}

}  // namespace heed::c

#include <heed/datasets/spans.hpp>
#include <heed/tasks/tagger.hpp>

#include "answers.hpp"
#include "supervised.hpp"

namespace heed::cli {
namespace {

struct TaggerKind {
  using Model = tasks::Tagger;
  static constexpr auto train = Model::train;

  struct Data {
    datasets::PackedSentences examples;
    datasets::ReadSummary summary;
  };

  static auto read(const DataFiles& files, const datasets::ReadOptions& options, const Names& labels) {
    datasets::PackedSentences sentences;
    const auto keep = [&](const datasets::TaggedSentence& sentence) { sentences.push_back(sentence); };
    datasets::TaggedFile file =
        datasets::for_each_tagged(files.file, options, keep, options.exact_labels ? Names() : labels);
    sentences.respell_tags(file.respellings);
    return Data{std::move(sentences), std::move(file.summary)};
  }

  static auto evaluate(const Request& request, const Model& model,
                       const datasets::PackedSentences& sentences) {
    return request.raw ? model.evaluate_raw(sentences) : model.evaluate(sentences);
  }
};

std::string tagging_as_json(const Names& tokens, const Names& tags) {
  return fmt::format("{{\"tokens\":{},\"tags\":{}}}\n", json_text(tokens), json_text(tags));
}

/// Keeps the words of records that come with them, and splits the others.
std::vector<tasks::Tagging> tag_records(const tasks::Tagger& tagger, const Records& records,
                                        const Request& request) {
  Names texts;
  std::vector<datasets::TaggedSentence> sentences;
  for (const datasets::detail::SourceRecord& record : records) {
    if (record.tokens.empty()) texts.push_back(record.text);
    if (!record.tokens.empty()) sentences.push_back({.tokens = record.tokens, .text = record.text});
  }
  std::vector<tasks::Tagging> of_texts = tagger.tag_all(texts, request.input(), request.top.value_or(0));
  std::vector<tasks::Tagging> of_words = tagger.tag_sentences(sentences, request.top.value_or(0));
  std::vector<tasks::Tagging> all;
  all.reserve(records.size());
  auto text = of_texts.begin();
  auto words = of_words.begin();
  for (const datasets::detail::SourceRecord& record : records)
    all.push_back(std::move(record.tokens.empty() ? *text++ : *words++));
  return all;
}

/// A word's tag; or with --top, like "NOUN:0.9100|VERB:0.0700".
Names tags_as_text(const tasks::Tagging& tagging) {
  if (tagging.top.empty()) return tagging.tags;
  Names all;
  for (const auto& predictions : tagging.top) {
    Names tags;
    for (const auto& [tag, probability] : predictions)
      tags.push_back(fmt::format("{}:{:.4f}", tag, probability));
    all.push_back(joined(tags, "|"));
  }
  return all;
}

std::string with_tagging(const Answers& answers, const datasets::detail::SourceRecord& record,
                         const tasks::Tagging& tagging) {
  if (answers.reader().format() == datasets::Format::jsonl) {
    std::vector<datasets::detail::Field> fields;
    for (const Json answer = answer_as_json(tagging, record.indent); const auto& member : answer.items()) {
      if (member.key() != "tokens" || record.tokens.empty())
        fields.push_back({"predicted_" + member.key(), json_text(member.value()), true});
    }
    return answers.with_fields(record, fields);
  }
  Names tags = tags_as_text(tagging);
  if (answers.reader().takes_tags()) return answers.reader().with_tags(record, tags);
  for (std::size_t i = 0; i < tags.size(); ++i) tags[i] = tagging.tokens[i] + '/' + tags[i];
  return answers.with_fields(record, {{"predicted_tags", joined(tags, " ")}});
}

/// A column of CoNLL-U by its number, from how --tag-column gives it.
std::string conllu_column(std::string given) {
  std::ranges::transform(given, given.begin(), [](unsigned char letter) { return std::tolower(letter); });
  if (given == "xpos") return "5";
  return given.empty() || given == "upos" ? "4" : given;
}

/// The column of CoNLL-U whose tags a model learned; empty if there is no telling.
std::string learned_column(const Archive& checkpoint) {
  if (checkpoint.contains("config/tag_column") && checkpoint.contains("config/data_format") &&
      checkpoint.text("config/data_format") == "conllu")
    return conllu_column(checkpoint.text("config/tag_column"));
  return std::ranges::count(labels_in(checkpoint), "NOUN") > 0 ? conllu_column("upos") : "";
}

void predict_tags(const Request& request, Archive checkpoint) {
  const std::string learned = learned_column(checkpoint);
  const tasks::Tagger tagger(std::exchange(checkpoint, {}));
  Answers answers(request, /*keep_words=*/true);
  const std::string wanted = conllu_column(request.reading.options().tag_column);
  const bool writes_conllu = answers.reader().format() == datasets::Format::conllu && !request.json;
  if (writes_conllu && learned.empty() && wanted == conllu_column("upos") &&
      datasets::is_bio(tagger.labels())) {
    throw Error(
        "{}: its tags mark spans, and would replace CoNLL-U's UPOS; add --json, or name a column with "
        "--tag-column",
        request.model);
  }
  if (writes_conllu && !learned.empty() && learned != wanted) {
    throw Error("{}: its tags are those of CoNLL-U's column {}, not {}; train a model with that --tag-column",
                request.model, learned, wanted);
  }
  if (writes_conllu && request.top) throw UsageError("CoNLL-U has room for one tag; for --top, add --json");
  answers.stream({"predicted_tags"}, [&](const Records& records) {
    std::string lines;
    for (auto record = records.begin();
         const tasks::Tagging& tagging : tag_records(tagger, records, request)) {
      lines += request.json ? json_line(answer_as_json(tagging, record->indent))
                            : with_tagging(answers, *record, tagging);
      ++record;
    }
    return lines;
  });
}

std::string explain_tags(const Request& request, Archive checkpoint) {
  const tasks::Tagger tagger(std::exchange(checkpoint, {}));
  return attention_page(request.model, tagger.explain(request.text, request.input()));
}

FileAudit audit_sentences(const Request& request) {
  return audit_of_file(
      datasets::read_tagged(request.data.file, request.reading.options()),
      [&](const auto& sentences) { return tasks::audit(sentences, request.folds, request.training); });
}

void print_sentences(const Request& request) {
  const auto data = datasets::read_tagged(request.data.file, request.reading.options());
  announce(data.summary);
  for (const auto& sentence : data.examples) print(tagging_as_json(sentence.tokens, sentence.tags));
}

}  // namespace

Task tagger_task() {
  return {.train = train_on_examples<TaggerKind>,
          .eval = eval_on_examples<TaggerKind>,
          .predict = predict_tags,
          .attention = explain_tags,
          .data = print_sentences,
          .audit = audit_sentences};
}

}  // namespace heed::cli

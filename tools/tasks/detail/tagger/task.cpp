#include <filesystem>
#include <heed/tasks/detail/files/answers.hpp>
#include <heed/tasks/detail/files/file_audit.hpp>
#include <heed/tasks/detail/files/supervised_task.hpp>
#include <heed/tasks/detail/tagger/model.hpp>
#include <heed/tasks/tagger.hpp>

namespace heed::tasks::detail {
namespace {

/// `indent` characters stood before the text in the input.
Json tagging_as_json(const Tagging& tagging, std::size_t indent) {
  Json probabilities = Json::array();
  for (const double probability : tagging.probabilities)
    probabilities.push_back(std::round(probability * 1e6) / 1e6);
  Json answer{
      {"tokens", tagging.tokens}, {"tags", tagging.tags}, {"probabilities", std::move(probabilities)}};
  for (const auto& of_token : tagging.top) answer["top"].push_back(as_json("tag", of_token));
  if (!tagging.entities) return answer;
  Json& entities = answer["entities"] = Json::array();
  for (const auto& [text, begin, end, type, probability] : *tagging.entities) {
    entities.push_back({{"start", begin + indent},
                        {"end", end + indent},
                        {"text", text},
                        {"type", type},
                        {"probability", in_digits(probability, 7)}});
  }
  return answer;
}

/// Keeps the words of records that come with them, and splits the others.
std::vector<Tagging> tag_records(const Tagger& tagger, const Records& records, const Request& request) {
  Names texts;
  std::vector<datasets::TaggedSentence> sentences;
  for (const Record& record : records) {
    if (record.tokens.empty()) texts.push_back(record.text);
    if (!record.tokens.empty()) sentences.push_back({.tokens = record.tokens, .text = record.text});
  }
  std::vector<Tagging> of_texts = tagger.tag_all(texts, request.training.input, top_of(request).value_or(0));
  std::vector<Tagging> of_words = tagger.tag_sentences(sentences, top_of(request).value_or(0));
  std::vector<Tagging> all;
  all.reserve(records.size());
  auto text = of_texts.begin();
  auto words = of_words.begin();
  for (const Record& record : records) all.push_back(std::move(record.tokens.empty() ? *text++ : *words++));
  return all;
}

/// A word's tag; or with --top, like "NOUN:0.9100|VERB:0.0700".
Names tags_as_text(const Tagging& tagging) {
  if (tagging.top.empty()) return tagging.tags;
  Names all;
  for (const auto& predictions : tagging.top) {
    Names tags;
    for (const auto& [tag, probability] : predictions)
      tags.push_back(fmt::format("{}:{:.4f}", tag, probability));
    all.push_back(join(tags, "|"));
  }
  return all;
}

std::string with_tagging(const Answers& answers, const Record& record, const Tagging& tagging) {
  if (answers.reader().format() == datasets::Format::jsonl) {
    std::vector<Field> fields;
    for (const Json answer = tagging_as_json(tagging, record.indent); const auto& member : answer.items()) {
      if (member.key() != "tokens" || record.tokens.empty())
        fields.push_back({"predicted_" + member.key(), printable_json(member.value()), true});
    }
    return answers.with_fields(record, fields);
  }
  Names tags = tags_as_text(tagging);
  if (answers.reader().takes_tags()) return answers.reader().with_tags(record, tags);
  for (std::size_t i = 0; i < tags.size(); ++i) tags[i] = tagging.tokens[i] + '/' + tags[i];
  return answers.with_fields(record, {{"predicted_tags", join(tags, " ")}});
}

/// A column of CoNLL-U by its number, from how --tag-column gives it.
std::string conllu_column(std::string_view typed) {
  const std::string given = to_lower_case(typed);
  if (given == "xpos") return "5";
  return given.empty() || given == "upos" ? "4" : given;
}

/// The column of CoNLL-U whose tags a model learned; empty if there is no telling.
std::string learned_column(const Archive& checkpoint) {
  if (const auto memory = restored<ReadingMemory>(checkpoint); memory.format == "conllu")
    return conllu_column(memory.tag_column);
  // From a file of another format, UPOS tags are known by their commonest one.
  return std::ranges::count(list_in(checkpoint, "labels"), "NOUN") > 0 ? conllu_column("upos") : "";
}

/// `automatic` if it cannot be told beforehand, as of a pipe.
datasets::Format format_of_tagged_file(const Request& request) {
  datasets::ReadOptions options = request.reading;
  std::error_code missing;
  if (options.format != datasets::Format::automatic ||
      !std::filesystem::is_regular_file(request.data.file, missing)) {
    return options.format;
  }
  options.skip_invalid = true;
  try {
    return datasets::read_tagged(request.data.file, options).summary.format;
  } catch (const Error&) {
    return datasets::Format::automatic;  // it may need the model's column; if not, the real reading says why
  }
}

/// Takes the column that the model learned from, if the file has the format that its training file had.
void follow_tag_column(Request& request, const Archive& checkpoint,
                       const std::function<datasets::Format()>& format) {
  using enum datasets::Format;
  const auto memory = restored<ReadingMemory>(checkpoint);
  if (!request.reading.tag_column.empty() || memory.tag_column.empty() || memory.format.empty()) return;
  const datasets::Format found = format();
  if (found == automatic || datasets::detail::format_name(found) == memory.format ||
      ((found == csv || found == tsv) && memory.format == "conll"))
    request.reading.tag_column = memory.tag_column;
}

struct TaggedData {
  datasets::PackedSentences examples;
  datasets::ReadSummary summary;
};

class TaggerTask final : public SupervisedTask<Tagger, TaggedData> {
 public:
  TaggerTask() {
    name = tagger_name;
    example = "--train train.conllu --from models/bert-base-cased --out tagger.h5";
    flags = backbone_flags() +
            shared_flags(
                "--teacher --unlabelled --folds --class-weights --exact-labels --tag-column --tag-names") +
            std::vector{top_flag(), raw_flag()};
  }

  void read(const Request& request) const override {
    for (const auto sentences = announced(request); const auto& sentence : sentences.unpacked())
      write(request, json_line({{"tokens", sentence.tokens}, {"tags", sentence.tags}}));
  }

  Report evaluate(Archive checkpoint, Request request) const override {
    read_as_in_training(request.reading, checkpoint);
    follow_tag_column(request, checkpoint, [&] { return format_of_tagged_file(request); });
    return SupervisedTask::evaluate(std::move(checkpoint), std::move(request));
  }

  void predict(Archive checkpoint, Request request) const override {
    read_as_in_training(request.reading, checkpoint);
    // Only CoNLL-U has a column of tags for the answer to replace.
    follow_tag_column(request, checkpoint, [] { return datasets::Format::conllu; });
    const std::string path = checkpoint.source();
    const std::string learned = learned_column(checkpoint);
    const Tagger tagger(std::exchange(checkpoint, {}));
    Answers answers(request, /*keep_words=*/true);
    const std::string wanted = conllu_column(request.reading.tag_column);
    const bool writes_conllu = answers.reader().format() == datasets::Format::conllu && !request.json;
    if (writes_conllu && learned.empty() && wanted == conllu_column("upos") &&
        datasets::detail::is_bio(tagger.labels())) {
      throw Error(
          "{}: its tags mark spans, and would replace CoNLL-U's UPOS; add --json, or name a column with "
          "--tag-column",
          path);
    }
    if (writes_conllu && !learned.empty() && learned != wanted) {
      throw Error(
          "{}: its tags are those of CoNLL-U's column {}, not {}; train a model with that --tag-column", path,
          learned, wanted);
    }
    if (writes_conllu && top_of(request))
      throw UsageError("CoNLL-U has room for one tag; for --top, add --json");
    answers.stream({"predicted_tags"}, [&](const Records& records) {
      std::string lines;
      for (auto record = records.begin(); const Tagging& tagging : tag_records(tagger, records, request)) {
        lines += request.json ? json_line(tagging_as_json(tagging, record->indent))
                              : with_tagging(answers, *record, tagging);
        ++record;
      }
      return lines;
    });
  }

  void audit(const Request& request) const override {
    audit_file(request, datasets::read_tagged(request.data.file, request.reading));
  }

 private:
  TaggedData read_files(const Request::Files& files, const datasets::ReadOptions& options,
                        const Names& labels) const override {
    datasets::PackedSentences sentences;
    const auto keep = [&](const datasets::TaggedSentence& sentence) { sentences.push_back(sentence); };
    datasets::TaggedFile file =
        datasets::for_each_tagged(files.file, options, keep, options.exact_labels ? Names() : labels);
    sentences.respell_tags(file.respellings);
    return {std::move(sentences), std::move(file.summary)};
  }

  Report score(const Tagger& model, const Examples& sentences, const Request& request) const override {
    return is_on(request, "--raw") ? model.evaluate_raw(sentences) : model.evaluate(sentences);
  }

  Predictor predictor(const Archive& checkpoint, const Request& request) const override {
    return predictor_of(checkpoint, false, [request, model = Tagger(checkpoint)](const Records& records) {
      std::string lines;
      for (auto record = records.begin(); const Tagging& tagging : tag_records(model, records, request))
        lines += json_line(tagging_as_json(tagging, (record++)->indent));
      return lines;
    });
  }
};

}  // namespace

const BuiltInTask& tagger_task() {
  static const TaggerTask task;
  return task;
}

}  // namespace heed::tasks::detail

#include <unistd.h>
#include <heed/tasks/detail/files/answers.hpp>
#include <heed/tasks/detail/files/supervised_task.hpp>
#include <heed/tasks/detail/parser/model.hpp>
#include <heed/tasks/parser.hpp>

namespace heed::tasks::detail {
namespace {

using ParsedText = std::vector<datasets::ParsedSentence>;
using Treebank = datasets::Dataset<datasets::ParsedSentence>;

Json sentence_as_json(const datasets::ParsedSentence& sentence) {
  Json words = Json::array();
  for (const datasets::ParsedWord& word : sentence.words) {
    Json columns{{"id", words.size() + 1}, {"form", word.form}};
    const auto add = [&](const char* name, const std::string& cell) {
      if (cell != "_") columns[name] = cell;
    };
    add("lemma", word.lemma);
    add("upos", word.upos);
    add("xpos", word.xpos);
    add("features", word.features);
    if (word.head >= 0) columns["head"] = word.head;
    add("relation", word.relation);
    add("misc", word.misc);
    words.push_back(std::move(columns));
  }
  Json tokens = Json::array();
  for (const auto& token : sentence.multiword_tokens)
    tokens.push_back({{"first", token.begin + 1}, {"last", token.end}, {"form", token.form}});
  return {{"text", sentence.text()}, {"words", std::move(words)}, {"multiword_tokens", std::move(tokens)}};
}

Json text_as_json(const ParsedText& sentences) {
  Json all = Json::array();
  for (const auto& sentence : sentences) all.push_back(sentence_as_json(sentence));
  return {{"sentences", std::move(all)}};
}

/// Gathers the lines of plain text into paragraphs. A long one is parsed a piece at a time.
class ParagraphStream {
 public:
  ParagraphStream(const Parser& parser, bool ends_at_each_line)
      : parser_(parser), ends_at_each_line_(ends_at_each_line) {}

  /// The paragraphs and pieces that are complete by now.
  std::vector<ParsedText> add(const Records& lines) {
    for (const Record& line : lines) {
      for (std::string_view rest = line.text; !rest.empty();) {
        std::string_view part = start_of(rest, piece_bytes);
        if (const std::size_t space = part.rfind(' ');
            part.size() < rest.size() && space != std::string_view::npos)
          part = part.substr(0, space + 1);
        if (open_.size() >= piece_bytes) parse_piece();
        open_ += part;
        rest.remove_prefix(std::max<std::size_t>(part.size(), 1));
      }
      open_ += '\n';
      if (line.text.empty() || ends_at_each_line_) close();
    }
    parse_closed();
    return std::exchange(done_, {});
  }

 private:
  static constexpr std::size_t piece_bytes = 64U << 10U;

  void close() {
    if (open_ != "\n") closed_.push_back(open_);
    open_.clear();
  }

  void parse_closed() {
    for (ParsedText& sentences : parser_.parse_all(std::exchange(closed_, {}))) {
      if (std::exchange(goes_on_, false) && !sentences.empty()) sentences.front().comments.clear();
      done_.push_back(std::move(sentences));
    }
  }

  /// The last sentence may go on, and so is read again with the next piece.
  void parse_piece() {
    const std::string ending = open_.substr(open_.find_last_not_of(" \n") + 1);
    close();
    parse_closed();
    if (done_.empty() || done_.back().empty()) return;
    goes_on_ = true;
    const std::string last = done_.back().back().text();
    if (done_.back().size() == 1 || last.size() > piece_bytes / 2) return;
    open_ = last + ending;
    done_.back().pop_back();
  }

  const Parser& parser_;
  bool ends_at_each_line_;
  std::string open_;
  Names closed_;
  bool goes_on_ = false;  // the next text is no new paragraph
  std::vector<ParsedText> done_;
};

/// The sentences of each record. One that comes with its words keeps them.
std::vector<ParsedText> parse_records(const Parser& parser, const Records& records, Input input,
                                      bool is_conllu) {
  Names texts;
  ParsedText given;
  for (const Record& record : records) {
    texts.push_back(record.tokens.empty() ? record.text : "");
    if (record.tokens.empty()) continue;
    datasets::ParsedSentence& sentence =
        given.emplace_back(is_conllu ? datasets::detail::sentence_of(record) : datasets::ParsedSentence());
    for (std::size_t i = 0; !is_conllu && i < record.tokens.size(); ++i)
      sentence.words.push_back({record.tokens[i]});
  }
  std::vector<ParsedText> all = parser.parse_all(texts, input);
  given = parser.parse_words(std::move(given));
  for (std::size_t i = 0, next = 0; i < records.size(); ++i) {
    if (!records[i].tokens.empty()) all[i].push_back(std::move(given[next++]));
  }
  return all;
}

class ParserTask final : public SupervisedTask<Parser, Treebank> {
 public:
  ParserTask() {
    name = parser_name;
    example = "--train train.conllu --dev dev.conllu --out parser.h5";
    flags = backbone_flags() + std::vector{raw_flag()};
  }

  void read(const Request& request) const override {
    for (const auto& sentence : announced(request)) write(request, json_line(sentence_as_json(sentence)));
  }

  void predict(Archive checkpoint, Request request) const override {
    read_as_in_training(request.reading, checkpoint);
    const Parser parser(std::exchange(checkpoint, {}));
    Answers answers(request, /*keep_words=*/true);
    const datasets::Format format = answers.reader().format();
    const bool is_running_text = format == datasets::Format::text && request.training.input == Input::raw;
    ParagraphStream paragraphs(parser, request.data.file == "-" && isatty(STDIN_FILENO) != 0);
    const bool may_be_conllu =
        format == datasets::Format::text && request.reading.format == datasets::Format::automatic;
    std::size_t blank_rows = 0;
    std::size_t sentences = 0;
    const auto written = [&](const std::vector<ParsedText>& texts) {
      if (request.json) return json_lines(texts, text_as_json);
      std::string lines;
      for (const ParsedText& text : texts) {
        for (const auto& sentence : text) lines += datasets::to_conllu(sentence, std::to_string(++sentences));
      }
      return lines;
    };
    answers.stream({}, [&](const Records& records) {
      for (const Record& record : records) {
        if (may_be_conllu && record.text.starts_with("1\t") && std::ranges::count(record.text, '\t') == 9)
          throw UsageError("line {} looks like CoNLL-U; add --format conllu, or else --format text",
                           record.line);
        if (!answers.is_plain() && record.text.empty() && record.tokens.empty()) ++blank_rows;
      }
      if (is_running_text) return written(paragraphs.add(records));
      std::vector<ParsedText> texts =
          parse_records(parser, records, request.training.input, format == datasets::Format::conllu);
      for (std::size_t i = 0; i < texts.size() && !answers.is_plain(); ++i) {
        if (!texts[i].empty())
          texts[i].front().comments.insert(texts[i].front().comments.begin(),
                                           fmt::format("# newdoc id = line-{}", records[i].line));
      }
      return written(texts);
    });
    if (is_running_text) answers.write(written(paragraphs.add({Record()})));
    if (blank_rows > 0)
      warn(request, fmt::format("rows without a text, which give no sentence: {}", blank_rows));
  }

 private:
  Treebank read_files(const Request::Files& files, const datasets::ReadOptions& options,
                      const Names& /*labels*/) const override {
    return datasets::read_treebank(files.file, options);
  }

  Report score(const Parser& model, const Examples& sentences, const Request& request) const override {
    return is_on(request, "--raw") ? model.evaluate_raw(sentences) : model.evaluate(sentences);
  }

  Predictor predictor(const Archive& checkpoint, const Request& request) const override {
    return predictor_of(checkpoint, false,
                        [input = request.training.input, model = Parser(checkpoint)](const Records& records) {
                          return json_lines(model.parse_all(texts_of(records), input), text_as_json);
                        });
  }
};

}  // namespace

const BuiltInTask& parser_task() {
  static const ParserTask task;
  return task;
}

}  // namespace heed::tasks::detail

#include <unistd.h>

#include <heed/tasks/parser.hpp>

#include "../output/reasons.hpp"
#include "answers.hpp"
#include "supervised.hpp"

namespace heed::cli {
namespace {

using Sentences = tasks::Parser::Sentences;

struct ParserKind {
  using Model = tasks::Parser;
  static constexpr auto train = Model::train;

  static auto read(const DataFiles& files, const datasets::ReadOptions& options, const Names& /*labels*/) {
    return datasets::read_treebank(files.file, options);
  }

  static auto evaluate(const Request& request, const Model& model, const Sentences& sentences) {
    return request.raw ? model.evaluate_raw(sentences) : model.evaluate(sentences);
  }
};

/// Gathers the lines of plain text into paragraphs. A long one is parsed a piece at a time.
class ParagraphStream {
 public:
  ParagraphStream(const tasks::Parser& parser, bool ends_at_each_line)
      : parser_(parser), ends_at_each_line_(ends_at_each_line) {}

  /// The paragraphs and pieces that are complete by now.
  std::vector<Sentences> add(const Records& lines) {
    for (const datasets::detail::SourceRecord& line : lines) {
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
    for (Sentences& sentences : parser_.parse_all(std::exchange(closed_, {}))) {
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

  const tasks::Parser& parser_;
  bool ends_at_each_line_;
  std::string open_;
  Names closed_;
  bool goes_on_ = false;  // the next text is no new paragraph
  std::vector<Sentences> done_;
};

/// The sentences of each record. One that comes with its words keeps them.
std::vector<Sentences> parse_records(const tasks::Parser& parser, const Records& records, tasks::Input input,
                                     bool is_conllu) {
  Names texts;
  Sentences given;
  for (const datasets::detail::SourceRecord& record : records) {
    texts.push_back(record.tokens.empty() ? record.text : "");
    if (record.tokens.empty()) continue;
    datasets::ParsedSentence& sentence =
        given.emplace_back(is_conllu ? datasets::detail::sentence_of(record) : datasets::ParsedSentence());
    for (std::size_t i = 0; !is_conllu && i < record.tokens.size(); ++i)
      sentence.words.push_back({record.tokens[i]});
  }
  std::vector<Sentences> all = parser.parse_all(texts, input);
  given = parser.parse_words(std::move(given));
  for (std::size_t i = 0, next = 0; i < records.size(); ++i) {
    if (!records[i].tokens.empty()) all[i].push_back(std::move(given[next++]));
  }
  return all;
}

void predict_trees(const Request& request, Archive checkpoint) {
  const tasks::Parser parser(std::exchange(checkpoint, {}));
  Answers answers(request, /*keep_words=*/true);
  const datasets::Format format = answers.reader().format();
  const bool is_running_text = format == datasets::Format::text && !request.pretokenized;
  ParagraphStream paragraphs(parser, request.data.file == "-" && isatty(STDIN_FILENO) != 0);
  const bool may_be_conllu =
      format == datasets::Format::text && request.reading.options().format == datasets::Format::automatic;
  std::size_t blank_rows = 0;
  std::size_t sentences = 0;
  const auto written = [&](const std::vector<Sentences>& texts) {
    std::string lines;
    for (const Sentences& text : texts) {
      if (request.json) lines += json_line(answer_as_json(text));
      for (std::size_t i = 0; !request.json && i < text.size(); ++i)
        lines += datasets::to_conllu(text[i], std::to_string(++sentences));
    }
    return lines;
  };
  answers.stream({}, [&](const Records& records) {
    for (const datasets::detail::SourceRecord& record : records) {
      if (may_be_conllu && record.text.starts_with("1\t") && std::ranges::count(record.text, '\t') == 9)
        throw UsageError("line {} looks like CoNLL-U; add --format conllu, or else --format text",
                         record.line);
      if (!answers.is_plain() && record.text.empty() && record.tokens.empty()) ++blank_rows;
    }
    if (is_running_text) return written(paragraphs.add(records));
    std::vector<Sentences> texts =
        parse_records(parser, records, request.input(), format == datasets::Format::conllu);
    for (std::size_t i = 0; i < texts.size() && !answers.is_plain(); ++i) {
      if (!texts[i].empty())
        texts[i].front().comments.insert(texts[i].front().comments.begin(),
                                         fmt::format("# newdoc id = line-{}", records[i].line));
    }
    return written(texts);
  });
  if (is_running_text) Answers::print(written(paragraphs.add({datasets::detail::SourceRecord()})));
  if (blank_rows > 0) warn(fmt::format("rows without a text, which give no sentence: {}", blank_rows));
}

std::string explain_tree(const Request& request, Archive checkpoint) {
  const tasks::Parser parser(std::exchange(checkpoint, {}));
  return attention_page(request.model, parser.explain(request.text, request.input()));
}

void print_trees(const Request& request) {
  const auto data = datasets::read_treebank(request.data.file, request.reading.options());
  announce(data.summary);
  for (const auto& sentence : data.examples) print(json_line(sentence_as_json(sentence)));
}

}  // namespace

Task parser_task() {
  return {.train = train_on_examples<ParserKind>,
          .eval = eval_on_examples<ParserKind>,
          .predict = predict_trees,
          .attention = explain_tree,
          .data = print_trees};
}

}  // namespace heed::cli

#include <heed/tasks/detail/parser/model.hpp>
#include <heed/tasks/model_files.hpp>
#include <heed/tasks/parser.hpp>

namespace heed::tasks {

using detail::ParserModel;

namespace {

using datasets::ParsedSentence;
using ParsedText = std::vector<ParsedSentence>;

/// The text in NFC and with spaces for control characters, as CoNLL-U requires.
std::string clean_text(std::string_view text) {
  std::string spaced;
  for (std::size_t at = 0; at < text.size();) {
    const auto next = datasets::detail::character_at(text, at);
    const bool is_control = next.code < ' ' || next.code == 0x7F || (next.size == 2 && next.code < 0xA0);
    spaced += is_control && next.code != '\n' ? " " : text.substr(at, next.size);
    at += next.size;
  }
  return datasets::detail::composed(spaced);
}

/// A sentence for each line that has words.
ParsedText sentences_at_spaces(std::string_view text) {
  ParsedText sentences;
  while (!text.empty()) {
    const std::string_view line = text.substr(0, text.find('\n'));
    text.remove_prefix(std::min(line.size() + 1, text.size()));
    ParsedSentence sentence;
    for (const std::string_view form : datasets::detail::split_at_spaces(line))
      sentence.words.push_back({std::string(form)});
    if (!sentence.words.empty()) sentences.push_back(std::move(sentence));
  }
  return sentences;
}

/// The sentences of all texts in one list. `counts` gets how many each has.
ParsedText find_sentences(const ParserModel& model, std::span<const std::string> texts, Input input,
                          std::vector<Index>& counts) {
  ParsedText all;
  std::vector<detail::Paragraph> paragraphs;
  std::vector<std::size_t> text_of_paragraph;
  counts.assign(texts.size(), 0);
  for (std::size_t i = 0; i < texts.size(); ++i) {
    if (input == Input::raw) {
      std::ranges::move(
          detail::paragraphs_of(clean_text(detail::within_limits(texts[i])), model.normalises()),
          std::back_inserter(paragraphs));
      text_of_paragraph.resize(paragraphs.size(), i);
      continue;
    }
    ParsedText lines = sentences_at_spaces(clean_text(detail::within_limits(texts[i])));
    counts[i] = std::ssize(lines);
    std::ranges::move(lines, std::back_inserter(all));
  }
  for (auto text = text_of_paragraph.begin(); ParsedText & some : model.segment(paragraphs)) {
    some.front().comments = {"# newpar"};
    counts[*text++] += std::ssize(some);
    std::ranges::move(some, std::back_inserter(all));
  }
  return all;
}

}  // namespace

Parser::Parser(const std::string& path) : Parser(read_model(path)) {}

Parser::Parser(const Archive& checkpoint) : Model(detail::load_model<ParserModel>(checkpoint)) {}

Parser Parser::train(std::span<const ParsedSentence> examples, std::span<const ParsedSentence> dev,
                     const TrainOptions& options) {
  return Parser(detail::train_parser(examples, dev, options));
}

ParsedText Parser::parse(std::string_view text, Input input) const {
  const std::string copy(text);
  return std::move(parse_all({&copy, 1}, input).front());
}

std::vector<ParsedText> Parser::parse_all(std::span<const std::string> texts, Input input) const {
  std::vector<Index> counts;
  ParsedText all = parse_words(find_sentences(as<ParserModel>(), texts, input, counts));
  std::vector<ParsedText> result;
  result.reserve(texts.size());
  for (auto next = std::move_iterator(all.begin()); const Index count : counts) {
    result.emplace_back(next, next + count);
    next += count;
  }
  return result;
}

ParsedText Parser::parse_words(ParsedText sentences) const {
  as<ParserModel>().annotate(sentences);
  return sentences;
}

Report Parser::evaluate(std::span<const ParsedSentence> examples) const {
  detail::check_scorable(as<ParserModel>(), examples);
  return detail::evaluate(as<ParserModel>(), examples, /*from_text=*/false);
}

Report Parser::evaluate_raw(std::span<const ParsedSentence> examples) const {
  return detail::evaluate(as<ParserModel>(), examples, /*from_text=*/true);
}

Explanation detail::ParserModel::explain(std::string_view text, Input input) const {
  const std::string copy(text);
  std::vector<Index> counts;
  ParsedSentence whole;
  for (const ParsedSentence& sentence : find_sentences(*this, {&copy, 1}, input, counts))
    whole.words.insert(whole.words.end(), sentence.words.begin(), sentence.words.end());
  annotate({&whole, 1});
  return explain_tree(whole);
}

}  // namespace heed::tasks

#include <heed/datasets/detail/formats/format_reader.hpp>
#include <heed/datasets/detail/tokenizers/characters.hpp>
#include <heed/datasets/treebank.hpp>

namespace heed::datasets {
namespace files {
namespace {

constexpr std::string_view no_space = "SpaceAfter=No";
constexpr int unreadable_head = -2;

/// Adds a row that the CoNLL-U reader has checked. Empty nodes are left out.
void add_treebank_row(ParsedSentence& sentence, std::string_view row) {
  const Views cells = row.find('\t') == std::string_view::npos ? split_words(row) : split_at(row, '\t');
  if (cells.size() < 10) throw Error("the row {} is not one of CoNLL-U", shown(row));
  const auto cell = [&](std::size_t i) { return std::string(cells[i].empty() ? "_" : cells[i]); };
  if (const std::size_t dash = cells[0].find('-'); dash != std::string_view::npos) {
    sentence.multiword_tokens.push_back(
        {cell(1), sentence.words.size(), whole_number(cells[0].substr(dash + 1)).value_or(0), cell(9)});
  } else if (cells[0].find('.') == std::string_view::npos) {
    const int head = parse_number<int>(cells[6]).value_or(unreadable_head);
    sentence.words.push_back({cell(1), cell(2), cell(3), cell(4), cell(5),
                              cell(6) == "_" ? -1
                              : head < 0     ? unreadable_head
                                             : head,
                              cell(7), cell(9)});
  }
}

/// Adds SpaceAfter=No where `text` has no space after a token. Does nothing if some token has it already, or
/// if the text is not just the tokens and spaces.
void take_spacing_from_text(ParsedSentence& sentence, std::string_view text) {
  const std::vector<WrittenToken> tokens = sentence.tokens();
  if (!std::ranges::all_of(tokens, detail::has_space_after)) return;
  std::vector<const WrittenToken*> touching;
  for (const WrittenToken& token : tokens) {
    if (!text.starts_with(token.form)) return;
    text.remove_prefix(token.form.size());
    if (detail::character_at(text, 0).kind != detail::CharacterKind::space) touching.push_back(&token);
    while (!text.empty() && detail::character_at(text, 0).kind == detail::CharacterKind::space)
      text.remove_prefix(detail::character_at(text, 0).size);
  }
  for (const WrittenToken* token : touching) {
    const auto multiword =
        std::ranges::lower_bound(sentence.multiword_tokens, token->begin, {}, &WrittenToken::begin);
    std::string& misc = token->end - token->begin > 1 ? multiword->misc : sentence.words[token->begin].misc;
    misc = misc == "_" ? std::string(no_space) : fmt::format("{}|{}", misc, no_space);
  }
}

void check_heads(const OpenFile& file, const ParsedSentence& sentence) {
  const std::vector<ParsedWord>& words = sentence.words;
  const auto refuse = [&](std::size_t word, std::string_view cause) {
    file.reject(sentence.line, "no tree",
                fmt::format("in this sentence, word {} ({}) {}", word + 1, shown(words[word].form), cause));
  };
  for (std::size_t i = 0; i < words.size(); ++i) {
    if (words[i].head == unreadable_head || words[i].head > std::ssize(words))
      refuse(i, fmt::format("has a head that is not _ or a number from 0 to {}", words.size()));
  }
  std::vector<std::size_t> climbed_from(words.size(), words.size());
  for (std::size_t i = 0; i < words.size(); ++i) {
    auto at = static_cast<int>(i);
    for (; at >= 0 && climbed_from[at] == words.size(); at = words[at].head - 1) climbed_from[at] = i;
    if (at >= 0 && climbed_from[at] == i) refuse(at, "is its own ancestor");
  }
}

}  // namespace
}  // namespace files

bool detail::has_space_after(const WrittenToken& token) {
  return std::ranges::count(files::split_at(token.misc, '|'), files::no_space) == 0;
}

std::vector<WrittenToken> ParsedSentence::tokens() const {
  std::vector<WrittenToken> all;
  auto multiword = multiword_tokens.begin();
  for (std::size_t i = 0; i < words.size(); i = all.back().end) {
    const bool is_multiword = multiword != multiword_tokens.end() && multiword->begin == i &&
                              multiword->end > i + 1 && multiword->end <= words.size();
    all.push_back(is_multiword ? *multiword++ : WrittenToken{words[i].form, i, i + 1, words[i].misc});
  }
  if (multiword != multiword_tokens.end())
    throw Error("the multiword token {} does not fit the sentence's words", files::shown(multiword->form));
  return all;
}

std::string ParsedSentence::text() const {
  std::string joined;
  for (const WrittenToken& token : tokens())
    joined.append(token.form).append(detail::has_space_after(token) && token.end < words.size() ? " " : "");
  return joined;
}

bool detail::has_comment(const ParsedSentence& sentence, std::string_view key) {
  return std::ranges::any_of(sentence.comments, [&](std::string_view comment) {
    const std::string_view rest = files::trim(comment.substr(comment.empty() ? 0 : 1));
    return rest.substr(0, rest.find_first_of(" =")) == key;
  });
}

ParsedSentence detail::sentence_of(const detail::SourceRecord& record) {
  ParsedSentence sentence{.line = record.line};
  for (const std::string_view row : files::split_lines(record.source)) {
    if (files::trim(row).starts_with('#')) {
      sentence.comments.emplace_back(files::trim(row));
    } else if (!files::is_blank(row)) {
      files::add_treebank_row(sentence, row);
    }
  }
  if (detail::has_comment(sentence, "text")) files::take_spacing_from_text(sentence, record.text);
  return sentence;
}

Dataset<ParsedSentence> read_treebank(const std::string& path, const ReadOptions& options) {
  files::OpenFile file(path, options, files::Goal::records);
  if (options.format != Format::automatic && options.format != Format::conllu)
    file.fail(fmt::format("a treebank has the format conllu, not {}", detail::format_name(options.format)));
  const auto reader = files::make_reader(file, Format::conllu);
  Dataset<ParsedSentence> data;
  while (const auto entry = reader->next()) {
    try {
      ParsedSentence sentence = sentence_of(*entry);
      if (sentence.words.empty()) continue;
      files::check_heads(file, sentence);
      file.summary.tokens += sentence.words.size();
      data.examples.push_back(std::move(sentence));
    } catch (const files::Malformed& fault) {
      file.skip(fault);
    }
  }
  file.summary.examples = data.examples.size();
  file.summary.columns.clear();
  data.summary = file.report();
  return data;
}

std::string to_conllu(const ParsedSentence& sentence, std::string_view id) {
  std::string lines;
  const auto add = [&](std::initializer_list<std::string_view> cells) {
    for (const std::string_view cell : cells) {
      const auto begin = std::ssize(lines);
      lines += cell.empty() ? "_" : cell;
      std::replace_if(
          lines.begin() + begin, lines.end(), [](char byte) { return byte >= '\t' && byte <= '\r'; }, ' ');
      lines += '\t';
    }
    lines.back() = '\n';
  };
  for (const std::string& comment : sentence.comments) add({comment});
  if (!detail::has_comment(sentence, "sent_id")) add({fmt::format("# sent_id = {}", id)});
  if (!detail::has_comment(sentence, "text")) add({"# text = " + sentence.text()});
  for (const WrittenToken& token : sentence.tokens()) {
    if (token.end - token.begin > 1)
      add({fmt::format("{}-{}", token.begin + 1, token.end), token.form, "", "", "", "", "", "", "",
           token.misc});
    for (std::size_t i = token.begin; i < token.end; ++i) {
      const ParsedWord& word = sentence.words[i];
      add({std::to_string(i + 1), word.form, word.lemma, word.upos, word.xpos, word.features,
           word.head < 0 ? "" : std::to_string(word.head), word.relation, "", word.misc});
    }
  }
  return lines + '\n';
}

}  // namespace heed::datasets

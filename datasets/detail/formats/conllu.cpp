// CoNLL-U, as at universaldependencies.org/format.html. Only what bears on words and tags is checked.
#include <heed/datasets/detail/formats/sentences.hpp>

namespace heed::datasets::files {
namespace {

class ConlluReader : public SentenceReader {
 public:
  explicit ConlluReader(OpenFile& file) : SentenceReader(file) {
    const std::string column = fold(file.options.tag_column);
    tag_ = column.empty() || column == "upos" ? upos
           : column == "xpos"                 ? xpos
                                              : whole_number(column).value_or(0) - 1;
    if (tag_ >= width) file.fail(fmt::format("has no column {}; give a number from 1 to 10", shown(column)));
    if (tag_ == feats || tag_ == misc) underscore_ = "(none)";  // which is an answer like any other
    const std::string_view name = tag_ == upos ? " (UPOS)" : tag_ == xpos ? " (XPOS)" : "";
    file.summary.columns = fmt::format("words in column 2, tags in column {}{}", tag_ + 1, name);
  }

 private:
  static constexpr std::size_t form = 1;
  static constexpr std::size_t upos = 3;
  static constexpr std::size_t xpos = 4;
  static constexpr std::size_t feats = 5;
  static constexpr std::size_t misc = 9;
  static constexpr std::size_t width = 10;

  /// The words that the latest multiword token, such as 2-3, stands for.
  struct Range {
    std::size_t last = 0;
    std::size_t line = 0;
  };

  std::vector<Slot> read_sentence(const Views& lines, Entry& entry) const override {
    std::vector<Slot> slots;
    slots.reserve(lines.size());
    if (tag_ == upos) entry.fine_tags.reserve(lines.size());
    Range range;
    for (std::size_t i = 0; i < lines.size(); ++i) {
      const std::size_t line = entry.line + i;
      if (trim(lines[i]).starts_with('#')) {
        read_comment(trim(lines[i]), entry);
        continue;
      }
      const Views cells = row_of(lines[i], line);
      if (!is_word(cells[0], slots.size() + 1, line, range)) continue;
      if (cells[form].empty()) file_.reject(line, "an empty cell", "the word is empty");
      if (cells[tag_].empty() && file_.goal == Goal::tags) {
        file_.reject(line, "an empty cell", "the tag is empty; _ marks a word that has none");
      }
      slots.push_back({.old = cells[tag_]});
      entry.tokens.emplace_back(cells[form]);
      entry.tags.emplace_back(cells[tag_] == "_" ? underscore_ : cells[tag_]);
      if (tag_ == upos) entry.fine_tags.push_back(fine_tag(cells));
    }
    if (range.last > slots.size()) {
      file_.reject(range.line, bad_id, "the range runs past the sentence's last word");
    }
    if (slots.empty() && !lines.empty()) entry.skip = "a sentence without words";
    return slots;
  }

  Views row_of(std::string_view text, std::size_t line) const {
    Views cells = text.find('\t') == std::string_view::npos ? split_words(text) : split_at(text, '\t');
    while (cells.size() > width && cells.back().empty()) cells.pop_back();
    if (cells.size() != width) {
      file_.reject(line, "the wrong number of columns",
                   fmt::format("the row has {}, but CoNLL-U has 10, with tabs between",
                               counted(cells.size(), "column")));
    }
    return cells;
  }

  /// Checks an id. Ranges (2-3) and empty nodes (5.1) are not words.
  bool is_word(std::string_view id, std::size_t expected, std::size_t line, Range& range) const {
    const std::size_t separator = id.find_first_of("-.");
    const auto first = whole_number(id.substr(0, separator));
    const auto second = separator == std::string_view::npos ? first : whole_number(id.substr(separator + 1));
    if (!first || !second)
      file_.reject(line, bad_id, fmt::format("the id {} is not like 1, 2-3 or 5.1", shown(id)));
    if (separator == std::string_view::npos) {
      if (*first == expected) return true;
      file_.reject(line, bad_id,
                   fmt::format("the id is {} where {} should come{}", id, expected,
                               *first == 1 ? "; a blank line must end each sentence" : ""));
    }
    if (id[separator] == '.') return false;
    if (*second <= *first)
      file_.reject(line, bad_id, fmt::format("the range {} must span two words or more", id));
    if (*first != expected || *first <= range.last) {
      file_.reject(line, bad_id,
                   fmt::format("the range {} overlaps another, or is not just before its words", id));
    }
    range = {.last = *second, .line = line};
    return false;
  }

  static std::string fine_tag(const Views& cells) {
    const auto given = [](std::string_view cell) { return !cell.empty() && cell != "_"; };
    if (!given(cells[xpos]) && !given(cells[feats])) return "_";
    return std::string(cells[xpos]).append("|").append(cells[feats]);
  }

  static constexpr const char* bad_id = "a wrong id";
  std::size_t tag_ = upos;
};

}  // namespace

std::unique_ptr<FormatReader> conllu_reader(OpenFile& file) {
  return std::make_unique<ConlluReader>(file);
}

}  // namespace heed::datasets::files

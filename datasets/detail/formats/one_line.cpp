// The formats that are one example a line with next to no syntax.
#include <heed/datasets/detail/formats/parser.hpp>
#include <heed/datasets/detail/guess/columns.hpp>
#include <heed/datasets/detail/guess/labels.hpp>

namespace heed::datasets::files {
namespace {

class LineParser : public FormatReader {
 public:
  LineParser(OpenFile& input, Format format) : FormatReader(input), format_(format) {}

 private:
  Entry parse() override {
    Entry entry = take_line();
    if (entry.text.empty()) return entry;
    if (format_ == Format::word_tag) split_tags(entry);
    if (format_ == Format::fasttext) extract_marked_label(entry);
    if (format_ == Format::label_text) extract_first_word(entry);
    if (wants_pairs(input_.options)) split_pair(entry);
    first_ = false;
    return entry;
  }

  void split_pair(Entry& entry) const {
    const std::size_t tab = entry.text.find('\t');
    if (tab == std::string::npos)
      input_.reject(entry.line, "no second text",
                    "the line should hold a pair of texts, with a tab between them");
    entry.pair = trim(std::string_view(entry.text).substr(tab + 1));
    entry.text = std::string(trim(std::string_view(entry.text).substr(0, tab)));
  }

  void split_tags(Entry& entry) const {
    const Views words = split_words(entry.text);
    input_.check_tokens(words.size(), entry.line);
    for (const std::string_view word : words) {
      const std::size_t slash = word.rfind('/');  // the last, as in 1/2/NUM
      const bool tagged = slash != std::string_view::npos && slash > 0 && slash + 1 < word.size();
      if (!tagged && input_.goal != Goal::records) {
        input_.reject(entry.line, "a word has no tag",
                      fmt::format("{} is not of the form word/TAG", shown(word)));
      }
      entry.tokens.emplace_back(tagged ? word.substr(0, slash) : word);
      entry.tags.emplace_back(tagged ? word.substr(slash + 1) : "_");
    }
    entry.text.clear();
  }

  /// fastText lets a label stand anywhere in the line.
  void extract_marked_label(Entry& entry) const {
    const std::string line = unquoted(entry.text);  // a CSV writer may have saved it
    entry.text.clear();
    const Views words = split_words(line);
    input_.check_tokens(words.size(), entry.line);
    std::size_t copied = 0;
    Cells labels;
    for (const std::string_view word : words) {
      if (!word.starts_with(fasttext_prefix)) continue;
      const std::string_view marked = split_first_word(word).first;
      labels.emplace_back(marked.substr(fasttext_prefix.size()));
      const auto start = static_cast<std::size_t>(word.data() - line.data());
      entry.text.append(line, copied, start - copied);
      copied = start + marked.size();
      if (copied < line.size())
        copied += character_bytes(std::string_view(line).substr(copied));  // the space after it
    }
    entry.text = std::string(trim(entry.text.append(line, copied)));
    if (input_.target == Target::labels) {
      entry.labels = std::move(labels);
      return;
    }
    if (input_.goal == Goal::labels) entry.label = one_label(input_, std::move(labels), entry.line);
  }

  void extract_first_word(Entry& entry) const {
    const auto [label, text] = split_first_word(entry.text);
    const bool named = first_ && is_label_name(label) && is_text_name(text);
    if (first_ && input_.options.header.value_or(named)) entry.skip = "the header";
    entry.label = label;
    entry.text = std::string(text);
  }

  Format format_;
  bool first_ = true;
};

}  // namespace

std::unique_ptr<FormatReader> line_parser(OpenFile& input, Format format) {
  return std::make_unique<LineParser>(input, format);
}

}  // namespace heed::datasets::files

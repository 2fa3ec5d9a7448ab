// The formats that are one example a line with next to no syntax.
#include <heed/datasets/detail/formats/format_reader.hpp>
#include <heed/datasets/detail/guess/columns.hpp>
#include <heed/datasets/detail/guess/labels.hpp>

namespace heed::datasets::files {
namespace {

class OneLineReader : public FormatReader {
 public:
  OneLineReader(OpenFile& file, Format format) : FormatReader(file), format_(format) {}

 private:
  Entry parse() override {
    Entry entry = take_line();
    if (entry.text.empty()) return entry;
    if (format_ == Format::word_tag) split_tags(entry);
    if (format_ == Format::fasttext) extract_fasttext_label(entry);
    if (format_ == Format::label_text) extract_first_word(entry);
    if (wants_pairs(file_.options)) split_pair(entry);
    first_ = false;
    return entry;
  }

  void split_pair(Entry& entry) const {
    const std::size_t tab = entry.text.find('\t');
    if (tab == std::string::npos)
      file_.reject(entry.line, "no second text",
                   "the line should hold a pair of texts, with a tab between them");
    entry.pair = trim(std::string_view(entry.text).substr(tab + 1));
    entry.text = std::string(trim(std::string_view(entry.text).substr(0, tab)));
  }

  void split_tags(Entry& entry) const {
    const Views words = split_words(entry.text);
    file_.check_tokens(words.size(), entry.line);
    for (const std::string_view word : words) {
      const std::size_t slash = word.rfind('/');  // the last, as in 1/2/NUM
      const bool tagged = slash != std::string_view::npos && slash > 0 && slash + 1 < word.size();
      if (!tagged && file_.goal != Goal::records) {
        file_.reject(entry.line, "a word has no tag",
                     fmt::format("{} is not of the form word/TAG", shown(word)));
      }
      entry.tokens.emplace_back(tagged ? word.substr(0, slash) : word);
      entry.tags.emplace_back(tagged ? word.substr(slash + 1) : "_");
    }
    entry.text.clear();
  }

  /// fastText lets a label stand anywhere in the line.
  void extract_fasttext_label(Entry& entry) const {
    const std::string line = unquoted(entry.text);  // a CSV writer may have saved it
    entry.text.clear();
    const Views words = split_words(line);
    file_.check_tokens(words.size(), entry.line);
    std::size_t copied = 0;
    Cells labels;
    for (const std::string_view word : words) {
      if (!word.starts_with(fasttext_prefix)) continue;
      const std::string_view prefixed = split_first_word(word).first;
      labels.emplace_back(prefixed.substr(fasttext_prefix.size()));
      const auto start = static_cast<std::size_t>(word.data() - line.data());
      entry.text.append(line, copied, start - copied);
      copied = start + prefixed.size();
      if (copied < line.size())
        copied += character_bytes(std::string_view(line).substr(copied));  // the space after it
    }
    entry.text = std::string(trim(entry.text.append(line, copied)));
    if (file_.target == Target::labels) {
      entry.labels = std::move(labels);
      return;
    }
    if (file_.goal == Goal::labels) entry.label = one_label(file_, std::move(labels), entry.line);
  }

  void extract_first_word(Entry& entry) const {
    const auto [label, text] = split_first_word(entry.text);
    const bool named = first_ && is_label_name(label) && is_text_name(text);
    if (first_ && file_.options.header.value_or(named)) entry.skip = "the header";
    entry.label = label;
    entry.text = std::string(text);
  }

  Format format_;
  bool first_ = true;
};

}  // namespace

std::unique_ptr<FormatReader> one_line_reader(OpenFile& file, Format format) {
  return std::make_unique<OneLineReader>(file, format);
}

}  // namespace heed::datasets::files

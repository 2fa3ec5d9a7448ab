#include <algorithm>
#include <array>
#include <heed/datasets/detail/guess/columns.hpp>
#include <unordered_map>

namespace heed::datasets::files {
namespace {

/// Usual names, the surest first.
using Names = std::array<std::string_view, 3>;
constexpr Names text_names{
    "text texts 文本 texte texto testo текст テキスト",
    "sentence review content comment tweet message body document utterance phrase satz kommentar commentaire "
    "评论 内容 评论内容 句子 正文 評論 內容",
    "question query description headline title input 标题"};
constexpr Names label_names{
    "label labels 标签 標籤 ラベル метка etiqueta étiquette",
    "class category sentiment polarity target intent klasse kategorie classe catégorie 类别 分类 情感 類別",
    "topic emotion tag rating stars score 评分"};
constexpr std::size_t unknown_name = 6;

/// Lower is surer. A whole name beats the end of one, as in "review_text".
std::size_t rank_of(std::string_view name, const Names& names) {
  if (name.empty() || name.size() > 40) return unknown_name;
  const std::string whole = fold(name);
  const std::string end = whole.substr(whole.find_last_of(" _-.") + 1);
  const bool short_name = std::ranges::count(whole, ' ') <= 1;
  for (std::size_t rank = 0; rank < unknown_name; ++rank) {
    if (is_one_of(rank < names.size() || !short_name ? whole : end, names[rank % names.size()])) return rank;
  }
  return unknown_name;
}

Views column_of(std::span<const Cells> rows, std::size_t column) {
  Views values;
  for (const Cells& row : rows) values.emplace_back(row[column]);
  return values;
}

class ColumnChooser {
 public:
  ColumnChooser(const Input& input, const Cells& names, std::span<const Cells> rows)
      : input_(input), names_(names), rows_(rows.size()) {
    for (std::size_t i = 0; i < names.size(); ++i) profiles_.emplace_back(rows, i);
  }

  Columns choose() {
    const bool labelled = input_.goal == Goal::labels;
    text_ = given(input_.options.text_column, text_flag);
    if (labelled) label_ = given(input_.options.label_column, label_flag);
    if (text_ && text_ == label_) input_.fail("--text-column and --label-column name the same column");
    if (!text_) text_ = by_name(text_names, text_flag);
    if (!label_ && labelled) label_ = by_name(label_names, label_flag);
    const std::size_t text = text_ ? *text_ : text_by_content();
    text_ = text;
    if (!label_ && labelled) label_ = label_by_content();
    return {.text = text, .label = label_};
  }

 private:
  using Indices = std::vector<std::size_t>;
  static constexpr std::string_view text_flag = "text";
  static constexpr std::string_view label_flag = "label";

  /// The columns not yet spoken for that satisfy `holds`.
  template <class Test>
  Indices free_columns(Test holds) const {
    Indices columns;
    for (std::size_t i = 0; i < names_.size(); ++i) {
      if (i != text_ && i != label_ && holds(i)) columns.push_back(i);
    }
    return columns;
  }

  std::optional<std::size_t> given(const std::string& column, std::string_view flag) const {
    if (column.empty()) return std::nullopt;
    if (const auto position = whole_number(column);
        position && *position >= 1 && *position <= names_.size()) {
      return *position - 1;
    }
    if (std::ranges::count(names_, column) == 1) return std::ranges::find(names_, column) - names_.begin();
    const std::string wanted = fold(column);
    const Indices matches = free_columns([&](std::size_t i) { return fold(names_[i]) == wanted; });
    if (matches.size() > 1) ambiguous(matches, flag);
    if (matches.empty()) {
      input_.fail(fmt::format("--{}-column {} is none of its columns: {}", flag, shown(column), list(all())));
    }
    return matches.front();
  }

  std::optional<std::size_t> by_name(const Names& known, std::string_view flag) const {
    Indices ranks;
    for (const std::string& name : names_) ranks.push_back(rank_of(name, known));
    for (std::size_t rank = 0; rank < unknown_name; ++rank) {
      const Indices matches = free_columns([&](std::size_t i) {
        // A name short of the surest must fit the contents: a "review" may be a number of stars.
        const Profile& profile = profiles_[i];
        const bool fits = flag == text_flag ? !profile.numeric() : !profile.wordy() || profile.label_like();
        return ranks[i] == rank && (rank == 0 || fits);
      });
      if (matches.size() > 1) ambiguous(matches, flag);
      if (matches.size() == 1) return matches.front();
    }
    return std::nullopt;
  }

  /// The text is the column that says the most. Identifiers and addresses are long, but are not phrases.
  std::size_t text_by_content() const {
    const auto content = [&](std::size_t i) {
      return profiles_[i].distinct_bytes * (profiles_[i].wordy() ? 4 : 1);
    };
    Indices columns =
        free_columns([&](std::size_t i) { return !profiles_[i].numeric() || names_.size() == 1; });
    if (columns.empty()) missing(text_flag);
    const std::size_t best = *std::ranges::max_element(columns, {}, content);
    std::erase_if(columns, [&](std::size_t i) {
      return i != best &&
             (!profiles_[i].wordy() || profiles_[i].label_like() || 20 * content(i) < content(best));
    });
    if (columns.size() > 1) ambiguous(columns, text_flag);
    return best;
  }

  std::size_t label_by_content() const {
    Indices columns = free_columns([&](std::size_t i) {
      const Profile& profile = profiles_[i];
      const bool unnamed_index =
          i == 0 && names_[0].empty() && !names_.back().empty();  // as pandas writes it
      const bool identifies = profile.distinct == profile.count && (profile.count >= 20 || unnamed_index);
      return profile.count > 0 && !identifies && !is_one_of(fold(names_[i]), "id idx index");
    });
    const auto unlikely = [&](std::size_t i) {
      return !profiles_[i].label_like() || 2 * profiles_[i].count <= rows_;
    };
    if (columns.size() > 1) std::erase_if(columns, unlikely);
    if (columns.size() > 1) ambiguous(columns, label_flag);
    if (columns.empty()) missing(label_flag);
    return columns.front();
  }

  Indices all() const {
    Indices columns(names_.size());
    for (std::size_t i = 0; i < columns.size(); ++i) columns[i] = i;
    return columns;
  }

  std::string list(const Indices& columns) const {
    std::vector<std::string> items;
    for (const std::size_t i : columns) {
      items.push_back(names_[i].empty() ? std::to_string(i + 1)
                                        : fmt::format("{} {}", i + 1, shown(names_[i])));
      if (items.size() == 20) break;
    }
    return join(items, ", ") + (items.size() < columns.size() ? ", ..." : "");
  }

  [[noreturn]] void ambiguous(const Indices& columns, std::string_view flag) const {
    input_.fail(fmt::format("the {0} could be any of the columns {1}; choose with --{0}-column", flag,
                            list(columns)));
  }

  [[noreturn]] void missing(std::string_view flag) const {
    input_.fail(fmt::format("found no {0} among the columns {1}; if it is there, name it with --{0}-column",
                            flag, list(all())));
  }

  const Input& input_;
  const Cells& names_;
  std::size_t rows_;
  std::vector<Profile> profiles_;
  std::optional<std::size_t> text_;
  std::optional<std::size_t> label_;
};

}  // namespace

bool is_text_name(std::string_view name) {
  return name.find(' ') == std::string_view::npos && rank_of(name, text_names) != unknown_name;
}

bool is_label_name(std::string_view name) {
  return name.find(' ') == std::string_view::npos && rank_of(name, label_names) != unknown_name;
}

std::size_t commonest(const std::vector<std::size_t>& values) {
  std::unordered_map<std::size_t, std::size_t> counts;
  for (const std::size_t value : values) ++counts[value];
  return *std::ranges::max_element(values, {}, [&](std::size_t value) { return counts[value]; });
}

Profile::Profile(const Views& values) {
  std::unordered_map<std::string_view, std::size_t> counts;
  for (const std::string_view value : values) {
    if (!value.empty()) ++counts[value];
  }
  for (const auto& [value, times] : counts) {
    const auto in_phrase = [](char c) { return c == ' ' || static_cast<unsigned char>(c) >= 0xE0; };
    count += times;
    ++distinct;
    singles += times == 1 ? 1 : 0;
    numbers += number(value) ? times : 0;
    phrases += std::ranges::any_of(value, in_phrase) ? times : 0;
    bytes += times * value.size();
    distinct_bytes += value.size();
  }
}

Profile::Profile(std::span<const Cells> rows, std::size_t column) : Profile(column_of(rows, column)) {}

bool Profile::label_like() const {
  if (count == 0 || bytes > 40 * count) return false;
  if (count <= 5 && !wordy()) return true;
  return distinct < count && 2 * singles <= count;
}

Columns choose_columns(const Input& input, const Cells& names, std::span<const Cells> rows) {
  return ColumnChooser(input, names, rows).choose();
}

std::string unused_name(std::string name, const Cells& taken) {
  while (std::ranges::find(taken, name) != taken.end()) name.insert(0, "predicted_");
  return name;
}

}  // namespace heed::datasets::files

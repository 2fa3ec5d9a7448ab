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
    "topic emotion tag annotations rating stars score 评分"};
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

/// Whether it names the other text of a pair, which may be short.
bool is_pair_name(std::string_view name) {
  const std::string whole = fold(name);
  const std::size_t end = std::min(whole.find_first_of("_2"), whole.size());
  return is_one_of(whole, "question query premise hypothesis") ||
         (is_text_name(whole.substr(0, end)) && is_one_of(whole.substr(end), "2 _2 _b _pair"));
}

Views column_of(std::span<const Cells> rows, std::size_t column) {
  Views values;
  for (const Cells& row : rows) values.emplace_back(row[column]);
  return values;
}

std::string list_columns(const Cells& names, const std::vector<std::size_t>& columns) {
  const std::size_t count = columns.empty() ? names.size() : columns.size();
  std::vector<std::string> items;
  while (items.size() < std::min<std::size_t>(count, 20)) {
    const std::size_t i = columns.empty() ? items.size() : columns[items.size()];
    items.push_back(names[i].empty() ? std::to_string(i + 1) : fmt::format("{} {}", i + 1, shown(names[i])));
  }
  return join(items, ", ") + (items.size() < count ? ", ..." : "");
}

std::vector<std::size_t> columns_named(const Cells& names, const std::string& wanted) {
  const bool is_exact = std::ranges::count(names, wanted) == 1;
  const std::string folded = fold(wanted);
  std::vector<std::size_t> columns;
  for (std::size_t i = 0; i < names.size(); ++i) {
    if (is_exact ? names[i] == wanted : fold(column_name(names, i, true)) == folded) columns.push_back(i);
  }
  return columns;
}

class ColumnChooser {
 public:
  ColumnChooser(Input& input, const Cells& names, std::span<const Cells> rows)
      : input_(input), names_(names), rows_(rows.size()) {
    for (std::size_t i = 0; i < names.size(); ++i) profiles_.emplace_back(rows, i);
  }

  Columns choose() {
    const bool labelled = input_.goal == Goal::labels;
    const ReadOptions& options = input_.options;
    if (!options.text_column.empty()) text_ = given_column(input_, names_, options.text_column, text_flag);
    if (labelled && !options.label_column.empty())
      label_ = given_column(input_, names_, options.label_column, label_flag);
    if (text_ && text_ == label_) input_.fail("--text-column and --label-column name the same column");
    if (const auto usual = usual_column(names_, options.usual_columns.text); !text_ && usual != label_)
      text_ = usual;
    if (const auto usual = usual_column(names_, options.usual_columns.label);
        labelled && !label_ && usual != text_)
      label_ = usual;
    const bool is_text_settled = text_.has_value();
    if (!text_) text_ = by_name(text_names, text_flag);
    if (!label_ && labelled) label_ = by_name(label_names, label_flag);
    const std::size_t text = text_ ? *text_ : text_by_content();
    text_ = text;
    if (!label_ && labelled) label_ = label_by_content();
    if (labelled) check_other_texts(text, is_text_settled);
    input_.summary.column_names.text = column_name(names_, text, !options.text_column.empty());
    if (label_)
      input_.summary.column_names.label = column_name(names_, *label_, !options.label_column.empty());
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

  /// Another column of sentences may be the second half of a pair. A short one, such as a title, gets a note.
  void check_other_texts(std::size_t text, bool is_settled) const {
    const Indices halves =
        free_columns([&](std::size_t i) { return is_pair_name(names_[i]) && profiles_[i].wordy(); });
    if (!is_settled && !halves.empty())
      ambiguous({std::min(text, halves[0]), std::max(text, halves[0])}, text_flag);
    const Indices others = free_columns([&](std::size_t i) {
      const Profile& profile = profiles_[i];
      return 2 * profile.count > rows_ && profile.words >= 3 * profile.count && !profile.label_like() &&
             (profile.distinct > 1 || rows_ == 1);
    });
    for (const std::size_t other : others) {
      const Profile& profile = profiles_[other];
      if (!is_settled && profile.words >= 4 * profile.count && 3 * profile.bytes >= profiles_[text].bytes)
        ambiguous({std::min(text, other), std::max(text, other)}, text_flag);
    }
    if (!others.empty())
      input_.summary.notes.push_back("did not read the text in column " + list_columns(names_, others));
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
    Indices columns = free_columns([&](std::size_t i) {
      return names_.size() == 1 || (!profiles_[i].numeric() && (profiles_[i].count > 0 || rows_ == 0));
    });
    if (columns.empty()) missing(text_flag);
    const std::size_t best = *std::ranges::max_element(columns, {}, content);
    std::erase_if(columns, [&](std::size_t i) {
      return i != best && (!profiles_[i].wordy() || profiles_[i].label_like() ||
                           2 * profiles_[i].count <= rows_ || 20 * content(i) < content(best));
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

  [[noreturn]] void ambiguous(const Indices& columns, std::string_view flag) const {
    const bool may_be_pairs = flag == text_flag && input_.goal == Goal::labels;
    refuse_columns(input_, names_, columns, flag,
                   may_be_pairs ? ", and a classifier reads one text, not a pair" : "");
  }

  [[noreturn]] void missing(std::string_view flag) const { refuse_columns(input_, names_, {}, flag); }

  Input& input_;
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
    words += times * (1 + std::ranges::count_if(value, in_phrase));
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

Columns choose_columns(Input& input, const Cells& names, std::span<const Cells> rows) {
  return ColumnChooser(input, names, rows).choose();
}

std::optional<std::size_t> find_column(const Cells& names, const std::string& wanted) {
  const auto position = whole_number(wanted);
  return position && *position >= 1 && *position <= names.size() ? *position - 1
                                                                 : usual_column(names, wanted);
}

std::size_t given_column(const Input& input, const Cells& names, const std::string& wanted,
                         std::string_view role) {
  if (const auto column = find_column(names, wanted)) return *column;
  if (const auto rivals = columns_named(names, wanted); !rivals.empty())
    refuse_columns(input, names, rivals, role);
  input.fail(
      fmt::format("--{}-column {} is none of its columns: {}", role, shown(wanted), list_columns(names, {})));
}

void refuse_columns(const Input& input, const Cells& names, const std::vector<std::size_t>& rivals,
                    std::string_view role, std::string_view reason) {
  if (rivals.empty()) {
    input.fail(fmt::format("found no {0} among the columns {1}; if it is there, name it with --{0}-column",
                           role, list_columns(names, {})));
  }
  input.fail(fmt::format("the {0} could be any of the columns {1}{2}; choose with --{0}-column", role,
                         list_columns(names, rivals), reason));
}

std::string column_name(const Cells& names, std::size_t column, bool by_place) {
  return names[column].empty() && by_place ? fmt::format("{} of {}", column + 1, names.size())
                                           : names[column];
}

std::optional<std::size_t> usual_column(const Cells& names, const std::string& name) {
  const auto columns = name.empty() ? std::vector<std::size_t>() : columns_named(names, name);
  return columns.size() == 1 ? std::optional(columns.front()) : std::nullopt;
}

std::string unused_name(std::string name, const Cells& taken) {
  while (std::ranges::find(taken, name) != taken.end()) name.insert(0, "predicted_");
  return name;
}

}  // namespace heed::datasets::files

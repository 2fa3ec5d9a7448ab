#include <array>
#include <heed/datasets/detail/guess/columns.hpp>
#include <heed/datasets/detail/guess/labels.hpp>
#include <unordered_map>

namespace heed::datasets::files {
namespace {

/// Common column names, in three groups from the most reliable to the least.
using Names = std::array<std::string_view, 3>;
constexpr Names text_names{
    "text texts 文本 texte texto testo текст テキスト",
    "sentence review content comment tweet message body document utterance phrase satz kommentar commentaire "
    "评论 内容 评论内容 句子 正文 評論 內容",
    "question query description headline title input 标题"};
constexpr Names label_names{
    "label labels 标签 標籤 ラベル метка etiqueta étiquette",
    "class category sentiment polarity target intent klasse kategorie classe catégorie 类别 分类 情感 類別",
    "topic emotion tag annotations responses rating stars score 评分"};
constexpr std::size_t unknown_name = 6;

/// A lower rank is more reliable. A match of the whole name beats one of its last word, as in "review_text".
std::size_t rank_of(std::string_view name, const Names& names) {
  if (name.empty() || name.size() > 40) return unknown_name;
  const std::string whole = fold(name);
  const std::string end = whole.substr(whole.find_last_of(" _-.") + 1);
  if (&names == &label_names && whole.starts_with("responses.")) return 2;  // Argilla's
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

bool is_id_name(std::string_view name) {
  return is_one_of(fold(name), "id _id uuid guid idx index");
}

Indices columns_named(const Cells& names, const std::string& wanted) {
  const bool is_exact = std::ranges::count(names, wanted) == 1;
  const std::string folded = fold(wanted);
  return columns_where(names, [&](std::size_t i) {
    return is_exact ? names[i] == wanted : fold(column_name(names, i, true)) == folded;
  });
}

class ColumnChooser {
 public:
  ColumnChooser(OpenFile& file, const Cells& names, std::span<const Cells> rows)
      : file_(file), names_(names), rows_(rows) {
    for (std::size_t i = 0; i < names.size(); ++i) profiles_.emplace_back(rows, i);
  }

  Columns choose() {
    const ReadOptions& options = file_.options;
    take_given_columns();
    take_default_columns();
    if (wants_pairs(file_.options) && !pair_) pair_by_content();
    const bool is_text_given = text_ || pair_;
    if (!text_) text_ = by_name(text_names, "text");
    const bool seeks_indicators = lacks_answer() && file_.target == Target::labels;
    if (seeks_indicators) indicators_ = free_columns([&](std::size_t i) { return is_numbered_label(i); });
    if (seeks_indicators && indicators_.size() < 2) indicators_.clear();
    if (lacks_answer()) label_ = by_name(label_names, "label");
    const std::size_t text = text_ ? *text_ : text_by_content();
    text_ = text;
    if (seeks_indicators && indicators_.empty()) indicators_by_content();
    if (lacks_answer()) label_ = file_.target == Target::value ? value_by_content() : label_by_content();
    check_other_texts(text, is_text_given || file_.goal != Goal::labels);

    detail::ColumnNames& known_as = file_.summary.column_names;
    known_as.text = column_name(names_, text, !options.text_column.empty());
    if (pair_) known_as.pair = column_name(names_, *pair_, true);
    if (label_) known_as.label = column_name(names_, *label_, !options.label_column.empty());
    for (const std::size_t i : indicators_)
      known_as.label += (i == indicators_[0] ? "" : ",") + column_name(names_, i, true);
    return {.text = text,
            .label = label_,
            .pair = pair_,
            .indicators = indicators_,
            .indicators_are_names = indicators_are_names()};
  }

 private:
  bool lacks_answer() const { return file_.goal == Goal::labels && !label_ && indicators_.empty(); }
  bool is_free(std::size_t i) const {
    return i != text_ && i != label_ && i != pair_ && std::ranges::count(indicators_, i) == 0;
  }

  void take_given_columns() {
    const ReadOptions& options = file_.options;
    const auto given = [&](const std::string& wanted, std::string_view role) {
      const std::size_t column = given_column(file_, names_, wanted, role);
      if (!is_free(column))
        file_.fail(fmt::format("--{}-column and --{}-column name the same column",
                               column == text_   ? "text"
                               : column == pair_ ? "pair"
                                                 : "label",
                               role));
      return column;
    };
    if (!options.text_column.empty()) text_ = given(options.text_column, "text");
    if (!options.pair_column.empty()) pair_ = given(options.pair_column, "pair");
    if (!lacks_answer() || options.label_column.empty()) return;
    const Views several = split_at(options.label_column, ',');
    if (file_.target != Target::labels || several.size() < 2 || find_column(names_, options.label_column)) {
      label_ = given(options.label_column, "label");
      return;
    }
    for (const std::string_view name : several) indicators_.push_back(given(std::string(name), "label"));
  }

  /// Takes the columns that the training file had. `heed data` writes a pair as "text" and "pair".
  void take_default_columns() {
    const detail::ColumnNames& defaults = file_.options.usual_columns;
    const auto take = [&](std::optional<std::size_t>& column, const std::string& name) {
      if (const auto found = column_named(names_, name); !column && found && is_free(*found)) column = found;
    };
    take(text_, defaults.text);
    take(pair_, defaults.pair);
    if (file_.summary.format == Format::jsonl && column_named(names_, "text") &&
        (defaults.text.empty() || wants_pairs(file_.options)))
      take(pair_, "pair");
    if (lacks_answer()) take(label_, defaults.label);
    if (!lacks_answer() || file_.target != Target::labels) return;
    for (const std::string_view name : split_at(defaults.label, ',')) {
      const auto found = column_named(names_, std::string(name));
      if (!found || !is_free(*found)) return indicators_.clear();
      indicators_.push_back(*found);
    }
  }

  void pair_by_content() {
    Indices columns = free_columns([&](std::size_t i) {
      return profiles_[i].count > 0 && !profiles_[i].numeric() && !is_label_name(names_[i]);
    });
    const std::size_t wanted = text_ ? 1 : 2;
    if (text_ || columns.size() > wanted)
      std::erase_if(columns, [&](std::size_t i) { return !profiles_[i].wordy(); });
    if (columns.size() != wanted)
      refuse_columns(file_, names_, columns.size() > wanted ? columns : Indices(), "pair");
    if (!text_) text_ = columns.front();
    pair_ = columns.back();
  }

  /// Like label1, label2, label3.
  bool is_numbered_label(std::size_t i) const {
    const std::size_t stem = names_[i].find_last_not_of("0123456789_ ") + 1;
    return stem < names_[i].size() && is_label_name(names_[i].substr(0, stem));
  }

  void indicators_by_content() {
    Indices columns = free_columns([&](std::size_t i) { return holds_indicators(i); });
    if (label_ && !columns.empty() && holds_indicators(*label_)) {
      columns.push_back(*label_);
      refuse_columns(file_, names_, columns, "label", ", or several of them, as in A,B,C");
    }
    if (label_ || columns.size() < 2) return;
    // A column that is blank so far may have indicators further down.
    indicators_ = free_columns([&](std::size_t i) {
      return holds_indicators(i) || (profiles_[i].count == 0 && !names_[i].empty());
    });
    if (const Indices others = free_columns([&](std::size_t i) { return profiles_[i].count > 0; });
        !others.empty())
      file_.summary.notes.push_back("found no labels in column " + list_columns(names_, others));
  }

  /// Tolerates some other values: they are reported as bad rows later, and must not hide a label's column.
  bool holds_indicators(std::size_t i) const {
    const auto others = std::ranges::count_if(rows_, [&](const Cells& row) { return !indicator_in(row[i]); });
    return 2 * static_cast<std::size_t>(others) < profiles_[i].count && !is_id_name(names_[i]);
  }

  bool indicators_are_names() const {
    return std::ranges::all_of(indicators_, [&](std::size_t i) { return is_numbered_label(i); }) &&
           std::ranges::any_of(indicators_,
                               [&](std::size_t i) { return profiles_[i].count > 0 && !holds_indicators(i); });
  }

  std::size_t value_by_content() const {
    if (const auto named = column_named(names_, "value"); named && is_free(*named)) return *named;
    Indices columns = free_columns([&](std::size_t i) { return holds_values(i) && !is_id_name(names_[i]); });
    const auto counts_rows = [&](std::size_t i) {
      const auto breaks_count = [&](const Cells& row, const Cells& next) {
        return number(next[i]) != number(row[i]).value_or(0) + 1;
      };
      return rows_.size() > 1 && std::ranges::adjacent_find(rows_, breaks_count) == rows_.end();
    };
    if (columns.size() > 1) std::erase_if(columns, counts_rows);
    if (columns.empty())  // reading it will say which cell is no number
      columns =
          free_columns([&](std::size_t i) { return profiles_[i].count > 0 && !profiles_[i].numeric(); });
    if (columns.size() != 1) refuse_columns(file_, names_, columns, "label");
    return columns.front();
  }

  bool holds_values(std::size_t i) const {
    const auto is_value = [&](const Cells& row) {
      return is_number_cell(trim(std::string_view(row[i]).substr(0, row[i].find('%'))));
    };
    return 2 * static_cast<std::size_t>(std::ranges::count_if(rows_, is_value)) > profiles_[i].count;
  }

  /// The columns without a role yet that satisfy `holds`.
  Indices free_columns(const std::function<bool(std::size_t)>& holds) const {
    return columns_where(names_, [&](std::size_t i) { return is_free(i) && holds(i); });
  }

  /// Another column of sentences may be the second half of a pair. A short one, such as a title, gets a note.
  void check_other_texts(std::size_t text, bool is_given) const {
    const Indices halves =
        free_columns([&](std::size_t i) { return is_pair_name(names_[i]) && profiles_[i].wordy(); });
    if (!is_given && !halves.empty())
      ambiguous({std::min(text, halves[0]), std::max(text, halves[0])}, "text");
    const Indices others = free_columns([&](std::size_t i) {
      const Profile& profile = profiles_[i];
      return 2 * profile.count > rows_.size() && profile.words >= 3 * profile.count &&
             !profile.label_like() && (profile.distinct > 1 || rows_.size() == 1);
    });
    for (const std::size_t other : others) {
      const Profile& profile = profiles_[other];
      if (!is_given && profile.words >= 4 * profile.count && 3 * profile.bytes >= profiles_[text].bytes)
        ambiguous({std::min(text, other), std::max(text, other)}, "text");
    }
    if (!others.empty())
      file_.summary.notes.push_back("did not read the text in column " + list_columns(names_, others));
  }

  std::optional<std::size_t> by_name(const Names& known, std::string_view flag) const {
    Indices ranks;
    for (const std::string& name : names_) ranks.push_back(rank_of(name, known));
    for (std::size_t rank = 0; rank < unknown_name; ++rank) {
      const Indices matches = free_columns([&](std::size_t i) {
        // A less reliable name must also fit the contents: a "review" may be a number of stars.
        const Profile& profile = profiles_[i];
        const bool fits = flag == "text" ? !profile.numeric() : !profile.wordy() || profile.label_like();
        if (flag == "label" && file_.target == Target::value) return ranks[i] == rank && holds_values(i);
        return ranks[i] == rank && (rank == 0 || fits || (flag == "label" && file_.target == Target::labels));
      });
      if (matches.size() > 1) ambiguous(matches, flag);
      if (matches.size() == 1) return matches.front();
    }
    return std::nullopt;
  }

  /// By its name, or because its values are codes of one length.
  bool holds_ids(std::size_t i) const {
    const auto is_code = [&](const Cells& row) {
      return row[i].size() == rows_[0][i].size() && row[i].find_first_of("0123456789") < row[i].size();
    };
    return is_id_name(names_[i]) ||
           (rows_.size() > 1 && profiles_[i].phrases == 0 && std::ranges::all_of(rows_, is_code));
  }

  /// The column with the most distinct content. Phrases count more, since ids and addresses are long too.
  std::size_t text_by_content() const {
    const auto content = [&](std::size_t i) {
      return profiles_[i].distinct_bytes * (profiles_[i].wordy() ? 4 : 1);
    };
    Indices columns = free_columns([&](std::size_t i) {
      return names_.size() == 1 || (!profiles_[i].numeric() && (profiles_[i].count > 0 || rows_.empty()));
    });
    const bool has_ids =
        names_.size() > 1 && std::erase_if(columns, [&](auto i) { return holds_ids(i); }) > 0;
    if (columns.empty()) missing("text");
    const std::size_t best = *std::ranges::max_element(columns, {}, content);
    if (has_ids && !label_ && !profiles_[best].wordy() && profiles_[best].label_like()) missing("text");
    std::erase_if(columns, [&](std::size_t i) {
      return i != best && (!profiles_[i].wordy() || profiles_[i].label_like() ||
                           2 * profiles_[i].count <= rows_.size() || 20 * content(i) < content(best));
    });
    if (columns.size() > 1) ambiguous(columns, "text");
    return best;
  }

  std::size_t label_by_content() const {
    Indices columns = free_columns([&](std::size_t i) {
      const Profile& profile = profiles_[i];
      const bool unnamed_index =
          i == 0 && names_[0].empty() && !names_.back().empty();  // as pandas writes it
      const bool identifies = profile.distinct == profile.count && (profile.count >= 20 || unnamed_index);
      return profile.count > 0 && !identifies && !is_id_name(names_[i]);
    });
    const auto unlikely = [&](std::size_t i) {
      return !profiles_[i].label_like() || 2 * profiles_[i].count <= rows_.size();
    };
    if (columns.size() > 1) std::erase_if(columns, unlikely);
    if (columns.size() > 1) ambiguous(columns, "label");
    if (columns.empty()) missing("label");
    return columns.front();
  }

  [[noreturn]] void ambiguous(const Indices& columns, std::string_view flag) const {
    const bool may_be_pairs = flag == "text" && file_.goal == Goal::labels;
    refuse_columns(file_, names_, columns, flag,
                   may_be_pairs ? " (if two of them are a pair, --pair-column names the second)" : "");
  }

  [[noreturn]] void missing(std::string_view flag) const { refuse_columns(file_, names_, {}, flag); }

  OpenFile& file_;
  const Cells& names_;
  std::span<const Cells> rows_;

  std::vector<Profile> profiles_;
  std::optional<std::size_t> text_;
  std::optional<std::size_t> label_;
  std::optional<std::size_t> pair_;
  Indices indicators_;
};

}  // namespace

bool is_text_name(std::string_view name) {
  return name.find(' ') == std::string_view::npos && rank_of(name, text_names) != unknown_name;
}

bool is_label_name(std::string_view name) {
  return name.find(' ') == std::string_view::npos && rank_of(name, label_names) != unknown_name;
}

std::size_t commonest(const Indices& values) {
  std::unordered_map<std::size_t, std::size_t> counts;
  for (const std::size_t value : values) ++counts[value];
  return *std::ranges::max_element(values, {}, [&](std::size_t value) { return counts[value]; });
}

Indices columns_where(const Cells& names, const std::function<bool(std::size_t)>& holds) {
  Indices found;
  for (std::size_t i = 0; i < names.size(); ++i) {
    if (holds(i)) found.push_back(i);
  }
  return found;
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

bool Profile::label_like() const {
  if (count == 0 || bytes > 40 * count) return false;
  if (count <= 5 && !wordy()) return true;
  return distinct < count && 2 * singles <= count;
}

std::string list_columns(const Cells& names, const Indices& columns) {
  const std::size_t count = columns.empty() ? names.size() : columns.size();
  std::vector<std::string> items;
  while (items.size() < std::min<std::size_t>(count, 20)) {
    const std::size_t i = columns.empty() ? items.size() : columns[items.size()];
    items.push_back(names[i].empty() ? std::to_string(i + 1) : fmt::format("{} {}", i + 1, shown(names[i])));
  }
  return join(items, ", ") + (items.size() < count ? ", ..." : "");
}

Columns choose_columns(OpenFile& file, const Cells& names, std::span<const Cells> rows) {
  return ColumnChooser(file, names, rows).choose();
}

std::optional<std::size_t> find_column(const Cells& names, const std::string& wanted) {
  const auto position = whole_number(wanted);
  return position && *position >= 1 && *position <= names.size() ? *position - 1
                                                                 : column_named(names, wanted);
}

std::size_t given_column(const OpenFile& file, const Cells& names, const std::string& wanted,
                         std::string_view role) {
  if (const auto column = find_column(names, wanted)) return *column;
  if (const auto rivals = columns_named(names, wanted); !rivals.empty())
    refuse_columns(file, names, rivals, role);
  file.fail(
      fmt::format("--{}-column {} is none of its columns: {}", role, shown(wanted), list_columns(names, {})));
}

void refuse_columns(const OpenFile& file, const Cells& names, const Indices& rivals, std::string_view role,
                    std::string_view reason) {
  if (rivals.empty()) {
    file.fail(fmt::format("found no {0} among the columns {1}; if it is there, name it with --{0}-column",
                          role, list_columns(names, {})));
  }
  file.fail(fmt::format("the {0} could be any of the columns {1}{2}; choose with --{0}-column", role,
                        list_columns(names, rivals), reason));
}

std::string column_name(const Cells& names, std::size_t column, bool by_position) {
  return names[column].empty() && by_position ? fmt::format("{} of {}", column + 1, names.size())
                                              : names[column];
}

std::optional<std::size_t> column_named(const Cells& names, const std::string& name) {
  const auto columns = name.empty() ? Indices() : columns_named(names, name);
  return columns.size() == 1 ? std::optional(columns.front()) : std::nullopt;
}

std::string unused_name(std::string name, const Cells& taken) {
  while (std::ranges::find(taken, name) != taken.end()) name.insert(0, "predicted_");
  return name;
}

}  // namespace heed::datasets::files

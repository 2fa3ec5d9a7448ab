// The one step from a table's rows, whatever file they came in, to examples or to records.
#include <algorithm>
#include <heed/datasets/detail/formats/annotations.hpp>
#include <heed/datasets/detail/formats/table.hpp>
#include <heed/datasets/detail/guess/labels.hpp>
#include <heed/datasets/detail/guess/tagged_columns.hpp>

namespace heed::datasets::files {
namespace {

class TableParser : public FormatReader {
 public:
  TableParser(OpenFile& input, std::unique_ptr<Table> table) : FormatReader(input), table_(std::move(table)) {
    const Cells& names = table_->names;
    const bool is_json = input.summary.format == Format::jsonl;
    if (table_->sample.empty() && (input.goal != Goal::records || names == Cells{""})) return;
    if (input.goal == Goal::tags || (input.goal == Goal::records && (is_json || input.options.keep_words)))
      shape_ = find_tagged_shape(input, names, table_->sample);
    if (input.goal == Goal::records && shape_.kind == word_rows && !input.options.keep_words) shape_ = {};
    if (input.goal == Goal::tags && shape_.candidates.empty()) refuse_as_untagged();

    shape_.kind == none || shape_.kind == offsets ? choose_text() : choose_words();
    if (input.goal == Goal::tags) choose_tags();
    if (answer_) statuses_ = usual_column(names, names[*answer_] + ".status");
    if (answer_) holds_results_ = statuses_ || any_in_sample(*answer_, holds_results);
    find_verdict();
    input.names_annotators = usual_column(names, "annotator").has_value();
    if (input.goal == Goal::labels && answer_) count_labels_beside_spare_column();
    if (shape_.kind == offsets && answer_) refuse_shifted_offsets(input, table_->sample, text_, *answer_);
    list_columns_ = columns_where(names, [&](std::size_t i) {
      return (i == text_ || i == answer_) && any_in_sample(i, std::not_fn(&Value::is_text));
    });
    text_beside_words_ = usual_column(names, "text");
    table_->sample = {};
  }

  bool takes_tags() const override { return shape_.kind == word_rows; }
  std::string header(const Cells& names) const override { return table_->header(names); }

  std::string with_fields(const detail::SourceRecord& record,
                          const std::vector<detail::Field>& fields) const override {
    return table_->with_fields(record.source, fields);
  }

  std::string with_tags(const detail::SourceRecord& record, const Cells& tags) const override {
    if (!takes_tags()) return FormatReader::with_tags(record, tags);
    check_tag_count(tags.size(), record.row_ends.size());
    if (tags.empty()) return with_fields(record, {{"predicted_tags", ""}});
    std::string rows;
    for (std::size_t i = 0, start = 0; i < tags.size(); start = record.row_ends[i++])
      rows += table_->with_fields(record.source.substr(start, record.row_ends[i] - start),
                                  {{"predicted_tags", tags[i]}});
    return rows;
  }

 private:
  using enum TaggedShape::Kind;

  // Choosing the columns.

  bool any_in_sample(std::size_t column, auto holds) const {
    return std::ranges::any_of(table_->sample, [&](const Values& row) { return holds(row[column]); });
  }

  [[noreturn]] void refuse_as_untagged() const {
    if (!input_.options.text_column.empty())
      given_column(input_, table_->names, input_.options.text_column, "text");
    input_.fail(
        "found no column with a tag for each word, and no entities with offsets; --text-column and "
        "--tag-column name them, and whole texts with a label each are for a classifier");
  }

  void choose_text() {
    std::vector<Cells> rows;
    for (const Values& values : table_->sample) {
      Cells& row = rows.emplace_back();
      for (const Value& value : values) {
        const auto labels = listed_labels(first_answer(value));
        const bool is_set = input_.target == Target::labels && !value.is_text();
        row.emplace_back(labels && !labels->empty() ? labels->front()
                         : is_set                   ? "[]"
                                                    : trim(first_answer(value).text));
      }
    }
    columns_ = choose_columns(input_, table_->names, rows);
    text_ = columns_.text;
    answer_ = columns_.label;
    std::string& told = input_.summary.columns += "text in " + table_->describe(text_);
    if (columns_.pair) told += ", paired with " + table_->describe(*columns_.pair);
    if (answer_)
      told += (input_.target == Target::value ? ", value in " : ", label in ") + table_->describe(*answer_);
    if (!columns_.marks.empty()) told += ", a label in each of " + counted(columns_.marks.size(), "column");
    table_->keeps_spaces = shape_.kind == offsets || (shape_.kind == none && input_.goal == Goal::records);
  }

  void choose_words() {
    const std::string& given = input_.options.text_column;
    text_ = given.empty() ? shape_.words : given_column(input_, table_->names, given, "text");
    input_.summary.column_names.text = column_name(table_->names, text_, !given.empty());
    for (const std::size_t column : shape_.sentence_marks)
      input_.summary.columns += fmt::format("sentences by {}, ", table_->describe(column));
    input_.summary.columns += "words in " + table_->describe(text_);
  }

  void choose_tags() {
    const Cells& names = table_->names;
    std::vector<Views> tags(names.size());
    for (const std::size_t column : shape_.candidates) {
      // Any two columns of entities are rivals, as two levels of span tags are.
      if (shape_.kind == offsets) tags[column] = {"B-entity", "O"};
      for (std::size_t i = 0; i < table_->sample.size() && shape_.kind != offsets; ++i) {
        const Values& row = table_->sample[i];
        std::ranges::copy(items_of(row[column], items_of(row[text_]).size()),
                          std::back_inserter(tags[column]));
      }
    }
    answer_ = choose_tag_column(input_, names, tags,
                                shape_.kind == offsets ? "entities ents spans annotations label labels"
                                : shape_.kind == lists ? "tags labels ner_tags upos pos_tags tag label"
                                                       : "tag tags label labels");
    if (answer_ == text_)
      input_.fail(fmt::format("{} cannot hold both the words and the tags", table_->describe(text_)));
    input_.summary.columns +=
        (shape_.kind == offsets ? ", entities in " : ", tags in ") + table_->describe(*answer_);
  }

  /// Prodigy keeps the examples that were turned down, and says so in "answer".
  void find_verdict() {
    const auto column = usual_column(table_->names, "answer");
    const auto is_other = [](const Value& value) {
      return !value.text.empty() && !is_one_of(fold(value.text), "accept reject ignore");
    };
    if (column && column != answer_ && input_.goal != Goal::records && !any_in_sample(*column, is_other))
      verdict_ = column;
  }

  void count_labels_beside_spare_column() {
    const Cells& names = table_->names;
    if (*answer_ < text_ || *answer_ + 1 == names.size() || names[*answer_].empty() ||
        !names[*answer_ + 1].empty())
      return;
    for (const Values& row : table_->sample) ++sampled_labels_[std::string(trim(row[*answer_].text))];
  }

  // Reading.

  /// An unquoted delimiter in the text pushes the label into a spare column, where no row seems too long.
  void refuse_shifted_label(const std::string& label) const {
    if (sampled_labels_.empty()) return;
    const auto count = [&](std::string_view text) {
      const auto found = sampled_labels_.find(trim(text));
      return found == sampled_labels_.end() || is_blank(text) ? 0 : found->second;
    };
    if (count(label) <= 1 && count(row_.values[*answer_ + 1].text) > count(label)) {
      input_.reject(row_.line, "the wrong number of columns",
                    "the label lies one column too far; a text that holds the delimiter needs quotes");
    }
  }

  bool has_more() override { return row_waits_ || table_->has_more(); }

  Entry parse() override {
    if (shape_.kind == word_rows) return gather_word_rows();
    table_->read(row_);
    Entry entry;
    entry.line = row_.line;
    entry.source = std::move(row_.source);
    entry.skip = row_.skip;
    if (entry.skip != nullptr) return entry;
    for (const std::size_t column : list_columns_) {
      if (shape_.kind != none && row_.values[column].is_text())
        row_.values[column] = parsed_cell(row_.values[column]);
    }
    if (statuses_)
      row_.values[*answer_] =
          as_responses(parsed_cell(row_.values[*answer_]), parsed_cell(row_.values[*statuses_]));
    const Value* answer = answer_ ? &row_.values[*answer_] : nullptr;
    if (answer != nullptr && holds_results_) answer = agreed_result(input_, *answer, row_.line);
    if (verdict_ && is_one_of(fold(row_.values[*verdict_].text), "reject ignore")) {
      entry.skip = R"(its "answer" is reject or ignore)";
    } else if (holds_results_ && answer == nullptr) {
      entry.skip = "not annotated, or cancelled";
    } else if (shape_.kind == lists) {
      read_lists(answer, entry);
    } else if (shape_.kind == offsets) {
      const auto entities = listed_entities(*answer);
      if (!entities) refuse_value(*answer_, "a list of entities, each with a start, an end and a type");
      tag_entities(input_, text_in(text_), *entities, entry);
      if (entry.tokens.empty()) entry.skip = "no text";
    } else {
      read_text(answer, entry);
    }
    return entry;
  }

  void read_text(const Value* answer, Entry& entry) {
    std::string& text = text_in(text_);
    entry.indent = is_blank(text) ? 0 : trim(text).data() - text.data();
    entry.text = trimmed(std::move(text));
    if (columns_.pair) entry.pair = trimmed(std::move(text_in(*columns_.pair)));
    if (input_.target == Target::labels)
      entry.labels = answer == nullptr ? marked_labels() : labels_in(*answer);
    if (answer != nullptr && !entry.labels) entry.label = label_in(*answer);
    if (holds_results_ && !entry.labels && entry.label.empty())
      entry.skip = "no choice in its annotation (for ratings and taxonomies, export CSV)";
    refuse_shifted_label(entry.label);
  }

  Cells marked_labels() const {
    Cells labels;
    for (const std::size_t column : columns_.marks) {
      const std::string_view cell = trim(row_.values[column].text);
      if (columns_.marks_are_names) {
        if (!means_no_label(cell)) labels.emplace_back(cell);
        continue;
      }
      const auto applies = mark_in(cell);
      if (!applies || !row_.values[column].is_text())
        refuse_value(column, "0 or 1; --label-column A,B,C names the labels' columns");
      if (*applies)
        labels.push_back(table_->names[column].empty() ? std::to_string(column + 1) : table_->names[column]);
    }
    for (const Value& member : table_->late_members) {
      if (input_.options.label_column.empty() && mark_in(member.text) == true) labels.push_back(member.name);
    }
    return labels;
  }

  /// From a list, or an object with a mark for each label. Nothing for a plain cell.
  std::optional<Cells> labels_in(const Value& value) const {
    const Value whole = parsed_cell(value);
    if (whole.is_text()) return std::nullopt;
    if (auto labels = listed_labels(whole)) return labels;
    Cells labels;
    for (const Value& member : whole.items) {
      const auto applies = mark_in(member.text);
      if (whole.kind != Value::Kind::object || !applies || !member.is_text())
        refuse_value(*answer_, "a list of labels");
      if (*applies) labels.push_back(member.name);
    }
    return labels;
  }

  static std::string trimmed(std::string text) {
    return trim(text).size() == text.size() ? std::move(text) : std::string(trim(text));
  }

  [[noreturn]] void refuse_value(std::size_t column, std::string_view wanted) const {
    input_.reject(row_.line, "a value of the wrong kind",
                  fmt::format("{} is not {}", table_->describe(column), wanted));
  }

  std::string& text_in(std::size_t column) {
    Value& value = row_.values[column];
    if (value.is_flat_list() && value.items.size() == 1) return value.items.front().text;
    if (value.items.empty()) return value.text;
    input_.decline(
        row_.line, "several texts",
        fmt::format(
            "{} holds several values, where one text is wanted; each example needs a row or an object of "
            "its own, and --text-column names its text",
            table_->describe(column)));
  }

  std::string label_in(const Value& value) const {
    if (value.is_text() && (input_.options.exact_labels || !value.text.starts_with('[')))
      return std::string(trim(value.text));
    const Value list = parsed_cell(value);
    if (list.is_text()) return std::string(trim(value.text));
    if (const auto labels = listed_labels(list)) return one_label(input_, *labels, row_.line);
    input_.decline(
        row_.line, "a value of the wrong kind",
        table_->describe(*answer_) + (!listed_entities(list).value_or(std::vector<SpanAnnotation>()).empty()
                                          ? " holds entities with offsets, which are for a tagger"
                                          : " is not a label; --label-column names another column"));
  }

  Cells words_in(std::size_t column, std::size_t wanted) const {
    const Value& value = row_.values[column];
    Views items = items_of(value, wanted);
    if (column == answer_) std::ranges::replace(items, std::string_view(), std::string_view("_"));  // null
    const bool is_list = std::ranges::count(list_columns_, column) > 0;
    if ((is_list && !is_blank(value.text)) || std::ranges::count(items, std::string_view()) > 0)
      refuse_value(column, "a list of words, none of them empty");
    return {items.begin(), items.end()};
  }

  void read_lists(const Value* tags, Entry& entry) {
    entry.tokens = words_in(text_, 0);
    if (text_beside_words_ && text_beside_words_ != text_)
      entry.text = trim(row_.values[*text_beside_words_].text);
    if (tags == nullptr) return;
    entry.tags = words_in(*answer_, entry.tokens.size());
    if (entry.tags.size() != entry.tokens.size()) {
      input_.reject(entry.line, "tokens and tags differ in number",
                    fmt::format("the line has {} but {}", counted(entry.tokens.size(), "token"),
                                counted(entry.tags.size(), "tag")));
    }
    if (entry.tokens.empty()) entry.skip = "a sentence without words";
  }

  /// The sentence is kept in `sentence_`, since a pipe may break this off.
  Entry gather_word_rows() {
    while (row_waits_ || table_->has_more()) {
      try {
        if (!std::exchange(row_waits_, false)) table_->read(row_);
        if (!add_word_row()) break;
      } catch (const Malformed& fault) {
        if (!input_.options.skip_invalid) throw;
        if (!fault_) fault_ = fault;
      }
    }
    Entry entry = std::exchange(sentence_, {});
    if (const auto fault = std::exchange(fault_, std::nullopt)) throw Malformed(*fault);
    return entry;
  }

  /// False if the sentence is complete.
  bool add_word_row() {
    const bool is_begun = !sentence_.tokens.empty() || fault_;
    if (row_.skip == nullptr && input_.goal == Goal::records && is_blank(row_.values[text_].text))
      row_.skip = "no word";
    if (row_.skip != nullptr) {
      const bool is_break = shape_.sentence_marks.empty() && row_.skip == empty_row;
      if (input_.goal != Goal::records) {
        if (!is_break) count_skipped(input_.summary, row_.skip, row_.line);
        return !is_break;
      }
      row_waits_ = is_begun;
      if (!is_begun) sentence_.source = std::move(row_.source);
      return false;
    }
    marks_.resize(shape_.sentence_marks.size());
    for (std::size_t i = 0; i < marks_.size(); ++i) {
      const std::string_view mark = trim(row_.values[shape_.sentence_marks[i]].text);
      if (mark.empty() || mark == marks_[i]) continue;
      marks_[i] = mark;
      row_waits_ = is_begun;
    }
    if (row_waits_) return false;

    if (!is_begun) sentence_.line = row_.line;
    if (is_blank(row_.values[text_].text)) input_.reject(row_.line, "an empty cell", "the word is empty");
    sentence_.tokens.push_back(trimmed(std::move(row_.values[text_].text)));
    if (answer_) sentence_.tags.push_back(trimmed(std::move(row_.values[*answer_].text)));
    if (answer_ && sentence_.tags.back().empty())
      input_.decline(row_.line, "an empty cell",
                     "the tag is empty; write O outside a span, or _ for a word that has none");
    if (input_.goal == Goal::records)
      sentence_.row_ends.push_back(sentence_.source.append(row_.source).size());
    input_.check_sentence(sentence_.tokens.size(), sentence_.line);
    return true;
  }

  std::unique_ptr<Table> table_;
  TaggedShape shape_;
  std::size_t text_ = 0;               // or the words
  std::optional<std::size_t> answer_;  // the label, the tags or the entities
  Columns columns_;                    // of whole texts
  std::optional<std::size_t> verdict_;
  std::optional<std::size_t> statuses_;
  std::optional<std::size_t> text_beside_words_;
  Indices list_columns_;
  std::map<std::string, std::size_t, std::less<>> sampled_labels_;  // only if a spare column follows theirs
  bool holds_results_ = false;

  TableRow row_;
  bool row_waits_ = false;  // it has been read, and belongs to the next sentence
  Entry sentence_;
  Cells marks_;
  std::optional<Malformed> fault_;
};

}  // namespace

std::unique_ptr<FormatReader> table_parser(OpenFile& input, Format format) {
  return std::make_unique<TableParser>(
      input, format == Format::jsonl ? json_table(input) : delimited_table(input, format));
}

}  // namespace heed::datasets::files

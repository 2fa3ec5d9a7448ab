// Turns a table's rows, from any kind of file, into examples or records.
#include <heed/datasets/detail/formats/annotations.hpp>
#include <heed/datasets/detail/formats/table.hpp>
#include <heed/datasets/detail/guess/columns.hpp>
#include <heed/datasets/detail/guess/labels.hpp>

namespace heed::datasets::files {
namespace {

class TableReader : public FormatReader {
 public:
  TableReader(OpenFile& file, std::unique_ptr<Table> table) : FormatReader(file), table_(std::move(table)) {
    const Cells& names = table_->names;
    const bool is_json = file.summary.format == Format::jsonl;
    if (table_->sample.empty() && (file.goal != Goal::records || names == Cells{""})) return;
    if (file.goal == Goal::tags || (file.goal == Goal::records && (is_json || file.options.keep_words)))
      shape_ = find_tagged_shape(file, names, table_->sample);
    if (file.goal == Goal::records && shape_.kind == word_rows && !file.options.keep_words) shape_ = {};
    if (file.goal == Goal::tags && shape_.candidates.empty()) refuse_as_untagged();

    shape_.kind == none || shape_.kind == offsets ? choose_text() : choose_words();
    if (file.goal == Goal::tags) choose_tags();
    if (answer_) statuses_ = column_named(names, names[*answer_] + ".status");
    if (answer_) holds_results_ = statuses_ || any_in_sample(*answer_, holds_results);
    find_verdict();
    file.names_annotators = column_named(names, "annotator").has_value();
    if (file.goal == Goal::labels && answer_) count_labels_beside_spare_column();
    if (shape_.kind == offsets && answer_) refuse_shifted_offsets(file, table_->sample, text_, *answer_);
    list_columns_ = columns_where(names, [&](std::size_t i) {
      return (i == text_ || i == answer_) && any_in_sample(i, std::not_fn(&Value::is_text));
    });
    text_beside_words_ = column_named(names, "text");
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
    if (!file_.options.text_column.empty())
      given_column(file_, table_->names, file_.options.text_column, "text");
    file_.fail(
        "found no column with a tag for each word, and no entities with offsets; --text-column and "
        "--tag-column name them, and whole texts with a label each are for a classifier");
  }

  void choose_text() {
    std::vector<Cells> rows;
    for (const Values& values : table_->sample) {
      Cells& row = rows.emplace_back();
      for (const Value& value : values) {
        const auto labels = listed_labels(first_answer(value));
        const bool is_set = file_.target == Target::labels && !value.is_text();
        row.emplace_back(labels && !labels->empty() ? labels->front()
                         : is_set                   ? "[]"
                                                    : trim(first_answer(value).text));
      }
    }
    columns_ = choose_columns(file_, table_->names, rows);
    text_ = columns_.text;
    answer_ = columns_.label;
    std::string& description = file_.summary.columns += "text in " + table_->describe(text_);
    if (columns_.pair) description += ", paired with " + table_->describe(*columns_.pair);
    if (answer_)
      description +=
          (file_.target == Target::value ? ", value in " : ", label in ") + table_->describe(*answer_);
    if (!columns_.indicators.empty())
      description += ", a label in each of " + counted(columns_.indicators.size(), "column");
    table_->keeps_spaces = shape_.kind == offsets || (shape_.kind == none && file_.goal == Goal::records);
  }

  void choose_words() {
    const std::string& given = file_.options.text_column;
    text_ = given.empty() ? shape_.words : given_column(file_, table_->names, given, "text");
    file_.summary.column_names.text = column_name(table_->names, text_, !given.empty());
    for (const std::size_t column : shape_.sentence_id_columns)
      file_.summary.columns += fmt::format("sentences by {}, ", table_->describe(column));
    file_.summary.columns += "words in " + table_->describe(text_);
  }

  void choose_tags() {
    const Cells& names = table_->names;
    std::vector<Views> tags(names.size());
    for (const std::size_t column : shape_.candidates) {
      // A made-up sample of span tags, so that two columns of entities count as ambiguous.
      if (shape_.kind == offsets) tags[column] = {"B-entity", "O"};
      for (std::size_t i = 0; i < table_->sample.size() && shape_.kind != offsets; ++i) {
        const Values& row = table_->sample[i];
        std::ranges::copy(items_of(row[column], items_of(row[text_]).size()),
                          std::back_inserter(tags[column]));
      }
    }
    answer_ = choose_tag_column(file_, names, tags,
                                shape_.kind == offsets ? "entities ents spans annotations label labels"
                                : shape_.kind == lists ? "tags labels ner_tags upos pos_tags tag label"
                                                       : "tag tags label labels");
    if (answer_ == text_)
      file_.fail(fmt::format("{} cannot hold both the words and the tags", table_->describe(text_)));
    file_.summary.columns +=
        (shape_.kind == offsets ? ", entities in " : ", tags in ") + table_->describe(*answer_);
  }

  /// Prodigy also exports rejected examples, and says so in "answer".
  void find_verdict() {
    const auto column = column_named(table_->names, "answer");
    const auto is_other = [](const Value& value) {
      return !value.text.empty() && !is_one_of(fold(value.text), "accept reject ignore");
    };
    if (column && column != answer_ && file_.goal != Goal::records && !any_in_sample(*column, is_other))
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
      file_.reject(row_.line, "the wrong number of columns",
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
    if (answer != nullptr && holds_results_) answer = agreed_result(file_, *answer, row_.line);
    if (verdict_ && is_one_of(fold(row_.values[*verdict_].text), "reject ignore")) {
      entry.skip = R"(its "answer" is reject or ignore)";
    } else if (holds_results_ && answer == nullptr) {
      entry.skip = "not annotated, or cancelled";
    } else if (shape_.kind == lists) {
      read_lists(answer, entry);
    } else if (shape_.kind == offsets) {
      const auto entities = listed_entities(*answer);
      if (!entities) refuse_value(*answer_, "a list of entities, each with a start, an end and a type");
      tag_entities(file_, text_in(text_), *entities, entry);
      if (entry.tokens.empty()) entry.skip = "no text";
    } else {
      read_text(answer, entry);
    }
    return entry;
  }

  void read_text(const Value* answer, Entry& entry) {
    std::string& text = text_in(text_);
    entry.indent = is_blank(text) ? 0 : trim(text).data() - text.data();
    const bool is_verbatim =
        file_.options.keep_spaces && file_.summary.format == Format::jsonl && !is_blank(text);
    entry.text = is_verbatim ? std::move(text) : trimmed(std::move(text));
    if (columns_.pair) entry.pair = trimmed(std::move(text_in(*columns_.pair)));
    if (file_.target == Target::labels)
      entry.labels = answer == nullptr ? indicated_labels() : labels_in(*answer);
    if (answer != nullptr && !entry.labels) entry.label = label_in(*answer);
    if (holds_results_ && !entry.labels && entry.label.empty())
      entry.skip = "no choice in its annotation (for ratings and taxonomies, export CSV)";
    refuse_shifted_label(entry.label);
  }

  Cells indicated_labels() const {
    Cells labels;
    for (const std::size_t column : columns_.indicators) {
      const std::string_view cell = trim(row_.values[column].text);
      if (columns_.indicators_are_names) {
        if (!means_no_label(cell)) labels.emplace_back(cell);
        continue;
      }
      const auto applies = indicator_in(cell);
      if (!applies || !row_.values[column].is_text())
        refuse_value(column, "0 or 1; --label-column A,B,C names the labels' columns");
      if (*applies)
        labels.push_back(table_->names[column].empty() ? std::to_string(column + 1) : table_->names[column]);
    }
    for (const Value& member : table_->late_members) {
      if (file_.options.label_column.empty() && indicator_in(member.text) == true)
        labels.push_back(member.name);
    }
    return labels;
  }

  /// From a list, or an object with a 0 or 1 for each label. Nothing for a plain cell.
  std::optional<Cells> labels_in(const Value& value) const {
    const Value whole = parsed_cell(value);
    if (whole.is_text()) return std::nullopt;
    if (auto labels = listed_labels(whole)) return labels;
    Cells labels;
    for (const Value& member : whole.items) {
      const auto applies = indicator_in(member.text);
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
    file_.reject(row_.line, "a value of the wrong kind",
                 fmt::format("{} is not {}", table_->describe(column), wanted));
  }

  std::string& text_in(std::size_t column) {
    Value& value = row_.values[column];
    if (value.is_flat_list() && value.items.size() == 1) return value.items.front().text;
    if (value.items.empty()) return value.text;
    file_.decline(
        row_.line, "several texts",
        fmt::format(
            "{} holds several values, where one text is wanted; each example needs a row or an object of "
            "its own, and --text-column names its text",
            table_->describe(column)));
  }

  std::string label_in(const Value& value) const {
    if (value.is_text() && (file_.options.exact_labels || !value.text.starts_with('[')))
      return std::string(trim(value.text));
    const Value list = parsed_cell(value);
    if (list.is_text()) return std::string(trim(value.text));
    if (const auto labels = listed_labels(list)) return one_label(file_, *labels, row_.line);
    file_.decline(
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
      file_.reject(entry.line, "tokens and tags differ in number",
                   fmt::format("the line has {} but {}", counted(entry.tokens.size(), "token"),
                               counted(entry.tags.size(), "tag")));
    }
    if (entry.tokens.empty()) entry.skip = "a sentence without words";
  }

  /// The partial sentence is a member, because WouldWait may interrupt this and it is then called again.
  Entry gather_word_rows() {
    while (row_waits_ || table_->has_more()) {
      try {
        if (!std::exchange(row_waits_, false)) table_->read(row_);
        if (!add_word_row()) break;
      } catch (const Malformed& fault) {
        if (!file_.options.skip_invalid) throw;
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
    if (row_.skip == nullptr && file_.goal == Goal::records && is_blank(row_.values[text_].text))
      row_.skip = "no word";
    if (row_.skip != nullptr) {
      const bool is_break = shape_.sentence_id_columns.empty() && row_.skip == empty_row;
      if (file_.goal != Goal::records) {
        if (!is_break) count_skipped(file_.summary, row_.skip, row_.line);
        return !is_break;
      }
      row_waits_ = is_begun;
      if (!is_begun) sentence_.source = std::move(row_.source);
      return false;
    }
    sentence_ids_.resize(shape_.sentence_id_columns.size());
    for (std::size_t i = 0; i < sentence_ids_.size(); ++i) {
      const std::string_view id = trim(row_.values[shape_.sentence_id_columns[i]].text);
      if (id.empty() || id == sentence_ids_[i]) continue;
      sentence_ids_[i] = id;
      row_waits_ = is_begun;
    }
    if (row_waits_) return false;

    if (!is_begun) sentence_.line = row_.line;
    if (is_blank(row_.values[text_].text)) file_.reject(row_.line, "an empty cell", "the word is empty");
    sentence_.tokens.push_back(trimmed(std::move(row_.values[text_].text)));
    if (answer_) sentence_.tags.push_back(trimmed(std::move(row_.values[*answer_].text)));
    if (answer_ && sentence_.tags.back().empty())
      file_.decline(row_.line, "an empty cell",
                    "the tag is empty; write O outside a span, or _ for a word that has none");
    if (file_.goal == Goal::records)
      sentence_.row_ends.push_back(sentence_.source.append(row_.source).size());
    file_.check_sentence(sentence_.tokens.size(), sentence_.line);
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
  Cells sentence_ids_;
  std::optional<Malformed> fault_;
};

}  // namespace

std::unique_ptr<FormatReader> table_reader(OpenFile& file, Format format) {
  return std::make_unique<TableReader>(
      file, format == Format::jsonl ? json_table(file) : delimited_table(file, format));
}

}  // namespace heed::datasets::files

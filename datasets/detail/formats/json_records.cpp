// JSON as a table. A record is an object or an array: one on each line, or all of them in one array.
#include <heed/core/detail/json_text.hpp>
#include <heed/datasets/detail/formats/table.hpp>
#include <heed/datasets/detail/guess/columns.hpp>
#include <heed/datasets/detail/io/limits.hpp>
#include <unordered_map>

namespace heed::datasets::files {
namespace {

/// Cuts the input into the texts of its records. The library would parse an array only as a whole.
class JsonSplitter {
 public:
  struct Piece {
    std::string text{};
    std::size_t line = 0;
    std::exception_ptr fault{};
  };

  explicit JsonSplitter(OpenFile& file) : file_(file) {
    const Views lines = file.sample();
    if (lines.empty()) return;
    const std::string_view first = trim(lines[0]);
    const bool is_whole = first.ends_with('}') || first.ends_with(']');
    in_array_ = opens_json_array(first) && !(is_whole && lines.size() > 1 && trim(lines[1]).starts_with('['));
    is_spread_ = in_array_ || first == "{";
    if (in_array_ && (lines.size() == 1 || file.peek(1)->break_before.empty())) file.summary.unit = "record";
  }

  /// Takes a line, and adds the records that end in it to `pieces`. False at the end of the input.
  bool read_line() {
    if (file_.peek() == nullptr) {
      if (depth_ == 0) return false;
      depth_ = 0;
      add_fault([&] {
        file_.reject(is_blank(open_.text) ? line_ : open_.line, "JSON that is cut short",
                     "a bracket is never closed");
      });
      return true;
    }
    line_ = file_.peek()->number;
    add_fault([&] {
      is_spread_ ? scan(file_.take()) : pieces.push_back({.text = file_.take().text, .line = line_});
    });
    return true;
  }

  std::deque<Piece> pieces;

 private:
  /// Queues an error among the records, so that it is thrown in file order.
  void add_fault(auto step) {
    try {
      step();
    } catch (const Malformed&) {
      pieces.push_back({.line = line_, .fault = std::current_exception()});
    }
  }

  void scan(const Line& line) {
    const std::size_t outside = in_array_ ? 1 : 0;
    if (!line.break_before.empty()) {  // or else it is the rest of a long line
      in_string_ = false;
      if (!open_.text.empty()) open_.text += ' ';
    }
    for (const char c : line.text) {
      const bool is_syntax = !in_string_;
      if (!std::exchange(escaped_, !escaped_ && in_string_ && c == '\\') && c == '"')
        in_string_ = !in_string_;
      const bool closes = is_syntax && (c == ']' || c == '}') && depth_ > 0;
      const bool is_between =
          is_syntax && (depth_ < outside ? c == '[' : depth_ == outside && (c == ',' || closes));
      depth_ += is_syntax && (c == '[' || c == '{') ? 1 : 0;
      depth_ -= closes ? 1 : 0;
      if (open_.text.empty()) open_.line = file_.summary.unit == "record" ? records_ + 1 : line.number;
      if (!is_between && (!open_.text.empty() || !is_blank({&c, 1}))) open_.text += c;
      if ((is_between || (closes && depth_ <= outside)) && !open_.text.empty()) {
        pieces.push_back(std::exchange(open_, {}));
        ++records_;
      }
    }
    if (depth_ == 0 && !open_.text.empty()) pieces.push_back(std::exchange(open_, {}));
    file_.check_bytes(open_.text.size(), open_.line, "the record");
  }

  OpenFile& file_;
  bool is_spread_ = false;  // a record may span lines, or share one
  bool in_array_ = false;
  Piece open_;
  std::size_t line_ = 0;
  std::size_t records_ = 0;
  std::size_t depth_ = 0;
  bool in_string_ = false;
  bool escaped_ = false;
};

class JsonTable : public Table {
 public:
  explicit JsonTable(OpenFile& file) : file_(file), splitter_(file) {
    constexpr std::size_t most_records = 2000;
    for (std::size_t lines = file.look_ahead(); lines > 0 && splitter_.pieces.size() < most_records; --lines)
      splitter_.read_line();
    if (splitter_.pieces.empty()) has_more();
    names.clear();
    std::size_t bytes = 0;
    for (const JsonSplitter::Piece& piece : splitter_.pieces) {
      if (sample.size() == most_records || bytes > limits::line_bytes / 8) break;
      bytes += std::min(piece.text.size(), limits::line_bytes / 64);
      ParsedValue record = parse_value(without_comma(piece.text));
      if (record.fault.empty() && !record.value.is_text()) spread(record.value, sample.emplace_back(), true);
    }
    if (names.empty()) names.emplace_back();
    for (Values& row : sample) row.resize(names.size());
    take_header();
  }

  bool has_more() override {
    while (splitter_.pieces.empty() && splitter_.read_line()) {
    }
    return !splitter_.pieces.empty();
  }

  void read(TableRow& row) override {
    const JsonSplitter::Piece piece = std::move(splitter_.pieces.front());
    splitter_.pieces.pop_front();
    if (piece.fault) std::rethrow_exception(piece.fault);
    const std::string_view text = without_comma(piece.text);
    row.line = piece.line;
    row.skip = text.empty() ? empty_row : std::exchange(header_is_next_, false) ? "the header" : nullptr;
    if (file_.goal == Goal::records) row.source = std::string(text) + '\n';
    if (row.skip != nullptr) return;

    ParsedValue record = parse_value(text);
    if (record.fault.empty() && record.value.is_text()) record.fault = "is not a JSON object or array";
    if (!record.fault.empty()) file_.reject(row.line, "not a JSON object", "the line " + record.fault);
    if (record.mended)
      file_.note("mended what is not strict JSON, such as NaN or half a surrogate pair", row.line);
    row.values.assign(names.size(), {});
    late_members.clear();
    spread(record.value, row.values, false);
  }

  std::string describe(std::size_t column) const override {
    return names[column].empty() ? fmt::format("item {}", column + 1) : shown(names[column]);
  }

  std::string with_fields(std::string_view source, const std::vector<detail::Field>& fields) const override {
    const std::size_t end = source.find_last_of("}])");
    if (end == std::string_view::npos) return std::string(source);
    const bool is_object = source[end] == '}';
    Cells taken;
    for (Value& member : parse_value(source).value.items) taken.push_back(std::move(member.name));
    std::string line(source.substr(0, end));
    for (const detail::Field& field : fields) {
      if (!taken.empty()) line += ',';
      taken.push_back(unused_name(field.name, taken));
      if (is_object) line += heed::detail::printable_json(taken.back()) + ':';
      line += field.is_json ? field.value : heed::detail::printable_json(field.value);
    }
    return line + source[end] + '\n';
  }

 private:
  static std::string_view without_comma(std::string_view text) {
    text = trim(text);
    return text.substr(0, text.size() - (text.ends_with(',') ? 1 : 0));
  }

  /// Puts each member in its column. Only the sample adds columns.
  void spread(Value& record, Values& row, bool adds) {
    for (std::size_t i = 0; i < record.items.size(); ++i) {
      Value& member = record.items[i];
      if (member.kind == Value::Kind::object && record.kind == Value::Kind::object &&
          is_opened(member.name)) {
        for (Value& inner : member.items)
          put(inner, column_for_member(member.name + '.' + inner.name, adds), row);
        continue;
      }
      const bool by_position = record.kind == Value::Kind::list;
      if (by_position && adds && i == names.size() && i < most_named_columns) names.emplace_back();
      put(member,
          by_position || (i < names.size() && names[i] == member.name) ? i
                                                                       : column_for_member(member.name, adds),
          row);
    }
  }

  /// Label Studio keeps the text in "data", and Argilla in "fields". The members of other objects are columns
  /// if a flag names one.
  bool is_opened(const std::string& name) const {
    const ReadOptions& options = file_.options;
    return is_one_of(name, "data fields responses") ||
           std::ranges::any_of(std::array{&options.text_column, &options.label_column, &options.tag_column,
                                          &options.pair_column, &options.usual_columns.pair,
                                          &options.usual_columns.text, &options.usual_columns.label},
                               [&](const auto* column) { return column->starts_with(name + '.'); });
  }

  /// Letter case does not count. Past the last column if there is none.
  std::size_t column_for_member(const std::string& name, bool adds) {
    if (const auto known = columns_.find(name); known != columns_.end()) return known->second;
    const std::string folded = fold(name);
    const auto alike = columns_.find(folded);
    const std::size_t column = alike != columns_.end() ? alike->second : names.size();
    if (!adds || column == most_named_columns) return column;
    if (column == names.size()) names.push_back(name);
    return columns_[name] = columns_[folded] = column;
  }

  void put(Value& value, std::size_t column, Values& row) {
    if (column >= names.size()) return late_members.push_back(std::move(value));
    row.resize(names.size());
    if (row[column].name.empty() || value.name == names[column]) row[column] = std::move(value);
  }

  /// Arrays may start with one that names the columns.
  void take_header() {
    if (sample.empty() || !columns_.empty()) return;
    const auto has = [&](auto is_name) {
      return std::ranges::any_of(sample[0], [&](const Value& value) { return is_name(value.text); });
    };
    header_is_next_ = file_.options.header.value_or(has(is_text_name) && has(is_label_name));
    if (!header_is_next_) return;
    std::ranges::transform(sample[0], names.begin(), &Value::text);
    sample.erase(sample.begin());
  }

  OpenFile& file_;
  JsonSplitter splitter_;
  std::unordered_map<std::string, std::size_t> columns_;
  bool header_is_next_ = false;
};

}  // namespace

std::unique_ptr<Table> json_table(OpenFile& file) {
  return std::make_unique<JsonTable>(file);
}

}  // namespace heed::datasets::files

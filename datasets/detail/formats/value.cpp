#include <fmt/core.h>

#include <heed/datasets/detail/formats/value.hpp>
#include <heed/datasets/detail/io/limits.hpp>
#include <nlohmann/json.hpp>

namespace heed::datasets::files {
namespace {

using Json = nlohmann::json;

/// Builds the value as the library parses, so that the limits hold before memory is spent.
class ValueBuilder final : public Json::json_sax_t {
 public:
  ParsedValue result;
  bool is_past_limit = false;

  explicit ValueBuilder(std::string_view text) {
    Json::sax_parse(text.data(), text.data() + text.size(), this);
  }

  bool null() override { return add({}); }
  bool boolean(bool value) override { return add(value ? "true" : "false"); }
  bool number_integer(number_integer_t value) override { return add(std::to_string(value)); }
  bool number_unsigned(number_unsigned_t value) override { return add(std::to_string(value)); }
  bool number_float(number_float_t /*value*/, const string_t& text) override { return add(text); }
  bool string(string_t& value) override { return add(value); }
  bool binary(binary_t& /*value*/) override { return false; }
  bool start_object(std::size_t /*size*/) override { return open(Value::Kind::object); }
  bool start_array(std::size_t /*size*/) override { return open(Value::Kind::list); }
  bool end_object() override { return end_array(); }
  bool end_array() override {
    open_.pop_back();
    return true;
  }

  bool key(string_t& name) override {
    name_ = name;
    return open_.back()->items.size() < limits::columns || stop("past", limits::columns, "members");
  }

  bool parse_error(std::size_t position, const std::string& /*token*/,
                   const Json::exception& /*error*/) override {
    result.fault = fmt::format("is not valid JSON at byte {}", position);
    return false;
  }

 private:
  bool stop(const char* how, std::size_t limit, const char* what) {
    result.fault = fmt::format("is {} the limit of {} {}", how, limit, what);
    is_past_limit = true;
    return false;
  }

  bool add(std::string_view text) {
    last_ = open_.empty() ? &result.value : &open_.back()->items.emplace_back();
    last_->text = text;
    if (!name_.empty()) last_->name.swap(name_);
    return ++count_ <= limits::values || stop("past", limits::values, "values");
  }

  bool open(Value::Kind kind) {
    if (!add({})) return false;
    last_->kind = kind;
    if (open_.size() < 2) last_->items.reserve(open_.empty() ? 4 : 8);
    open_.push_back(last_);
    return open_.size() <= limits::depth || stop("nested past", limits::depth, "levels");
  }

  std::vector<Value*> open_;
  Value* last_ = nullptr;
  std::string name_;
  std::size_t count_ = 0;
};

/// The code of \x41, \u0041 or \U00000041 at the start of `text`, which then loses it.
std::optional<char32_t> take_code(std::string_view& text) {
  if (!is_one_of(text.substr(0, 2), R"(\x \u \U)")) return std::nullopt;
  const std::size_t digits = text[1] == 'x' ? 2 : text[1] == 'u' ? 4 : 8;
  const auto code = text.size() >= digits + 2 ? hexadecimal(text.substr(2, digits)) : std::nullopt;
  if (code) text.remove_prefix(digits + 2);
  return code;
}

/// Moves the string in either kind of quotes at the start of `text` to `json`.
void move_string(std::string_view& text, std::string& json) {
  const char quote = text.front();
  const auto add = [&](char32_t code) {
    json += code < ' ' || code == '"' || code == '\\' ? fmt::format("\\u{:04x}", static_cast<unsigned>(code))
                                                      : utf8_of(code);
  };
  json += '"';
  for (text.remove_prefix(1); !text.empty() && text.front() != quote;) {
    if (const auto code = take_code(text)) {
      std::string_view rest = text;
      const auto pair = paired(*code, take_code(rest).value_or(0));
      if (pair) text = rest;
      add(pair.value_or(*code));
    } else if (text.front() == '\\') {
      json += text.starts_with("\\'") ? "'" : text.substr(0, 2);
      text.remove_prefix(std::min<std::size_t>(2, text.size()));
    } else {
      is_ascii(text.front()) ? add(text.front()) : json.push_back(text.front());
      text.remove_prefix(1);
    }
  }
  if (text.empty()) return;
  json += '"';
  text.remove_prefix(1);
}

/// What is neither Python nor JSON stays invalid.
std::string python_as_json(std::string_view text) {
  std::string json;
  while (!(text = trim(text)).empty()) {
    const char next = text.front();
    const bool closes = next == ']' || next == ')' || next == '}';
    if (closes && json.ends_with(',')) json.pop_back();
    const bool after_value =
        !json.empty() && std::string_view("[{,:").find(json.back()) == std::string_view::npos;
    if (after_value && !closes && next != ',' && next != ':') json += ',';
    if (next == '"' || next == '\'') {
      move_string(text, json);
      continue;
    }
    const std::string_view word =
        text.substr(0, std::max<std::size_t>(text.find_first_of("[](){},:\"' \t\r\n"), 1));
    text.remove_prefix(word.size());
    const bool is_null = is_one_of(word, "None NaN nan Infinity -Infinity inf -inf");
    if (is_null || is_one_of(word, "True False"))
      json += is_null ? "null" : fold(word);
    else
      json += word == "(" ? "[" : word == ")" ? "]" : word;
  }
  return json;
}

}  // namespace

const Value* Value::find(std::string_view names_between_spaces) const {
  if (kind != Kind::object) return nullptr;
  for (const std::string_view wanted : split_words(names_between_spaces)) {
    if (const auto found = std::ranges::find(items, wanted, &Value::name); found != items.end())
      return &*found;
  }
  return nullptr;
}

ParsedValue parse_value(std::string_view text) {
  ValueBuilder strict(trim(text));
  if (strict.result.fault.empty() || strict.is_past_limit) return std::move(strict.result);
  ValueBuilder lenient(python_as_json(text));
  lenient.result.mended = true;
  return std::move(lenient.result.fault.empty() || lenient.is_past_limit ? lenient.result : strict.result);
}

Value parsed_cell(const Value& cell) {
  const std::string_view text = trim(cell.text);
  if (!text.starts_with('[') && !text.starts_with('{')) return cell;
  ParsedValue parsed = parse_value(text);
  if (!parsed.fault.empty()) return cell;
  return std::move(parsed.value);
}

std::vector<Values> values_of(std::vector<std::vector<std::string>> rows) {
  std::vector<Values> values(rows.size());
  for (std::size_t i = 0; i < rows.size(); ++i) {
    for (std::string& cell : rows[i]) values[i].push_back({.text = std::move(cell)});
  }
  return values;
}

}  // namespace heed::datasets::files

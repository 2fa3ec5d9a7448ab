// JSON Lines: an object a line, with a text and a label, or with tokens and tags.
#include <algorithm>
#include <heed/datasets/detail/formats/parser.hpp>
#include <heed/datasets/detail/guess/columns.hpp>
#include <heed/datasets/detail/io/limits.hpp>
#include <map>
#include <nlohmann/json.hpp>

namespace heed::datasets::files {
namespace {

using Json = nlohmann::json;

/// A member of a line's object. Numbers and booleans are kept as text, and null as the empty text.
struct Member {
  std::string name;
  Cells values;  // one, unless it is an array
  bool is_array = false;
  bool is_nested = false;  // holds objects, or arrays within an array, which are not kept
};

/// Collects the members as the library parses. No tree is built, so the limits hold before memory is spent.
class MemberCollector final : public Json::json_sax_t {
 public:
  std::vector<Member> members;
  std::string fault;

  bool null() override { return add({}); }
  bool boolean(bool value) override { return add(value ? "true" : "false"); }
  bool number_integer(number_integer_t value) override { return add(std::to_string(value)); }
  bool number_unsigned(number_unsigned_t value) override { return add(std::to_string(value)); }
  bool number_float(number_float_t /*value*/, const string_t& text) override { return add(text); }
  bool string(string_t& value) override { return add(trim(value)); }
  bool binary(binary_t& /*value*/) override { return false; }
  bool start_object(std::size_t /*size*/) override { return open(false); }
  bool start_array(std::size_t /*size*/) override { return open(true); }
  bool end_object() override { return close(); }
  bool end_array() override { return close(); }

  bool key(string_t& name) override {
    if (depth_ == 1) members.push_back({.name = name});
    return members.size() <= limits::columns ||
           stop(fmt::format("is past the limit of {} members", limits::columns));
  }

  bool parse_error(std::size_t position, const std::string& /*token*/,
                   const Json::exception& /*error*/) override {
    return stop(
        fmt::format("is not valid JSON at byte {}; JSON Lines has one whole object on each line", position));
  }

 private:
  bool stop(std::string cause) {
    fault = std::move(cause);
    return false;
  }

  bool add(std::string_view value) {
    if (depth_ == 0) return stop("is not a JSON object");
    if (++values_ > 4 * limits::tokens)
      return stop(fmt::format("is past the limit of {} tokens", limits::tokens));
    if (!members.back().is_nested) members.back().values.emplace_back(value);
    return true;
  }

  bool open(bool array) {
    if (depth_ == 0 && array)
      return stop("is a JSON array, not one object a line; `jq -c '.[]'` converts one");
    if (depth_ > 0) (depth_ == 1 && array ? members.back().is_array : members.back().is_nested) = true;
    return ++depth_ <= limits::depth ||
           stop(fmt::format("is nested past the limit of {} levels", limits::depth));
  }

  bool close() {
    --depth_;
    return true;
  }

  std::size_t depth_ = 0;
  std::size_t values_ = 0;
};

MemberCollector collect_members(std::string_view line) {
  MemberCollector collector;
  line = trim(line);
  Json::sax_parse(line.data(), line.data() + line.size(), &collector);
  return collector;
}

Member* find_member(std::vector<Member>& members, const std::string& name) {
  auto found = std::ranges::find(members, name, &Member::name);
  if (found == members.end()) {
    found = std::ranges::find(members, fold(name), [](const Member& member) { return fold(member.name); });
  }
  return found == members.end() ? nullptr : &*found;
}

std::string json_text(const std::string& text) {
  return Json(text).dump(-1, ' ', false, Json::error_handler_t::replace);
}

class JsonParser : public Parser {
 public:
  explicit JsonParser(Input& input) : Parser(input) {
    std::vector<std::vector<Member>> objects;
    for (const std::string_view line : input.sample()) {
      MemberCollector object = collect_members(line);
      if (!object.fault.empty()) continue;
      for (Member& member : object.members)
        member.values = {member.values.empty() ? "" : member.values.front()};
      objects.push_back(std::move(object.members));
    }
    if (objects.empty()) return;  // parse() will say what is wrong
    if (input.goal != Goal::labels) choose_arrays(objects.front());
    if (tokens_.empty()) choose_text(objects);
  }

  std::string with_fields(const Record& record, const std::vector<Field>& fields) const override {
    const std::size_t brace = record.source.rfind('}');
    if (brace == std::string::npos) return record.source;
    Cells taken;
    for (Member& member : collect_members(record.source).members) taken.push_back(std::move(member.name));
    std::string line = record.source.substr(0, brace);
    for (const Field& field : fields) {
      if (!taken.empty()) line += ',';
      taken.push_back(unused_name(field.name, taken));
      line += json_text(taken.back()) + ':' + (field.is_json ? field.value : json_text(field.value));
    }
    return line + "}\n";
  }

 private:
  void choose_arrays(std::vector<Member>& members) {
    const auto array_named = [&](const std::string& given, std::string_view usual) {
      for (const std::string_view name : given.empty() ? split_words(usual) : Views{given}) {
        const Member* member = find_member(members, std::string(name));
        if (member != nullptr && member->is_array) return member->name;
      }
      return std::string();
    };
    tokens_ = array_named(input_.options.text_column, "tokens words");
    input_.summary.columns = "words in " + shown(tokens_);
    if (input_.goal != Goal::tags) return;
    tags_ = array_named(input_.options.tag_column, "tags labels ner_tags upos pos_tags");
    if (tokens_.empty() || tags_.empty()) {
      input_.fail(R"(found no arrays "tokens" and "tags"; name others with --text-column and --tag-column)");
    }
    input_.summary.columns += ", tags in " + shown(tags_);
  }

  /// Lays the objects out as a table, with a column for each name.
  void choose_text(std::vector<std::vector<Member>>& objects) {
    constexpr std::size_t most_names = 200;
    Cells names;
    std::map<std::string, std::size_t> positions;
    std::vector<Cells> rows;
    for (auto& members : objects) {
      Cells& row = rows.emplace_back();
      for (Member& member : members) {
        const std::size_t column = positions.try_emplace(fold(member.name), positions.size()).first->second;
        if (column >= most_names) continue;
        if (column == names.size()) names.push_back(member.name);
        row.resize(names.size());
        if (!member.is_nested) row[column] = std::move(member.values.front());
      }
    }
    for (Cells& row : rows) row.resize(names.size());
    const Columns columns = choose_columns(input_, names, rows);
    text_ = names[columns.text];
    input_.summary.columns = "text in " + shown(text_);
    if (!columns.label) return;
    label_ = names[*columns.label];
    input_.summary.columns += ", label in " + shown(label_);
  }

  Entry parse() override {
    Entry entry = take_line();
    if (entry.text.empty()) return entry;
    MemberCollector object = collect_members(std::exchange(entry.text, {}));
    if (!object.fault.empty()) input_.reject(entry.line, "not a JSON object", "the line " + object.fault);
    if (tokens_.empty()) {
      entry.text = single(object, text_, entry.line);
      if (input_.goal == Goal::labels) entry.label = single(object, label_, entry.line);
      return entry;
    }
    entry.tokens = array(object, tokens_, entry.line);
    if (const Member* text = find_member(object.members, "text");
        text != nullptr && text->values.size() == 1) {
      entry.text = text->values.front();
    }
    if (entry.tokens.empty()) entry.skip = "a sentence without words";
    if (input_.goal != Goal::tags) return entry;
    entry.tags = array(object, tags_, entry.line);
    if (entry.tags.size() != entry.tokens.size()) {
      input_.reject(entry.line, "tokens and tags differ in number",
                    fmt::format("the line has {} but {}", counted(entry.tokens.size(), "token"),
                                counted(entry.tags.size(), "tag")));
    }
    return entry;
  }

  std::string single(MemberCollector& object, const std::string& name, std::size_t line) const {
    Member* member = find_member(object.members, name);
    if (member == nullptr && (input_.goal == Goal::records || text_.empty())) {
      input_.reject(line, wrong_member,
                    fmt::format("the object has no {}; --text-column names the text", shown(name)));
    }
    if (member != nullptr && (member->is_nested || member->values.size() > 1)) {
      input_.reject(line, wrong_member,
                    fmt::format("{} holds several values, where one is wanted", shown(name)));
    }
    return member == nullptr || member->values.empty() ? std::string() : std::move(member->values.front());
  }

  Cells array(MemberCollector& object, const std::string& name, std::size_t line) const {
    Member* member = find_member(object.members, name);
    if (member == nullptr || !member->is_array || member->is_nested ||
        std::ranges::count(member->values, "") > 0) {
      input_.reject(line, wrong_member,
                    fmt::format("{} is not an array of words, none of them empty", shown(name)));
    }
    input_.check_tokens(member->values.size(), line);
    return std::move(member->values);
  }

  static constexpr const char* wrong_member = "a member is missing or of the wrong kind";
  // The names of the members in use.
  std::string text_;
  std::string label_;
  std::string tokens_;
  std::string tags_;
};

}  // namespace

std::unique_ptr<Parser> json_parser(Input& input) {
  return std::make_unique<JsonParser>(input);
}

}  // namespace heed::datasets::files

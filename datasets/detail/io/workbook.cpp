#include <expat.h>

#include <algorithm>
#include <functional>
#include <heed/datasets/detail/io/limits.hpp>
#include <heed/datasets/detail/io/strings.hpp>
#include <heed/datasets/detail/io/workbook.hpp>
#include <limits>

namespace heed::datasets::files {
namespace {

/// Calls `open` and `close` for each element of a part. Names lose their namespace prefixes.
class XmlReader {
 public:
  std::function<void(std::string_view)> open = [](std::string_view) {};
  std::function<void(std::string_view)> close = [](std::string_view) {};
  /// What <t> and <v> have held since it was last cleared, less the readings that Japanese cells carry.
  std::string text;

  /// Of the element being opened.
  std::string attribute(std::string_view name) const {
    for (const char** at = attributes_; *at != nullptr; at += 2) {
      if (local(at[0]) == name) return at[1];
    }
    return {};
  }

  void read(const Members& workbook, const std::string& part, const std::string& file) {
    const auto xml = workbook.find(part);
    if (xml == workbook.end()) throw Error("{}: the workbook is damaged: it lacks {}", file, shown(part));
    const std::unique_ptr<XML_ParserStruct, void (*)(XML_Parser)> owner(XML_ParserCreate(nullptr),
                                                                        XML_ParserFree);
    parser_ = owner.get();
    XML_SetUserData(parser_, this);
    XML_SetElementHandler(parser_, on_open, on_close);
    XML_SetCharacterDataHandler(parser_, on_text);
    XML_SetStartDoctypeDeclHandler(parser_, [](void* self, const char*, const char*, const char*, int) {
      XML_StopParser(static_cast<XmlReader*>(self)->parser_, XML_FALSE);  // entities could multiply the text
    });
    const auto size =
        static_cast<int>(std::min<std::size_t>(xml->second.size(), std::numeric_limits<int>::max()));
    if (XML_Parse(parser_, xml->second.data(), size, 1) == XML_STATUS_OK) return;
    if (failure_) std::rethrow_exception(failure_);
    throw Error("{}: the workbook is damaged, or past a limit ({} in {})", file,
                XML_ErrorString(XML_GetErrorCode(parser_)), shown(part));
  }

 private:
  static std::string_view local(std::string_view name) { return name.substr(name.find(':') + 1); }

  /// No exception may pass through expat.
  template <class Step>
  static void guarded(void* data, Step step) {
    auto& self = *static_cast<XmlReader*>(data);
    try {
      if (!self.failure_) step(self);
    } catch (...) {
      self.failure_ = std::current_exception();
      XML_StopParser(self.parser_, XML_FALSE);
    }
  }

  static void on_open(void* data, const char* name, const char** attributes) {
    guarded(data, [&, tag = local(name)](XmlReader& self) {
      if (++self.depth_ > limits::depth) XML_StopParser(self.parser_, XML_FALSE);
      self.in_reading_ = self.in_reading_ || tag == "rPh";
      self.in_text_ = !self.in_reading_ && (tag == "t" || tag == "v");
      self.attributes_ = attributes;
      self.open(tag);
    });
  }

  static void on_close(void* data, const char* name) {
    guarded(data, [tag = local(name)](XmlReader& self) {
      --self.depth_;
      self.in_reading_ = self.in_reading_ && tag != "rPh";
      self.in_text_ = false;
      self.close(tag);
    });
  }

  static void on_text(void* data, const char* text, int size) {
    guarded(data, [&](XmlReader& self) { self.text.append(text, self.in_text_ ? size : 0); });
  }

  XML_Parser parser_ = nullptr;
  const char** attributes_ = nullptr;
  std::size_t depth_ = 0;
  bool in_text_ = false;
  bool in_reading_ = false;
  std::exception_ptr failure_;
};

/// Excel writes the characters that XML forbids as _x000D_.
std::string without_excel_escapes(std::string_view text) {
  std::string plain;
  for (std::size_t at = 0; (at = text.find("_x")) != std::string_view::npos;) {
    const auto code = text.substr(at + 2).size() > 4 && text[at + 6] == '_'
                          ? hexadecimal(text.substr(at + 2, 4))
                          : std::nullopt;
    plain.append(text.substr(0, at)).append(code ? utf8_of(*code) : "_");
    text.remove_prefix(at + (code ? 7 : 1));
  }
  return plain.append(text);
}

class WorkbookReader {
 public:
  WorkbookReader(const Members& workbook, const ByteSource& source) : workbook_(workbook), source_(source) {}

  Sheet read(const std::string& wanted) {
    Sheet sheet;
    const std::string id = choose(wanted, sheet.description);
    std::string part;
    std::string strings;
    XmlReader links;
    links.open = [&](std::string_view /*tag*/) {
      const std::string target = links.attribute("Target");
      const std::string path = target.starts_with('/') ? target.substr(1) : "xl/" + target;
      if (links.attribute("Id") == id) part = path;
      if (links.attribute("Type").ends_with("/sharedStrings")) strings = path;
    };
    links.read(workbook_, "xl/_rels/workbook.xml.rels", source_.name());
    if (workbook_.contains(strings)) read_strings(strings);
    read_cells(part);

    sheet.csv = byte_order_mark;
    std::size_t size = 0;
    for (const Row& row : rows_) {
      if (row.width > 0) sheet.csv.append(row.csv).append(width_ - row.width, ',');
      sheet.csv += '\n';
      source_.check_expansion(size += row.csv.size() + (row.width > 0 ? width_ : 1));
    }
    return sheet;
  }

 private:
  struct Row {
    std::string csv;
    std::size_t width = 0;
  };

  /// Returns the id of the sheet's link.
  std::string choose(const std::string& wanted, std::string& description) const {
    std::vector<std::string> names;
    std::string id;
    const std::string folded = fold(wanted);
    XmlReader xml;
    xml.open = [&](std::string_view tag) {
      if (tag != "sheet") return;
      const std::string name = xml.attribute("name");
      names.push_back(shown(name));
      const bool fits = wanted.empty() ? !is_one_of(xml.attribute("state"), "hidden veryHidden")
                                       : whole_number(wanted) == names.size();
      if ((!fits || !id.empty()) && (wanted.empty() || fold(name) != folded)) return;
      id = xml.attribute("id");
      description = "the workbook's sheet " + names.back();
    };
    xml.read(workbook_, "xl/workbook.xml", source_.name());
    if (names.size() > 1) description += fmt::format(", one of {}; --sheet chooses another", names.size());
    if (!id.empty()) return id;
    names.resize(std::min<std::size_t>(names.size(), 20));
    throw Error("{}: --sheet must name one of its sheets: {}", source_.name(), join(names, ", "));
  }

  void read_strings(const std::string& part) {
    XmlReader xml;
    xml.close = [&](std::string_view tag) {
      if (tag == "si") strings_.push_back(without_excel_escapes(std::exchange(xml.text, {})));
    };
    xml.read(workbook_, part, source_.name());
  }

  void read_cells(const std::string& part) {
    std::size_t column = 0;  // counting from 1
    std::string type;
    XmlReader xml;
    xml.open = [&](std::string_view tag) {
      if (tag == "row") {
        const std::size_t number = whole_number(xml.attribute("r")).value_or(rows_.size() + 1);
        require(number > rows_.size() && number <= limits::sheet_rows);
        rows_.resize(number);
        column = 0;
      } else if (tag == "c") {
        const std::string place = xml.attribute("r");  // such as AB12
        const std::string letters = place.substr(0, place.find_first_not_of("ABCDEFGHIJKLMNOPQRSTUVWXYZ"));
        column = letters.empty() ? column + 1 : 0;
        for (const char letter : letters.substr(0, 4)) column = (26 * column) + (letter - 'A' + 1);
        type = xml.attribute("t");
        xml.text.clear();
      }
    };
    xml.close = [&](std::string_view tag) {
      if (tag == "c" && !xml.text.empty()) add(column, value_of(xml.text, type));
    };
    xml.read(workbook_, part, source_.name());
  }

  std::string value_of(const std::string& text, const std::string& type) const {
    if (type == "b") return text == "0" ? "FALSE" : "TRUE";
    if (type == "s") {
      const std::size_t index = whole_number(trim(text)).value_or(strings_.size());
      require(index < strings_.size());
      return strings_[index];
    }
    const bool is_fraction = (type.empty() || type == "n") && text.find('.') != std::string::npos;
    const auto value = is_fraction ? parse_number<double>(text) : std::nullopt;
    return value ? fmt::format("{}", *value) : without_excel_escapes(text);  // 0.1, not 0.10000000000000001
  }

  void add(std::size_t column, std::string_view value) {
    require(!rows_.empty() && column > rows_.back().width && column <= limits::columns);
    Row& row = rows_.back();
    source_.check_expansion(bytes_ += column - row.width + value.size());
    row.csv.append(column - std::max<std::size_t>(row.width, 1), ',').append(to_cell(value, ','));
    row.width = column;
    width_ = std::max(width_, column);
  }

  void require(bool holds) const {
    if (!holds)
      throw Error("{}: the workbook is damaged, or past a limit, near row {}", source_.name(), rows_.size());
  }

  const Members& workbook_;
  const ByteSource& source_;
  std::vector<std::string> strings_;
  std::vector<Row> rows_;
  std::size_t width_ = 0;
  std::size_t bytes_ = 0;
};

}  // namespace

Sheet read_sheet(const Members& workbook, const std::string& wanted, const ByteSource& source) {
  return WorkbookReader(workbook, source).read(wanted);
}

}  // namespace heed::datasets::files

#include <expat.h>
#include <fmt/chrono.h>

#include <algorithm>
#include <cmath>
#include <filesystem>
#include <functional>
#include <heed/datasets/detail/io/archive.hpp>
#include <heed/datasets/detail/io/limits.hpp>
#include <heed/datasets/detail/io/strings.hpp>
#include <limits>
#include <regex>

namespace heed::datasets::files {
namespace {

/// The names of parts ignore case.
const std::string* part_of(const Members& workbook, const std::string& name) {
  const auto found =
      std::ranges::find(workbook, fold(name), [](const auto& part) { return fold(part.first); });
  return found == workbook.end() ? nullptr : &found->second;
}

/// Calls `open` and `close` for each element of a part. Names lose their namespace prefixes.
class XmlReader {
 public:
  std::function<void(std::string_view)> open = [](std::string_view) {};
  std::function<void(std::string_view)> close = [](std::string_view) {};
  /// What <t> and <v> have held since it was last cleared, without the phonetic readings of Japanese cells.
  std::string text;

  /// Of the element being opened.
  std::string attribute(std::string_view name) const {
    for (const char** at = attributes_; *at != nullptr; at += 2) {
      if (local(at[0]) == name) return at[1];
    }
    return {};
  }

  void read(const Members& workbook, const std::string& part, const std::string& file) {
    const std::string* xml = part_of(workbook, part);
    if (xml == nullptr) throw Error("{}: the workbook is damaged: it lacks {}", file, shown(part));
    const std::unique_ptr<XML_ParserStruct, void (*)(XML_Parser)> owner(XML_ParserCreate(nullptr),
                                                                        XML_ParserFree);
    parser_ = owner.get();
    XML_SetUserData(parser_, this);
    XML_SetElementHandler(parser_, on_open, on_close);
    XML_SetCharacterDataHandler(parser_, [](void* data, const char* text, int size) {
      guarded(data, [&](XmlReader& self) { self.text.append(text, self.in_text_ ? size : 0); });
    });
    XML_SetStartDoctypeDeclHandler(parser_, [](void* self, const char*, const char*, const char*, int) {
      XML_StopParser(static_cast<XmlReader*>(self)->parser_, XML_FALSE);  // entities could multiply the text
    });
    const auto size = static_cast<int>(std::min<std::size_t>(xml->size(), std::numeric_limits<int>::max()));
    if (XML_Parse(parser_, xml->data(), size, 1) == XML_STATUS_OK) return;
    if (failure_) std::rethrow_exception(failure_);
    throw Error("{}: the workbook is damaged, or past a limit ({} in {})", file,
                XML_ErrorString(XML_GetErrorCode(parser_)), shown(part));
  }

 private:
  static std::string_view local(std::string_view name) { return name.substr(name.find(':') + 1); }

  /// No exception may pass through expat.
  static void guarded(void* data, auto step) {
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

  XML_Parser parser_ = nullptr;
  const char** attributes_ = nullptr;
  std::size_t depth_ = 0;
  bool in_text_ = false;
  bool in_reading_ = false;
  std::exception_ptr failure_;
};

/// Excel writes the characters that XML forbids as _x000D_, which is a unit of UTF-16.
std::string without_excel_escapes(std::string_view text) {
  const auto unit_at = [&](std::size_t at) {
    const bool fits = text.size() > at + 6 && text.substr(at, 2) == "_x" && text[at + 6] == '_';
    return fits ? hexadecimal(text.substr(at + 2, 4)) : std::nullopt;
  };
  std::string plain;
  for (std::size_t at = 0; (at = text.find("_x")) != std::string_view::npos;) {
    const auto code = unit_at(at);
    const auto pair = paired(code.value_or(0), unit_at(at + 7).value_or(0));
    plain.append(text.substr(0, at)).append(code ? utf8_of(pair.value_or(*code)) : "_");
    text.remove_prefix(at + (pair ? 14 : code ? 7 : 1));
  }
  return plain.append(text);
}

/// Whether a number format has a field of a date or a time, outside its quotes and brackets.
bool shows_date(const std::string& format) {
  static const std::regex literal(R"("[^"]*"|\[[^\]]{3,}\]|[\\_*].)");
  const std::string fields = fold(std::regex_replace(format.substr(0, 255), literal, ""));
  return fields.find_first_of("dhmsy") != std::string::npos &&
         fields.find('[') == std::string::npos;  // [h] is a duration
}

class WorkbookReader {
 public:
  WorkbookReader(const Members& workbook, const ByteSource& source) : workbook_(workbook), source_(source) {}

  Sheet read(const std::string& wanted) {
    XmlReader links;
    links.open = [&](std::string_view /*tag*/) {
      const std::string part =
          (std::filesystem::path("/xl") / links.attribute("Target")).lexically_normal().relative_path();
      const std::string type = std::filesystem::path(links.attribute("Type")).filename();
      if (type != "chartsheet") parts_[links.attribute("Id")] = parts_[type] = part;
    };
    links.read(workbook_, "xl/_rels/workbook.xml.rels", source_.name());
    Sheet sheet;
    const std::string part = choose(wanted, sheet.description);
    if (part_of(workbook_, parts_["sharedStrings"]) != nullptr) read_strings();
    if (part_of(workbook_, parts_["styles"]) != nullptr) read_styles();
    read_cells(part);
    sheet.csv = as_csv();
    return sheet;
  }

 private:
  using Position = std::pair<std::size_t, std::size_t>;  // the row and the column, counting from 1

  /// Returns the sheet's part.
  std::string choose(const std::string& wanted, std::string& description) {
    std::vector<std::string> names;
    std::string part;
    XmlReader xml;
    xml.open = [&, folded = fold(wanted)](std::string_view tag) {
      if (tag == "workbookPr") starts_in_1904_ = is_one_of(xml.attribute("date1904"), "1 true");
      if (tag != "sheet") return;
      const std::string name = xml.attribute("name");
      names.push_back(shown(name));
      const bool fits = wanted.empty() ? !is_one_of(xml.attribute("state"), "hidden veryHidden")
                                       : whole_number(wanted) == names.size();
      if ((!fits || !part.empty()) && (wanted.empty() || fold(name) != folded)) return;
      part = parts_[xml.attribute("id")];
      description = "the workbook's sheet " + names.back();
    };
    xml.read(workbook_, "xl/workbook.xml", source_.name());
    if (names.size() > 1) description += fmt::format(", one of {}; --sheet chooses another", names.size());
    if (!part.empty()) return part;
    names.resize(std::min<std::size_t>(names.size(), 20));
    throw Error("{}: --sheet must name one of its sheets that is no chart: {}", source_.name(),
                join(names, ", "));
  }

  void read_strings() {
    XmlReader xml;
    xml.close = [&](std::string_view tag) {
      if (tag == "si") strings_.push_back(without_excel_escapes(std::exchange(xml.text, {})));
    };
    xml.read(workbook_, parts_["sharedStrings"], source_.name());
  }

  void read_styles() {
    std::map<std::string, bool> date_formats;
    for (const auto id : split_words("14 15 16 17 18 19 20 21 22 27 28 29 30 31 45 47 57 58"))
      date_formats.emplace(id, true);
    XmlReader xml;
    xml.open = [&](std::string_view tag) {
      if (tag == "numFmt") date_formats[xml.attribute("numFmtId")] = shows_date(xml.attribute("formatCode"));
      if (tag == "cellXfs") is_date_style_.clear();  // earlier xf elements are not cell styles
      if (tag == "xf") is_date_style_.push_back(date_formats[xml.attribute("numFmtId")]);
    };
    xml.read(workbook_, parts_["styles"], source_.name());
  }

  /// Parses a cell name such as AB12. A missing row or column is 0.
  static Position position_of(std::string_view name) {
    const std::size_t letters = std::min(name.find_first_not_of("ABCDEFGHIJKLMNOPQRSTUVWXYZ"), name.size());
    std::size_t column = 0;
    for (const char letter : name.substr(0, std::min<std::size_t>(letters, 4)))
      column = (26 * column) + (letter - 'A' + 1);
    return {whole_number(name.substr(letters)).value_or(0), column};
  }

  void read_cells(const std::string& part) {
    std::size_t column = 0;
    std::size_t style = 0;
    std::string type;
    XmlReader xml;
    xml.open = [&](std::string_view tag) {
      if (tag == "row") {
        const std::size_t above = std::exchange(row_, whole_number(xml.attribute("r")).value_or(row_ + 1));
        require(row_ > above && row_ <= limits::sheet_rows);
        column = 0;
      } else if (tag == "c") {
        const std::size_t named = position_of(xml.attribute("r")).second;
        require(row_ > 0 && (named == 0 || named > column));
        column = std::max(named, column + 1);
        type = xml.attribute("t");
        style = whole_number(xml.attribute("s")).value_or(0);
        xml.text.clear();
      } else if (tag == "mergeCell") {
        fill_down(xml.attribute("ref"));
      }
    };
    xml.close = [&](std::string_view tag) {
      if (tag == "c" && !xml.text.empty() && type != "e")
        put({row_, column}, value_of(xml.text, type, style));
    };
    xml.read(workbook_, part, source_.name());
  }

  /// A cell merged over several rows belongs to each of them.
  void fill_down(std::string_view range) {
    const auto [top, column] = position_of(range.substr(0, range.find(':')));
    const auto first = cells_.find({top, column});
    if (first == cells_.end()) return;
    const std::size_t bottom =
        std::min(position_of(range.substr(range.find(':') + 1)).first, cells_.rbegin()->first.first);
    for (std::size_t row = top + 1; row <= bottom; ++row) put({row, column}, first->second);
  }

  std::string value_of(const std::string& text, const std::string& type, std::size_t style) const {
    if (type == "b") return is_one_of(fold(text), "0 false") ? "FALSE" : "TRUE";
    if (type == "s") {
      const std::size_t index = whole_number(trim(text)).value_or(strings_.size());
      require(index < strings_.size());
      return strings_[index];
    }
    const auto value = type.empty() || type == "n" ? parse_number<double>(text) : std::nullopt;
    if (!value) return without_excel_escapes(text);
    if (style < is_date_style_.size() && is_date_style_[style] && *value >= 0 && *value < 2.9e6)
      return date_of(*value);
    return text.find('.') == std::string::npos ? text
                                               : fmt::format("{}", *value);  // 0.1, not 0.10000000000000001
  }

  /// Days count from the start of 1904, or of a 1900 that has a 29 February.
  std::string date_of(double days) const {
    const double days_before_1970 = starts_in_1904_ ? 24107 : days < 60 ? 25568 : 25569;
    const auto seconds = std::llround((days - days_before_1970) * 86400);
    const std::string both = fmt::format("{:%F %T}", fmt::gmtime(static_cast<std::time_t>(seconds)));
    return days < 1 ? both.substr(11) : seconds % 86400 == 0 ? both.substr(0, 10) : both;
  }

  void put(Position position, std::string value) {
    if (is_blank(value)) return;
    require(position.second <= limits::columns);
    source_.check_expansion(bytes_ += value.size() + 8);
    width_ = std::max(width_, position.second);
    cells_.insert_or_assign(cells_.end(), position, std::move(value));
  }

  std::string as_csv() const {
    std::string csv(byte_order_mark);
    Position at{1, 1};
    for (const auto& [position, value] : cells_) {
      if (position.first > at.first)
        csv.append(csv == byte_order_mark ? 0 : width_ - at.second, ',')
            .append(position.first - at.first, '\n');
      csv.append(position.second - (position.first > at.first ? 1 : at.second), ',')
          .append(to_cell(value, ','));
      source_.check_expansion(csv.size());
      at = position;
    }
    return cells_.empty() ? csv : csv.append(width_ - at.second, ',') + '\n';
  }

  void require(bool holds) const {
    if (!holds)
      throw Error("{}: the workbook is damaged, or past a limit, near row {}", source_.name(), row_);
  }

  const Members& workbook_;
  const ByteSource& source_;
  std::map<std::string, std::string> parts_;  // by the id of their link, and by its type
  std::vector<std::string> strings_;
  std::vector<bool> is_date_style_;
  bool starts_in_1904_ = false;
  std::map<Position, std::string> cells_;  // those that are not blank
  std::size_t row_ = 0;
  std::size_t width_ = 0;
  std::size_t bytes_ = 0;
};

}  // namespace

bool is_workbook(const Members& members) {
  return part_of(members, "xl/workbook.xml") != nullptr;
}

Sheet read_sheet(const Members& workbook, const std::string& wanted, const ByteSource& source) {
  return WorkbookReader(workbook, source).read(wanted);
}

}  // namespace heed::datasets::files

#include <fmt/core.h>

#include <heed/datasets/detail/io/strings.hpp>
#include <heed/datasets/detail/tokenizers/characters.hpp>
#include <heed/datasets/detail/tokenizers/normalisation.hpp>

namespace heed::datasets::detail {
namespace {

std::optional<MarkupPiece> tag_at(std::string_view text) {
  // An unclosed comment or script stays visible. Stopping at the next opening keeps the time linear.
  const auto closing = [&](std::size_t opening_size, std::string_view close) {
    return text.substr(0, text.find(text.substr(0, opening_size), 1)).find(close);
  };
  if (const std::size_t close = text.starts_with("<!--") ? closing(4, "-->") : 0;
      close > 0 && close < text.size())
    return MarkupPiece{close + 3, " "};
  const std::size_t end = text.find_first_of("<>", 1);
  if (end == std::string_view::npos || text[end] != '>') return std::nullopt;
  const std::size_t begin = text[1] == '/' ? 2 : 1;
  const std::string name = to_lower_case(text.substr(begin, text.find_first_of(" \t\r\n/>", begin) - begin));
  if (files::is_one_of(name,
                       "a abbr b big code del em font i ins mark s small span strike strong sub sup u wbr"))
    return MarkupPiece{end + 1, ""};
  if (!files::is_one_of(
          name,
          "!doctype article blockquote body br center dd div dl dt figure footer h1 h2 h3 h4 "
          "h5 h6 head header hr html img li link main meta o:p ol p pre script section style table "
          "tbody td th thead title tr ul"))
    return std::nullopt;
  // A script or a style sheet is not shown.
  const bool hides = begin == 1 && files::is_one_of(name, "script style");
  const std::size_t close =
      hides ? closing(1 + name.size(), fmt::format("</{}", text.substr(1, name.size()))) : text.size();
  return MarkupPiece{close < text.size() ? close : end + 1, " "};
}

std::optional<MarkupPiece> reference_at(std::string_view text) {
  using Named = std::pair<std::string_view, std::string_view>;
  static constexpr auto characters = std::to_array<Named>(
      {{"amp", "&"},   {"lt", "<"},    {"gt", ">"},    {"quot", "\""},  {"apos", "'"},  {"nbsp", " "},
       {"shy", ""},    {"lsquo", "‘"}, {"rsquo", "’"}, {"ldquo", "“"},  {"rdquo", "”"}, {"laquo", "«"},
       {"raquo", "»"}, {"ndash", "–"}, {"mdash", "—"}, {"hellip", "…"}, {"euro", "€"},  {"pound", "£"},
       {"szlig", "ß"}, {"aelig", "æ"}, {"oslash", "ø"}});
  static constexpr auto accents = std::to_array<Named>({{"grave", "\u0300"},
                                                        {"acute", "\u0301"},
                                                        {"circ", "\u0302"},
                                                        {"tilde", "\u0303"},
                                                        {"uml", "\u0308"},
                                                        {"ring", "\u030A"},
                                                        {"cedil", "\u0327"}});
  const std::size_t end = text.substr(0, 12).find(';');
  if (end == std::string_view::npos || end < 3) return std::nullopt;
  const std::string_view name = text.substr(1, end - 1);
  if (name == "amp" && !text.substr(5).starts_with("amp;")) {  // text is often escaped twice
    if (auto inner = reference_at('&' + std::string(text.substr(5, 11))))
      return MarkupPiece{inner->size + 4, inner->text};
  }
  if (name.starts_with('#')) {
    std::optional<char32_t> code = files::parse_number<std::uint32_t>(name.substr(1));
    if ((name[1] | 0x20) == 'x') code = files::hexadecimal(name.substr(2));
    if (code >= 145U && code <= 148U)
      code = code < 147U ? U'\'' : U'"';  // browsers take these from Windows-1252
    return code ? std::optional(MarkupPiece{end + 1, files::utf8_of(*code)}) : std::nullopt;
  }
  for (const auto& [known, character] : characters) {
    if (name == known) return MarkupPiece{end + 1, std::string(character)};
  }
  for (const auto& [known, accent] : accents) {
    if (name.substr(1) == known) return MarkupPiece{end + 1, name[0] + std::string(accent)};
  }
  return std::nullopt;
}

}  // namespace

std::optional<MarkupPiece> markup_at(std::string_view text) {
  return text.starts_with('<') ? tag_at(text) : text.starts_with('&') ? reference_at(text) : std::nullopt;
}

}  // namespace heed::datasets::detail

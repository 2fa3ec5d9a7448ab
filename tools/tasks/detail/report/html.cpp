#include <heed/core/detail/columns.hpp>
#include <heed/core/detail/printable.hpp>
#include <heed/tasks/detail/report/html.hpp>
#include <heed/tasks/detail/strings.hpp>
#include <map>
#include <set>

namespace heed::tasks::detail {
namespace {

constexpr std::string_view style_sheet = R"(
:root { color-scheme: light dark; --page: #f6f7f9; --card: #fff; --ink: #1b2330; --faint: #626d7e;
  --rule: #e2e6ec; --blue: #1d56c4; --orange: #cc4e0c }
@media (prefers-color-scheme: dark) { :root { --page: #12161d; --card: #1b212b; --ink: #e6eaf0; --faint: #9aa5b5;
  --rule: #2e3745; --blue: #4a86f0; --orange: #e8702e } }
body { max-width: 1240px; margin: 0 auto; padding: 24px; background: var(--page); color: var(--ink);
  font: 15px/1.45 system-ui, "Noto Sans", sans-serif; overflow-wrap: anywhere }
h1 { margin: 0; font-size: 24px }
h2 { margin: 0; font-size: 17px }
h3 { margin: 18px 0 0; font-size: 14px }
p { margin: 2px 0 12px; color: var(--faint); font-size: 14px }
section { margin-top: 16px; padding: 16px 20px; background: var(--card); border: 1px solid var(--rule);
  border-radius: 10px; overflow-x: auto }
small, figcaption { display: block; color: var(--faint); font-size: 12px }
figure { max-width: 100%; margin: 0 }
.row { display: flex; flex-wrap: wrap; gap: 10px 28px; align-items: start }
.score b { font-size: 26px; font-weight: 600 }
.words { gap: 8px }
.words div { padding: 6px 14px; border: 1px solid var(--rule); border-radius: 8px; text-align: center }
.words bdi { display: block; font-size: 18px }
.words b { color: var(--blue); font-size: 13px }
table { width: 100%; border-collapse: collapse; font-size: 14px; font-variant-numeric: tabular-nums }
th { color: var(--faint); font-size: 12px; font-weight: 500; white-space: nowrap }
th, td { padding: 4px 10px; border-bottom: 1px solid var(--rule); text-align: left }
.short { white-space: nowrap }
.number { text-align: right; white-space: nowrap }
.row table { width: auto }
.bar { width: 35% }
.bar div { height: 8px; border-radius: 4px; background: var(--blue) }
.wrong { color: var(--orange) }
mark { padding: 0 3px; border-radius: 3px; background: #e8702e33; color: inherit; font-weight: 600 }
svg { display: block; max-width: 100%; height: auto; font-size: 12px }
svg text { fill: var(--ink); dominant-baseline: central }
svg .axis text { fill: var(--faint) }
svg .rule { fill: none; stroke: var(--rule) }
svg .curve { fill: none; stroke: var(--blue); stroke-width: 2; stroke-linejoin: round }
svg .across { text-anchor: middle }
svg .down { writing-mode: vertical-rl }
svg .cells { shape-rendering: crispEdges }
svg .values { text-anchor: middle }
svg .on-dark { fill: #fff }
svg .above { fill: var(--blue) }
svg .below { fill: var(--orange) }
svg .nan { fill: var(--faint) }
.tree { max-width: none; text-anchor: middle }
.tree path { fill: none; stroke: var(--faint); stroke-linejoin: round }
.tree .form { font-size: 15px }
.tree .relation { stroke: var(--card); stroke-width: 4; paint-order: stroke }
)";

}  // namespace

std::string html::escaped(std::string_view text) {
  static const std::map<char, std::string_view> entities{
      {'&', "&amp;"}, {'<', "&lt;"}, {'>', "&gt;"}, {'"', "&quot;"}};
  std::string result;
  for (const char byte : printable(text))
    result += entities.contains(byte) ? entities.at(byte) : std::string_view(&byte, 1);
  return result;
}

std::string html::clipped(std::string_view text, int columns) {
  const Fitted fitted = fit(text, columns);
  return escaped(fitted.text) + (fitted.is_cut ? "…" : "");
}

std::vector<std::string> html::shortened(std::span<const std::string> names, int columns) {
  const auto without_end = [](std::string_view name, int width) {
    const Fitted fitted = fit(name, width);
    return fitted.text + (fitted.is_cut ? "…" : "");
  };
  const auto without_middle = [&](std::string_view name) {
    if (!fit(name, columns).is_cut) return printable(name);
    std::size_t start = name.size() - std::min<std::size_t>(name.size(), 2 * columns / 3);
    while (start > 0 && continues_character(name[start])) --start;
    return without_end(name.substr(0, start), columns / 3) + printable(name.substr(start));
  };
  std::vector<std::string> shown;
  for (const std::string& name : names) shown.push_back(without_end(name, columns));
  for (const bool is_last_try : {false, true}) {
    std::map<std::string, std::set<std::string_view>> names_shown_as;
    for (std::size_t i = 0; i < names.size(); ++i) names_shown_as[shown[i]].insert(names[i]);
    for (std::size_t i = 0; i < names.size(); ++i) {
      if (names_shown_as[shown[i]].size() > 1)
        shown[i] = is_last_try ? printable(names[i]) : without_middle(names[i]);
    }
  }
  return shown;
}

std::string html::file_name(std::string_view path) {
  return escaped(path.substr(path.rfind('/') + 1));
}

std::string html::section(std::string_view heading, std::string_view explanation, std::string_view body) {
  return fmt::format("<section>\n<h2>{}</h2>\n<p>{}</p>\n{}</section>\n", heading, explanation, body);
}

std::string html::document(std::string_view title, std::string_view subtitle, std::string_view body) {
  return fmt::format(R"(<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>{0}</title>
<style>{1}</style>
</head>
<body>
<h1>{0}</h1>
<p>{2}</p>
{3}</body>
</html>
)",
                     title, style_sheet, subtitle, body);
}

}  // namespace heed::tasks::detail

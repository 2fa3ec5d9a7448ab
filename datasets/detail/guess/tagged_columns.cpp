#include <cmath>
#include <heed/datasets/detail/formats/annotations.hpp>
#include <heed/datasets/detail/guess/columns.hpp>
#include <heed/datasets/detail/metrics/span_tag.hpp>
#include <set>

namespace heed::datasets::files {
namespace {

std::optional<std::size_t> first_named(const Cells& names, std::string_view default_names,
                                       const std::function<bool(std::size_t)>& fits) {
  Cells folded;
  for (const std::string& name : names) folded.push_back(fold(name));
  for (const std::string_view name : split_words(default_names)) {
    const auto column = static_cast<std::size_t>(std::ranges::find(folded, name) - folded.begin());
    if (column < names.size() && fits(column)) return column;
  }
  return std::nullopt;
}

constexpr std::string_view sentence_names = "sentence sentenceid sent sentid sid satz";
constexpr std::string_view document_names = "doc docid document article file paragraph par";

/// Whether a column is named like "Sentence #" or "doc_id", after one of `things`.
bool names_an_id_of(std::string_view name, std::string_view things) {
  const std::string folded = fold(name);
  const std::size_t end = std::min(folded.find_first_of(" _-.#:"), folded.size());
  const std::string rest = folded.substr(std::min(folded.find_first_not_of(" _-.#:", end), folded.size()));
  return is_one_of(folded.substr(0, end), things) &&
         (rest.empty() || is_one_of(rest, "id idx index no nr num number name"));
}

class ShapeFinder {
 public:
  ShapeFinder(const OpenFile& file, const Cells& names, std::vector<Values>& rows)
      : file_(file), names_(names), rows_(rows) {
    for (std::size_t i = 0; i < names.size(); ++i) parse_lists(i);
  }

  TaggedShape find() const {
    using enum TaggedShape::Kind;
    const bool needs_tags = file_.goal == Goal::tags;
    const Indices entities =
        columns_where(names_, [&](std::size_t i) { return needs_tags && holds_entities(i); });
    const auto named = named_words();
    const std::size_t words = named ? *named : most_varied(entities);
    const bool is_list = most_rows([&](const Values& row) { return row[words].is_flat_list(); });
    const bool is_word =
        !is_list && most_rows([&](const Values& row) { return items_of(row[words]).size() == 1; });
    if (!needs_tags && (!named || (!is_list && !is_word))) return {};

    const Indices alike = columns_where(names_, [&](std::size_t i) {
      const bool is_the_text = is_list && fold(names_[i]) == "text";
      return i != words && !is_the_text && most_rows([&](const Values& row) {
               if (is_list && items_of(row[i]) == items_of(row[words])) return false;
               const std::size_t count = items_of(row[words]).size();
               return (row[i].is_text() || row[i].is_flat_list()) && items_of(row[i], count).size() == count;
             });
    });
    if (!entities.empty() && (!is_list || alike.empty())) return {.kind = offsets, .candidates = entities};
    if (is_list)
      return {.kind = lists, .words = words, .candidates = alike.empty() ? other_lists(words) : alike};
    if (!is_word) return {.kind = alike.empty() ? none : lists, .words = words, .candidates = alike};

    TaggedShape shape{.kind = word_rows, .words = words};
    // Beside a column that numbers the sentences, only one that numbers the documents also counts.
    const bool is_numbered =
        std::ranges::any_of(names_, [](const auto& name) { return names_an_id_of(name, sentence_names); });
    shape.sentence_id_columns = columns_where(names_, [&](std::size_t i) {
      if (is_numbered)
        return i != words &&
               (names_an_id_of(names_[i], sentence_names) || names_an_id_of(names_[i], document_names));
      return i != words && identifies_sentences(i, i < words);
    });
    shape.candidates = columns_where(names_, [&](std::size_t i) {
      return i != words && std::ranges::count(shape.sentence_id_columns, i) == 0;
    });
    const bool has_sentences = !shape.sentence_id_columns.empty() || is_word_name(names_[words]);
    // Without a sign of sentences, it is a table of short texts.
    return has_sentences || (needs_tags && !is_text_name(names_[words])) ? shape : TaggedShape();
  }

 private:
  bool most_rows(const std::function<bool(const Values&)>& holds) const {
    return 2 * std::ranges::count_if(rows_, holds) > std::ssize(rows_);
  }

  Indices other_lists(std::size_t words) const {
    return columns_where(names_, [&](std::size_t i) {
      return i != words && most_rows([&](const Values& row) { return row[i].is_flat_list(); });
    });
  }

  void parse_lists(std::size_t column) {
    std::ptrdiff_t balance = 0;
    for (const Values& row : rows_) {
      if (!row[column].text.empty()) balance += parsed_cell(row[column]).is_text() ? -1 : 1;
    }
    for (std::size_t i = 0; i < rows_.size() && balance > 0; ++i)
      rows_[i][column] = parsed_cell(rows_[i][column]);
  }

  /// A file may have no entity in its first rows, but then the column's name tells.
  bool holds_entities(std::size_t column) const {
    const auto has_some = [&](const Values& row) {
      const auto entities = listed_entities(first_answer(row[column]));
      return entities && !entities->empty();
    };
    const auto is_empty_list = [&](const Values& row) {
      return !row[column].is_text() && row[column].items.empty();
    };
    return !is_word_name(names_[column]) &&
           (std::ranges::any_of(rows_, has_some) ||
            (is_tag_name(names_[column]) && !rows_.empty() && std::ranges::all_of(rows_, is_empty_list)));
  }

  std::optional<std::size_t> named_words() const {
    const ReadOptions& options = file_.options;
    if (!options.text_column.empty()) return find_column(names_, options.text_column);
    const auto fits = [&](std::size_t i) {
      return most_rows([&](const Values& row) { return row[i].is_text() || row[i].is_flat_list(); });
    };
    const auto default_column = column_named(names_, options.usual_columns.text);
    if (default_column && options.usual_columns.text != "text") return default_column;
    return first_named(names_, "tokens words token word form text", fits);
  }

  std::size_t most_varied(const Indices& but) const {
    Indices varieties;
    for (std::size_t i = 0; i < names_.size(); ++i) {
      Views all;
      for (const Values& row : rows_) std::ranges::copy(items_of(row[i]), std::back_inserter(all));
      const Profile profile(all);
      const bool is_out = profile.numeric() || is_tag_name(names_[i]) || std::ranges::count(but, i) > 0;
      varieties.push_back(is_out ? 0 : profile.distinct);
    }
    return std::ranges::max_element(varieties) - varieties.begin();
  }

  /// Whether a column holds sentence ids: by its name, or because each of its values fills one run of rows.
  bool identifies_sentences(std::size_t column, bool is_before_words) const {
    const std::string name = fold(names_[column]);
    if (is_one_of(name.substr(0, name.find_first_of(" _-.#:")), sentence_names)) return true;
    if (is_tag_name(name) || (!is_before_words && name.empty())) return false;
    std::set<std::string_view> seen;
    std::string_view current;
    for (const Values& row : rows_) {
      const std::string_view value = trim(row[column].text);
      if (value.empty() || value == current) continue;
      current = value;
      if (!seen.insert(value).second || value == "O") return false;
    }
    return seen.size() > 1 && 2 * seen.size() <= rows_.size() && !rows_.front()[column].text.empty();
  }

  const OpenFile& file_;
  const Cells& names_;
  std::vector<Values>& rows_;
};

/// The types of a column's spans; none, unless nearly all of it is span tags.
std::set<std::string_view> span_types(const Views& tags) {
  std::set<std::string_view> types;
  std::size_t strays = 0;
  for (const std::string_view text : tags) {
    const SpanTag tag(text);
    if (tag.role != 'O') types.insert(tag.type);
    strays += tag.is_stray ? 1 : 0;
  }
  return 10 * strays <= tags.size() ? types : std::set<std::string_view>();
}

/// By convention the tags come last, after parts of speech and chunks. But the last column may also be a
/// constant, a confidence, the annotator's name, or a second level of entities.
Indices likeliest_tag_columns(const std::vector<Views>& tags) {
  Indices present;
  Indices varied;
  Indices spans;
  for (std::size_t i = 0; i < tags.size(); ++i) {
    if (tags[i].empty()) continue;
    present.push_back(i);
    const Profile profile(tags[i]);
    if (profile.distinct < 2 || (profile.count >= 20 && !profile.label_like())) continue;
    if (!span_types(tags[i]).empty()) spans.push_back(i);
    const auto is_fraction = [](std::string_view tag) { return std::fmod(number(tag).value_or(0), 1) != 0; };
    if (!profile.numeric() || (i + 1 == tags.size() && std::ranges::none_of(tags[i], is_fraction)))
      varied.push_back(i);
  }
  if (present.empty()) return {};
  const std::size_t last = present.back();
  if (varied.empty()) return {last};
  if (varied.back() != last) return spans.empty() || tags[last].front() == "O" ? varied : spans;
  const auto types = span_types(tags[last]);
  std::erase_if(spans, [&](std::size_t i) {
    const auto is_shared = [&](std::string_view type) { return types.contains(type); };
    return i == last || (!types.empty() && std::ranges::none_of(span_types(tags[i]), is_shared));
  });
  spans.push_back(last);
  return spans;
}

}  // namespace

bool is_word_name(std::string_view name) {
  return name.size() < 40 && is_one_of(fold(name), "word words token tokens form");
}

bool is_tag_name(std::string_view name) {
  return name.size() < 40 &&
         is_one_of(
             fold(name),
             "tag tags label labels pos upos ner ner_tag ner_tags pos_tags entities ents spans annotations");
}

TaggedShape find_tagged_shape(const OpenFile& file, const Cells& names, std::vector<Values>& rows) {
  if (names.size() > most_named_columns) return {};
  return ShapeFinder(file, names, rows).find();
}

Views items_of(const Value& value, std::size_t wanted) {
  Views items = split_words(value.text);
  if (wanted > 1 && items.size() != wanted && std::cmp_equal(std::ranges::count(value.text, ',') + 1, wanted))
    return split_at(value.text, ',');
  items.reserve(value.items.size());
  for (const Value& item : value.items) items.push_back(trim(item.text));
  return items;
}

bool are_span_tags(const Views& tags) {
  return !span_types(tags).empty();
}

std::size_t choose_tag_column(OpenFile& file, const Cells& names, const std::vector<Views>& tags,
                              std::string_view default_names) {
  const ReadOptions& options = file.options;
  // "upos" is only a default, which a table need not have.
  const bool is_given =
      !options.tag_column.empty() && (options.tag_column != "upos" || find_column(names, "upos"));
  auto column = is_given ? given_column(file, names, options.tag_column, "tag")
                         : column_named(names, options.usual_columns.tag);
  if (column && !is_given && tags[*column].empty()) column.reset();
  if (!column) column = first_named(names, default_names, [&](std::size_t i) { return !tags[i].empty(); });
  if (!column) {
    Indices likeliest = likeliest_tag_columns(tags);
    // A name such as "upos" outweighs a column's position, but not a column of span tags.
    const Indices named =
        columns_where(names, [&](auto i) { return is_tag_name(names[i]) && Profile(tags[i]).distinct > 1; });
    if (!named.empty() &&
        std::ranges::none_of(likeliest, [&](std::size_t i) { return are_span_tags(tags[i]); }))
      likeliest = named;
    if (likeliest.size() != 1) refuse_columns(file, names, likeliest, "tag");
    column = likeliest.front();
  }
  file.summary.column_names.tag = column_name(names, *column, true);
  return *column;
}

}  // namespace heed::datasets::files

#include <array>
#include <heed/datasets/detail/formats/annotations.hpp>
#include <heed/datasets/detail/io/limits.hpp>
#include <heed/datasets/detail/tokenizers/token_scanner.hpp>
#include <tuple>

namespace heed::datasets::files {
namespace {

constexpr auto how_offsets_count = "they count characters from 0, not words, and the end is exclusive";

std::optional<std::size_t> offset_in(const Value* value) {
  if (value == nullptr) return std::nullopt;
  const std::string_view text = trim(value->text);
  return whole_number(text.substr(0, text.size() - (text.ends_with(".0") ? 2 : 0)));
}

std::optional<SpanAnnotation> annotation_in(const Value& item) {
  const Value* start = item.find("start start_offset startOffset start_char begin");
  const Value* end = item.find("end end_offset endOffset end_char");
  const Value* type = item.find("label labels entity entity_type entity_group type tag");
  const Value* text = item.find("text");
  if (item.is_flat_list() && item.items.size() >= 3) {
    const std::size_t first = offset_in(item.items.data()) ? 0 : 1;  // after the type, or the entity's text
    start = &item.items[first];
    end = start + 1;
    type = first + 2 < item.items.size() ? start + 2 : item.items.data();
  }
  if (type != nullptr && type->items.size() == 1) type = type->items.data();
  const auto from = offset_in(start);
  const auto to = offset_in(end);
  if (!from || !to || type == nullptr || is_blank(type->text) || type->text.size() > limits::type_bytes)
    return std::nullopt;
  std::string_view name = trim(type->text);
  if (name.size() > 2 && name.starts_with("B-")) name.remove_prefix(2);  // the prefix is added again later
  return SpanAnnotation{*from, *to, std::string(name), text == nullptr ? "" : text->text};
}

/// What labelling tools count as a character.
enum class Unit : unsigned char { code_point, utf16, crlf_as_one, byte };

/// The entities with their offsets in bytes; or, if one does not fit, those before it.
std::vector<SpanAnnotation> in_bytes(std::string_view text, std::vector<SpanAnnotation> entities, Unit unit) {
  std::vector<std::size_t> starts;
  for (std::size_t at = 0; at <= text.size(); ++at) {
    const auto byte = static_cast<unsigned char>(at < text.size() ? text[at] : 0);
    if (unit == Unit::crlf_as_one && byte == '\n' && text.substr(0, at).ends_with('\r')) continue;
    if (!detail::continues_character(byte)) {
      starts.insert(starts.end(), unit == Unit::utf16 && byte >= 0xF0 ? 2 : 1, at);
    } else if (unit == Unit::byte) {
      starts.push_back(std::string_view::npos);
    }
  }
  const auto misfit = std::ranges::find_if(entities, [&](SpanAnnotation& entity) {
    if (std::max(entity.start, entity.end) >= starts.size()) return true;
    std::tie(entity.start, entity.end) = std::pair(starts[entity.start], starts[entity.end]);
    return entity.start >= entity.end || entity.end > text.size() ||
           (!entity.text.empty() &&
            trim(text.substr(entity.start, entity.end - entity.start)) != trim(entity.text));
  });
  entities.erase(misfit, entities.end());
  return entities;
}

/// Whether `at` is inside a word. Never in Korean, Hebrew and Arabic, which attach particles to names.
bool cuts_word(std::string_view text, std::size_t at) {
  const detail::Character next = detail::character_at(text, at);
  const bool joins =
      (next.code >= 0xAC00 && next.code <= 0xD7AF) || (next.code >= 0x590 && next.code < 0x700);
  if (at == 0 || !next.is_alphanumeric() || joins) return false;
  --at;
  while (at > 0 && detail::continues_character(text[at])) --at;
  return detail::character_at(text, at).kind == next.kind;
}

/// Reads offsets as code points, unless that cuts words and another unit makes them all fit.
std::vector<SpanAnnotation> with_byte_offsets(OpenFile& file, std::string_view text,
                                              const std::vector<SpanAnnotation>& entities, std::size_t line) {
  const auto is_word = [&](const SpanAnnotation& entity) {
    const auto& [start, end, type, own_text] = entity;
    const bool has_edge_in_space = is_blank(text.substr(start, 1)) || is_blank(text.substr(end - 1, 1));
    return !own_text.empty() || !(has_edge_in_space || cuts_word(text, start) || cuts_word(text, end));
  };
  for (const Unit unit : {Unit::code_point, Unit::utf16, Unit::crlf_as_one, Unit::byte}) {
    std::vector<SpanAnnotation> found = in_bytes(text, entities, unit);
    if (found.size() < entities.size() || !std::ranges::all_of(found, is_word)) continue;
    if (unit != Unit::code_point && line > 0)
      file.note("some offsets count UTF-16 units or bytes, or CRLF as one", line);
    return found;
  }
  return in_bytes(text, entities, Unit::code_point);
}

/// The results that are marked as ground truth, or if there are none, all that were submitted.
std::vector<const Value*> results_of(const Value& annotations) {
  std::array<std::vector<const Value*>, 2> results;  // ordinary ones, and ground truth
  for (const Value& annotation : annotations.items) {
    const auto says = [&](std::string_view name, std::string_view words) {
      return annotation.find(name) != nullptr && is_one_of(annotation.find(name)->text, words);
    };
    const Value* result = annotation.find("result value");
    if (result != nullptr && !says("was_cancelled", "true") && !says("status", "discarded draft"))
      results[says("ground_truth", "true") ? 1 : 0].push_back(result);
  }
  return results[results[1].empty() ? 0 : 1];
}

/// A key that is equal for results that agree.
std::string answer_key(const Value& result) {
  std::vector<std::string> parts = listed_labels(result).value_or(std::vector<std::string>());
  for (const SpanAnnotation& entity : listed_entities(result).value_or(std::vector<SpanAnnotation>()))
    parts.push_back(fmt::format("{} {} {}", entity.start, entity.end, entity.type));
  std::ranges::sort(parts);
  return result.text + join(parts, "\n");
}

void drop_overlaps(OpenFile& file, std::vector<SpanAnnotation>& entities, std::size_t line) {
  std::ranges::sort(entities, [](const SpanAnnotation& a, const SpanAnnotation& b) {
    return std::tie(a.start, b.end, a.type) < std::tie(b.start, a.end, b.type);
  });
  std::size_t end = 0;
  const std::size_t dropped = std::erase_if(entities, [&](const SpanAnnotation& entity) {
    return entity.start < std::exchange(end, entity.start < end ? end : entity.end);
  });
  if (dropped > 0) count_skipped(file.summary, "an entity that overlaps another", line, dropped);
}

}  // namespace

bool holds_results(const Value& value) {
  return !value.items.empty() &&
         (value.items.front().find("result") != nullptr ||
          (value.items.front().find("user_id") != nullptr && value.items.front().find("value") != nullptr));
}

Value as_responses(const Value& answers, const Value& statuses) {
  Value all{.kind = Value::Kind::list};
  for (const Value& answer : answers.items) {
    const std::size_t i = all.items.size();
    const Value status{.text = i < statuses.items.size() ? statuses.items[i].text : "", .name = "status"};
    all.items.push_back({.items = {answer, status}, .kind = Value::Kind::object});
    all.items[i].items[0].name = "result";
  }
  return all;
}

const Value& first_answer(const Value& value) {
  static const Value none;
  const auto results = holds_results(value) ? results_of(value) : std::vector{&value};
  return results.empty() ? none : *results.front();
}

const Value* agreed_result(OpenFile& file, const Value& annotations, std::size_t line) {
  const std::vector<const Value*> results = results_of(annotations);
  if (results.size() < 2) return results.empty() ? nullptr : results.front();
  std::map<std::string, std::size_t> votes;
  const Value* agreed = nullptr;
  for (const Value* result : results) {
    if (2 * ++votes[answer_key(*result)] > results.size()) agreed = result;
  }
  if (agreed == nullptr)
    file.reject(line, "annotators who disagree",
                "the annotators disagree, and no answer has a majority or is marked as ground truth");
  if (votes.size() > 1) file.note("where annotators disagree, took the majority", line);
  return agreed;
}

std::optional<std::vector<std::string>> listed_labels(const Value& value) {
  std::vector<std::string> labels;
  const Value* list = value.kind == Value::Kind::object ? value.find("choices") : &value;
  if (list == nullptr) return std::nullopt;
  bool has_entities = false;
  for (const Value& item : list->items) {
    if (item.is_text()) {
      if (!is_blank(item.text)) labels.emplace_back(trim(item.text));
      continue;
    }
    const Value* inner = item.find("value");
    // A result's comments, ratings, relations and entities are not labels.
    const bool is_aside =
        item.find("from_name from_id") != nullptr && (inner == nullptr || inner->find("choices") == nullptr);
    has_entities = has_entities || (is_aside && inner != nullptr && inner->find("start") != nullptr);
    if (is_aside) continue;
    const auto choices = inner != nullptr && !inner->is_text() ? listed_labels(*inner) : std::nullopt;
    if (!choices) return std::nullopt;
    labels.insert(labels.end(), choices->begin(), choices->end());
  }
  return labels.empty() && has_entities ? std::nullopt : std::optional(labels);
}

std::optional<std::vector<SpanAnnotation>> listed_entities(const Value& value) {
  const Value* list = value.kind == Value::Kind::object ? value.find("entities ents spans") : &value;
  if (list == nullptr || !is_blank(list->text)) return std::nullopt;
  std::vector<SpanAnnotation> entities;
  for (const Value& item : list->items) {
    const Value* inner = item.find("value");
    const bool is_wrapped = inner != nullptr && !inner->is_text();
    if (auto entity = annotation_in(is_wrapped ? *inner : item)) {
      entities.push_back(std::move(*entity));
    } else if (item.find("from_id") == nullptr && (!is_wrapped || inner->find("start") != nullptr)) {
      return std::nullopt;  // but relations and choices are just ignored
    }
  }
  return entities;
}

void refuse_shifted_offsets(OpenFile& file, const std::vector<Values>& rows, std::size_t texts,
                            std::size_t answers) {
  std::size_t all = 0;
  std::size_t odd = 0;
  std::multiset<char32_t> lost_letters;
  for (const Values& row : rows) {
    const std::string& text = row[texts].text;
    const auto listed = listed_entities(first_answer(row[answers])).value_or(std::vector<SpanAnnotation>());
    for (const auto& [start, end, type, own_text] : with_byte_offsets(file, text, listed, 0)) {
      const detail::Character next = detail::character_at(text, end);
      ++all;
      if (!own_text.empty()) continue;
      odd += cuts_word(text, start) || (cuts_word(text, end) && end - start < 3) ? 1 : 0;
      if (cuts_word(text, end) && !cuts_word(text, end + next.size)) lost_letters.insert(next.code);
    }
  }
  // Cutting off one letter may be right (a genitive s), but many different letters mean an error.
  if (std::set(lost_letters.begin(), lost_letters.end()).size() >= std::min<std::size_t>(all, 4))
    odd = std::max(odd, lost_letters.size());
  if (all >= 2 && 3 * odd > 2 * all)
    file.fail(fmt::format("the offsets cut words in {} of {} entities; {}", odd, all, how_offsets_count));
}

void tag_entities(OpenFile& file, std::string_view text, const std::vector<SpanAnnotation>& listed,
                  Entry& entry) {
  static const detail::TokenRules rules = detail::general_token_rules();
  std::vector<SpanAnnotation> entities = with_byte_offsets(file, text, listed, entry.line);
  if (entities.size() < listed.size()) {
    const auto& [start, end, type, own_text] = listed[entities.size()];
    file.reject(entry.line, "offsets that do not fit the text",
                fmt::format("the offsets {} to {} of {} do not fit the text; {}", start, end,
                            shown(own_text.empty() ? type : own_text), how_offsets_count));
  }
  drop_overlaps(file, entities, entry.line);
  auto entity = entities.begin();
  auto begun = entities.end();
  for (detail::TokenScanner scanner(rules, text); const auto word = scanner.next();) {
    if (is_blank(word->text)) continue;
    auto at = static_cast<std::size_t>(word->text.data() - text.data());
    for (const std::size_t end = at + word->text.size(); at < end;) {
      while (entity != entities.end() && entity->end <= at) ++entity;
      const bool is_inside = entity != entities.end() && entity->start <= at;
      const std::size_t cut =
          entity == entities.end() ? end : std::min(end, is_inside ? entity->end : entity->start);
      if (cut < end) file.note("split words where an entity starts or ends inside them", entry.line);
      entry.tokens.emplace_back(text.substr(at, cut - at));
      entry.tags.push_back(is_inside ? (std::exchange(begun, entity) == entity ? "I-" : "B-") + entity->type
                                     : "O");
      at = cut;
    }
    file.check_sentence(entry.tokens.size(), entry.line);
  }
  entry.text = trim(text);
  entry.is_raw = true;
}

}  // namespace heed::datasets::files

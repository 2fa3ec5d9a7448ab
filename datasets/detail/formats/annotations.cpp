#include <algorithm>
#include <heed/datasets/detail/formats/annotations.hpp>
#include <heed/datasets/detail/io/limits.hpp>
#include <heed/datasets/detail/tokenizers/token_scanner.hpp>
#include <tuple>

namespace heed::datasets::files {
namespace {

std::optional<std::size_t> offset_in(const Value* value) {
  if (value == nullptr) return std::nullopt;
  const std::string_view text = trim(value->text);
  return whole_number(text.substr(0, text.size() - (text.ends_with(".0") ? 2 : 0)));
}

std::optional<Entity> entity_in(const Value& item) {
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
  if (name.size() > 2 && name.starts_with("B-")) name.remove_prefix(2);  // its tags get their own
  return Entity{*from, *to, std::string(name), text == nullptr ? "" : text->text};
}

/// The byte at which each code point starts, or each unit of UTF-16, and then the text's size.
std::vector<std::size_t> character_starts(std::string_view text, bool in_utf16) {
  std::vector<std::size_t> starts;
  for (std::size_t at = 0; at < text.size(); ++at) {
    const auto byte = static_cast<unsigned char>(text[at]);
    if (byte >> 6U != 2) starts.insert(starts.end(), in_utf16 && byte >= 0xF0 ? 2 : 1, at);
  }
  starts.push_back(text.size());
  return starts;
}

/// Offsets count code points, unless the entities' own texts show that a browser counted in UTF-16.
void offsets_to_bytes(const Input& input, std::string_view text, std::vector<Entity>& entities,
                      std::size_t line) {
  const Entity* misfit = nullptr;
  for (const bool in_utf16 : {false, true}) {
    const std::vector<std::size_t> starts = character_starts(text, in_utf16);
    const auto found = std::ranges::find_if(entities, [&](const Entity& entity) {
      if (entity.start >= entity.end || entity.end >= starts.size()) return true;
      const std::string_view part =
          text.substr(starts[entity.start], starts[entity.end] - starts[entity.start]);
      return !entity.text.empty() && trim(part) != trim(entity.text);
    });
    if (found == entities.end()) {
      for (Entity& entity : entities)
        std::tie(entity.start, entity.end) = std::pair(starts[entity.start], starts[entity.end]);
      return;
    }
    if (misfit == nullptr) misfit = &*found;
  }
  input.reject(
      line, "offsets that do not fit the text",
      fmt::format("the offsets {} to {} of {} do not fit the text; they count characters from 0, and the end "
                  "is exclusive",
                  misfit->start, misfit->end, shown(misfit->text.empty() ? misfit->type : misfit->text)));
}

void drop_overlaps(Input& input, std::vector<Entity>& entities, std::size_t line) {
  std::ranges::sort(entities, [](const Entity& a, const Entity& b) {
    return std::tie(a.start, b.end, a.type) < std::tie(b.start, a.end, b.type);
  });
  std::vector<Entity> kept;
  for (Entity& entity : entities) {
    if (kept.empty() || entity.start >= kept.back().end) {
      kept.push_back(std::move(entity));
    } else {
      count_skipped(input.summary, "an entity that overlaps another", line);
    }
  }
  entities = std::move(kept);
}

}  // namespace

bool holds_results(const Value& value) {
  return !value.items.empty() && value.items.front().find("result") != nullptr;
}

const Value* first_result(const Value& annotations) {
  for (const Value& annotation : annotations.items) {
    const Value* cancelled = annotation.find("was_cancelled");
    if (cancelled == nullptr || cancelled->text != "true") return annotation.find("result");
  }
  return nullptr;
}

std::optional<std::vector<std::string>> listed_labels(const Value& value) {
  std::vector<std::string> labels;
  const Value* list = value.kind == Value::Kind::object ? value.find("choices") : &value;
  if (list == nullptr) return std::nullopt;
  for (const Value& item : list->items) {
    if (item.is_text()) {
      if (!is_blank(item.text)) labels.emplace_back(trim(item.text));
      continue;
    }
    const Value* inner = item.find("value");
    const auto choices = inner != nullptr && !inner->is_text() ? listed_labels(*inner) : std::nullopt;
    if (!choices) return std::nullopt;
    labels.insert(labels.end(), choices->begin(), choices->end());
  }
  return labels;
}

std::optional<std::vector<Entity>> listed_entities(const Value& value) {
  const Value* list = value.kind == Value::Kind::object ? value.find("entities ents spans") : &value;
  if (list == nullptr || !is_blank(list->text)) return std::nullopt;
  std::vector<Entity> entities;
  for (const Value& item : list->items) {
    const Value* inner = item.find("value");
    const bool is_wrapped = inner != nullptr && !inner->is_text();
    if (auto entity = entity_in(is_wrapped ? *inner : item)) {
      entities.push_back(std::move(*entity));
    } else if (item.find("from_id") == nullptr && (!is_wrapped || inner->find("start") != nullptr)) {
      return std::nullopt;  // unlike a result's relations and choices, which are passed over
    }
  }
  return entities;
}

void tag_entities(Input& input, std::string_view text, std::vector<Entity> entities, Entry& entry) {
  static const detail::TokenRules rules = detail::general_token_rules();
  offsets_to_bytes(input, text, entities, entry.line);
  drop_overlaps(input, entities, entry.line);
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
      if (cut < end) input.note("split words where an entity starts or ends inside them", entry.line);
      entry.tokens.emplace_back(text.substr(at, cut - at));
      entry.tags.push_back(is_inside ? (std::exchange(begun, entity) == entity ? "I-" : "B-") + entity->type
                                     : "O");
      at = cut;
    }
    input.check_sentence(entry.tokens.size(), entry.line);
  }
  entry.text = trim(text);
  entry.is_raw = true;
}

}  // namespace heed::datasets::files

#pragma once

#include <heed/datasets/detail/formats/parser.hpp>
#include <heed/datasets/detail/formats/value.hpp>

// What labelling tools export: doccano, Prodigy, Label Studio and spaCy.
namespace heed::datasets::files {

/// Whether this is Label Studio's list of annotations, each with a "result".
bool holds_results(const Value& value);
/// The result of the first annotation that was not cancelled, or null.
const Value* first_result(const Value& annotations);

/// The labels in a list, or the choices in a result. Nothing if it holds anything else.
std::optional<std::vector<std::string>> listed_labels(const Value& value);

/// The characters [start, end) of a text.
struct Entity {
  std::size_t start = 0;
  std::size_t end = 0;
  std::string type{};
  std::string text{};  // if the file repeats it
};

/// Reads lists of [start, end, type] and of objects with such members. Nothing if it holds anything else.
std::optional<std::vector<Entity>> listed_entities(const Value& value);

/// Splits `text` into the entry's tokens by the general rules, and also wherever an entity starts or ends,
/// and gives them BIO tags. Of entities that overlap, the first stays, or the longer.
void tag_entities(Input& input, std::string_view text, std::vector<Entity> entities, Entry& entry);

}  // namespace heed::datasets::files

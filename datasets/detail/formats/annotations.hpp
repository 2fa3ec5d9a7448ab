#pragma once

#include <heed/datasets/detail/formats/format_reader.hpp>
#include <heed/datasets/detail/formats/value.hpp>

// What labelling tools export: doccano, Prodigy, Label Studio, Argilla and spaCy.
namespace heed::datasets::files {

/// Whether this is a list of several annotators' answers: Label Studio's results or Argilla's responses.
bool holds_results(const Value& value);
/// The same from the two lists of Argilla's flat export.
Value as_responses(const Value& answers, const Value& statuses);
/// The first submitted answer if the value holds annotators' results, or else the value itself.
const Value& first_answer(const Value& value);
/// The ground truth, or else what most annotators answered; null if none did. Rejects the row on a tie.
const Value* agreed_result(OpenFile& file, const Value& annotations, std::size_t line);

/// The labels in a list, or the choices in a result. Nothing if it holds anything else.
std::optional<std::vector<std::string>> listed_labels(const Value& value);

/// The characters [start, end) of a text.
struct SpanAnnotation {
  std::size_t start = 0;
  std::size_t end = 0;
  std::string type{};
  std::string text{};  // if the file repeats it
};

/// Reads lists of [start, end, type] and of objects with such members. Nothing if it holds anything else.
std::optional<std::vector<SpanAnnotation>> listed_entities(const Value& value);

/// Throws if most entities start or end inside a word, which suggests that the offsets are shifted.
void refuse_shifted_offsets(OpenFile& file, const std::vector<Values>& rows, std::size_t texts,
                            std::size_t answers);

/// Splits `text` into the entry's tokens by the general rules, and also wherever an entity starts or ends,
/// and gives them BIO tags. Of entities that overlap, the first stays, or the longer.
void tag_entities(OpenFile& file, std::string_view text, const std::vector<SpanAnnotation>& listed,
                  Entry& entry);

}  // namespace heed::datasets::files

#pragma once

#include <heed/datasets/detail/guess/columns.hpp>

// How a table holds tagged sentences, and which column has the tags.
namespace heed::datasets::files {

bool is_word_name(std::string_view name);
bool is_tag_name(std::string_view name);

struct TaggedShape {
  enum class Kind : unsigned char {
    none,
    word_rows,  // a word in each row
    lists,      // a sentence in each row: its words and tags as lists, or between spaces
    offsets     // a text in each row, and its entities
  };
  Kind kind = Kind::none;
  std::size_t words = 0;
  /// The columns that could hold the tags or the entities.
  std::vector<std::size_t> candidates{};
  /// For word rows: a new value in one of these columns starts a sentence.
  std::vector<std::size_t> sentence_id_columns{};
};

/// Also parses the cells of `rows` in the columns that hold lists. For records, tags need not be there.
TaggedShape find_tagged_shape(const OpenFile& file, const Cells& names, std::vector<Values>& rows);

/// The items of a list, or the words of a text. It splits at commas if only that gives `wanted` items.
Views items_of(const Value& value, std::size_t wanted = 0);

/// Whether nearly all are span tags, and not all of them O.
bool are_span_tags(const Views& tags);

/// Goes by the options, then by the first of `default_names` that a column has, then by `tags`: a sample of
/// each column, empty for those that cannot hold the tags. Throws if two columns look like the tags.
std::size_t choose_tag_column(OpenFile& file, const Cells& names, const std::vector<Views>& tags,
                              std::string_view default_names);

}  // namespace heed::datasets::files

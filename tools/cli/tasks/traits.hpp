#pragma once

#include "../arguments/flags.hpp"

namespace heed::cli {

/// What is true of some tasks and not of others. Flags and pages ask for a trait, never for a task by name.
enum class Trait {
  tags_words,
  parses,
  finds_words,        // it answers for each word, and can split raw text into them
  reads_whole_texts,  // it has one answer for a text or a pair
  labels_texts,
  has_several_labels,
  translates,
  fills_masks,
  has_labels,  // its answers come from a closed set
  weighs_classes,
  can_be_taught,
  has_answer_column,  // a text's answer is one cell of a table
  ranks_answers,      // it can list the next best
  reads_examples,     // in any format, rather than plain text
  reads_words,        // its own encoder has a vector for each word
  learns_subwords,
  chooses_positions,
  takes_a_bert
};

Names task_names();
bool has_trait(std::string_view task, Trait trait);

/// The flag is refused for the other tasks, and its help names these.
Flag only_for(Trait trait, Flag flag);

}  // namespace heed::cli

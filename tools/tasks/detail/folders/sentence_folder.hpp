#pragma once

#include <heed/core/archive.hpp>

// What a sentence-transformers folder adds to its encoder: how the rows of a text become one vector.
namespace heed::tasks::detail {

struct SentenceSettings {
  std::string pooling = "mean";  // or "cls", "max", "mean_sqrt_len_tokens", "lasttoken"
  bool normalizes = false;
  Index max_length = 0;  // in pieces, with the special tokens; a longer text is cut. 0 reads it whole
  bool lower_case = false;
  std::string prompt{};       // goes before each text
  std::string unsupported{};  // why Heed cannot give this folder's embeddings, if so
  Index width = 0;            // if positive, only so many of the first numbers are kept
  bool cuts_start = false;    // a text that is too long loses its start, not its end
  std::string prompts{};      // as JSON, with the name of the default; only an export needs them

  /// Whether a checkpoint came from such a folder.
  static bool are_in(const Archive& checkpoint) { return checkpoint.contains("embedding"); }
  /// The checkpoint's settings, or else the defaults.
  static SentenceSettings of(const Archive& checkpoint);
};

/// The group "embedding" of a checkpoint; or nothing, if the folder has no modules.json. Throws if a file is
/// damaged. If the last module is a head as `write_sentence_folder` writes it, this is all that makes the
/// encoder a classifier.
Archive read_sentence_folder(const std::string& folder);
/// If `model` has a head, that becomes a last module, whose outputs are the logits.
void write_sentence_folder(const std::string& folder, const SentenceSettings& settings, const Archive& model);

/// Whether it was trained to give one vector for a text, and has no head that reads another.
bool is_sentence_encoder(const Archive& checkpoint);

}  // namespace heed::tasks::detail

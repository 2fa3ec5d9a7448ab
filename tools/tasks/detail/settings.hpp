#pragma once

#include <heed/core/archive.hpp>
#include <heed/core/detail/fields.hpp>
#include <heed/datasets/features.hpp>
#include <heed/datasets/tokenizer.hpp>
#include <heed/optim/train.hpp>
#include <heed/tasks/options.hpp>
#include <string>
#include <vector>

// Reading the settings and lists of a checkpoint.
namespace heed::tasks::detail {

using heed::detail::check_range;
using heed::detail::ConfigField;
using heed::detail::Fields;
using heed::detail::joined;
using heed::detail::naming_source;
using heed::detail::restore;
using heed::detail::restored;
using heed::detail::store;
using heed::detail::TextField;

TextField as_text(Positions& positions);
TextField as_text(datasets::FeatureOptions& features);

/// The choices of a run that its model has to remember.
struct RunChoices {
  bool replaces_labels = false;
  bool keeps_private_data = false;

  Fields fields() {
    return {{"replaces_labels", &replaces_labels, ConfigField::omitted},
            {"keeps_private_data", &keeps_private_data, ConfigField::omitted}};
  }
};

/// Whether a model came from a Hugging Face folder. Every model that Heed has trained has a history.
inline bool is_published(const Archive& checkpoint) {
  return !checkpoint.contains("history");
}

/// "vocabulary/NAME", or nothing if the checkpoint lacks it.
std::vector<std::string> list_in(const Archive& checkpoint, const std::string& name);
optim::History read_history(const Archive& checkpoint);

/// The rules by which a model splits text into words. Throws, naming the file, if it has none.
datasets::Tokenizer word_rules_in(const Archive& checkpoint);

}  // namespace heed::tasks::detail

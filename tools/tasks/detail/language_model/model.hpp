#pragma once

#include <heed/nn/causal_lm.hpp>
#include <heed/tasks/detail/language_model/passages.hpp>
#include <heed/tasks/detail/progress.hpp>
#include <heed/tasks/detail/task_model.hpp>

namespace heed::tasks::detail {

inline constexpr const char* language_model_name = "language-model";

/// Text is scored in passages of this length, whatever the model has learned from, so that scores compare.
inline int scoring_window(const nn::BertOptions& options) {
  return static_cast<int>(std::min<Index>(options.max_length, 1024));
}

/// The architecture and tokeniser. Throws, naming the file, if the checkpoint holds no decoder.
BertConfig decoder_in(const Archive& checkpoint);

class CausalModel : public TaskModel {
 public:
  CausalModel(const Archive& description, const ParametersOptions& options);

  /// Ignores any other head of the checkpoint.
  void load_weights(const Archive& checkpoint);

  /// Never empty. Throws if the text is past the limits.
  std::vector<Id> prompt_ids(std::string_view text) const;

  /// Progress counts tokens.
  Report evaluate(const PieceSpool& passages, const OnProgress& progress = no_progress) const;
  Explanation explain(std::string_view text, Input input) const override;

  BertConfig config;
  nn::CausalLm network;
};

/// All that LanguageModel::train does.
std::shared_ptr<const CausalModel> train_language_model(const std::vector<std::string>& files,
                                                        const std::vector<std::string>& dev,
                                                        const TrainOptions& options,
                                                        const std::string& encoding);

}  // namespace heed::tasks::detail

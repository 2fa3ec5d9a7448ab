#pragma once

#include <heed/core/archive.hpp>
#include <heed/nn/causal_lm.hpp>
#include <heed/tasks/model.hpp>

namespace heed::tasks {

/// What a language model writes after a prompt.
struct Continuation {
  std::string text;            // without the prompt
  bool prompt_is_cut = false;  // the prompt was longer than the model reads, and lost its start
};

/// A decoder that predicts each next token, and so continues text.
class LanguageModel : public Model {
 public:
  /// From a MODEL.h5, a Hugging Face folder or a model's name. Throws if it is damaged or holds no such
  /// model.
  explicit LanguageModel(const std::string& path);
  explicit LanguageModel(const Archive& checkpoint);

  /// Learns from files of plain text, line breaks and all, from scratch or from `options.from`. The text is
  /// kept on disk, not in memory. Returns the model that scored best on the files `dev`; without any, a part
  /// of the text is held out. `encoding` is as for datasets::LineReader. Throws on unusable data, on options
  /// that do not apply, and as optim::train does.
  static LanguageModel train(const std::vector<std::string>& files, const std::vector<std::string>& dev,
                             const TrainOptions& options = {}, const std::string& encoding = {});

  /// An empty prompt is the start of a line. `on_text` gets the continuation as it is written, in whole
  /// characters.
  Continuation generate(std::string_view prompt, const nn::GenerationOptions& options = {},
                        const std::function<void(std::string_view)>& on_text = {}) const;
  /// The same for many prompts, faster.
  std::vector<Continuation> generate_all(std::span<const std::string> prompts,
                                         const nn::GenerationOptions& options = {}) const;

  /// Its "perplexity", "loss" and "bits_per_byte". Throws if the files have no token to predict.
  Report evaluate(const std::vector<std::string>& files, const std::string& encoding = {}) const;

 private:
  explicit LanguageModel(std::shared_ptr<const detail::TaskModel> model) : Model(std::move(model)) {}
};

}  // namespace heed::tasks

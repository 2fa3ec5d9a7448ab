#pragma once

#include <heed/datasets/subwords.hpp>
#include <heed/tasks/detail/progress.hpp>
#include <heed/tasks/detail/task_model.hpp>
#include <heed/tasks/detail/translator/network.hpp>
#include <heed/tasks/translator.hpp>

namespace heed::tasks::detail {

/// Throws if the text is past the limits.
Pieces encode_side(const datasets::Subwords& subwords, std::string_view text, bool normalises);

/// A translator's network, with its tokeniser and its search.
class TranslatorModel : public TaskModel {
 public:
  TranslatorModel(const Archive& description, const ParametersOptions& options);

  void load_weights(const Archive& checkpoint) { load(checkpoint, parameters); }

  std::vector<Translation> translate(std::span<const std::string> texts, const TranslateOptions& options,
                                     const OnProgress& progress = no_progress) const;
  Report evaluate(std::span<const datasets::TextPair> examples, const TranslateOptions& options,
                  const OnProgress& progress = no_progress) const;
  Explanation explain(std::string_view text, const TranslateOptions& options) const;

  Explanation explain(std::string_view text, Input /*input*/) const override {
    return explain(text, TranslateOptions());
  }

  TranslatorConfig config;
  datasets::Subwords subwords;
  bool normalises;  // whether sources are normalised

  TranslatorNetwork network;

 private:
  /// The text's subwords, in parts like those that the model has learned from. None if it is blank.
  std::vector<Pieces> parts_of(std::string_view text) const;
  std::vector<nn::Hypothesis> search(std::span<const Pieces> sources, const TranslateOptions& options,
                                     const OnProgress& progress = no_progress) const;
};

/// The warning that so many translations were cut short.
std::string about_length_limit(Index cut_short);

std::shared_ptr<const TranslatorModel> train_translator(std::span<const datasets::TextPair> examples,
                                                        std::span<const datasets::TextPair> dev,
                                                        const TrainOptions& options);

}  // namespace heed::tasks::detail

#pragma once

#include <heed/datasets/corpus.hpp>
#include <heed/datasets/examples.hpp>
#include <heed/tasks/detail/backbone_model.hpp>
#include <heed/tasks/detail/heads/output_head.hpp>
#include <heed/tasks/detail/prediction/windows.hpp>
#include <heed/tasks/detail/texts/linear_model.hpp>
#include <heed/tasks/detail/tokenizers/word_tokenizer.hpp>

namespace heed::tasks::detail {

using Examples = std::span<const datasets::TextExample>;

/// A text, and the second one if it is half of a pair.
struct TextView {
  std::string_view text;
  std::string_view pair{};
};

std::vector<TextView> views_of(Examples examples);
/// Throws unless `pairs` is empty, or has one for each text.
std::vector<TextView> views_of(std::span<const std::string> texts, std::span<const std::string> pairs);

/// Two texts as one sequence. A pair that does not fit a window becomes several: each part of the longer text
/// beside all of the shorter, or beside its own part of it if that is long too.
Encoding joined_pair(const Encoding& first, const Encoding& second, Index window);

/// Makes an example of each window, from a corpus in which the texts of a pair follow each other. It has the
/// target of the first.
void join_pairs(datasets::Corpus& corpus, Index window);

struct TextConfig {
  bool pairs = false;  // it learned from pairs of texts

  Fields fields() { return {{"pairs", &pairs, ConfigField::omitted}}; }
};

/// What the tasks that answer for a whole text share: a backbone under a head, and perhaps a linear
/// model whose scores are added to that head's logits. A task says what the logits mean.
class TextModel : public BackboneModel {
 public:
  /// Gets a text's index, the network's logits, the linear model's scores if there is one, and the tokens.
  using VisitParts = std::function<void(std::size_t text, std::span<float> logits,
                                        std::span<const float> scores, const Encoding& tokens)>;
  /// The loss of logits, given a batch's `labels` and `target_rows` for each row.
  using Loss = std::function<Tensor(const Tensor& logits, const Ids& labels, const Ids& rows,
                                    const CrossEntropyOptions& scoring)>;

  TextModel(const Archive& description, const ParametersOptions& options);

  /// The labels that the logits give; or none, and a `value`.
  virtual std::vector<Id> answer(std::span<const float> logits, double& value) const = 0;
  /// What the logits are divided by to be calibrated.
  virtual double temperature() const { return 1; }

  Tensor loss(const TrainingBatch& batch, float token_weight, const Loss& of_logits);

  /// Runs the network and the linear model over the texts, in bounded memory.
  void predict_parts(std::span<const TextView> texts, Input input, const VisitParts& visit,
                     const OnProgress& progress) const;
  void add_linear_scores(std::span<float> logits, std::span<const float> scores) const;
  /// The same, with the linear model's scores added to the logits.
  void predict_logits(std::span<const TextView> texts, Input input, const VisitLogits& visit,
                      const OnProgress& progress = no_progress) const;
  /// The logits that the model's answers follow, which a task may have adjusted.
  virtual void predict_final_logits(std::span<const TextView> texts, Input input, const VisitLogits& visit,
                                    const OnProgress& progress) const {
    predict_logits(texts, input, visit, progress);
  }
  std::vector<float> logits_of(TextView text, Input input) const;
  /// If the model learned from pairs, a tab starts the second text.
  Explanation explain(std::string_view line, Input input) const final;

  bool reads_pairs;
  datasets::Vocabulary labels;
  OutputHead output;  // `[texts, width] → [texts, labels]`
  std::optional<LinearModel> linear;
  Tensor linear_scale;  // a scalar: what the linear model's scores are multiplied by

 private:
  /// Puts the answer for a text on an attention page.
  virtual void show_answer(TextView text, Input input, Explanation& page) const = 0;
  Encoding encoding_of(TextView text, Input input) const;
};

/// An answer to explain, and how strongly given logits support it.
struct Evidence {
  std::string label;
  std::function<double(std::span<const float> logits)> of;
};

/// Explains by occlusion (Li et al., 2016): for each answer, every word with the evidence that is lost when
/// it is left out, the largest in magnitude first. A long text is probed in passages, so the work is linear.
std::vector<WordWeight> word_weights(const TextModel& model, TextView text, Input input,
                                     const std::vector<Evidence>& answers);

}  // namespace heed::tasks::detail

#pragma once

#include <heed/tasks/detail/settings.hpp>

namespace heed::tasks::detail {

/// How any model learns. A backbone or a task sets the values that suit it and the corpus.
struct Hyperparameters {
  int epochs = 1;
  int patience = 0;
  int batch_tokens = 600;
  float learning_rate = 2e-3F;
  float warmup = 0.05F;  // the fraction of the steps; the rate then decays linearly
  float beta2 = 0.99F;
  float epsilon = 1e-8F;
  float weight_decay = 0.01F;
  float clip_norm = 1;
  float average_decay = 0;
  float dropout = 0.1F;
  float smoothing = 0;
  /// A dev set of fewer items is scored, but too noisy to choose the best model by.
  int least_dev_items = 30;
  bool bf16 = fastest_precision() == Precision::bf16;
  bool int16 = fastest_precision() == Precision::int16;

  Precision precision() const {
    return bf16 ? Precision::bf16 : int16 ? Precision::int16 : Precision::float32;
  }

  Fields fields() {
    return {{"epochs", &epochs},
            {"patience", &patience},
            {"batch_tokens", &batch_tokens},
            {"learning_rate", &learning_rate},
            {"warmup", &warmup},
            {"beta2", &beta2},
            {"epsilon", &epsilon},
            {"weight_decay", &weight_decay},
            {"clip_norm", &clip_norm},
            {"average_decay", &average_decay},
            {"dropout", &dropout},
            {"smoothing", &smoothing},
            {"least_dev_items", &least_dev_items, ConfigField::zero},
            {"bf16", &bf16, ConfigField::zero},
            {"int16", &int16, ConfigField::zero}};
  }

  void apply(const TrainOptions& options) {
    epochs = options.epochs.value_or(epochs);
    patience = options.patience.value_or(patience);
    batch_tokens = options.batch_tokens.value_or(batch_tokens);
    learning_rate = options.learning_rate.value_or(learning_rate);
    dropout = options.dropout.value_or(dropout);
    if (!options.precision) return;
    bf16 = options.precision == Precision::bf16;
    int16 = options.precision == Precision::int16;
  }
};

/// The further settings for a backbone under heads.
struct SupervisedHyperparameters : Hyperparameters {
  float word_dropout = 0;  // see BatchOptions
  bool class_weights = false;
  float fine_weight = 0.5F;    // of the loss on the second tags
  float segment_weight = 1;    // of the loss on segmentation
  float segment_share = 0;     // the size of its batches, beside the others; 0 is a half
  float token_weight = 0;      // of an auxiliary loss, in which each token predicts its text's label
  float adversarial = 0;       // the size of the noise on the embeddings; see optim::adversarial
  float adversarial_from = 0;  // the fractions of the run between which it grows from 0 to full size
  float adversarial_full = 0.3F;
  /// Each window of a long example is an example of its own, so that batches keep to their budget.
  bool windows_apart = true;
  /// The SVM's C, for a linear model beside the backbone. 0 does without one.
  float linear_cost = 0;
  /// Few-shot learning: a sentence encoder is tuned under a fixed linear probe.
  bool few_examples = false;
  /// If positive, how much faster than a pre-trained encoder the layers above it learn.
  float head_rate_factor = 0;
  /// With several labels a text, one that is n times rarer than the mean has the weight n to this power.
  float rare_label_power = 0;
  /// The lower layers of a pre-trained encoder converge first, and a frozen one costs a third (Brock et al.,
  /// 2017). From a third of the run on they are frozen one by one, up to this fraction of them.
  float frozen_by_end = 0;
  float frozen_at_start = 0;  // the fraction that never learns
  /// If positive, a new model from a pre-trained encoder reads at most so many pieces at once. It is stored
  /// as the backbone's window.
  int window = 0;

  Fields fields() {
    return joined(Hyperparameters::fields(), {{"word_dropout", &word_dropout},
                                              {"class_weights", &class_weights},
                                              {"fine_weight", &fine_weight},
                                              {"segment_weight", &segment_weight},
                                              {"segment_share", &segment_share, ConfigField::zero},
                                              {"token_weight", &token_weight},
                                              {"adversarial", &adversarial},
                                              {"adversarial_from", &adversarial_from},
                                              {"adversarial_full", &adversarial_full},
                                              {"windows_apart", &windows_apart, ConfigField::zero},
                                              {"linear_cost", &linear_cost, ConfigField::zero},
                                              {"few_examples", &few_examples, ConfigField::zero},
                                              {"head_rate_factor", &head_rate_factor, ConfigField::zero},
                                              {"rare_label_power", &rare_label_power, ConfigField::zero},
                                              {"frozen_by_end", &frozen_by_end, ConfigField::zero},
                                              {"frozen_at_start", &frozen_at_start, ConfigField::zero}});
  }

  /// A small update must change nothing but what it is shown, so it is short and has no noise.
  void make_gentle() {
    epochs = 2;
    dropout = word_dropout = adversarial = rare_label_power = 0;
  }

  void apply(const TrainOptions& options) {
    Hyperparameters::apply(options);
    class_weights = options.class_weights;
  }
};

}  // namespace heed::tasks::detail

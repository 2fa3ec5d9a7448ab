#pragma once

#include <heed/tasks/detail/network.hpp>
#include <optional>

// A BERT under a head for each task, with the arithmetic of Hugging Face's classes for them.
namespace heed::tasks::detail {

class BertNetwork : public Network {
 public:
  Explanation look_inside(const datasets::Batch& batch) const override;

 protected:
  /// The sequences of a batch, each between [CLS] and [SEP].
  struct Framed {
    Ids ids;
    Lengths lengths;
    Ids rows;  // where each row of the batch now is
  };

  BertNetwork(Parameters& parameters, const BertBlueprint& blueprint);
  Framed frame(const datasets::Batch& batch) const;

  datasets::WordPiece pieces_;
  nn::Bert bert_;
};

class BertTagger final : public BertNetwork {
 public:
  BertTagger(Parameters& parameters, const BertBlueprint& blueprint, const datasets::Lexicon& lexicon);

  Tensor logits(const datasets::Batch& batch) const override { return head_(encode(batch)); }
  Tensor segmentation_logits(const datasets::Batch& batch) const override;
  Tensor loss(Parameters& parameters, const Lesson& lesson) const override;

 private:
  /// → `[rows, width]`
  Tensor encode(const datasets::Batch& batch) const;

  nn::Linear head_;
  std::optional<nn::Linear> segmenter_;
};

class BertClassifier final : public BertNetwork {
 public:
  BertClassifier(Parameters& parameters, const BertBlueprint& blueprint, const datasets::Lexicon& lexicon);

  Tensor logits(const datasets::Batch& batch) const override;
  Tensor loss(Parameters& parameters, const Lesson& lesson) const override;

 private:
  /// What the BERT makes of each [CLS]: `[sequences, width]`
  Tensor summaries(const Framed& input) const;

  nn::BertPooler pooler_;
  nn::Linear head_;
};

}  // namespace heed::tasks::detail

#include <algorithm>
#include <heed/optim/across_ranks.hpp>
#include <heed/tasks/detail/bert_networks.hpp>
#include <iterator>

namespace heed::tasks::detail {

BertNetwork::BertNetwork(Parameters& parameters, const BertBlueprint& blueprint)
    : pieces_(blueprint.pieces), bert_(parameters.root() / "bert", blueprint.options) {
  if (blueprint.frozen_layers) bert_.freeze_lower(parameters, *blueprint.frozen_layers);
}

BertNetwork::Framed BertNetwork::frame(const datasets::Batch& batch) const {
  std::vector<Id> ids;
  std::vector<Index> lengths;
  std::vector<Id> rows;
  for (Index sequence = 0; sequence < batch.lengths.size(); ++sequence) {
    const Index length = batch.lengths[sequence];
    for (Index i = 1; i <= length; ++i) rows.push_back(static_cast<Id>(std::ssize(ids) + i));
    const auto own = std::span(batch.ids.begin() + batch.lengths.start(sequence), length);
    std::ranges::copy(framed(own, pieces_), std::back_inserter(ids));
    lengths.push_back(length + 2);
  }
  return {std::move(ids), lengths, std::move(rows)};
}

Explanation BertNetwork::look_inside(const datasets::Batch& batch) const {
  return detail::look_inside(bert_, pieces_, {batch.ids.begin(), batch.ids.end()});
}

BertTagger::BertTagger(Parameters& parameters, const BertBlueprint& blueprint,
                       const datasets::Lexicon& lexicon)
    : BertNetwork(parameters, blueprint),
      head_(parameters.root() / "head", blueprint.options.width, lexicon.labels.size()) {
  if (lexicon.tokenizer.needs_segmenter()) {
    segmenter_.emplace(parameters.root() / "segmenter" / "head", blueprint.options.width, 4);
  }
}

Tensor BertTagger::encode(const datasets::Batch& batch) const {
  const Framed input = frame(batch);
  return dropout(gather(bert_(input.ids, input.lengths), 0, input.rows), bert_.options.dropout);
}

Tensor BertTagger::segmentation_logits(const datasets::Batch& batch) const {
  return segmenter_ ? (*segmenter_)(encode(batch)) : Tensor();
}

Tensor BertTagger::loss(Parameters& /*parameters*/, const Lesson& lesson) const {
  Tensor of_tags = cross_entropy(logits(lesson.batch), lesson.batch.labels, lesson.scoring);
  if (!lesson.segmentation) return of_tags;
  of_tags = optim::across_ranks(of_tags);
  const datasets::Batch& units = *lesson.segmentation;
  return of_tags + optim::across_ranks(cross_entropy(segmentation_logits(units), units.labels));
}

BertClassifier::BertClassifier(Parameters& parameters, const BertBlueprint& blueprint,
                               const datasets::Lexicon& lexicon)
    : BertNetwork(parameters, blueprint),
      pooler_(parameters.root() / "pooler", bert_),
      head_(parameters.root() / "head", blueprint.options.width, lexicon.labels.size()) {}

Tensor BertClassifier::summaries(const Framed& input) const {
  return pooler_(bert_(input.ids, input.lengths), input.lengths);
}

Tensor BertClassifier::logits(const datasets::Batch& batch) const {
  Tensor pooled = summaries(frame(batch));
  if (batch.lengths.size() > batch.example_lengths.size()) {  // a long text's windows count by their lengths
    pooled = pool(spread(pooled, batch.lengths), batch.example_lengths);
  }
  return head_(dropout(pooled, bert_.options.dropout));
}

Tensor BertClassifier::loss(Parameters& /*parameters*/, const Lesson& lesson) const {
  return cross_entropy(logits(lesson.batch), lesson.batch.labels, lesson.scoring);
}

}  // namespace heed::tasks::detail

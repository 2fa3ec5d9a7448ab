#include <algorithm>
#include <heed/autograd/checkpoint.hpp>
#include <heed/core/error.hpp>
#include <heed/tasks/detail/pretrained.hpp>

namespace heed::tasks::detail {
namespace {

/// Settings that the weights do not bear out must be refused before a model of their size is allocated.
void check_bert_sizes(const Pretrained& model) {
  const Archive& weights = model.weights;
  const auto check = [&](const std::string& path, const Shape& shape) {
    if (weights.tensor(path).shape() == shape) return;
    throw Error("{}: {} has shape {}, but the settings and vocabularies call for {}", model.source, path,
                weights.tensor(path).shape().str(), shape.str());
  };
  const nn::BertOptions& options = model.options;
  check("bert/embeddings/words/weight", {options.vocabulary_size, options.width});
  check("bert/embeddings/positions/weight", {options.max_length, options.width});
  check("bert/embeddings/segments/weight", {options.segments, options.width});
  for (int i = 0; i < options.layers; ++i) {
    check(fmt::format("bert/encoder/layers/{}/attention/output/weight", i), {options.width, options.width});
    check(fmt::format("bert/encoder/layers/{}/feed_forward/expand/weight", i),
          {options.feed_forward, options.width});
  }
  if (weights.contains("head")) check("head/weight", {std::ssize(model.labels), options.width});
  if (model.pieces.size() > options.vocabulary_size) {
    throw Error("{}: the vocabulary has {} pieces, but the model only {}", model.source, model.pieces.size(),
                options.vocabulary_size);
  }
}

}  // namespace

bool holds_bert(const Archive& checkpoint) {
  return checkpoint.contains("config/architecture") && checkpoint.text("config/architecture") == "bert";
}

Pretrained read_pretrained(const Archive& checkpoint) {
  Pretrained model{.source = checkpoint.source(),
                   .task = checkpoint.text("task"),
                   .options = nn::bert_options(checkpoint),
                   .pieces = datasets::WordPiece::from_checkpoint(checkpoint),
                   .weights = checkpoint.group("parameters")};
  if (model.weights.contains("head")) model.labels = checkpoint.texts("vocabulary/labels");
  check_bert_sizes(model);
  return model;
}

Archive describe(const Pretrained& model) {
  Archive checkpoint = nn::describe(model.options);
  checkpoint.set("task", model.task);
  checkpoint.merge(model.pieces.describe());
  if (!model.labels.empty()) checkpoint.set("vocabulary/labels", model.labels);
  return checkpoint;
}

void copy_weights(const Pretrained& start, Parameters& parameters, const std::vector<std::string>& scopes) {
  LoadOptions options{.group = ""};
  for (const std::string& scope : scopes) {
    if (start.weights.contains(scope)) options.only.push_back(scope);
  }
  if (!options.only.empty()) load(start.weights, parameters, options);
}

void check_keeps_shape(const Pretrained& start, const TrainOptions& options) {
  const auto keep = [&](std::string_view name, std::optional<int> asked, Index size) {
    if (asked && *asked != size) {
      throw Error("{}: its {} is {}, and cannot be changed to {}", start.source, name, size, *asked);
    }
  };
  keep("width", options.width, start.options.width);
  keep("number of heads", options.heads, start.options.heads);
  keep("number of layers", options.layers, start.options.layers);
  const auto refuse = [&](bool asked, std::string_view why) {
    if (asked) throw Error("{}: a BERT {}", start.source, why);
  };
  refuse(!options.vectors.empty(), "reads word pieces, and cannot start from word vectors");
  refuse(options.positions.value_or(Positions::learned) != Positions::learned, "has learned positions");
  refuse(!options.attention.value_or(true), "cannot do without attention");
}

std::vector<Id> framed(std::span<const Id> ids, const datasets::WordPiece& pieces) {
  std::vector<Id> sequence{pieces.cls_id()};
  sequence.insert(sequence.end(), ids.begin(), ids.end());
  sequence.push_back(pieces.sep_id());
  return sequence;
}

Explanation look_inside(const nn::Bert& bert, const datasets::WordPiece& pieces, std::vector<Id> ids) {
  if (ids.empty()) throw Error("explain: the text has no tokens");
  Explanation explanation;
  explanation.cut = std::max<Index>(0, std::ssize(ids) + 2 - bert.options.max_length);
  ids = framed(std::span(ids).first(ids.size() - explanation.cut), pieces);
  for (const Id id : ids) explanation.pieces.push_back(pieces[id]);
  explanation.tokens = explanation.pieces;

  const Lengths lengths{std::ssize(ids)};
  for (const nn::AttentionWeights& layer : bert.encoder.weights(bert.embed(ids, lengths), lengths)) {
    explanation.attention.push_back(layer.front());
  }
  explanation.positions = bert.positions.weight.clone();
  return explanation;
}

}  // namespace heed::tasks::detail

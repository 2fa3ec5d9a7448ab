#include <algorithm>
#include <heed/tasks/detail/backbones/pretrained/bert_checkpoint.hpp>

namespace heed::tasks::detail {
namespace {

/// Settings that the weights do not bear out must be refused before a model of their size is allocated.
void check_bert_weights(const Archive& checkpoint, const nn::BertOptions& options) {
  const Archive weights = checkpoint.group("parameters");
  const auto check = [&](const std::string& path, const Shape& shape) {
    if (weights.tensor(path).shape() == shape) return;
    throw Error("{} has shape {}, but the settings and vocabularies call for {}", path,
                weights.tensor(path).shape().str(), shape.str());
  };
  check("bert/embeddings/words/weight", {options.vocabulary_size, options.width});
  check("bert/embeddings/positions/weight", {options.max_length, options.width});
  check("bert/embeddings/segments/weight", {options.segments, options.width});
  for (int i = 0; i < options.layers; ++i) {
    check(fmt::format("bert/encoder/layers/{}/attention/output/weight", i), {options.width, options.width});
    check(fmt::format("bert/encoder/layers/{}/feed_forward/expand/weight", i),
          {options.feed_forward, options.width});
  }
  if (weights.contains("head")) {
    check("head/weight", {std::ssize(checkpoint.texts("vocabulary/labels")), options.width});
  }
}

void check_window(const BertConfig& config) {
  if (config.window >= 3 && config.window <= config.options.max_length) return;
  throw Error("a window of {0} pieces is outside 3 to {1}: this BERT has {1} positions", config.window,
              config.options.max_length);
}

}  // namespace

bool holds_bert(const Archive& checkpoint) {
  return checkpoint.contains("config/architecture") && checkpoint.text("config/architecture") == "bert";
}

BertConfig BertConfig::read(const Archive& checkpoint) {
  return naming_source(checkpoint, [&] {
    BertConfig config{nn::bert_options(checkpoint), datasets::WordPiece::from_checkpoint(checkpoint)};
    config.window = static_cast<int>(config.options.max_length);
    restore(config.fields(), checkpoint);
    check_window(config);
    if (checkpoint.contains("parameters")) check_bert_weights(checkpoint, config.options);
    if (config.pieces.size() > config.options.vocabulary_size) {
      throw Error("the vocabulary has {} pieces, but the model only {}", config.pieces.size(),
                  config.options.vocabulary_size);
    }
    return config;
  });
}

Archive BertConfig::describe() {
  Archive description = nn::describe(options);
  description.merge(pieces.describe());
  store(fields(), description);
  return description;
}

void BertConfig::apply(const TrainOptions& asked) {
  const std::string source = asked.from.empty() ? "" : asked.from + ": ";
  const auto keep = [&](std::string_view name, std::optional<int> wanted, Index size) {
    if (wanted && *wanted != size) {
      throw Error("{}its {} is {}, and cannot be changed to {}", source, name, size, *wanted);
    }
  };
  keep("width", asked.width, options.width);
  keep("number of heads", asked.heads, options.heads);
  keep("number of layers", asked.layers, options.layers);
  const auto refuse = [&](bool is_asked, std::string_view why) {
    if (is_asked) throw Error("{}a BERT {}", source, why);
  };
  refuse(!asked.vectors.empty(), "reads word pieces, and cannot start from word vectors");
  refuse(asked.positions.value_or(Positions::learned) != Positions::learned, "has learned positions");
  refuse(!asked.attention.value_or(true), "cannot do without attention");
  window = asked.max_length.value_or(std::min(window, static_cast<int>(options.max_length)));
  check_window(*this);
}

void BertConfig::note_misfits(const TrainingRun& run, Index unknown, Index all) const {
  if (options.vocabulary_size - pieces.size() >= 128) {  // more than the usual padding
    run.note(fmt::format(
        "{}: the vocabulary has {} pieces, but the model {}; is vocab.txt cut short, or another model's?",
        run.options().from, pieces.size(), options.vocabulary_size));
  }
  run.note_unknown_pieces(unknown, all);
}

std::vector<Id> framed(std::span<const Id> ids, const datasets::WordPiece& pieces) {
  std::vector<Id> sequence{pieces.cls_id()};
  sequence.insert(sequence.end(), ids.begin(), ids.end());
  sequence.push_back(pieces.sep_id());
  return sequence;
}

Explanation attention_maps(const nn::Bert& bert, const datasets::WordPiece& pieces, std::vector<Id> ids) {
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

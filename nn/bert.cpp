#include <charconv>
#include <heed/core/error.hpp>
#include <heed/nn/bert.hpp>

namespace heed::nn {
namespace {

constexpr Index largest_bert_size = Index{1} << 24;

void check_bert_size(std::string_view where, std::string_view name, Index size, Index least) {
  if (size < least || size > largest_bert_size) {
    throw Error("{}: {} is {}, but must be between {} and {}", where, name, size, least, largest_bert_size);
  }
}

BertOptions checked(const BertOptions& options, std::string_view where) {
  check_bert_size(where, "vocabulary_size", options.vocabulary_size, 1);
  check_bert_size(where, "width", options.width, 1);
  check_bert_size(where, "heads", options.heads, 1);
  check_bert_size(where, "layers", options.layers, 0);
  check_bert_size(where, "feed_forward", options.feed_forward, 1);
  check_bert_size(where, "max_length", options.max_length, 3);  // [CLS], a piece and [SEP]
  check_bert_size(where, "segments", options.segments, 1);
  if (options.width % options.heads != 0) {
    throw Error("{}: a width of {} cannot be split into {} heads", where, options.width, options.heads);
  }
  if (options.activation == Activation::none) throw Error("{}: the activation must be gelu or relu", where);
  if (!(options.norm_epsilon > 0 && options.norm_epsilon < 1)) {
    throw Error("{}: norm_epsilon is {}, but must be in (0, 1)", where, options.norm_epsilon);
  }
  if (!(options.dropout >= 0 && options.dropout < 1)) {
    throw Error("{}: dropout is {}, but must be in [0, 1)", where, options.dropout);
  }
  return options;
}

/// By way of its shortest digits, so that 0.1 does not show as 0.10000000149.
double as_written(float value) {
  const std::string digits = fmt::format("{}", value);
  double widened = 0;
  std::from_chars(digits.data(), digits.data() + digits.size(), widened);
  return widened;
}

}  // namespace

Archive describe(const BertOptions& options) {
  Archive checkpoint;
  checkpoint.set("config/architecture", "bert");
  checkpoint.set("config/vocabulary_size", options.vocabulary_size);
  checkpoint.set("config/width", options.width);
  checkpoint.set("config/heads", Index{options.heads});
  checkpoint.set("config/layers", Index{options.layers});
  checkpoint.set("config/feed_forward", options.feed_forward);
  checkpoint.set("config/max_length", options.max_length);
  checkpoint.set("config/segments", options.segments);
  checkpoint.set("config/activation", options.activation == Activation::relu ? "relu" : "gelu");
  checkpoint.set("config/norm_epsilon", as_written(options.norm_epsilon));
  checkpoint.set("config/dropout", as_written(options.dropout));
  return checkpoint;
}

BertOptions bert_options(const Archive& checkpoint) {
  const Archive config = checkpoint.group("config");
  if (!config.contains("architecture") || config.text("architecture") != "bert") {
    throw Error("{}: it holds no BERT", checkpoint.source());
  }
  const auto count = [&](std::string_view name) {
    check_bert_size(checkpoint.source(), name, config.integer(name), 0);
    return static_cast<int>(config.integer(name));
  };
  const std::string& activation = config.text("activation");
  const BertOptions options{.vocabulary_size = config.integer("vocabulary_size"),
                            .width = config.integer("width"),
                            .heads = count("heads"),
                            .layers = count("layers"),
                            .feed_forward = config.integer("feed_forward"),
                            .max_length = config.integer("max_length"),
                            .segments = config.integer("segments"),
                            .activation = activation == "gelu"   ? Activation::gelu
                                          : activation == "relu" ? Activation::relu
                                                                 : Activation::none,
                            .norm_epsilon = static_cast<float>(config.real("norm_epsilon")),
                            .dropout = static_cast<float>(config.real("dropout"))};
  return checked(options, checkpoint.source());
}

Bert::Bert(const Scope& scope, const BertOptions& options)
    : options(checked(options, "Bert")),
      path(scope.path()),
      words(scope / "embeddings" / "words", options.vocabulary_size, options.width),
      positions(scope / "embeddings" / "positions", options.max_length, options.width),
      segments(scope / "embeddings" / "segments", options.segments, options.width),
      norm(scope / "embeddings" / "norm", options.width, options.norm_epsilon),
      encoder(scope / "encoder", {.width = options.width,
                                  .heads = options.heads,
                                  .layers = options.layers,
                                  .feed_forward = options.feed_forward,
                                  .dropout = options.dropout,
                                  .norm = Norm::after,
                                  .activation = options.activation,
                                  .norm_epsilon = options.norm_epsilon}) {}

Tensor Bert::operator()(const Ids& ids, const Lengths& lengths, const Ids& segment_ids) const {
  return encoder(embed(ids, lengths, segment_ids), lengths);
}

Tensor Bert::embed(const Ids& ids, const Lengths& lengths, const Ids& segment_ids) const {
  if (segment_ids.size() != 0 && segment_ids.size() != ids.size()) {
    throw Error("Bert: {} segment ids do not fit {} ids", segment_ids.size(), ids.size());
  }
  const Tensor segment = segments(segment_ids.size() != 0 ? segment_ids : Ids(std::vector<Id>(ids.size())));
  return dropout(norm(positions(words(ids) + segment, lengths)), options.dropout);
}

void Bert::freeze_lower(Parameters& parameters, int layers) const {
  if (layers < 0 || layers > options.layers) {
    throw Error("Bert: {} layers cannot be frozen: it has {}", layers, options.layers);
  }
  const std::string prefix = path.empty() ? "" : path + "/";
  parameters.freeze(prefix + "embeddings");
  for (int i = 0; i < layers; ++i) parameters.freeze(fmt::format("{}encoder/layers/{}", prefix, i));
}

BertPooler::BertPooler(const Scope& scope, const Bert& bert)
    : dense(scope / "dense", bert.options.width, bert.options.width) {}

Tensor BertPooler::operator()(const Tensor& hidden, const Lengths& lengths) const {
  return tanh(dense(pool(hidden, lengths, Pooling::first)));
}

MaskedLmHead::MaskedLmHead(const Scope& scope, const Bert& bert)
    : transform(scope / "transform", bert.options.width, bert.options.width),
      norm(scope / "norm", bert.options.width, bert.options.norm_epsilon),
      decoder(scope / "decoder", bert.words.weight),
      activation(bert.options.activation) {}

Tensor MaskedLmHead::operator()(const Tensor& hidden) const {
  return decoder(norm(transform(hidden, {.activation = activation})));
}

}  // namespace heed::nn

#include <bit>
#include <charconv>
#include <heed/autograd/tape.hpp>
#include <heed/core/error.hpp>
#include <heed/nn/bert.hpp>
#include <heed/nn/detail/families.hpp>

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
  check_bert_size(where, "segments", options.segments, 0);
  check_bert_size(where, "padding_id", options.padding_id, no_label);
  check_bert_size(where, "embedding_width", options.embedding_width, 0);
  detail::family_named(options.family, where);
  if (options.relative_buckets != 0 && options.relative_buckets != 32) {
    throw Error("{}: relative_buckets is {}, but must be 0 or 32", where, options.relative_buckets);
  }
  if (options.width % options.heads != 0) {
    throw Error("{}: a width of {} cannot be split into {} heads", where, options.width, options.heads);
  }
  if (options.activation != Activation::gelu && options.activation != Activation::relu)
    throw Error("{}: the activation must be gelu or relu", where);
  if (!(options.norm_epsilon > 0 && options.norm_epsilon < 1)) {
    throw Error("{}: norm_epsilon is {}, but must be in (0, 1)", where, options.norm_epsilon);
  }
  if (!(options.dropout >= 0 && options.dropout < 1)) {
    throw Error("{}: dropout is {}, but must be in [0, 1)", where, options.dropout);
  }
  return options;
}

Index width_of_embeddings(const BertOptions& options) {
  return options.embedding_width > 0 ? options.embedding_width : options.width;
}

/// T5's buckets (Raffel et al., 2020) for keys from 91 places before the query to as many after, beyond which
/// nothing changes. Each side has one for each distance under 8, and then two for each doubling.
Ids buckets_by_distance() {
  std::vector<Id> buckets;
  for (int distance = -91; distance <= 91; ++distance) {
    const unsigned away = std::abs(distance);
    buckets.push_back((distance > 0 ? 16 : 0) +
                      static_cast<Id>(away < 8 ? away : 7 + std::bit_width(away * away / 64)));
  }
  return buckets;
}

Ids places_of(const Ids& ids, const Lengths& lengths, Id padding) {
  std::vector<Id> places;
  places.reserve(ids.size());
  for (Index sequence = 0; sequence < lengths.size(); ++sequence) {
    Id place = padding;
    for (Index i = lengths.start(sequence); i < lengths.start(sequence + 1); ++i)
      places.push_back(ids[i] == padding ? padding : ++place);
  }
  return places;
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
  checkpoint.set("config/architecture", options.family);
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
  if (options.padding_id != no_label) checkpoint.set("config/padding_id", Index{options.padding_id});
  if (options.relative_buckets != 0)
    checkpoint.set("config/relative_buckets", Index{options.relative_buckets});
  if (options.embedding_width != 0) checkpoint.set("config/embedding_width", options.embedding_width);
  return checkpoint;
}

BertOptions bert_options(const Archive& checkpoint) {
  const Archive config = checkpoint.group("config");
  if (!config.contains("architecture") || !config.contains("vocabulary_size")) {
    throw Error("{}: it holds no BERT", checkpoint.source());
  }
  const auto count = [&](std::string_view name) {
    check_bert_size(checkpoint.source(), name, config.integer(name), 0);
    return static_cast<int>(config.integer(name));
  };
  const std::string& activation = config.text("activation");
  const BertOptions options{
      .vocabulary_size = config.integer("vocabulary_size"),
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
      .dropout = static_cast<float>(config.real("dropout")),
      .family = config.text("architecture"),
      .padding_id = config.contains("padding_id") ? count("padding_id") : no_label,
      .relative_buckets = config.contains("relative_buckets") ? count("relative_buckets") : 0,
      .embedding_width = config.contains("embedding_width") ? count("embedding_width") : 0};
  return checked(options, checkpoint.source());
}

Bert::Bert(const Scope& scope, const BertOptions& options)
    : options(checked(options, "Bert")),
      path(scope.path()),
      words(scope / "embeddings" / "words", options.vocabulary_size, width_of_embeddings(options)),
      positions(scope / "embeddings" / "positions", options.max_length + options.padding_id + 1,
                width_of_embeddings(options)),
      segments(options.segments > 0 ? Embedding(scope / "embeddings" / "segments", options.segments,
                                                width_of_embeddings(options))
                                    : Embedding()),
      norm(scope / "embeddings" / "norm", width_of_embeddings(options), options.norm_epsilon),
      encoder(scope / "encoder", {.width = options.width,
                                  .heads = options.heads,
                                  .layers = options.layers,
                                  .feed_forward = options.feed_forward,
                                  .dropout = options.dropout,
                                  .norm = Norm::after,
                                  .activation = options.activation,
                                  .norm_epsilon = options.norm_epsilon}) {
  if (width_of_embeddings(options) != options.width)
    projection.emplace(scope / "embeddings" / "projection", options.embedding_width, options.width);
  if (options.relative_buckets == 0) return;
  relative_bias =
      (scope / "encoder")
          .parameter("relative_bias", {options.relative_buckets, options.heads}, init::normal(0.02F));
}

Tensor Bert::operator()(const Ids& ids, const Lengths& lengths, const Ids& segment_ids) const {
  const detail::BlockPass bias = pass();
  return encoder(embed(ids, lengths, segment_ids), lengths, bias);
}

Tensor Bert::embed(const Ids& ids, const Lengths& lengths, const Ids& segment_ids) const {
  if (segment_ids.size() != 0 && segment_ids.size() != ids.size()) {
    throw Error("Bert: {} segment ids do not fit {} ids", segment_ids.size(), ids.size());
  }
  if (lengths.total() != ids.size())
    throw Error("Bert: {} ids do not fit lengths that add up to {}", ids.size(), lengths.total());
  if (lengths.longest() > options.max_length) {
    throw Error("positions: a sequence of {} tokens is longer than the {} positions learned",
                lengths.longest(), options.max_length);
  }
  Tensor sum = words(ids);
  if (options.segments > 0)
    sum = sum + segments(segment_ids.size() != 0 ? segment_ids : Ids(std::vector<Id>(ids.size())));
  const Tensor rows =
      dropout(norm(sum + embedding(positions.weight, places_of(ids, lengths, options.padding_id))),
              heed::detail::is_of_other_model(words.weight) ? 0 : options.dropout);
  return projection ? (*projection)(rows) : rows;
}

detail::BlockPass Bert::pass() const {
  if (!relative_bias.defined()) return {};
  return {.relative_bias = transpose(gather(relative_bias, 0, buckets_by_distance()))};
}

void Bert::freeze_lower(Parameters& parameters, int layers) const {
  if (layers < 0 || layers > options.layers) {
    throw Error("Bert: {} layers cannot be frozen: it has {}", layers, options.layers);
  }
  const std::string prefix = path.empty() ? "" : path + "/";
  parameters.freeze(prefix + "embeddings");
  if (relative_bias.defined()) parameters.freeze(prefix + "encoder/relative_bias");
  for (int i = 0; i < layers; ++i) parameters.freeze(fmt::format("{}encoder/layers/{}", prefix, i));
}

BertPooler::BertPooler(const Scope& scope, const Bert& bert)
    : dense(scope / "dense", bert.options.width, bert.options.width),
      activation(detail::family_named(bert.options.family, "Bert").text_head.activation) {}

Tensor BertPooler::operator()(const Tensor& hidden, const Lengths& lengths) const {
  const Tensor pooled = dense(pool(hidden, lengths, Pooling::first), {.activation = activation});
  return activation == Activation::none ? tanh(pooled) : pooled;
}

MaskedLmHead::MaskedLmHead(const Scope& scope, const Bert& bert)
    : transform(scope / "transform", bert.options.width, width_of_embeddings(bert.options)),
      norm(scope / "norm", width_of_embeddings(bert.options), bert.options.norm_epsilon),
      decoder(scope / "decoder", bert.words.weight),
      activation(bert.options.activation) {}

Tensor MaskedLmHead::operator()(const Tensor& hidden) const {
  return decoder(norm(transform(hidden, {.activation = activation})));
}

}  // namespace heed::nn

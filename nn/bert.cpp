#include <bit>
#include <heed/autograd/tape.hpp>
#include <heed/core/detail/fields.hpp>
#include <heed/core/error.hpp>
#include <heed/nn/bert.hpp>
#include <heed/nn/detail/family.hpp>

namespace heed::nn {
namespace {

heed::detail::Fields fields_of(BertOptions& options) {
  constexpr auto omitted = heed::detail::ConfigField::omitted;
  return {{"architecture", &options.family},
          {"vocabulary_size", &options.vocabulary_size},
          {"width", &options.width},
          {"heads", &options.heads},
          {"layers", &options.layers},
          {"feed_forward", &options.feed_forward},
          {"max_length", &options.max_length},
          {"segments", &options.segments},
          {"activation", heed::detail::by_name(options.activation, detail::activation_names)},
          {"norm_epsilon", &options.norm_epsilon},
          {"dropout", &options.dropout},
          {"padding_id", &options.padding_id, omitted, no_label},
          {"relative_buckets", &options.relative_buckets, omitted},
          {"embedding_width", &options.embedding_width, omitted}};
}

BertOptions checked(const BertOptions& options, std::string_view where) {
  const Archive settings = detail::describe(options).group("config");
  for (const auto& [name, value] : settings.entries()) detail::check_setting(where, name, name, value);
  detail::family_named(options.family, where);
  if (options.relative_buckets != 0 && options.relative_buckets != 32)
    throw Error("{}: relative_buckets is {}, but must be 0 or 32", where, options.relative_buckets);
  if (options.width % options.heads != 0)
    throw Error("{}: a width of {} cannot be split into {} heads", where, options.width, options.heads);
  if (options.activation != Activation::gelu && options.activation != Activation::relu)
    throw Error("{}: the activation must be gelu or relu", where);
  if (!(options.norm_epsilon > 0 && options.norm_epsilon < 1))
    throw Error("{}: norm_epsilon is {}, but must be in (0, 1)", where, options.norm_epsilon);
  if (!(options.dropout >= 0 && options.dropout < 1))
    throw Error("{}: dropout is {}, but must be in [0, 1)", where, options.dropout);
  return options;
}

Index width_of_embeddings(const BertOptions& options) {
  return options.embedding_width > 0 ? options.embedding_width : options.width;
}

/// T5's buckets (Raffel et al., 2020) for keys from 91 positions before the query to as many after, beyond
/// which nothing changes. Each side has one for each distance under 8, and then two for each doubling.
Ids buckets_by_distance() {
  std::vector<Id> buckets;
  for (int distance = -91; distance <= 91; ++distance) {
    const unsigned away = std::abs(distance);
    buckets.push_back((distance > 0 ? 16 : 0) +
                      static_cast<Id>(away < 8 ? away : 7 + std::bit_width(away * away / 64)));
  }
  return buckets;
}

Ids positions_of(const Ids& ids, const Lengths& lengths, Id padding) {
  std::vector<Id> positions;
  positions.reserve(ids.size());
  for (Index sequence = 0; sequence < lengths.size(); ++sequence) {
    Id position = padding;
    for (Index i = lengths.start(sequence); i < lengths.start(sequence + 1); ++i)
      positions.push_back(ids[i] == padding ? padding : ++position);
  }
  return positions;
}

}  // namespace

Archive detail::describe(BertOptions options) {
  Archive checkpoint;
  store(fields_of(options), checkpoint);
  return checkpoint;
}

BertOptions bert_options(const Archive& checkpoint) {
  if (!checkpoint.contains("config/architecture") || !checkpoint.contains("config/vocabulary_size"))
    throw Error("{}: it holds no BERT", checkpoint.source());
  BertOptions options;
  restore(fields_of(options), checkpoint);
  // Each layer has weights, so a damaged count is refused here, before so many layers are made.
  if (checkpoint.contains("parameters") && options.layers > std::ssize(checkpoint.entries()))
    throw Error("{}: it has no weights for {} layers", checkpoint.source(), options.layers);
  return checked(options, checkpoint.source());
}

Bert::Bert(const Scope& scope, const BertOptions& options)
    : options(checked(options, "Bert")),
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
                                  .norm_epsilon = options.norm_epsilon}),
      path_(scope.path()) {
  if (width_of_embeddings(options) != options.width)
    projection_.emplace(scope / "embeddings" / "projection", options.embedding_width, options.width);
  if (options.relative_buckets == 0) return;
  relative_bias_ =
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
      dropout(norm(sum + embedding(positions.weight, positions_of(ids, lengths, options.padding_id))),
              heed::detail::is_of_other_model(words.weight) ? 0 : options.dropout);
  return projection_ ? (*projection_)(rows) : rows;
}

detail::BlockPass Bert::pass() const {
  if (!relative_bias_.defined()) return {};
  return {.relative_bias = transpose(gather(relative_bias_, 0, buckets_by_distance()))};
}

void Bert::freeze_lower(Parameters& parameters, int layers) const {
  if (layers < 0 || layers > options.layers) {
    throw Error("Bert: {} layers cannot be frozen: it has {}", layers, options.layers);
  }
  const std::string prefix = path_.empty() ? "" : path_ + "/";
  parameters.freeze(prefix + "embeddings");
  if (relative_bias_.defined()) parameters.freeze(prefix + "encoder/relative_bias");
  for (int i = 0; i < layers; ++i) parameters.freeze(fmt::format("{}encoder/layers/{}", prefix, i));
}

detail::BertPooler::BertPooler(const Scope& scope, const Bert& bert)
    : dense(scope / "dense", bert.options.width, bert.options.width),
      activation(detail::family_named(bert.options.family, "Bert").pooler_activation) {}

Tensor detail::BertPooler::operator()(const Tensor& hidden, const Lengths& lengths) const {
  const Tensor pooled = dense(pool(hidden, lengths, Pooling::first), {.activation = activation});
  return activation == Activation::none ? tanh(pooled) : pooled;
}

detail::MaskedLmHead::MaskedLmHead(const Scope& scope, const Bert& bert)
    : transform(scope / "transform", bert.options.width, width_of_embeddings(bert.options)),
      norm(scope / "norm", width_of_embeddings(bert.options), bert.options.norm_epsilon),
      decoder(scope / "decoder", bert.words.weight),
      activation(bert.options.activation) {}

Tensor detail::MaskedLmHead::operator()(const Tensor& hidden) const {
  return decoder(norm(transform(hidden, {.activation = activation})));
}

}  // namespace heed::nn

#include <array>
#include <bit>
#include <heed/autograd/tape.hpp>
#include <heed/core/detail/fields.hpp>
#include <heed/core/error.hpp>
#include <heed/nn/bert.hpp>
#include <heed/nn/detail/family.hpp>

namespace heed::nn {
namespace {

BertOptions checked(const BertOptions& options, std::string_view where) {
  const Archive settings = detail::describe(options).group("config");
  for (const auto& [name, value] : settings.entries()) {
    if (const auto* size = std::get_if<Index>(&value)) detail::check_size(where, name, name, *size);
  }
  const bool is_rotary = detail::family_named(options.family, where).block.rotary;
  if (options.relative_buckets != 0 && options.relative_buckets != 32)
    throw Error("{}: relative_buckets is {}, but must be 0 or 32", where, options.relative_buckets);
  if (options.width % options.heads != 0)
    throw Error("{}: a width of {} cannot be split into {} heads", where, options.width, options.heads);
  if (is_rotary && (options.width / options.heads % 2 != 0 || !(options.rotary_base > 0))) {
    throw Error("{}: rotary positions need heads of even width and a positive base, not {} and {}", where,
                options.width / options.heads, options.rotary_base);
  }
  if (options.key_heads > 0 && options.heads % options.key_heads != 0)
    throw Error("{}: {} heads cannot be grouped under {} key heads", where, options.heads, options.key_heads);
  if (options.activation == Activation::none) throw Error("{}: it needs an activation", where);
  if (std::ranges::count(std::array{"", "cls", "mean", "last"}, options.text_pooling) == 0)
    throw Error(R"({}: the pooling is "{:.40}", but must be cls, mean or last)", where, options.text_pooling);
  if (!(options.norm_epsilon > 0 && options.norm_epsilon < 1))
    throw Error("{}: norm_epsilon is {}, but must be in (0, 1)", where, options.norm_epsilon);
  if (!(options.dropout >= 0 && options.dropout < 1))
    throw Error("{}: dropout is {}, but must be in [0, 1)", where, options.dropout);
  return options;
}

Index width_of_embeddings(const BertOptions& options) {
  return options.embedding_width > 0 ? options.embedding_width : options.width;
}

const detail::Family& family_of(const BertOptions& options) {
  return detail::family_named(options.family, "Bert");
}

EncoderOptions block_options(const BertOptions& options) {
  const detail::Family& family = family_of(options);
  EncoderOptions block = family.block;
  block.width = options.width;
  block.heads = options.heads;
  block.layers = options.layers;
  block.feed_forward = options.feed_forward;
  block.dropout = options.dropout;
  block.activation = options.activation;
  block.norm_epsilon = options.norm_epsilon;
  block.key_heads = options.key_heads;
  block.rotary_base = options.rotary_base;
  if (family.per_layer != nullptr) block.per_layer = std::bind_front(family.per_layer, options);
  return block;
}

LayerNorm norm_of(const Scope& scope, const BertOptions& options, Index width) {
  return {scope, width, options.norm_epsilon, Linear::Bias{family_of(options).block.bias}};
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

heed::detail::Fields detail::fields_of(BertOptions& options) {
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
          {"embedding_width", &options.embedding_width, omitted},
          {"tied", &options.tied, omitted, 1},
          {"key_heads", &options.key_heads, omitted},
          {"rotary_base", &options.rotary_base, omitted},
          {"global_every", &options.global_every, omitted},
          {"local_span", &options.local_span, omitted},
          {"local_rotary_base", &options.local_rotary_base, omitted},
          {"text_pooling", &options.text_pooling, omitted},
          {"end_ids", &options.end_ids, omitted}};
}

Archive detail::describe(BertOptions options) {
  Archive checkpoint;
  store(fields_of(options), checkpoint);
  return checkpoint;
}

BertOptions bert_options(const Archive& checkpoint) {
  if (!checkpoint.contains("config/architecture") || !checkpoint.contains("config/vocabulary_size"))
    throw Error("{}: it holds no BERT", checkpoint.source());
  BertOptions options;
  restore(detail::fields_of(options), checkpoint);
  // Each layer has weights, so a damaged count is refused here, before so many layers are made.
  if (checkpoint.contains("parameters") && options.layers > std::ssize(checkpoint.entries()))
    throw Error("{}: it has no weights for {} layers", checkpoint.source(), options.layers);
  return checked(options, checkpoint.source());
}

Bert::Bert(const Scope& scope, const BertOptions& options)
    : options(checked(options, "Bert")),
      words(scope / "embeddings" / "words", options.vocabulary_size, width_of_embeddings(options)),
      positions(family_of(options).block.rotary
                    ? Embedding()
                    : Embedding(scope / "embeddings" / "positions",
                                options.max_length + options.padding_id + 1, width_of_embeddings(options))),
      segments(options.segments > 0 ? Embedding(scope / "embeddings" / "segments", options.segments,
                                                width_of_embeddings(options))
                                    : Embedding()),
      norm(family_of(options).has("bert/embeddings/norm")
               ? norm_of(scope / "embeddings" / "norm", options, width_of_embeddings(options))
               : LayerNorm()),
      encoder(scope / "encoder", block_options(options)),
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
  check_fits(ids, lengths, lengths.longest());
  return embed_at(positions_of(ids, lengths, options.padding_id), ids, segment_ids);
}

Tensor Bert::step(const Ids& ids, const Lengths& lengths, EncoderCache& cache) const {
  const Ids next = cache.positions(lengths);
  check_fits(ids, lengths, next.size() == 0 ? 0 : std::ranges::max(next) + 1);
  return encoder.step(embed_at(next, ids, {}), lengths, cache);
}

bool Bert::is_decoder() const {
  return family_of(options).block.causal;
}

void Bert::check_fits(const Ids& ids, const Lengths& lengths, Index longest) const {
  if (lengths.total() != ids.size())
    throw Error("Bert: {} ids do not fit lengths that add up to {}", ids.size(), lengths.total());
  if (longest > options.max_length) {
    throw Error("positions: a sequence of {} tokens is longer than the {} positions learned", longest,
                options.max_length);
  }
}

Tensor Bert::embed_at(const Ids& positions_of_ids, const Ids& ids, const Ids& segment_ids) const {
  Tensor sum = words(ids);
  if (options.segments > 0)
    sum = sum + segments(segment_ids.size() != 0 ? segment_ids : Ids(std::vector<Id>(ids.size())));
  if (positions.weight.defined()) sum = sum + positions(positions_of_ids);
  const Tensor rows = dropout(norm(sum), heed::detail::is_of_other_model(words.weight) ? 0 : options.dropout);
  return projection_ ? (*projection_)(rows) : rows;
}

detail::BlockPass Bert::pass() const {
  if (!relative_bias_.defined()) return {};
  return {.relative_bias = transpose(gather(relative_bias_, 0, buckets_by_distance()))};
}

void Bert::freeze_lower(Parameters& parameters, int layers) const {
  if (layers < 0 || layers > options.layers) {
    throw Error("{}: {} layers cannot be frozen: it has {}", options.family, layers, options.layers);
  }
  const std::string prefix = path_.empty() ? "" : path_ + "/";
  parameters.freeze(prefix + "embeddings");
  if (relative_bias_.defined()) parameters.freeze(prefix + "encoder/relative_bias");
  for (int i = 0; i < layers; ++i) parameters.freeze(fmt::format("{}encoder/layers/{}", prefix, i));
}

detail::BertPooler::BertPooler(const Scope& scope, const Bert& bert)
    : activation(family_of(bert.options).pooler_activation) {
  const Family& family = family_of(bert.options);
  const Index width = bert.options.width;
  if (family.has("pooler/dense"))
    dense = Linear(scope / "dense", width, width, Linear::Bias{family.block.bias});
  if (family.has("pooler/norm")) norm = norm_of(scope / "norm", bert.options, width);
}

Tensor detail::BertPooler::operator()(const Tensor& pooled) const {
  if (!dense.weight.defined()) return pooled;
  const Tensor rows = dense(pooled, {.activation = activation});
  return norm(activation == Activation::none ? tanh(rows) : rows);
}

Linear detail::vocabulary_layer(const Scope& scope, const Bert& bert, Linear::Bias with_bias) {
  if (bert.options.tied) return {scope, bert.words.weight, with_bias};
  return {scope, width_of_embeddings(bert.options), bert.options.vocabulary_size, with_bias};
}

detail::MaskedLmHead::MaskedLmHead(const Scope& scope, const Bert& bert)
    : transform(scope / "transform", bert.options.width, width_of_embeddings(bert.options),
                Linear::Bias{family_of(bert.options).block.bias}),
      norm(norm_of(scope / "norm", bert.options, width_of_embeddings(bert.options))),
      decoder(vocabulary_layer(scope / "decoder", bert, Linear::Bias::yes)),
      activation(family_of(bert.options).masked_lm_activation.value_or(bert.options.activation)) {}

Tensor detail::MaskedLmHead::operator()(const Tensor& hidden) const {
  return decoder(norm(transform(hidden, {.activation = activation})));
}

}  // namespace heed::nn

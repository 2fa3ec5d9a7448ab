#include <heed/tasks/detail/backbones/pretrained/pretrained.hpp>
#include <heed/tasks/detail/strings.hpp>

namespace heed::tasks::detail {
namespace {

void check_window(const BertConfig& config) {
  if (config.window > config.special_tokens() && config.window <= config.options.max_length) return;
  throw Error("a window of {0} pieces is outside {2} to {1}: this model has {1} positions", config.window,
              config.options.max_length, config.special_tokens() + 1);
}

}  // namespace

bool holds_bert(const Archive& checkpoint) {
  return checkpoint.contains("config/architecture") &&
         (checkpoint.text("config/architecture") == "bert" || checkpoint.contains("vocabulary/pieces"));
}

BertConfig BertConfig::read(const Archive& checkpoint) {
  return naming_source(checkpoint, [&] {
    BertConfig config{nn::bert_options(checkpoint),
                      datasets::PretrainedTokenizer::from_checkpoint(checkpoint)};
    config.window = static_cast<int>(config.options.max_length);
    restore(config.fields(), checkpoint);
    if (config.special_tokens_before() == 0 && !config.family().block.causal)
      throw Error(
          "its tokeniser puts no mark like [CLS] before a text: tokenizer.json lacks a post_processor");
    check_window(config);

    if (config.pieces.size() > config.options.vocabulary_size) {
      throw Error(
          R"(the vocabulary has {} pieces with its added tokens, but the model only {} ("vocab_size" in config.json))",
          config.pieces.size(), config.options.vocabulary_size);
    }
    return config;
  });
}

Archive BertConfig::describe() {
  Archive description = nn::detail::describe(options);
  description.merge(pieces.describe());
  store(fields(), description);
  return description;
}

Index BertConfig::special_tokens_before() const {
  const std::vector<Id> ids = pieces.with_marks({&no_label, 1}).ids;
  return std::ranges::find(ids, no_label) - ids.begin();
}

Id BertConfig::end_token() const {
  const std::vector<Index>& ends = options.end_ids;
  return ends.empty() || ends[0] >= pieces.size() ? no_label : static_cast<Id>(ends[0]);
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
    if (is_asked)
      throw Error("{}a {} {}", source, options.family == "bert" ? "BERT" : options.family + " model", why);
  };
  refuse(!asked.backbone.empty(), "is the backbone, so a script's own cannot be");
  refuse(!asked.vectors.empty(), "reads word pieces, and cannot start from word vectors");
  refuse(asked.positions && (asked.positions != Positions::learned || family().block.rotary),
         family().block.rotary ? "has rotary positions" : "has learned positions");
  refuse(!asked.attention.value_or(true), "cannot do without attention");
  window = asked.max_length.value_or(std::min(window, static_cast<int>(options.max_length)));
  check_window(*this);
}

nn::BertOptions with_asked_sizes(const nn::BertOptions& defaults, const Archive* stopped,
                                 const TrainOptions& asked, Id pieces, Index expansion) {
  nn::BertOptions network = stopped != nullptr ? nn::bert_options(*stopped) : defaults;
  network.vocabulary_size = pieces;
  network.width = asked.width.value_or(network.width);
  network.heads = asked.heads.value_or(network.heads);
  network.layers = asked.layers.value_or(network.layers);
  network.feed_forward = expansion * network.width;
  network.max_length = asked.max_length.value_or(network.max_length);
  return network;
}

std::string legible(const datasets::PretrainedTokenizer& pieces, Id id) {
  const std::string text = pieces.text_of(id);
  if (text == ' ' + pieces[id] || pieces[id].ends_with(text) || printable(text) != text) return pieces[id];
  return text.starts_with(' ') ? "▁" + text.substr(1) : text;
}

}  // namespace heed::tasks::detail

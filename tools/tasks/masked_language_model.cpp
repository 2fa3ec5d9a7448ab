#include <cmath>
#include <heed/autograd/tape.hpp>
#include <heed/tasks/detail/heads/probabilities.hpp>
#include <heed/tasks/detail/indices.hpp>
#include <heed/tasks/detail/masked_lm/batches.hpp>
#include <heed/tasks/detail/masked_lm/model.hpp>
#include <heed/tasks/model_files.hpp>

namespace heed::tasks {

using detail::MaskedModel;

namespace {

/// For each of the `positions` of one sequence, its `top` likeliest pieces.
std::vector<std::vector<Prediction>> likeliest_pieces(const MaskedModel& model, const Ids& ids,
                                                      const Ids& positions, int top,
                                                      std::vector<Id>* best = nullptr) {
  const Tensor probabilities = softmax(model.logits(ids, {ids.size()}, positions));
  if (std::ranges::any_of(probabilities.values(),
                          [](float probability) { return std::isnan(probability); })) {
    throw Error("masked-lm: the model's scores are not finite: its weights are damaged");
  }
  std::vector<std::vector<Prediction>> guesses(positions.size());
  for (Index i = 0; i < positions.size(); ++i) {
    const auto row = probabilities.values().subspan(i * probabilities.shape()[1], model.config.pieces.size());
    const std::vector<detail::Answer> answers = detail::top_answers(row, top);
    for (const auto& [id, probability] : answers)
      guesses[i].push_back({detail::legible(model.config.pieces, id), probability});
    if (best != nullptr) best->push_back(answers.front().label);
  }
  return guesses;
}

/// Replaces each "[MASK]" by the model's own mask token.
std::string with_own_masks(std::string_view text, const datasets::PretrainedTokenizer& pieces) {
  return detail::replaced(detail::within_limits(text), "[MASK]", pieces[pieces.mask_id()]);
}

std::string with_masks_filled(std::string_view text, const std::vector<Id>& guesses,
                              const datasets::PretrainedTokenizer& pieces) {
  const std::string& mask = pieces[pieces.mask_id()];
  std::string filled;
  for (const Id guess : guesses) {
    const std::size_t at = text.find(mask);
    if (at == std::string_view::npos) break;  // the mask was spelled otherwise before normalisation
    filled += text.substr(0, at);
    text.remove_prefix(at + mask.size());
    const std::string piece = pieces.text_of(guess);
    const bool continues_word = !piece.starts_with(' ');
    if (continues_word) filled.erase(filled.find_last_not_of(' ') + 1);
    filled += piece.substr(continues_word ? 0 : 1);
  }
  return filled.append(text);
}

}  // namespace

MaskedLanguageModel::MaskedLanguageModel(const std::string& path) : MaskedLanguageModel(read_model(path)) {}

MaskedLanguageModel::MaskedLanguageModel(const Archive& checkpoint)
    : Model(detail::load_model<MaskedModel>(checkpoint)) {
  if (!checkpoint.contains("parameters/masked_lm"))
    throw Error("{}: its masked-LM head is missing", checkpoint.source());
}

MaskedLanguageModel MaskedLanguageModel::train(const std::vector<std::string>& files,
                                               const std::vector<std::string>& dev,
                                               const TrainOptions& options, const MaskedLmOptions& masking) {
  return MaskedLanguageModel(detail::pretrain(files, dev, options, masking));
}

Filling MaskedLanguageModel::fill(std::string_view text, int top) const {
  if (top < 1) throw Error("fill: top must be at least 1, not {}", top);
  const NoTape predicting;
  const auto& model = as<MaskedModel>();
  const detail::BertConfig& config = model.config;
  const std::string masked = with_own_masks(text, config.pieces);
  const std::vector<Id> ids = config.pieces.encode(masked);
  const Index room = config.window - config.special_tokens();
  std::vector<Id> best;
  Filling filling;
  for (const datasets::detail::Window& window : datasets::detail::windows(std::ssize(ids), room, room / 4)) {
    std::vector<Id> positions;
    for (Index i = window.own_begin; i < window.own_end; ++i) {
      if (ids[i] == config.pieces.mask_id())
        positions.push_back(static_cast<Id>(i - window.begin + config.special_tokens_before()));
    }
    if (positions.empty()) continue;
    const Ids seen =
        config.pieces.with_marks(std::span(ids).subspan(window.begin, window.end - window.begin)).ids;
    for (auto& guesses : likeliest_pieces(model, seen, positions, top, &best))
      filling.masks.push_back(std::move(guesses));
  }
  filling.text = with_masks_filled(masked, best, config.pieces);
  return filling;
}

Report MaskedLanguageModel::evaluate(const std::vector<std::string>& files,
                                     const std::string& encoding) const {
  const NoTape predicting;
  const auto& model = as<MaskedModel>();
  return model.evaluate(detail::spool_lines({files, encoding}, model.config).kept);
}

Explanation detail::MaskedModel::explain(std::string_view text, Input /*input*/) const {
  const datasets::PretrainedTokenizer& pieces = config.pieces;
  const std::vector<Id> ids = pieces.encode(with_own_masks(text, pieces));
  if (ids.empty()) throw Error("explain: the text has no tokens");
  const Index shown =
      std::min({std::ssize(ids), bert.options.max_length - config.special_tokens(), most_tokens_shown});
  const datasets::MarkedPieces seen = pieces.with_marks(std::span(ids).first(shown));
  Explanation explanation = attention_maps(bert, pieces, seen);
  explanation.per_token = true;
  explanation.details.cut = std::ssize(ids) - shown;

  for (const auto& guesses : likeliest_pieces(*this, seen.ids, indices(seen.ids.size()), 1))
    explanation.predictions.push_back(guesses[0]);
  return explanation;
}

}  // namespace heed::tasks

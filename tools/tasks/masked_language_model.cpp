#include <algorithm>
#include <cmath>
#include <heed/datasets/plan.hpp>
#include <heed/tasks/detail/masked_lm/model.hpp>
#include <heed/tasks/detail/model.hpp>
#include <heed/tasks/detail/task_names.hpp>
#include <heed/tasks/model_files.hpp>
#include <numeric>

namespace heed::tasks {
namespace {

/// For each of the `places` of one sequence, its `top` likeliest pieces.
std::vector<std::vector<Prediction>> likeliest_pieces(const detail::MaskedModel& model, const Ids& ids,
                                                      const Ids& places, int top) {
  const Tensor chances = softmax(model.logits(ids, {ids.size()}, places));
  if (std::ranges::any_of(chances.values(), [](float chance) { return std::isnan(chance); })) {
    throw Error("masked-lm: the model's scores are not finite: its weights are damaged");
  }
  std::vector<std::vector<Prediction>> guesses(places.size());
  std::vector<Id> order(model.config.pieces.size());
  std::iota(order.begin(), order.end(), 0);
  top = std::min(top, model.config.pieces.size());
  for (Index i = 0; i < places.size(); ++i) {
    const float* row = chances.data() + (i * chances.shape()[1]);
    std::ranges::partial_sort(order, order.begin() + top, {}, [&](Id id) { return std::pair(-row[id], id); });
    for (const Id id : std::span(order).first(top)) guesses[i].push_back({model.config.pieces[id], row[id]});
  }
  return guesses;
}

std::string with_masks_filled(std::string_view text, const std::vector<std::vector<Prediction>>& masks) {
  constexpr std::string_view mask = "[MASK]";
  std::string filled;
  for (const std::vector<Prediction>& guesses : masks) {
    const std::size_t at = text.find(mask);
    filled += text.substr(0, at);
    text.remove_prefix(at + mask.size());
    const std::string& piece = guesses.front().label;
    const bool continues_word = piece.starts_with("##");
    if (continues_word) filled.erase(filled.find_last_not_of(' ') + 1);
    filled += piece.substr(continues_word ? 2 : 0);
  }
  return filled.append(text);
}

}  // namespace

MaskedLanguageModel::MaskedLanguageModel(const std::string& path) : MaskedLanguageModel(read_model(path)) {}

MaskedLanguageModel::MaskedLanguageModel(const Archive& checkpoint) {
  if (!detail::of_task(checkpoint, detail::masked_lm_task).contains("parameters/masked_lm")) {
    throw Error("{}: its masked-LM head is missing", checkpoint.source());
  }
  model_ = detail::load_model<detail::MaskedModel>(checkpoint);
}

MaskedLanguageModel MaskedLanguageModel::train(const std::vector<std::string>& files,
                                               const std::vector<std::string>& dev,
                                               const TrainOptions& options, const MaskedLmOptions& masking) {
  return MaskedLanguageModel(detail::pretrain(files, dev, options, masking));
}

Filling MaskedLanguageModel::fill(std::string_view text, int top) const {
  if (top < 1) throw Error("fill: top must be at least 1, not {}", top);
  const std::vector<Id> ids = model_->config.pieces.encode(text);
  const Index room = model_->bert.options.max_length - 2;
  Filling filling;
  for (const datasets::Window& window : datasets::windows(std::ssize(ids), room, room / 4)) {
    std::vector<Id> places;
    for (Index i = window.own_begin; i < window.own_end; ++i) {
      if (ids[i] == model_->config.pieces.mask_id()) places.push_back(static_cast<Id>(i - window.begin + 1));
    }
    if (places.empty()) continue;
    const Ids seen = detail::framed(std::span(ids).subspan(window.begin, window.end - window.begin),
                                    model_->config.pieces);
    for (auto& guesses : likeliest_pieces(*model_, seen, places, top))
      filling.masks.push_back(std::move(guesses));
  }
  filling.text = with_masks_filled(text, filling.masks);
  return filling;
}

MaskedLmEvaluation MaskedLanguageModel::evaluate(const std::vector<std::string>& files,
                                                 const std::string& encoding) const {
  return model_->evaluate(detail::spool_lines({files, encoding}, model_->config));
}

Explanation MaskedLanguageModel::explain(std::string_view text) const {
  const std::vector<Id> ids = model_->config.pieces.encode(text);
  Explanation explanation = detail::attention_maps(model_->bert, model_->config.pieces, ids);
  explanation.task = detail::masked_lm_task;
  const Ids seen = detail::framed(std::span(ids).first(ids.size() - explanation.cut), model_->config.pieces);
  std::vector<Id> places(seen.size());
  std::iota(places.begin(), places.end(), 0);
  for (const auto& guesses : likeliest_pieces(*model_, seen, places, 1))
    explanation.predictions.push_back(guesses[0]);
  return explanation;
}

const History& MaskedLanguageModel::history() const {
  return model_->history;
}

}  // namespace heed::tasks

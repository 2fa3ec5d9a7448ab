#include <algorithm>
#include <cmath>
#include <heed/datasets/plan.hpp>
#include <heed/tasks/detail/masked_batches.hpp>
#include <heed/tasks/detail/masked_model.hpp>

namespace heed::tasks::detail {

bool TextLines::next(std::string& line) {
  while (!reader_ || !reader_->next(line)) {
    if (opened_ == files_.size()) return false;
    reader_.emplace(files_[opened_++], encoding_);
  }
  return true;
}

std::string TextLines::name() const {
  if (files_.empty()) return "masked-lm";
  return files_.size() == 1 ? files_[0] : fmt::format("{} and {} more", files_[0], files_.size() - 1);
}

MaskedModel::MaskedModel(const Pretrained& start, const ParametersOptions& options)
    : pieces(start.pieces),
      parameters(options),
      bert(parameters.root() / "bert", start.options),
      head(parameters.root() / "masked_lm", bert) {
  copy_weights(start, parameters, {"bert", "masked_lm"});
}

Tensor MaskedModel::logits(const Ids& ids, const Lengths& lengths, const Ids& places) const {
  return head(gather(bert(ids, lengths), 0, places));
}

void MaskedModel::spool_text(std::span<const Id> ids, Index max_length, PieceSpool& spool) const {
  for (const datasets::Window& window : datasets::windows(std::ssize(ids), max_length - 2)) {
    const auto part = ids.subspan(window.begin, window.end - window.begin);
    if (!std::ranges::all_of(part, [&](Id id) { return pieces.is_special(id); }))
      spool.add(framed(part, pieces));
  }
}

PieceSpool MaskedModel::spool_lines(TextLines lines, Index max_length, const std::string& folder) const {
  PieceSpool spool(folder);
  for (std::string line; lines.next(line);) spool_text(pieces.encode(line), max_length, spool);
  if (spool.size() == 0)
    throw Error("{}: there is no text that the model's vocabulary can spell", lines.name());
  return spool;
}

MaskedLmEvaluation MaskedModel::evaluate(const PieceSpool& text) const {
  const MaskedBatches batches(text, pieces, {});
  MaskedLmEvaluation result;
  for (Index i = 0; i < batches.count(0); ++i) {
    const MaskedBatch batch = batches.batch(0, i);
    const Tensor scores = logits(batch.ids, batch.lengths, batch.places);
    const Ids guesses = argmax(scores);
    for (Index j = 0; j < guesses.size(); ++j) result.accuracy += guesses[j] == batch.answers[j] ? 1 : 0;
    result.loss += cross_entropy(scores, batch.answers).item() * static_cast<double>(guesses.size());
    result.count += guesses.size();
  }
  result.accuracy /= static_cast<double>(result.count);
  result.loss /= static_cast<double>(result.count);
  result.perplexity = std::exp(result.loss);
  return result;
}

}  // namespace heed::tasks::detail

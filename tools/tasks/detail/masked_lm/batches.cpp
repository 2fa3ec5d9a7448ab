#include <cmath>
#include <heed/datasets/plan.hpp>
#include <heed/tasks/detail/masked_lm/batches.hpp>

namespace heed::tasks::detail {
namespace {

struct Cloze {
  std::vector<Id> ids;
  std::vector<Id> positions;
  std::vector<Id> answers;

  /// BERT's rule. Of the pieces chosen, 80% become [MASK], 10% a random piece and 10% stay, since the model
  /// will later meet text without any [MASK].
  void add(std::span<const Id> sequence, const datasets::PretrainedTokenizer& pieces, float rate,
           Random random) {
    std::vector<Id> chosen;
    for (const Id id : sequence) {
      if (!pieces.is_special(id)) chosen.push_back(static_cast<Id>(ids.size()));
      ids.push_back(id);
    }
    random.shuffle(chosen);
    const auto wanted = static_cast<std::size_t>(std::lround(rate * static_cast<float>(chosen.size())));
    chosen.resize(std::min(chosen.size(), std::max<std::size_t>(wanted, 1)));
    for (const Id position : chosen) {
      positions.push_back(position);
      answers.push_back(ids[position]);
      const float draw = random.uniform();
      if (draw < 0.9F)
        ids[position] = draw < 0.8F ? pieces.mask_id() : static_cast<Id>(random.below(pieces.size()));
    }
  }
};

/// Adds a text's ids in windows, but for those that have nothing to guess.
void spool_text(std::span<const Id> ids, const BertConfig& bert, PieceSpool& spool) {
  for (const datasets::detail::Window& window :
       datasets::detail::windows(std::ssize(ids), bert.window - bert.special_tokens())) {
    const auto part = ids.subspan(window.begin, window.end - window.begin);
    if (!std::ranges::all_of(part, [&](Id id) { return bert.pieces.is_special(id); }))
      spool.add(bert.pieces.with_marks(part).ids);
  }
}

}  // namespace

SpooledText spool_lines(TextLines lines, const BertConfig& bert, const std::string& folder, double share,
                        std::uint64_t seed) {
  SpooledText text{PieceSpool(folder), PieceSpool(folder), std::vector<Index>(bert.options.vocabulary_size)};
  for (std::string line; lines.next(line);) {
    const std::vector<Id> ids = bert.pieces.encode(line);
    const bool held_out = text.kept.size() > 0 && Random(seed).fork(fnv1a(line)).uniform() < share;
    spool_text(ids, bert, held_out ? text.held_out : text.kept);
    for (const Id id : ids) text.counts[id] += held_out ? 0 : 1;
  }
  if (text.kept.size() == 0)
    throw Error("{}: there is no text that the model's vocabulary can spell", lines.name());
  return text;
}

MaskedBatches::MaskedBatches(const PieceSpool& spool, datasets::PretrainedTokenizer pieces,
                             const MaskingOptions& options)
    : sequences_(spool, {options.batch_tokens, options.seed, options.shard_pages}),
      pieces_(std::move(pieces)),
      rate_(options.rate) {}

MaskedBatch MaskedBatches::batch(Index epoch, Index i, int rank, int ranks) const {
  Cloze cloze;
  std::vector<Index> lengths;
  sequences_.for_each_sequence(epoch, i, rank, ranks, [&](std::span<const Id> ids, Index number) {
    lengths.push_back(std::ssize(ids));
    cloze.add(ids, pieces_, rate_, sequences_.draws("masks", epoch).fork(number));
  });
  return {std::move(cloze.ids), lengths, std::move(cloze.positions), std::move(cloze.answers)};
}

}  // namespace heed::tasks::detail

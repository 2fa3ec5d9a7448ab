#include <cmath>
#include <heed/tasks/detail/indices.hpp>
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

}  // namespace

MaskedBatches::MaskedBatches(const PieceSpool& spool, datasets::PretrainedTokenizer pieces,
                             const MaskingOptions& options)
    : spool_(spool), pieces_(std::move(pieces)), options_(options) {}

Random MaskedBatches::draws(std::string_view purpose, Index epoch) const {
  return Random(options_.seed).fork(fnv1a(purpose)).fork(epoch);
}

void MaskedBatches::plan(Index epoch) const {
  if (plan_.epoch == epoch) return;
  std::vector<PieceSpool::Page> pages = spool_.pages();
  draws("pages", epoch).shuffle(pages);
  plan_ = {.epoch = epoch, .first_batches = {0}};
  shard_.number = -1;
  const Index count = (std::ssize(pages) + options_.shard_pages - 1) / options_.shard_pages;
  plan_.shards.resize(count);
  for (Index i = 0; i < std::ssize(pages); ++i) plan_.shards[i % count].push_back(pages[i]);
  for (const auto& shard : plan_.shards) {
    Index sequences = 0;
    Index ids = 0;
    for (const PieceSpool::Page& page : shard) {
      sequences += page.sequences;
      ids += page.ids;
    }
    const Index batches = std::min(sequences, ((ids - 1) / options_.batch_tokens) + 1);
    plan_.first_batches.push_back(plan_.first_batches.back() + batches);
  }
}

void MaskedBatches::load_shard(Index number) const {
  if (shard_.number == number) return;
  shard_ = {};
  std::vector<Index> lengths;
  for (const PieceSpool::Page& page : plan_.shards[number]) {
    spool_.read(page, shard_.ids, lengths);
    for (Index i = 0; i < page.sequences; ++i) shard_.names.push_back(page.first_sequence + i);
  }
  shard_.lengths = lengths;
  shard_.order = indices<Index>(lengths.size());
  draws("sequences", plan_.epoch).fork(number).shuffle(shard_.order);
  shard_.number = number;
}

Index MaskedBatches::count(Index epoch) const {
  plan(epoch);
  return plan_.first_batches.back();
}

MaskedBatch MaskedBatches::batch(Index epoch, Index i, int rank, int ranks) const {
  if (i < 0 || i >= count(epoch)) throw Error("masked-lm: there is no batch {} among {}", i, count(epoch));
  const std::vector<Index>& firsts = plan_.first_batches;
  const Index number = std::ranges::upper_bound(firsts, i) - firsts.begin() - 1;
  load_shard(number);
  // The batches of a shard have equal numbers of sequences.
  const auto start_of = [&](Index batch) {
    return shard_.order.data() +
           ((batch - firsts[number]) * shard_.lengths.size() / (firsts[number + 1] - firsts[number]));
  };

  Cloze cloze;
  std::vector<Index> lengths;
  for (const Index s : datasets::rank_share({start_of(i), start_of(i + 1)}, shard_.lengths, rank, ranks)) {
    lengths.push_back(shard_.lengths[s]);
    cloze.add(std::span(shard_.ids).subspan(shard_.lengths.start(s), shard_.lengths[s]), pieces_,
              options_.rate, draws("masks", epoch).fork(shard_.names[s]));
  }
  return {std::move(cloze.ids), lengths, std::move(cloze.positions), std::move(cloze.answers)};
}

std::uint64_t MaskedBatches::fingerprint() const {
  return fnv1a(
      fmt::format("{} {} {} {}", options_.batch_tokens, options_.rate, options_.seed, options_.shard_pages),
      spool_.fingerprint());
}

}  // namespace heed::tasks::detail

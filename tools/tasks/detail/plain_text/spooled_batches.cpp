#include <algorithm>
#include <heed/core/error.hpp>
#include <heed/datasets/plan.hpp>
#include <heed/tasks/detail/indices.hpp>
#include <heed/tasks/detail/plain_text/spooled_batches.hpp>

namespace heed::tasks::detail {

Random SpooledBatches::draws(std::string_view purpose, Index epoch) const {
  return Random(options_.seed).fork(fnv1a(purpose)).fork(epoch);
}

void SpooledBatches::plan(Index epoch) const {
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

void SpooledBatches::load_shard(Index number) const {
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

Index SpooledBatches::count(Index epoch) const {
  plan(epoch);
  return plan_.first_batches.back();
}

void SpooledBatches::for_each_sequence(Index epoch, Index i, int rank, int ranks, const Visit& visit) const {
  if (i < 0 || i >= count(epoch)) throw Error("there is no batch {} among {}", i, count(epoch));
  const std::vector<Index>& firsts = plan_.first_batches;
  const Index number = std::ranges::upper_bound(firsts, i) - firsts.begin() - 1;
  load_shard(number);
  // The batches of a shard have equal numbers of sequences.
  const auto start_of = [&](Index batch) {
    return shard_.order.data() +
           ((batch - firsts[number]) * shard_.lengths.size() / (firsts[number + 1] - firsts[number]));
  };
  for (const Index s : datasets::rank_share({start_of(i), start_of(i + 1)}, shard_.lengths, rank, ranks))
    visit(std::span(shard_.ids).subspan(shard_.lengths.start(s), shard_.lengths[s]), shard_.names[s]);
}

std::uint64_t SpooledBatches::fingerprint(float settings) const {
  return fnv1a(
      fmt::format("{} {} {} {}", options_.batch_tokens, settings, options_.seed, options_.shard_pages),
      spool_.fingerprint());
}

}  // namespace heed::tasks::detail

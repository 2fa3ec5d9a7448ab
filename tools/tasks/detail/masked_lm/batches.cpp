#include <algorithm>
#include <cmath>
#include <heed/core/error.hpp>
#include <heed/datasets/plan.hpp>
#include <heed/tasks/detail/indices.hpp>
#include <heed/tasks/detail/masked_lm/batches.hpp>
#include <numeric>

namespace heed::tasks::detail {
namespace {

struct Cloze {
  std::vector<Id> ids;
  std::vector<Id> places;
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
    for (const Id place : chosen) {
      places.push_back(place);
      answers.push_back(ids[place]);
      const float draw = random.uniform();
      if (draw < 0.9F)
        ids[place] = draw < 0.8F ? pieces.mask_id() : static_cast<Id>(random.below(pieces.size()));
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
  shelf_.number = -1;
  const Index count = (std::ssize(pages) + options_.shelf_pages - 1) / options_.shelf_pages;
  plan_.shelves.resize(count);
  for (Index i = 0; i < std::ssize(pages); ++i) plan_.shelves[i % count].push_back(pages[i]);
  for (const auto& shelf : plan_.shelves) {
    Index sequences = 0;
    Index ids = 0;
    for (const PieceSpool::Page& page : shelf) {
      sequences += page.sequences;
      ids += page.ids;
    }
    const Index batches = std::min(sequences, ((ids - 1) / options_.batch_tokens) + 1);
    plan_.first_batches.push_back(plan_.first_batches.back() + batches);
  }
}

void MaskedBatches::load_shelf(Index number) const {
  if (shelf_.number == number) return;
  shelf_ = {};
  std::vector<Index> lengths;
  for (const PieceSpool::Page& page : plan_.shelves[number]) {
    spool_.read(page, shelf_.ids, lengths);
    for (Index i = 0; i < page.sequences; ++i) shelf_.names.push_back(page.first_sequence + i);
  }
  shelf_.lengths = lengths;
  shelf_.order = indices<Index>(lengths.size());
  draws("sequences", plan_.epoch).fork(number).shuffle(shelf_.order);
  shelf_.number = number;
}

Index MaskedBatches::count(Index epoch) const {
  plan(epoch);
  return plan_.first_batches.back();
}

MaskedBatch MaskedBatches::batch(Index epoch, Index i, int rank, int ranks) const {
  if (i < 0 || i >= count(epoch)) throw Error("masked-lm: there is no batch {} among {}", i, count(epoch));
  const std::vector<Index>& firsts = plan_.first_batches;
  const Index number = std::ranges::upper_bound(firsts, i) - firsts.begin() - 1;
  load_shelf(number);
  // The batches of a shelf have equal numbers of sequences.
  const auto start_of = [&](Index batch) {
    return shelf_.order.data() +
           ((batch - firsts[number]) * shelf_.lengths.size() / (firsts[number + 1] - firsts[number]));
  };

  Cloze cloze;
  std::vector<Index> lengths;
  for (const Index s : datasets::rank_share({start_of(i), start_of(i + 1)}, shelf_.lengths, rank, ranks)) {
    lengths.push_back(shelf_.lengths[s]);
    cloze.add(std::span(shelf_.ids).subspan(shelf_.lengths.start(s), shelf_.lengths[s]), pieces_,
              options_.rate, draws("masks", epoch).fork(shelf_.names[s]));
  }
  return {std::move(cloze.ids), lengths, std::move(cloze.places), std::move(cloze.answers)};
}

std::uint64_t MaskedBatches::fingerprint() const {
  return fnv1a(
      fmt::format("{} {} {} {}", options_.batch_tokens, options_.rate, options_.seed, options_.shelf_pages),
      spool_.fingerprint());
}

}  // namespace heed::tasks::detail

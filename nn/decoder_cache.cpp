#include <algorithm>
#include <heed/core/error.hpp>
#include <heed/nn/cache.hpp>
#include <ranges>

namespace heed::nn {

const KeyValueCache& DecoderCache::lowest() const {
  static const KeyValueCache empty;
  return layers_.empty() ? empty : layers_.front().own;
}

void DecoderCache::clear(Id sequence) {
  for (Layer& layer : layers_) layer.own.clear(sequence);
}

void DecoderCache::select(const Ids& sequences) {
  const bool has_memory = memory_lengths_.size() > 0;
  for (const Id sequence : sequences) {
    if (!has_memory || (sequence >= 0 && sequence < queries_.total())) continue;
    throw Error("decoder: there is no sequence {} among the {} of the cache", sequence, queries_.total());
  }
  for (Layer& layer : layers_) layer.own.select(sequences);
  if (has_memory) select_memories(sequences);
}

void DecoderCache::select_memories(const Ids& sequences) {
  std::vector<Id> memory_of;
  for (Id i = 0; i < queries_.size(); ++i) memory_of.insert(memory_of.end(), queries_[i], i);

  // Neighbours that share a memory, as the beams of a sentence do, attend to one copy of it.
  std::vector<Id> memories;
  std::vector<Index> queries;
  for (const Id sequence : sequences) {
    if (memories.empty() || memories.back() != memory_of[sequence]) {
      memories.push_back(memory_of[sequence]);
      queries.push_back(0);
    }
    ++queries.back();
  }
  queries_ = queries;
  if (std::ranges::equal(memories, std::views::iota(Index{0}, memory_lengths_.size()))) return;

  std::vector<Id> kept_rows;
  std::vector<Index> lengths;
  for (const Id memory : memories) {
    lengths.push_back(memory_lengths_[memory]);
    for (Index i = 0; i < lengths.back(); ++i)
      kept_rows.push_back(static_cast<Id>(memory_lengths_.start(memory) + i));
  }
  memory_lengths_ = lengths;
  const Ids rows(std::move(kept_rows));
  for (Layer& layer : layers_) {
    layer.memory = {gather(layer.memory.keys, 0, rows), gather(layer.memory.values, 0, rows),
                    memory_lengths_};
  }
}

}  // namespace heed::nn

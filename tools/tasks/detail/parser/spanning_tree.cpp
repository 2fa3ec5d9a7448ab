#include <algorithm>
#include <heed/tasks/detail/indices.hpp>
#include <heed/tasks/detail/parser/arc_head.hpp>

// The algorithm of Chu, Liu and Edmonds, in Tarjan's order: follow the best heads until they close a cycle,
// and treat that as one word. Roots are not considered until all words are one, so only one is chosen.
namespace heed::tasks::detail {
namespace {

struct Arc {
  float score = 0;
  Id dependent = 0;
};

/// A word, or a cycle of groups.
struct WordGroup {
  std::vector<Arc> arcs;  // the best into it from each word, and then from the root
  Id head = no_label;     // which of them it has chosen
  Id cycle = no_label;    // the group that it became a part of
  bool is_on_path = false;
};

/// An arc into a cycle is worth what it gains over the arc that it replaces.
std::vector<Arc> arcs_into(std::span<const Id> cycle, const std::vector<WordGroup>& groups) {
  std::vector<Arc> best(groups.front().arcs.size());
  for (const Id member : cycle) {
    const WordGroup& group = groups[member];
    for (std::size_t head = 0; head < best.size(); ++head) {
      const float gain = group.arcs[head].score - group.arcs[group.head].score;
      if (member == cycle.front() || gain > best[head].score) best[head] = {gain, group.arcs[head].dependent};
    }
  }
  return best;
}

/// Until the last group holds all of the words that `groups` starts with.
void contract_cycles(std::vector<WordGroup>& groups) {
  const auto words = static_cast<Id>(groups.size());
  std::vector<Id> outermost = indices(words);
  for (std::vector<Id> path{0};;) {
    WordGroup& group = groups[path.back()];
    group.is_on_path = true;
    group.head = words;
    for (Id head = 0; head < words; ++head) {
      if (outermost[head] == path.back()) continue;
      if (group.head == words || group.arcs[head].score > group.arcs[group.head].score) group.head = head;
    }
    if (group.head == words) return;
    Id next = outermost[group.head];
    if (groups[next].is_on_path) {
      const auto first = std::ranges::find(path, next);
      next = static_cast<Id>(groups.size());
      for (auto member = first; member != path.end(); ++member) groups[*member].cycle = next;
      std::ranges::replace_if(outermost, [&](Id inner) { return groups[inner].cycle == next; }, next);
      groups.push_back({arcs_into({first, path.end()}, groups)});
      path.erase(first, path.end());
    }
    path.push_back(next);
  }
}

}  // namespace

std::vector<Id> best_tree(const float* scores, Index words, Index stride) {
  if (words == 0) return {};
  std::vector<WordGroup> groups(words);
  for (Id word = 0; word < words; ++word) {
    std::vector<Arc>& arcs = groups[word].arcs;
    arcs.resize(words + 1);
    for (Id head = 0; head <= words; ++head)
      arcs[head] = {scores[(word * stride) + (head < words ? head : word)], word};
  }
  contract_cycles(groups);

  // From the outside in, a group's arc breaks each cycle that it enters.
  std::vector<Id> heads(words);
  std::vector<bool> is_entered(groups.size());
  for (auto outer = static_cast<Id>(groups.size()) - 1; outer >= 0; --outer) {
    if (is_entered[outer]) continue;
    const WordGroup& group = groups[outer];
    const Id word = group.arcs[group.head].dependent;
    heads[word] = group.head < words ? group.head : word;
    for (Id inner = word; inner != outer; inner = groups[inner].cycle) is_entered[inner] = true;
  }
  return heads;
}

}  // namespace heed::tasks::detail

#pragma once

#include <array>
#include <cstddef>
#include <heed/core/archive.hpp>
#include <heed/core/ids.hpp>
#include <span>
#include <string>
#include <vector>

// What ranks do together. All must make the same calls in the same order, from one thread at a time. With one
// rank the calls change nothing, and MPI never starts.
//
// The calls do not deadlock: each throws an Error, with the other's reason, if another rank has given up, is
// exiting, or makes a different call. The launcher must detect a rank that is killed.
namespace heed::detail::collective {

/// Throws if there are several ranks and this build has no MPI.
void require_support();
/// Starts MPI, if it has not started. From then on, only rank 0 has a standard output.
void join();
/// Tells the others why this rank cannot go on, and waits until they give up too. All may then start again.
void give_up(const std::string& reason);

/// Waits for all ranks. Throws unless they all pass the same `number`.
void barrier(std::size_t number = 0);
/// A few numbers from each rank, in the order of the ranks.
using Numbers = std::array<double, 6>;
std::vector<Numbers> gather(const Numbers& own);
/// Replaces `values` with their sums over the ranks.
void sum(std::span<float> values);
/// The lists of all ranks, end to end.
std::vector<Id> concatenate(const std::vector<Id>& own);

/// Each gives every rank what rank 0 has. The pieces must have the same sizes on all.
void broadcast(const std::vector<std::span<std::byte>>& pieces);
void broadcast(Archive& archive);

}  // namespace heed::detail::collective

#pragma once

#include <cstdio>
#include <heed/core/ids.hpp>
#include <memory>
#include <span>
#include <string>
#include <vector>

namespace heed::tasks::detail {

/// Sequences of ids in a temporary file, to be read back a page at a time and in any order, which a gzipped
/// text cannot be. The file has no name, so it goes away however the process ends.
class PieceSpool {
 public:
  struct Page {
    Index first_sequence = 0;  // counting over all pages
    Index first_id = 0;
    Index sequences = 0;
    Index ids = 0;
  };

  /// The file lies in `folder` if it can, and else in the system's folder for temporary files.
  explicit PieceSpool(const std::string& folder = {}, Index page_ids = 16'384);

  void add(std::span<const Id> sequence);
  /// Appends a page's sequences to `ids` and `lengths`. Only after the last `add`.
  void read(const Page& page, std::vector<Id>& ids, std::vector<Index>& lengths) const;

  const std::vector<Page>& pages() const { return pages_; }
  /// The number of ids.
  Index size() const { return pages_.empty() ? 0 : pages_.back().first_id + pages_.back().ids; }
  Index sequences() const {
    return pages_.empty() ? 0 : pages_.back().first_sequence + pages_.back().sequences;
  }
  std::uint64_t fingerprint() const { return fingerprint_; }

 private:
  [[noreturn]] void fail() const;

  std::string folder_;
  std::shared_ptr<std::FILE> file_;  // each sequence's length, then its ids
  Index page_ids_;
  std::vector<Page> pages_;
  std::uint64_t fingerprint_ = 0;
};

/// Where a run keeps its text: beside the model, since the folder for temporary files may lie in memory.
std::string spool_folder(const std::string& model);

}  // namespace heed::tasks::detail

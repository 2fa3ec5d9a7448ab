#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <filesystem>
#include <heed/core/error.hpp>
#include <heed/core/random.hpp>
#include <heed/tasks/detail/plain_text/piece_spool.hpp>
#include <system_error>

namespace heed::tasks::detail {
namespace {

/// Null if the folder does not allow one.
std::FILE* nameless_file_in(const std::string& folder) {
  std::string name = folder + "/heed-pieces-XXXXXX";
  const int descriptor = mkstemp(name.data());
  if (descriptor < 0) return nullptr;
  unlink(name.c_str());
  return fdopen(descriptor, "w+b");
}

}  // namespace

PieceSpool::PieceSpool(const std::string& folder, Index page_ids) : folder_(folder), page_ids_(page_ids) {
  std::FILE* file = folder.empty() ? nullptr : nameless_file_in(folder);
  if (file == nullptr) {
    const char* preferred = std::getenv("TMPDIR");
    folder_ = preferred != nullptr && *preferred != '\0' ? preferred : "/tmp";
    file = nameless_file_in(folder_);
  }
  if (file == nullptr) fail();
  file_.reset(file, [](std::FILE* open) { std::fclose(open); });
}

void PieceSpool::add(std::span<const Id> sequence) {
  if (pages_.empty()) pages_.emplace_back();
  if (const Page last = pages_.back(); last.ids >= page_ids_) {
    pages_.push_back({.first_sequence = last.first_sequence + last.sequences, .first_id = size()});
  }
  ++pages_.back().sequences;
  pages_.back().ids += std::ssize(sequence);

  std::vector<Id> record{static_cast<Id>(sequence.size())};
  record.insert(record.end(), sequence.begin(), sequence.end());
  const std::string_view bytes(reinterpret_cast<const char*>(record.data()), record.size() * sizeof(Id));
  fingerprint_ = fnv1a(bytes, fingerprint_);
  if (std::fwrite(bytes.data(), bytes.size(), 1, file_.get()) != 1) fail();
}

void PieceSpool::read(const Page& page, std::vector<Id>& ids, std::vector<Index>& lengths) const {
  std::vector<Id> records(page.sequences + page.ids);
  const Index offset = (page.first_sequence + page.first_id) * Index{sizeof(Id)};
  if (fseeko(file_.get(), offset, SEEK_SET) != 0 ||
      std::fread(records.data(), sizeof(Id), records.size(), file_.get()) != records.size()) {
    fail();
  }
  for (auto record = records.begin(); record != records.end(); record += 1 + *record) {
    lengths.push_back(*record);
    ids.insert(ids.end(), record + 1, record + 1 + *record);
  }
}

void PieceSpool::fail() const {
  throw Error("{}: the tokenised text cannot be kept there: {}", folder_,
              std::generic_category().message(errno));
}

std::string spool_folder(const std::string& model) {
  return model.empty() ? "" : std::filesystem::absolute(model).parent_path().string();
}

}  // namespace heed::tasks::detail

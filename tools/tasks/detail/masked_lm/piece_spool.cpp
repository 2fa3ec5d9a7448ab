#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <heed/tasks/detail/masked_lm/piece_spool.hpp>
#include <system_error>

namespace heed::tasks::detail {
namespace {

/// Adds a text's ids in windows, but for those that have nothing to guess.
void spool_text(std::span<const Id> ids, const BertConfig& bert, PieceSpool& spool) {
  for (const datasets::detail::Window& window :
       datasets::detail::windows(std::ssize(ids), bert.window - bert.special_tokens())) {
    const auto part = ids.subspan(window.begin, window.end - window.begin);
    if (!std::ranges::all_of(part, [&](Id id) { return bert.pieces.is_special(id); }))
      spool.add(bert.pieces.with_marks(part).ids);
  }
}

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

}  // namespace heed::tasks::detail

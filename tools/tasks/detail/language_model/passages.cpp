#include <heed/tasks/detail/language_model/passages.hpp>
#include <heed/tasks/detail/plain_text/text_lines.hpp>

namespace heed::tasks::detail {
namespace {

/// Calls `visit` with the text of a file in parts, cut where the tokens on both sides stay as they are:
/// between a character that is no space, and a line break.
void for_each_part(const std::string& file, const std::string& encoding, const auto& visit) {
  constexpr std::size_t usual_bytes = 16'384;
  TextLines reader({file}, encoding);
  std::string part;
  for (std::string line; reader.next(line); part += '\n') {
    part += line;
    const bool may_cut = !line.empty() && line.back() != ' ' && line.back() != '\t';
    if (part.size() >= (may_cut ? usual_bytes : 16 * usual_bytes)) visit(std::exchange(part, {}));
  }
  visit(part);
}

}  // namespace

Passages spool_passages(const std::vector<std::string>& files, const std::string& encoding,
                        const BertConfig& model, const PassageOptions& options) {
  Passages passages{PieceSpool(options.folder), PieceSpool(options.folder)};
  std::vector<Id> opening = model.pieces.with_marks({}).ids;
  opening.resize(std::min<Index>(model.special_tokens_before(), 1));
  std::vector<Id> passage = opening;
  Index count = 0;
  const auto flush = [&] {
    if (passage.size() < 2) return;
    const bool is_held_out = options.held_out_every > 0 && ++count % options.held_out_every == 0;
    (is_held_out ? passages.held_out : passages.kept).add(passage);
    passage = {opening.empty() ? passage.back() : opening.front()};
  };
  const auto add = [&](Id id) {
    passage.push_back(id);
    if (std::ssize(passage) > options.length) flush();
  };
  for (const std::string& file : files) {
    if (&file != &files.front() && model.end_token() != no_label) add(model.end_token());
    // A later part starts with a line break. A tokeniser may put a space before that, as before every text.
    std::size_t skipped = 0;
    for_each_part(file, encoding, [&](const std::string& part) {
      const std::vector<Id> ids = model.pieces.encode(part);
      std::ranges::for_each(std::span(ids).subspan(std::min(skipped, ids.size())), add);
      skipped = std::max<std::size_t>(model.pieces.encode("\n").size(), 1) - 1;
    });
  }
  flush();
  if (passages.kept.size() == 0)
    throw Error("{}: there is no token to predict", TextLines(files, encoding).name());
  return passages;
}

PassageBatch PassageBatches::batch(Index epoch, Index i, int rank, int ranks) const {
  std::vector<Id> ids;
  std::vector<Id> next;
  std::vector<Index> lengths;
  for_each_sequence(epoch, i, rank, ranks, [&](std::span<const Id> passage, Index /*number*/) {
    ids.insert(ids.end(), passage.begin(), passage.end() - 1);
    next.insert(next.end(), passage.begin() + 1, passage.end());
    lengths.push_back(std::ssize(passage) - 1);
  });
  return {std::move(ids), lengths, std::move(next)};
}

}  // namespace heed::tasks::detail

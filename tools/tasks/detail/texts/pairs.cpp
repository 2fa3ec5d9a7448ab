#include <heed/tasks/detail/texts/model.hpp>
#include <unordered_set>

namespace heed::tasks::detail {
namespace {

/// Calls `add(side, position, segment)` for each row of the pair's windows, and `end_window()` after each of
/// them. Tokens are compared as `Form`s.
template <class Form>
void lay_out_pair(std::array<std::span<const Form>, 2> texts, Index window, const auto& add,
                  const auto& end_window) {
  if (window < 2) throw Error("a window of {} tokens has no room for a pair of texts", window);
  const auto in_parts = [](Index length, Index room) {
    return std::max<Index>(1, (length + room - 1) / room);
  };
  const Index shorter = std::min(std::ssize(texts[0]), std::ssize(texts[1]));
  const Index longer = std::max(std::ssize(texts[0]), std::ssize(texts[1]));
  const bool repeats_shorter = 2 * shorter <= window;
  const Index parts = in_parts(longer, repeats_shorter ? window - shorter : window / 2);
  const std::array<std::unordered_set<Form>, 2> forms{
      {{texts[0].begin(), texts[0].end()}, {texts[1].begin(), texts[1].end()}}};
  for (Index part = 0; part < parts; ++part) {
    for (const Id side : {0, 1}) {
      const Index length = std::ssize(texts[side]);
      const bool is_whole = repeats_shorter && length == shorter;
      for (Index i = is_whole ? 0 : part * length / parts;
           i < (is_whole ? length : (part + 1) * length / parts); ++i) {
        add(side, i, side + (forms[1 - side].contains(texts[side][i]) ? 2 : 0));
      }
    }
    end_window();
  }
}

}  // namespace

Encoding joined_pair(const Encoding& first, const Encoding& second, Index window) {
  Encoding both;
  const auto add = [&](Id side, Index i, Id segment) {
    const Encoding& text = side == 0 ? first : second;
    both.ids.push_back(text.ids[i]);
    both.forms.push_back(text.forms[i]);
    both.segments.push_back(segment);
  };
  lay_out_pair<std::string>({first.forms, second.forms}, window, add,
                            [&] { both.window_ends.push_back(std::ssize(both.ids)); });
  return both;
}

void join_pairs(datasets::Corpus& corpus, Index window) {
  const std::vector<Id> tokens = std::exchange(corpus.tokens, {});
  const std::vector<Id> targets = std::exchange(corpus.targets, {});
  const std::vector<Id> rows = std::exchange(corpus.target_rows, {});
  corpus.segments.clear();
  std::vector<Index> lengths;
  Index done = 0;
  for (Index i = 0; i < corpus.lengths.size(); i += 2) {
    const auto text = [&](Index side) {
      return std::span(tokens).subspan(corpus.lengths.start(i + side), corpus.lengths[i + side]);
    };
    const auto add = [&](Id side, Index position, Id segment) {
      corpus.tokens.push_back(text(side)[position]);
      corpus.segments.push_back(segment);
    };
    lay_out_pair<Id>({text(0), text(1)}, window, add, [&] {
      lengths.push_back(std::ssize(corpus.tokens) - done);
      done += lengths.back();
      corpus.targets.push_back(targets[i]);
      if (!rows.empty()) corpus.target_rows.push_back(rows[i]);
    });
  }
  corpus.lengths = lengths;
}

}  // namespace heed::tasks::detail

#include <algorithm>
#include <heed/datasets/detail/tokenizers/characters.hpp>
#include <heed/datasets/segmentation.hpp>
#include <heed/tasks/detail/parser/alignment.hpp>
#include <heed/tasks/detail/strings.hpp>

namespace heed::tasks::detail {
namespace {

/// The words of one analysis that are still to be aligned.
struct WordCursor {
  const std::vector<LocatedText::Word>& words;
  Index at = 0;

  bool is_done() const { return at == std::ssize(words); }
  const LocatedText::Word* operator->() const { return &words[at]; }
  bool is_within(Index end) const {
    return !is_done() &&
           (words[at].is_of_multiword ? words[at].token.first < end : words[at].token.second <= end);
  }
  std::vector<std::string> forms_since(Index first) const {
    std::vector<std::string> forms;
    for (Index i = first; i < at; ++i) forms.push_back(to_lower_case(words[i].columns->form));
    return forms;
  }
};

/// Words of multiword tokens have no offsets of their own. So both cursors pass the shortest stretch of text
/// that holds the token, and the longest common subsequence of their forms is aligned.
void align_stretch(WordCursor& expected, WordCursor& predicted, std::vector<Index>& partners) {
  WordCursor& opener = expected->is_of_multiword ? expected : predicted;
  WordCursor& other = expected->is_of_multiword ? predicted : expected;
  Index end = opener->token.second;
  if (!other->is_of_multiword && other->token.first < opener->token.first) ++other.at;
  const Index first_expected = expected.at;
  const Index first_predicted = predicted.at;
  while (expected.is_within(end) || predicted.is_within(end)) {
    const bool is_next =
        !expected.is_done() && (predicted.is_done() || expected->token.first <= predicted->token.first);
    WordCursor& next = is_next ? expected : predicted;
    if (next->is_of_multiword) end = std::max(end, next->token.second);
    ++next.at;
  }

  const std::vector<std::string> left = expected.forms_since(first_expected);
  const std::vector<std::string> right = predicted.forms_since(first_predicted);
  // For each pair of positions, the length of the longest common subsequence from there on.
  std::vector common(left.size() + 1, std::vector<int>(right.size() + 1));
  for (std::size_t i = left.size(); i-- > 0;) {
    for (std::size_t k = right.size(); k-- > 0;)
      common[i][k] =
          left[i] == right[k] ? common[i + 1][k + 1] + 1 : std::max(common[i + 1][k], common[i][k + 1]);
  }
  for (Index i = 0, k = 0; i < std::ssize(left) && k < std::ssize(right);) {
    if (left[i] == right[k]) {
      partners[first_expected + i++] = first_predicted + k++;
    } else {
      ++(common[i][k] == common[i + 1][k] ? i : k);
    }
  }
}

}  // namespace

LocatedText::LocatedText(std::span<const datasets::ParsedSentence> all) {
  Index offset = 0;
  for (const datasets::ParsedSentence& sentence : all) {
    const Index first_word = std::ssize(words);
    const Index start = offset;
    for (const datasets::WrittenToken& token : sentence.tokens()) {
      const Index begin = offset;
      for (const std::string& unit : datasets::segmentation_units(token.form)) offset += std::ssize(unit);
      tokens.emplace_back(begin, offset);
      for (const auto& word : std::span(sentence.words).subspan(token.begin, token.end - token.begin)) {
        const Index head = word.head > 0 && word.head <= std::ssize(sentence.words)
                               ? first_word + word.head - 1
                           : word.head == 0 ? -1
                                            : -2;
        words.push_back({&word, tokens.back(), token.end - token.begin > 1, head, sentences.size()});
      }
    }
    sentences.emplace_back(start, offset);
  }
}

datasets::Matches match_extents(std::span<const LocatedText::Extent> expected,
                                std::span<const LocatedText::Extent> predicted) {
  std::vector<LocatedText::Extent> both;
  std::ranges::set_intersection(expected, predicted, std::back_inserter(both));
  return {std::ssize(expected), std::ssize(predicted), std::ssize(both)};
}

std::vector<Index> align_words(const LocatedText& expected, const LocatedText& predicted) {
  std::vector<Index> partners(expected.words.size(), -1);
  for (WordCursor left{expected.words}, right{predicted.words}; !left.is_done() && !right.is_done();) {
    if (left->is_of_multiword || right->is_of_multiword) {
      align_stretch(left, right, partners);
    } else if (left->token == right->token) {
      partners[left.at++] = right.at++;
    } else {
      ++(left->token.first <= right->token.first ? left : right).at;
    }
  }
  return partners;
}

}  // namespace heed::tasks::detail

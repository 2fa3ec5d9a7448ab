#include <cmath>
#include <heed/datasets/bleu.hpp>
#include <heed/tasks/detail/translator/model.hpp>

namespace heed::tasks::detail {
namespace {

/// By the jackknife, which leaves out a twentieth of the pairs at a time.
Interval interval_of_bleu(double whole, const std::vector<double>& without_each) {
  const std::size_t groups = without_each.size();
  if (groups < 2) return {0, 100};
  double squares = 0;
  for (const double score : without_each) squares += std::pow(score - whole, 2);
  const double reach = 2.093 * std::sqrt(squares * (1 - (1 / static_cast<double>(groups))));  // Student's t
  return {std::max(0.0, whole - reach), std::min(100.0, whole + reach)};
}

}  // namespace

std::string about_length_limit(Index cut_short) {
  return fmt::format("translations cut short by the length limit: {}; --length-limit sets it", cut_short);
}

Report TranslatorModel::evaluate(std::span<const datasets::TextPair> examples,
                                 const TranslateOptions& options, const OnProgress& progress) const {
  if (examples.empty()) throw Error("there are no pairs to score");
  std::vector<std::string> sources;
  std::vector<std::string> expected;
  for (const auto& [source, target] : examples) {
    sources.push_back(source);
    expected.push_back(target);
  }
  std::vector<std::string> predicted;
  std::vector<Mistake> first;
  Index cut_short = 0;
  for (Translation& translation : translate(sources, options, progress)) {
    if (const std::size_t i = first.size(); i < 50)
      first.push_back({.text = sources[i],
                       .expected = expected[i],
                       .predicted = translation.text +
                                    (translation.cut_short ? " (cut short by the length limit)" : "")});
    cut_short += translation.cut_short ? 1 : 0;
    predicted.push_back(std::move(translation.text));
  }
  std::vector<double> without_each(std::min<std::size_t>(expected.size(), 20));
  const datasets::Bleu bleu = datasets::detail::bleu_with_jackknife(expected, predicted, without_each);
  const Index count = std::ssize(examples);

  ReportData report{.count = count,
                    .items = "pairs",
                    .headline = fmt::format("BLEU {:.2f} ({} pairs)", bleu.score, count),
                    .main = {.name = "BLEU", .value = bleu.score, .items = count},
                    .json = {{"bleu", bleu.score},
                             {"bleu_tokenizer", bleu.tokenizer},
                             {"count", count},
                             {"precisions", bleu.precisions},
                             {"predicted_words", bleu.predicted_words},
                             {"expected_words", bleu.expected_words},
                             {"cut_short", cut_short}}};
  report.add("bleu", {"BLEU", bleu.score, fmt::format("of {} pairs, tokenised as {}", count, bleu.tokenizer),
                      "{:.2f}", interval_of_bleu(bleu.score, without_each)});
  for (int n = 1; const double precision : bleu.precisions)
    report.add("", {fmt::format("{}-gram precision", n++), precision});
  report.add("brevity_penalty",
             {"brevity penalty", bleu.brevity_penalty,
              fmt::format("{} words for {}", bleu.predicted_words, bleu.expected_words), "{:.3f}"});
  report.mistakes = {{"Translations", fmt::format("The first {}.", first.size()), first}};
  if (cut_short > 0)
    report.warnings.emplace_back([=](std::string_view) { return about_length_limit(cut_short); });
  return reported(std::move(report), translator_name);
}

}  // namespace heed::tasks::detail

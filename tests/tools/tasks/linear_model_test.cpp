#include <boost/test/unit_test.hpp>
#include <cmath>
#include <heed/core/random.hpp>
#include <heed/tasks/detail/heads/calibration.hpp>
#include <heed/tasks/detail/texts/svm.hpp>
#include <support/support.hpp>

// The two parts of a classifier that are fitted without the tape.
BOOST_AUTO_TEST_SUITE(linear_model)

using namespace heed;
using namespace heed::tasks::detail;
using Forms = std::vector<std::string>;

/// Text i has the label i.
void fit(LinearModel& model, const std::vector<Forms>& texts, float cost) {
  SvmProblem problem{.texts = {}, .targets = {}, .costs = std::vector(texts.size(), cost)};
  for (const Forms& text : texts) {
    problem.targets.push_back(static_cast<Id>(problem.texts.size()));
    problem.texts.push_back(model.ngrams(text));
  }
  fit_svm(model, std::move(problem), no_progress);
}

// Two texts without a shared n-gram are orthogonal unit vectors, and by symmetry the bias is 0. Each one's
// margin m then minimises m²/2 + C(1 - m)², so it is 2C / (2C + 1).
BOOST_AUTO_TEST_CASE(margins_are_those_of_the_closed_form) {
  const std::vector<Forms> texts{{"abcd", "efgh"}, {"mnop", "qrst"}};
  for (const float cost : {0.1F, 0.5F, 5.0F}) {
    LinearModel model(2);
    fit(model, texts, cost);
    const float margin = 2 * cost / ((2 * cost) + 1);
    BOOST_TEST(std::abs(model.scores(texts[0])[0] - margin) < 0.06F, cost);
    BOOST_TEST(std::abs(model.scores(texts[1])[0] + margin) < 0.06F, cost);
    BOOST_TEST(model.scores(texts[0])[1] == -model.scores(texts[0])[0]);
  }
}

BOOST_AUTO_TEST_CASE(a_second_fit_keeps_what_it_does_not_contradict) {
  LinearModel model(2);
  fit(model, {{"abcd"}, {"efgh"}}, 1);
  model.grow(3);
  fit(model, {{"ijkl"}, {"mnop"}, {"qrst"}}, 1);
  Archive file;
  model.store(file);
  const LinearModel loaded(file, 3);
  for (const auto& [word, label] : {std::pair("abcd", 0), {"efgh", 1}, {"mnop", 1}, {"qrst", 2}}) {
    const std::vector<float> scores = loaded.scores(Forms{word});
    BOOST_TEST(scores[label] == std::ranges::max(scores), word);
  }

  std::vector<std::int64_t> keys = file.integers("linear/keys");
  std::swap(keys.front(), keys.back());
  file.set("linear/keys", keys);
  BOOST_TEST(test::contains(test::error_of([&] { LinearModel(file, 3); }), "linear/keys"));
}

BOOST_AUTO_TEST_CASE(calibration_finds_the_factors_that_drew_the_labels) {
  Random random(1);
  std::vector<CalibrationRow> rows;
  for (int i = 0; i < 4'000; ++i) {
    const auto first = static_cast<float>((8 * random.uniform()) - 4);
    const auto second = static_cast<float>((2 * random.uniform()) - 1);
    const double chance = 1 / (1 + std::exp(-((0.3 * first) + (2 * second))));
    rows.push_back({random.uniform() < chance ? 1 : 0, {{{0, first}, {0, second}}}});
  }
  const Factors found = calibrate(rows, {1, 1}, 3, no_progress);
  BOOST_TEST(found[0] == 0.3, boost::test_tools::tolerance(0.15));
  BOOST_TEST(found[1] == 2.0, boost::test_tools::tolerance(0.1));
  BOOST_TEST((calibrate({}, {0.5, 2}, 3, no_progress) == Factors{0.5, 2}));
}

BOOST_AUTO_TEST_SUITE_END()

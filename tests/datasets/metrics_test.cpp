#include <boost/test/unit_test.hpp>
#include <heed/core/random.hpp>
#include <heed/datasets/spans.hpp>
#include <support/support.hpp>

BOOST_AUTO_TEST_SUITE(metrics, *boost::unit_test::tolerance(1e-9))
using namespace heed;
using namespace heed::datasets;
using namespace heed::test;
using Strings = std::vector<std::string>;

BOOST_AUTO_TEST_CASE(scores_of_a_worked_example) {
  Confusion confusion;
  confusion.add({0, 0, 0, 0, 1, 1, 2, no_label}, {0, 0, 0, 1, 1, 0, 70000, 0});
  BOOST_TEST(confusion.count() == 7);
  BOOST_TEST(confusion.accuracy() == 4.0 / 7);
  BOOST_TEST(confusion.majority_baseline() == 4.0 / 7);
  BOOST_TEST((confusion.of(0) == Matches{4, 4, 3}));
  BOOST_TEST((confusion.of(2) == Matches{1, 0, 0}));
  BOOST_TEST(confusion.of(2).precision() == 0.0);
  BOOST_TEST(confusion.macro_f1() == (0.75 + 0.5) / 4);
  BOOST_TEST(confusion.cells().size() == 5U);
  BOOST_TEST(confusion.cells().at({0, 1}) == 1);
  BOOST_TEST(Confusion().macro_f1() == 0.0);
  BOOST_TEST(error_of([&] { confusion.add(Ids{0, 1}, Ids{0}); }) == "confusion: 2 labels but 1 predictions");
}

BOOST_AUTO_TEST_CASE(words_match_by_their_offsets) {
  BOOST_TEST((match_words(Strings{"a", "aa", "b"}, Strings{"aa", "a", "b"}) == Matches{3, 3, 1}));
  BOOST_TEST((match_words(Strings{"10 000", "m"}, Strings{"10", "000", "m"}) == Matches{2, 3, 1}));
  BOOST_TEST((match_words(Strings{"y", "de", "el", "mar"}, Strings{"y", "del", "mar"}) == Matches{4, 3, 2}));
}

BOOST_AUTO_TEST_CASE(calibration_error_of_a_worked_example) {
  const std::vector<datasets::detail::Confidence> answers{
      {1, true}, {0.92, false}, {0.62, true}, {0.68, true}};
  BOOST_TEST(datasets::detail::expected_calibration_error(answers) == (0.92 + 0.7) / 4);
  BOOST_TEST(datasets::detail::expected_calibration_error(answers, 1) == 0.22 / 4);
  BOOST_TEST(datasets::detail::expected_calibration_error({}) == 0.0);
  BOOST_TEST(contains(error_of([] {
                        datasets::detail::expected_calibration_error(
                            std::vector<datasets::detail::Confidence>{{2, true}});
                      }),
                      "not a probability"));
}

BOOST_AUTO_TEST_CASE(bio_tag_sets_are_recognised) {
  BOOST_TEST(datasets::detail::is_bio(Strings{"O", "B-creative-work", "I-creative-work"}));
  BOOST_TEST(datasets::detail::is_bio(Strings{"B", "I", "O"}));
  for (const Strings& labels : {Strings{"O"}, Strings{}, Strings{"INTJ", "X"}, Strings{"B", "M", "E", "S"}}) {
    BOOST_TEST(!datasets::detail::is_bio(labels));
  }
}

BOOST_AUTO_TEST_CASE(every_common_spelling_gives_the_same_spans) {
  for (const Strings& tags :
       {Strings{"B-x", "I-x", "I-x", "O", "B-y"}, Strings{"I-x", "I-x", "I-x", "O", "I-y"},
        Strings{"B-x", "I-x", "L-x", "O", "U-y"}, Strings{"B-x", "M-x", "E-x", "O", "S-y"},
        Strings{"B_x", "I_x", "I_x", "O", "B_y"}, Strings{"x-B", "x-I", "x_E", "O", "y-S"},
        Strings{"b-x", "i-x", "i-x", "o", "b-y"}}) {
    BOOST_TEST(datasets::detail::is_bio(tags));
    BOOST_TEST((bio_spans(tags) == std::vector<TagSpan>{{0, 3, "x"}, {4, 5, "y"}}));
  }
  BOOST_TEST(datasets::detail::is_bio(Strings{"O", "0", "B-x", "I-x"}));
  BOOST_TEST(!datasets::detail::is_bio(Strings{"O", "N", "V", "A", "R", "S", "L"}));  // parts of speech
}

BOOST_AUTO_TEST_CASE(spans_are_scored_as_by_seqeval) {
  const Strings truth{"B-a", "I-a", "B-a", "O", "I-b", "I-a", "B-b", "I-b"};
  BOOST_TEST((bio_spans(truth) ==
              std::vector<TagSpan>{{0, 2, "a"}, {2, 3, "a"}, {4, 5, "b"}, {5, 6, "a"}, {6, 8, "b"}}));
  BOOST_TEST((bio_spans(Strings{"S-a", "B-a", "I-a", "E-a", "I-a", "U-a", "L-a"}) ==
              std::vector<TagSpan>{{0, 1, "a"}, {1, 4, "a"}, {4, 5, "a"}, {5, 6, "a"}, {6, 7, "a"}}));
  SpanScores scores;
  scores.add(truth, Strings{"I-a", "I-a", "B-b", "O", "B-b", "O", "B-b", "O"});
  scores.add(Strings{"I-b"}, Strings{"B-b"});
  BOOST_TEST(scores.total.precision() == 0.6);
  BOOST_TEST(scores.total.recall() == 0.5);
  BOOST_TEST(scores.total.f1() == 6.0 / 11);
  BOOST_TEST((scores.by_type["b"] == Matches{3, 4, 2}));
  BOOST_TEST(contains(error_of([&] { scores.add(truth, {}); }), "8 tags but 0"));
}

BOOST_AUTO_TEST_CASE(words_without_a_label_are_left_out_of_spans_on_both_sides) {
  SpanScores scores;
  scores.add(Strings{"_", "B-PER", "_", "I-PER", "O", "_"},
             Strings{"B-LOC", "B-PER", "O", "I-PER", "O", "I-PER"});
  BOOST_TEST((scores.total.expected == 1 && scores.total.predicted == 1 && scores.total.correct == 1));
}

BOOST_AUTO_TEST_CASE(types_without_a_prefix_are_spans_beside_o) {
  const Strings tags{"CITY", "CITY", "O", "CITY", "PERSON"};
  BOOST_TEST(datasets::detail::is_bio(Strings{"CITY", "O", "PERSON"}));
  BOOST_TEST((bio_spans(tags) == std::vector<TagSpan>{{0, 2, "CITY"}, {3, 4, "CITY"}, {4, 5, "PERSON"}}));
  BOOST_TEST(
      !datasets::detail::is_bio(Strings{"N", "O", "V", "A"}));  // parts of speech, in which O is a pronoun
  BOOST_TEST(!datasets::detail::is_bio(Strings{"NOUN", "VERB"}));
}

BOOST_AUTO_TEST_SUITE_END()

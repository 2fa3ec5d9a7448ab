#include <boost/test/unit_test.hpp>
#include <heed/datasets/packed_sentences.hpp>
#include <support/support.hpp>

BOOST_AUTO_TEST_SUITE(packed_sentences)

using namespace heed;
using Words = std::vector<std::string>;

BOOST_AUTO_TEST_CASE(sentences_come_back_as_they_went_in) {
  const std::vector<datasets::TaggedSentence> sentences{{.tokens = {"noun", "", "猫"},
                                                         .tags = {"noun", "_", "X"},
                                                         .text = "noun猫",
                                                         .fine_tags = {"NN", "_", "FW"}},
                                                        {},
                                                        {.tokens = {"X"}, .tags = {"noun"}}};
  datasets::PackedSentences packed = datasets::PackedSentences(sentences);
  BOOST_REQUIRE(packed.size() == 3);
  BOOST_TEST(packed.tokens() == 4);
  for (std::size_t i = 0; i < sentences.size(); ++i) {
    BOOST_TEST(packed[i].tokens == sentences[i].tokens);
    BOOST_TEST(packed[i].tags == sentences[i].tags);
    BOOST_TEST(packed[i].fine_tags == sentences[i].fine_tags);
    BOOST_TEST(packed[i].text == sentences[i].text);
  }

  packed.respell_tags({{"noun", "NOUN"}});
  BOOST_TEST(packed[0].tags == (Words{"NOUN", "_", "X"}));
  BOOST_TEST(packed[0].tokens[0] == "noun");
  BOOST_TEST(
      test::contains(test::error_of([&] { packed.push_back({.tokens = {"a"}, .tags = {}}); }), "tags"));
}

BOOST_AUTO_TEST_SUITE_END()

#include <boost/test/unit_test.hpp>
#include <heed/datasets/word_vectors.hpp>

#include "support/support.hpp"

BOOST_AUTO_TEST_SUITE(word_vectors)

using heed::datasets::read_word_vectors;
using heed::test::TemporaryFolder;

BOOST_AUTO_TEST_CASE(the_three_formats_give_the_same_vectors) {
  const TemporaryFolder folder;
  for (const char* text : {"the 1 -0.5\n猫 2.5e-1 3\n. . . 0 4\n",        // GloVe
                           "3 2\nthe 1 -0.5 \n猫 0.25 3 \n. . . 0 4 \n",  // word2vec and fastText
                           "900 2\r\nthe\t1 -0.5\r\n\r\n猫 .25 3\r\n. . . 0 4"}) {
    const auto vectors = read_word_vectors(folder.write("vectors.txt", text));
    BOOST_TEST(vectors.words == (std::vector<std::string>{"the", "猫", ". . ."}));
    BOOST_TEST(vectors.values.shape().str() == "[3, 2]");
    const auto values = vectors.values.values();
    BOOST_TEST(std::vector<float>(values.begin(), values.end()) ==
               (std::vector<float>{1, -0.5, 0.25, 3, 0, 4}));
  }
}

BOOST_AUTO_TEST_CASE(keeps_only_the_words_asked_for) {
  const TemporaryFolder folder;
  const auto keep = [](std::string_view word, heed::Index row) { return row == 0 || word == "c"; };
  const auto vectors = read_word_vectors(folder.write("v", "3 1\na 1\nb 2\nc 3\n"), {.keep = keep});
  BOOST_TEST(vectors.words == (std::vector<std::string>{"a", "c"}));
  BOOST_TEST(vectors.values.at({1, 0}) == 3);
}

BOOST_AUTO_TEST_CASE(a_fault_is_reported_with_its_line) {
  const TemporaryFolder folder;
  for (const auto& [text, message] :
       {std::pair{"a 1 2\nb 1\n", "v:2: a word and 2 numbers were expected, not 1"},
        {"a 1 2\nb 1 2 3\n", "v:2: a word and 2 numbers were expected, not 3"},
        {"a 1 nan\n", "v:1: value 2 of the vector is not a finite number"},
        {"a 1e60 1\n", "v:1: value 1"},
        {"some plain text\n", "v:1: value 1"},
        {"word\n", "v:1: this is not a file of word vectors"},
        {"5 99999999999\n", "v:1: this is not a file of word vectors"},
        {"5 3\n", "v: it holds no word vectors"}}) {
    const std::string path = folder.write("v", text);
    const std::string error = heed::test::error_of([&] { read_word_vectors(path); });
    BOOST_TEST(heed::test::contains(error, message), error);
  }
}

BOOST_AUTO_TEST_SUITE_END()

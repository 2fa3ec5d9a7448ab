#include "files.hpp"

BOOST_AUTO_TEST_SUITE(reading_tagged)
using namespace heed;
using namespace heed::datasets;
using namespace heed::test;

std::string contraction() {
  return "# text = I can't\n" + conllu_row("1", "I", "PRON", "PRP", "Case=Nom") + conllu_row("2-3", "can't") +
         conllu_row("2", "ca", "AUX", "MD") + conllu_row("3", "n't", "_") + conllu_row("3.1", "go", "VERB") +
         '\n';
}

BOOST_AUTO_TEST_CASE(ranges_and_empty_nodes_are_not_words) {
  const auto data = read_tagged(DataFile(contraction()));
  BOOST_TEST_REQUIRE(listed(data.examples) == "I/PRON ca/AUX n't/_ |");
  BOOST_TEST(data.examples[0].text == "I can't");
  BOOST_TEST((data.examples[0].fine_tags == std::vector<std::string>{"PRP|Case=Nom", "MD|_", "_"}));
  BOOST_TEST(data.summary.tokens == 3U);
  BOOST_TEST(data.summary.labels.size() == 2U);
  check_says(to_string(data.summary), "unlabelled) for 1 token");
}

BOOST_AUTO_TEST_CASE(the_tag_column_can_be_chosen) {
  BOOST_TEST(sentences_in(contraction(), {.tag_column = "XPOS"}) == "I/PRP ca/MD n't/_ |");
  BOOST_TEST(sentences_in(contraction(), {.tag_column = "6"}) == "I/Case=Nom ca/(none) n't/(none) |");
  check_says(sentences_in(contraction(), {.tag_column = "11"}), "from 1 to 10");
  BOOST_TEST(read_tagged(DataFile(contraction()), {.tag_column = "xpos"}).examples.at(0).fine_tags.empty());
  BOOST_TEST(read_tagged(DataFile(conllu_row("1", "Go", "VERB"))).examples.at(0).fine_tags.empty());
}

BOOST_AUTO_TEST_CASE(broken_sentences_are_named_or_skipped_and_counted) {
  const std::string good = conllu_row("1", "Go", "VERB") + '\n';
  const std::string nine_columns = "1\tGo\t_\tVERB\t_\t_\t_\t_\t_\n\n";
  const std::string empty_range = conllu_row("73-73", "Go") + good;
  check_says(sentences_in(good + nine_columns), "data:3: the row has 9 columns");
  check_says(sentences_in(good + empty_range), "data:3: the range 73-73");
  check_says(sentences_in(conllu_row("1", "Go", "VERB") + good), "data:2: the id is 1 where 2 should come");
  check_says(sentences_in(conllu_row("1-2", "Go") + good), "data:1: the range runs past");

  const auto data =
      read_tagged(DataFile(nine_columns + good + empty_range + nine_columns + good), {.skip_invalid = true});
  BOOST_TEST(listed(data.examples) == "Go/VERB |Go/VERB |");
  check_says(to_string(data.summary), "skipped 2: the wrong number of columns (first at line 1)");
  check_says(to_string(data.summary), "skipped 1: a wrong id (line 5)");
}

BOOST_AUTO_TEST_CASE(a_hash_can_start_a_token_and_a_tab_can_end_a_sentence) {
  BOOST_TEST(sentences_in("#win\tO\n#\tO\n\t\nNew York\tB-place\n") == "#win/O #/O |New York/B-place |");
  BOOST_TEST(sentences_in("# id = 7\n# O\n#win O\n") == "#/O #win/O |");
}

BOOST_AUTO_TEST_CASE(column_files_come_in_many_layouts) {
  const std::string conll_2003 = "-DOCSTART- -X- -X- O\n\nEU NNP B-NP B-ORG\nacts VBZ B-VP O\n";
  BOOST_TEST(sentences_in(conll_2003) == "EU/B-ORG acts/O |");
  BOOST_TEST(sentences_in(conll_2003, {.tag_column = "2"}) == "EU/NNP acts/VBZ |");
  BOOST_TEST(sentences_in("1\tEU\tB-ORG\n2\tacts\tO\n") == "EU/B-ORG acts/O |");
  BOOST_TEST(sentences_in("Word\tNER\tPOS\nEU\tB-ORG\tNNP\n", {.tag_column = "ner"}) == "EU/B-ORG |");
  BOOST_TEST(sentences_in("EU \t B-ORG\t\nacts  O \n\n\n") == "EU/B-ORG acts/O |");
  check_says(sentences_in("EU\tB-ORG\nacts\nnow\tO\n"), "data:2: the row has 1 column, but most have 2");
  check_says(sentences_in("EU\nacts\n"), "has no tags");
  BOOST_TEST(sentences_in("word,tag\nEU,B-ORG\n\",\",O\n,\n\"\"\"\",O\n") == "EU/B-ORG ,/O |\"/O |");

  std::string tags_first;
  for (int i = 0; i < 30; ++i) tags_first += fmt::format("O\tword{}\n", i);
  check_says(sentences_in(tags_first), "--text-column and --tag-column");
  check_says(sentences_in(tags_first, {.text_column = "2", .tag_column = "1"}), "word0/O word1/O");
}

BOOST_AUTO_TEST_CASE(word_tag_lines_split_at_the_last_slash) {
  BOOST_TEST(read_tagged(DataFile("1/2/NUM //SYM\n")).examples.at(0).tokens.at(0) == "1/2");
  BOOST_TEST(sentences_in("I/PRON  go/VERB\n\nGo/VERB\n") == "I/PRON go/VERB |Go/VERB |");
  check_says(sentences_in("Go/VERB\nI/PRON go now/ADV\n"), "data:2: \"go\" is not of the form word/TAG");
}

BOOST_AUTO_TEST_CASE(json_lines_hold_arrays) {
  BOOST_TEST(sentences_in(R"({"id": 1, "tokens": ["I", "go"], "ner_tags": [0, 3]})") == "I/0 go/3 |");
  check_says(sentences_in(R"({"tokens": ["I", "go"], "tags": ["X"]})"),
             "data:1: the line has 2 tokens but 1 tag");
}

BOOST_AUTO_TEST_CASE(case_is_merged_only_in_tag_sets_that_do_not_use_it) {
  BOOST_TEST(sentences_in("a/NOUN b/noun c/NOUN d/B-per e/B-PER f/B-PER\n") ==
             "a/NOUN b/NOUN c/NOUN d/B-PER e/B-PER f/B-PER |");
  BOOST_TEST(sentences_in("a/Vc b/VC c/VC\n") == "a/Vc b/VC c/VC |");
  auto data = read_tagged(DataFile("a/nn b/vc c/Vc d/_\n"));
  match_labels(data, {"NN", "Vc", "VC"});
  BOOST_TEST(listed(data.examples) == "a/NN b/vc c/Vc d/_ |");
}

BOOST_AUTO_TEST_CASE(a_file_for_the_other_task_is_refused) {
  check_says(sentences_in("1 a long and rather dull film , all told\n"), "for a classifier");
  check_says(sentences_in("a very fine film\t1\n"), "for a classifier");
  check_says(sentences_in("label,text\n1,a fine film\n0,a dull film\n1,good\n"), "for a classifier");

  check_says(texts_in(contraction()), "for a tagger");
}

BOOST_AUTO_TEST_SUITE_END()

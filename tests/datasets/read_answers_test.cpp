#include <fmt/ranges.h>

#include <heed/datasets/split.hpp>

#include "files.hpp"

BOOST_AUTO_TEST_SUITE(reading_answers)
using namespace heed;
using namespace heed::datasets;
using namespace heed::test;

/// "a+b:text|", or "2.5:text/pair|"; or the message with which the file is refused.
std::string answers_in(std::string_view bytes, Target target, const ReadOptions& options = {}) try {
  std::string list;
  for (TextExample& example : read_texts(DataFile(bytes), target, options).examples) {
    std::ranges::sort(example.labels);
    list += target == Target::value ? fmt::format("{}", example.value)
                                    : fmt::format("{}", fmt::join(example.labels, "+"));
    list += ':' + example.text + (example.pair.empty() ? "" : '/' + example.pair) + '|';
  }
  return list;
} catch (const Error& error) {
  return error.what();
}

BOOST_AUTO_TEST_CASE(every_way_to_write_several_labels_gives_the_same) {
  for (const char* bytes : {
           R"({"text": "what a day", "labels": ["joy", "awe"]}
              {"text": "it is noon", "labels": []}
              {"text": "so glad now", "labels": ["joy", "joy"]})",
           R"({"text": "what a day", "labels": {"joy": true, "awe": 1}}
              {"text": "it is noon", "labels": {"joy": false, "awe": 0}}
              {"text": "so glad now", "labels": {"joy": 1}})",
           "text,labels\nwhat a day,\"joy,awe\"\nit is noon,\nso glad now,joy\n",
           "text,labels\r\nwhat a day,awe; joy\r\nit is noon,NaN\r\nso glad now,joy;\r\n",
           "text\tlabels\nwhat a day\tjoy|awe\nit is noon\t\nso glad now\tjoy\n",
           "text,labels\nwhat a day,\"['joy', 'awe']\"\nit is noon,[]\nso glad now,['joy']\n",
           "id,text,joy,awe\n7,what a day,1,1\n8,it is noon,0,0\n9,so glad now,1,0\n",
           "text;joy;awe\nwhat a day;TRUE;x\nit is noon;FALSE;\nso glad now;1,0;\n",
           "text,labels\nwhat a day,joy、awe\nit is noon,N/A\nso glad now,joy\n",
           "text,label_1,label_2,label_3\nwhat a day,joy,awe,\nit is noon,,,\nso glad now,joy,,\n",
           "text,label\nwhat a day,joy\nit is noon,\nwhat a day,awe\nso glad now,joy\n",
       }) {
    BOOST_TEST(answers_in(bytes, Target::labels) == "awe+joy:what a day|:it is noon|joy:so glad now|", bytes);
  }
  BOOST_TEST(answers_in("__label__joy __label__awe what a day\n__label__joy so glad\n", Target::labels) ==
             "awe+joy:what a day|joy:so glad|");
  BOOST_TEST(answers_in("text,labels\nwhat a day,\"[0, 1, 1]\"\nso glad,\"[1, 0, 0]\"\n", Target::labels) ==
             "1+2:what a day|0:so glad|");
  BOOST_TEST(answers_in("text,joy,awe,seen\nwhat a day,1,0,1\nso glad,1,1,1\n", Target::labels,
                        {.label_column = "joy,awe"}) == "joy:what a day|awe+joy:so glad|");
}

BOOST_AUTO_TEST_CASE(unclear_sets_of_labels_are_refused) {
  check_says(answers_in("text,joy,awe,fear\n" + repeated("what a day,1,0,0\n", 20) + "so glad,1,0,?\n",
                        Target::labels),
             ":22: ");
  check_says(answers_in("text,joy,awe\nwhat a day,ja,nein\n", Target::labels, {.label_column = "joy,awe"}),
             "0 or 1");
  BOOST_TEST(answers_in("text,label1,label2\nwhat a day,3,7\nso glad,1,\n", Target::labels) ==
             "3+7:what a day|1:so glad|");
  const char* two_marks = "text\tlabels\nwhat a day\tjoy;love, of a kind\nso glad\tjoy\n";
  check_says(answers_in(two_marks, Target::labels), "--label-separator");
  BOOST_TEST(answers_in(two_marks, Target::labels, {.label_separator = ";"}) ==
             "joy+love, of a kind:what a day|joy:so glad|");
  check_says(
      answers_in("text,joy,awe\nwhat a day,1,0\nso glad,2,1\n", Target::labels, {.label_column = "joy,awe"}),
      ":3: ");
}

BOOST_AUTO_TEST_CASE(values_are_read_on_any_scale_and_with_either_decimal_mark) {
  for (const char* bytes :
       {"text,stars\na fine film,4.5\nso very dull,-1\nnot at all bad,1200\n",
        "id;text;Note\n1;a fine film;4,5\n2;so very dull;-1\n3;not at all bad;1.200,0\n",
        "text,score\na fine film,\"4,50\"\nso very dull,-1\nwho can say,NA\nnot at all bad,12E+02\n",
        "4.5 a fine film\n-1 so very dull\n1200 not at all bad\n",
        R"({"text": "a fine film", "value": 4.5}
                               {"text": "so very dull", "value": "-1"}
                               {"text": "not at all bad", "value": 1200})"}) {
    BOOST_TEST(answers_in(bytes, Target::value) == "4.5:a fine film|-1:so very dull|1200:not at all bad|",
               bytes);
  }
  check_says(answers_in("text;stars\na fine film;1,200\nso dull;3\n", Target::value), ":2: the comma");
  check_says(answers_in("text;price\na fine film;1.200\nso dull;950\n", Target::value), ":2: the point");
  check_says(answers_in("text,score\na fine film,4/5\nso dull,3 stars\n", Target::value), ":2: the value");
  check_says(answers_in("text;stars\na fine film;1,5\nso dull;3.5\n", Target::value), "another decimal mark");
  check_says(answers_in("text,stars\na fine film,1\nso dull,2\nquite so,five\n", Target::value),
             ":4: the value \"five\"");
  check_says(answers_in("text,a,b\na fine film,1,7\nso dull,5,2\n", Target::value), "--label-column");
}

BOOST_AUTO_TEST_CASE(a_second_text_is_read_when_asked_for_and_never_dropped_unasked) {
  const char* table =
      "premise,hypothesis,label\nthe dog runs fast,an animal moves along,yes\n\n"
      "the cat sits still,an animal moves along,no\n";
  BOOST_TEST(answers_in(table, Target::label, {.pair_column = "hypothesis"}) ==
             "yes:the dog runs fast/an animal moves along|no:the cat sits still/an animal moves along|");
  check_says(answers_in(table, Target::label), "--pair-column");
  check_says(answers_in(table, Target::label, {.text_column = "premise", .pair_column = "1"}),
             "the same column");
  check_says(texts_in(table, {.pair_column = "2"}), "read_texts");
  BOOST_TEST(read_texts(DataFile(table), Target::label, {.pair_column = "2"}).examples.at(1).line == 4U);
}

BOOST_AUTO_TEST_CASE(holding_out_keeps_every_example_and_rare_labels_in_training) {
  std::vector<TextExample> texts(100);
  for (std::size_t i = 0; i < texts.size(); ++i) {
    texts[i].text = std::to_string(i);
    if (i % 4 != 0) texts[i].labels = {"common"};
  }
  texts[5].labels.emplace_back("rare");
  const auto [train, dev] = hold_out(texts);
  BOOST_TEST(
      (train.size() + dev.size() == texts.size() && dev.size() >= 8 && count_overlap(train, dev) == 0));
  BOOST_TEST(std::ranges::count(train, texts[5]) == 1);
}

BOOST_AUTO_TEST_SUITE_END()

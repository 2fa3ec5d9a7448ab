#include "files.hpp"

BOOST_AUTO_TEST_SUITE(reading_labelled)
using namespace heed;
using namespace heed::datasets;
using namespace heed::test;

constexpr std::string_view reviews = "1:a fine film|0:dull, long|1:good|";

BOOST_AUTO_TEST_CASE(every_format_gives_the_same_examples) {
  for (const auto& [format, bytes] : std::vector<std::pair<Format, const char*>>{
           {Format::csv, "1,a fine film\n0,\"dull, long\"\n1,good\n"},
           {Format::csv, "a fine film;1\ndull, long;0\ngood;1\n"},
           {Format::tsv, "sentence\tlabel\na fine film\t1\ndull, long\t0\ngood\t1\n"},
           {Format::label_text, "1 a fine film\n0 dull, long\n1 good\n"},
           {Format::label_text, "label text\n1 a fine film\n0 dull, long\n1\u3000good\n"},
           {Format::fasttext, "__label__1 a fine film\ndull, long __label__0\n__label__1\u00A0good\n"},
           {Format::trees, "(1 (2 a) (3 (3 fine) (2 film)))\n(0 (1 dull,) (2 long))\n(1 good)\n"},
           {Format::jsonl, R"({"text": "a fine film", "label": 1, "meta": {"text": [[]]}}
                              {"Label": "0", "text": "dull, long"}
                              {"text": "go\u006fd", "label": [1.0]})"}}) {
    const auto data = read_labelled(DataFile(bytes));
    BOOST_TEST(listed(data.examples) == reviews);
    BOOST_TEST(datasets::detail::format_name(data.summary.format) == datasets::detail::format_name(format));
    BOOST_TEST(texts_in(bytes, {.format = datasets::detail::format_named(
                                    datasets::detail::format_name(format))}) == reviews);
  }
}

BOOST_AUTO_TEST_CASE(messy_tables_give_the_clean_examples) {
  for (const char* bytes : {
           "\uFEFFlabel,text\r\n1,a fine film\r\n0,\"dull, long\"\r\n1,good",
           ("Reviews, 2024\nSource,export\n,\n Label , TEXT ,\n1.0, a fine film ,\n\n0.0, \"dull, long\" "
            ",\n1E+00,good,\n,,\n"),
           "sep=;\nlabel;text\n1,0;a fine film\n0;dull, long\n\"1\";\"good\"\n",
           "Reviews\n1,a fine film\n0,\"dull, long\"\n１,good\n",
           "Urteil,Meinung\n1,a fine film\n0,\"dull, long\"\n1,good\n",
           ",0,1\n0,a fine film,1\n1,\"dull, long\",0\n2,good,1\n,,\n",
           "id,review_text,stars,Sentiment\n7,a fine film,5,1\n8,\"dull, long\",2,0\n9,good,4,1\n",
           "label,text\n1,a fine film\nlabel,text\n0,\"dull, long\"\n__label__1,good\n",
       }) {
    BOOST_TEST(texts_in(bytes) == reviews, bytes << " gave " << texts_in(bytes));
  }
}

BOOST_AUTO_TEST_CASE(a_header_of_unknown_words_is_told_from_the_labels_below) {
  const std::string rows =
      "what a fine film,gut\nit is far too long,schlecht\nthe best this year,gut\nnot worth a "
      "ticket,schlecht\n";
  const auto data = read_labelled(DataFile("Meinung,Urteil\n" + rows));
  BOOST_TEST(listed(data.examples) == texts_in(rows));
  check_says(to_string(data.summary), "--no-header keeps it");
  BOOST_TEST(texts_in("Meinung,Urteil\n" + rows, {.header = false}) == "Urteil:Meinung|" + texts_in(rows));
  check_says(texts_in("neither good nor bad,mittel\n" + rows), "--header or --no-header");
  BOOST_TEST(texts_in("first text,pos\nsecond text,neg\n") == "pos:first text|neg:second text|");
  BOOST_TEST(texts_in("review,so good\nspam,buy now\nreview,bad\n") ==
             "review:so good|spam:buy now|review:bad|");
}

BOOST_AUTO_TEST_CASE(ambiguity_names_the_flag_that_resolves_it) {
  const std::string pairs =
      "premise,hypothesis,label\nit rains now,it is wet,1\nhe sleeps here,he runs fast,0\n";
  check_says(texts_in(pairs), "--text-column");
  BOOST_TEST(texts_in(pairs, {.text_column = "Hypothesis"}) == "1:it is wet|0:he runs fast|");
  const std::string two_labels = "a fine film,1,en\ntoo long,0,en\nsehr gut,1,de\n";
  check_says(texts_in(two_labels), "--label-column");
  BOOST_TEST(texts_in(two_labels, {.label_column = "3"}) == "en:a fine film|en:too long|de:sehr gut|");
  check_says(texts_in(pairs, {.text_column = "body"}), "\"body\" is none of its columns: 1 \"premise\"");
  check_says(texts_in("id,text\n1,a fine film\n2,too long\n"), "found no label");
  check_says(texts_in("The film is fine\nIt is long\nWe left\nNobody came\nThe end\n"), "--format");
}

BOOST_AUTO_TEST_CASE(a_quote_in_tsv_never_merges_rows) {
  BOOST_TEST(texts_in("1\t\"great film\n0\tdull\n0\tonly 5\"\n") == "1:\"great film|0:dull|0:only 5\"|");
  BOOST_TEST(texts_in("\"great film\t1\nonly 5\"\t0\n") == "1:\"great film|0:only 5\"|");
  BOOST_TEST(texts_in("1\t\"great\"\n0\tnot \"great\"\n") == "1:\"great\"|0:not \"great\"|");
  BOOST_TEST(texts_in("1\t\"so \"\"great\"\"\"\n0\t\"two\nlines\"\n") == "1:so \"great\"|0:two\nlines|");
}

BOOST_AUTO_TEST_CASE(quotes_in_csv) {
  BOOST_TEST(texts_in("1,\"a, b\"\n") == "1:a, b|");
  BOOST_TEST(texts_in("1,\"Jaws\" is great\n0,\"a \\\"b\\\" c\"\n") == "1:\"Jaws\" is great|0:a \"b\" c|");
  for (const char* after : {"0,dull\n", "0,\"dull\"\n"}) {
    const std::string bytes = std::string("label,text\n1,\"two\nlines\"\n1,\"never closed\n") + after;
    check_says(texts_in(bytes), "data:4: the quote opened here is never closed");
    BOOST_TEST(texts_in(bytes, {.skip_invalid = true}) == "1:two\nlines|0:dull|");
  }
  check_says(texts_in("label,text\n0,dull, long\n"), "data:2: the row has 3 columns, but the header has 2");
}

BOOST_AUTO_TEST_CASE(no_row_goes_missing_in_silence) {
  const auto data = read_labelled(
      DataFile("Title\nlabel,text\n1,good\n\n,no label\n0,\nNaN,missing\n1.0,fine\n0,\x1B[2Jbad\n"));
  const std::string summary = to_string(data.summary);
  BOOST_TEST(summary.substr(summary.find("data:")) ==
             "data: 3 examples (csv, UTF-8)\n"
             "  2 columns between commas, a header; text in column 2 \"text\", label in column 1 \"label\"\n"
             "  2 labels: \"1\" 2, \"0\" 1\n"
             "  skipped 1: above the table (line 1)\n"
             "  skipped 1: empty (line 4)\n"
             "  skipped 1: no label (line 5)\n"
             "  skipped 1: no text (line 6)\n"
             "  skipped 1: the label is \"NaN\"\n"
             "  note: read the label \"1.0\" as \"1\" (1)\n");
  check_says(to_string(read_labelled(DataFile("text,label\ncaf\xE9,a\n"), {.encoding = "latin1"}).summary),
             "(csv, latin1)");
  check_says(to_string(ReadSummary{.labels = {{"\x1B[2J", 1}}}), "\\u001b[2J");
}

BOOST_AUTO_TEST_CASE(a_total_at_the_foot_is_no_example) {
  const std::string table = "label\ttext\n1\tgood\n0\tbad\n";
  for (const char* foot : {"Total\t2\n", "Total\n", "\t\nTOTAL:\t2 rows\n\t\n"}) {
    BOOST_TEST(texts_in(table + foot) == "1:good|0:bad|");
    check_says(to_string(read_labelled(DataFile(table + foot)).summary), "skipped 1: a total at the foot");
  }
  BOOST_TEST(texts_in(table + "1\tTotal\n") == "1:good|0:bad|1:Total|");
}

BOOST_AUTO_TEST_CASE(a_label_has_one_spelling) {
  const std::string bytes =
      "text,label\na,Very good\nb,very\u00A0 GOOD.\nc,Very good\nd,NA\ne,mitige\u0301\n";
  BOOST_TEST(texts_in(bytes) == "Very good:a|Very good:b|Very good:c|NA:d|mitigé:e|");
  BOOST_TEST(texts_in("text,label\na,A\nb,a\nc,1.0\n", {.exact_labels = true}) == "A:a|a:b|1.0:c|");
  BOOST_TEST(texts_in("text,label\na,+1\nb,-1\nc,007\nd,0.5\n") == "+1:a|-1:b|007:c|0.5:d|");

  auto test = read_labelled(DataFile("text,label\na,positive \nb,1\nc,other\n"));
  match_labels(test, {"Positive", "+1"});
  BOOST_TEST(listed(test.examples) == "Positive:a|+1:b|other:c|");
  BOOST_TEST(test.summary.labels.at("Positive") == 1U);
}

BOOST_AUTO_TEST_CASE(faults_in_lines_name_the_line) {
  check_says(texts_in("__label__a x\n__label__a __label__b y\n"),
             "data:2: the line has the labels \"a\" and \"b\"");
  check_says(texts_in("{\"text\": \"a\", \"label\": 1}\n{\"text\": \"b\"\n"),
             "data:2: the line is not valid JSON");
  check_says(texts_in(R"({"text": "a", "label": [1, 2]})"), "data:1: the line has the labels");
  check_says(texts_in("(1 a)\n(1 (2 a)\n"), "data:2: a bracket is never closed");
  check_says(texts_in("(1 a) (2 b)\n"), "data:1: there is text outside");
}

BOOST_AUTO_TEST_CASE(trees_give_two_or_five_classes_of_sentences_or_phrases) {
  const std::string trees = "(4 (2 a) (3 (4 fine) (2 film)))\n(2 (1 no) (2 plot))\n";
  BOOST_TEST(texts_in(trees) == "4:a fine film|2:no plot|");
  BOOST_TEST(texts_in(trees, {.tree_classes = 2}) == "1:a fine film|");
  BOOST_TEST(texts_in(trees, {.all_phrases = true}) ==
             "4:a fine film|2:a|3:fine film|4:fine|2:film|2:no plot|1:no|2:plot|");
  const auto data = read_labelled(DataFile(trees), {.tree_classes = 2, .all_phrases = true});
  BOOST_TEST(listed(data.examples) == "1:a fine film|1:fine film|1:fine|0:no|");
  BOOST_TEST(data.summary.skipped.at(0).count == 4U);
}

BOOST_AUTO_TEST_CASE(a_folder_for_each_class) {
  const TemporaryFolder folder;
  folder.write("train/pos/2.txt", "two\r\nlines\r\n");
  folder.write("train/pos/1.txt", "café");
  folder.write("train/pos/.DS_Store", "\1\2");
  folder.write("train/neg/1.txt.gz", gzipped("dull"));
  folder.write("train/unsup/1.txt", "unlabelled");
  folder.write("train/urls.txt", "not a text");
  const auto data = read_labelled(folder / "train");
  BOOST_TEST(listed(data.examples) == "neg:dull|pos:café|pos:two\nlines|");
  BOOST_TEST(data.summary.skipped.size() == 3U);
  folder.write("README", "about the data");
  BOOST_TEST(listed(read_labelled(folder.path()).examples) == listed(data.examples));
  folder.write("validation/pos/1.txt", "fine");
  check_says(error_of([&] { read_labelled(folder.path()); }), "perhaps " + folder / "train");
}

BOOST_AUTO_TEST_CASE(the_folders_may_be_in_an_archive) {
  const std::map<std::string, std::string> files{{"README", "about"},
                                                 {"set/pos/1.txt", "fine"},
                                                 {"set/pos/._1.txt", "\1"},
                                                 {"./set/neg/1.txt", "dull\n"}};
  BOOST_TEST(texts_in(archived(files)) == "neg:dull|pos:fine|");
  BOOST_TEST(texts_in(archived(files, "ustar", "gzip")) == "neg:dull|pos:fine|");
  check_says(texts_in(archived({{"a.csv", "a"}, {"b.csv", "b"}})), "holds no folder for each class");

  const TemporaryFolder folder;
  folder.write("neg/1.txt", "dull");
  std::filesystem::create_hard_link(folder.write("pos/1.txt", "fine"), folder / "pos/2.txt");
  BOOST_TEST(texts_in(run(fmt::format("tar -cf - -C '{}' neg pos", folder.path().string())).out) ==
             "neg:dull|pos:fine|pos:fine|");
}

BOOST_AUTO_TEST_CASE(the_texts_in_a_folder_take_an_encoding) {
  const TemporaryFolder folder;
  folder.write("pos/1.txt", encoded("음악도 좋았어요", "CP949"));
  check_says(error_of([&] { read_labelled(folder.path()); }), "1.txt:1: the line is not valid UTF-8");
  BOOST_TEST(listed(read_labelled(folder.path(), {.encoding = "CP949"}).examples) == "pos:음악도 좋았어요|");
}

BOOST_AUTO_TEST_SUITE_END()

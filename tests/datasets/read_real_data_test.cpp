#include <nlohmann/json.hpp>

#include "files.hpp"

BOOST_AUTO_TEST_SUITE(reading_real_data)
using namespace heed;
using namespace heed::datasets;
using namespace heed::test;

// The counts are those that the data sets' publishers give, or that wc and awk find.

BOOST_AUTO_TEST_CASE(tagged_sets, *needs_real_data()) {
  struct Set {
    const char* path;
    std::size_t sentences;
    std::size_t tokens;
  };
  for (const Set& set : std::vector<Set>{{"ud-ewt/en_ewt-ud-train.conllu", 12544, 204577},
                                         {"ud-ewt/en_ewt-ud-dev.conllu", 2001, 25147},
                                         {"ud-ewt/en_ewt-ud-test.conllu", 2077, 25094},
                                         {"ud-gsdsimp/zh_gsdsimp-ud-dev.conllu", 500, 12663},
                                         {"ud-gsdsimp/zh_gsdsimp-ud-test.conllu", 500, 12012},
                                         {"ud-gsd-1.4/zh-ud-train.conllu", 3997, 98608},
                                         {"ud-gsd-1.4/zh-ud-dev.conllu", 500, 12663},
                                         {"ud-gsd-1.4/zh-ud-test.conllu", 500, 12012},
                                         {"wnut17/wnut17train.conll", 3394, 62730},
                                         {"wnut17/emerging.dev.conll", 1009, 15733},
                                         {"wnut17/emerging.test.annotated", 1287, 23394}}) {
    const std::string path = test::data_path(set.path);
    const ReadSummary summary = read_tagged(path).summary;
    BOOST_TEST_INFO(to_string(summary));
    BOOST_TEST(
        (summary.examples == set.sentences && summary.tokens == set.tokens && summary.skipped.empty()));
  }
}

BOOST_AUTO_TEST_CASE(labelled_sets, *needs_real_data()) {
  struct Set {
    const char* path;
    std::size_t examples;
    std::size_t ones;  // labelled "1"
    ReadOptions options{};
  };
  for (const Set& set : std::vector<Set>{{"sst/stsa.binary.train", 6920, 3610},
                                         {"sst/stsa.binary.dev", 872, 444},
                                         {"sst/stsa.binary.test", 1821, 909},
                                         {"sst/trees/train.txt", 6920, 3610, {.tree_classes = 2}},
                                         {"sst/trees/test.txt", 2210, 633},
                                         {"sst/trees/dev.txt", 41447, 4613, {.all_phrases = true}},
                                         {"waimai/waimai_10k.csv", 11987, 4000}}) {
    const std::string path = test::data_path(set.path);
    const ReadSummary summary = read_labelled(path, set.options).summary;
    BOOST_TEST_INFO(to_string(summary));
    BOOST_TEST((summary.examples == set.examples && summary.labels.at("1") == set.ones));
  }
}

BOOST_AUTO_TEST_CASE(polarity_as_it_comes_and_unpacked, *needs_real_data()) {
  const std::string archive = test::data_path("polarity2/review_polarity.tar.gz");
  const auto data = read_labelled(archive);
  BOOST_TEST((data.summary.labels == std::map<std::string, std::size_t>{{"neg", 1000}, {"pos", 1000}}));
  const TemporaryFolder folder;
  run(fmt::format("tar -xzf '{}' -C '{}'", archive, folder.path().string()));
  BOOST_TEST((read_labelled(folder.path()).examples == data.examples));
}

BOOST_AUTO_TEST_CASE(the_tags_of_universal_ner_are_not_in_its_last_column, *needs_real_data()) {
  for (const char* part : {"train", "dev", "test"}) {
    const auto summary =
        read_tagged(test::data_path(fmt::format("uner-danish/da_ddt-ud-{}.iob2", part))).summary;
    BOOST_TEST((summary.labels.size() == 7 && summary.labels.contains("I-ORG")), to_string(summary));
  }
}

BOOST_AUTO_TEST_CASE(sets_for_other_jobs_are_refused, *needs_real_data()) {
  const auto refusal = [](const char* path, const ReadOptions& options) {
    return error_of([&] { read_labelled(test::data_path(path), options); });
  };
  check_says(refusal("goemotions/dev.tsv", {}), "several labels");
  check_says(refusal("stsb/stsb-en-dev.csv", {}), "--pair-column");
  check_says(refusal("stsb/stsb-en-train.csv", {.text_column = "1", .label_column = "3"}), "real numbers");
  BOOST_TEST(read_labelled(test::data_path("banking77/test.csv")).summary.labels.size() == 77U);
}

BOOST_AUTO_TEST_CASE(gzipped_sentences_have_no_labels, *needs_real_data()) {
  for (const char* name : {"multi30k/train.en.gz", "multi30k/train.de.gz"}) {
    const std::string path = test::data_path(name);
    datasets::detail::LineStream reader(path);
    std::size_t lines = 0;
    for (std::string line; reader.next(line);) ++lines;
    BOOST_TEST(lines == 29000U);
    check_says(error_of([&] { read_labelled(path); }), "cannot tell where the labels are");
  }
}

BOOST_AUTO_TEST_CASE(chinese_as_excel_saves_it, *needs_real_data()) {
  const std::string path = test::data_path("waimai/waimai_10k.csv");
  BOOST_TEST((texts_in(encoded(read_file(path), "GB18030"), {.encoding = "GB18030"}) ==
              listed(read_labelled(path).examples)));
}

BOOST_AUTO_TEST_CASE(the_universal_dependencies_validator_cases, *needs_real_data()) {
  const std::string folder = test::data_path("format-tests/conllu");
  std::size_t files = 0;
  for (const auto& entry : std::filesystem::recursive_directory_iterator(folder)) {
    if (entry.path().extension() != ".conllu") continue;
    ++files;
    const std::string path = entry.path();
    const std::string message = error_of([&] { read_tagged(path); });
    BOOST_CHECK_NO_THROW(read_tagged(path, {.skip_invalid = true}));
    if (!contains(path, "/valid/")) {
      BOOST_TEST((message == "(no error)" || message.starts_with(path + ':')), message);
      continue;
    }
    const auto words = run(R"(awk -F'\t' '$1 ~ /^[0-9]+$/ {printf "%s/%s ", $2, $4} NF == 0 {printf "|"}')",
                           read_file(path));
    BOOST_TEST(listed(read_tagged(path).examples) == words.out);
  }
  BOOST_TEST(files == 86U);
}

BOOST_AUTO_TEST_CASE(the_csv_spectrum_cases, *needs_real_data()) {
  const std::string folder = test::data_path("format-tests/csv");
  // location_coordinates is left out, because it disagrees with its own JSON.
  for (const char* name : {"comma_in_quotes", "empty", "empty_crlf", "escaped_quotes", "json", "newlines",
                           "newlines_crlf", "quotes_and_newlines", "simple", "simple_crlf", "utf8"}) {
    const auto rows = nlohmann::json::parse(read_file(fmt::format("{}/json/{}.json", folder, name)));
    for (const auto& column : rows.front().items()) {
      datasets::detail::RecordStream reader(fmt::format("{}/csvs/{}.csv", folder, name),
                                            {.text_column = column.key()});
      std::string expected;
      std::string found;
      for (const auto& row : rows) expected += row.at(column.key()).get<std::string>() + '|';
      while (const auto record = reader.next()) found += record->text + '|';
      BOOST_TEST(found == expected);
    }
  }
}

BOOST_AUTO_TEST_SUITE_END()

#include <fmt/format.h>

#include <boost/test/unit_test.hpp>
#include <cmath>
#include <heed/tasks/classifier.hpp>
#include <heed/tasks/tagger.hpp>
#include <set>
#include <support/support.hpp>

BOOST_AUTO_TEST_SUITE(pages)

using namespace heed;
using namespace heed::test;

/// Every stretch of `text` that lies between `open` and the next `close`.
std::vector<std::string> between(const std::string& text, std::string_view open, std::string_view close) {
  std::vector<std::string> parts;
  for (auto start = text.find(open); start != std::string::npos; start = text.find(open, start)) {
    start += open.size();
    parts.push_back(text.substr(start, text.find(close, start) - start));
  }
  return parts;
}

std::string section_of(const std::string& page, std::string_view heading) {
  return between(page, fmt::format("<h2>{}</h2>", heading), "</section>").at(0);
}

/// The numbers written in the heat map of `figure`, which has `side` rows. Blank cells give 0.
std::vector<double> numbers_in(const std::string& figure, Index side) {
  const Index cell = std::stoi(between(figure, "scale(", ")").at(0));
  std::vector<double> numbers(side * side);
  for (const auto& text : between(between(figure, "class=\"values\">", "</g>").at(0), "<text", "</text>")) {
    const auto place = [&](std::string_view axis) {
      return std::stoi(between(text, axis, "\"").at(0)) / cell;
    };
    numbers.at(place("y=\"") * side + place("x=\"")) = std::stod(text.substr(text.find('>') + 1));
  }
  return numbers;
}

void check_inert(const std::string& page) {
  const std::set<std::string> ours = {
      "!DOCTYPE", "html",    "head",       "meta", "title", "style", "body", "h1",    "h2",     "h3",
      "p",        "section", "div",        "b",    "bdi",   "small", "mark", "table", "tr",     "th",
      "td",       "figure",  "figcaption", "svg",  "g",     "rect",  "path", "text",  "circle", "polyline"};
  std::set<std::string> others;
  for (const auto& tag : between(page, "<", ">")) {
    const std::size_t start = tag.starts_with('/') ? 1 : 0;
    const auto name = tag.substr(start, tag.find(' ') - start);
    if (!ours.contains(name)) others.insert(name);
  }
  BOOST_TEST(others == std::set<std::string>(), boost::test_tools::per_element());
  for (const auto* part : {"src=", "href=", "url(", "\x1b", "\xff"}) BOOST_TEST(!contains(page, part), part);
}

struct TinyModel {
  TemporaryFolder folder;
  std::string model = folder / "<i>model.h5";
  std::string page = folder / "page.html";

  static Outcome heed(const std::string& arguments) {
    return run(fmt::format("'{}' {}", build_path("heed"), arguments));
  }
  std::string page_of(const std::string& arguments) const {
    const auto outcome = heed(fmt::format("{} '{}'", arguments, page));
    BOOST_TEST_REQUIRE(outcome.status == 0, outcome.err);
    return read_file(page);
  }
  /// Returns the report.
  std::string train(std::string_view task, const std::string& file, std::string_view flags = "") const {
    return page_of(
        fmt::format("train {0} --train '{1}' --dev '{1}' --out '{2}' {3} --epochs 2 --width 16 "
                    "--heads 2 --layers 2 --report",
                    task, file, model, flags));
  }
  std::string attention(std::string_view text) const {
    return page_of(fmt::format("attention '{}' '{}' --pretokenized --out", model, text));
  }
};

std::string sentence_of(const std::vector<std::pair<std::string, std::string>>& words) {
  std::string rows;
  int id = 0;
  for (const auto& [word, tag] : words)
    rows += fmt::format("{}\t{}\t_\t{}\t_\t_\t_\t_\t_\t_\n", ++id, word, tag);
  return rows + '\n';
}

BOOST_FIXTURE_TEST_CASE(attention_page_shows_what_the_library_says, TinyModel) {
  train("tagger", source_path("datasets/samples/tagged-dev.conllu"));
  const auto html = attention("I saw a saw");
  const auto expected = tasks::Tagger(model).explain("I saw a saw", tasks::Input::pretokenized);

  const auto tags = between(section_of(html, "Prediction"), "<b>", "</b>");
  BOOST_TEST(tags == tasks::Tagger(model).tag("I saw a saw").tags, boost::test_tools::per_element());

  const auto figures = between(section_of(html, "Attention"), "<figure>", "</figure>");
  BOOST_TEST_REQUIRE(figures.size() == 4U);
  for (std::size_t map = 0; map < 4; ++map) {
    const auto drawn = numbers_in(figures[map], 4);
    const auto weights = expected.attention.at(map / 2).values().subspan(map % 2 * 16, 16);
    for (std::size_t i = 0; i < 16; ++i) BOOST_TEST(std::abs(drawn[i] - 100 * weights[i]) <= 0.501);
  }

  double first = 0;
  double second = 0;
  double both = 0;
  for (Index i = 0; i < 16; ++i) {
    first += std::pow(expected.positions.at({0, i}), 2);
    second += std::pow(expected.positions.at({1, i}), 2);
    both += expected.positions.at({0, i}) * expected.positions.at({1, i});
  }
  const auto cosines = between(section_of(html, "Learned positions"), "<title>", "</title>");
  BOOST_TEST(cosines.at(0) == "1.00");
  BOOST_TEST(std::abs(std::stod(cosines.at(1)) - both / std::sqrt(first * second)) <= 0.0051);
}

BOOST_FIXTURE_TEST_CASE(report_counts_what_the_model_predicts, TinyModel) {
  const auto trained = train("classifier", folder.write("train.txt", "0 a dull film\n1 a fine film\n"));
  BOOST_TEST(between(section_of(trained, "Training"), "<circle", "</circle>").size() ==
             2 * tasks::Classifier(model).history().step.size());

  // One text, labelled 0 three times and 1 once, so the model's one answer settles every figure.
  const auto test = folder.write("test.txt", "0 a film\n0 a film\n0 a film\n1 a film\n");
  const auto html = page_of(fmt::format("eval '{}' '{}' --report", model, test));
  const bool says_0 = tasks::Classifier(model).classify("a film").label == "0";
  const auto labels = between(section_of(html, "Classes"), "<bdi>", "</bdi>");
  const std::size_t place_of_0 = labels.at(0) == "0" ? 0 : 1;
  const std::size_t said = says_0 ? place_of_0 : 1 - place_of_0;
  std::vector<double> confusion(4);
  confusion[place_of_0 * 2 + said] = 3;
  confusion[(1 - place_of_0) * 2 + said] = 1;
  BOOST_TEST(numbers_in(section_of(html, "Confusion matrix"), 2) == confusion,
             boost::test_tools::per_element());

  const auto row = between(section_of(html, "Classes"), "<bdi>", "\n").at(said);
  const auto scores = says_0 ? std::vector<std::string>{"3", "75.0%", "100.0%", "85.7%"}
                             : std::vector<std::string>{"1", "25.0%", "100.0%", "40.0%"};
  BOOST_TEST(between(row, "\"number\">", "<") == scores, boost::test_tools::per_element());
  BOOST_TEST(between(section_of(html, "Scores"), "<b>", "</b>").at(0) == scores[1]);
  BOOST_TEST(between(section_of(html, "Mistakes"), R"(<td dir="auto">)", "film").size() ==
             (says_0 ? 1U : 3U));
}

BOOST_FIXTURE_TEST_CASE(users_text_stays_text, TinyModel) {
  // The same words with opposite tags, so that some are sure to be listed as mistakes.
  const auto data = sentence_of({{"</script>", "<u>"}, {"&amp;", "\"名\""}, {"<img>", "<u>"}}) +
                    sentence_of({{"</script>", "\"名\""}, {"&amp;", "<u>"}, {"<img>", "\"名\""}});
  const auto file = folder.write("<s>.conllu", data);
  check_inert(train("tagger", file));
  const auto report = page_of(fmt::format("eval '{}' '{}' --report", model, file));
  check_inert(report);
  BOOST_TEST(contains(report, "<mark>&lt;/script&gt;</mark>"));
  BOOST_TEST(contains(report, "<mark>&amp;amp;</mark>"));
  BOOST_TEST(contains(report, "&quot;名&quot;"));

  const auto html = attention("</script> <!-- a\x1b[2J \xff 一二三四五六七八九十");
  check_inert(html);
  BOOST_TEST(contains(html, "<bdi>&lt;/script&gt;</bdi>"));
  BOOST_TEST(contains(html, ">一二三四五六七八…</text>"));
}

BOOST_FIXTURE_TEST_CASE(large_input_gives_pages_of_modest_size, TinyModel) {
  std::vector<std::pair<std::string, std::string>> words(70);
  for (std::size_t i = 0; i < words.size(); ++i) words[i] = {fmt::format("w{}", i), fmt::format("T{}", i)};
  const auto report = train("tagger", folder.write("many.conllu", sentence_of(words)), "--max-length 200");
  BOOST_TEST(report.size() < 200'000U);
  BOOST_TEST(contains(report, "60 most frequent of 70 labels"));

  std::string text;
  for (int i = 0; i < 300; ++i) text += "w1 ";
  const auto html = attention(text);
  BOOST_TEST(html.size() < 1'500'000U);
  BOOST_TEST(contains(html, "first 128 of 300 tokens"));
}

BOOST_FIXTURE_TEST_CASE(attention_reads_a_classifier_and_refuses_bad_requests, TinyModel) {
  train("classifier", source_path("datasets/samples/chinese-reviews-dev.txt"), "--positions none");
  const auto html = page_of(fmt::format("attention '{}' 很好吃 --out", model));
  BOOST_TEST(between(section_of(html, "Prediction"), "<div><bdi>", "</bdi>").at(0) ==
             tasks::Classifier(model).classify("很好吃").label);
  BOOST_TEST(!contains(html, "Learned positions"));

  const auto before = read_file(model);
  BOOST_TEST(heed(fmt::format("attention '{0}' 好 --out '{0}'", model)).status == 2);
  BOOST_TEST((read_file(model) == before));
  BOOST_TEST(heed(fmt::format("attention '{}' ' ' --out '{}'", model, page)).status == 1);
  const auto unwritable = heed(fmt::format("attention '{}' 好 --out '{}'", model, folder / "no/page.html"));
  BOOST_TEST(unwritable.status == 1);
  BOOST_TEST(contains(unwritable.err, "no/page.html: cannot write"));
}

BOOST_FIXTURE_TEST_CASE(a_failed_write_leaves_the_old_page_and_a_pipe_gets_the_new_one, TinyModel) {
  train("classifier", folder.write("train.txt", "0 a dull film\n1 a fine film\n"));
  const std::string old_page = attention("a film");
  const Outcome failed =
      run(fmt::format("ulimit -f 1; '{}' attention '{}' dull --out '{}'", build_path("heed"), model, page));
  BOOST_TEST(failed.status == 1);
  BOOST_TEST(contains(failed.err, "page.html: cannot write the page: File too large"), failed.err);
  BOOST_TEST((read_file(page) == old_page));
  BOOST_TEST(!contains(run(fmt::format("ls '{}'", folder.path().string())).out, "tmp"));

  const Outcome piped =
      heed(fmt::format("attention '{}' 'a film' --pretokenized --out /dev/stdout | cat", model));
  BOOST_TEST((piped.out == old_page));
  BOOST_TEST(heed(fmt::format("attention '{}' film --out /dev/full", model)).status == 1);
}

BOOST_AUTO_TEST_SUITE_END()

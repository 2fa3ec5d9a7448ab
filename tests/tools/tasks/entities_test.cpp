#include <heed/core/random.hpp>
#include <heed/tasks/detail/heads/tag_head.hpp>
#include <heed/tasks/detail/tagger/model.hpp>
#include <regex>

#include "support/shell.hpp"

BOOST_AUTO_TEST_SUITE(entities)
using namespace heed;
using namespace heed::test;

const Shell& trained() {
  static const Shell shell;
  static const std::string once =
      shell.output(fmt::format("cp '{}'/entities-*.txt .\nheed train tagger --train entities-train.txt --dev "
                               "entities-dev.txt --out m.h5 --config tiny.toml --epochs 20",
                               source_path("datasets/samples")));
  return shell;
}

BOOST_AUTO_TEST_CASE(offsets_count_characters_in_the_text_as_given) {
  const nlohmann::json answer =
      trained().json("echo '  She flew from Århus to São   Paulo.' | heed predict m.h5 --top 2");
  BOOST_TEST_REQUIRE(answer.at("entities").size() == 2);
  nlohmann::json last = answer["entities"][1];
  BOOST_TEST((last["probability"] > 0.5 && last["probability"] <= 1));
  last.erase("probability");
  BOOST_TEST(last ==
             nlohmann::json::parse(R"({"start": 25, "end": 36, "text": "São   Paulo", "type": "PLACE"})"));
  BOOST_TEST(answer.at("top").at(3).size() == 2);
  BOOST_TEST(answer["top"][3][0]["tag"] == "B-PLACE");
  BOOST_TEST(std::abs(answer["top"][3][0]["probability"].get<double>() -
                      answer["probabilities"][3].get<double>()) < 1e-5);
}

BOOST_AUTO_TEST_CASE(invisible_characters_move_the_offsets_and_a_blank_line_ends_an_entity) {
  const auto entities = [](const std::string& text) {
    trained().folder.write("a.jsonl", nlohmann::json{{"text", text}}.dump());
    return trained().json("heed predict m.h5 a.jsonl").at("entities");
  };
  const nlohmann::json typed = entities("Ｓｈｅ fl\u00ADew to São Pau\u200Blo.").at(0);
  BOOST_TEST((typed.at("text") == "São Pau\u200Blo" && typed.at("start") == 13 && typed.at("end") == 23));
  BOOST_TEST(entities("She flew to São\nPaulo.").at(0).at("text") == "São\nPaulo");
  BOOST_TEST(entities("She flew to São\r\n\r\nPaulo.").at(0).at("text") == "São");
}

BOOST_AUTO_TEST_CASE(given_words_find_their_places_past_a_multiword_token_and_keep_their_upos) {
  std::string sentence = "# text = She flew frm Oslo to Lima from Oslo\n";
  for (int number = 0; const std::string& word : split("She flew from Oslo to Lima from Oslo", ' '))
    sentence += fmt::format("{}\t{}\t_\tX\t_\t_\t_\t_\t_\t_\n", ++number, word);
  trained().folder.write("a.conllu", sentence + '\n');
  const nlohmann::json first = trained().json("heed predict m.h5 a.conllu").at("entities").at(0);
  BOOST_TEST((first.at("text") == "Oslo" && first.at("start") == 13));
  trained().refuses("heed predict m.h5 a.conllu", "would replace CoNLL-U's UPOS");
}

BOOST_AUTO_TEST_CASE(the_report_has_missed_and_spurious_spans_and_scores_by_type) {
  trained().folder.write("odd.txt", "We\tB-PLANET\nsaw\tO\nMars\tO\nfrom\tO\nOslo\tB-PLACE\n.\tO\n");
  const nlohmann::json scores = trained().json("heed eval m.h5 odd.txt --report odd.html");
  BOOST_TEST(scores.at("span_types").at("PLACE").at("f1") == 1);
  BOOST_TEST(scores.at("span_types").at("PLANET").at("f1") == 0);
  const std::string page = read_file(trained().folder / "odd.html");
  BOOST_TEST((contains(page, "Missed") && contains(page, "Spurious")));
}

BOOST_AUTO_TEST_CASE(random_scores_give_well_formed_tags_in_every_scheme) {
  struct Scheme {
    std::string roles;
    tasks::detail::SpanScheme scheme;
    std::string span;  // as a pattern, of the type x
  };
  for (const auto& [roles, scheme, span] : {Scheme{"BI", {}, "Bx(Ix)*"},
                                            {"BIES", {}, "Sx|Bx(Ix)*Ex"},
                                            {"BILU", {}, "Ux|Bx(Ix)*Lx"},
                                            {"IE", {.iob1 = true}, "(Ix)*Ex"},
                                            {"BI", {.iob1 = true}, "Ix(Ix|Bx)*"},
                                            {"IE", {.iob1 = true, .ioe1 = true}, "(Ix|Ex)*Ix"}}) {
    std::vector<std::string> labels{"O"};
    for (const char role : roles)
      labels.insert(labels.end(), {role + std::string("-x"), role + std::string("-y")});
    Parameters parameters;
    tasks::detail::TagHead head(parameters, "head", 1, labels);
    head.transitions = tasks::detail::well_formed_transitions(labels, scheme);
    const std::regex sentence("(O|" + span + '|' + std::regex_replace(span, std::regex("x"), "y") + ")*");
    for (int seed = 0; seed < 30; ++seed) {
      const Tensor logits = Random(seed).normal({6, std::ssize(labels)});
      std::string tags;
      for (const std::string& tag : head.names(head.best_tags(logits.values()))) tags += tag;
      std::erase(tags, '-');
      BOOST_TEST(std::regex_match(tags, sentence), roles << ": " << tags);
    }
  }
}

BOOST_AUTO_TEST_SUITE_END()

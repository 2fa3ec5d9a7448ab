#include <heed/core/random.hpp>
#include <heed/tasks/detail/parser/arc_head.hpp>
#include <heed/tasks/detail/parser/edits.hpp>
#include <heed/tasks/parser.hpp>
#include <set>

#include "support/launcher.hpp"
#include "support/needs.hpp"
#include "support/shell.hpp"
#include "support/tiny_bert.hpp"
#include "support/toy_data.hpp"

BOOST_AUTO_TEST_SUITE(parser)
using namespace heed;
using namespace heed::test;
using Sentences = std::vector<datasets::ParsedSentence>;

std::string sample(const std::string& part) {
  return source_path("datasets/samples/trees-" + part + ".conllu");
}

Sentences treebank(const std::string& part) {
  return datasets::read_treebank(sample(part)).examples;
}

/// Trained once, into a folder of its own.
const Shell& trained() {
  static const Shell shell;
  static const std::string once =
      shell.output(fmt::format("cp '{}' train.conllu; cp '{}' dev.conllu\n"
                               "heed train parser --train train.conllu --dev dev.conllu --out m.h5 --config "
                               "tiny.toml --width 32 --epochs 25",
                               sample("train"), sample("dev")));
  return shell;
}

/// A root is its own head.
bool is_tree(const std::vector<Id>& heads) {
  std::set<Id> roots;
  for (Id word = 0; word < std::ssize(heads); ++word) {
    Id top = word;
    for (std::size_t i = 0; i < heads.size(); ++i) top = heads.at(top);
    if (heads[top] != top) return false;
    roots.insert(top);
  }
  return roots.size() == 1;
}

bool is_tree(const datasets::ParsedSentence& sentence) {
  std::vector<Id> heads;
  heads.reserve(sentence.words.size());
  for (const auto& word : sentence.words)
    heads.push_back(word.head == 0 ? static_cast<Id>(heads.size()) : word.head - 1);
  return is_tree(heads);
}

BOOST_AUTO_TEST_CASE(addresses_and_tags_stay_whole_and_a_text_has_a_limit) {
  const tasks::Parser model(trained().folder / "m.h5");
  std::vector<std::string> forms;
  for (const auto& sentence : model.parse("See #big_dogs, a.b@c-d.org or https://e.org/f?g=1.")) {
    for (const auto& word : sentence.words) forms.push_back(word.form);
  }
  BOOST_TEST(forms == split("See #big_dogs , a.b@c-d.org or https://e.org/f?g=1 .", ' '),
             boost::test_tools::per_element());
  for (const auto& sentence : model.parse("The dog barks . The cat sleeps. the bird sings."))
    BOOST_TEST(std::ranges::count(sentence.words, "sleeps.", &datasets::ParsedWord::form) == 0);
  const Sentences typed = model.parse("the d\u200Bog \u200E ＃ｂｉｇ");
  BOOST_TEST((typed.at(0).words.at(1).form == "d\u200Bog" && typed.back().words.back().form == "＃ｂｉｇ"));
  BOOST_TEST(contains(error_of([&] { model.parse(std::string(17U << 20U, 'a')); }), "limit of 16 MiB"));
}

BOOST_AUTO_TEST_CASE(the_best_tree_is_the_best_of_all_with_one_root) {
  for (int seed = 0; seed < 40; ++seed) {
    const Id words = 1 + (seed % 5);
    const Tensor scores = Random(seed).normal({words, words});
    std::vector<Id> best;
    float most = -1e9F;
    for (int number = 0; number < std::pow(words, words); ++number) {
      std::vector<Id> heads;
      float total = 0;
      for (int rest = number; std::ssize(heads) < words; rest /= words) {
        total += scores.at({std::ssize(heads), rest % words});
        heads.push_back(rest % words);
      }
      if (total > most && is_tree(heads)) std::tie(most, best) = std::tie(total, heads);
    }
    BOOST_TEST(tasks::detail::best_tree(scores.data(), words, words) == best);
  }
}

BOOST_AUTO_TEST_CASE(an_edit_gives_back_its_lemma_and_serves_other_words) {
  using tasks::detail::apply_edit;
  using tasks::detail::edit_between;
  const std::vector<std::string> words{"Went", "go",  "I",    "İstanbul", "gemacht", "machen",
                                       "ÉTÉ",  "été", "猫们", "ß",        "_"};
  for (const std::string& form : words) {
    for (const std::string& lemma : words)
      BOOST_TEST(apply_edit(edit_between(form, lemma), form).value_or("") == lemma);
  }
  BOOST_TEST(apply_edit(edit_between("gemacht", "machen"), "Gesagt").value_or("") == "sagen");
  BOOST_TEST(!apply_edit(edit_between("cities", "city"), "dogs"));
}

BOOST_AUTO_TEST_CASE(a_treebank_is_written_as_it_was_read_and_a_broken_one_is_refused) {
  std::string written;
  for (const auto& sentence : treebank("train")) written += datasets::to_conllu(sentence, "unused");
  BOOST_TEST(written == read_file(sample("train")));

  const TemporaryFolder folder;
  const auto with_heads = [&](const char* first, const char* second) {
    const auto path = folder.write(
        "a.conllu",
        fmt::format("1\ta\t_\tX\t_\t_\t{}\tdep\t_\t_\n2\tb\t_\tX\t_\t_\t{}\tdep\t_\t_\n", first, second));
    return error_of([&] { datasets::read_treebank(path); });
  };
  BOOST_TEST(with_heads("0", "1") == "(no error)");
  for (const std::string& error : {with_heads("2", "1"), with_heads("0", "3"), with_heads("0", "x")})
    BOOST_TEST(contains(error, "a.conllu:"), error);
}

BOOST_AUTO_TEST_CASE(raw_text_becomes_whole_conllu) {
  BOOST_TEST(
      trained().output(
          "echo \"We don't like the\nsongs. The letter arrived about the children!\" | heed predict m.h5") ==
      "# newpar\n# sent_id = 1\n# text = We don't like the songs.\n"
      "1\tWe\twe\tPRON\tPRP\t_\t4\tnsubj\t_\t_\n"
      "2-3\tdon't\t_\t_\t_\t_\t_\t_\t_\t_\n"
      "2\tdo\tdo\tAUX\tVBP\t_\t4\taux\t_\t_\n"
      "3\tn't\tnot\tPART\tRB\t_\t4\tadvmod\t_\t_\n"
      "4\tlike\tlike\tVERB\tVB\t_\t0\troot\t_\t_\n"
      "5\tthe\tthe\tDET\tDT\t_\t6\tdet\t_\t_\n"
      "6\tsongs\tsong\tNOUN\tNNS\tNumber=Plur\t4\tobj\t_\tSpaceAfter=No\n"
      "7\t.\t.\tPUNCT\t.\t_\t4\tpunct\t_\t_\n\n"
      "# sent_id = 2\n# text = The letter arrived about the children!\n"
      "1\tThe\tthe\tDET\tDT\t_\t2\tdet\t_\t_\n"
      "2\tletter\tletter\tNOUN\tNN\tNumber=Sing\t3\tnsubj\t_\t_\n"
      "3\tarrived\tarrive\tVERB\tVBD\tTense=Past\t0\troot\t_\t_\n"
      "4\tabout\tabout\tADP\tIN\t_\t6\tcase\t_\t_\n"
      "5\tthe\tthe\tDET\tDT\t_\t6\tdet\t_\t_\n"
      "6\tchildren\tchild\tNOUN\tNNS\tNumber=Plur\t2\tnmod\t_\tSpaceAfter=No\n"  // it crosses the root's arc
      "7\t!\t!\tPUNCT\t.\t_\t3\tpunct\t_\t_\n\n");
}

BOOST_AUTO_TEST_CASE(a_curly_apostrophe_is_read_as_a_straight_one_and_kept) {
  const auto words = tasks::Parser(trained().folder / "m.h5").parse("We don’t like the songs.").at(0).words;
  BOOST_TEST((words.at(1).form == "do" && words.at(2).form == "n’t" && words.at(2).lemma == "not"));
}

BOOST_AUTO_TEST_CASE(full_width_punctuation_is_read_as_ascii_and_kept) {
  const Sentences parsed =
      tasks::Parser(trained().folder / "m.h5").parse("The dog found the book。 The cat likes the song！");
  BOOST_TEST_REQUIRE(parsed.size() == 2);
  for (const auto& [sentence, mark] : {std::pair(parsed[0], "。"), std::pair(parsed[1], "！")}) {
    const auto& word = sentence.words.back();
    BOOST_TEST((word.form == mark && word.lemma == mark && word.upos == "PUNCT" && word.head == 3));
  }
}

BOOST_AUTO_TEST_CASE(piped_conllu_is_not_taken_for_prose) {
  trained().refuses("heed predict m.h5 <dev.conllu", "--format conllu", 2);
}

BOOST_AUTO_TEST_CASE(scores_count_what_differs_from_the_treebank) {
  const tasks::Parser model(trained().folder / "m.h5");
  BOOST_TEST(model.evaluate_raw(treebank("dev"))["las"] > 0.9);
  Sentences gold = model.parse("The dog found the book. The cat likes the song.");
  BOOST_TEST_REQUIRE(gold.size() == 2);
  gold[0].words[0].upos = "X";
  gold[0].words[1].relation += ":pass";  // subtypes do not count
  gold[0].words[4].relation = "iobj";
  gold[1].words[0].head = 3;
  const tasks::Report scores = model.evaluate(gold);
  BOOST_TEST(scores["upos"] == 11.0 / 12, boost::test_tools::tolerance(1e-9));
  BOOST_TEST(scores["uas"] == 11.0 / 12, boost::test_tools::tolerance(1e-9));
  BOOST_TEST(scores["las"] == 10.0 / 12, boost::test_tools::tolerance(1e-9));
  BOOST_TEST(trained().json("heed eval m.h5 dev.conllu --raw").at("sentences") > 0.9);
}

BOOST_AUTO_TEST_CASE(any_text_gives_trees_that_hold_all_of_it) {
  const tasks::Parser model(trained().folder / "m.h5");
  const std::vector<std::string> bits{" ",  "\n", "\n\n", "\t", ".",   "don't",  "the",
                                      "猫", "🙂", "#",    "_",  "1-2", "The dog"};
  const auto without_spaces = [](std::string text) {
    std::erase_if(text, [](char letter) { return letter == ' ' || letter == '\n' || letter == '\t'; });
    return text;
  };
  Random random(1);
  for (int round = 0; round < 40; ++round) {
    std::string text;
    for (int i = 0; i < round; ++i) text += pick(random, bits);
    std::string kept;
    for (const auto& sentence : model.parse(text)) {
      BOOST_TEST(is_tree(sentence));
      kept += sentence.text();
    }
    BOOST_TEST(without_spaces(kept) == without_spaces(text));
  }
  const Sentences long_one = model.parse(repeated("the dog ", 600), tasks::Input::pretokenized);
  BOOST_TEST((long_one.size() == 1 && long_one[0].words.size() == 1200 && is_tree(long_one[0])));
}

BOOST_AUTO_TEST_CASE(given_words_keep_their_comments_and_the_pages_show_the_tree) {
  const std::string output = trained().output("heed predict m.h5 dev.conllu | cut -f 1,2,10");
  BOOST_TEST(output == trained().output("cut -f 1,2,10 dev.conllu"));
  const std::string page =
      trained().output("heed attention m.h5 'The dog found the <b>.' --out a.html >/dev/null; cat a.html");
  BOOST_TEST((contains(page, "nsubj") && contains(page, "&lt;") && !contains(page, "<b>.")));
}

BOOST_AUTO_TEST_CASE(a_column_that_the_treebank_lacks_is_left_out_on_either_backbone) {
  const TemporaryFolder folder;
  const auto chinese =
      datasets::read_treebank(source_path("datasets/samples/chinese-tagged-train.conllu")).examples;
  const tasks::Parser only_tags = tasks::Parser::train(chinese, chinese, tiny_model(15));
  const tasks::Report scores = only_tags.evaluate_raw(chinese);
  BOOST_TEST((scores["words"] > 0.8 && contains(scores.json(), R"("interval_of":"upos")") &&
              !contains(scores.json(), "las") && !contains(scores.json(), "lemmas")));
  const datasets::ParsedWord word = only_tags.parse(chinese[0].text()).at(0).words.at(0);
  BOOST_TEST((word.head == -1 && word.lemma == "_" && word.relation == "_"));

  const TinyBert bert{.words = {"the", "with", "about", "arrived"}, .max_length = 64};
  const tasks::Parser tuned = tasks::Parser::train(treebank("train"), treebank("dev"),
                                                   {.from = bert.write(folder / "bert"),
                                                    .verbose = false,
                                                    .epochs = 12,
                                                    .learning_rate = 3e-3F,
                                                    .dropout = 0});
  BOOST_TEST(tuned.evaluate(treebank("dev"))["las"] > 0.6);
}

BOOST_AUTO_TEST_CASE(two_ranks_train_the_same_parser, *needs_mpi()) {
  const std::string train =
      "heed train parser --train train.conllu --dev dev.conllu --config tiny.toml --epochs 2 --overwrite "
      "--out ";
  trained().output(train + "one.h5");
  trained().output(launcher(2) + train + "two.h5");
  const auto loss = [](const char* file) {
    return read_archive(trained().folder / file).reals("history/loss").back();
  };
  BOOST_TEST(loss("two.h5") == loss("one.h5"), boost::test_tools::tolerance(0.05));
}

BOOST_AUTO_TEST_CASE(an_epoch_on_a_real_treebank_beats_attaching_to_the_next_word, *needs_real_data()) {
  auto train = datasets::read_treebank(data_path("ud-uyghur-udt/ug_udt-ud-train.conllu")).examples;
  const Sentences dev(train.end() - 100, train.end());
  train.resize(400);
  double to_next = 0;
  for (const auto& sentence : dev) {
    for (int number = 1; const auto& word : sentence.words) to_next += word.head == ++number ? 1 : 0;
  }
  const auto scores =
      tasks::Parser::train(train, dev, {.verbose = false, .epochs = 1, .width = 32}).evaluate(dev);
  BOOST_TEST(scores["uas"] > to_next / scores["count"]);
}

BOOST_AUTO_TEST_SUITE_END()

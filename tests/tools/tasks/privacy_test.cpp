#include <heed/core/archive.hpp>
#include <heed/datasets/detail/tokenizers/private_text.hpp>
#include <heed/tasks/model_files.hpp>

#include "support/shell.hpp"

BOOST_AUTO_TEST_SUITE(privacy)
using namespace heed;
using namespace heed::test;

BOOST_AUTO_TEST_CASE(addresses_and_long_numbers_keep_only_their_shape) {
  using datasets::detail::masked;
  for (const auto& [text, wanted] :
       {std::pair{"to Jo.Ek+1@mail.example.", "to xx.xx+0@xxxx.xxxxxxx."},
        {"see https://a.example/7?q=b now", "see https://x.xxxxxxx/0?x=x now"},
        {"card 4111 2222 3333 4444, pin 12", "card 0000 0000 0000 0000, pin 12"},
        {"5500,0000,1234 or 555_867_5309", "0000,0000,0000 or 000_000_0000"},
        {"at bit.example/Xq7, or Www.a.example", "at xxx.xxxxxxx/xx0, or Www.x.xxxxxxx"},
        {"call (555) 010-4477", "call (000) 000-0000"},
        {"电话13800138000。", "电话00000000000。"}}) {
    BOOST_TEST(masked(text).value_or("") == wanted);
  }
  for (const char* plain :
       {"in 1999, 2003 and 2010", "awww.nice @you at 10:30", "$250,00", "U.S./U.K. and/or"})
    BOOST_TEST(!masked(plain), plain);
  using Words = std::vector<std::string>;
  BOOST_TEST(masked(Words{"555", "-", "0104", "or", "12"}) == (Words{"000", "-", "0000", "or", "12"}));
}

/// Files for every task, in which an address and a number are in five texts, and a name in two, twice each.
struct Tickets : Shell {
  void write(const std::string& address, const std::string& number) const {
    std::string labelled, pairs, trees;
    for (int i = 0; i < 40; ++i) {
      const std::string secret = i < 5   ? fmt::format("{} {}", address, number)
                                 : i < 9 ? "zorvanek zorvanek"
                                         : "nobody here";
      const std::string text = fmt::format("ordinary {} {}", secret, i < 9 && i >= 5 ? i / 7 : i);
      labelled += fmt::format("__label__{} {}\n", i < 20 ? "a" : "b", text);
      pairs += fmt::format("{0}\t{0}\n", text);
      for (int k = 0; const std::string& word : split(text, ' ')) {
        ++k;
        trees +=
            fmt::format("{}\t{}\t{}\t{}\t_\t_\t{}\t{}\t_\t_\n", k, word, word == "zorvanek" ? "qq" : word,
                        k == 1 ? "ADJ" : "X", k - 1, k == 1 ? "root" : "dep");
      }
      trees += '\n';
    }
    folder.write("classifier.txt", labelled);
    folder.write("masked-lm.txt", labelled);
    folder.write("translator.tsv", pairs);
    folder.write("tagger.conllu", trees);
    folder.write("parser.conllu", trees);
  }
  std::string train(const std::string& task, const std::string& flags = "") const {
    output(fmt::format("heed train {0} --train {0}.* --dev {0}.* --out m.h5 --overwrite --epochs 1 {1}", task,
                       flags));
    return output("heed inspect m.h5 --json --vocabulary") + read_file(folder / "m.h5");
  }
};

BOOST_FIXTURE_TEST_CASE(no_model_holds_an_address_a_long_number_or_a_rare_word, Tickets) {
  write("k.vale@mail.example", "4111222233334444");
  std::vector<std::pair<std::string, std::string>> runs{
      {"classifier", ""},
      {"tagger", ""},
      {"parser", ""},
      {"masked-lm", ""},
      {"tagger", "--from " + source_path("tests/fixtures/format-1/masked-lm.h5")}};
  if (HEED_WITH_SENTENCEPIECE != 0) runs.emplace_back("translator", "");
  for (const auto& [task, flags] : runs) {
    const std::string held = train(task, flags.empty() ? "--config tiny.toml" : flags);
    for (const char* secret : {"k.vale", "41112222", "zorvanek"})
      BOOST_TEST(!contains(held, secret), task << ": " << secret);
    BOOST_TEST(contains(held, "ordinary"), task);
  }
  BOOST_TEST(contains(train("classifier", "--config tiny.toml --keep-private-data"), "k.vale@mail.example"));
}

BOOST_FIXTURE_TEST_CASE(no_weight_or_hash_depends_on_an_address_or_a_number, Tickets) {
  for (const char* task : {"classifier", "tagger"}) {
    std::vector<std::string> weights;
    for (const auto& [address, number] : {std::pair{"k.vale@mail.example", "4111222233334444"},
                                          {"j.holt@post.invalid", "5500987612345678"}}) {
      write(address, number);
      train(task, "--config tiny.toml");
      const Archive model = read_archive(folder / "m.h5");
      weights.push_back(tasks::detail::fingerprint_of_model(model));
      for (const char* list : {"linear/keys", "training_words/rare_words"}) {
        if (model.contains(list)) weights.back() += nlohmann::json(model.integers(list)).dump();
      }
    }
    BOOST_TEST((weights[0] == weights[1]), task);
  }
}

BOOST_FIXTURE_TEST_CASE(a_text_that_several_pairs_share_counts_once, Shell) {
  std::string pairs = "first,second,score\n";
  for (int i = 0; i < 20; ++i)
    pairs +=
        fmt::format("{},other {},{}\n", i < 4 ? "zorvanek is ill" : fmt::format("plain {}", i), i, i % 3);
  folder.write("pairs.csv", pairs);
  output(
      "heed train regressor --train pairs.csv --text-column first --pair-column second --dev pairs.csv --out "
      "m.h5 --config tiny.toml --epochs 1");
  const std::string held = read_file(folder / "m.h5");
  BOOST_TEST((contains(held, "plain") && !contains(held, "zorvanek")));
}

BOOST_FIXTURE_TEST_CASE(copies_of_an_older_model_lose_its_private_words, Shell) {
  Archive old = read_archive(source_path("tests/fixtures/format-1/tagger.h5"));
  for (const char* list : {"vocabulary/words", "vocabulary/rare_words"}) {
    std::vector<std::string> words = old.texts(list);
    words.back() = "k.vale@mail.example";
    old.set(list, words);
  }
  write_archive(folder / "old.h5", old);
  output("heed quantize old.h5 --out small.h5 && heed export old.h5 --out folder");
  BOOST_TEST(!contains(output("heed inspect small.h5 --vocabulary; cat folder/*"), "k.vale"));
  BOOST_TEST(output("echo I saw a saw | heed predict small.h5") ==
             output("echo I saw a saw | heed predict old.h5"));
}

BOOST_AUTO_TEST_SUITE_END()

#include <fmt/core.h>

#include <boost/test/unit_test.hpp>
#include <heed/core/safetensors.hpp>
#include <heed/datasets/bleu.hpp>
#include <nlohmann/json.hpp>
#include <set>

#include "support/launcher.hpp"
#include "support/needs.hpp"
#include "support/shell.hpp"
#include "support/support.hpp"
#include "support/toy_data.hpp"

BOOST_AUTO_TEST_SUITE(command_tasks)

using namespace heed;
using namespace heed::test;
using Json = nlohmann::json;
using Lines = std::vector<std::string>;

/// A folder with toy text, its tags and its translation.
struct Workshop : Shell {
  Workshop() {
    const std::map<std::string, std::string> german{{"I", "ich"},   {"we", "wir"},  {"a", "ein"},
                                                    {"the", "das"}, {"saw", "sah"}, {"fish", "Fisch"},
                                                    {"can", "kann"}};
    std::string source;
    std::string target;
    std::string tagged;
    for (const auto& sentence : toy_sentences(120, 1)) {
      for (std::size_t i = 0; i < sentence.tokens.size(); ++i) {
        const char end = i + 1 < sentence.tokens.size() ? ' ' : '\n';
        source += sentence.tokens[i] + end;
        target += german.at(sentence.tokens[i]) + end;
        tagged += fmt::format("{}/{}{}", sentence.tokens[i], sentence.tags[i], end);
      }
    }
    folder.write("text.en", source);
    folder.write("text.de", target);
    folder.write("tagged.txt", tagged);
    output("head -12 text.en >dev.en; head -12 text.de >dev.de; paste dev.en dev.de >dev.tsv");
  }
};

BOOST_FIXTURE_TEST_CASE(a_translator_names_the_package_that_it_lacks, Workshop,
                        *needs([] { return HEED_WITH_SENTENCEPIECE == 0; },
                               "a build without SentencePiece")) {
  refuses("heed train translator --train text.en --train-target text.de --out mt.h5", "libsentencepiece-dev");
}

BOOST_FIXTURE_TEST_CASE(a_translator_is_trained_scored_run_and_drawn, Workshop,
                        *needs([] { return HEED_WITH_SENTENCEPIECE != 0; }, "a build with SentencePiece")) {
  const std::string train =
      "heed train translator --config tiny.toml --train text.en --out mt.h5 --train-target ";
  refuses(train + "dev.de", "120");
  refuses(train + "text.de --from " + source_path("tests/fixtures/families/bert/masked-lm"),
          "cannot be trained from a BERT");
  const Json trained = json(train + "text.de --dev dev.tsv --epochs 10 --report train.html");
  BOOST_TEST(trained["examples"] == 120);

  const Lines predicted = split(output("heed predict mt.h5 dev.en"));
  const double bleu = datasets::bleu(split(read_file(folder / "dev.de")), predicted).score;
  BOOST_TEST(bleu > 5);
  BOOST_TEST(trained["dev"]["bleu"] == bleu);
  BOOST_TEST(json("heed eval mt.h5 dev.en dev.de") == trained["dev"]);
  BOOST_TEST(contains(output("heed eval mt.h5 dev.tsv"),
                      fmt::format("{:.2f}  of 12 pairs, tokenised as 13a", bleu)));
  BOOST_TEST(trained["dev"]["bleu_tokenizer"] == "13a");
  const std::string report = read_file(folder / "train.html");
  BOOST_TEST(contains(report, fmt::format("<b>{:.2f}</b><small>BLEU", bleu)));
  BOOST_TEST(contains(report, predicted.back()));

  const std::string first = split(read_file(folder / "dev.en")).front();
  BOOST_TEST(json("head -1 dev.en | heed predict mt.h5") == Json({{"text", predicted.front()}}));
  BOOST_TEST(split(split(output("heed predict mt.h5 dev.tsv --text-column 1")).front(), '\t').back() ==
             predicted.front());
  BOOST_TEST(output("echo | heed predict mt.h5") == "\n");
  const Outcome limited = shell("head -1 dev.en | heed predict mt.h5 --beam 1 --length-limit 1");
  BOOST_TEST(split(limited.out, ' ').size() == 1U);
  BOOST_TEST(contains(limited.err, "cut short by the length limit: 1"));

  const std::string page =
      output(fmt::format("heed attention mt.h5 '{}' --out page.html; cat page.html", first));
  for (const std::string& part : Lines{predicted.front(), "<h2>Alignment", "Head 1", "&lt;/s&gt;"}) {
    BOOST_TEST(contains(page, part), part);
  }
}

BOOST_FIXTURE_TEST_CASE(a_bert_is_pretrained_exported_and_fine_tuned, Workshop) {
  const Json trained = json(
      "mkdir corpus; cp text.en dev.en corpus\n"
      "heed train masked-lm --config tiny.toml --train corpus --test text.en --out bert.h5 --epochs 3 "
      "--report r.html");
  BOOST_TEST(trained["dev"].contains("accuracy"));
  BOOST_TEST(json("heed eval bert.h5 text.en") == trained["test"]);
  BOOST_TEST(contains(read_file(folder / "r.html"), "perplexity"));
  refuses("heed train masked-lm --train text.en --test none.txt --out other.h5", "none.txt");
  refuses("touch empty; heed train masked-lm --train text.en --test empty --out other.h5",
          "empty: there is no text");
  for (const char* outputs : {"--out corpus/other.h5", "--out other.h5 --report ./corpus/r.html"}) {
    refuses(fmt::format("heed train masked-lm --train corpus/ {}", outputs), "be read as text", 2);
  }
  const std::string said = shell(
                               "mkdir corpus/more; heed train masked-lm --config tiny.toml --train corpus "
                               "--dev dev.en --out other.h5 --epochs 1")
                               .err;
  for (const char* part : {"subfolders are not read", "corpus: 132 examples", "12 of the 12 dev texts"}) {
    BOOST_TEST(contains(said, part), said);
  }

  const Json filled = json("echo 'we [MASK] a [MASK]' | heed predict bert.h5 --top 3");
  BOOST_TEST_REQUIRE(filled["masks"].size() == 2U);
  BOOST_TEST(filled["masks"][1].size() == 3U);
  BOOST_TEST(!contains(filled["text"].get<std::string>(), "[MASK]"));
  BOOST_TEST(output("echo 'we [MASK] a [MASK]' | heed predict bert.h5") ==
             filled["text"].get<std::string>() + '\n');
  BOOST_TEST(contains(shell("echo we fish | heed predict bert.h5").err, "no [MASK]"));
  BOOST_TEST(
      contains(output("heed attention bert.h5 'we [MASK]' --out p.html; cat p.html"), "likeliest answer"));

  output("heed export bert.h5 --out bert");
  refuses("heed export bert.h5 --out bert", "--overwrite");
  refuses("mkdir mine; echo kept >mine/vocab.txt; heed export bert.h5 --out mine", "vocab.txt: it exists");
  BOOST_TEST(output("cat mine/*") == "kept\n");
  output("heed train tagger --train tagged.txt --from bert --frozen-layers 0 --epochs 2 --out tagger.h5");
  output("heed export tagger.h5 --out tagger");
  const auto words_of = [&](const std::string& name) {
    const auto weights = read_safetensors(folder / (name + "/model.safetensors"));
    const auto values = weights.tensors.at("bert.embeddings.word_embeddings.weight").values();
    return std::vector(values.begin(), values.end());
  };
  BOOST_TEST(words_of("tagger") == words_of("bert"));

  BOOST_TEST(output("heed predict tagger dev.en") == output("heed predict tagger.h5 dev.en"));
  BOOST_TEST(json("heed eval tagger tagged.txt")["accuracy"] ==
             json("heed eval tagger.h5 tagged.txt")["accuracy"]);
  const std::string below_the_head =
      "bert/encoder/layers/0/attention/qkv/weight";  // that has the temperature folded in
  BOOST_TEST(json("heed inspect tagger")["parameters"].at(below_the_head) ==
             json("heed inspect tagger.h5")["parameters"].at(below_the_head));
  BOOST_TEST(contains(output("heed attention tagger 'we fish' --out p.html; cat p.html"), ">[CLS]<"));
  refuses("heed predict corpus", "config.json");
}

BOOST_FIXTURE_TEST_CASE(a_model_remembers_which_labels_it_learned, Workshop) {
  const std::string sentence =
      "1\tfish\t_\tNOUN\tNN\t_\t0\troot\t_\t_\n2\tswim\t_\tVERB\tVBP\t_\t1\tdep\t_\t_\n\n";
  folder.write("a.conllu", sentence);
  folder.write("a.conll", "fish NN\nswim VBP\n");
  const std::string train =
      "heed train tagger --config tiny.toml --train a.conllu --dev a.conllu --tag-column xpos --epochs 20 ";
  BOOST_TEST(contains(shell(train + "--out x.h5").err, "1 of the 1 dev texts"));
  BOOST_TEST(output("sed s/VBP/_/ a.conllu | heed predict x.h5 --format conllu") == sentence);
  for (const char* eval :
       {"heed eval x.h5 a.conllu", "cat a.conllu | heed eval x.h5 -", "heed eval x.h5 a.conll"}) {
    BOOST_TEST(json(eval)["accuracy"] == 1.0, eval);
  }
  BOOST_TEST(json("heed eval x.h5 a.conllu --tag-column upos")["accuracy"] == 0.0);
  refuses("heed predict x.h5 a.conllu --tag-column upos", "column 5, not 4");
  output("heed train tagger --config tiny.toml --train a.conllu --dev a.conllu --epochs 1 --out u.h5");
  refuses("heed predict u.h5 a.conllu --tag-column xpos", "column 4, not 5");
  output("sed 's/NN\t_/NN\tNumber=Plur/' a.conllu >f.conllu");
  output(
      "heed train tagger --config tiny.toml --train f.conllu --dev f.conllu --tag-column 6 --epochs 20 --out "
      "f.h5");
  BOOST_TEST(json("heed eval f.h5 f.conllu")["count"] == 2);
  BOOST_TEST(output("heed predict f.h5 a.conllu") == read_file(folder / "f.conllu"));
  const std::string in_place = train + "--from y.h5 --out y.h5 --resume";
  output("cp x.h5 y.h5");
  refuses(in_place, "to replace it, ask to --overwrite");
  output(in_place + " --overwrite; ! cmp x.h5 y.h5 && cp y.h5 z.h5");
  BOOST_TEST(contains(output(in_place + " --overwrite 2>&1 && cmp y.h5 z.h5"), "has already finished"));

  folder.write("trees.txt", "(4 (2 a) (3 gem))\n(0 (2 a) (1 bore))\n(2 (2 a) (2 film))\n");
  output("heed train classifier --config tiny.toml --train trees.txt --tree-classes 2 --epochs 1 --out c.h5");
  BOOST_TEST(json("heed eval c.h5 trees.txt")["count"] == 2);
  BOOST_TEST(json("heed eval c.h5 trees.txt --tree-classes 5")["count"] == 3);
}

BOOST_FIXTURE_TEST_CASE(only_rank_0_prints, Workshop, *needs_mpi()) {
  const Outcome trained = shell(
      launcher(2) +
      "heed train tagger --config tiny.toml --train tagged.txt --out t.h5 --epochs 2 --json --report r.html");
  BOOST_REQUIRE_MESSAGE(trained.status == 0, trained.err);
  BOOST_TEST(Json::parse(trained.out)["examples"] == 108);
  BOOST_TEST(trained.err.find("120 sentences") == trained.err.rfind("120 sentences"));
  BOOST_TEST(contains(trained.err, "120 sentences"));
  BOOST_TEST(contains(read_file(folder / "r.html"), "Confusion matrix"));
  BOOST_TEST(output("OMPI_COMM_WORLD_RANK=1 OMPI_COMM_WORLD_SIZE=2 heed predict t.h5 dev.en 2>&1") == "");
}

BOOST_FIXTURE_TEST_CASE(every_flag_is_used_in_earnest, Workshop) {
  const std::string script = source_path("tests/tools/cli/use-flags.sh");
  const Lines uses = split(read_file(script));
  const std::string overview = shell("heed").err;  // "heed: name a command: train, eval (see --help)"
  const std::size_t start = overview.rfind(':') + 1;

  std::set<std::string> offered;
  for (const std::string& name : split(overview.substr(start, overview.find(" (") - start), ',')) {
    const std::string command = name.substr(1);
    const std::string help = output(fmt::format("heed {} --help", command));
    const std::size_t examples = help.rfind("\nExample");
    BOOST_TEST(contains(help.substr(examples), fmt::format("heed {} ", command)));
    for (const std::string& line : split(help.substr(0, examples))) {
      std::string word;
      std::istringstream(line) >> word;
      if (word.starts_with("--"))
        offered.insert(fmt::format("{} {}", command, word.substr(0, word.find(','))));
    }
  }

  BOOST_TEST(offered.size() > 100U);
  for (const std::string& offer : offered) {
    const Lines words = split(offer, ' ');
    const auto uses_it = [&](const std::string& use) {
      return contains(use, fmt::format("heed {} ", words[0])) &&
             contains(use + ' ', fmt::format(" {} ", words[1]));
    };
    BOOST_TEST(std::ranges::any_of(uses, uses_it), "use-flags.sh lacks " << offer);
  }
  output(fmt::format("bash '{}'", script));
}

BOOST_AUTO_TEST_SUITE_END()

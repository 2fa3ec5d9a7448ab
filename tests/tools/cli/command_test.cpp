#include <fmt/format.h>

#include <algorithm>
#include <boost/test/unit_test.hpp>
#include <heed/autograd/checkpoint.hpp>
#include <nlohmann/json.hpp>

#include "support/needs.hpp"
#include "support/support.hpp"
#include "support/toy_data.hpp"

BOOST_AUTO_TEST_SUITE(command)

using namespace heed;
using namespace heed::test;
using Json = nlohmann::json;

/// A folder with data and a model of each task, in which the commands run.
class Desk {
 public:
  Desk() {
    std::string tagged;
    for (const auto& sentence : toy_sentences(200, 1)) {
      for (std::size_t i = 0; i < sentence.tokens.size(); ++i) {
        tagged +=
            fmt::format("{}\t{}\t_\t{}\t_\t_\t0\tdep\t_\t_\n", i + 1, sentence.tokens[i], sentence.tags[i]);
      }
      tagged += '\n';
    }
    std::string reviews = "review,label\n";
    for (const auto& example : toy_reviews(200, 1))
      reviews += fmt::format("{},{}\n", example.text, example.labels[0]);
    folder.write("tagged.conllu", tagged);
    folder.write("reviews.csv", reviews);
    tagger = shell("$HEED train tagger --train tagged.conllu --out tagger.h5 $TINY --epochs 6");
    classifier = shell(
        "$HEED train classifier --train reviews.csv --test reviews.csv --out reviews.h5 $TINY --epochs 5 "
        "--json "
        "--report train.html");
  }

  Outcome shell(const std::string& script, std::string_view input = {}) const {
    const char* tiny =
        "--width 16 --heads 2 --layers 1 --max-length 16 --batch-tokens 100 --learning-rate 0.02 --dropout "
        "0.05";
    return run(fmt::format("cd '{}'; HEED='{}'; TINY='{}'\n{}", folder.path().string(), build_path("heed"),
                           tiny, script),
               input);
  }

  TemporaryFolder folder;
  Outcome tagger{};
  Outcome classifier{};
};

const Desk& desk() {
  static const Desk instance;
  return instance;
}

void expect(const Outcome& outcome, int status, std::string_view message) {
  BOOST_TEST(outcome.status == status, outcome.status << ": " << outcome.err);
  BOOST_TEST(contains(outcome.err, message), "no '" << message << "' in: " << outcome.err);
}

BOOST_AUTO_TEST_CASE(train_says_what_it_read_and_how_it_did) {
  expect(desk().tagger, 0, "holding out 20 of the 200");
  BOOST_TEST(desk().tagger.out.starts_with("dev accuracy "));
  expect(desk().classifier, 0, "test texts also occur in training");
  BOOST_TEST(contains(desk().classifier.err, "reviews.csv"));
  const Json result = Json::parse(desk().classifier.out);
  BOOST_TEST(result["examples"] == 180);
  BOOST_TEST(result["dev"]["count"] == 20);
  BOOST_TEST(result["test"]["accuracy"] == 1.0);
  BOOST_TEST(contains(read_file(desk().folder / "train.html"), "<svg"));
}

BOOST_AUTO_TEST_CASE(eval_counts_every_example_and_warns) {
  desk().folder.write("odd.csv",
                      "review,label\ngreat film,POS\nfine plot,pos\nfine film,neg\nthe great,other\n");
  const Outcome outcome = desk().shell("$HEED eval reviews.h5 odd.csv --json");
  expect(outcome, 0, "unknown to the model, which count as mistakes: 'other'");
  expect(outcome, 0, "predicts one class only, 'pos'");
  const Json scores = Json::parse(outcome.out);
  BOOST_TEST(scores["count"] == 4);
  BOOST_TEST(scores["accuracy"] == 0.5);
  BOOST_TEST(scores["macro_f1"].get<double>() == 2.0 / 9, boost::test_tools::tolerance(1e-9));

  const Outcome table = desk().shell("$HEED eval tagger.h5 tagged.conllu");
  BOOST_TEST(!contains(table.err, "warning"));
  for (const char* row : {"ambiguous words", "majority baseline", "\nNOUN "})
    BOOST_TEST(contains(table.out, row));
}

BOOST_AUTO_TEST_CASE(predict_gives_a_line_for_each_line) {
  const Outcome tags = desk().shell("$HEED predict tagger.h5", "I saw a saw\n\nwe fish");
  BOOST_TEST(tags.out == "I/PRON saw/VERB a/DET saw/NOUN\n\nwe/PRON fish/VERB\n");
  BOOST_TEST(tags.err == "");
  const Json json =
      Json::parse(desk().shell("$HEED predict tagger.h5 - --json --pretokenized", "a \"saw\\\n").out);
  BOOST_TEST(json["tokens"] == Json::array({"a", "\"saw\\"}));
  BOOST_TEST(json["tags"].size() == 2);

  BOOST_TEST(desk().shell("$HEED predict reviews.h5", "the awful film\n").out.starts_with("neg\t0.9"));
  const Json top =
      Json::parse(desk().shell("$HEED predict reviews.h5 --top 9 --json", "the fine film\n").out);
  BOOST_TEST(top["label"] == "pos");
  BOOST_TEST(top["probability"] == top["top"][0]["probability"]);
  BOOST_TEST(top["top"][1]["label"] == "neg");
  BOOST_TEST(desk().shell("seq 3000 | $HEED predict reviews.h5 | wc -l").out == "3000\n");
}

BOOST_AUTO_TEST_CASE(no_output_carries_a_raw_c1_control) {
  const std::string csi = "\u009b";  // to a terminal, the same as ESC [
  desk().folder.write(csi + ".csv",
                      fmt::format("text,label\nthe {0}2J film,{0}1m\nthe fine film,pos\n", csi));
  const std::string train =
      "train classifier --train $C.csv --dev $C.csv --out $C.h5 $TINY --epochs 1 --resume";
  for (const std::string& arguments :
       std::vector<std::string>{train + " --json", train, "data classifier $C.csv", "eval $C.h5 $C.csv",
                                "eval $C.h5 $C.csv --json", "predict $C.h5 $C.csv --json --top 2",
                                "inspect $C.h5 --vocabulary --json"}) {
    const Outcome outcome = desk().shell(fmt::format("C={}; $HEED {}", csi, arguments));
    expect(outcome, 0, "");
    BOOST_TEST(!contains(outcome.out + outcome.err, csi), arguments);
    BOOST_TEST(contains(outcome.out + outcome.err, "\\u009b"), arguments);
  }
  const Outcome first = desk().shell(fmt::format("$HEED data classifier {}.csv | head -1", csi));
  BOOST_TEST(Json::parse(first.out)["label"] == csi + "1m");
}

BOOST_AUTO_TEST_CASE(a_skipped_line_keeps_its_place) {
  const Outcome tags =
      desk().shell("$HEED predict tagger.h5 --encoding utf-8 --skip-invalid", "I saw\n\xFF\nwe fish\n");
  expect(tags, 0, "skipped 1");
  BOOST_TEST(tags.out == "I/PRON saw/VERB\n\nwe/PRON fish/VERB\n");
}

BOOST_AUTO_TEST_CASE(predict_writes_a_format_back) {
  const char* sentence =
      "# text = Isaw\n1-2\tIsaw\t_\t_\t_\t_\t_\t_\t_\t_\n1\tI\tx\t{}\tP\t_\t2\tdep\t_\t_\n"
      "2\tsaw\tsee\t{}\tV\t_\t0\troot\t_\t_\n\n";
  desk().folder.write("new.conllu", fmt::format(fmt::runtime(sentence), "_", "X"));
  BOOST_TEST(desk().shell("$HEED predict tagger.h5 new.conllu").out ==
             fmt::format(fmt::runtime(sentence), "PRON", "VERB"));

  desk().folder.write("new.csv", "id,text\n7,\"the awful, dull film\"\n");
  const std::string table = desk().shell("$HEED predict reviews.h5 new.csv").out;
  BOOST_TEST(table.starts_with("id,text,predicted_label,probability\n7,\"the awful, dull film\",neg,"),
             table);
  const Json object = Json::parse(
      desk().shell("$HEED predict reviews.h5 --format jsonl", R"({"text":"the fine film","id":3})").out);
  BOOST_TEST(object["id"] == 3);
  BOOST_TEST(object["predicted_label"] == "pos");
}

BOOST_AUTO_TEST_CASE(predict_answers_a_pipe_before_it_ends) {
  const Outcome outcome = desk().shell(R"(
    mkfifo questions answers
    timeout 60 $HEED predict tagger.h5 <questions >answers &
    exec 3>questions 4<answers
    for text in 'I saw' 'a saw' 'we fish'; do echo "$text" >&3; read -r line <&4; echo "$line"; done
    exec 3>&-; wait $!)");
  BOOST_TEST(outcome.status == 0);
  BOOST_TEST(outcome.out == "I/PRON saw/VERB\na/DET saw/NOUN\nwe/PRON fish/VERB\n");
}

BOOST_AUTO_TEST_CASE(a_closed_pipe_is_no_failure_but_a_full_disk_is) {
  const Outcome closed =
      desk().shell("yes 'I saw' 2>/dev/null | { $HEED predict tagger.h5; echo $? >&2; } | head -1");
  BOOST_TEST(closed.out == "I/PRON saw/VERB\n");
  BOOST_TEST(closed.err == "0\n");
  expect(desk().shell("$HEED predict tagger.h5 >/dev/full", "I saw\n"), 1, "cannot write to standard output");
}

BOOST_AUTO_TEST_CASE(a_signal_saves_and_the_resumed_run_ends_the_same) {
  const std::string train = "$HEED train tagger --train tagged.conllu $TINY --epochs 12 --resume --threads 1";
  BOOST_REQUIRE(desk().shell(train + " --out whole.h5").status == 0);
  for (const auto& [name, status] : {std::pair{"INT", 130}, {"TERM", 143}}) {
    // The shell becomes heed, since a background job would ignore SIGINT.
    const Outcome stopped = desk().shell(fmt::format(R"(export HEED TINY; sh -c '
      (while [ ! -e {0}.resume.h5 ] && kill -0 $$; do sleep 0.01; done; kill -{0} $$) &
      exec {1} --out {0}.h5 --checkpoint-every 1')",
                                                     name, train));
    expect(stopped, status, "interrupted");
    expect(desk().shell(fmt::format("{} --out {}.h5", train, name)), 0, "resuming after step");
    BOOST_TEST(desk().shell(fmt::format("cmp whole.h5 {}.h5", name)).status == 0);
  }
  expect(desk().shell(train + " --out whole.h5"), 0, "already finished");
  expect(desk().shell(train + " --out whole.h5 --positions none"), 1, "positions");
}

BOOST_AUTO_TEST_CASE(a_run_that_fails_leaves_the_model_as_it_was) {
  const std::string train = "cp reviews.h5 kept.h5; $HEED train classifier --out kept.h5 --width 16 --train ";
  for (const auto& [flags, message] : {std::pair{"reviews.csv", "--overwrite"},
                                       {"missing.csv --overwrite", "missing.csv"},
                                       {"reviews.csv --overwrite --report none/page.html", "none/page.html"},
                                       {"reviews.csv --overwrite --learning-rate 1e30", "at step"}}) {
    expect(desk().shell(train + flags), 1, message);
    BOOST_TEST(desk().shell("cmp reviews.h5 kept.h5").status == 0, flags);
  }
}

BOOST_AUTO_TEST_CASE(wrong_usage_is_status_two) {
  const std::string train = "train tagger --train tagged.conllu --out x.h5 ";
  for (const auto& [arguments, message] : std::vector<std::pair<std::string, std::string>>{
           {"", "predict"},
           {"dance", "'dance' is not a command of heed (see"},
           {"trian", "did you mean 'train'?"},
           {"--verison", "did you mean '--version'?"},
           {train + "--epoch 3", "'--epoch' is not a flag of heed train; did you mean '--epochs'?"},
           {train + "--learning_rate=3", "did you mean '--learning-rate'?"},
           {train + "--lr 3", "did you mean '--learning-rate'?"},
           {train + "--positions lerned", "did you mean 'learned'?"},
           {"predict --jsno tagger.h5", "did you mean '--json'?"},
           {"predict", "needs MODEL.h5"},
           {"inspect tagger.h5 reviews.h5", "'reviews.h5' is one argument too many"},
           {"eval tagger.h5 a b", "'b' is one argument too many for a tagger"},
           {train + "--epochs", "--epochs needs a value"},
           {train + "--dev --json", "--dev needs a value"},
           {train + "--dev ''", "--dev is empty"},
           {train + "--report ./x.h5", "name the same file"},
           {"attention tagger.h5 I saw --out p.html", "put the text in quotes"},
           {train + "--train other", "--train is given twice"},
           {train + "--header --no-header", "does not go with"},
           {train + "--from tagger.h5 --vectors v", "--vectors does not go with --from"},
           {train + "--frozen-layers 1", "--frozen-layers needs --from"},
           {train + "--beam 2", "--beam does not apply to a tagger, only to a translator"},
           {"train masked-lm --train a --out b --class-weights", "does not apply to a masked-lm"},
           {"data classifier reviews.csv --tag-column 2", "does not apply to a classifier"},
           {"train tagger --out x.h5", "--train"},
           {"train chunker --train a --out b", "tagger|parser|classifier"},
           {"train tagger --train tagged.conllu --out ./tagged.conllu --overwrite",
            "would replace the input"},
           {"attention tagger.h5 saw --out ./tagger.h5", "would replace the input"},
           {train + "--from tagger.h5 --report tagger.h5", "would replace the input"},
           {train + "--report ./x.resume.h5", "holds the run"},
           {"train classifier --train a --out b --all-phrases", "--all-phrases needs --dev"},
           {"predict reviews.h5 --text-column 2", "name it with --format"},
           {train + "--epochs 10001", "at most 10000"},
           {train + "--epochs 0", "at least 1"},
           {train + "--epochs 1.5", "whole number"},
           {train + "--dropout 1", "below 1"},
           {train + "--learning-rate nan", "number"},
           {train + "--width 10 --heads 4", "must divide"},
           {train + "--format xml", "xml"},
           {"predict tagger.h5 --explain", "--explain does not apply to a tagger"}}) {
    expect(desk().shell("$HEED " + arguments), 2, message);
  }
}

BOOST_AUTO_TEST_CASE(a_file_gives_settings_and_the_command_line_wins) {
  desk().folder.write(
      "run.toml",
      "\xEF\xBB\xBF# for every command\r\nthreads = 1\r\n\r\n[train]\ntask = tagger\n"
      "train = \"tagged.conllu\"  # quoted\nout = 'a #1.h5'\nwidth = 8 # bare\nheads=2\nlayers = 1\n"
      "epochs = 1\nmax_length = 12\njson = true\nno-attention = false\nheader = true\n"
      "[predict]\ntop = 2\n");
  const Outcome trained = desk().shell("$HEED train --config run.toml --width 12 --no-header");
  BOOST_REQUIRE_MESSAGE(trained.status == 0, trained.err);
  BOOST_TEST(Json::parse(trained.out)["model"] == "a #1.h5");
  const Archive model = read_archive(desk().folder / "a #1.h5");
  BOOST_TEST(model.integer("config/width") == 12);
  BOOST_TEST(model.integer("config/max_length") == 12);
  BOOST_TEST(model.integer("config/attention") == 1);
  BOOST_TEST(contains(desk().shell("$HEED predict reviews.h5 --config run.toml", "awful").out, "\tpos\t"));
  expect(desk().shell("echo 'beam = 2' >>run.toml; $HEED predict tagger.h5 --config run.toml"), 2,
         "run.toml:18: --beam does not apply");

  for (const auto& [line, message] :
       {std::pair{"epoch = 3", "'epoch' is not a setting of heed train; did you mean 'epochs'?"},
        {"epochs = many", "--epochs takes a whole number"},
        {"epochs =", "the value is missing"},
        {"epochs 3", "expected 'name = value'"},
        {"seed = 2", "--seed is set twice"},
        {"resume = maybe", "--resume takes true|false"},
        {"dev = \"a", "the quote is never closed"},
        {"[trian]", "'trian' is not a command; did you mean 'train'?"}}) {
    desk().folder.write("bad.toml", fmt::format("seed = 1\n{}\n", line));
    expect(desk().shell("$HEED train tagger --train a --out b --config bad.toml"), 2,
           fmt::format("bad.toml:2: {}", message));
  }
  expect(desk().shell("$HEED data classifier reviews.csv --config run.toml"), 0, "200 examples");
  expect(desk().shell("$HEED train --config none.toml"), 1, "none.toml");

  // What the usual readers of INI files cut: an indented line, a long one, and one with a semicolon.
  const std::string name = std::string(220, 'x') + " ;.csv";
  desk().folder.write(name, read_file(desk().folder / "reviews.csv"));
  desk().folder.write("long.toml", fmt::format("[ data ]\ntask = classifier\n  file = {}\n", name));
  expect(desk().shell("$HEED data --config long.toml"), 0, "200 examples");
}

BOOST_AUTO_TEST_CASE(a_model_that_cannot_be_run_is_explained) {
  save(desk().folder / "custom.h5", Parameters());
  expect(desk().shell("$HEED predict custom.h5"), 1, "only that script can run it");
  expect(desk().shell("$HEED eval custom.h5 reviews.csv"), 1, "only that script can run it");
  expect(desk().shell("$HEED predict " + source_path("tests/fixtures/format-1/run.resume.h5")), 0,
         "an unfinished run");
  const Outcome other = desk().shell("$HEED predict reviews.csv");
  expect(other, 1, "reviews.csv");
  BOOST_TEST(std::ranges::count(other.err, '\n') == 1);
}

BOOST_AUTO_TEST_CASE(the_version_has_the_threads_and_the_optional_parts) {
  const Outcome version = desk().shell(R"(
    cpu=$(taskset -cp $$ | sed 's/.*: //; s/[,-].*//')
    env -u OMP_NUM_THREADS taskset -c "$cpu" $HEED --version)");
  BOOST_TEST(contains(version.out, "threads: 1\n"));
  BOOST_TEST(contains(version.out, "BLIS"));
  BOOST_TEST(contains(version.out, "(translation): yes") == (HEED_WITH_SENTENCEPIECE != 0));
  BOOST_TEST(contains(version.out, "(audio): yes") == (HEED_WITH_AUDIO != 0));
  BOOST_TEST(contains(version.out, "(distributed training): yes") == (HEED_WITH_MPI != 0));
}

BOOST_AUTO_TEST_CASE(a_brief_run_on_real_data_learns, *needs_real_data()) {
  const Outcome outcome = desk().shell(fmt::format(
      "$HEED train tagger --train '{0}dev.conllu' --test '{0}test.conllu' --out ewt.h5 --width 32 --layers 1 "
      "--epochs 2 --learning-rate 0.01 --json",
      data_path("ud-ewt/en_ewt-ud-")));
  BOOST_REQUIRE_MESSAGE(outcome.status == 0, outcome.err);
  const Json scores = Json::parse(outcome.out)["test"];
  BOOST_TEST(scores["count"] == 25094);
  BOOST_TEST(scores["accuracy"].get<double>() > 0.8);
  BOOST_TEST(scores["words"]["f1"].get<double>() > 0.95);
}

BOOST_AUTO_TEST_SUITE_END()

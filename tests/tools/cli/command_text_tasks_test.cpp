#include <fmt/ranges.h>

#include <heed/core/archive.hpp>

#include "support/families.hpp"
#include "support/launcher.hpp"
#include "support/needs.hpp"
#include "support/shell.hpp"
#include "support/toy_data.hpp"

BOOST_AUTO_TEST_SUITE(command_text_tasks)

using namespace heed;
using namespace heed::test;
using Json = nlohmann::json;

/// Toy tables for several labels, for numbers with decimal commas, and for pairs.
struct Tables : Shell {
  Tables() {
    std::string moods = "text,moods\n";
    std::string worth = "text;worth\n";
    std::string aspects = "review\taspect\tlabel\n";
    for (const auto& mood : toy_moods(200, 1)) {
      moods += fmt::format("{},\"{}\"\n", mood.text, fmt::join(mood.labels, ";"));
      worth += fmt::format("{};{},5\n", mood.text, mood.value);
    }
    for (const auto& each : toy_aspects(200, 1))
      aspects += fmt::format("{}\t{}\t{}\n", each.text, each.pair, each.labels[0]);
    folder.write("moods.csv", moods);
    folder.write("worth.csv", worth);
    folder.write("aspects.tsv", aspects);
  }

  static inline const std::string train = "heed train --config tiny.toml --epochs 10 ";
  static inline const std::vector<std::string> jobs{"classifier --multi-label --train moods.csv",
                                                    "regressor --train worth.csv",
                                                    "classifier --train aspects.tsv --pair-column aspect"};
};

BOOST_FIXTURE_TEST_CASE(several_labels_from_a_table_to_a_table, Tables) {
  refuses(train + "classifier --train moods.csv --out m.h5", "--multi-label");
  output(train + jobs[0] + " --out m.h5 --report r.html");
  BOOST_TEST(contains(read_file(folder / "r.html"), "micro-F1"));
  const Json scores = json("heed eval m.h5 moods.csv");
  BOOST_TEST((scores["micro_f1"] > 0.95 && scores["macro_f1"] > 0.95 &&
              scores["interval"][0] <= scores["micro_f1"]));
  const Json answer = json("echo the great plot | heed predict m.h5");
  BOOST_TEST((answer["labels"] == Json({"joy"}) && answer["probabilities"].size() == 3));
  BOOST_TEST(json("echo the plot | heed predict m.h5")["labels"] == Json::array());
  BOOST_TEST(split(output("heed predict m.h5 moods.csv"))[0] == "text,moods,predicted_labels,probabilities");
  output("heed data classifier --multi-label moods.csv >moods.jsonl; heed quantize m.h5 --out small.h5");
  BOOST_TEST(json("heed eval m.h5 moods.jsonl")["micro_f1"] == scores["micro_f1"]);
  BOOST_TEST(json("heed eval small.h5 moods.csv")["micro_f1"] > 0.95);
}

BOOST_FIXTURE_TEST_CASE(a_number_is_scored_drawn_and_explained, Tables) {
  output(train + jobs[1] + " --out m.h5 --report r.html");
  BOOST_TEST(contains(read_file(folder / "r.html"), "<circle"));
  const Json scores = json("heed eval m.h5 worth.csv");
  BOOST_TEST((scores["pearson"] > 0.95 && scores["spearman"] > 0.9 && scores["mae"] <= scores["rmse"]));
  const Json answer = json("echo '  é great plot' | heed predict m.h5 --explain");
  BOOST_TEST(std::abs(answer["value"].get<double>() - 1050.5) < 15);
  const Json& first = answer["explanation"][0];
  BOOST_TEST((first["text"] == "great" && first["start"] == 4 && first["end"] == 9 && first["weight"] > 20));
  refuses("printf '1 a film\\n2 a plot\\n3 so so\\n' >few.txt; " + train +
              "regressor --train few.txt --dev few.txt --teacher m.h5 --unlabelled moods.csv --out s.h5",
          "another scale");
  const std::string piped = output("echo the great plot | heed predict m.h5 --explain");
  BOOST_TEST((contains(piped, "great +") && !contains(piped, "\x1b")));
}

BOOST_FIXTURE_TEST_CASE(a_model_of_pairs_remembers_its_columns_and_refuses_single_texts, Tables) {
  output(train + jobs[2] + " --out m.h5");
  BOOST_TEST(json("heed eval m.h5 aspects.tsv")["accuracy"] == 1);
  BOOST_TEST(json(R"(printf 'gripping yet wooden\tacting\n' | heed predict m.h5)")["label"] == "neg");
  refuses("echo gripping yet wooden | heed predict m.h5", "pair");
  refuses("printf 'id,review,author\\n1,so good,Ann\\n' | heed predict m.h5 --format csv", "--pair-column");
  output(R"sh(heed attention m.h5 "$(printf 'gripping yet wooden\tacting')" --out a.html)sh");
  BOOST_TEST(contains(read_file(folder / "a.html"), "acting"));
  refuses(
      train +
          "classifier --train aspects.tsv --text-column 1 --teacher m.h5 --unlabelled moods.csv --out s.h5",
      "learned from pairs");
}

BOOST_FIXTURE_TEST_CASE(a_folder_keeps_its_pairs_and_nothing_of_the_model_before, Tables) {
  const std::string pair = R"(printf 'gripping yet wooden\tacting\n' | heed predict )";
  output("heed train --epochs 1 --out m.h5 " + jobs[2] + " --replace-labels --from " +
         Families::folder("bert"));
  output("heed export m.h5 --out out; echo [ >out/modules.json; heed export m.h5 --out out --overwrite");
  BOOST_TEST(output(pair + "out") == output(pair + "m.h5"));
  output(R"sh(heed attention out "$(printf 'a fine film\tplot')" --out a.html)sh");
  BOOST_TEST(contains(shell(pair + Families::folder("bert")).err, "add --pair-column 2"));
  folder.write("numbers.txt", "0 a fine film\n1 a fine film\n2 a fine film\n");
  BOOST_TEST(json("heed eval " + Families::folder("bert") + " numbers.txt")["accuracy"] == 1.0 / 3);
}

BOOST_FIXTURE_TEST_CASE(mistakes_have_lines_and_shaded_words_that_stay_text, Tables) {
  output(train + jobs[0] + " --out m.h5");
  folder.write("odd.csv", "text,moods\nthe dull plot,boredom\n\n<b>great</b> & more,anger\n");
  output("heed eval m.h5 odd.csv --report r.html");
  const std::string page = read_file(folder / "r.html");
  BOOST_TEST((contains(page, ">4<td") && contains(page, ">great</span>") && !contains(page, "<b>great")));
}

BOOST_FIXTURE_TEST_CASE(an_audit_names_files_and_records, Shell) {
  Json records = Json::array();
  for (int i = 0; i < 20; ++i) {
    const std::string label = i % 2 == 0 ? "neg" : "pos";
    const std::string text = fmt::format("a {} film {}", label, std::max(i, 1));
    folder.write(fmt::format("set/{}/{}.txt", label, i), i < 2 ? "the same" : text);
    records.push_back({{"text", i < 2 ? "the same" : text}, {"label", label}});
  }
  folder.write("set.json", records.dump());
  const std::string audit = "heed audit classifier --config tiny.toml --epochs 1 --folds 2 ";
  BOOST_TEST(contains(output(audit + "set"), "set/neg/0.txt: the same text is in set/pos/1.txt"));
  BOOST_TEST(contains(output(audit + "set.json"), "set.json: record 1: the same text is in record 2"));
}

BOOST_FIXTURE_TEST_CASE(embeddings_come_back_in_their_table, Shell) {
  folder.write("a.csv", "id,text\n7,a fine film\n8,\n");
  const std::string model = source_path("tests/fixtures/format-1/classifier.h5");
  const auto rows = split(output("heed embed " + model + " a.csv"));
  BOOST_TEST((rows.at(0) == "id,text,embedding" && rows.at(1).starts_with("7,a fine film,\"[") &&
              rows.at(2) == "8,,"));
  BOOST_TEST(output("heed embed " + model + " a.csv --json").ends_with("]}\n{\"embedding\":null}\n"));
}

BOOST_FIXTURE_TEST_CASE(an_audit_names_the_line_of_a_wrong_label, Tables) {
  std::string reviews = "label,text\n";
  for (int line = 2; const auto& example : toy_reviews(120, 1))
    reviews += fmt::format("{},{} {}\n", example.labels[0], example.text, line++);
  folder.write("reviews.csv", reviews + "pos,the awful plot\nneg,so fine\npos,so fine\n");
  const std::string audit = "heed audit classifier reviews.csv --config tiny.toml --epochs 4 --folds 3";
  const Json found = json(audit);
  const Json& suspects = found["suspects"];
  BOOST_TEST(std::ranges::any_of(suspects, [](const Json& row) {
    return row["file"] == "reviews.csv" && row["line"] == 122 && row["given"] == "pos" &&
           row["suggested"] == "neg";
  }));
  BOOST_TEST((suspects.size() < 5 && found["scores"]["accuracy"]["mean"] > 0.95));
  BOOST_TEST(found["duplicates"][0]["lines"] == Json({123, 124}));
  BOOST_TEST(contains(output(audit), "reviews.csv:122: pos -> neg"));
}

BOOST_FIXTURE_TEST_CASE(each_job_resumes_to_the_same_bytes_with_a_teacher_too, Tables) {
  std::vector<std::string> all = jobs;
  all.push_back(jobs[1] + " --teacher whole1.h5 --unlabelled moods.csv --text-column text");
  all.push_back(jobs[0] + " --from " + Families::folder("electra"));
  for (std::size_t i = 0; i < all.size(); ++i) {
    const std::string command = fmt::format("heed train --epochs 4 --batch-tokens 50 --resume {}{}", all[i],
                                            i < 4 ? " --width 16" : "");
    output(fmt::format("{} --out whole{}.h5", command, i));
    const Outcome stopped = shell(fmt::format(
        R"(sh -c '(while [ ! -e {0}.resume.h5 ] && kill -0 $$; do sleep 0.01; done; kill $$) &
                  exec {1} --out {0}.h5 --checkpoint-every 1')",
        i, command));
    BOOST_TEST(stopped.status == 143, stopped.err);
    BOOST_TEST(contains(shell(fmt::format("{} --out {}.h5", command, i)).err, "resuming after step"));
    BOOST_TEST(
        (read_file(folder / fmt::format("{}.h5", i)) == read_file(folder / fmt::format("whole{}.h5", i))),
        all[i]);
  }
}

BOOST_FIXTURE_TEST_CASE(two_ranks_learn_each_job_as_one_process_does, Tables, *needs_mpi()) {
  for (const std::string& job : jobs) {
    const auto last_loss = [&](int ranks) {
      output(fmt::format("{}heed train --config tiny.toml --epochs 2 --threads 1 {} --out m.h5 --overwrite",
                         launcher(ranks), job));
      return read_archive(folder / "m.h5").reals("history/loss").back();
    };
    BOOST_TEST(std::abs((last_loss(2) / last_loss(1)) - 1) < 1e-3, job);
  }
}

BOOST_AUTO_TEST_SUITE_END()

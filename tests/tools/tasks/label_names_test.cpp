#include <heed/tasks/classifier.hpp>

#include "support/shell.hpp"
#include "support/tiny_bert.hpp"

BOOST_AUTO_TEST_SUITE(label_names)

using namespace heed;
using namespace heed::test;
using tasks::Classifier;

/// Its weights are random, so a text lies near another only if they share words.
std::string write_encoder(const TemporaryFolder& folder) {
  const TinyBert bert{.words = {"card", "lost", "stolen", "cash", "fee", "charge", "parcel", "late"},
                      .width = 64,
                      .layers = 0};
  bert.write(folder / "encoder");
  std::filesystem::create_directory(folder / "encoder/1_Pooling");
  folder.write("encoder/modules.json",
               R"([{"path": "", "type": "s.Transformer"}, {"path": "1_Pooling", "type": "s.Pooling"}])");
  folder.write("encoder/1_Pooling/config.json", R"({"pooling_mode_mean_tokens": true})");
  return folder / "encoder";
}

BOOST_AUTO_TEST_CASE(unlabelled_texts_teach_words_that_no_name_has) {
  const TemporaryFolder folder;
  tasks::TrainOptions options{.from = write_encoder(folder), .verbose = false};
  const std::vector<tasks::LabelName> names{{"lostCard"}, {"7", "cash fee"}};
  const Classifier plain = Classifier::train_from_names(names, {}, options);
  BOOST_TEST(plain.classify("card lost").label == "lostCard");
  BOOST_TEST(plain.classify("fee").label == "7");

  // "stolen" is seen beside one name and "charge" beside the other, and then the other way round.
  for (const bool is_swapped : {false, true}) {
    std::vector<datasets::TextExample> texts;
    for (const char* end : {"", " .", " !", " ?"}) {
      texts.push_back({.text = fmt::format("lost card {0} {0}{1}", is_swapped ? "charge" : "stolen", end)});
      texts.push_back({.text = fmt::format("cash fee {0} {0}{1}", is_swapped ? "stolen" : "charge", end)});
    }
    options.unlabelled = texts;
    const Classifier model = Classifier::train_from_names(names, {}, options);
    BOOST_TEST(model.classify("stolen stolen").label == (is_swapped ? "7" : "lostCard"));
    BOOST_TEST(model.classify("charge charge").label == (is_swapped ? "lostCard" : "7"));
  }
}

BOOST_AUTO_TEST_CASE(the_command_reads_names_as_they_are_saved_and_later_takes_examples) {
  const Shell user;
  write_encoder(user.folder);
  user.folder.write("names.txt", "\xEF\xBB\xBFlost_card\r\n\r\nfees\tcash fee \r\nlate parcel");
  user.folder.write(
      "names.tsv",
      "# ours\nDescription\tName\nlost card\tlost_card\ncash fee\tfees\nlate parcel\tlate parcel\n");
  user.folder.write("names.csv", "label,description\nlost_card,\nfees,cash fee\nlate parcel,\n");
  user.folder.write("rows.csv",
                    "text,label\nstolen,lost_card\nstolen stolen,lost_card\ncharge,new\ncharge charge,new\n");
  const std::string train = "heed train classifier --from ./encoder --overwrite --out m.h5 --labels ";
  const auto labels_by = [&](const std::string& model, const std::string& texts) {
    return user.output(fmt::format("printf '{}' | heed predict {} | cut -f 1", texts, model));
  };
  for (const char* file : {"names.txt", "names.tsv", "names.csv"}) {
    user.output(train + file);
    BOOST_TEST(labels_by("m.h5", R"(card lost\ncash fee\nparcel late)") == "lost_card\nfees\nlate parcel\n");
  }
  user.output("heed train classifier --from m.h5 --train rows.csv --out n.h5");
  BOOST_TEST(labels_by("n.h5", R"(stolen\ncharge\ncash fee\nparcel late)") ==
             "lost_card\nnew\nfees\nlate parcel\n");

  user.folder.write("one.txt", "lost card, fees\n");
  user.folder.write("numbers.txt", "0\n1\n");
  user.folder.write("commas.txt", "lost,I lost my card\nfees,cash fee\n");
  user.folder.write("twins.txt", "Lost_card\nlost card\n");
  user.refuses(train + "commas.txt", "Put a tab between");
  user.refuses(train + "twins.txt", "read the same");
  TinyBert().write(user.folder / "bare");
  user.refuses(train + "one.txt", "one.txt: a classifier needs the names of two labels");
  user.refuses(train + "numbers.txt", "give it a description");
  user.refuses(train + "names.txt --train rows.csv", "does not go with", 2);
  user.refuses(train + "names.txt --target-accuracy 0.9", "need --dev");
  user.refuses("heed train classifier --labels names.txt --out o.h5", "needs --from", 2);
  user.refuses("heed train classifier --labels names.txt --out o.h5 --from ./bare",
               "need a sentence encoder");
}

BOOST_AUTO_TEST_SUITE_END()

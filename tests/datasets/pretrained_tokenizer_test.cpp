#include <boost/test/unit_test.hpp>
#include <heed/datasets/pretrained_tokenizer.hpp>
#include <nlohmann/json.hpp>

#include "support/support.hpp"

BOOST_AUTO_TEST_SUITE(pretrained_tokenizer)

using namespace heed;
using namespace heed::test;
using datasets::PretrainedTokenizer;
using nlohmann::json;

json in_families(const std::string& name) {
  return json::parse(read_file(source_path("tests/fixtures/families/" + name)));
}

json tokenizer_of(const std::string& family) {
  return in_families(family + "/classifier/tokenizer.json");
}

PretrainedTokenizer written(const TemporaryFolder& folder, const json& whole) {
  folder.write("tokenizer.json", whole.dump());
  return PretrainedTokenizer::read(folder.path());
}

BOOST_AUTO_TEST_CASE(ids_and_offsets_are_those_of_tokenizers_also_after_saving) {
  const json expected = in_families("expected.json");
  for (const json& each : expected["cases"]) {
    json whole = tokenizer_of(each["family"]);
    for (const auto& change : each["changes"].items()) {
      if (change.key() == "model") whole["model"].update(change.value());
      if (change.key() != "model") whole[change.key()] = change.value();
    }
    const TemporaryFolder folder;
    const PretrainedTokenizer read = written(folder, whole);
    read.write(folder / "again");
    for (const auto& tokenizer : {read, PretrainedTokenizer::from_checkpoint(read.describe()),
                                  PretrainedTokenizer::read(folder / "again")}) {
      for (std::size_t i = 0; i < expected["texts"].size(); ++i) {
        const std::string text = expected["texts"][i];
        BOOST_TEST(
            json(tokenizer.encode(text)) == each["ids"][i],
            each["changes"] << " on text " << i << ": " << json(tokenizer.encode(text)) << each["ids"][i]);
        if (!each.contains("offsets")) continue;
        json offsets = json::array();
        for (const datasets::Piece& piece : tokenizer.encode_with_offsets(text))
          offsets.push_back({piece.begin, piece.end});
        BOOST_TEST(offsets == each["offsets"][i],
                   each["family"] << " on text " << i << ": " << offsets << each["offsets"][i]);
      }
    }
  }
}

BOOST_AUTO_TEST_CASE(pieces_spell_their_text_and_words_keep_their_spelling) {
  for (const char* family : {"roberta", "xlm-roberta", "mpnet"}) {
    const TemporaryFolder folder;
    const PretrainedTokenizer tokenizer = written(folder, tokenizer_of(family));
    std::string text;
    for (const Id id : tokenizer.encode_words(std::vector<std::string>{"a", "dullish", "film"}).ids)
      text += tokenizer.text_of(id);
    BOOST_TEST(text == " a dullish film");
    BOOST_TEST((tokenizer.encode_and_group(" Café, so  dull!").words ==
                std::vector<std::string>{"Café", ",", "so", "dull", "!"}));
    BOOST_TEST(tokenizer.encode("a\xFF") == tokenizer.encode("a\uFFFD"));
  }
}

BOOST_AUTO_TEST_CASE(the_folders_settings_go_on_top_as_in_transformers) {
  const TemporaryFolder folder;
  json cased = tokenizer_of("bert");
  cased["normalizer"]["lowercase"] = false;
  const PretrainedTokenizer alone = written(folder, cased);
  BOOST_TEST(alone.encode("A") != alone.encode("a"));
  folder.write("tokenizer_config.json", R"({"additional_special_tokens": ["<e1>", "fine"]})");
  const PretrainedTokenizer with_settings = written(folder, cased);
  BOOST_TEST(with_settings.encode("A<e1>") == (std::vector<Id>{alone.encode("a")[0], alone.size()}));
  folder.write("config.json", R"({"model_type": "bert", "tokenizer_class": "BertJapaneseTokenizer"})");
  BOOST_TEST(contains(error_of([&] { written(folder, cased); }),
                      R"(config.json: the "tokenizer_class" is "BertJapaneseTokenizer")"));
}

BOOST_AUTO_TEST_CASE(a_roberta_may_come_as_a_vocabulary_and_merges) {
  const TemporaryFolder folder;
  const json whole = tokenizer_of("roberta");
  const PretrainedTokenizer expected = written(folder, whole);
  std::filesystem::remove(folder / "tokenizer.json");
  std::string merges = "#version: 0.2\n";
  for (const json& merge : whole["model"]["merges"])
    merges += merge[0].get<std::string>() + ' ' + merge[1].get<std::string>() + '\n';
  folder.write("merges.txt", merges);
  folder.write("vocab.json", whole["model"]["vocab"].dump());
  folder.write("config.json", R"({"model_type": "roberta"})");
  const PretrainedTokenizer older = PretrainedTokenizer::read(folder.path());
  const std::vector<Id> ids = expected.encode("The film, 好");
  BOOST_TEST(older.encode("The film, 好") == ids);
  BOOST_TEST(older.with_marks(ids, ids).ids == expected.with_marks(ids, ids).ids);
  folder.write("config.json", R"({"model_type": "xlm-roberta"})");
  BOOST_TEST(contains(error_of([&] { PretrainedTokenizer::read(folder.path()); }),
                      "tokenizer.json: the file is missing; this writes it"));
}

BOOST_AUTO_TEST_CASE(an_unknown_or_damaged_part_is_refused_by_name) {
  const TemporaryFolder folder;
  for (const auto& [family, patch, cause] : std::vector<std::array<std::string, 3>>{
           {"bert", R"({"normalizer": {"type": "Sequence", "normalizers": [{"type": "Fancy"}]}})",
            R"(normalizer: normalizers[0]: the type "Fancy")"},
           {"bert", R"({"pre_tokenizer": {"type": "UnicodeScripts"}})",
            R"(pre_tokenizer: the type "UnicodeScripts")"},
           {"bert", R"({"post_processor": {"type": "Other"}})", R"(post_processor: the type "Other")"},
           {"bert", R"({"model": {"type": "WordLevel"}})", R"(model: the type "WordLevel")"},
           {"bert", R"({"model": {"unk_token": "?!?"}})", "model/unk_token"},
           {"bert", R"({"model": {"vocab": {"new": 7}}})", "model/vocab"},
           {"bert", R"({"post_processor": {"cls": ["[CLS]", 9999]}})", "outside the vocabulary"},
           {"bert", R"({"normalizer": {"type": "Replace", "pattern": {"Regex": "("}, "content": ""}})",
            "pattern is malformed"},
           {"roberta", R"({"model": {"dropout": 0.1}})", "model/dropout"},
           {"roberta", R"({"model": {"merges": ["q q"]}})", "model/merges"},
           {"xlm-roberta", R"({"model": {"unk_id": 9999}})", "model/unk_id"},
           {"xlm-roberta", R"({"normalizer": {"precompiled_charsmap": "AAAA////"}})",
            "precompiled_charsmap"}}) {
    json whole = tokenizer_of(family);
    whole.merge_patch(json::parse(patch));
    const std::string error = error_of([&] { written(folder, whole); });
    BOOST_TEST((error.starts_with(folder / "tokenizer.json") && contains(error, cause)), error);
  }
}

BOOST_AUTO_TEST_CASE(no_change_to_one_value_gives_more_than_an_error) {
  const TemporaryFolder folder;
  for (const char* family : {"bert", "roberta", "xlm-roberta"}) {
    json whole = tokenizer_of(family);
    std::vector<json::json_pointer> pointers;
    const json flat = whole.flatten();
    for (const auto& entry : flat.items()) {
      if (contains(entry.key(), "/vocab/") || contains(entry.key(), "/merges/")) continue;
      for (json::json_pointer pointer(entry.key());
           !pointer.empty() && std::ranges::count(pointers, pointer) == 0; pointer = pointer.parent_pointer())
        pointers.push_back(pointer);
    }
    int refused = 0;
    for (std::size_t i = 0; i < pointers.size(); ++i) {
      const json old =
          std::exchange(whole[pointers[i]], json::parse(R"([-1, "x", [1], {"a": 1}, null])")[i % 5]);
      refused += error_of([&] {
                   written(folder, whole).encode("a fine <mask> film");
                 }).starts_with(folder / "tokenizer.json")
                     ? 1
                     : 0;
      whole[pointers[i]] = old;
    }
    BOOST_TEST(refused > 10);
  }
}

BOOST_AUTO_TEST_SUITE_END()

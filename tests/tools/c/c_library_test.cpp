// libheed_c.so, as another language meets it. tests/package/run uses it from C.
#include <dlfcn.h>
#include <heed/heed.h>

#include <future>

#include "support/needs.hpp"
#include "support/shell.hpp"

BOOST_AUTO_TEST_SUITE(c_library)
using namespace heed::test;

std::string fixture(const std::string& name) {
  return source_path("tests/fixtures/" + name);
}

struct Loaded {
  explicit Loaded(const std::string& name) : model(heed_load(fixture(name).c_str()), heed_free_model) {}

  /// The lines, or else the error.
  std::string predict(const std::vector<const char*>& texts,
                      const std::vector<const char*>& pairs = {}) const {
    const std::unique_ptr<char, void (*)(char*)> json(
        heed_predict(model.get(), texts.data(), pairs.empty() ? nullptr : pairs.data(), texts.size()),
        heed_free_json);
    return json ? json.get() : heed_last_error();
  }

  std::unique_ptr<heed_model, void (*)(heed_model*)> model;
};

BOOST_FIXTURE_TEST_CASE(every_task_answers_as_the_command_does, Shell) {
  const std::vector texts{"  We saw [MASK] from Oslo. ", "", "我喜欢 \"it\" \x1b"};
  folder.write("a.csv", "text,pair\n  We saw [MASK] from Oslo. ,x\n,x\n\"我喜欢 \"\"it\"\" \x1b\",x\n");
  std::vector<std::string> names{"tagger",      "entities",  "parser", "classifier",
                                 "multi-label", "masked-lm", "pairs"};
  if (HEED_WITH_SENTENCEPIECE != 0) names.emplace_back("translator");
  for (const std::string& name : names) {
    const std::string path = "format-1/" + name + ".h5";
    const bool pairs = name == "pairs";
    BOOST_TEST(Loaded(path).predict(texts, std::vector<const char*>(pairs ? 3 : 0, "x")) ==
               output(fmt::format("heed predict '{}' a.csv --json --text-column text {}", fixture(path),
                                  pairs ? "--pair-column pair" : "")));
  }
}

BOOST_FIXTURE_TEST_CASE(it_takes_sizes_and_gives_all_probabilities_or_embeddings, Shell) {
  const std::string path = fixture("format-1/classifier.h5");
  const auto answer = [&](int kind, std::string_view text) {
    const std::unique_ptr<heed_model, void (*)(heed_model*)> model(heed_load_for(path.c_str(), kind),
                                                                   heed_free_model);
    const char* bytes =
        text.data();  // NOLINT(bugprone-suspicious-stringview-data-usage): its size goes along
    const std::size_t size = text.size();
    const std::unique_ptr<char, void (*)(char*)> json(
        heed_predict_sized(model.get(), &bytes, &size, nullptr, nullptr, 1), heed_free_json);
    return std::string(json ? json.get() : heed_last_error());
  };
  const std::string_view fine = std::string_view("a fine film, but no").substr(0, 11);
  BOOST_TEST(answer(HEED_ALL_PROBABILITIES, fine) ==
             output(fmt::format("echo a fine film | heed predict '{}' --json --top 99", path)));
  BOOST_TEST(answer(HEED_EMBEDDINGS, fine) ==
             output(fmt::format("echo a fine film | heed embed '{}'", path)));
  BOOST_TEST(answer(HEED_USUAL_ANSWERS, {"a\0 fine film", 12}) != answer(HEED_USUAL_ANSWERS, "a"));
  BOOST_TEST(heed_load_for(path.c_str(), 7) == nullptr);
  BOOST_TEST((heed_set_threads(-1) == -1 && heed_set_threads(0) == 0));
}

BOOST_AUTO_TEST_CASE(bad_arguments_give_null_and_a_reason) {
  BOOST_TEST(heed_load(nullptr) == nullptr);
  BOOST_TEST(!Loaded("absent.h5").model);
  BOOST_TEST(contains(heed_last_error(), "absent.h5"));
  BOOST_TEST(Loaded("make").predict({"a"}) == "the model is null");
  const Loaded tagger("format-1/tagger.h5");
  BOOST_TEST(tagger.predict({"a", nullptr}) == "texts[1] is null");
  BOOST_TEST(tagger.predict({"caf\xE9"}) == "texts[0] is not UTF-8");
  BOOST_TEST(contains(tagger.predict({"a"}, {"b"}), "single texts"));
  BOOST_TEST(contains(Loaded("format-1/pairs.h5").predict({"a"}), "pairs is null"));
  BOOST_TEST(heed_predict(tagger.model.get(), nullptr, nullptr, 1) == nullptr);
  BOOST_TEST(tagger.predict({}).empty());
  BOOST_TEST(heed_last_error() == "");
}

BOOST_AUTO_TEST_CASE(threads_load_and_share_models_and_keep_their_own_errors) {
  const Loaded shared("format-1/parser.h5");
  const std::vector<const char*> texts(20, "The dog found the book.");
  const std::string expected = shared.predict(texts);
  BOOST_TEST(shared.predict({nullptr}) == "texts[0] is null");
  std::vector<std::future<bool>> agree(4);
  for (auto& answer : agree) {
    answer = std::async(std::launch::async, [&] {
      return shared.predict(texts) == expected && Loaded("format-1/parser.h5").predict(texts) == expected;
    });
  }
  for (auto& answer : agree) BOOST_TEST(answer.get());
  BOOST_TEST(heed_last_error() == "texts[0] is null");
}

BOOST_FIXTURE_TEST_CASE(it_exports_nothing_else, Shell) {
  BOOST_TEST(output(fmt::format("nm -D --defined-only -j '{}' | xargs", build_path("libheed_c.so"))) ==
             "heed_free_json heed_free_model heed_last_error heed_load heed_load_for heed_predict "
             "heed_predict_sized heed_set_threads\n");
}

// Python cannot load a library that needs the sanitisers' runtime.
auto needs_python() {
  return needs(
      [] {
        return dlsym(RTLD_DEFAULT, "__asan_init") == nullptr &&
               run("/usr/bin/python3 -c 'import h5py'").status == 0;
      },
      "the system's Python with h5py, and no sanitisers");
}

BOOST_FIXTURE_TEST_CASE(it_is_a_good_guest_in_another_program, Shell, *needs_python()) {
  const std::string guest =
      fmt::format("cp '{}' model.h5; LD_LIBRARY_PATH='{}' timeout 60 /usr/bin/python3 '{}'",
                  fixture("format-1/classifier.h5"), build_path(""), source_path("tests/tools/c/host.py"));
  BOOST_TEST(output(guest) == "well behaved\n");
  BOOST_TEST(!contains(output(fmt::format("readelf -d '{}'", build_path("libheed_c.so"))), "RUNPATH"));
}

BOOST_AUTO_TEST_SUITE_END()

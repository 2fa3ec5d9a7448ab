#include <boost/test/unit_test.hpp>
#include <filesystem>
#include <support/needs.hpp>
#include <support/support.hpp>

#include "loopback_server.hpp"

BOOST_AUTO_TEST_SUITE(scripts)

using namespace heed::test;
namespace fs = std::filesystem;

// No proxy may stand between a script and the test's own server.
std::string script(std::string_view name) {
  return fmt::format("no_proxy='*' '{}/{}'", source_path("tools"), name);
}

struct ToySet {
  TemporaryFolder folder;
  std::string file = folder / "my data/toy/abc.txt";

  Outcome fetch(const std::string& pinned_url, std::string_view flags) const {
    // The hash is the first example of the SHA-256 standard, that of "abc".
    const auto manifest = folder.write(
        "manifest",
        fmt::format("set toy\nabout Three letters\ncredit The alphabet\nlicence CC0\nurl {}/pinned\n"
                    "file ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad abc.txt\n",
                    pinned_url));
    return run(fmt::format("HEED_MIRROR= HEED_DATA='{}' {} --manifest '{}' {}", folder / "my data",
                           script("fetch-data"), manifest, flags));
  }

  void check_refused(const std::string& url, std::string_view cause) const {
    const auto outcome = fetch(url, "toy");
    BOOST_TEST(outcome.status == 1);
    BOOST_TEST(contains(outcome.err, cause), outcome.err);
    BOOST_TEST(fs::is_empty(folder / "my data/toy"));
  }
};

BOOST_FIXTURE_TEST_CASE(fetch_data_downloads_once_and_gives_credit, ToySet) {
  const LoopbackServer server("/pinned/abc.txt", "abc");
  for (int time = 0; time < 2; ++time) {
    const auto outcome = fetch(server.url(), "toy");
    BOOST_TEST(outcome.status == 0, outcome.err);
    BOOST_TEST(contains(outcome.out, "The alphabet"));
    BOOST_TEST(contains(outcome.out, "CC0"));
    BOOST_TEST(read_file(file) == "abc");
  }
  BOOST_TEST(server.requests() == 1);
}

BOOST_FIXTURE_TEST_CASE(fetch_data_takes_a_mirror, ToySet) {
  const LoopbackServer mirror("/copy/toy/abc.txt", "abc");
  BOOST_TEST(fetch(LoopbackPort().url(), "--all --mirror " + mirror.url() + "/copy/").status == 0);
  BOOST_TEST(read_file(file) == "abc");
}

BOOST_FIXTURE_TEST_CASE(fetch_data_keeps_nothing_of_a_bad_download, ToySet) {
  check_refused(LoopbackServer("/pinned/abc.txt", "abc", 2).url(), "cannot download");
  check_refused(LoopbackServer("/pinned/abc.txt", "abd").url(), "SHA-256 differs");
  check_refused(LoopbackServer("/elsewhere", "").url(), "404");
  check_refused(LoopbackPort().url(), "cannot download");
}

BOOST_FIXTURE_TEST_CASE(fetch_data_does_not_lose_an_edited_file, ToySet) {
  folder.write("my data/toy/abc.txt", "my edits");
  BOOST_TEST(fetch(LoopbackPort().url(), "toy").status == 1);
  BOOST_TEST(read_file(file) == "my edits");
  BOOST_TEST(fetch(LoopbackServer("/pinned/abc.txt", "abc").url(), "toy").status == 0);
  BOOST_TEST(read_file(file) == "abc");
  BOOST_TEST(read_file(file + ".old") == "my edits");
}

BOOST_FIXTURE_TEST_CASE(fetch_data_explains_wrong_usage, ToySet) {
  const LoopbackPort closed;
  const auto outcome = fetch(closed.url(), "tyo");
  BOOST_TEST(outcome.status == 2);
  BOOST_TEST(contains(outcome.err, "no set 'tyo'; there are: toy"));
  BOOST_TEST(fetch(closed.url(), "toy --mirror").status == 2);
  BOOST_TEST(contains(fetch(closed.url(), "--list").out, "toy: Three letters"));
  BOOST_TEST(!fs::exists(folder / "my data"));
}

BOOST_AUTO_TEST_CASE(fetch_data_takes_a_folder_of_files_whole_or_not_at_all) {
  const TemporaryFolder folder;
  const auto fetch = [&](const std::string& second_path, std::string_view second) {
    const LoopbackServer server(LoopbackServer::Replies{{"/clips/1.txt", LoopbackServer::file("one")},
                                                        {second_path, LoopbackServer::file(second)}});
    const auto manifest = folder.write(
        "manifest", fmt::format("set toy\nurl {}\nfiles {} clips/[1-2].txt\n", server.url(),
                                "4aedb84891612c8342a84c28309505c3b887d67a8fe7404d78dfc72954af6d3c"));
    return run(fmt::format("HEED_MIRROR= {} --manifest '{}' --to '{}' toy", script("fetch-data"), manifest,
                           folder.path().string()));
  };
  BOOST_TEST(contains(fetch("/elsewhere", "two").err, "404"));
  BOOST_TEST(contains(fetch("/clips/2.txt", "too").err, "SHA-256 differs"));
  BOOST_TEST(fs::is_empty(folder / "toy"));
  BOOST_TEST(fetch("/clips/2.txt", "two").status == 0);
  BOOST_TEST(read_file(folder / "toy/clips/2.txt") == "two");
  BOOST_TEST(contains(fetch("/elsewhere", "").out, "have"));
}

/// As on the real hub, the weights lie behind a redirect that gives their SHA-256.
struct ToyHub {
  TemporaryFolder folder;
  std::string at = "/lab/tiny/resolve/main/";
  LoopbackServer::Replies replies{
      {at + "config.json", LoopbackServer::file(R"({"model_type": "bert"})")},
      {at + "vocab.txt", LoopbackServer::file("[UNK]")},
      {at + "tokenizer_config.json", LoopbackServer::file("{}")},
      {at + "model.safetensors",
       "HTTP/1.0 302 Found\r\nLocation: /store\r\n"
       "X-Linked-ETag: \"ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad\"\r\n\r\n"},
      {"/store", LoopbackServer::file("abc")}};

  Outcome fetch(std::string_view name = "lab/tiny") const {
    const LoopbackServer hub(replies);
    return run(fmt::format("HF_ENDPOINT={0} {1} --mirror {0} --to '{2}' --model {3}", hub.url(),
                           script("fetch-data"), folder.path().string(), name));
  }
};

BOOST_FIXTURE_TEST_CASE(fetch_data_gets_a_model_by_name, ToyHub) {
  const auto outcome = fetch();
  BOOST_TEST_REQUIRE(outcome.status == 0, outcome.err);
  BOOST_TEST(run("ls -A '" + folder / "models/lab/tiny'").out ==
             "config.json\nmodel.safetensors\ntokenizer_config.json\nvocab.txt\n");
  BOOST_TEST(read_file(folder / "models/lab/tiny/model.safetensors") == "abc");
  replies.clear();
  BOOST_TEST(fetch().status == 0);
}

BOOST_FIXTURE_TEST_CASE(fetch_data_needs_either_file_of_the_vocabulary, ToyHub) {
  replies.erase(at + "vocab.txt");
  BOOST_TEST(contains(fetch().err, "neither vocab.txt nor tokenizer.json"));
  replies[at + "tokenizer.json"] = LoopbackServer::file("{}");
  BOOST_TEST(fetch().status == 0);
  BOOST_TEST(read_file(folder / "models/lab/tiny/tokenizer.json") == "{}");
}

BOOST_FIXTURE_TEST_CASE(fetch_data_keeps_nothing_of_a_bad_model, ToyHub) {
  BOOST_TEST(fetch("../tiny").status == 2);
  BOOST_TEST(contains(fetch("lab/tyni").err, "the name of a public model?"));
  replies["/store"] = LoopbackServer::file("abd");
  BOOST_TEST(contains(fetch().err, "SHA-256 differs"));
  replies[at + "tokenizer_config.json"] = "HTTP/1.0 503 Busy\r\n\r\n";
  BOOST_TEST(contains(fetch().err, "503"));
  replies[at + "config.json"] = LoopbackServer::file(R"({"model_type": "t5"})");
  BOOST_TEST(contains(fetch().err, "is of no family"));
  BOOST_TEST(fs::is_empty(folder / "models"));
}

BOOST_AUTO_TEST_CASE(the_manifest_fits_the_real_data, *needs_real_data()) {
  const TemporaryFolder folder;
  // The two default sets, which whoever has the data will have.
  const auto outcome = run(fmt::format("{} --to '{}' --mirror 'file://{}'", script("fetch-data"),
                                       folder.path().string(), fs::absolute(data_path("")).string()));
  BOOST_TEST(outcome.status == 0, outcome.err);
  BOOST_TEST(fs::exists(folder / "ud-ewt/en_ewt-ud-train.conllu"));
  BOOST_TEST(fs::exists(folder / "sst/stsa.binary.test"));
}

Outcome run_demo(const TemporaryFolder& folder, std::string_view train_flags) {
  const LoopbackPort closed;
  return run(fmt::format("cd '{}' && HEED_DATA='my data' {} --heed '{}' --out 'my models' --mirror {} -- {}",
                         folder.path().string(), script("run"), build_path("heed"), closed.url(),
                         train_flags));
}

constexpr std::string_view tiny_model = "--epochs 1 --width 16 --heads 2 --layers 1";

BOOST_AUTO_TEST_CASE(run_falls_back_to_the_samples_and_says_so) {
  const TemporaryFolder folder;
  const auto outcome = run_demo(folder, tiny_model);
  BOOST_TEST_REQUIRE(outcome.status == 0, outcome.err);
  for (const auto* part : {"only a demonstration", "% on the samples", " saw/", "with probability"}) {
    BOOST_TEST(contains(outcome.out, part), part << " in " << outcome.out);
  }
  const auto start = outcome.out.find("h5dump");
  const auto suggested = outcome.out.substr(start, outcome.out.find('\n', start) - start);
  BOOST_TEST(contains(run(fmt::format("cd '{}' && {}", folder.path().string(), suggested)).out, "NOUN"));
}

BOOST_AUTO_TEST_CASE(run_uses_the_data_folder_and_reports_its_test_accuracy) {
  const TemporaryFolder folder;
  const auto words = [](std::string_view tag) {
    return fmt::format("1\tsaw\t_\t{}\t_\t_\t_\t_\t_\t_\n\n", tag);
  };
  for (const std::string split : {"train", "dev", "test"}) {
    // Whatever the models say, each gets one of its four test items right: two have labels that it cannot
    // know.
    const bool test = split == "test";
    folder.write("my data/ud-ewt/en_ewt-ud-" + split + ".conllu",
                 words("NOUN") + words("VERB") + (test ? words("X") + words("X") : ""));
    folder.write("my data/sst/stsa.binary." + split,
                 std::string("0 a film\n1 a film\n") + (test ? "2 a film\n2 a film\n" : ""));
  }
  const auto outcome = run_demo(folder, tiny_model);
  BOOST_TEST_REQUIRE(outcome.status == 0, outcome.err);
  BOOST_TEST(contains(outcome.out, "25.0% on UD English EWT"), outcome.out);
  BOOST_TEST(contains(outcome.out, "25.0% on SST-2"), outcome.out);
  BOOST_TEST(!contains(outcome.out + outcome.err, "demonstration"));
}

BOOST_AUTO_TEST_CASE(run_fails_when_training_does) {
  const auto outcome = run_demo(TemporaryFolder(), "--no-such-flag");
  BOOST_TEST(outcome.status == 2);
  BOOST_TEST(outcome.out.empty());
}

// Stand-ins for the package tools, alone on the PATH, so that nothing is really installed.
struct FakeSystem {
  TemporaryFolder bin;

  void add(std::string_view name, std::string_view body) const {
    fs::permissions(bin.write(name, fmt::format("#!/bin/sh\n{}\n", body)), fs::perms::owner_all);
  }
  Outcome install() const {
    return run(fmt::format("bash -ec 'source \"$0\"; PATH=\"$1\"; install_packages run' '{}' '{}'",
                           source_path("tools/packages.sh"), bin.path().string()));
  }
};

BOOST_FIXTURE_TEST_CASE(only_missing_packages_are_installed, FakeSystem) {
  add("sudo", R"("$@")");
  add("env", R"(shift; "$@")");
  add("apt-get", R"(echo "apt-get $*")");
  add("dpkg-query", "echo installed");
  BOOST_TEST(install().err == "");
  add("dpkg-query", R"(case $3 in hdf5-tools) echo not-installed ;; *) echo installed ;; esac)");
  const auto outcome = install();
  BOOST_TEST(outcome.err.starts_with("Installing: hdf5-tools\n"), outcome.err);
  BOOST_TEST(outcome.err.ends_with("install --yes --no-install-recommends hdf5-tools\n"), outcome.err);
}

BOOST_FIXTURE_TEST_CASE(without_apt_missing_packages_are_named, FakeSystem) {
  add("curl", "");
  const auto outcome = install();
  BOOST_TEST(contains(outcome.err, "h5dump"));
  BOOST_TEST(!contains(outcome.err, "curl"));
}

BOOST_AUTO_TEST_CASE(check_includes_knows_the_house) {
  struct Case {
    std::string file, include, fault;
  };
  const std::vector<Case> cases = {
      {"nn/a.cpp", "<heed/core/kernels/k.hpp>", ""},
      {"core/detail/a.hpp", "<hdf5.h>", ""},
      {"tools/tasks/a.cpp", "<heed/tasks/detail/m.hpp>", ""},
      {"examples/a.cpp", "<heed/heed.hpp>", ""},
      {"tools/cli/a.cpp", "<heed/core/detail/printable.hpp>", ""},
      {"tools/cli/a.cpp", "<heed/core/detail/pool.hpp>", "public headers only"},
      {"nn/a.cpp", "<heed/optim/adam.hpp>", "nn may not include optim"},
      {"datasets/a.cpp", "<heed/autograd/ops.hpp>", "datasets may not include autograd"},
      {"core/a.cpp", "\"../nn/layers.hpp\"", "core may not include nn"},
      {"core/a.hpp", "<hwy/highway.h>", "a public header may not"},
      {"nn/a.hpp", "<heed/core/detail/pool.hpp>", "a public header may not"},
      {"optim/a.cpp", "<blis.h>", "only core"},
      {"tools/tasks/a.cpp", "<heed/core/kernels/k.hpp>", "public headers only"},
      {"tools/cli/a.cpp", "<heed/tasks/detail/m.hpp>", "public headers only"},
      {"examples/a.cpp", "<heed/autograd/detail/v.hpp>", "public headers only"}};
  for (const auto& [file, include, fault] : cases) {
    const TemporaryFolder checkout;
    checkout.write("nn/layers.hpp", "");
    checkout.write(file, "#include " + include + "\n");
    const auto outcome = run(fmt::format("{} '{}'", script("check-includes"), checkout.path().string()));
    BOOST_TEST(outcome.status == (fault.empty() ? 0 : 1), file << " " << include);
    BOOST_TEST(contains(outcome.out, fault), outcome.out);
  }
}

BOOST_AUTO_TEST_SUITE_END()

#include <malloc.h>

#include <atomic>
#include <boost/test/unit_test.hpp>
#include <heed/core/archive.hpp>
#include <heed/core/detail/chunks.hpp>
#include <heed/core/detail/pool.hpp>
#include <limits>
#include <random>
#include <support/support.hpp>
#include <thread>

#include "archive_samples.hpp"

BOOST_AUTO_TEST_SUITE(archive_values)
using namespace heed;
using namespace heed::test;
using Strings = std::vector<std::string>;

/// Returns the size of the file.
std::uintmax_t check_round_trip(const Archive& archive) {
  const TemporaryFolder folder;
  write_archive(folder / "a.h5", archive);
  BOOST_TEST(same_contents(read_archive(folder / "a.h5"), archive));
  return std::filesystem::file_size(folder / "a.h5");
}

BOOST_AUTO_TEST_CASE(groups_are_cut_out_merged_and_erased_by_whole_names) {
  Archive archive;
  for (const char* path : {"a/x", "a/y/z", "a-b/x", "a0", "ab/x"}) archive.set(path, path);
  const Archive part = archive.group("a");
  BOOST_TEST(part.entries().size() == 2U);
  BOOST_TEST(part.text("y/z") == "a/y/z");
  archive.merge(archive, "copy");
  BOOST_TEST(archive.text("copy/a/y/z") == "a/y/z");
  archive.erase("a");
  BOOST_TEST(archive.entries().size() == 8U);
  BOOST_TEST(!archive.contains("a"));
  BOOST_TEST((archive.contains("a-b") && archive.contains("a0") && archive.contains("copy/a")));
}

BOOST_AUTO_TEST_CASE(a_wrong_request_names_the_file_and_the_path) {
  const TemporaryFolder folder;
  const std::string file = folder / "a.h5";
  write_archive(file, sample_archive());
  const Archive config = read_archive(file).group("config");
  BOOST_TEST(config.real("width") == 3.0);
  BOOST_TEST(error_of([&] { config.integer("heads"); }) == file + ": /config/heads is missing");
  BOOST_TEST(error_of([&] { config.integer("dropout"); }) == file + ": /config/dropout is not an integer");
}

BOOST_AUTO_TEST_CASE(paths_that_a_file_cannot_hold_are_refused) {
  Archive archive;
  for (const std::string& path :
       Strings{"", "/a", "a/", "a//b", "a/./b", std::string("a\0b", 3), std::string(1001, 'x')}) {
    BOOST_TEST(contains(error_of([&] { archive.set(path, 1); }), "path"));
  }
  BOOST_TEST(contains(error_of([&] { archive.set("a", Tensor()); }), "absent"));
  archive.set("a", Tensor::scalar(1));
  archive.set("a/b", 1);
  const TemporaryFolder folder;
  BOOST_TEST(contains(error_of([&] { write_archive(folder / "a.h5", archive); }), "/a/b cannot be stored"));
  BOOST_TEST(std::filesystem::is_empty(folder.path()));
}

BOOST_AUTO_TEST_CASE(every_kind_of_value_comes_back) {
  check_round_trip({});
  Archive archive = sample_archive();
  archive.set("least", std::numeric_limits<std::int64_t>::min());
  archive.set("infinity", -std::numeric_limits<double>::infinity());
  archive.set("empty/text", "");
  archive.set("empty/texts", Strings{});
  archive.set("empty/one_text", Strings{""});
  archive.set("empty/integers", std::vector<std::int64_t>{});
  archive.set("empty/reals", std::vector<double>{});
  archive.set("empty/tensor", Tensor::zeros({3, 0, 2}));
  archive.set("empty", "an attribute may share its name with a group");
  archive.set("format/名前/..", 1);
  archive.set("six_axes", scrambled_tensor({2, 1, 3, 1, 2, 2}));
  archive.set("ragged_last_chunk", scrambled_tensor({2003, 101}));
  archive.set("one_wide_row", scrambled_tensor({1, 150001}));
  check_round_trip(archive);
}

BOOST_AUTO_TEST_CASE(strings_of_any_bytes_and_length_come_back) {
  std::mt19937 random(1);
  const std::string awkward("\0\x10+01 a\xFF\x80\xE7\n", 11);
  Archive archive;
  for (int list = 0; list < 20; ++list) {
    Strings strings(list == 0 ? 3000 : random() % 30);
    for (std::string& text : strings) {
      text.resize(random() % (random() % 20 == 0 ? 4000 : 8));
      for (char& byte : text) byte = awkward[random() % awkward.size()];
    }
    archive.set("lists/" + std::to_string(list), strings);
  }
  for (const int size : {1, 1023, 1024, 1025, 2048, 2049, 5000}) {
    archive.set("plain/" + std::to_string(size), std::string(size, 'x'));
    archive.set("nul/" + std::to_string(size), std::string(size, '\0'));
    archive.set("alone/" + std::to_string(size), Strings{std::string(size, 'x')});
  }
  check_round_trip(archive);
}

BOOST_AUTO_TEST_CASE(a_large_vocabulary_and_large_settings_come_back) {
  Strings words;
  for (int i = 0; i < 100'000; ++i) words.push_back("word" + std::to_string(i));
  words[7] = std::string(1'000'000, 'x');
  Archive archive;
  archive.set("vocabulary/words", words);
  archive.set("config/one_long", std::string(100'000, 's'));
  for (int i = 0; i < 1000; ++i) archive.set("config/setting" + std::to_string(i), std::string(100, 's'));
  BOOST_TEST(check_round_trip(archive) < 12'000'000U);  // 100 GB, had the long word widened every row
}

BOOST_AUTO_TEST_CASE(the_fast_checksum_is_the_plain_one) {
  std::mt19937 random(2);
  for (const std::size_t size : {0, 1, 2, 31, 32, 33, 8191, 8192, 8225, 70001}) {
    for (const int fill : {0, 255, -1}) {
      std::vector<unsigned char> bytes(size);
      for (auto& byte : bytes) byte = fill < 0 ? random() : fill;
      const auto add = [](std::uint32_t a, std::uint32_t b) { return a + b > 65535 ? a + b - 65535 : a + b; };
      std::uint32_t first = 0;
      std::uint32_t second = 0;
      for (std::size_t i = 0; i < size; i += 2) {
        first = add(first, (256 * bytes[i]) + (i + 1 < size ? bytes[i + 1] : 0));
        second = add(second, first);
      }
      BOOST_TEST(detail::fletcher32(bytes) == ((second << 16U) | first));
    }
  }
}

BOOST_AUTO_TEST_CASE(equal_archives_give_equal_files_at_any_time) {
  const TemporaryFolder folder;
  write_archive(folder / "first.h5", sample_archive());
  std::this_thread::sleep_for(std::chrono::milliseconds(1050));  // HDF5's timestamps count seconds
  write_archive(folder / "second.h5", read_archive(folder / "first.h5"));
  BOOST_TEST((read_file(folder / "first.h5") == read_file(folder / "second.h5")));
}

BOOST_AUTO_TEST_CASE(threads_may_write_and_read_one_file_at_once) {
  const TemporaryFolder folder;
  const Archive archive = sample_archive();
  std::atomic<int> good = 0;
  const auto work = [&] {
    for (int turn = 0; turn < 10; ++turn) {
      error_of([&] {
        write_archive(folder / "a.h5", archive);
        if (same_contents(read_archive(folder / "a.h5"), archive)) ++good;
      });
    }
  };
  std::vector<std::thread> team(4);
  for (std::thread& thread : team) thread = std::thread(work);
  for (std::thread& thread : team) thread.join();
  BOOST_TEST(good == 40);
}

BOOST_AUTO_TEST_CASE(loading_a_hundred_times_keeps_memory_flat) {
  const TemporaryFolder folder;
  Archive archive = sample_archive();
  archive.set("table", scrambled_tensor({100, 200}));
  write_archive(folder / "a.h5", archive);
  const auto open_files = [] {
    return std::distance(std::filesystem::directory_iterator("/proc/self/fd"), {});
  };
  const auto bytes_held = [] {
    const detail::PoolStatistics pool = detail::pool_statistics();
    return static_cast<Index>(mallinfo2().uordblks) + pool.live_bytes + pool.cached_bytes;
  };
  for (int turn = 0; turn < 5; ++turn) read_archive(folder / "a.h5");
  const auto files_before = open_files();
  const Index bytes_before = bytes_held();
  for (int turn = 0; turn < 100; ++turn) read_archive(folder / "a.h5");
  BOOST_TEST(bytes_held() - bytes_before < 50'000);
  BOOST_TEST(open_files() == files_before);
}

BOOST_AUTO_TEST_SUITE_END()

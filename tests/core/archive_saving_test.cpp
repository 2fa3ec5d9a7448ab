#include <fcntl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include <boost/test/unit_test.hpp>
#include <csignal>
#include <heed/core/archive.hpp>
#include <heed/core/detail/atomic_file.hpp>
#include <heed/core/error.hpp>
#include <support/support.hpp>

#include "archive_samples.hpp"

namespace heed::test {

/// A folder that holds one good checkpoint.
struct SavedModel {
  SavedModel() { write_archive(file, sample_archive()); }
  bool is_as_saved() const { return same_contents(read_archive(file), sample_archive()); }
  Index file_count() const { return std::distance(std::filesystem::directory_iterator(folder.path()), {}); }

  TemporaryFolder folder;
  std::string file = folder / "model.h5";
};

}  // namespace heed::test

BOOST_FIXTURE_TEST_SUITE(archive_saving, heed::test::SavedModel)
using namespace heed;
using namespace heed::test;

Archive large_archive() {
  Archive archive;
  archive.set("table", scrambled_tensor({100, 600}));
  return archive;
}

BOOST_AUTO_TEST_CASE(a_kill_during_a_save_leaves_the_old_file_and_the_next_save_tidies_up) {
  const pid_t child = fork();
  if (child == 0) {
    const detail::AtomicFile output(file);
    output.write("half a checkpoint");
    raise(SIGKILL);
  }
  BOOST_REQUIRE(waitpid(child, nullptr, 0) == child);
  BOOST_TEST(is_as_saved());
  BOOST_TEST(file_count() == 2);
  write_archive(file, large_archive());
  BOOST_TEST(file_count() == 1);
}

BOOST_AUTO_TEST_CASE(tidying_spares_a_live_writer_and_other_files) {
  const std::string neighbour = folder.write("model.h5.tmp", "the user's own");
  detail::AtomicFile slow_writer(file);
  slow_writer.write("late");
  write_archive(file, large_archive());
  slow_writer.commit();
  BOOST_TEST(read_file(file) == "late");
  BOOST_TEST(read_file(neighbour) == "the user's own");
}

BOOST_AUTO_TEST_CASE(a_limit_on_file_size_is_an_error_that_harms_nothing) {
  rlimit limit{};
  BOOST_REQUIRE(getrlimit(RLIMIT_FSIZE, &limit) == 0);
  const rlimit lowered{.rlim_cur = 100'000, .rlim_max = limit.rlim_max};
  setrlimit(RLIMIT_FSIZE, &lowered);
  const std::string error = error_of([&] { write_archive(file, large_archive()); });
  setrlimit(RLIMIT_FSIZE, &limit);
  BOOST_TEST(error == file + ": cannot be written: File too large");
  BOOST_TEST(is_as_saved());
  BOOST_TEST(file_count() == 1);
  write_archive(file, large_archive());
  BOOST_TEST(same_contents(read_archive(file), large_archive()));
}

/// Saves with `spare` bytes of address space, and exits as a program does: with 0, or with 3 after a true
/// message.
BOOST_AUTO_TEST_CASE(capped_child, *boost::unit_test::disabled() * boost::unit_test::label("child")) {
  const char* out = std::getenv("CAPPED_OUT");
  const char* spare = std::getenv("CAPPED_SPARE");
  BOOST_REQUIRE((out != nullptr && spare != nullptr));
  Archive archive;
  for (const char* name : {"a", "b", "c"}) archive.set(name, Tensor::zeros({1000, 1000}));
  const rlim_t cap = (std::stoul(read_file("/proc/self/statm")) * getpagesize()) + std::stoul(spare);
  const rlimit limit{.rlim_cur = cap, .rlim_max = cap};
  setrlimit(RLIMIT_AS, &limit);
  const std::string error = error_of([&] { write_archive(out, archive); });
  std::exit(error == "(no error)" ? 0 : (error.ends_with(": cannot be written: out of memory") ? 3 : 2));
}

BOOST_AUTO_TEST_CASE(memory_may_run_out_anywhere_in_a_save) {
  std::string statuses;
  for (int megabytes = 1; megabytes < 60 && !statuses.ends_with('0'); megabytes += 2) {
    BOOST_TEST(is_as_saved());
    const Outcome outcome = run(fmt::format(
        "CAPPED_OUT='{}' CAPPED_SPARE={}000000 ASAN_OPTIONS=detect_leaks=0:quarantine_size_mb=0 '{}' "
        "--run_test=archive_saving/capped_child",
        file, megabytes, boost::unit_test::framework::master_test_suite().argv[0]));
    BOOST_TEST((outcome.status == 0 || outcome.status == 3),
               megabytes << " MB: " << outcome.out << outcome.err);
    BOOST_TEST(file_count() == 1);
    statuses += std::to_string(outcome.status);
  }
  BOOST_TEST((statuses.starts_with("333") && statuses.ends_with('0')), statuses);
  BOOST_TEST(read_archive(file).tensor("c").size() == 1'000'000);
}

BOOST_AUTO_TEST_CASE(a_file_behind_a_user_block_reads_the_same) {
  write_archive(file, large_archive());
  std::string bytes = std::string(1024, '#') + read_file(file);
  BOOST_TEST(same_contents(read_archive(folder.write("jammed.h5", bytes)), large_archive()));
  bytes[bytes.size() / 2] ^= 1;
  BOOST_TEST(
      contains(error_of([&] { read_archive(folder.write("jammed.h5", bytes)); }), "fail their checksum"));
}

BOOST_AUTO_TEST_CASE(a_full_disk_is_an_error_that_harms_nothing) {
  // The temporary file takes the lowest free descriptor. /dev/full, put in its place, answers as a full disk.
  const int full = open("/dev/full", O_WRONLY | O_CLOEXEC);
  const int next = dup(full);
  BOOST_REQUIRE(close(next) == 0);
  const std::string error = error_of([&] {
    detail::AtomicFile output(file);
    dup2(full, next);
    output.write("a checkpoint");
    output.commit();
  });
  close(full);
  BOOST_TEST(error == "No space left on device");
  BOOST_TEST(is_as_saved());
  BOOST_TEST(file_count() == 1);
}

BOOST_AUTO_TEST_CASE(a_save_works_while_h5dump_reads_the_old_file) {
  write_archive(file, large_archive());
  const std::string command = "h5dump '" + file + "'";
  const Outcome alone = run(command);
  BOOST_REQUIRE(alone.out.size() > 300'000U);  // more than a pipe holds, so h5dump waits with the file open

  FILE* pipe = popen(command.c_str(), "r");
  std::string seen(1, static_cast<char>(std::fgetc(pipe)));
  write_archive(file, sample_archive());
  for (int byte = 0; (byte = std::fgetc(pipe)) != EOF;) seen += static_cast<char>(byte);
  BOOST_TEST(pclose(pipe) == 0);
  BOOST_TEST((seen == alone.out));
  BOOST_TEST(is_as_saved());
}

BOOST_AUTO_TEST_CASE(a_path_that_cannot_be_written_is_found_up_front) {
  heed::detail::check_writable(file);
  heed::detail::check_writable(folder / std::string(255, 'n'));
  BOOST_TEST(is_as_saved());
  BOOST_TEST(file_count() == 1);

  const auto cause = [](const std::string& path) {
    const std::string error = error_of([&] { heed::detail::check_writable(path); });
    BOOST_TEST(error == error_of([&] { write_archive(path, {}); }));
    const std::string start = path + ": cannot be written: ";
    return error.starts_with(start) ? error.substr(start.size()) : error;
  };
  BOOST_REQUIRE(mkfifo((folder / "pipe").c_str(), 0600) == 0);
  std::filesystem::create_symlink("loop", folder / "loop");
  BOOST_TEST(cause(folder / "absent/model.h5") == "the folder " + folder / "absent/" + " does not exist");
  BOOST_TEST(cause(folder.path()) == "it is a folder");
  BOOST_TEST(cause(folder / "pipe") == "it is not a regular file");
  BOOST_TEST(cause(folder / "loop") == "Too many levels of symbolic links");
  BOOST_TEST(cause(file + "/model.h5") == "Not a directory");
  BOOST_TEST(cause(folder / std::string(300, 'n')) == "File name too long");
  BOOST_TEST(cause("") == "that is not a file name");
}

BOOST_AUTO_TEST_CASE(a_save_keeps_permissions_and_symbolic_links) {
  using std::filesystem::perms;
  std::filesystem::permissions(file, perms::owner_read | perms::owner_write);
  std::filesystem::create_symlink("model.h5", folder / "latest.h5");
  write_archive(folder / "latest.h5", large_archive());
  BOOST_TEST(std::filesystem::is_symlink(folder / "latest.h5"));
  BOOST_TEST(same_contents(read_archive(file), large_archive()));
  BOOST_TEST((std::filesystem::status(file).permissions() == (perms::owner_read | perms::owner_write)));
}

BOOST_AUTO_TEST_SUITE_END()

#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <boost/test/unit_test.hpp>
#include <heed/core/detail/placement.hpp>
#include <heed/core/error.hpp>
#include <heed/core/threads.hpp>
#include <support/support.hpp>
#include <thread>

BOOST_AUTO_TEST_SUITE(thread_team)

using heed::Index;

BOOST_AUTO_TEST_CASE(pieces_depend_on_the_grain_alone) {
  for (const int team : {1, 2, 3, 8, 100}) {
    heed::set_threads(team);
    std::vector<Index> ends(143);
    heed::parallel_for(1000, 7, [&](Index begin, Index end) {
      heed::parallel_for(2, 1, [&](Index, Index) { ends[begin / 7] += end; });  // nested, so not a race
    });
    for (Index piece = 0; piece < 143; ++piece)
      BOOST_TEST(ends[piece] == 2 * std::min<Index>(1000, 7 * (piece + 1)));
  }
  heed::set_threads(0);
}

BOOST_AUTO_TEST_CASE(an_exception_reaches_the_caller) {
  heed::set_threads(3);
  const auto fail_once = [](Index begin, Index) {
    if (begin == 77) throw heed::Error("piece {}", begin);
  };
  BOOST_TEST(heed::test::error_of([&] { heed::parallel_for(100, 1, fail_once); }) == "piece 77");
  heed::set_threads(0);
}

/// Two pieces that each wait for the other to start, so that one thread alone would give up after ten
/// seconds.
bool two_threads_meet() {
  std::atomic<int> started = 0;
  std::atomic<bool> met = true;
  heed::parallel_for(2, 1, [&](Index, Index) {
    ++started;
    for (int tries = 0; started < 2 && tries < 10'000; ++tries) usleep(1000);
    if (started < 2) met = false;
  });
  return met;
}

BOOST_AUTO_TEST_CASE(a_forked_child_gets_threads_of_its_own) {
  heed::set_threads(2);
  BOOST_TEST(two_threads_meet());
  const pid_t child = fork();
  if (child == 0) {
    alarm(60);
    _exit(two_threads_meet() ? 0 : 1);
  }
  int status = -1;
  BOOST_REQUIRE(waitpid(child, &status, 0) == child);
  BOOST_TEST(status == 0);
  BOOST_TEST(two_threads_meet());
  heed::set_threads(0);
}

BOOST_AUTO_TEST_CASE(several_threads_may_run_loops_at_once) {
  heed::set_threads(3);
  std::vector<std::vector<Index>> visits(4, std::vector<Index>(20));
  {
    std::vector<std::jthread> callers;
    callers.reserve(visits.size());
    for (std::vector<Index>& own : visits) {
      callers.emplace_back([&own] {
        for (int loop = 0; loop < 2000; ++loop) heed::parallel_for(20, 1, [&](Index i, Index) { ++own[i]; });
      });
    }
  }
  for (const std::vector<Index>& own : visits) BOOST_TEST((own == std::vector<Index>(20, 2000)));
  heed::set_threads(0);
}

BOOST_AUTO_TEST_CASE(denormals_are_flushed_inside_and_only_inside) {
  const volatile float tiny = 1e-30F;
  for (const int team : {1, 2}) {
    heed::set_threads(team);
    std::vector<float> products(16, 1);
    heed::parallel_for(16, 1, [&](Index i, Index) { products[i] = tiny * 1e-10F; });
    BOOST_TEST((products == std::vector<float>(16, 0)));
    BOOST_TEST(tiny * 1e-10F > 0);
  }
  heed::set_threads(0);
}

BOOST_AUTO_TEST_CASE(a_container_limits_the_cpus) {
  const auto limit = [](const std::vector<std::pair<std::string, std::string>>& files) {
    const heed::test::TemporaryFolder root;
    for (const auto& [name, text] : files) root.write(name, text);
    return heed::detail::container_cpu_limit(root.path()).value_or(-1);
  };
  BOOST_TEST(limit({}) == -1);
  BOOST_TEST(limit({{"proc/self/cgroup", "0::/\n"}, {"sys/fs/cgroup/cpu.max", "max 100000\n"}}) == -1);
  BOOST_TEST(limit({{"proc/self/cgroup", "0::/\n"}, {"sys/fs/cgroup/cpu.max", "200000 100000\n"}}) == 2);
  BOOST_TEST(limit({{"proc/self/cgroup", "0::/pod/job\n"},
                    {"sys/fs/cgroup/pod/cpu.max", "250000 100000\n"},
                    {"sys/fs/cgroup/pod/job/cpu.max", "800000 100000\n"}}) == 3);
  BOOST_TEST(limit({{"proc/self/cgroup", "5:cpuset:/\n4:cpu,cpuacct:/docker/abc\n"},
                    {"sys/fs/cgroup/cpu/cpu.cfs_quota_us", "200000\n"},
                    {"sys/fs/cgroup/cpu/cpu.cfs_period_us", "100000\n"}}) == 2);
}

BOOST_AUTO_TEST_SUITE_END()

// Starts programs/ranks.cpp under the launcher. The right answer is one process's.
#include <algorithm>
#include <boost/test/unit_test.hpp>
#include <csignal>
#include <support/launcher.hpp>
#include <support/support.hpp>
#include <thread>

#include "toy.hpp"

BOOST_AUTO_TEST_SUITE(several_ranks)
using namespace heed;
using namespace heed::test;

#if HEED_WITH_MPI

struct Cluster {
  TemporaryFolder folder;

  Outcome play(const std::string& scene, int ranks) const {
    return run(fmt::format("{}'{}' {} '{}'", launcher(ranks), build_path("tests/programs/ranks"), scene,
                           folder.path().string()));
  }
  Outcome finish(const std::string& scene, int ranks) const {
    Outcome outcome = play(scene, ranks);
    BOOST_TEST_REQUIRE(outcome.status == 0, outcome.err);
    return outcome;
  }
  Archive seen_by(int rank) const { return read_archive(folder / fmt::format("{}.h5", rank)); }
};

const Archive& seen_alone() {
  static const Archive seen = [] {
    const Cluster one;
    one.finish("learn", 1);
    return one.seen_by(0);
  }();
  return seen;
}

void expect_close(const std::vector<double>& found, const std::vector<double>& expected) {
  BOOST_TEST_REQUIRE(found.size() == expected.size());
  for (std::size_t i = 0; i < found.size(); ++i) {
    BOOST_TEST(std::abs(found[i] - expected[i]) < 1e-4,
               "row " << i << ": " << found[i] << " for " << expected[i]);
  }
}

bool says_once(const std::string& text, const std::string& part) {
  return contains(text, part) && text.find(part) == text.rfind(part);
}

BOOST_AUTO_TEST_CASE(two_and_three_ranks_learn_what_one_does) {
  const Archive& alone = seen_alone();
  BOOST_TEST(alone.reals("plain/loss").size() == 20U);
  for (const int ranks : {2, 3}) {
    const Cluster cluster;
    const Outcome outcome = cluster.finish("learn", ranks);
    BOOST_TEST(outcome.out == "done\n");
    BOOST_TEST(says_once(outcome.err, fmt::format("training on {} ranks", ranks)), outcome.err);
    BOOST_TEST(says_once(outcome.err, "keeping the weights of step"), outcome.err);

    const Archive first = cluster.seen_by(0);
    const Archive last = cluster.seen_by(ranks - 1);
    for (const std::string kind : {"plain", "accumulating", "two_terms", "penalised", "two_rules"}) {
      BOOST_TEST_CONTEXT(kind << " on " << ranks << " ranks") {
        expect_close(first.reals(kind + "/loss"), alone.reals(kind + "/loss"));
        expect_close(first.reals(kind + "/own_scores"), alone.reals(kind + "/own_scores"));
        BOOST_TEST(last.reals(kind + "/loss") == first.reals(kind + "/loss"));
        BOOST_TEST(last.reals(kind + "/own_scores") == first.reals(kind + "/own_scores"));
      }
    }
    BOOST_TEST(last.reals("plain/rank") == std::vector<double>(20, 0));
    expect_close(last.reals("large/loss"), alone.reals("large/loss"));
    BOOST_TEST(first.integer("plain/shares") < 20);  // so some were empty
    BOOST_TEST(first_difference(last.group("plain/weights/fixed"), alone.group("plain/weights/fixed")) == "");
    const Archive saved = read_archive(cluster.folder / "model.h5");
    BOOST_TEST(first_difference(saved.group("parameters"), last.group("plain/weights")) == "");

    int common_steps = 0;
    for (const auto& [path, draw] : first.entries()) {
      if (!path.starts_with("draws/") || !last.contains(path)) continue;
      ++common_steps;
      BOOST_TEST(std::get<double>(draw) != last.real(path));
    }
    BOOST_TEST(common_steps > 0);
    const Index cpus = std::thread::hardware_concurrency();
    BOOST_TEST(first.integer("threads") <= std::max<Index>(cpus / ranks, 1));
  }
}

BOOST_AUTO_TEST_CASE(what_stops_one_rank_stops_all_and_they_can_start_anew) {
  const Cluster cluster;
  cluster.finish("fail", 3);
  for (const int rank : {0, 1, 2}) {
    const Archive seen = cluster.seen_by(rank);
    BOOST_TEST(seen.text("throw") == (rank == 2 ? "a bad share" : "rank 2: a bad share"));
    BOOST_TEST(contains(seen.text("nan"), "the loss is NaN (sqrt: "), seen.text("nan"));
    BOOST_TEST(contains(seen.text("unwritable"), "does not exist"), seen.text("unwritable"));
    BOOST_TEST(contains(seen.text("other_data"), "the training data"), seen.text("other_data"));
    BOOST_TEST(seen.text("signal") == fmt::format("signal {}", SIGTERM));
    BOOST_TEST(seen.reals("resumed/own_scores").size() <= 12U);
    BOOST_TEST(first_difference(seen.group("resumed/weights"), seen.group("unbroken/weights")) == "");
  }
  BOOST_TEST(read_file(cluster.folder / "resumed.h5") == read_file(cluster.folder / "unbroken.h5"));
}

BOOST_AUTO_TEST_CASE(a_lost_rank_ends_the_job_and_any_number_resume_it) {
  const Cluster cluster;
  const auto saved_step = [&] {
    return read_archive(cluster.folder / "model.resume.h5").integer("training/step");
  };
  const Outcome killed = cluster.play("kill", 2);
  BOOST_TEST(killed.status == 128 + SIGKILL);
  BOOST_TEST(contains(killed.err + killed.out, "signal 9"), killed.err);
  BOOST_TEST(saved_step() == 5);

  std::filesystem::remove(cluster.folder / "model.resume.h5");
  BOOST_TEST(cluster.play("terminate", 2).status != 0);
  BOOST_TEST(saved_step() == 5);

  const Outcome left = cluster.play("exit", 3);
  BOOST_TEST(left.status == 1);
  BOOST_TEST(contains(left.err, "rank 2: its program ended"), left.err);
  BOOST_TEST(saved_step() == 10);

  cluster.finish("resume", 1);
  BOOST_TEST(cluster.seen_by(0).integer("shares") == 10);
  expect_close(cluster.seen_by(0).reals("loss"), seen_alone().reals("plain/loss"));
}

#else

BOOST_AUTO_TEST_CASE(a_build_without_mpi_refuses_to_be_one_of_several) {
  const TemporaryFolder folder;
  for (const int rank : {0, 1}) {
    const Outcome outcome =
        run(fmt::format("OMPI_COMM_WORLD_RANK={} OMPI_COMM_WORLD_SIZE=2 '{}' resume '{}'", rank,
                        build_path("tests/programs/ranks"), folder.path().string()));
    BOOST_TEST(outcome.status == 1);
    BOOST_TEST(contains(outcome.err, "this build has no MPI; install libopenmpi-dev"), outcome.err);
  }
  BOOST_TEST(std::filesystem::is_empty(folder.path()));
}

#endif

BOOST_AUTO_TEST_SUITE_END()

#pragma once

#include <boost/test/unit_test.hpp>
#include <cstdlib>
#include <string>

// For a test that not every machine can run: BOOST_AUTO_TEST_CASE(name, *needs_real_data()).
namespace heed::test {

/// Unless `available()`, the test counts as skipped, and the log says that it needs `what`.
inline auto needs(bool (*available)(), const std::string& what) {
  return boost::unit_test::precondition([=](boost::unit_test::test_unit_id id) {
    if (available()) return true;
    const auto& test = boost::unit_test::framework::get(id, boost::unit_test::TUT_ANY);
    BOOST_TEST_MESSAGE("skipped: " << test.full_name() << " needs " << what);
    return false;
  });
}

inline auto needs_real_data() {
  const auto is_set = [] {
    const char* folder = std::getenv("HEED_DATA");
    return folder != nullptr && *folder != '\0';
  };
  return needs(is_set, "HEED_DATA");
}

inline auto needs_mpi() {
  return needs([] { return HEED_WITH_MPI != 0; }, "a build with MPI");
}

}  // namespace heed::test

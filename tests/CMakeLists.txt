heed_sources(sources tests/support)
add_library(test_support OBJECT ${sources})
heed_configure(test_support)
target_include_directories(test_support PUBLIC "${CMAKE_CURRENT_SOURCE_DIR}")
target_link_libraries(test_support PUBLIC Boost::unit_test_framework)
heed_use_optional(test_support SENTENCEPIECE AUDIO MPI)
target_compile_definitions(test_support PUBLIC HEED_MPIEXEC="$<$<BOOL:${HEED_WITH_MPI}>:${MPIEXEC_EXECUTABLE}>")

# Programs that the tests start, such as the ranks of an MPI job.
heed_add_programs(tests/programs program_ heed::heed)

# One program for the tests in tests/`folder`. It links only the layers named, which shows that they need no other.
function(heed_add_tests folder)
  heed_sources(sources tests/${folder})
  if(NOT sources)
    return()
  endif()
  set(name test_${folder})
  add_executable(${name} ${sources})
  heed_configure(${name})
  target_link_libraries(${name} PRIVATE test_support nlohmann_json::nlohmann_json ${ARGN})
  heed_use_optional(${name} SENTENCEPIECE AUDIO MPI)
  target_compile_options(${name} PRIVATE -O0)  # the time goes into compiling tests, not into running them
  set(environment "HEED_SOURCE_DIR=${PROJECT_SOURCE_DIR};HEED_BUILD_DIR=${PROJECT_BINARY_DIR}")
  if(HEED_SANITIZE)
    # Clang 19's OpenMP runtime leaks a block for each thread of a team that it keeps warm.
    list(APPEND environment KMP_HOT_TEAMS_MAX_LEVEL=0)
    # Shorter stacks and less memory in quarantine save a fifth of the time.
    list(APPEND environment ASAN_OPTIONS=quarantine_size_mb=16:malloc_context_size=8)
  endif()
  configure_file(suites.cmake.in ${name}_suites.cmake @ONLY)
  set_property(DIRECTORY APPEND PROPERTY TEST_INCLUDE_FILES "${CMAKE_CURRENT_BINARY_DIR}/${name}_suites.cmake")
endfunction()

heed_add_tests(core heed_core HDF5::HDF5)
heed_add_tests(autograd heed_core heed_autograd)
heed_add_tests(nn heed_core heed_autograd heed_nn)
heed_add_tests(optim heed_core heed_autograd heed_optim)
heed_add_tests(datasets heed_core heed_datasets ZLIB::ZLIB Iconv::Iconv PkgConfig::heed_archive)
heed_add_tests(scripts heed::heed)
heed_add_tests(examples heed::heed)
heed_add_tests(tools heed::tasks heed_c)

if(NOT HEED_SANITIZE)
  add_subdirectory(docs)
endif()

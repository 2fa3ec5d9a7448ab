cmake_minimum_required(VERSION 3.22)
project(heed VERSION 0.1.0 DESCRIPTION "Self-attention training on CPUs" LANGUAGES C CXX)

option(HEED_TESTS "Build the tests" ${PROJECT_IS_TOP_LEVEL})
option(HEED_EXAMPLES "Build the examples" ${PROJECT_IS_TOP_LEVEL})
option(HEED_WERROR "Treat warnings as errors" OFF)
option(HEED_SANITIZE "Build with AddressSanitizer and UBSan" OFF)

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()

include(tools/cmake/Dependencies.cmake)
include(tools/cmake/Targets.cmake)
include(tools/cmake/Libraries.cmake)

add_subdirectory(tools)
if(HEED_EXAMPLES)
  add_subdirectory(examples)
endif()
if(HEED_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()

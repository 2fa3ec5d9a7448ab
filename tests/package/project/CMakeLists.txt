# A user's project. It fetches Heed if REPOSITORY is set, and else looks for an installed one.
cmake_minimum_required(VERSION 3.22)
project(user LANGUAGES CXX)

if(REPOSITORY)
  include(FetchContent)
  FetchContent_Declare(heed GIT_REPOSITORY "${REPOSITORY}" GIT_TAG main)
  FetchContent_MakeAvailable(heed)
else()
  find_package(heed 0.1 REQUIRED)
endif()

add_executable(script script.cpp)
target_link_libraries(script PRIVATE heed::heed)

add_executable(task task.cpp ${MORE_SOURCES})
target_link_libraries(task PRIVATE heed::tasks)

foreach(source ${PROGRAMS})
  cmake_path(GET source STEM name)
  add_executable(${name} "${source}")
  target_link_libraries(${name} PRIVATE heed::tasks)
endforeach()

# As a plug-in or a Python extension would.
add_library(plugin SHARED task.cpp)
target_link_libraries(plugin PRIVATE heed::tasks)

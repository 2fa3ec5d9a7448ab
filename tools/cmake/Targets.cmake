# What every target of ours has in common.

set(heed_header_folders core autograd nn optim datasets tools/tasks)

# Headers sit beside their sources; these links let them be included as <heed/core/tensor.hpp>.
set(HEED_INCLUDE_DIR "${PROJECT_BINARY_DIR}/include")
file(MAKE_DIRECTORY "${HEED_INCLUDE_DIR}/heed")
foreach(entry heed.hpp tools/c/heed.h ${heed_header_folders})
  cmake_path(GET entry FILENAME name)
  file(CREATE_LINK "${PROJECT_SOURCE_DIR}/${entry}" "${HEED_INCLUDE_DIR}/heed/${name}" SYMBOLIC)
endforeach()

# These settings hold in Heed's folders only, and no target passes them on.
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
# The static libraries can be linked into a shared one. Without the flag, that would cost them their inlining.
if(NOT DEFINED CMAKE_POSITION_INDEPENDENT_CODE)
  set(CMAKE_POSITION_INDEPENDENT_CODE ON)
endif()
add_compile_options(-fno-semantic-interposition)
if(PROJECT_IS_TOP_LEVEL)
  # Options structs are filled by designated initialisers that leave most fields out.
  add_compile_options(-Wall -Wextra -Wpedantic -Wno-missing-field-initializers $<$<BOOL:${HEED_WERROR}>:-Werror>)
  # GCC 12 warns of overlap inside std::string's own concatenation.
  add_compile_options($<$<CXX_COMPILER_ID:GNU>:-Wno-restrict>)
else()
  # The outer project's warnings are not about our code, and its -ffast-math would hide a run that diverged.
  add_compile_options(-w -fno-fast-math)
  set(heed_headers_are SYSTEM)
  if(HEED_OPTIMIZE)
    add_compile_options("$<$<NOT:$<CONFIG:Release,RelWithDebInfo>>:-O2;-DNDEBUG>")
  else()
    message(STATUS "Heed: as HEED_OPTIMIZE is OFF, it is slow unless this project's build type optimises")
  endif()
  # A folder at a time is quickest from scratch.
  if(NOT DEFINED CMAKE_UNITY_BUILD)
    set(CMAKE_UNITY_BUILD ON)
    set(CMAKE_UNITY_BUILD_BATCH_SIZE 0)
  endif()
endif()

function(heed_configure target)
  target_compile_features(${target} PUBLIC cxx_std_20)
  target_include_directories(${target} ${heed_headers_are} PUBLIC "$<BUILD_INTERFACE:${HEED_INCLUDE_DIR}>")
  target_link_libraries(${target} PUBLIC fmt::fmt)
  if(HEED_SANITIZE)
    target_compile_options(${target} PRIVATE -fsanitize=address,undefined -fno-sanitize-recover=all -g1)
    target_link_options(${target} PUBLIC -fsanitize=address,undefined)
  endif()
endfunction()

# Links libraries that no public header names. An installed Heed gets them from heed-config.cmake.
function(heed_link_privately target)
  foreach(library ${ARGN})
    target_link_libraries(${target} PRIVATE $<BUILD_INTERFACE:${library}>)
  endforeach()
endfunction()

# Tells `target` which of the optional parts named are built, and links their libraries.
function(heed_use_optional target)
  foreach(part ${ARGN})
    target_compile_definitions(${target} PRIVATE HEED_WITH_${part}=${HEED_WITH_${part}})
    heed_link_privately(${target} ${heed_targets_of_${part}})
  endforeach()
  if(MPI IN_LIST ARGN)
    target_compile_definitions(${target} PRIVATE OMPI_SKIP_MPICXX MPICH_SKIP_MPICXX)  # the C interface only
  endif()
endfunction()

# Half of a small program's time to compile goes into heed.hpp, so a build from scratch reads it once for all.
if(CMAKE_UNITY_BUILD AND HEED_TESTS AND NOT CMAKE_DISABLE_PRECOMPILE_HEADERS)
  file(CONFIGURE OUTPUT precompiled.cpp CONTENT "int main() {}\n")
  add_executable(heed_precompiled EXCLUDE_FROM_ALL "${PROJECT_BINARY_DIR}/precompiled.cpp")
  heed_configure(heed_precompiled)
  target_precompile_headers(heed_precompiled PRIVATE <heed/heed.hpp>)
endif()

# Makes a program of each .cpp file in `folder`. Its target is the file's name after `prefix`.
function(heed_add_programs folder prefix)
  file(GLOB sources CONFIGURE_DEPENDS "${PROJECT_SOURCE_DIR}/${folder}/*.cpp")
  foreach(source ${sources})
    cmake_path(GET source STEM name)
    add_executable(${prefix}${name} ${source})
    heed_configure(${prefix}${name})
    target_link_libraries(${prefix}${name} PRIVATE ${ARGN})
    set_target_properties(${prefix}${name} PROPERTIES
      OUTPUT_NAME ${name} RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/${folder}" UNITY_BUILD OFF)
    if(TARGET heed_precompiled)
      target_precompile_headers(${prefix}${name} REUSE_FROM heed_precompiled)
    endif()
  endforeach()
endfunction()

# Sets `variable` to every .cpp file under `folder`.
function(heed_sources variable folder)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS "${PROJECT_SOURCE_DIR}/${folder}/*.cpp")
  set(${variable} ${sources} PARENT_SCOPE)
endfunction()

# Finds the system's libraries. One that is missing or too old is named, with its least version and Debian package.

function(heed_require found name package)
  if(NOT found)
    message(FATAL_ERROR "Heed needs ${name}. On Debian or Ubuntu: apt install ${package}\n"
      "If that is too old, or you have no root, see docs/install.md.")
  endif()
endfunction()

macro(heed_find name package)
  find_package(${name} QUIET ${ARGN})
  heed_require("${${name}_FOUND}" ${name} ${package})
endmacro()

macro(heed_find_at_least name least package)
  find_package(${name} ${least} QUIET ${ARGN})
  heed_require("${${name}_FOUND}" "${name} ${least} or later" ${package})
endmacro()

# Makes the target PkgConfig::heed_`name`.
macro(heed_find_module name module least package)
  pkg_check_modules(heed_${name} QUIET IMPORTED_TARGET ${module}>=${least})
  heed_require("${heed_${name}_FOUND}" "${module} ${least} or later" ${package})
  heed_note_libraries(${package} ${heed_${name}_LINK_LIBRARIES})
endmacro()

# Notes library files that a program must link beside an installed Heed, and the package that they come from.
function(heed_note_libraries package)
  set_property(GLOBAL APPEND PROPERTY heed_packages ${package})
  set_property(GLOBAL PROPERTY heed_libraries_of_${package} ${ARGN})
endfunction()

# Sets HEED_WITH_`part` to 0 or 1, from the switch HEED_`part` and from whether its libraries were found.
function(heed_decide part found name packages)
  set(HEED_WITH_${part} 0 PARENT_SCOPE)
  string(TOUPPER "${HEED_${part}}" wanted)
  if(NOT wanted)
    message(STATUS "Heed: without ${name}, as HEED_${part} is OFF")
  elseif(found)
    message(STATUS "Heed: with ${name}")
    set(HEED_WITH_${part} 1 PARENT_SCOPE)
  elseif(wanted STREQUAL "AUTO")
    message(STATUS "Heed: without ${name}. On Debian or Ubuntu: apt install ${packages}")
  else()
    heed_require(FALSE "${name}, as HEED_${part} is ON" "${packages}")
  endif()
endfunction()

heed_find(PkgConfig pkg-config)
# An outer project may have fetched these two itself.
if(NOT TARGET fmt::fmt)
  heed_find_at_least(fmt 9 libfmt-dev)
endif()
if(NOT TARGET nlohmann_json::nlohmann_json)
  heed_find_at_least(nlohmann_json 3.9 nlohmann-json3-dev)
endif()

if(CMAKE_CXX_COMPILER_ID STREQUAL "Clang")
  string(REGEX REPLACE "^([0-9]+).*" "libomp-\\1-dev" heed_openmp_package "${CMAKE_CXX_COMPILER_VERSION}")
else()
  string(REGEX REPLACE "^([0-9]+).*" "libgcc-\\1-dev" heed_openmp_package "${CMAKE_CXX_COMPILER_VERSION}")
endif()
heed_find(OpenMP ${heed_openmp_package} COMPONENTS CXX)
heed_note_libraries(${heed_openmp_package} ${OpenMP_CXX_LIBRARIES})

# Debian keeps each threading flavour of BLIS in a subfolder. Any will do: Heed calls its micro-kernel only.
set(heed_blis_folders blis-openmp blis-pthread blis-serial blis)
find_path(BLIS_INCLUDE_DIR blis.h PATH_SUFFIXES ${heed_blis_folders})
find_library(BLIS_LIBRARY blis PATH_SUFFIXES ${heed_blis_folders})
# Before 0.9 the micro-kernels take other arguments, so Heed would build and then crash. The header states no
# version, but this macro came with the new arguments.
if(BLIS_INCLUDE_DIR AND BLIS_LIBRARY)
  file(STRINGS "${BLIS_INCLUDE_DIR}/blis.h" heed_blis_will_do REGEX "define GEMM_UKR_SETUP_CT" LIMIT_COUNT 1)
endif()
if(NOT heed_blis_will_do)
  unset(BLIS_INCLUDE_DIR CACHE)  # so that the next run looks again
  unset(BLIS_LIBRARY CACHE)
  heed_require(FALSE "BLIS 0.9 or later" libblis-openmp-dev)
endif()
heed_note_libraries(libblis-openmp-dev ${BLIS_LIBRARY})
add_library(heed::blis UNKNOWN IMPORTED)
set_target_properties(heed::blis PROPERTIES
  IMPORTED_LOCATION "${BLIS_LIBRARY}" INTERFACE_INCLUDE_DIRECTORIES "${BLIS_INCLUDE_DIR}")

heed_find_module(hwy libhwy 1.0 libhwy-dev)
heed_find_module(utf8proc libutf8proc 2.6 libutf8proc-dev)
heed_find_module(archive libarchive 3.0 libarchive-dev)
heed_find_module(expat expat 2.4 libexpat1-dev)  # the first to limit how far entities expand
heed_find_module(pcre2 libpcre2-8 10.34 libpcre2-dev)

# conda's C++ libraries need the libstdc++ that lies beside them, which is newer than the compiler's.
set(heed_libstdcxx "${heed_hwy_LIBDIR}/libstdc++.so")
if(EXISTS "${heed_libstdcxx}")
  target_link_libraries(PkgConfig::heed_hwy INTERFACE "${heed_libstdcxx}")
  heed_note_libraries(libstdc++6 "${heed_libstdcxx}")
endif()

heed_find_at_least(HDF5 1.10.5 libhdf5-dev COMPONENTS C)
heed_note_libraries(libhdf5-dev ${HDF5_C_LIBRARIES})
heed_find(ZLIB zlib1g-dev)
heed_note_libraries(zlib1g-dev ${ZLIB_LIBRARIES})
heed_find(Iconv libc6-dev)
heed_note_libraries(libc6-dev ${Iconv_LIBRARIES})

if(HEED_COMMAND)
  heed_find_at_least(CLI11 2.1 libcli11-dev)
endif()
if(HEED_TESTS)
  heed_find(Boost libboost-test-dev CONFIG COMPONENTS unit_test_framework)
endif()

# The optional parts. Each that is built sets heed_targets_of_`part`.

# Not through pkg-config: on Debian 13 that asks for Protobuf's files, which the package neither needs nor brings.
set(heed_sentencepiece_found FALSE)
if(HEED_SENTENCEPIECE)
  find_path(SENTENCEPIECE_INCLUDE_DIR sentencepiece_trainer.h)
  find_library(SENTENCEPIECE_LIBRARY sentencepiece)
  find_library(SENTENCEPIECE_TRAIN_LIBRARY sentencepiece_train)
  if(SENTENCEPIECE_INCLUDE_DIR AND SENTENCEPIECE_LIBRARY AND SENTENCEPIECE_TRAIN_LIBRARY)
    set(heed_sentencepiece_found TRUE)
  endif()
endif()
heed_decide(SENTENCEPIECE ${heed_sentencepiece_found} SentencePiece libsentencepiece-dev)
if(HEED_WITH_SENTENCEPIECE)
  add_library(heed::sentencepiece INTERFACE IMPORTED)
  target_include_directories(heed::sentencepiece INTERFACE "${SENTENCEPIECE_INCLUDE_DIR}")
  target_link_libraries(heed::sentencepiece INTERFACE "${SENTENCEPIECE_TRAIN_LIBRARY}" "${SENTENCEPIECE_LIBRARY}")
  set(heed_targets_of_SENTENCEPIECE heed::sentencepiece)
  heed_note_libraries(libsentencepiece-dev "${SENTENCEPIECE_TRAIN_LIBRARY}" "${SENTENCEPIECE_LIBRARY}")
endif()

if(HEED_AUDIO)
  pkg_check_modules(heed_sndfile QUIET IMPORTED_TARGET sndfile)
  if(heed_sndfile_FOUND)
    pkg_check_modules(heed_kissfft QUIET IMPORTED_TARGET kissfft-float)
  endif()
endif()
heed_decide(AUDIO "${heed_kissfft_FOUND}" "libsndfile and KISS FFT" "libsndfile1-dev libkissfft-dev")
if(HEED_WITH_AUDIO)
  set(heed_targets_of_AUDIO PkgConfig::heed_sndfile PkgConfig::heed_kissfft)
  heed_note_libraries(libsndfile1-dev ${heed_sndfile_LINK_LIBRARIES})
  heed_note_libraries(libkissfft-dev ${heed_kissfft_LINK_LIBRARIES})
endif()

if(HEED_MPI)
  find_package(MPI QUIET COMPONENTS C)
endif()
heed_decide(MPI "${MPI_C_FOUND}" MPI "libopenmpi-dev openmpi-bin")
if(HEED_WITH_MPI)
  set(heed_targets_of_MPI MPI::MPI_C)
  heed_note_libraries(libopenmpi-dev ${MPI_C_LIBRARIES})
endif()

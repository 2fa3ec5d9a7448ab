# Finds the system's libraries. A missing one is named with its Debian package.

function(heed_require found name package)
  if(NOT found)
    message(FATAL_ERROR "Heed needs ${name}. On Debian or Ubuntu: apt install ${package}")
  endif()
endfunction()

macro(heed_find name package)
  find_package(${name} QUIET ${ARGN})
  heed_require("${${name}_FOUND}" ${name} ${package})
endmacro()

heed_find(OpenMP libomp-dev COMPONENTS CXX)
heed_find(fmt libfmt-dev)
heed_find(HDF5 libhdf5-dev COMPONENTS C)
heed_find(ZLIB zlib1g-dev)
heed_find(Iconv libc6-dev)
heed_find(nlohmann_json nlohmann-json3-dev)
heed_find(CLI11 libcli11-dev)
heed_find(PkgConfig pkg-config)

pkg_check_modules(hwy QUIET IMPORTED_TARGET libhwy)
heed_require("${hwy_FOUND}" Highway libhwy-dev)
pkg_check_modules(utf8proc QUIET IMPORTED_TARGET libutf8proc)
heed_require("${utf8proc_FOUND}" utf8proc libutf8proc-dev)

# Debian keeps each threading flavour of BLIS in a subfolder. Any will do: Heed calls its micro-kernel only.
set(heed_blis_folders blis-openmp blis-pthread blis-serial blis)
find_path(BLIS_INCLUDE_DIR blis.h PATH_SUFFIXES ${heed_blis_folders})
find_library(BLIS_LIBRARY blis PATH_SUFFIXES ${heed_blis_folders})
heed_require("${BLIS_INCLUDE_DIR}" BLIS libblis-openmp-dev)
heed_require("${BLIS_LIBRARY}" BLIS libblis-openmp-dev)
add_library(BLIS::BLIS UNKNOWN IMPORTED)
set_target_properties(BLIS::BLIS PROPERTIES
  IMPORTED_LOCATION "${BLIS_LIBRARY}" INTERFACE_INCLUDE_DIRECTORIES "${BLIS_INCLUDE_DIR}")

# Sets HEED_WITH_`part` to 0 or 1, from the switch HEED_`part` and from whether its libraries were found.
function(heed_decide part found name packages)
  set(HEED_WITH_${part} 0 PARENT_SCOPE)
  string(TOUPPER "${HEED_${part}}" wanted)
  if(NOT wanted)
    message(STATUS "Heed: without ${name}, as HEED_${part} is OFF")
  elseif(found)
    message(STATUS "Heed: with ${name}")
    set(HEED_WITH_${part} 1 PARENT_SCOPE)
  elseif(wanted STREQUAL AUTO)
    message(STATUS "Heed: without ${name}. To have it, on Debian or Ubuntu: apt install ${packages}")
  else()
    heed_require(FALSE "${name}, as HEED_${part} is ON" "${packages}")
  endif()
endfunction()

if(HEED_SENTENCEPIECE)
  pkg_check_modules(sentencepiece QUIET IMPORTED_TARGET sentencepiece)
endif()
heed_decide(SENTENCEPIECE "${sentencepiece_FOUND}" SentencePiece libsentencepiece-dev)

if(HEED_AUDIO)
  pkg_check_modules(audio QUIET IMPORTED_TARGET sndfile kissfft-float)
endif()
heed_decide(AUDIO "${audio_FOUND}" "libsndfile and KISS FFT" "libsndfile1-dev libkissfft-dev")

if(HEED_MPI)
  find_package(MPI QUIET COMPONENTS C)
endif()
heed_decide(MPI "${MPI_C_FOUND}" MPI "libopenmpi-dev openmpi-bin")

set(heed_with_SENTENCEPIECE PkgConfig::sentencepiece)
set(heed_with_AUDIO PkgConfig::audio)
set(heed_with_MPI MPI::MPI_C)

if(HEED_TESTS)
  heed_find(Boost libboost-test-dev CONFIG COMPONENTS unit_test_framework)
endif()

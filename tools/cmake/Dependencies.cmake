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
  heed_find(fmt libfmt-dev)
endif()
if(NOT TARGET nlohmann_json::nlohmann_json)
  heed_find(nlohmann_json nlohmann-json3-dev)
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
heed_require("${BLIS_INCLUDE_DIR}" BLIS libblis-openmp-dev)
heed_require("${BLIS_LIBRARY}" BLIS libblis-openmp-dev)
heed_note_libraries(libblis-openmp-dev ${BLIS_LIBRARY})
add_library(heed::blis UNKNOWN IMPORTED)
set_target_properties(heed::blis PROPERTIES
  IMPORTED_LOCATION "${BLIS_LIBRARY}" INTERFACE_INCLUDE_DIRECTORIES "${BLIS_INCLUDE_DIR}")

pkg_check_modules(heed_hwy QUIET IMPORTED_TARGET libhwy)
heed_require("${heed_hwy_FOUND}" Highway libhwy-dev)
heed_note_libraries(libhwy-dev ${heed_hwy_LINK_LIBRARIES})

# conda's C++ libraries need the libstdc++ that lies beside them, which is newer than the compiler's.
set(heed_libstdcxx "${heed_hwy_LIBDIR}/libstdc++.so")
if(EXISTS "${heed_libstdcxx}")
  target_link_libraries(PkgConfig::heed_hwy INTERFACE "${heed_libstdcxx}")
  heed_note_libraries(libstdc++6 "${heed_libstdcxx}")
endif()

pkg_check_modules(heed_utf8proc QUIET IMPORTED_TARGET libutf8proc)
heed_require("${heed_utf8proc_FOUND}" utf8proc libutf8proc-dev)
heed_note_libraries(libutf8proc-dev ${heed_utf8proc_LINK_LIBRARIES})

pkg_check_modules(heed_uchardet QUIET IMPORTED_TARGET uchardet)
heed_require("${heed_uchardet_FOUND}" uchardet libuchardet-dev)
heed_note_libraries(libuchardet-dev ${heed_uchardet_LINK_LIBRARIES})

pkg_check_modules(heed_archive QUIET IMPORTED_TARGET libarchive)
heed_require("${heed_archive_FOUND}" libarchive libarchive-dev)
heed_note_libraries(libarchive-dev ${heed_archive_LINK_LIBRARIES})

pkg_check_modules(heed_expat QUIET IMPORTED_TARGET expat)
heed_require("${heed_expat_FOUND}" expat libexpat1-dev)
heed_note_libraries(libexpat1-dev ${heed_expat_LINK_LIBRARIES})

heed_find(HDF5 libhdf5-dev COMPONENTS C)
heed_note_libraries(libhdf5-dev ${HDF5_C_LIBRARIES})
heed_find(ZLIB zlib1g-dev)
heed_note_libraries(zlib1g-dev ${ZLIB_LIBRARIES})
heed_find(Iconv libc6-dev)
heed_note_libraries(libc6-dev ${Iconv_LIBRARIES})

if(HEED_COMMAND)
  heed_find(CLI11 libcli11-dev)
endif()
if(HEED_TESTS)
  heed_find(Boost libboost-test-dev CONFIG COMPONENTS unit_test_framework)
endif()

# The optional parts. Each that is built sets heed_targets_of_`part`.

if(HEED_SENTENCEPIECE)
  pkg_check_modules(heed_sentencepiece QUIET IMPORTED_TARGET sentencepiece)
endif()
heed_decide(SENTENCEPIECE "${heed_sentencepiece_FOUND}" SentencePiece libsentencepiece-dev)
if(HEED_WITH_SENTENCEPIECE)
  set(heed_targets_of_SENTENCEPIECE PkgConfig::heed_sentencepiece)
  heed_note_libraries(libsentencepiece-dev ${heed_sentencepiece_LINK_LIBRARIES})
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

# The library heed::heed, put together from one object library per folder.

add_library(heed STATIC)
add_library(heed::heed ALIAS heed)
heed_configure(heed)

function(heed_add_layer folder)
  heed_sources(sources ${folder})
  add_library(heed_${folder} OBJECT ${sources})
  heed_configure(heed_${folder})
  target_link_libraries(heed_${folder} PRIVATE ${ARGN})
  target_sources(heed PRIVATE $<TARGET_OBJECTS:heed_${folder}>)
  heed_link_privately(heed ${ARGN})
endfunction()

heed_add_layer(core OpenMP::OpenMP_CXX heed::blis PkgConfig::heed_hwy HDF5::HDF5 ZLIB::ZLIB nlohmann_json::nlohmann_json
  PkgConfig::heed_utf8proc)
heed_add_layer(autograd)
heed_add_layer(nn nlohmann_json::nlohmann_json)
heed_add_layer(optim nlohmann_json::nlohmann_json)
heed_add_layer(datasets ZLIB::ZLIB Iconv::Iconv PkgConfig::heed_utf8proc
  PkgConfig::heed_archive PkgConfig::heed_expat PkgConfig::heed_pcre2 nlohmann_json::nlohmann_json)

# The list of the families of published models is that of their files.
heed_sources(families nn/families)
list(TRANSFORM families REPLACE "^.*/(.*)\\.cpp$" "HEED_FAMILY(\\1)\n")
list(JOIN families "" families)
file(CONFIGURE OUTPUT "${HEED_INCLUDE_DIR}/heed_families.inc" CONTENT "${families}")

heed_use_optional(heed_core MPI)
heed_use_optional(heed_datasets SENTENCEPIECE AUDIO)
heed_use_optional(heed MPI SENTENCEPIECE AUDIO)

target_compile_definitions(heed_core PRIVATE HEED_VERSION="${PROJECT_VERSION}")

# A kernel file includes itself once per vector target, so it compiles alone. Kernels are optimised in every
# build: without inlining, vector code is a hundred times slower. Contraction is off so that a value does not
# depend on which copy of a loop computed it.
heed_sources(kernels core/kernels)
set_source_files_properties(${kernels} PROPERTIES
  SKIP_UNITY_BUILD_INCLUSION ON COMPILE_OPTIONS "-O2;-ffp-contract=off")
if(HEED_SANITIZE)
  # These checks of every inlined pointer double the time to compile, and AddressSanitizer sees each access anyway.
  set_property(SOURCE ${kernels} APPEND PROPERTY COMPILE_OPTIONS
    -fno-sanitize=null,alignment,pointer-overflow,object-size)
endif()

# A script finds the sample data from any folder. The installed path moves with the prefix.
include(GNUInstallDirs)
target_compile_definitions(heed INTERFACE
  "$<BUILD_INTERFACE:HEED_SAMPLES=\"${PROJECT_SOURCE_DIR}/datasets/samples\">"
  "$<INSTALL_INTERFACE:HEED_SAMPLES=\"$<INSTALL_PREFIX>/${CMAKE_INSTALL_DATADIR}/heed/samples\">")

heed_sources(sources tools/tasks)
add_library(heed_tasks STATIC ${sources})
add_library(heed::tasks ALIAS heed_tasks)
heed_configure(heed_tasks)
target_link_libraries(heed_tasks PUBLIC heed::heed)
heed_link_privately(heed_tasks nlohmann_json::nlohmann_json)
set_target_properties(heed_tasks PROPERTIES EXPORT_NAME tasks)
if(NOT PROJECT_IS_TOP_LEVEL AND NOT HEED_INSTALL)
  set_target_properties(heed_tasks PROPERTIES EXCLUDE_FROM_ALL ON)  # built only if something links it
endif()

if(HEED_COMMAND)
  heed_sources(sources tools/cli)
  add_executable(heed_cli ${sources})
  heed_configure(heed_cli)
  heed_use_optional(heed_cli SENTENCEPIECE AUDIO MPI)  # for --version
  target_link_libraries(heed_cli PRIVATE
    heed::tasks CLI11::CLI11 nlohmann_json::nlohmann_json)
  set_target_properties(heed_cli PROPERTIES OUTPUT_NAME heed RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}")
endif()

if(HEED_C_LIBRARY)
  heed_sources(sources tools/c)
  add_library(heed_c SHARED ${sources})
  heed_configure(heed_c)
  target_link_libraries(heed_c PRIVATE heed::tasks PkgConfig::heed_utf8proc)
  # It stays loaded after dlclose, as its threads and its handlers for fork outlive any call.
  target_link_options(heed_c PRIVATE "LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/c/exports.map,-z,nodelete")
  # RPATH, unlike RUNPATH, leaves the host program's own search path in force, as conda's Python needs.
  target_link_options(heed_c PRIVATE "LINKER:--disable-new-dtags")
  set_target_properties(heed_c PROPERTIES SOVERSION 1 LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}")
endif()

# What every target of ours has in common.

# Headers sit beside their sources; these links let them be included as <heed/core/tensor.hpp>.
set(HEED_INCLUDE_DIR "${PROJECT_BINARY_DIR}/include")
file(MAKE_DIRECTORY "${HEED_INCLUDE_DIR}/heed")
foreach(entry heed.hpp core autograd nn optim datasets tools/tasks)
  cmake_path(GET entry FILENAME name)
  file(CREATE_LINK "${PROJECT_SOURCE_DIR}/${entry}" "${HEED_INCLUDE_DIR}/heed/${name}" SYMBOLIC)
endforeach()

function(heed_configure target)
  target_compile_features(${target} PUBLIC cxx_std_20)
  set_target_properties(${target} PROPERTIES CXX_EXTENSIONS OFF CXX_SCAN_FOR_MODULES OFF)
  target_include_directories(${target} PUBLIC "$<BUILD_INTERFACE:${HEED_INCLUDE_DIR}>")
  target_link_libraries(${target} PUBLIC fmt::fmt)
  # Options structs are filled by designated initialisers that leave most fields out.
  target_compile_options(${target} PRIVATE -Wall -Wextra -Wpedantic -Wno-missing-field-initializers
    $<$<BOOL:${HEED_WERROR}>:-Werror>)
  # GCC 12 warns of overlap inside std::string's own concatenation.
  target_compile_options(${target} PRIVATE $<$<CXX_COMPILER_ID:GNU>:-Wno-restrict>)
  if(HEED_SANITIZE)
    target_compile_options(${target} PRIVATE -fsanitize=address,undefined -fno-sanitize-recover=all -g1)
    target_link_options(${target} PUBLIC -fsanitize=address,undefined)
  endif()
endfunction()

# Tells `target` which of the optional parts named are built, and links their libraries.
function(heed_use_optional target)
  foreach(part ${ARGN})
    target_compile_definitions(${target} PRIVATE HEED_WITH_${part}=${HEED_WITH_${part}})
    if(HEED_WITH_${part})
      target_link_libraries(${target} PRIVATE ${heed_with_${part}})
    endif()
  endforeach()
  if(MPI IN_LIST ARGN)
    target_compile_definitions(${target} PRIVATE OMPI_SKIP_MPICXX MPICH_SKIP_MPICXX)  # the C interface only
  endif()
endfunction()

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
  endforeach()
endfunction()

# Sets `variable` to every .cpp file under `folder`.
function(heed_sources variable folder)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS "${PROJECT_SOURCE_DIR}/${folder}/*.cpp")
  set(${variable} ${sources} PARENT_SCOPE)
endfunction()

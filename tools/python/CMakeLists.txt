# The extension module of the Python package. pip runs this; Heed's own build does not.
cmake_minimum_required(VERSION 3.22)
project(heed_python LANGUAGES C CXX)

option(HEED_USE_INSTALLED "Link an installed Heed of the same version, and do not compile this checkout's" OFF)
if(HEED_USE_INSTALLED)
  find_package(heed ${SKBUILD_PROJECT_VERSION} EXACT CONFIG REQUIRED)
else()
  set(HEED_MPI OFF CACHE STRING "")
  set(HEED_AUDIO OFF CACHE STRING "")
  set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG")  # as in the release preset
  add_subdirectory(../.. heed)
endif()

find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module)
find_package(nanobind CONFIG REQUIRED)
nanobind_add_module(_native NB_STATIC native/module.cpp native/request.cpp)
target_link_libraries(_native PRIVATE heed::tasks)
# It exports nothing of the static libraries, so another module's fmt or HDF5 cannot be mixed up with ours.
# RPATH, unlike RUNPATH, leaves the interpreter's own search path in force, as conda's needs.
target_link_options(_native PRIVATE "LINKER:--exclude-libs,ALL,--as-needed,--disable-new-dtags")
set_target_properties(_native PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
install(TARGETS _native LIBRARY DESTINATION heed)

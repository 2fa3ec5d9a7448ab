# cmake --install: the command, the libraries, the public headers, the manual, the samples, and what
# find_package(heed) reads.

include(CMakePackageConfigHelpers)

install(TARGETS heed heed_tasks EXPORT heed INCLUDES DESTINATION "${CMAKE_INSTALL_INCLUDEDIR}")
install(FILES heed.hpp DESTINATION "${CMAKE_INSTALL_INCLUDEDIR}/heed")
foreach(folder ${heed_header_folders})
  file(GLOB headers CONFIGURE_DEPENDS "${folder}/*.hpp")  # those in subfolders are private
  cmake_path(GET folder FILENAME name)
  install(FILES ${headers} DESTINATION "${CMAKE_INSTALL_INCLUDEDIR}/heed/${name}")
endforeach()
install(DIRECTORY docs DESTINATION "${CMAKE_INSTALL_DOCDIR}")
install(FILES README.md CHANGELOG.md DESTINATION "${CMAKE_INSTALL_DOCDIR}")
install(DIRECTORY datasets/samples DESTINATION "${CMAKE_INSTALL_DATADIR}/heed")

# The source files that the manual links to or quotes go beside it, so that its links work there too.
file(GLOB pages CONFIGURE_DEPENDS docs/*.md)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${pages})
foreach(page ${pages})
  file(READ "${page}" text)
  string(REGEX MATCHALL "(\\(\\.\\./|cpp quote\n// )[A-Za-z0-9_./-]+" linked "${text}")
  list(TRANSFORM linked REPLACE "^(\\(\\.\\./|cpp quote\n// )" "")
  foreach(source ${linked})
    cmake_path(GET source PARENT_PATH folder)
    install(FILES "${source}" DESTINATION "${CMAKE_INSTALL_DOCDIR}/${folder}")
  endforeach()
endforeach()

if(HEED_COMMAND)
  # Libraries outside the loader's own folders, such as conda's, are still found after the install.
  set_target_properties(heed_cli PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
  install(TARGETS heed_cli)
endif()
if(HEED_C_LIBRARY)
  set_target_properties(heed_c PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
  install(TARGETS heed_c)
  install(FILES tools/c/heed.h DESTINATION "${CMAKE_INSTALL_INCLUDEDIR}/heed")
  # Its paths are relative, so that the prefix can move.
  file(RELATIVE_PATH heed_headers_from_pkgconfig "${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig" "${CMAKE_INSTALL_FULL_INCLUDEDIR}")
  configure_file(tools/c/heed.pc.in package/heed.pc @ONLY)
  install(FILES "${PROJECT_BINARY_DIR}/package/heed.pc" DESTINATION "${CMAKE_INSTALL_LIBDIR}/pkgconfig")
endif()

# One call of heed_link_dependency, in heed-config.cmake.in, for each library file that this build used.
set(heed_link_dependencies "")
get_property(heed_packages GLOBAL PROPERTY heed_packages)
foreach(package ${heed_packages})
  get_property(libraries GLOBAL PROPERTY heed_libraries_of_${package})
  foreach(library ${libraries})
    if(TARGET ${library})
      get_target_property(library ${library} LOCATION)
    endif()
    string(APPEND heed_link_dependencies "heed_link_dependency(\"${library}\" ${package})\n")
  endforeach()
endforeach()
math(EXPR heed_next_fmt "${fmt_VERSION_MAJOR} + 1")

set(heed_config_folder "${CMAKE_INSTALL_LIBDIR}/cmake/heed")
configure_file(tools/cmake/heed-config.cmake.in package/heed-config.cmake @ONLY)
write_basic_package_version_file(package/heed-config-version.cmake COMPATIBILITY AnyNewerVersion)
install(FILES "${PROJECT_BINARY_DIR}/package/heed-config.cmake"
  "${PROJECT_BINARY_DIR}/package/heed-config-version.cmake" DESTINATION "${heed_config_folder}")
install(EXPORT heed NAMESPACE heed:: FILE heed-targets.cmake DESTINATION "${heed_config_folder}")

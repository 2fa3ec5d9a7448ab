# cpack: one .deb with all that cmake --install would copy.

set(CPACK_GENERATOR DEB)
set(CPACK_VERBATIM_VARIABLES ON)
set(CPACK_STRIP_FILES ON)
set(CPACK_PACKAGE_CONTACT "The Heed maintainers" CACHE STRING "The Maintainer field of the .deb")
set(CPACK_PACKAGE_DESCRIPTION
  "The heed command, which trains and runs taggers, classifiers and translators,
and the C++20 libraries and headers for writing a model of your own.")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION science)

# dpkg-shlibdeps finds what the command needs. Only a program that links the libraries needs the -dev packages,
# so --no-install-recommends leaves them out.
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
get_property(heed_packages GLOBAL PROPERTY heed_packages)
if(HEED_WITH_MPI)
  list(APPEND heed_packages openmpi-bin)
endif()
list(JOIN heed_packages ", " heed_packages)
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "libfmt-dev, ${heed_packages}")
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "cmake, g++, hdf5-tools")

include(CPack)

file(GLOB pages CONFIGURE_DEPENDS "${PROJECT_SOURCE_DIR}/README.md" "${PROJECT_SOURCE_DIR}/docs/*.md")
set(folders "$<TARGET_PROPERTY:heed,INTERFACE_INCLUDE_DIRECTORIES>")
add_test(NAME docs COMMAND_EXPAND_LISTS
  COMMAND "${CMAKE_CURRENT_SOURCE_DIR}/compile-examples" ${pages} --
    "${CMAKE_CXX_COMPILER}" -std=c++20 "-DHEED_SAMPLES=\"samples\"" "-I$<JOIN:${folders},;-I>")
add_test(NAME pages COMMAND "${CMAKE_CURRENT_SOURCE_DIR}/check-pages" "${PROJECT_SOURCE_DIR}")

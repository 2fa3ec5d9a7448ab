add_executable(two_layer_model two_layer_model.cpp)
heed_configure(two_layer_model)
target_link_libraries(two_layer_model PRIVATE heed::heed)
set_target_properties(two_layer_model PROPERTIES UNITY_BUILD OFF)

# HEED_PYTHON is read when the test runs, not when the build is configured.
add_test(NAME pytorch COMMAND sh -c [[
  test -n "$HEED_PYTHON" && exec "$HEED_PYTHON" "$0" "$1"
  echo "skipped: set HEED_PYTHON to a Python with torch and h5py"
  exit 77]] "${CMAKE_CURRENT_SOURCE_DIR}/compare_pytorch.py" $<TARGET_FILE:two_layer_model>)
set_tests_properties(pytorch PROPERTIES SKIP_RETURN_CODE 77)

# For compare_seqeval.py.
add_executable(span_scores span_scores.cpp)
heed_configure(span_scores)
target_link_libraries(span_scores PRIVATE heed::heed)

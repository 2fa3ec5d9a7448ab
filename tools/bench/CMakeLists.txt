heed_add_programs(tools/bench "" heed::tasks nlohmann_json::nlohmann_json)

# HEED_PYTHON is read when the test runs, not when the build is configured.
add_test(NAME pytorch COMMAND sh -c [[
  test -n "$HEED_PYTHON" && exec "$HEED_PYTHON" "$0" "$1"
  echo "skipped: set HEED_PYTHON to a Python with torch and h5py"
  exit 77]] "${CMAKE_CURRENT_SOURCE_DIR}/compare_pytorch.py" $<TARGET_FILE:two_layer_model>)
set_tests_properties(pytorch PROPERTIES SKIP_RETURN_CODE 77)

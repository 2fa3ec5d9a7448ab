heed_add_programs(tools/bench "" heed::tasks nlohmann_json::nlohmann_json)

# HEED_PYTHON is read when the test runs, not when the build is configured.
function(heed_compare_with_pytorch name script program)
  add_test(NAME ${name} COMMAND sh -c [[
    test -n "$HEED_PYTHON" && exec "$HEED_PYTHON" "$0" "$1"
    echo "skipped: set HEED_PYTHON to a Python with torch and h5py"
    exit 77]] "${CMAKE_CURRENT_SOURCE_DIR}/${script}" $<TARGET_FILE:${program}>)
  set_tests_properties(${name} PROPERTIES SKIP_RETURN_CODE 77)
endfunction()

heed_compare_with_pytorch(pytorch compare_pytorch.py two_layer_model)
heed_compare_with_pytorch(pytorch-parts compare_sequence_parts.py sequence_parts)

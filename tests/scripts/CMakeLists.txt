foreach(name setup commands lint)
  add_test(NAME scripts.${name} COMMAND bash "${CMAKE_CURRENT_SOURCE_DIR}/${name}_test.sh"
                                        $<TARGET_FILE:twinptx>)
endforeach()

# It runs the build, so no other test may run beside it.
add_test(NAME scripts.readme COMMAND bash "${CMAKE_CURRENT_SOURCE_DIR}/readme_test.sh" "${PROJECT_BINARY_DIR}")
set_tests_properties(scripts.readme PROPERTIES RUN_SERIAL ON SKIP_RETURN_CODE 77)

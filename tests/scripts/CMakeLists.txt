foreach(name setup commands lint)
  add_test(NAME scripts.${name} COMMAND bash "${CMAKE_CURRENT_SOURCE_DIR}/${name}_test.sh")
endforeach()

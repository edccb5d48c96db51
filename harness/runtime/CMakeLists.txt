# The libraries that twinptx loads into a program. They lie in lib/twinptx, beside bin:
#   emulator/libcudart.so.12 and .13   the stand-in runtime
#   emulator/libcuda.so.1              ends a program that reaches for the driver
#   libtwinptx_tracer.so               records device memory, on the emulator and on a GPU

include(exports.cmake)

add_library(twinptx_guest STATIC guest.cpp)
target_link_libraries(twinptx_guest PUBLIC twinptx_results twinptx_dep::cuda ${CMAKE_DL_LIBS})
target_include_directories(twinptx_guest SYSTEM PUBLIC "${CMAKE_CURRENT_BINARY_DIR}/generated")
twinptx_target_defaults(twinptx_guest)

file(GLOB sources CONFIGURE_DEPENDS cudart/*.cpp)
list(FILTER sources EXCLUDE REGEX "/abi\\.cpp$")
add_library(twinptx_cudart OBJECT ${sources})
target_link_libraries(twinptx_cudart PUBLIC twinptx_guest twinptx_emulator twinptx_binary)
set_source_files_properties(cudart/unsupported.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
twinptx_target_defaults(twinptx_cudart)

add_custom_target(twinptx_libraries)

# Only CUDA's names are exported, under the symbol version `version`, and the library's own calls to
# them stay inside it.
function(twinptx_guest_library target file version)
  add_library(${target} MODULE ${ARGN})
  target_link_libraries(${target} PRIVATE twinptx_guest)
  twinptx_target_defaults(${target})
  cmake_path(GET file PARENT_PATH folder)
  cmake_path(GET file FILENAME name)
  set_target_properties(${target} PROPERTIES PREFIX "" SUFFIX "" OUTPUT_NAME ${name}
    LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/lib/twinptx/${folder}")
  file(CONFIGURE OUTPUT ${target}.map
       CONTENT "${version} { global: cu*; __cuda*; twinptx_emulator_hooks; local: *; };\n")
  target_link_options(${target} PRIVATE LINKER:-soname,${name},-Bsymbolic,-z,defs
    "LINKER:--version-script=${CMAKE_CURRENT_BINARY_DIR}/${target}.map")
  add_dependencies(twinptx_libraries ${target})
endfunction()

foreach(major 12 13)
  set(name libcudart.so.${major})
  twinptx_guest_library(twinptx_cudart${major} emulator/${name} ${name} cudart/abi.cpp)
  target_link_libraries(twinptx_cudart${major} PRIVATE twinptx_cudart)
  target_compile_definitions(twinptx_cudart${major} PRIVATE TWINPTX_CUDA_MAJOR=${major})
endforeach()
twinptx_guest_library(twinptx_driver emulator/libcuda.so.1 "" driver/driver.cpp)
twinptx_guest_library(twinptx_tracer libtwinptx_tracer.so "" tracer/interpose.cpp tracer/recorder.cpp)

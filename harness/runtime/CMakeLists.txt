# The core, and the libraries that twinptx loads into a program. Those lie in lib/twinptx, beside bin:
#   emulator/libcudart.so.12 and .13   cudart/ and driver/: both of CUDA's APIs, on the core
#   emulator/libcuda.so.1              forwarder/: passes each call on to one of those
#   libtwinptx_tracer.so               tracer/: records device memory, on the emulator and on a GPU

include(exports.cmake)

# The emulator does the work; -O2 here would only slow a cold build.
function(twinptx_runtime_defaults target)
  twinptx_target_defaults(${target})
  target_compile_options(${target} PRIVATE $<$<NOT:$<CONFIG:Debug>>:-O1>)
endfunction()

# It gets no path to CUDA's headers, and so cannot include one.
file(GLOB sources CONFIGURE_DEPENDS core/*.cpp)
add_library(twinptx_runtime STATIC ${sources})
target_link_libraries(twinptx_runtime PUBLIC twinptx_emulator twinptx_binary)
twinptx_runtime_defaults(twinptx_runtime)

# What all the loaded libraries need: their orders, the program's stack, and a way to give up.
file(GLOB sources CONFIGURE_DEPENDS common/*.cpp)
add_library(twinptx_runtime_common STATIC ${sources})
target_link_libraries(twinptx_runtime_common PUBLIC twinptx_results twinptx_dep::cuda ${CMAKE_DL_LIBS})
target_include_directories(twinptx_runtime_common SYSTEM PUBLIC "${CMAKE_CURRENT_BINARY_DIR}/generated")
twinptx_runtime_defaults(twinptx_runtime_common)

file(GLOB sources CONFIGURE_DEPENDS cudart/*.cpp)
list(FILTER sources EXCLUDE REGEX "/abi\\.cpp$")
add_library(twinptx_cudart OBJECT ${sources})
target_link_libraries(twinptx_cudart PUBLIC twinptx_runtime_common twinptx_runtime twinptx_toolchain)
# Its weak definitions cannot share a translation unit with the real ones.
set_source_files_properties(cudart/unsupported.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
twinptx_runtime_defaults(twinptx_cudart)

# Apart from cudart/, since it calls that through the toolkit's own header.
file(GLOB sources CONFIGURE_DEPENDS driver/*.cpp)
add_library(twinptx_driver OBJECT ${sources})
target_link_libraries(twinptx_driver PUBLIC twinptx_runtime_common twinptx_runtime twinptx_toolchain)
twinptx_runtime_defaults(twinptx_driver)

add_custom_target(twinptx_libraries)

# Only CUDA's names and the tracer's pthread_create are exported, under the symbol version `version`,
# and the library's own calls to them stay inside it.
function(twinptx_loaded_library target file version)
  add_library(${target} MODULE ${ARGN})
  target_link_libraries(${target} PRIVATE twinptx_runtime_common)
  twinptx_runtime_defaults(${target})
  cmake_path(GET file PARENT_PATH folder)
  cmake_path(GET file FILENAME name)
  set_target_properties(${target} PROPERTIES PREFIX "" SUFFIX "" OUTPUT_NAME ${name}
    LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/lib/twinptx/${folder}")
  file(CONFIGURE OUTPUT ${target}.map
       CONTENT "${version} { global: cu*; __cuda*; twinptx_emulator_hooks; pthread_create; local: *; };\n")
  target_link_options(${target} PRIVATE LINKER:-soname,${name},-Bsymbolic,-z,defs
    "LINKER:--version-script=${CMAKE_CURRENT_BINARY_DIR}/${target}.map")
  add_dependencies(twinptx_libraries ${target})
endfunction()

foreach(major 12 13)
  set(name libcudart.so.${major})
  twinptx_loaded_library(twinptx_cudart${major} emulator/${name} ${name} cudart/abi.cpp)
  target_link_libraries(twinptx_cudart${major} PRIVATE twinptx_cudart twinptx_driver)
  target_compile_definitions(twinptx_cudart${major} PRIVATE TWINPTX_CUDA_MAJOR=${major})
endforeach()
twinptx_loaded_library(twinptx_forwarder emulator/libcuda.so.1 "" forwarder/forwarder.cpp)
file(GLOB sources CONFIGURE_DEPENDS tracer/*.cpp)
twinptx_loaded_library(twinptx_tracer libtwinptx_tracer.so "" ${sources})

# cmake -D program=<twinptx> -D settings=<file> [-D update=--update] -P TwinptxRunCheck.cmake
#
# Runs `twinptx check` on the CUDA sources of a target's objects. Only the compile database knows
# them all, and it is written last. `settings` is from twinptx_check, and sets:
#
#   target, source_folder, build_folder
#   objects         those of the target and of its object libraries, among other files
#   configuration   empty unless the generator builds several
#   options, flags  for twinptx

cmake_minimum_required(VERSION 3.25)
include("${CMAKE_CURRENT_LIST_DIR}/TwinptxSources.cmake")
include("${settings}")
set(object_suffix "(o|ptx|cubin|fatbin)")

# The database's entries as a list. string(JSON) would parse the whole file once for each.
function(read_entries result database)
  if(NOT EXISTS "${database}")
    message(FATAL_ERROR "twinptx_check: there is no ${database}. Use a Ninja or Makefile generator.")
  endif()
  file(READ "${database}" text)
  string(REGEX REPLACE "^\\[\n|\n\\]\n?$" "" text "${text}")
  string(REPLACE ";" "\\u003b" text "${text}")
  string(REPLACE "[" "\\u005b" text "${text}")
  string(REPLACE "]" "\\u005d" text "${text}")
  string(REPLACE "\n},\n{" "\n};{" text "${text}")
  set(${result} "${text}" PARENT_SCOPE)
endfunction()

function(object_of result entry)
  string(JSON folder GET "${entry}" directory)
  string(JSON command GET "${entry}" command)
  # CMake 3.25's Ninja generators leave a path with spaces unquoted.
  string(REGEX MATCH ".* -o \"?(.+\\.${object_suffix})\"?( -c |$)" object "${command}")
  set(object "${CMAKE_MATCH_1}")
  cmake_path(ABSOLUTE_PATH object BASE_DIRECTORY "${folder}" NORMALIZE)
  set(${result} "${object}" PARENT_SCOPE)
endfunction()

# An object from outside the build folder may be imported, so the database need not have it.
set(wanted "")
set(unseen "")
foreach(object IN LISTS objects)
  cmake_path(NORMAL_PATH object)
  list(APPEND wanted "${object}")
  cmake_path(IS_PREFIX build_folder "${object}" is_built_here)
  if(is_built_here AND object MATCHES "/CMakeFiles/[^/]+\\.dir/.*\\.${object_suffix}$")
    list(APPEND unseen "${object}")
  elseif(object MATCHES "\\.${object_suffix}$")
    message("not checked: ${object}, which CMake does not compile itself")
  endif()
endforeach()

# Entries of other targets stay, so that a source which two targets build with different flags has
# the same two goldens in the test of either.
set(cuda_entries "")
set(sources "")
read_entries(entries "${build_folder}/compile_commands.json")
foreach(entry IN LISTS entries)
  object_of(object "${entry}")
  if(configuration AND NOT object MATCHES "\\.dir/${configuration}/")
    continue()
  endif()
  if(entry MATCHES " -x ?cu(da)? ")
    list(APPEND cuda_entries "${entry}")
    if(object IN_LIST wanted)
      string(JSON source GET "${entry}" file)
      list(APPEND sources "${source}")
    endif()
  endif()
  list(REMOVE_ITEM unseen "${object}")
endforeach()

if(unseen)
  list(JOIN unseen "\n  " unseen)
  message(FATAL_ERROR "twinptx_check: the compile database lacks these objects of ${target}. "
                      "Configure with -DCMAKE_EXPORT_COMPILE_COMMANDS=ON.\n  ${unseen}")
endif()
if(NOT sources)
  message(FATAL_ERROR "twinptx_check: ${target} has no CUDA source")
endif()

cmake_path(REPLACE_FILENAME settings compile_commands.json OUTPUT_VARIABLE database)
list(JOIN cuda_entries ",\n" text)
file(WRITE "${database}" "[\n${text}\n]\n")
list(GET sources 0 first_source)
_twinptx_config_option(config "${first_source}" "${source_folder}")
execute_process(COMMAND "${program}" check ${sources} "${database}" ${config} ${options} ${update} -- ${flags}
                RESULT_VARIABLE status)
if(NOT status EQUAL 0)
  message(FATAL_ERROR "twinptx check ended with status ${status}")
endif()

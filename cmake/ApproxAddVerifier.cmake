# approx_add_verifier(TARGET MODEL... [STATIC | SHARED | FREESTANDING | CUDA] [NAME IDENTIFIER]
#                     [ANALYSES NAME...] [CPU NAME] [OPTIONS ARGUMENT...] [DEPENDS FILE...])
#
# Makes a library to link to, which brings the header NAME.h, or with CUDA NAME.cuh. NAME is TARGET
# by default. The library is compiled again when a model, its external weights, a file in DEPENDS
# or approx-opt changes.
function(approx_add_verifier target)
  cmake_parse_arguments(PARSE_ARGV 1 arg "STATIC;SHARED;FREESTANDING;CUDA" "NAME;CPU"
    "ANALYSES;OPTIONS;DEPENDS")
  if(NOT arg_UNPARSED_ARGUMENTS)
    message(FATAL_ERROR "approx_add_verifier(${target}) needs a model, before ANALYSES or OPTIONS")
  endif()
  if(NOT arg_NAME)
    string(MAKE_C_IDENTIFIER ${target} arg_NAME)
  endif()
  set(models "")
  foreach(model IN LISTS arg_UNPARSED_ARGUMENTS)
    get_filename_component(model "${model}" ABSOLUTE)
    list(APPEND models "${model}")
  endforeach()
  list(TRANSFORM arg_ANALYSES PREPEND --analyses=)
  list(TRANSFORM arg_CPU PREPEND --cpu=)

  set(folder "${CMAKE_CURRENT_BINARY_DIR}/${target}.approx")
  file(MAKE_DIRECTORY "${folder}")
  set(emit library)
  set(header "${folder}/${arg_NAME}.h")
  set(output "${folder}/lib${arg_NAME}.a")
  set(needed m)
  if(arg_CUDA)
    set(emit cuda)
    set(header "${folder}/${arg_NAME}.cuh")
    set(output "${folder}/${arg_NAME}.cu")
  elseif(arg_SHARED)
    set(output "${folder}/lib${arg_NAME}.so")
  elseif(arg_FREESTANDING)
    list(APPEND arg_OPTIONS --freestanding)
    set(needed "")
  endif()
  add_custom_command(OUTPUT "${output}" "${header}"
    COMMAND Approx::approx-opt ${models} --emit=${emit} --name=${arg_NAME} -o "${output}"
      "--depfile=${output}.d" ${arg_ANALYSES} ${arg_CPU} ${arg_OPTIONS}
    DEPFILE "${output}.d"
    DEPENDS Approx::approx-opt ${models} ${arg_DEPENDS}
    COMMENT "Compiling the verifier ${target}"
    VERBATIM)

  if(arg_CUDA)
    if(NOT CMAKE_CUDA_COMPILER_LOADED)
      message(FATAL_ERROR "approx_add_verifier(${target} CUDA) needs enable_language(CUDA)")
    endif()
    add_library(${target} STATIC "${output}")
    target_compile_features(${target} PRIVATE cuda_std_17)
    target_include_directories(${target} SYSTEM INTERFACE "${folder}")
    return()
  endif()
  add_custom_target(${target}-compile DEPENDS "${output}" "${header}")
  add_library(${target} INTERFACE)
  add_dependencies(${target} ${target}-compile)
  target_include_directories(${target} SYSTEM INTERFACE "${folder}")
  target_link_libraries(${target} INTERFACE "${output}" ${needed})
  set_target_properties(${target} PROPERTIES APPROX_LIBRARY "${output}")
endfunction()

# Compiles through ccache when it is installed, with results shared between checkouts.

find_program(CCACHE ccache)
if(CCACHE)
  set(CMAKE_CXX_COMPILER_LAUNCHER env
    CCACHE_BASEDIR=${PROJECT_SOURCE_DIR}
    # Takes the headers from the compiler's dependency file, which saves a preprocessor run.
    CCACHE_DEPEND=1
    CCACHE_PCH_EXTSUM=1
    CCACHE_SLOPPINESS=pch_defines,time_macros
    ${CCACHE})
  # CMake's own options also name the header's source, by a path that ccache keeps absolute.
  if(CMAKE_CXX_COMPILER_ID STREQUAL Clang)
    set(CMAKE_CXX_COMPILE_OPTIONS_USE_PCH -Xclang -include-pch -Xclang <PCH_FILE>)
  endif()
endif()

# A precompiled header records its own folder, so one from another checkout fails to load once
# that checkout is gone. TARGET therefore compiles its header itself, and ccache hashes a constant
# file in its place. The headers inside it are still hashed: they are in each dependency file.
function(approx_share_users_of_precompiled_header target)
  set_target_properties(${target} PROPERTIES CXX_COMPILER_LAUNCHER "")
  file(CONFIGURE OUTPUT CMakeFiles/${target}.dir/cmake_pch.hxx.pch.sum CONTENT ${target})
endfunction()

# The skeletons are CUDA source, which the compiler holds as one string.
set(skeletons "")
foreach(name Numbers Query Rows Keys Lists Tile Products Phases)
  file(READ Skeletons/${name}.cuh contents)
  string(APPEND skeletons "\n${contents}")
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS Skeletons/${name}.cuh)
endforeach()
file(CONFIGURE OUTPUT Skeletons.inc CONTENT "R\"cuda(@skeletons@)cuda\"\n" @ONLY)

approx_add_library(ApproxTargetCUDA
  Body.cpp Bookkeeping.cpp Kernel.cpp Library.cpp Loop.cpp Program.cpp Scalars.cpp Tiles.cpp
  LINK ApproxTargetCommon)
target_include_directories(ApproxTargetCUDA PRIVATE ${CMAKE_CURRENT_BINARY_DIR})

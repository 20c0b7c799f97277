add_subdirectory(approx-opt)
if(BUILD_TESTING)
  add_subdirectory(benchmark)
endif()

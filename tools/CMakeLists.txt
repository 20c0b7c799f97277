add_subdirectory(approx-opt)

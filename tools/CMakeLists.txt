add_subdirectory(verifier)
add_subdirectory(approx-opt)

# find_package(Approx) gives the executable Approx::approx-opt and approx_add_verifier().
include(${CMAKE_CURRENT_LIST_DIR}/ApproxTargets.cmake)
include(${CMAKE_CURRENT_LIST_DIR}/ApproxAddVerifier.cmake)

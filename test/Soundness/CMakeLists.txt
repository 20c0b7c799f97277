add_executable(extended-approx-opt ExtendedCompiler.cpp)
target_link_libraries(extended-approx-opt PRIVATE ApproxCompiler)

function(add_soundness_suite suite compiler)
  add_test(NAME soundness-${suite}
    COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/run.py ${suite} --compiler $<TARGET_FILE:${compiler}>)
endfunction()

foreach(suite segment curves bounds activations radius regions overflow fusion exact-mutants
    relaxed-mutants deep undefined linear-regions jacobian steepness questions paper verify
    cancellation ties teams long-sum complete cut-short neurons curved-neurons neuron-mutants
    refined-neurons steps jumps products product-mutants precise screens probability freestanding
    differences)
  add_soundness_suite(${suite} approx-opt)
endforeach()
add_soundness_suite(extension extended-approx-opt)

# The tests build these as a user would. This gives clang-tidy their commands and headers.
set(monitor ${PROJECT_SOURCE_DIR}/examples/monitor)
foreach(name model pendulum)
  approx_add_verifier(${name} ${monitor}/pendulum.onnx FREESTANDING OPTIONS --methods=ibp)
endforeach()
add_library(freestanding-programs OBJECT board.c ${monitor}/pendulum.c)
target_link_libraries(freestanding-programs PRIVATE model pendulum)

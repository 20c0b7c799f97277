find_package(GTest REQUIRED)

add_library(ApproxMockModule STATIC MockModule.cpp)
target_link_libraries(ApproxMockModule PUBLIC ApproxModuleAbi)

add_executable(mock-verifier MockVerifier.cpp)
target_link_libraries(mock-verifier PRIVATE ApproxVerifierMain ApproxMockModule)

add_executable(runtime-test
  ApiTest.cpp BoundsTest.cpp CommandLineTest.cpp CompleteTest.cpp FormatsTest.cpp FromC.c
  HalfSpaceTest.cpp ImageTest.cpp MemoryTest.cpp MockBounds.cpp NumericTest.cpp PackingTest.cpp
  ProbabilityTest.cpp SegmentMathTest.cpp SpansTest.cpp VerifyTest.cpp)
target_link_libraries(runtime-test
  PRIVATE ApproxRuntime ApproxMockModule GTest::gmock_main gmpxx gmp)
target_compile_options(runtime-test PRIVATE -O0) # It builds in half the time.
target_compile_definitions(runtime-test PRIVATE MOCK_VERIFIER="$<TARGET_FILE:mock-verifier>")
add_dependencies(runtime-test mock-verifier)
add_test(NAME runtime COMMAND runtime-test)
set_tests_properties(runtime PROPERTIES TIMEOUT 300) # A deadlock fails instead of hanging.

set(APPROX_SANITIZE "" CACHE STRING "Instruments the runtime and its tests, as -fsanitize does")
if(APPROX_SANITIZE)
  set(sanitizers -fsanitize=${APPROX_SANITIZE} -fno-sanitize-recover=all)
  target_compile_options(ApproxModuleAbi INTERFACE ${sanitizers})
  target_link_options(ApproxModuleAbi INTERFACE ${sanitizers})
endif()

option(APPROX_FUZZ "Build a fuzz target for each parser, and instrument the runtime" OFF)
if(APPROX_FUZZ)
  set(sanitizers -fsanitize=address,undefined,fuzzer-no-link -fno-sanitize-recover=all)
  target_compile_options(ApproxRuntime PUBLIC ${sanitizers} -D_GLIBCXX_ASSERTIONS)
  target_link_options(ApproxRuntime PUBLIC ${sanitizers})
endif()
foreach(parser npy table list property)
  # Always declared, so that clang-tidy knows how the file is compiled.
  add_executable(fuzz-${parser} EXCLUDE_FROM_ALL Fuzz.cpp)
  target_compile_definitions(fuzz-${parser} PRIVATE PARSER=${parser})
  target_link_libraries(fuzz-${parser} PRIVATE ApproxRuntime)
  target_link_options(fuzz-${parser} PRIVATE -fsanitize=fuzzer)
  if(APPROX_FUZZ)
    set_target_properties(fuzz-${parser} PROPERTIES EXCLUDE_FROM_ALL OFF)
  endif()
endforeach()

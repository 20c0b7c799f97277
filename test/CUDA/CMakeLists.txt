add_subdirectory(Simulator)

set(here ${CMAKE_CURRENT_SOURCE_DIR})
set(cases ${CMAKE_CURRENT_BINARY_DIR}/cases)
set(simulator ${PROJECT_BINARY_DIR}/simulator)
set(compiler $<TARGET_FILE:approx-opt>)

add_test(NAME cuda-cases COMMAND ${here}/cases.py ${cases} --compiler ${compiler})
add_test(NAME cuda-agreement COMMAND ${here}/agree.py ${cases})
add_test(NAME cuda-device COMMAND ${here}/device.py ${cases} ${simulator} ${compiler})
add_test(NAME cuda-soundness COMMAND ${here}/../Soundness/run.py segment
  --compiler ${compiler} --device cuda --networks 2)
set(simulated cuda-agreement cuda-soundness)
foreach(suite overflow cancellation long-sum curved-neurons)
  add_test(NAME cuda-soundness-${suite}
    COMMAND ${here}/../Soundness/run.py ${suite} --compiler ${compiler} --device cuda)
  list(APPEND simulated cuda-soundness-${suite})
endforeach()
if(Python_EXECUTABLE)
  add_test(NAME cuda-counts
    COMMAND ${Python_EXECUTABLE} -B ${here}/counts.py --check --build ${PROJECT_BINARY_DIR})
endif()
# Compiling is slow, so the architectures share the networks out.
set(sm_80 ${cases}/scalars.mlir ${cases}/smooth.mlir)
set(sm_90 ${cases}/residual.mlir)
set(sm_120 ${cases}/scalars.mlir ${cases}/image.mlir)
foreach(architecture sm_80 sm_90 sm_120)
  add_test(NAME cuda-${architecture} COMMAND ${here}/nvrtc.py ${architecture} ${${architecture}}
    --compiler ${compiler} --installed ${PROJECT_BINARY_DIR}/nvrtc)
endforeach()

set_tests_properties(cuda-cases PROPERTIES FIXTURES_SETUP cuda-cases)
set_tests_properties(cuda-agreement cuda-device cuda-sm_80 cuda-sm_90 cuda-sm_120 PROPERTIES
  FIXTURES_REQUIRED cuda-cases)
set_tests_properties(${simulated}
  PROPERTIES ENVIRONMENT "LD_LIBRARY_PATH=${simulator};XDG_CACHE_HOME=${simulator}/cache")
# It then finds its programs compiled.
set_tests_properties(cuda-device PROPERTIES DEPENDS cuda-agreement)

include(${PROJECT_SOURCE_DIR}/cmake/FreestandingRuntime.cmake)
approx_add_freestanding_runtime(X86.bc --target=x86_64-linux-gnu -fPIC)
approx_add_freestanding_runtime(AArch64.bc --target=aarch64-linux-gnu -fPIC)
approx_add_freestanding_runtime(Thumb.bc --target=thumbv7em-none-eabihf -mcpu=cortex-m7)

set(headers ${PROJECT_SOURCE_DIR}/runtime/include)
file(GLOB header_files ${headers}/approx/*.h)
function(approx_join_headers root output)
  add_custom_command(OUTPUT ${output}
    COMMAND ${CMAKE_COMMAND} -DFOLDER=${headers} -DROOT=${root} -DOUTPUT=${output}
      -P ${PROJECT_SOURCE_DIR}/cmake/JoinHeaders.cmake
    DEPENDS ${header_files} ${PROJECT_SOURCE_DIR}/cmake/JoinHeaders.cmake)
endfunction()
approx_join_headers(approx/cxx.h Api.h)
approx_join_headers(approx/cuda.h Cuda.h)
approx_join_headers(approx/freestanding.h Freestanding.h)

# Assembled here, since a compiler cache would not see the files that it includes.
configure_file(Embedded.s.in Embedded.s.configured @ONLY)
file(GENERATE OUTPUT Embedded.s INPUT ${CMAKE_CURRENT_BINARY_DIR}/Embedded.s.configured)
add_custom_command(OUTPUT Embedded.o
  COMMAND ${CMAKE_C_COMPILER} -c Embedded.s -o Embedded.o
  DEPENDS ApproxRunner ApproxLibraryRuntime ApproxRuntimeStamp ${APPROX_RUNTIME_STAMP}
    X86.bc AArch64.bc Thumb.bc Api.h Cuda.h Freestanding.h Templates/Entries.cuh
    Templates/Records.cuh ${CMAKE_CURRENT_BINARY_DIR}/Embedded.s)

approx_add_library(ApproxPackage DataObject.cpp Freestanding.cpp Generated.cpp HostedRuntime.cpp
  Link.cpp Module.cpp Sources.cpp ${CMAKE_CURRENT_BINARY_DIR}/Embedded.o
  LINK ApproxAbstract ApproxTargetCPU ApproxTargetCUDA lldELF lldCommon)

add_library(ApproxModuleAbi INTERFACE)
target_include_directories(ApproxModuleAbi INTERFACE include)

# A verifier needs only libc and libm, so every other library is a header or an archive.
find_package(nlohmann_json 3.11 REQUIRED)
find_path(APPROX_FAST_FLOAT_INCLUDE fast_float/fast_float.h REQUIRED)
find_library(APPROX_ZLIB_ARCHIVE libz.a REQUIRED)
find_library(APPROX_STB_ARCHIVE libstb.a REQUIRED)

add_library(ApproxRuntime STATIC
  src/Api.cpp
  src/Verifier.cpp
  src/Devices/Budget.cpp
  src/Devices/Cpu.cpp
  src/Devices/Cuda/Card.cpp
  src/Devices/Cuda/Compiler.cpp
  src/Devices/Cuda/Cuda.cpp
  src/Devices/Cuda/Driver.cpp
  src/Devices/Device.cpp
  src/Devices/Team.cpp
  src/Drivers/Attack.cpp
  src/Drivers/Eval.cpp
  src/Drivers/Supervisor.cpp
  src/Drivers/Bounds/Bounder.cpp
  src/Drivers/Bounds/Bounds.cpp
  src/Drivers/Bounds/Plan.cpp
  src/Drivers/Bounds/Question.cpp
  src/Drivers/Bounds/Region.cpp
  src/Drivers/Bounds/Runner.cpp
  src/Drivers/Bounds/Target.cpp
  src/Drivers/Jacobian/Intervals.cpp
  src/Drivers/Jacobian/Jacobian.cpp
  src/Drivers/Jacobian/JacobianBounder.cpp
  src/Drivers/Jacobian/JacobianPlan.cpp
  src/Drivers/Jacobian/JacobianReport.cpp
  src/Drivers/Jacobian/Lipschitz.cpp
  src/Drivers/Jacobian/Multiplier.cpp
  src/Drivers/Jacobian/Norms.cpp
  src/Drivers/Jacobian/Spectral.cpp
  src/Drivers/Jacobian/Steepest.cpp
  src/Drivers/Radius/Bracket.cpp
  src/Drivers/Radius/Integral.cpp
  src/Drivers/Radius/Lane.cpp
  src/Drivers/Radius/Nearest.cpp
  src/Drivers/Radius/Radius.cpp
  src/Drivers/Radius/Search.cpp
  src/Drivers/Radius/Stationary.cpp
  src/Drivers/Segment/Answer.cpp
  src/Drivers/Segment/Binomial.cpp
  src/Drivers/Segment/Distribution.cpp
  src/Drivers/Segment/Gaps.cpp
  src/Drivers/Segment/Illustrator.cpp
  src/Drivers/Segment/Lane.cpp
  src/Drivers/Segment/Levels.cpp
  src/Drivers/Segment/Question.cpp
  src/Drivers/Segment/Records.cpp
  src/Drivers/Segment/Refinement.cpp
  src/Drivers/Segment/Relaxation.cpp
  src/Drivers/Segment/Report.cpp
  src/Drivers/Segment/Route.cpp
  src/Drivers/Segment/Sampling.cpp
  src/Drivers/Segment/Segment.cpp
  src/Drivers/Segment/Spans.cpp
  src/Drivers/Segment/Spec.cpp
  src/Drivers/Segment/Splitter.cpp
  src/Drivers/Segment/Tracks.cpp
  src/Drivers/Verify/Attacker.cpp
  src/Drivers/Verify/Frontier.cpp
  src/Drivers/Verify/InputTypes.cpp
  src/Drivers/Verify/Lane.cpp
  src/Drivers/Verify/Plane.cpp
  src/Drivers/Verify/Problem.cpp
  src/Drivers/Verify/Refuter.cpp
  src/Drivers/Verify/Relaxer.cpp
  src/Drivers/Verify/Search.cpp
  src/Drivers/Verify/Simplex.cpp
  src/Drivers/Verify/Splitter.cpp
  src/Drivers/Verify/Tester.cpp
  src/Drivers/Verify/Verify.cpp
  src/Formats/Array.cpp
  src/Formats/File.cpp
  src/Formats/Image.cpp
  src/Formats/Npy.cpp
  src/Formats/Table.cpp
  src/Formats/Writer.cpp
  src/Report/Page.cpp
  src/Report/Picture.cpp
  src/Report/Plot.cpp
  src/Report/SignMap.cpp
  src/Support/Json.cpp
  src/Support/Memory.cpp
  src/Support/Norm.cpp
  src/Support/Pages.cpp
  src/Support/Rows.cpp
  src/Support/ShortDecimal.cpp
  src/Support/Text.cpp
  src/VnnLib/Assignment.cpp
  src/VnnLib/Declarations.cpp
  src/VnnLib/Formula.cpp
  src/VnnLib/Lexer.cpp
  src/VnnLib/Parser.cpp)
target_include_directories(ApproxRuntime PUBLIC src)
target_include_directories(ApproxRuntime SYSTEM PRIVATE ${APPROX_FAST_FLOAT_INCLUDE})
target_compile_options(ApproxRuntime PRIVATE -ffunction-sections -fdata-sections)
target_link_libraries(ApproxRuntime
  PUBLIC ApproxModuleAbi
  PRIVATE nlohmann_json::nlohmann_json ${APPROX_ZLIB_ARCHIVE} ${APPROX_STB_ARCHIVE})

# Only for emitted libraries, where no other code sees its `operator new`.
add_library(ApproxRecycler OBJECT src/Library/Recycler.cpp)

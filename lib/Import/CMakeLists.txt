find_package(Protobuf REQUIRED)
find_package(ONNX CONFIG REQUIRED)
find_package(ZLIB REQUIRED)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *.cpp)
approx_add_library(ApproxImport ${sources}
  LINK ApproxActivations ApproxNet ApproxSupport onnx_proto ZLIB::ZLIB)
target_include_directories(ApproxImport PRIVATE .)
approx_use_runtime(ApproxImport Cuts.cpp Provenance.cpp)

find_package(Protobuf REQUIRED)
find_package(ONNX CONFIG REQUIRED)
find_package(ZLIB REQUIRED)

approx_add_library(ApproxImport
  Elementary.cpp Emitter.cpp Functions.cpp GraphImport.cpp Idioms.cpp Import.cpp Indices.cpp
  ExternalData.cpp Provenance.cpp
  Inputs.cpp ModelFile.cpp Node.cpp Real.cpp Refusal.cpp Tensor.cpp TensorData.cpp
  Operators/Activations.cpp Operators/Arithmetic.cpp Operators/Branches.cpp Operators/Choices.cpp
  Operators/Classical.cpp Operators/Constants.cpp Operators/Convolution.cpp Operators/Einsum.cpp
  Operators/Elementwise.cpp Operators/Extrema.cpp Operators/Filter.cpp Operators/Gates.cpp
  Operators/Indexing.cpp Operators/Maxima.cpp Operators/Normalization.cpp Operators/Products.cpp
  Operators/Reductions.cpp Operators/Resize.cpp Operators/Selection.cpp Operators/Softmax.cpp
  Operators/Sorting.cpp Operators/Table.cpp Operators/Views.cpp Operators/Window.cpp
  LINK ApproxNet ApproxSupport onnx_proto ZLIB::ZLIB)
target_include_directories(ApproxImport PRIVATE .)
approx_use_runtime(ApproxImport Provenance.cpp)

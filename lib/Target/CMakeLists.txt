approx_add_library(ApproxTargetCommon
  Common/BufferPlan.cpp Common/ConstantPool.cpp Common/Emitter.cpp Common/Program.cpp
  Common/StoredConstants.cpp
  LINK ApproxKernel ApproxModuleAbi)
approx_add_library(ApproxTargetCPU
  CPU/BatchedLoop.cpp CPU/BatchedProducts.cpp CPU/Body.cpp CPU/CodeGen.cpp CPU/Demand.cpp
  CPU/Entry.cpp CPU/Formula.cpp CPU/Gather.cpp CPU/Kernel.cpp CPU/Keys.cpp CPU/Library.cpp
  CPU/Lists.cpp CPU/Loop.cpp CPU/Machine.cpp CPU/Pass.cpp CPU/Products.cpp CPU/RowProducts.cpp
  CPU/Steps.cpp CPU/VectorBody.cpp CPU/Workspace.cpp
  LINK ApproxTargetCommon)
add_subdirectory(CUDA)

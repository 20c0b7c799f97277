approx_add_library(ApproxTargetCommon
  Common/BufferPlan.cpp Common/ConstantPool.cpp Common/Emitter.cpp Common/Program.cpp
  LINK ApproxKernel ApproxModuleAbi)
approx_add_library(ApproxTargetCPU
  CPU/CodeGen.cpp CPU/Contraction.cpp CPU/Entry.cpp CPU/Lists.cpp CPU/Loop.cpp CPU/Machine.cpp
  CPU/Workspace.cpp
  LINK ApproxTargetCommon)

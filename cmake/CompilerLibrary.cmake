# Finds MLIR and defines how the parts of the compiler are built.

find_program(LLVM_CONFIG llvm-config-22 REQUIRED)
execute_process(COMMAND ${LLVM_CONFIG} --prefix
  OUTPUT_VARIABLE llvm_prefix OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
find_package(MLIR CONFIG REQUIRED HINTS ${llvm_prefix})
find_package(LLD CONFIG REQUIRED HINTS ${llvm_prefix})
list(APPEND CMAKE_MODULE_PATH ${MLIR_CMAKE_DIR} ${LLVM_CMAKE_DIR})
include(TableGen)
include(AddLLVM)
include(AddMLIR)

add_library(ApproxHeaders INTERFACE)
target_include_directories(ApproxHeaders INTERFACE ${PROJECT_SOURCE_DIR}/include)
target_include_directories(ApproxHeaders SYSTEM INTERFACE
  ${PROJECT_BINARY_DIR}/dialects ${MLIR_INCLUDE_DIRS} ${LLVM_INCLUDE_DIRS})
target_link_libraries(ApproxHeaders INTERFACE MLIR LLVM)

# MLIR's headers take most of each file's compile time, so they are compiled once.
file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/Precompiled.cpp CONTENT "")
add_library(ApproxPrecompiled OBJECT ${PROJECT_BINARY_DIR}/Precompiled.cpp)
target_link_libraries(ApproxPrecompiled PRIVATE ApproxHeaders)
target_precompile_headers(ApproxPrecompiled PRIVATE
  <mlir/Dialect/Arith/IR/Arith.h> <mlir/Dialect/Func/IR/FuncOps.h>
  <mlir/Dialect/LLVMIR/LLVMDialect.h> <mlir/Dialect/Math/IR/Math.h> <mlir/Dialect/SCF/IR/SCF.h>
  <mlir/Dialect/Vector/IR/VectorOps.h> <mlir/IR/Builders.h> <mlir/IR/DialectImplementation.h>
  <mlir/Pass/Pass.h> <mlir/Pass/PassManager.h> <llvm/ADT/TypeSwitch.h>)
approx_share_users_of_precompiled_header(ApproxPrecompiled)

# approx_add_library(NAME SOURCE... [LINK LIBRARY...])
function(approx_add_library name)
  cmake_parse_arguments(arg "" "" LINK ${ARGN})
  add_library(${name} STATIC ${arg_UNPARSED_ARGUMENTS})
  target_link_libraries(${name} PUBLIC ApproxHeaders ${arg_LINK})
  target_precompile_headers(${name} REUSE_FROM ApproxPrecompiled)
  add_dependencies(${name} ApproxTableGen)
endfunction()

# approx_use_runtime(TARGET SOURCE...) lets these sources call the runtime's own code.
function(approx_use_runtime target)
  target_link_libraries(${target} INTERFACE $<LINK_ONLY:ApproxRuntime>)
  set_source_files_properties(${ARGN} PROPERTIES INCLUDE_DIRECTORIES
    "$<TARGET_PROPERTY:ApproxRuntime,INTERFACE_INCLUDE_DIRECTORIES>")
endfunction()

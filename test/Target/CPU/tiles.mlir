// The first loop of a product has the tallest tile: one multiply-add for each sum in registers.
// DEFINE: %{lower} = approx-opt %s --kernel-list-rows --kernel-to-cpu
// RUN: %{lower}=cpu=x86-64-v4 | FileCheck %s --check-prefixes=CHECK,V4
// RUN: %{lower}=cpu=x86-64-v3 | FileCheck %s --check-prefixes=CHECK,V3
// RUN: %{lower}=cpu=neoverse-n1 | FileCheck %s --check-prefixes=CHECK,ARM
// RUN: not %{lower}=cpu=z80 2>&1 | FileCheck %s --check-prefix=UNKNOWN
// RUN: not approx-opt %s --kernel-to-cpu 2>&1 | FileCheck %s --check-prefix=UNLISTED

// CHECK-LABEL:  llvm.func @rows_1to64
// CHECK:          scf.while
// 24 of 32 registers, 12 of 16, and on Arm 24 of 32, since a vector takes two.
// V4-COUNT-24:      fmuladd{{.*}} -> vector<16xf32>
// V3-COUNT-12:      fmuladd{{.*}} -> vector<8xf32>
// ARM-COUNT-12:     fmuladd{{.*}} -> vector<8xf32>
// CHECK-NOT:        fmuladd
// CHECK:          scf.while

// UNKNOWN: no processor is called "z80"
// UNLISTED: run --kernel-list-rows first

!rows = !kernel.rows<1x64xf32>
#dense = #net.term<edges = dense<0> : tensor<1x3xi32>, matrices = dense<0.5> : tensor<1x1x64xf32>>

func.func @program() attributes {kernel.arguments = {count = i64, rows = tensor<?x1xf64>}} {
  %x = kernel.load "count" of "rows" {order = dense<0> : tensor<1xi32>} : <1x1xf32>
  %y = kernel.contract <1x64xf32> [#dense] rows(%x) {absolute = array<i1>, depth = 2}
      : (!kernel.rows<1x1xf32>) -> !rows {
    kernel.yield
  }
  return
}

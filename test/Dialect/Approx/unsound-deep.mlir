// RUN: approx-opt %s
// A rectified chain is wrong at its dead neurons, so only a ReLU may read it.

// RUN: sed 's/"relu"> %%sums/"tanh"> %%sums/' %s | not approx-opt - 2>&1 | FileCheck %s
// RUN: sed 's/"relu"> %%hull/"tanh"> %%hull/' %s | not approx-opt - 2>&1 | FileCheck %s
// RUN: sed 's/decide %%after/decide %%sums/' %s | not approx-opt - 2>&1 | FileCheck %s
// CHECK: error: 'approx.linear' op can be rectified only as a chain that goes to a ReLU

// RUN: sed '/%%around = /s/]/] {precise}/' %s | not approx-opt - 2>&1 | FileCheck %s --check-prefix=PRECISE
// PRECISE: error: 'approx.linear' op can be precise only for a chain

!chain = !approx.chain<1x2xf64>
!box = !approx.box<1x2xf64>
#order = dense<[0, 1]> : tensor<2xi32>
#dense = #net.term<edges = dense<0> : tensor<1x3xi32>, matrices = dense<0.5> : tensor<1x2x2xf32>>

func.func @segment() {
  %x = approx.segment {order = #order, precise} : !chain
  %before = approx.hull %x : (!chain) -> !box
  %around = approx.linear %before [#dense] : (!box) -> !box
  %sums = approx.linear %x [#dense] rectified %around {precise} : (!chain, !box) -> !chain
  %hull = approx.hull %sums : (!chain) -> !box
  %next = approx.activate <"relu"> %hull : !box
  %after = approx.activate <"relu"> %sums : !chain
  approx.decide %after {order = #order} : !chain
  return
}

// RUN: split-file %s %t
// RUN: approx-opt %t/maximum.mlir --net-interpret=analyses=bounds | FileCheck %s --check-prefix=FOUND
// RUN: approx-opt %t/maximum.mlir --emit=verifier --analyses=bounds -o %t/verifier
// RUN: %t/verifier bounds --lower=0,1,-4 --upper=3,2,-3 --method ibp --precision f64 --json \
// RUN:   | FileCheck %s --check-prefix=TIGHT

// Must not fire: the ReLU's argument subtracts another neuron than the sum adds.
// RUN: sed 's/\[\[-1.0\], \[1.0\], \[0.0\]\]/[[0.0], [1.0], [-1.0]]/' %t/maximum.mlir \
// RUN:   | approx-opt - --net-interpret=analyses=bounds | FileCheck %s --check-prefix=MISSED
// Must not fire: a weight is not 1.
// RUN: sed 's/\[\[-1.0\], \[1.0\]/[[-1.0], [2.0]/' %t/maximum.mlir \
// RUN:   | approx-opt - --net-interpret=analyses=bounds | FileCheck %s --check-prefix=MISSED
// Must not fire: the ReLU's argument has a bias.
// RUN: sed 's/\[#lead\]/[#lead] {bias = dense<1.0> : tensor<1x1xf64>}/' %t/maximum.mlir \
// RUN:   | approx-opt - --net-interpret=analyses=bounds | FileCheck %s --check-prefix=MISSED

// FOUND-LABEL: @ibp.f64
// FOUND:         %[[MAX:.+]] = approx.max
// FOUND-NEXT:    approx.output %[[MAX]]
// TIGHT:       "lower":[0.99999{{[0-9]*}},-4.00000{{[0-9]*}}],"upper":[3.00000{{[0-9]*}},-2.99999
// MISSED-NOT:  approx.max

//--- maximum.mlir
!x = tensor<1x3xf64>
!one = tensor<1x1xf64>
!y = tensor<1x2xf64>
#edge = dense<0> : tensor<1x3xi32>
#lead = #net.term<edges = #edge, matrices = dense<[[[-1.0], [1.0], [0.0]]]> : tensor<1x3x1xf32>>
#firsts = #net.term<edges = #edge,
                    matrices = dense<[[[1.0, 0.0], [0.0, 0.0], [0.0, 1.0]]]> : tensor<1x3x2xf32>>
#gains = #net.term<edges = #edge, matrices = dense<[[[1.0, 0.0]]]> : tensor<1x1x2xf32>>

// (max(x0, x1), x2)
func.func @network(%x: !x) -> !y {
  %lead = net.linear %x [#lead] : (!x) -> !one
  %gain = net.activation <"relu"> %lead : !one
  %y = net.linear %x, %gain [#firsts, #gains] : (!x, !one) -> !y
  return %y : !y
}

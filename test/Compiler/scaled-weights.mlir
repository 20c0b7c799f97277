// Scaled and transposed weights mean the same to the compiler and to the verifier that packs them.

// RUN: approx-opt %s --emit=verifier --analyses=bounds,jacobian -o %t
// RUN: %t eval --input 1,10 --json | FileCheck %s --check-prefix=VALUE
// RUN: %t bounds --center 1,10 --eps 1 --precision f32 --method crown --json | FileCheck %s --check-prefix=BOUNDS
// RUN: %t lipschitz --global --norm inf --json | FileCheck %s --check-prefix=SLOPE

// The first layer is [[1, 8, 1.5], [2, 10, 1.5]], and the second takes 1, 2 and 3 times its outputs.
// VALUE: "output":[286.5]
// BOUNDS: "lower":[238.4{{[0-9]*}}],"upper":[334.5{{[0-9]*}}]
// SLOPE: "upper":{{\[?}}48.000

#first = #net.term<edges = dense<0> : tensor<1x3xi32>,
    matrices = #weights.scaled<source = dense<[[[1.0, 2.0, 3.0], [4.0, 5.0, 6.0]]]> : tensor<1x2x3xf32>,
                               rows = dense<[[1.0, 0.5]]> : tensor<1x2xf64>,
                               columns = dense<[[1.0, 4.0, 0.5]]> : tensor<1x3xf64>> : tensor<1x2x3xf64>>
#second = #net.term<edges = dense<0> : tensor<1x3xi32>,
    matrices = #weights.transposed<dense<[[[1.0, 2.0, 3.0]]]> : tensor<1x1x3xf32>> : tensor<1x3x1xf32>>

func.func @network(%x: tensor<1x2xf64>) -> tensor<1x1xf64> {
  %sums = net.linear %x [#first] : (tensor<1x2xf64>) -> tensor<1x3xf64>
  %hidden = net.activation <"relu"> %sums : tensor<1x3xf64>
  %y = net.linear %hidden [#second] : (tensor<1x3xf64>) -> tensor<1x1xf64>
  return %y : tensor<1x1xf64>
}

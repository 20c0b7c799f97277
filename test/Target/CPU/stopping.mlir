// A stop ends a program within its long kernels. stopping.c says how that is measured.

// RUN: rm -rf %t && mkdir %t && cd %t
// RUN: approx-opt %s --emit=library --analyses=bounds -o libwide.a
// RUN: %cc %S/stopping.c libwide.a -lm -o stopping && ./stopping

!wide = tensor<1x512xf64>
#dense = #net.term<edges = dense<0> : tensor<1x3xi32>, matrices = dense<0.01> : tensor<1x512x512xf32>>
#last = #net.term<edges = dense<0> : tensor<1x3xi32>, matrices = dense<0.5> : tensor<1x512x2xf32>>

func.func @network(%x: !wide) -> tensor<1x2xf64> {
  %first = net.linear %x [#dense] : (!wide) -> !wide
  %hidden = net.activation <"relu"> %first : !wide
  %second = net.linear %hidden [#dense] : (!wide) -> !wide
  %later = net.activation <"relu"> %second : !wide
  %y = net.linear %later [#last] : (!wide) -> tensor<1x2xf64>
  return %y : tensor<1x2xf64>
}

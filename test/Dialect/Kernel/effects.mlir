// RUN: approx-opt %s --cse | FileCheck %s

!plane = !kernel.plane<1x1xf64>
#order = dense<0> : tensor<1xi32>

// CHECK-LABEL: @unused_kernel_is_dropped
// CHECK-NEXT:    return
func.func @unused_kernel_is_dropped() attributes {kernel.arguments = {x = f64}} {
  %unused = kernel.map <1x1xf64> : () -> !plane {
    %x = kernel.read "x"
    kernel.yield %x : f64
  }
  return
}

// Must not fire: one of the equal planes is changed, and the write has no result to be used.
// CHECK-LABEL: @equal_kernels_keep_their_own_planes
// CHECK:         %[[A:.+]] = kernel.map
// CHECK:         %[[B:.+]] = kernel.map
// CHECK:         kernel.set %[[A]]
// CHECK:         kernel.get %[[B]]
// CHECK:         kernel.write
func.func @equal_kernels_keep_their_own_planes()
    attributes {kernel.arguments = {x = f64}, kernel.results = {y = tensor<1xf64>}} {
  %a = kernel.map <1x1xf64> : () -> !plane {
    %x = kernel.read "x"
    kernel.yield %x : f64
  }
  %b = kernel.map <1x1xf64> : () -> !plane {
    %x = kernel.read "x"
    kernel.yield %x : f64
  }
  kernel.map <1x1xf64> : () -> () {
    %zero = arith.constant 0.0 : f64
    kernel.set %a, %zero : <1x1xf64>
    %y = kernel.get %b : <1x1xf64>
    kernel.write %y to "y" {order = #order}
    kernel.yield
  }
  return
}

// RUN: not approx-opt %s --emit=cuda 2>&1 | FileCheck %s

// No bound allows for the error of CUDA's own exp.
// CHECK: error: 'math.exp' op has no exact form in CUDA
func.func @library_function()
    attributes {kernel.arguments = {x = f64}, kernel.results = {y = tensor<1xf64>}} {
  kernel.map <1x1xf64> : () -> () {
    %x = kernel.read "x"
    %grown = math.exp %x : f64
    kernel.write %grown to "y" {order = dense<[0]> : tensor<1xi32>}
    kernel.yield
  }
  return
}

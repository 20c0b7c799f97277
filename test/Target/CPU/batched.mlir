// A batched program gives each query its own rows and its own tally. batched.c has the numbers.

// RUN: rm -rf %t && mkdir %t && cd %t
// RUN: approx-opt %s --emit=library -o libslots.a
// RUN: %cc %S/batched.c libslots.a -lm -o batched && ./batched

module attributes {approx.description = "{}", approx.input_size = 2, approx.output_size = 1} {
func.func @batched()
    attributes {kernel.batched, kernel.arguments = {slot = tensor<2xi64>, alpha = tensor<?xf64>},
                kernel.results = {sum = f64, tuned = tensor<?xf64>}} {
  kernel.map <1x2xf64> : () -> () {
    %zero = arith.constant 0.0 : f64
    %slot = kernel.read "slot" {order = dense<[0, 1]> : tensor<2xi32>}
    %has_slot = arith.cmpf oge, %slot, %zero : f64
    %slope = kernel.where %has_slot else(%zero) : (f64) -> f64 {
      %alpha = kernel.read "alpha" row %slot : f64
      kernel.write %alpha to "tuned" row %slot : f64
      kernel.yield %alpha : f64
    }
    kernel.tally 0, %slope : f64
    kernel.yield
  }
  kernel.map <1x1xf64> : () -> () {
    %sum = kernel.total 0
    kernel.write %sum to "sum"
    kernel.yield
  }
  return
}
}

// RUN: approx-opt %s --emit=cuda | FileCheck %s

// A row is touched only if the call has it, and a query's own tallies are those of row 0.
// CHECK-LABEL: {{^}}map(
// CHECK:         [[SLOT:v[0-9]+]] = query.field<i64>(launch.arguments[1])
// CHECK:         if (v{{[0-9]+}}) {
// CHECK-NEXT:      = launch.arguments[0].hasRow([[SLOT]]) ? {{.*}} : bitcast(~u64(0));
// CHECK-NEXT:      if (launch.results[1].hasRow([[SLOT]])) query.field<double>(launch.results[1])
// CHECK:         query.tally<false>(neuron, 0, 0,
// CHECK-LABEL: {{^}}map_1(
// CHECK:         *query.tallyOf(0, 0)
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

// RUN: approx-opt %s --emit=cuda | FileCheck %s

// A product and a sum stay two roundings, and constants are exact.
// CHECK-LABEL: {{^}}map_1x2(
// CHECK:         const double [[X:v[0-9]+]] = query.arguments[0];
// CHECK-NEXT:    const double [[TENTH:v[0-9]+]] = 0x1.999999999999ap-4;
// CHECK-NEXT:    const double [[PRODUCT:v[0-9]+]] = ieee::mul([[X]], [[TENTH]]);
// CHECK-NEXT:    const double [[SUM:v[0-9]+]] = ieee::add([[PRODUCT]], [[X]]);
// CHECK-NEXT:    query.results[{{.*}}] = [[SUM]];
func.func @as_written() attributes {kernel.arguments = 1, kernel.results = 3} {
  kernel.map <1x2xf64> : () -> () {
    %x = kernel.read 0
    %tenth = arith.constant 0.1 : f64
    %product = arith.mulf %x, %tenth : f64
    %sum = arith.addf %product, %x : f64
    kernel.write %sum at 0 {order = dense<[0, 1]> : tensor<2xi32>}
    kernel.yield
  }
  return
}

// An unordered comparison is true for a NaN, so it is not `<`.
// CHECK-LABEL: {{^}}map_1x3(
// CHECK:         const float [[X:v[0-9]+]] = __double2float_rn(
// CHECK-NEXT:    const float [[INFINITY:v[0-9]+]] = bitcast(u32(0x7f800000));
// CHECK-NEXT:    = !([[X]] >= [[INFINITY]]);
func.func @not_a_number() attributes {kernel.arguments = 1, kernel.results = 3} {
  kernel.map <1x3xf32> : () -> () {
    %wide = kernel.read 0
    %x = arith.truncf %wide : f64 to f32
    %infinity = arith.constant 0x7F800000 : f32
    %below = arith.cmpf ult, %x, %infinity : f32
    %answer = arith.uitofp %below : i1 to f64
    kernel.write %answer at 0 {order = dense<[0, 1, 2]> : tensor<3xi32>}
    kernel.yield
  }
  return
}

// A program's name cannot leave its comment.
// CHECK: // The program "two\0Alines" launches:
func.func @"two\0Alines"() attributes {kernel.arguments = 0, kernel.results = 0} {
  return
}

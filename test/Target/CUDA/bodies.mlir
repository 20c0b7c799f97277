// RUN: approx-opt %s --emit=cuda | FileCheck %s

// A product and a sum stay two roundings, and constants are exact.
// CHECK-LABEL: {{^}}map(
// CHECK:         const double [[X:v[0-9]+]] = query.read(launch, 0, {{.*}});
// CHECK-NEXT:    const double [[TENTH:v[0-9]+]] = 0x1.999999999999ap-4;
// CHECK-NEXT:    const double [[PRODUCT:v[0-9]+]] = ieee::mul([[X]], [[TENTH]]);
// CHECK-NEXT:    const double [[SUM:v[0-9]+]] = ieee::add([[PRODUCT]], [[X]]);
// CHECK-NEXT:    query.field<double>(launch.results[0])[{{.*}}] = [[SUM]];
func.func @as_written()
    attributes {kernel.arguments = {x = f64}, kernel.results = {y = tensor<3xf64>}} {
  kernel.map <1x2xf64> : () -> () {
    %x = kernel.read "x"
    %tenth = arith.constant 0.1 : f64
    %product = arith.mulf %x, %tenth : f64
    %sum = arith.addf %product, %x : f64
    kernel.write %sum to "y" {order = dense<[0, 1]> : tensor<2xi32>}
    kernel.yield
  }
  return
}

// An unordered comparison is true for a NaN, so it is not `<`.
// CHECK-LABEL: {{^}}map_1(
// CHECK:         const float [[X:v[0-9]+]] = __double2float_rn(
// CHECK-NEXT:    const float [[INFINITY:v[0-9]+]] = bitcast(u32(0x7f800000));
// CHECK-NEXT:    = !([[X]] >= [[INFINITY]]);
func.func @not_a_number()
    attributes {kernel.arguments = {x = f64}, kernel.results = {y = tensor<3xf64>}} {
  kernel.map <1x3xf32> : () -> () {
    %wide = kernel.read "x"
    %x = arith.truncf %wide : f64 to f32
    %infinity = arith.constant 0x7F800000 : f32
    %below = arith.cmpf ult, %x, %infinity : f32
    %answer = arith.uitofp %below : i1 to f64
    kernel.write %answer to "y" {order = dense<[0, 1, 2]> : tensor<3xi32>}
    kernel.yield
  }
  return
}

// A program's name cannot leave its comment.
// CHECK: // The program "two\0Alines" runs:
func.func @"two\0Alines"() attributes {kernel.arguments = {}} {
  return
}

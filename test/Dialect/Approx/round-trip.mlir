// RUN: approx-opt %s | approx-opt - | FileCheck %s
// RUN: approx-opt %s --mlir-print-op-generic | approx-opt - | FileCheck %s

#dense = #net.term<edges = dense<0> : tensor<1x3xi32>, matrices = dense<0.5> : tensor<1x2x3xf32>>
#two = dense<[1, 0]> : tensor<2xi32>
#three = dense<[2, 0, 1]> : tensor<3xi32>

// CHECK-LABEL: @point
// CHECK-NEXT:    %[[X:.+]] = approx.point "x" {order = dense<[1, 0]> : tensor<2xi32>} : !approx.point<1x2xf32>
// CHECK-NEXT:    %[[Y:.+]] = approx.linear %[[X]] [#net.term<{{.+}}>] {bias = {{.+}}} : (!approx.point<1x2xf32>) -> !approx.point<1x3xf32>
// CHECK-NEXT:    %[[Z:.+]] = approx.activate <"leaky_relu", [1.250000e-01]> %[[Y]] : !approx.point<1x3xf32>
// CHECK-NEXT:    approx.output %[[Z]] to "y" {order = dense<[2, 0, 1]> : tensor<3xi32>} : !approx.point<1x3xf32>
func.func @point() {
  %x = approx.point "x" {order = #two} : !approx.point<1x2xf32>
  %y = approx.linear %x [#dense] {bias = dense<1.0> : tensor<1x3xf64>}
      : (!approx.point<1x2xf32>) -> !approx.point<1x3xf32>
  %z = approx.activate <"leaky_relu", [0.125]> %y : !approx.point<1x3xf32>
  approx.output %z to "y" {order = #three} : !approx.point<1x3xf32>
  return
}

// CHECK-LABEL: @chain
// CHECK-NEXT:    %[[X:.+]] = approx.segment {order = {{.+}}} : !approx.chain<2x1xf64>
// CHECK-NEXT:    %[[M:.+]] = approx.margins %[[X]] {order = {{.+}}} : !approx.chain<2x1xf64>
// CHECK-NEXT:    approx.decide %[[M]] {order = {{.+}}} : !approx.chain<2x1xf64>
func.func @chain() {
  %x = approx.segment {order = #two} : !approx.chain<2x1xf64>
  %m = approx.margins %x {order = #two} : !approx.chain<2x1xf64>
  approx.decide %m {order = #two} : !approx.chain<2x1xf64>
  return
}

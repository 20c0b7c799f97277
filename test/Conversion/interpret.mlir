// RUN: approx-opt %s --net-interpret=analyses=segment | FileCheck %s --implicit-check-not=@network
// RUN: approx-opt %s --net-interpret=analyses=eval | FileCheck %s --check-prefix=EVAL

// CHECK:       module attributes {{.*}}approx.input_size = 4 : i64, approx.output_size = 4 : i64

// The reorders become the orders of the fields, and the output's is inverted.
// CHECK-LABEL: @eval() attributes {kernel.arguments = {input = tensor<4xf64>}, kernel.results = {output = tensor<4xf64>}}
// CHECK-NEXT:    %[[X:.+]] = approx.point "input" {order = dense<[0, 2, 1, 3]> : tensor<4xi32>} : !approx.point<2x2xf64>
// CHECK-NEXT:    %[[A:.+]] = approx.activate <"relu"> %[[X]]
// CHECK-NEXT:    %[[Y:.+]] = approx.linear %[[A]], %[[X]] {{.*}}bias = {{.*}}bias_radius =
// CHECK-NEXT:    approx.output %[[Y]] to "output" {order = dense<[3, 0, 1, 2]> : tensor<4xi32>}

// CHECK-LABEL: @segment()
// CHECK-SAME:    {begin = f64, end = f64, from = tensor<4xf64>, pivot = i64, spread = tensor<?xf64>, threshold = tensor<4xf64>, to = tensor<4xf64>}
// CHECK-NEXT:    %[[X:.+]] = approx.segment {{.*}} : !approx.chain<2x2xf64>
// CHECK-NEXT:    %[[A:.+]] = approx.activate <"relu"> %[[X]]
// CHECK-NEXT:    %[[Y:.+]] = approx.linear %[[A]], %[[X]] {{.*}}bias = {{.*}}bias_radius =
// CHECK-NEXT:    %[[M:.+]] = approx.margins %[[Y]]
// CHECK-NEXT:    approx.decide %[[M]] {order = dense<[3, 0, 1, 2]> : tensor<4xi32>}

// EVAL:     func.func @eval
// EVAL-NOT: func.func

!pixels = tensor<2x2xf64>
#copy = #net.term<edges = dense<[[0, 0, 0], [1, 1, 0]]> : tensor<2x3xi32>,
                  matrices = dense<1.0> : tensor<1x2xf32>>

func.func @network(%input: tensor<1x4xf64>) -> tensor<1x4xf64> {
  %x = net.reorder %input {order = dense<[0, 2, 1, 3]> : tensor<4xi32>} : tensor<1x4xf64> -> !pixels
  %a = net.activation <"relu"> %x : !pixels
  %y = net.linear %a, %x [#copy, #copy]
      {bias = dense<0.5> : tensor<1x2xf64>, bias_radius = dense<0.25> : tensor<1x2xf64>}
      : (!pixels, !pixels) -> !pixels
  %output = net.reorder %y {order = dense<[1, 2, 3, 0]> : tensor<4xi32>} : !pixels -> tensor<1x4xf64>
  return %output : tensor<1x4xf64>
}

// RUN: approx-opt %s --net-fold --mlir-print-local-scope | FileCheck %s

!pair = tensor<1x2xf64>
#full = #net.term<edges = dense<0> : tensor<1x3xi32>,
                  matrices = dense<[[[1.0, 2.0], [3.0, 4.0]]]> : tensor<1x2x2xf32>>
#copy = #net.term<edges = dense<0> : tensor<1x3xi32>, matrices = dense<1.0> : tensor<1x2xf32>>
#scale = #net.term<edges = dense<0> : tensor<1x3xi32>,
                   matrices = dense<[[2.0, 0.5]]> : tensor<1x2xf32>>
#tenth = #net.term<edges = dense<0> : tensor<1x3xi32>, matrices = dense<0.1> : tensor<1x2xf64>>
#tiny = #net.term<edges = dense<0> : tensor<1x3xi32>, matrices = dense<1.0e-160> : tensor<1x2xf64>>
#huge = #net.term<edges = dense<0> : tensor<1x3xi32>, matrices = dense<1.0e160> : tensor<1x2xf64>>

// CHECK-LABEL: @exact_scale_adds_no_error
// CHECK-NEXT:    net.linear %arg0 {{.*}}[2.000000e+00, 1.000000e+00], [6.000000e+00, 2.000000e+00]]]> : tensor<1x2x2xf32>>]
// CHECK-SAME:      {bias = dense<{{..}}3.000000e+00, 1.500000e+00]]> : tensor<1x2xf64>}
// CHECK-NEXT:    return
func.func @exact_scale_adds_no_error(%x: !pair) -> !pair {
  %a = net.linear %x [#full] {bias = dense<1.0> : !pair} : (!pair) -> !pair
  %b = net.linear %a [#scale] {bias = dense<1.0> : !pair} : (!pair) -> !pair
  return %b : !pair
}

// CHECK-LABEL: @rounding_is_declared
// CHECK-NEXT:    net.linear %arg0 {{.*}}tensor<1x2x2xf64>, slack = 1.11{{[0-9]*}}E-16 {{.*}}bias_radius
// CHECK-NEXT:    return
func.func @rounding_is_declared(%x: !pair) -> !pair {
  %a = net.linear %x [#tenth] {bias = dense<0.1> : !pair} : (!pair) -> !pair
  %b = net.linear %a [#full] : (!pair) -> !pair
  return %b : !pair
}

// CHECK-LABEL: @residual_sum_takes_over_its_branch
// CHECK-NEXT:    net.linear %arg0, %arg0 {{.*}}tensor<1x2x2xf32>{{.*}}tensor<1x2xf32>
// CHECK-NEXT:    return
func.func @residual_sum_takes_over_its_branch(%x: !pair) -> !pair {
  %branch = net.linear %x [#full] : (!pair) -> !pair
  %sum = net.linear %branch, %x [#copy, #copy] : (!pair, !pair) -> !pair
  return %sum : !pair
}

// CHECK-LABEL: @copies_are_dropped
// CHECK-NEXT:    %[[Y:.+]] = net.activation <"relu"{{.*}}> %arg0
// CHECK-NEXT:    return %[[Y]]
func.func @copies_are_dropped(%x: !pair) -> !pair {
  %unused = net.linear %x [#full] : (!pair) -> !pair
  %once = net.activation <"relu"> %x : !pair
  %same = net.linear %once [#copy] {bias = dense<0.0> : !pair} : (!pair) -> !pair
  %twice = net.activation <"relu"> %same : !pair
  return %twice : !pair
}

// CHECK-LABEL: @relu_after_another_function_stays
// CHECK-NEXT:    "leaky_relu"
// CHECK-NEXT:    "relu"
func.func @relu_after_another_function_stays(%x: !pair) -> !pair {
  %a = net.activation <"leaky_relu", [0.125]> %x : !pair
  %b = net.activation <"relu"> %a : !pair
  return %b : !pair
}

// CHECK-LABEL: @two_full_matrices_stay
// CHECK-COUNT-2: net.linear
func.func @two_full_matrices_stay(%x: !pair) -> !pair {
  %a = net.linear %x [#full] : (!pair) -> !pair
  %b = net.linear %a [#full] : (!pair) -> !pair
  return %b : !pair
}

// CHECK-LABEL: @shared_product_is_not_repeated
// CHECK-NEXT:    %[[A:.+]] = net.linear %arg0
// CHECK-NEXT:    net.linear %[[A]]
func.func @shared_product_is_not_repeated(%x: !pair) -> (!pair, !pair) {
  %a = net.linear %x [#full] : (!pair) -> !pair
  %b = net.linear %a [#scale] : (!pair) -> !pair
  return %a, %b : !pair, !pair
}

// CHECK-LABEL: @products_out_of_range_stay
// CHECK-COUNT-4: net.linear
func.func @products_out_of_range_stay(%x: !pair) -> (!pair, !pair) {
  %a = net.linear %x [#tiny] : (!pair) -> !pair
  %under = net.linear %a [#tiny] : (!pair) -> !pair
  %b = net.linear %x [#huge] : (!pair) -> !pair
  %over = net.linear %b [#huge] : (!pair) -> !pair
  return %under, %over : !pair, !pair
}

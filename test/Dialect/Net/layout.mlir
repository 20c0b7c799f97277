// RUN: approx-opt %s --net-layout --mlir-print-local-scope | FileCheck %s

!flat = tensor<1x4xf64>
!image = tensor<2x2xf64>
#swap = dense<[0, 2, 1, 3]> : tensor<4xi32>
#convolution = #net.term<edges = dense<[[0, 0, 0], [1, 1, 0]]> : tensor<2x3xi32>,
                         matrices = dense<[[[1.0, 2.0], [3.0, 4.0]]]> : tensor<1x2x2xf32>>
#spread = #net.term<edges = dense<0> : tensor<1x3xi32>,
                    matrices = dense<[[[1.0, 2.0, 3.0, 4.0]]]> : tensor<1x1x4xf32>>
#scale = #net.term<edges = dense<0> : tensor<1x3xi32>,
                   matrices = dense<[[2.0, 2.0, 3.0, 3.0]]> : tensor<1x4xf32>>

// CHECK-LABEL: @dense_layer_writes_pixels
// CHECK-NEXT:    net.linear %arg0 {{.*}}[1.000000e+00, 3.000000e+00]], {{..}}2.000000e+00, 4.000000e+00]]]> : tensor<2x1x2xf32>
// CHECK-SAME:      bias = dense<{{..}}5.000000e+00, 6.000000e+00]]> : tensor<1x2xf64>
// CHECK-NEXT:    net.activation {{.*}} : tensor<2x2xf64>
// CHECK-NEXT:    net.linear
// CHECK-NEXT:    net.reorder
// CHECK-NEXT:    return
func.func @dense_layer_writes_pixels(%x: tensor<1x1xf64>) -> !flat {
  %a = net.linear %x [#spread] {bias = dense<[[5.0, 5.0, 6.0, 6.0]]> : !flat}
      : (tensor<1x1xf64>) -> !flat
  %b = net.activation <"relu"> %a : !flat
  %c = net.reorder %b {order = #swap} : !flat -> !image
  %d = net.linear %c [#convolution] : (!image) -> !image
  %e = net.reorder %d {order = #swap} : !image -> !flat
  return %e : !flat
}

// CHECK-LABEL: @scale_stays_diagonal_and_is_shared
// CHECK-NEXT:    net.reorder %arg0 {order = dense<[0, 2, 1, 3]>
// CHECK-NEXT:    net.linear {{.*}}matrices = dense<{{..}}2.000000e+00, 3.000000e+00]]> : tensor<1x2xf32>
// CHECK-NEXT:    net.linear
func.func @scale_stays_diagonal_and_is_shared(%x: !flat) -> !image {
  %a = net.linear %x [#scale] : (!flat) -> !flat
  %b = net.reorder %a {order = #swap} : !flat -> !image
  %c = net.linear %b [#convolution] : (!image) -> !image
  return %c : !image
}

// CHECK-LABEL: @opposite_reorders_cancel
// CHECK-NEXT:    return %arg0
func.func @opposite_reorders_cancel(%x: !flat) -> !flat {
  %a = net.reorder %x {order = #swap} : !flat -> !image
  %b = net.reorder %a {order = #swap} : !image -> !flat
  return %b : !flat
}

// CHECK-LABEL: @repeated_edge_becomes_a_second_term
// CHECK-NEXT:    net.linear %arg0, %arg0
func.func @repeated_edge_becomes_a_second_term(%x: !flat) -> !flat {
  %a = net.linear %x [#net.term<edges = dense<0> : tensor<2x3xi32>,
                                matrices = dense<0.1> : tensor<1x4xf32>>] : (!flat) -> !flat
  return %a : !flat
}

// CHECK-LABEL: @wide_vector_is_cut
// CHECK:         net.activation {{.*}} : tensor<4x256xf64>
func.func @wide_vector_is_cut(%x: tensor<1x1024xf64>) -> tensor<1x1024xf64> {
  %y = net.activation <"relu"> %x : tensor<1x1024xf64>
  return %y : tensor<1x1024xf64>
}

// Must not fire: 1,021 is prime.
// CHECK-LABEL: @wide_vector_with_no_divisor_stays
// CHECK-NEXT:    net.activation {{.*}} : tensor<1x1021xf64>
func.func @wide_vector_with_no_divisor_stays(%x: tensor<1x1021xf64>) -> tensor<1x1021xf64> {
  %y = net.activation <"relu"> %x : tensor<1x1021xf64>
  return %y : tensor<1x1021xf64>
}

// Two tokens of two channels, and a score for each pair of tokens.
// CHECK-LABEL: @attention_has_a_site_for_each_pair_of_tokens
// CHECK:         net.product {{.*}} : (tensor<2x2xf64>, tensor<2x2xf64>) -> tensor<4x1xf64>
// CHECK-NEXT:    net.log_sum_exp {{.*}} -> tensor<2x1xf64>
// CHECK-NEXT:    net.log_softmax
// CHECK-NEXT:    net.product {{.*}} : (tensor<4x1xf64>, tensor<2x2xf64>) -> tensor<2x2xf64>
func.func @attention_has_a_site_for_each_pair_of_tokens(%x: !image) -> !flat {
  %t = net.linear %x [#convolution] : (!image) -> !image
  %scores = net.product %t, %t {left = dense<[[0, 1], [0, 1], [2, 3], [2, 3]]> : tensor<4x2xi32>,
                                right = dense<[[0, 1], [2, 3], [0, 1], [2, 3]]> : tensor<4x2xi32>}
      : (!image, !image) -> !flat
  %totals = net.log_sum_exp %scores {groups = dense<[[0, 1], [2, 3]]> : tensor<2x2xi32>}
      : (!flat) -> tensor<1x2xf64>
  %shares = net.log_softmax %scores less %totals : !flat, tensor<1x2xf64>
  %y = net.product %shares, %t {left = dense<[[0, 1], [0, 1], [2, 3], [2, 3]]> : tensor<4x2xi32>,
                                right = dense<[[0, 2], [1, 3], [0, 2], [1, 3]]> : tensor<4x2xi32>}
      : (!flat, !image) -> !flat
  return %y : !flat
}

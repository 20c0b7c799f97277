// RUN: approx-opt %s --split-input-file --verify-diagnostics

#term = #net.term<edges = dense<[[0, 2, 0]]> : tensor<1x3xi32>, matrices = dense<1.0> : tensor<1x2xf32>>
func.func @edge_from_a_missing_site(%x: tensor<2x2xf64>) {
  // expected-error @below {{has an edge that is out of range}}
  %y = net.linear %x [#term] : (tensor<2x2xf64>) -> tensor<1x2xf64>
  return
}

// -----

#term = #net.term<edges = dense<0> : tensor<1x3xi32>, matrices = dense<1.0> : tensor<1x3x2xf32>>
func.func @matrix_of_the_wrong_size(%x: tensor<1x2xf64>) {
  // expected-error @below {{has matrices from 3 to 2 channels, but maps 2 to 2}}
  %y = net.linear %x [#term] : (tensor<1x2xf64>) -> tensor<1x2xf64>
  return
}

// -----

func.func @neuron_taken_twice(%x: tensor<1x2xf64>) {
  %y = net.activation <"leaky_relu", [0.125]> %x : tensor<1x2xf64>
  // expected-error @below {{order is not a permutation}}
  %z = net.reorder %y {order = dense<[1, 1]> : tensor<2xi32>} : tensor<1x2xf64> -> tensor<2x1xf64>
  return
}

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

// -----

func.func @half_a_pair(%x: tensor<1x2xf64>) {
  // expected-error @below {{has half a pair}}
  %y = net.product %x, %x {left = dense<[[0, -1]]> : tensor<1x2xi32>,
                           right = dense<[[0, 1]]> : tensor<1x2xi32>}
      : (tensor<1x2xf64>, tensor<1x2xf64>) -> tensor<1x1xf64>
  return
}

// -----

func.func @pair_in_two_rows(%x: tensor<1x2xf64>) {
  // expected-error @below {{has the same pair in two rows}}
  %y = net.product %x, %x {left = dense<0> : tensor<2x1xi32>, right = dense<1> : tensor<2x1xi32>}
      : (tensor<1x2xf64>, tensor<1x2xf64>) -> tensor<1x2xf64>
  return
}

// -----

func.func @factor_named_twice(%x: tensor<1x2xf64>) {
  // expected-error @below {{names a neuron twice in one row}}
  %y = net.product %x, %x {left = dense<[[0, 1]]> : tensor<1x2xi32>,
                           right = dense<[[1, 1]]> : tensor<1x2xi32>}
      : (tensor<1x2xf64>, tensor<1x2xf64>) -> tensor<1x1xf64>
  return
}

// -----

func.func @factor_out_of_range(%x: tensor<1x2xf64>) {
  // expected-error @below {{needs a table of i32 indices from -1 to 1}}
  %y = net.product %x, %x {left = dense<0> : tensor<1x1xi32>, right = dense<2> : tensor<1x1xi32>}
      : (tensor<1x2xf64>, tensor<1x2xf64>) -> tensor<1x1xf64>
  return
}

// -----

func.func @score_in_no_group(%x: tensor<1x2xf64>) {
  // expected-error @below {{needs each score in one group}}
  %y = net.log_sum_exp %x {groups = dense<[[0, -1]]> : tensor<1x2xi32>}
      : (tensor<1x2xf64>) -> tensor<1x1xf64>
  return
}

// -----

func.func @totals_of_other_scores(%x: tensor<1x2xf64>, %other: tensor<1x2xf64>) {
  %total = net.log_sum_exp %other {groups = dense<[[0, 1]]> : tensor<1x2xi32>}
      : (tensor<1x2xf64>) -> tensor<1x1xf64>
  // expected-error @below {{must subtract the net.log_sum_exp of its own scores}}
  %y = net.log_softmax %x less %total : tensor<1x2xf64>, tensor<1x1xf64>
  return
}

// -----

#indexed = #net.term<edges = dense<0> : tensor<1x3xi32>, matrices = dense<0> : tensor<1x2xi32>>
func.func @indexed_term_with_no_weights(%x: tensor<1x2xf64>) {
  // expected-error @below {{needs weights for each indexed term}}
  %y = net.linear %x [#indexed] : (tensor<1x2xf64>) -> tensor<1x2xf64>
  return
}

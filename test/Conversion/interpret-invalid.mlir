// RUN: approx-opt %s --net-interpret --split-input-file --verify-diagnostics

// expected-error @below {{a network takes one value and returns one}}
func.func @network(%x: tensor<1x2xf64>, %y: tensor<1x2xf64>) -> tensor<1x2xf64> {
  return %x : tensor<1x2xf64>
}

// -----

!pair = tensor<1x2xf64>
func.func @network(%x: !pair) -> !pair {
  %a = net.activation <"relu"> %x : !pair
  // expected-error @below {{run --net-prepare first}}
  %b = net.reorder %a {order = dense<[1, 0]> : tensor<2xi32>} : !pair -> !pair
  %c = net.activation <"abs"> %b : !pair
  return %c : !pair
}

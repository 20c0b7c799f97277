// RUN: approx-opt %s --kernel-fuse | FileCheck %s

!plane = !kernel.plane<1x2xf64>
!rows = !kernel.rows<1x2xf64>
#dense = #net.term<edges = dense<0> : tensor<1x3xi32>, matrices = dense<0.5> : tensor<1x2x2xf32>>
#order = dense<[0, 1]> : tensor<2xi32>

// CHECK-LABEL: @map_becomes_an_epilogue
// CHECK-NEXT:    kernel.contract {{.*}} -> () {
// CHECK-NEXT:    ^bb0(%[[SUM:.+]]: f64):
// CHECK-NEXT:      %[[SIZE:.+]] = math.absf %[[SUM]]
// CHECK-NEXT:      kernel.write %[[SIZE]]
// CHECK-NOT:     kernel.map
func.func @map_becomes_an_epilogue(%x: !plane)
    attributes {kernel.arguments = {}, kernel.results = {y = tensor<2xf64>}} {
  %y = kernel.contract <1x2xf64> [#dense] planes(%x) {absolute = array<i1: false>, depth = 3}
      : (!plane) -> !plane {
  ^bb0(%sum: f64):
    kernel.yield %sum : f64
  }
  kernel.map <1x2xf64> : () -> () {
    %value = kernel.get %y : <1x2xf64>
    %size = math.absf %value : f64
    kernel.write %size to "y" {order = #order}
    kernel.yield
  }
  return
}

// Must not fire: a contraction reads other neurons than its own.
// CHECK-LABEL: @map_stays_before_a_contraction
// CHECK-NEXT:    %[[X:.+]] = kernel.map
// CHECK:         kernel.contract {{.*}} planes(%[[X]])
func.func @map_stays_before_a_contraction()
    attributes {kernel.arguments = {x = tensor<2xf64>}, kernel.results = {y = tensor<2xf64>}} {
  %x = kernel.map <1x2xf64> : () -> !plane {
    %argument = kernel.read "x" {order = #order}
    kernel.yield %argument : f64
  }
  kernel.contract <1x2xf64> [#dense] planes(%x) {absolute = array<i1: false>, depth = 3}
      : (!plane) -> () {
  ^bb0(%sum: f64):
    kernel.write %sum to "y" {order = #order}
    kernel.yield
  }
  return
}

// CHECK-LABEL: @unused_kernel_is_dropped
// CHECK-NEXT:    return
func.func @unused_kernel_is_dropped() attributes {kernel.arguments = {x = f64}} {
  %x = kernel.map <1x2xf64> : () -> !plane {
    %argument = kernel.read "x"
    kernel.yield %argument : f64
  }
  return
}

// Must not fire: the reader would move ahead of the kernel that changes its plane.
// CHECK-LABEL: @reader_stays_after_a_set
// CHECK-NEXT:    %[[X:.+]] = kernel.map
// CHECK:         kernel.set %[[X]]
// CHECK:         kernel.map
// CHECK-NEXT:      kernel.get %[[X]]
func.func @reader_stays_after_a_set()
    attributes {kernel.arguments = {x = tensor<2xf64>}, kernel.results = {y = tensor<2xf64>}} {
  %x = kernel.map <1x2xf64> : () -> !plane {
    %argument = kernel.read "x" {order = #order}
    kernel.yield %argument : f64
  }
  kernel.contract <1x2xf64> [#dense] planes(%x) {absolute = array<i1: false>, depth = 3}
      : (!plane) -> () {
  ^bb0(%sum: f64):
    kernel.set %x, %sum : <1x2xf64>
    kernel.yield
  }
  kernel.map <1x2xf64> : () -> () {
    %value = kernel.get %x : <1x2xf64>
    kernel.write %value to "y" {order = #order}
    kernel.yield
  }
  return
}

// CHECK-LABEL: @scans_are_joined
// CHECK:         kernel.scan
// CHECK-NEXT:    ^bb0(%{{.+}}: f64, %[[ENTRY:.+]]: f64):
// CHECK-NEXT:      %[[NEGATED:.+]] = arith.negf %[[ENTRY]]
// CHECK-NEXT:      kernel.tally 0, %[[NEGATED]]
// CHECK-NOT:     kernel.scan
func.func @scans_are_joined(%x: !rows) attributes {kernel.arguments = {}} {
  %y = kernel.map <1x2xf64> over %x : (!rows) -> !rows {
    kernel.scan () : () -> () {
    ^bb0(%key: f64, %entry: f64):
      %negated = arith.negf %entry : f64
      kernel.yield %negated : f64
    }
    kernel.yield
  }
  %z = kernel.map <1x2xf64> over %y : (!rows) -> !rows {
    kernel.scan () : () -> () {
    ^bb0(%key: f64, %entry: f64):
      kernel.tally 0, %entry : f64
      kernel.yield %entry : f64
    }
    kernel.yield
  }
  return
}

// Must not fire: a kernel's scan would miss the rows that the same kernel emits.
// CHECK-LABEL: @scan_stays_after_an_emit
// CHECK:         kernel.emit
// CHECK:         kernel.map <1x2xf64> over
// CHECK-NEXT:      kernel.scan
func.func @scan_stays_after_an_emit() attributes {kernel.arguments = {x = f64}} {
  %x = kernel.map <1x2xf64> : () -> !rows {
    %always = arith.constant true
    %argument = kernel.read "x"
    %identity = kernel.emit %always : f64 {
      kernel.yield %argument, %argument : f64, f64
    }
    kernel.yield
  }
  %y = kernel.map <1x2xf64> over %x : (!rows) -> !rows {
    kernel.scan () : () -> () {
    ^bb0(%key: f64, %entry: f64):
      kernel.tally 0, %entry : f64
      kernel.yield %entry : f64
    }
    kernel.yield
  }
  return
}

// Must not fire: a tally is complete only once every neuron has added to it.
// CHECK-LABEL: @total_stays_after_a_tally
// CHECK:         kernel.tally 0
// CHECK:         kernel.map
// CHECK:           kernel.total 0
func.func @total_stays_after_a_tally(%x: !rows)
    attributes {kernel.arguments = {x = f64}, kernel.results = {y = tensor<2xf64>}} {
  %identities, %y = kernel.map <1x2xf64> over %x : (!rows) -> (!plane, !rows) {
    kernel.scan () : () -> () {
    ^bb0(%key: f64, %entry: f64):
      kernel.tally 0, %entry : f64
      kernel.yield %entry : f64
    }
    %argument = kernel.read "x"
    kernel.yield %argument : f64
  }
  kernel.map <1x2xf64> : () -> () {
    %identity = kernel.get %identities : <1x2xf64>
    %sum = kernel.total 0 of %identity : f64
    kernel.write %sum to "y" {order = #order}
    kernel.yield
  }
  return
}

// Must not fire: the first kernel takes no rows, so it could not scan.
// CHECK-LABEL: @scan_stays_out_of_an_empty_list
// CHECK:         %[[NONE:.+]] = kernel.map
// CHECK:         kernel.map <1x2xf64> over %[[NONE]]
// CHECK:           kernel.scan
func.func @scan_stays_out_of_an_empty_list() attributes {kernel.arguments = {}} {
  %none = kernel.map <1x2xf64> : () -> !rows {
    kernel.yield
  }
  %y = kernel.map <1x2xf64> over %none : (!rows) -> !rows {
    kernel.scan () : () -> () {
    ^bb0(%key: f64, %entry: f64):
      kernel.tally 0, %entry : f64
      kernel.yield %entry : f64
    }
    kernel.yield
  }
  return
}

// CHECK-LABEL: @contractions_share_their_weights
// CHECK-SAME:    (%[[X:.+]]: !kernel.plane<1x2xf64>, %[[Y:.+]]: !kernel.plane<1x2xf64>)
// CHECK-NEXT:    kernel.contract {{.*}} planes(%[[X]], %[[Y]]) {absolute = array<i1: false, true>
// CHECK-NEXT:    ^bb0(%[[A:.+]]: f64, %[[B:.+]]: f64):
// CHECK-NEXT:      arith.addf %[[A]], %[[B]]
// CHECK-NOT:     kernel.contract
func.func @contractions_share_their_weights(%x: !plane, %y: !plane)
    attributes {kernel.arguments = {}, kernel.results = {y = tensor<2xf64>}} {
  %a = kernel.contract <1x2xf64> [#dense] planes(%x) {absolute = array<i1: false>, depth = 3}
      : (!plane) -> !plane {
  ^bb0(%sum: f64):
    kernel.yield %sum : f64
  }
  %b = kernel.contract <1x2xf64> [#dense] planes(%y) {absolute = array<i1: true>, depth = 3}
      : (!plane) -> !plane {
  ^bb0(%sum: f64):
    kernel.yield %sum : f64
  }
  kernel.map <1x2xf64> : () -> () {
    %first = kernel.get %a : <1x2xf64>
    %second = kernel.get %b : <1x2xf64>
    %both = arith.addf %first, %second : f64
    kernel.write %both to "y" {order = #order}
    kernel.yield
  }
  return
}

// Must not fire: the second multiplies what the first gives.
// CHECK-LABEL: @successive_layers_stay_apart
// CHECK-COUNT-2: kernel.contract
func.func @successive_layers_stay_apart(%x: !plane)
    attributes {kernel.arguments = {}, kernel.results = {y = tensor<2xf64>}} {
  %a = kernel.contract <1x2xf64> [#dense] planes(%x) {absolute = array<i1: false>, depth = 3}
      : (!plane) -> !plane {
  ^bb0(%sum: f64):
    kernel.yield %sum : f64
  }
  %b = kernel.contract <1x2xf64> [#dense] planes(%a) {absolute = array<i1: true>, depth = 3}
      : (!plane) -> !plane {
  ^bb0(%sum: f64):
    kernel.yield %sum : f64
  }
  kernel.map <1x2xf64> : () -> () {
    %first = kernel.get %a : <1x2xf64>
    %second = kernel.get %b : <1x2xf64>
    %both = arith.addf %first, %second : f64
    kernel.write %both to "y" {order = #order}
    kernel.yield
  }
  return
}

// Must not fire: the same term reads values of two sizes.
// CHECK-LABEL: @inputs_of_other_sizes_stay_apart
// CHECK-COUNT-2: kernel.contract
func.func @inputs_of_other_sizes_stay_apart(%x: !plane, %y: !kernel.plane<2x2xf64>)
    attributes {kernel.arguments = {}, kernel.results = {y = tensor<2xf64>}} {
  %a = kernel.contract <1x2xf64> [#dense] planes(%x) {absolute = array<i1: false>, depth = 3}
      : (!plane) -> !plane {
  ^bb0(%sum: f64):
    kernel.yield %sum : f64
  }
  %b = kernel.contract <1x2xf64> [#dense] planes(%y) {absolute = array<i1: true>, depth = 3}
      : (!kernel.plane<2x2xf64>) -> !plane {
  ^bb0(%sum: f64):
    kernel.yield %sum : f64
  }
  kernel.map <1x2xf64> : () -> () {
    %first = kernel.get %a : <1x2xf64>
    %second = kernel.get %b : <1x2xf64>
    %both = arith.addf %first, %second : f64
    kernel.write %both to "y" {order = #order}
    kernel.yield
  }
  return
}

// Must not fire: eight sums would not fit in a tile.
// CHECK-LABEL: @many_sums_stay_apart
// CHECK-COUNT-2: kernel.contract
func.func @many_sums_stay_apart(%x: !plane)
    attributes {kernel.arguments = {}, kernel.results = {y = tensor<2xf64>}} {
  %a = kernel.contract <1x2xf64> [#dense] planes(%x, %x, %x, %x) {absolute = array<i1: true, true, true, true>, depth = 3}
      : (!plane, !plane, !plane, !plane) -> !plane {
  ^bb0(%sum: f64, %s2: f64, %s3: f64, %s4: f64):
    kernel.yield %sum : f64
  }
  %b = kernel.contract <1x2xf64> [#dense] planes(%x, %x, %x, %x) {absolute = array<i1: true, true, true, true>, depth = 3}
      : (!plane, !plane, !plane, !plane) -> !plane {
  ^bb0(%sum: f64, %s2: f64, %s3: f64, %s4: f64):
    kernel.yield %sum : f64
  }
  kernel.map <1x2xf64> : () -> () {
    %first = kernel.get %a : <1x2xf64>
    %second = kernel.get %b : <1x2xf64>
    %both = arith.addf %first, %second : f64
    kernel.write %both to "y" {order = #order}
    kernel.yield
  }
  return
}

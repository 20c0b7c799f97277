// RUN: approx-opt %s | approx-opt - | FileCheck %s
// RUN: approx-opt %s --mlir-print-op-generic | approx-opt - | FileCheck %s

!plane = !kernel.plane<1x2xf64>
!rows = !kernel.rows<1x2xf64>
#dense = #net.term<edges = dense<0> : tensor<1x3xi32>, matrices = dense<0.5> : tensor<1x2x2xf32>>
#order = dense<[1, 0]> : tensor<2xi32>

// CHECK-LABEL: @planes
// CHECK-NEXT:    %[[X:.+]] = kernel.map <1x2xf64> : () -> !kernel.plane<1x2xf64, sparse = true> {
// CHECK-NEXT:      kernel.read "x" {order = dense<[1, 0]> : tensor<2xi32>}
// CHECK:         kernel.contract <1x2xf64> [#net.term<{{.+}}>] planes(%[[X]]) {absolute = array<i1: true>, depth = 3 : i64}
// CHECK-NEXT:    ^bb0(%[[SUM:.+]]: f64):
// CHECK-NEXT:      %[[BIAS:.+]] = kernel.lookup dense<2.500000e-01> : tensor<1x2xf64> -> f64
// CHECK-NEXT:      kernel.set %[[X]], %[[BIAS]] : <1x2xf64, sparse = true>
// CHECK-NEXT:      kernel.write %[[SUM]] to "y" {offset = 1 : i64, order = dense<[1, 0]> : tensor<2xi32>}
func.func @planes()
    attributes {kernel.arguments = {x = tensor<2xf64>}, kernel.results = {y = tensor<3xf64>}} {
  %x = kernel.map <1x2xf64> : () -> !kernel.plane<1x2xf64, sparse = true> {
    %argument = kernel.read "x" {order = #order}
    kernel.yield %argument : f64
  }
  kernel.contract <1x2xf64> [#dense] planes(%x) {absolute = array<i1: true>, depth = 3}
      : (!kernel.plane<1x2xf64, sparse = true>) -> () {
  ^bb0(%sum: f64):
    %bias = kernel.lookup dense<0.25> : tensor<1x2xf64> -> f64
    kernel.set %x, %bias : <1x2xf64, sparse = true>
    kernel.write %sum to "y" {offset = 1, order = #order}
    kernel.yield
  }
  return
}

// CHECK-LABEL: @rows
// CHECK-NEXT:    %[[X:.+]] = kernel.load "count" of "rows" {order = {{.+}}} : <1x2xf64>
// CHECK-NEXT:    kernel.rank
// CHECK-NEXT:    kernel.pick "pivot" of %[[X]] {order = {{.+}}} : (!kernel.rows<1x2xf64>) -> !kernel.rows<1x1xf64>
// CHECK-NEXT:    %[[LISTS:.+]] = kernel.merge %[[X]] [#net.term<{{.+}}>] sites 1
// CHECK-NEXT:    %[[Y:.+]] = kernel.contract <1x2xf64> [#net.term<{{.+}}>] rows(%[[X]]) into %[[LISTS]]
// CHECK:           kernel.scan (%{{.+}}) : (f64) -> f64 {
// CHECK-NEXT:      ^bb0(%[[KEY:.+]]: f64, %[[ENTRY:.+]]: f64, %[[STATE:.+]]: f64):
// CHECK:             kernel.emit %{{.+}} : f64 {
// CHECK-NEXT:          kernel.yield %[[KEY]], %[[STATE]] : f64, f64
// CHECK:         kernel.report %[[Y]] {order = {{.+}}} : <1x2xf64>
func.func @rows()
    attributes {kernel.arguments = {count = i64, rows = tensor<?x2xf64>, pivot = i64}} {
  %x = kernel.load "count" of "rows" {order = #order} : <1x2xf64>
  kernel.rank
  %one = kernel.pick "pivot" of %x {order = #order} : (!rows) -> !kernel.rows<1x1xf64>
  %lists = kernel.merge %x [#dense] sites 1 : (!rows) -> !kernel.lists
  %y = kernel.contract <1x2xf64> [#dense] rows(%x) into %lists {absolute = array<i1>, depth = 3}
      : (!rows, !kernel.lists) -> !rows {
    %zero = arith.constant 0.0 : f64
    %last = kernel.scan (%zero) : (f64) -> f64 {
    ^bb0(%key: f64, %entry: f64, %state: f64):
      %rises = arith.cmpf ogt, %entry, %state : f64
      %identity = kernel.emit %rises : f64 {
        kernel.yield %key, %state : f64, f64
      }
      kernel.yield %entry, %entry : f64, f64
    }
    kernel.yield
  }
  kernel.report %y {order = #order} : <1x2xf64>
  return
}

// CHECK-LABEL: @state
// CHECK-NEXT:    %[[X:.+]] = kernel.load
// CHECK-NEXT:    kernel.repeat "steps" {
// CHECK-NEXT:    ^bb0(%[[COUNTER:.+]]: !kernel.counter):
// CHECK-NEXT:      kernel.zero_tallies
// CHECK-NEXT:      %[[LISTS:.+]] = kernel.relist %[[X]] : <1x2xf64>
// CHECK-NEXT:      kernel.map <1x2xf64> into %[[LISTS]]
// CHECK-NEXT:        %[[N:.+]] = kernel.round %[[COUNTER]] : f64
// CHECK:               %[[OLD:.+]] = kernel.peek %[[X]] : <1x2xf64>
// CHECK-NEXT:          %[[SUM:.+]] = kernel.total 0 of %[[N]] : f64
// CHECK-NEXT:          kernel.poke %[[X]], %[[SUM]] : <1x2xf64>
// CHECK-NEXT:          kernel.tally 1, %[[OLD]] if %{{.+}} {largest} : f64
// CHECK:         kernel.clear
func.func @state()
    attributes {kernel.arguments = {count = i64, rows = tensor<?x2xf64>, steps = i64}} {
  %x = kernel.load "count" of "rows" {order = #order} : <1x2xf64>
  kernel.repeat "steps" {
  ^bb0(%counter: !kernel.counter):
    kernel.zero_tallies
    %lists = kernel.relist %x : <1x2xf64>
    %y = kernel.map <1x2xf64> into %lists : (!kernel.lists) -> !rows {
      %n = kernel.round %counter : f64
      %always = arith.constant true
      kernel.scan () : () -> () {
      ^bb0(%key: f64, %entry: f64):
        %old = kernel.peek %x : <1x2xf64>
        %sum = kernel.total 0 of %n : f64
        kernel.poke %x, %sum : <1x2xf64>
        kernel.tally 1, %old if %always {largest} : f64
        kernel.yield %entry : f64
      }
      kernel.yield
    }
  }
  kernel.clear
  return
}

// CHECK-LABEL: @batched
// CHECK-SAME:    kernel.arguments = {alpha = tensor<?xf64>, slot = tensor<2xi64>}, kernel.batched
// CHECK:         %[[SLOT:.+]] = kernel.read "slot"
// CHECK:         %[[SLOPE:.+]] = kernel.where %{{.+}} else(%{{.+}}) : (f64) -> f64 {
// CHECK-NEXT:      %[[ALPHA:.+]] = kernel.read "alpha" row %[[SLOT]] : f64
// CHECK-NEXT:      kernel.write %[[ALPHA]] to "tuned" row %[[SLOT]] : f64
// CHECK:         kernel.tally 0, %[[SLOPE]] : f64
// CHECK:         kernel.total 0
func.func @batched()
    attributes {kernel.batched, kernel.arguments = {slot = tensor<2xi64>, alpha = tensor<?xf64>},
                kernel.results = {sum = f64, tuned = tensor<?xf64>}} {
  kernel.map <1x2xf64> : () -> () {
    %zero = arith.constant 0.0 : f64
    %slot = kernel.read "slot" {order = dense<[0, 1]> : tensor<2xi32>}
    %has_slot = arith.cmpf oge, %slot, %zero : f64
    %slope = kernel.where %has_slot else(%zero) : (f64) -> f64 {
      %alpha = kernel.read "alpha" row %slot : f64
      kernel.write %alpha to "tuned" row %slot : f64
      kernel.yield %alpha : f64
    }
    kernel.tally 0, %slope : f64
    kernel.yield
  }
  kernel.map <1x1xf64> : () -> () {
    %sum = kernel.total 0
    kernel.write %sum to "sum"
    kernel.yield
  }
  return
}

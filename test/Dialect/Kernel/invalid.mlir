// RUN: approx-opt %s --split-input-file --verify-diagnostics

func.func @get_outside_a_body(%x: !kernel.plane<1x2xf64>) {
  // expected-error @below {{must be in the body of a map or a contraction}}
  %y = kernel.get %x : <1x2xf64>
  return
}

// -----

func.func @get_from_another_grid(%x: !kernel.plane<2x1xf64>) {
  kernel.map <1x2xf64> : () -> () {
    // expected-error @below {{must use a buffer on its kernel's grid}}
    %y = kernel.get %x : <2x1xf64>
    kernel.yield
  }
  return
}

// -----

func.func @result_on_another_grid() {
  // expected-error @below {{must give results on its own grid}}
  %y = kernel.map <2x1xf64> : () -> !kernel.plane<1x2xf64> {
    %zero = arith.constant 0.0 : f64
    kernel.yield %zero : f64
  }
  return
}

// -----

func.func @plane_never_yielded() {
  // expected-error @below {{must have a region that yields}}
  %y = kernel.map <1x2xf64> : () -> !kernel.plane<1x2xf64> {
    kernel.yield
  }
  return
}

// -----

func.func @read_past_the_arguments() attributes {kernel.arguments = 2, kernel.results = 2} {
  kernel.map <1x2xf64> : () -> () {
    // expected-error @below {{reaches past the function's kernel.arguments}}
    %x = kernel.read 1 {order = dense<[0, 1]> : tensor<2xi32>}
    kernel.yield
  }
  return
}

// -----

func.func @write_past_the_results() attributes {kernel.arguments = 2, kernel.results = 2} {
  kernel.map <1x2xf64> : () -> () {
    %zero = arith.constant 0.0 : f64
    // expected-error @below {{reaches past the function's kernel.results}}
    kernel.write %zero at 1 {order = dense<[0, 1]> : tensor<2xi32>}
    kernel.yield
  }
  return
}

// -----

func.func @table_of_the_wrong_size() {
  kernel.map <1x2xf64> : () -> () {
    // expected-error @below {{the table must be f64, with 2 channels}}
    %x = kernel.lookup dense<1.0> : tensor<1x3xf64> -> f64
    kernel.yield
  }
  return
}

// -----

func.func @scan_without_rows() {
  // expected-error @below {{scans, but takes no rows}}
  kernel.map <1x2xf64> : () -> () {
    kernel.scan () : () -> () {
    ^bb0(%key: f64, %entry: f64):
      kernel.yield %entry : f64
    }
    kernel.yield
  }
  return
}

// -----

func.func @emitted_row_is_lost() {
  // expected-error @below {{takes or emits rows, so it must give rows}}
  kernel.map <1x2xf64> : () -> () {
    %zero = arith.constant 0.0 : f64
    %always = arith.constant true
    %row = kernel.emit %always : f64 {
      kernel.yield %zero, %zero : f64, f64
    }
    kernel.yield
  }
  return
}

// -----

func.func @total_of_no_row() {
  kernel.map <1x2xf64> : () -> () {
    // expected-error @below {{needs an identity outside a scan}}
    %sum = kernel.total 0
    kernel.yield
  }
  return
}

// -----

func.func @missing_tally() {
  kernel.map <1x2xf64> : () -> () {
    %zero = arith.constant 0.0 : f64
    // expected-error @below {{needs a column below}}
    %sum = kernel.total 99 of %zero : f64
    kernel.yield
  }
  return
}

// -----

// An error bound derived from this depth would be false.
#term = #net.term<edges = dense<0> : tensor<1x3xi32>, matrices = dense<1.0> : tensor<1x2x2xf32>>
func.func @depth_that_no_order_meets(%x: !kernel.plane<1x2xf64>) {
  // expected-error @below {{cannot be summed within a depth below 3}}
  kernel.contract <1x2xf64> [#term] planes(%x) {absolute = array<i1: false>, depth = 2}
      : (!kernel.plane<1x2xf64>) -> () {
  ^bb0(%sum: f64):
    kernel.yield
  }
  return
}

// -----

#term = #net.term<edges = dense<0> : tensor<1x3xi32>, matrices = dense<1.0> : tensor<1x2x2xf32>>
func.func @sum_without_a_plane(%x: !kernel.plane<1x2xf64>) {
  // expected-error @below {{needs, for each term, one plane for each sum}}
  kernel.contract <1x2xf64> [#term] planes(%x) {absolute = array<i1: false, true>, depth = 3}
      : (!kernel.plane<1x2xf64>) -> () {
  ^bb0(%sum: f64):
    kernel.yield
  }
  return
}

// -----

#term = #net.term<edges = dense<0> : tensor<1x3xi32>, matrices = dense<1.0> : tensor<1x2x2xf32>>
func.func @lists_of_other_rows(%x: !kernel.rows<1x2xf64>, %other: !kernel.rows<1x2xf64>) {
  %lists = kernel.merge %other [#term] sites 1 : (!kernel.rows<1x2xf64>) -> !kernel.lists
  // expected-error @below {{needs lists of its own, merged from the same rows and terms}}
  %y = kernel.contract <1x2xf64> [#term] rows(%x) into %lists {absolute = array<i1>, depth = 3}
      : (!kernel.rows<1x2xf64>, !kernel.lists) -> !kernel.rows<1x2xf64> {
    kernel.yield
  }
  return
}

// -----

func.func @report_of_no_fresh_rows() attributes {kernel.arguments = 2, kernel.results = 2} {
  %rows = kernel.load {count = 0, order = dense<[0, 1]> : tensor<2xi32>} : <1x2xf64>
  // expected-error @below {{needs rows from a body that emits}}
  kernel.report %rows {order = dense<[0, 1]> : tensor<2xi32>} : <1x2xf64>
  return
}

// -----

func.func @pick_of_two_neurons() attributes {kernel.arguments = 2, kernel.results = 2} {
  %rows = kernel.load {count = 0, order = dense<[0, 1]> : tensor<2xi32>} : <1x2xf64>
  // expected-error @below {{must give one neuron of each input}}
  %one = kernel.pick %rows {argument = 1, order = dense<[0, 1]> : tensor<2xi32>}
      : (!kernel.rows<1x2xf64>) -> !kernel.rows<1x2xf64>
  return
}

// -----

func.func @repeat_without_a_counter() attributes {kernel.arguments = 2, kernel.results = 2} {
  // expected-error @below {{must have a region that takes a counter}}
  kernel.repeat 0 {
    kernel.clear
  }
  return
}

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

func.func @read_past_the_arguments() attributes {kernel.arguments = {x = tensor<2xf64>}} {
  kernel.map <1x2xf64> : () -> () {
    // expected-error @below {{needs the program's argument "x" to have at least 3 numbers}}
    %x = kernel.read "x" {offset = 1, order = dense<[0, 1]> : tensor<2xi32>}
    kernel.yield
  }
  return
}

// -----

func.func @write_past_the_results()
    attributes {kernel.arguments = {}, kernel.results = {y = tensor<2xf64>}} {
  kernel.map <1x2xf64> : () -> () {
    %zero = arith.constant 0.0 : f64
    // expected-error @below {{needs the program's result "y" to have at least 3 numbers}}
    kernel.write %zero to "y" {offset = 1, order = dense<[0, 1]> : tensor<2xi32>}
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

func.func @report_of_no_fresh_rows()
    attributes {kernel.arguments = {count = i64, rows = tensor<?x2xf64>}} {
  %rows = kernel.load "count" of "rows" {order = dense<[0, 1]> : tensor<2xi32>} : <1x2xf64>
  // expected-error @below {{needs rows from a body that emits}}
  kernel.report %rows {order = dense<[0, 1]> : tensor<2xi32>} : <1x2xf64>
  return
}

// -----

func.func @pick_of_two_neurons()
    attributes {kernel.arguments = {count = i64, rows = tensor<?x2xf64>, pivot = i64}} {
  %rows = kernel.load "count" of "rows" {order = dense<[0, 1]> : tensor<2xi32>} : <1x2xf64>
  // expected-error @below {{must give one neuron of each input}}
  %one = kernel.pick "pivot" of %rows {order = dense<[0, 1]> : tensor<2xi32>}
      : (!kernel.rows<1x2xf64>) -> !kernel.rows<1x2xf64>
  return
}

// -----

func.func @repeat_without_a_counter() attributes {kernel.arguments = {steps = i64}} {
  // expected-error @below {{must have a region that takes a counter}}
  kernel.repeat "steps" {
    kernel.clear
  }
  return
}

// -----

func.func @read_of_a_result() attributes {kernel.results = {y = f64}} {
  kernel.map <1x2xf64> : () -> () {
    // expected-error @below {{argument "y" to have at least 1 numbers}}
    %y = kernel.read "y"
    kernel.yield
  }
  return
}

// -----

func.func @write_of_an_integer() attributes {kernel.results = {y = i64}} {
  kernel.map <1x2xf64> : () -> () {
    %zero = arith.constant 0.0 : f64
    // expected-error @below {{result "y" to have at least 1 numbers}}
    kernel.write %zero to "y"
    kernel.yield
  }
  return
}

// -----

func.func @row_of_a_plain_field() attributes {kernel.arguments = {x = tensor<2xf64>}} {
  kernel.map <1x2xf64> : () -> () {
    %zero = arith.constant 0.0 : f64
    // expected-error @below {{argument "x" to have rows}}
    %x = kernel.read "x" row %zero : f64
    kernel.yield
  }
  return
}

// -----

func.func @count_is_real() attributes {kernel.arguments = {steps = f64}} {
  // expected-error @below {{argument "steps" to be one i64}}
  kernel.repeat "steps" {
  ^bb0(%round: !kernel.counter):
    kernel.clear
  }
  return
}

// -----

func.func @rows_of_another_layer()
    attributes {kernel.arguments = {count = i64, rows = tensor<?x3xf64>}} {
  // expected-error @below {{argument "rows" to be a tensor<?x2xf64>}}
  %rows = kernel.load "count" of "rows" {order = dense<[0, 1]> : tensor<2xi32>} : <1x2xf64>
  return
}

// -----

func.func @rows_in_a_batch()
    attributes {kernel.batched, kernel.arguments = {count = i64, rows = tensor<?x2xf64>}} {
  // expected-error @below {{makes rows, which a batched program has none of}}
  %rows = kernel.load "count" of "rows" {order = dense<[0, 1]> : tensor<2xi32>} : <1x2xf64>
  return
}

// -----

func.func @tally_of_no_row() {
  kernel.map <1x2xf64> : () -> () {
    %zero = arith.constant 0.0 : f64
    // expected-error @below {{must be in a scan, or in a batched program}}
    kernel.tally 0, %zero : f64
    kernel.yield
  }
  return
}

// -----

func.func @largest_in_a_batch() attributes {kernel.batched} {
  kernel.map <1x2xf64> : () -> () {
    %zero = arith.constant 0.0 : f64
    // expected-error @below {{must be a plain sum in a batched program}}
    kernel.tally 0, %zero {largest} : f64
    kernel.yield
  }
  return
}

// -----

func.func @total_of_a_row_in_a_batch() attributes {kernel.batched} {
  kernel.map <1x2xf64> : () -> () {
    %zero = arith.constant 0.0 : f64
    // expected-error @below {{must read the query's own sum in a batched program}}
    %sum = kernel.total 0 of %zero : f64
    kernel.yield
  }
  return
}

// -----

func.func @where_changes_the_type() {
  kernel.map <1x2xf64> : () -> () {
    %zero = arith.constant 0.0 : f64
    %always = arith.constant true
    // expected-error @below {{must give the types that it takes}}
    %x = kernel.where %always else(%zero) : (f64) -> f32 {
      kernel.yield %zero : f64
    }
    kernel.yield
  }
  return
}

// -----

func.func @tally_by_some_neurons() attributes {kernel.batched} {
  kernel.map <1x2xf64> : () -> () {
    %zero = arith.constant 0.0 : f64
    %always = arith.constant true
    // expected-error @below {{may not touch tallies}}
    kernel.where %always else() : () -> () {
      kernel.tally 0, %zero : f64
      kernel.yield
    }
    kernel.yield
  }
  return
}

// -----

func.func @gather_from_a_missing_neuron(%plane: !kernel.plane<1x2xf64>) {
  // expected-error @below {{needs a table of i32 indices from -1 to 1}}
  %sum = kernel.gather %plane {table = dense<[[0, 2]]> : tensor<1x2xi32>}
      : (!kernel.plane<1x2xf64>) -> !kernel.plane<1x1xf64>
  return
}

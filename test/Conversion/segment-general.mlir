// The ops of "segment-general", which takes its event and its coarseness from the query.
// RUN: approx-opt %s --approx-to-kernel | FileCheck %s --implicit-check-not=approx.

!chain = !approx.chain<1x2xf64>
!sums = !approx.chain<2x1xf64>
#order = dense<[0, 1]> : tensor<2xi32>
#segment = {from = tensor<2xf64>, to = tensor<2xf64>, begin = f64, end = f64,
            threshold = tensor<2xf64>, pivot = i64,
            box_from = i64, measure_from = i64, bands = i64, notable = f64,
            low = tensor<2xf64>, high = tensor<2xf64>,
            weights = tensor<2x2xf64>, weight_errors = tensor<2x2xf64>}

// CHECK-LABEL: @coarsen_reads_its_options
// CHECK:         kernel.read "box_from"
// CHECK:         kernel.emit
func.func @coarsen_reads_its_options() attributes {kernel.arguments = #segment} {
  %x = approx.segment {order = #order} : !chain
  %y = approx.coarsen %x {function = #net.function<"relu">, stage = 0} : !chain
  return
}

// CHECK-LABEL: @measure_reports
// CHECK:         kernel.report
func.func @measure_reports() attributes {kernel.arguments = #segment} {
  %x = approx.segment {order = #order} : !chain
  %y = approx.activate <"relu"> %x : !chain
  approx.measure %y {stage = 1} : !chain
  return
}

// CHECK-LABEL: @sums_are_compared_with_levels
// CHECK:         kernel.read "weights"
// CHECK:         kernel.read "low"
// CHECK:         kernel.report {{.*}} : <2x1xf64>
func.func @sums_are_compared_with_levels() attributes {kernel.arguments = #segment} {
  %x = approx.segment {order = #order} : !chain
  %y = approx.coarsen %x {function = #net.function<"relu">, stage = 0} : !chain
  %sums = approx.combine %y {order = #order} : (!chain) -> !sums
  %plain = approx.settle %sums : !sums
  approx.compare %plain {order = #order, track = 2} : !sums
  return
}

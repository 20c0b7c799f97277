// The ops of "segment-general", which takes its event and its coarseness from the query.
// RUN: approx-opt %s --approx-to-kernel | FileCheck %s --implicit-check-not=approx.

!chain = !approx.chain<1x2xf64>
!sums = !approx.chain<2x1xf64>
#order = dense<[0, 1]> : tensor<2xi32>

// CHECK-LABEL: @coarsen_reads_its_options
// CHECK:         kernel.read 9
// CHECK:         kernel.emit
func.func @coarsen_reads_its_options() attributes {kernel.arguments = 32, kernel.results = 0} {
  %x = approx.segment {order = #order, stretch = 6} : !chain
  %y = approx.coarsen %x {function = #net.function<"relu">, options = 9, stage = 0} : !chain
  return
}

// CHECK-LABEL: @measure_reports
// CHECK:         kernel.report
func.func @measure_reports() attributes {kernel.arguments = 32, kernel.results = 0} {
  %x = approx.segment {order = #order, stretch = 6} : !chain
  %y = approx.activate <"relu"> %x : !chain
  approx.measure %y {options = 9, stage = 1} : !chain
  return
}

// CHECK-LABEL: @sums_are_compared_with_levels
// CHECK:         kernel.read 20
// CHECK:         kernel.read 12
// CHECK:         kernel.report {{.*}} : <2x1xf64>
func.func @sums_are_compared_with_levels() attributes {kernel.arguments = 32, kernel.results = 0} {
  %x = approx.segment {order = #order, stretch = 6} : !chain
  %y = approx.coarsen %x {function = #net.function<"relu">, options = 9, stage = 0} : !chain
  %sums = approx.combine %y {order = #order, weights = 20} : (!chain) -> !sums
  %plain = approx.settle %sums : !sums
  approx.compare %plain {order = #order, levels = 12, track = 2} : !sums
  return
}

// In every domain, a layer's matrix product, its ReLU and the ReLU's relaxation become one kernel.
// RUN: approx-opt %s --approx-to-kernel --kernel-fuse -o %t
// RUN: sed '/@dual/,$d' %t | FileCheck %s \
// RUN:   --implicit-check-not=kernel.map --implicit-check-not=kernel.contract
// RUN: FileCheck %s --check-prefix=DUAL < %t

!point = !approx.point<1x2xf64>
!region = !approx.region<1x2xf64>
!box = !approx.box<1x2xf64>
!zonotope = !approx.zonotope<1x2xf64>
!chain = !approx.chain<1x2xf64>
!lines = !approx.lines<1x2xf64>
!form = !approx.form<1x2xf64>
#weights = #net.term<edges = dense<0> : tensor<1x3xi32>,
                     matrices = dense<[[[1.0, 2.0], [3.0, -4.0]]]> : tensor<1x2x2xf32>>
#order = dense<[0, 1]> : tensor<2xi32>

// What the programs take and give, as docs/programs.md describes it.
#segment = {from = tensor<2xf64>, to = tensor<2xf64>, begin = f64, end = f64,
            threshold = tensor<2xf64>, pivot = i64}
#region = {center = tensor<2xf64>, radius = tensor<2xf64>, clip_low = f64, clip_high = f64,
           ball = f64, norm = i64, symbols = i64, parallel = i64}
#objective = {center = tensor<2xf64>, radius = tensor<2xf64>, clip_low = f64, clip_high = f64,
              ball = f64, norm = i64, parallel = i64, parts = i64,
              forms = i64, objective = tensor<?x2xf64>}
#bounds = {output_lower = tensor<2xf64>, output_upper = tensor<2xf64>,
           bounds = tensor<32xf64>, slopes = tensor<?x2xf64>}

// The first kernel of each program reads the query.

// CHECK-LABEL: @point
// CHECK:         kernel.map
// CHECK:         kernel.contract {{.*}}absolute = array<i1: false>
// CHECK:           arith.select
// CHECK:           kernel.write
func.func @point()
    attributes {kernel.arguments = {x = tensor<2xf64>}, kernel.results = {y = tensor<2xf64>}} {
  %x = approx.point "x" {order = #order} : !point
  %y = approx.linear %x [#weights] : (!point) -> !point
  %z = approx.activate <"relu"> %y : !point
  approx.output %z to "y" {order = #order} : !point
  return
}

// One pass over the weights gives the centre and the radius. The body widens them for rounding,
// and takes ReLU of both ends.
// CHECK-LABEL: @box
// CHECK:         kernel.map
// CHECK:         kernel.contract {{.*}}absolute = array<i1: false, true>
// CHECK-NEXT:    ^bb0(%{{.+}}: f64, %{{.+}}: f64):
// CHECK:           arith.subf
// CHECK:           arith.select
// CHECK-COUNT-2:   kernel.write
func.func @box()
    attributes {kernel.arguments = #region,
                kernel.results = {y_lower = tensor<2xf64>, y_upper = tensor<2xf64>}} {
  %x = approx.region {order = #order} : () -> !region
  %y = approx.linear %x [#weights] : (!region) -> !box
  %z = approx.activate <"relu"> %y : !box
  approx.output %z to "y" {order = #order} : !box
  return
}

// The body sums the symbols' sizes, scales the symbols, and emits a new one where ReLU is unstable.
// CHECK-LABEL: @zonotope
// CHECK:         kernel.map
// CHECK:         kernel.contract {{.*}} rows(
// CHECK:           kernel.scan
// CHECK:           kernel.scan
// CHECK:           kernel.emit
// CHECK:         kernel.contract {{.*}} rows(
// CHECK-COUNT-2:   kernel.write
func.func @zonotope()
    attributes {kernel.arguments = #region,
                kernel.results = {y_lower = tensor<2xf64>, y_upper = tensor<2xf64>}} {
  %region = approx.region {order = #order} : () -> !region
  %x = approx.symbols %region : (!region) -> !zonotope
  %y = approx.linear %x [#weights] : (!zonotope) -> !zonotope
  %range = approx.hull %y : (!zonotope) -> !box
  %z = approx.activate <"relu"> %y within %range : !box : !zonotope
  %next = approx.linear %z [#weights] : (!zonotope) -> !zonotope
  %result = approx.hull %next : (!zonotope) -> !box
  approx.output %result to "y" {order = #order} : !box
  return
}

// The body emits a breakpoint where the segment crosses zero. The next layer's body walks along the
// breakpoints before it, and emits one at each crossing.
// CHECK-LABEL: @chain
// CHECK:         kernel.map
// CHECK:         kernel.contract {{.*}}absolute = array<i1: false, false, true>
// CHECK:           kernel.emit
// CHECK:         kernel.contract {{.*}} rows(
// CHECK:           kernel.scan
// CHECK:             kernel.emit
// CHECK:         kernel.report
func.func @chain() attributes {kernel.arguments = #segment} {
  %x = approx.segment {order = #order} : !chain
  %y = approx.linear %x [#weights] : (!chain) -> !chain
  %z = approx.activate <"relu"> %y : !chain
  %next = approx.linear %z [#weights] : (!chain) -> !chain
  approx.decide %next {order = #order} : !chain
  return
}

// CROWN goes backward. One kernel multiplies by the transposed weights, picks ReLU's upper or lower
// line by each coefficient's sign, and adds the lines' intercepts and the bias to the bound.
// CHECK-LABEL: @form
// CHECK:         kernel.map
// CHECK-COUNT-2: kernel.contract {{.*}} planes(
// CHECK:         kernel.map
// CHECK:         kernel.repeat
// CHECK:           kernel.map
// CHECK:           kernel.contract {{.*}} rows(
// CHECK:           kernel.contract {{.*}}[1.000000e+00, 3.000000e+00], [2.000000e+00, -4.000000e+00]{{.*}} rows(
// CHECK:             kernel.scan
// CHECK:               arith.select
// CHECK:               kernel.tally
// CHECK:           kernel.contract {{.*}} rows(
// CHECK-COUNT-4:   kernel.map
func.func @form() attributes {kernel.arguments = #objective, kernel.results = #bounds} {
  %x = approx.region {order = #order} : () -> !region
  %inputs = approx.hull %x : (!region) -> !box
  %bias = approx.offset %x [#weights] {depth = 3} : (!region) -> !box
  %y = approx.linear %x [#weights] : (!region) -> !box
  %lines = approx.relax for <"relu"> %y {depth = 0} : (!box) -> !lines
  %z = approx.activate <"relu"> %y : !box
  %last_bias = approx.offset %z [#weights] {depth = 3} : (!box) -> !box
  %loose = approx.linear %z [#weights] : (!box) -> !box
  %tight = approx.bound %loose {order = #order} : !box {
  ^bb0(%on_output: !form):
    %0 = approx.concretize %on_output over %last_bias : (!form, !box) -> !form
    %on_z = approx.backsubstitute %0 [#weights] onto %z {depth = 3} : (!form, !box) -> !form
    %on_y = approx.substitute %on_z by %lines : (!form, !lines) -> !form
    %1 = approx.concretize %on_y over %bias : (!form, !box) -> !form
    %on_x = approx.backsubstitute %1 [#weights] onto %inputs {depth = 3} : (!form, !box) -> !form
    %2 = approx.concretize %on_x over %x : (!form, !region) -> !form
  }
  return
}

// beta-CROWN bounds one form over a subproblem, so a form is a plane. In each round one kernel goes
// back through the weights and the ReLU, and one comes forward and steps the split neurons' slopes
// and multipliers. A last pass tallies the bound, with every error term.
!pair = tensor<2xf64>
!slots = tensor<?xf64>
#subproblem = {input_lower = !pair, input_upper = !pair, known_lower = tensor<4xf64>,
               known_upper = tensor<4xf64>, form = !pair, slot = tensor<2xi64>,
               split_lower = !slots, split_upper = !slots, alpha = !slots, beta = !slots,
               rate = !slots, pace = f64, excess = f64, steps = i64}
#tuned = {bound = f64, slopes = tensor<?x2xf64>, tuned_alpha = !slots, tuned_beta = !slots,
          tuned_rate = !slots, point = !slots, cost = !slots}
// DUAL-LABEL: @dual
// DUAL:         kernel.repeat "steps"
// DUAL-NOT:       kernel.tally
// DUAL:           kernel.contract {{.*}} planes(
// DUAL-NOT:         kernel.map
// DUAL:             kernel.where
// DUAL:         kernel.tally
// DUAL:         kernel.write {{.*}} to "bound"
func.func @dual()
    attributes {kernel.batched, kernel.arguments = #subproblem, kernel.results = #tuned} {
  %x = approx.given "input" {order = #order} : () -> !box
  %bias = approx.offset %x [#weights] {depth = 3} : (!box) -> !box
  %y = approx.given "known" {order = #order} : () -> !box
  %part = approx.split %y {offset = 0} : (!box) -> !box
  %lines = approx.relax for <"relu"> %part {depth = 0} : (!box) -> !lines
  %z = approx.activate <"relu"> %part : !box
  %last_bias = approx.offset %z [#weights] {depth = 3} : (!box) -> !box
  %output = approx.given "known" {offset = 2, order = #order} : () -> !box
  approx.dual %output {order = #order} : !box {
  ^bb0(%on_output: !form):
    %0 = approx.concretize %on_output over %last_bias : (!form, !box) -> !form
    %on_z = approx.backsubstitute %0 [#weights] onto %z {depth = 3} : (!form, !box) -> !form
    %on_y = approx.substitute %on_z by %lines : (!form, !lines) -> !form
    %1 = approx.concretize %on_y over %bias : (!form, !box) -> !form
    %on_x = approx.backsubstitute %1 [#weights] onto %x {depth = 3} : (!form, !box) -> !form
    %2 = approx.concretize %on_x over %x : (!form, !box) -> !form
  }
  return
}

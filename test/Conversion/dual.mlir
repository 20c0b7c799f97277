// beta-CROWN's bound covers the rounding of a multiplier's term. dual.c has the numbers.

// RUN: rm -rf %t && mkdir %t && cd %t
// RUN: approx-opt %s --emit=library -o libneuron.a
// RUN: %cc %S/dual.c libneuron.a -lm -o dual && ./dual

!box = !approx.box<1x1xf32>
!lines = !approx.lines<1x1xf32>
!form = !approx.form<1x1xf32>
!slots = tensor<?xf64>
#order = dense<0> : tensor<1xi32>
#subproblem = {input_lower = f64, input_upper = f64, form = f64, slot = i64, split_lower = !slots,
               split_upper = !slots, alpha = !slots, beta = !slots, rate = !slots, pace = f64,
               excess = f64, steps = i64}
#tuned = {bound = f64, slopes = tensor<?x1xf64>, tuned_alpha = !slots, tuned_beta = !slots,
          tuned_rate = !slots, point = !slots, cost = !slots}

module attributes {approx.description = "{}", approx.input_size = 1, approx.output_size = 1} {
func.func @dual()
    attributes {kernel.batched, kernel.arguments = #subproblem, kernel.results = #tuned} {
  %x = approx.given "input" {order = #order} : () -> !box
  %part = approx.split %x {offset = 0} : (!box) -> !box
  %lines = approx.relax for <"relu"> %part {depth = 0} : (!box) -> !lines
  %y = approx.activate <"relu"> %part : !box
  approx.dual %y {order = #order} : !box {
  ^bb0(%on_y: !form):
    %on_x = approx.substitute %on_y by %lines : (!form, !lines) -> !form
    %0 = approx.concretize %on_x over %x : (!form, !box) -> !form
  }
  return
}
}

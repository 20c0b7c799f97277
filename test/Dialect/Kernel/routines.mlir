// RUN: approx-opt %s --split-input-file --verify-diagnostics | FileCheck %s

!rows = !kernel.rows<1x2xf32>
#order = dense<[0, 1]> : tensor<2xi32>

// CHECK-LABEL: @state_is_made_once_and_passed_to_a_routine
// CHECK:         %[[COPY:.+]] = kernel.routine {
// CHECK:           kernel.give
// CHECK:         ^bb0(%[[ROUND:.+]]: !kernel.counter):
// CHECK-NEXT:      %[[STATE:.+]] = kernel.once %[[ROUND]] -> !kernel.rows<1x2xf32> {
// CHECK:           kernel.call %[[COPY]](%[[STATE]])
func.func @state_is_made_once_and_passed_to_a_routine()
    attributes {kernel.arguments = {count = i64, rows = tensor<?x2xf64>, steps = i64}} {
  %copy = kernel.routine {
  ^bb0(%given: !rows):
    %copied = kernel.map <1x2xf32> over %given : (!rows) -> !rows { kernel.yield }
    kernel.give %copied : !rows
  }
  %loaded = kernel.load "count" of "rows" {order = #order} : <1x2xf32>
  kernel.repeat "steps" {
  ^bb0(%round: !kernel.counter):
    %state = kernel.once %round -> !rows {
      %lists = kernel.relist %loaded : <1x2xf32>
      %zeros = kernel.map <1x2xf32> into %lists : (!kernel.lists) -> !rows { kernel.yield }
      kernel.give %zeros : !rows
    }
    %result = kernel.call %copy(%state) : (!rows) -> !rows
  }
  return
}

// -----

func.func @routine_forgets_its_callers_rows() attributes {kernel.arguments = {}} {
  // expected-error @below {{may only carry rows on}}
  %forget = kernel.routine {
    kernel.clear
    kernel.give
  }
  kernel.call %forget() : () -> ()
  return
}

// -----

!rows = !kernel.rows<1x2xf32>

func.func @two_calls_would_share_their_operands_place()
    attributes {kernel.arguments = {count = i64, rows = tensor<?x2xf64>}} {
  %ignore = kernel.routine {
  ^bb0(%given: !rows):
    kernel.give
  }
  %loaded = kernel.load "count" of "rows" {order = dense<[0, 1]> : tensor<2xi32>} : <1x2xf32>
  // expected-error @below {{be the only call in its block}}
  kernel.call %ignore(%loaded) : (!rows) -> ()
  kernel.call %ignore(%loaded) : (!rows) -> ()
  return
}

// The ops of the `approx` dialect for a `net.difference`. Every domain takes it as a linear layer
// with the query's own weights.

def Approx_ChordsOp : Approx_TypedOp<"chords", "$function $a `,` $b"> {
  let summary = "A box around the slopes of an activation's chords from one box to another";
  let description = [{
    So f(a) - f(b) is a - b times a number of the result. Nothing is known where the activation may
    jump or be undefined between the two.

    ```mlir
    %slopes = approx.chords <"tanh"> %a, %b
        : (!approx.box<1x8xf32>, !approx.box<1x8xf32>) -> !approx.box<1x8xf32>
    ```
  }];
  let arguments = (ins Approx_BoxType:$a, Approx_BoxType:$b, Net_ActivationAttr:$function);
  let results = (outs Approx_BoxType:$result);
}

def Approx_LineariseDifferenceOp
    : Approx_TypedOp<"linearise_difference", "$function $a `,` $b `by` $change `along` $chords"> {
  let summary = "A linear layer that a `net.difference` stays close to, over three boxes";
  let description = [{
    As `approx.linearise_product`, with weights for each of the five operands. `chords` is the
    `approx.chords` of `a` and `b`.

    ```mlir
    %weights:5, %remainder = approx.linearise_difference <"tanh"> %a, %b by %change along %slopes
        : (!approx.box<1x8xf32>, ...) -> (!approx.weights<1x8xf32>, ..., !approx.box<1x8xf32>)
    ```
  }];
  let arguments = (ins Approx_BoxType:$a, Approx_BoxType:$b, Approx_BoxType:$change,
                       Approx_BoxType:$chords, Net_ActivationAttr:$function);
  let results = (outs Approx_WeightsType:$on_first, Approx_WeightsType:$on_second,
                      Approx_WeightsType:$on_a, Approx_WeightsType:$on_b,
                      Approx_WeightsType:$on_change, Approx_BoxType:$remainder);
}

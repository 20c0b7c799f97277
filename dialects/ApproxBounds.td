// The ops of the `approx` dialect that bound a network over a region. docs/programs.md describes the
// arguments that they read.

class Approx_TypedOp<string mnemonic, string operands, list<Trait> traits = [Pure]>
    : Approx_Op<mnemonic, traits> {
  let assemblyFormat = operands # " attr-dict `:` functional-type(operands, results)";
}

def Approx_RegionOp : Approx_TypedOp<"region", ""> {
  let summary = "The region that the query's arguments describe, rounded outward";
  let description = [{
    ```mlir
    %x = approx.region {order = dense<[0, 1]> : tensor<2xi32>} : () -> !approx.region<1x2xf32>
    ```
  }];
  let arguments = (ins ElementsAttr:$order);
  let results = (outs Approx_RegionType:$result);
}

def Approx_SymbolsOp : Approx_TypedOp<"symbols", "$input"> {
  let summary = "A region as a zonotope, with a symbol for each input that varies";
  let description = [{
    ```mlir
    %z = approx.symbols %x : (!approx.region<1x2xf32>) -> !approx.zonotope<1x2xf32>
    ```
  }];
  let arguments = (ins Approx_RegionType:$input);
  let results = (outs Approx_ZonotopeType:$result);
}

def Approx_GeneratorsOp : Approx_Op<"generators", [Pure]> {
  let summary = "The zonotope that the query's arguments describe, with a symbol for each direction";
  let description = [{
    It is `center`, plus each of the first `directions` rows of `generators` times a number in
    [-1, 1], plus at most `residual`. Its rows are the query's first.

    ```mlir
    %z = approx.generators {order = dense<[0, 1]> : tensor<2xi32>} : !approx.zonotope<1x2xf64>
    ```
  }];
  let arguments = (ins ElementsAttr:$order);
  let results = (outs Approx_ZonotopeType:$result);
  let assemblyFormat = "attr-dict `:` qualified(type($result))";
  let hasVerifier = 1;
}

def Approx_HullOp : Approx_TypedOp<"hull", "$input"> {
  let summary = "A box around a region, a zonotope or a chain";
  let description = [{
    ```mlir
    %b = approx.hull %z : (!approx.zonotope<1x2xf32>) -> !approx.box<1x2xf32>
    ```
  }];
  let arguments = (ins AnyTypeOf<[Approx_RegionType, Approx_ZonotopeType, Approx_ChainType]>:$input);
  let results = (outs Approx_BoxType:$result);
}

def Approx_MeetOp : Approx_TypedOp<"meet", "$first `,` $second"> {
  let summary = "The tighter of two boxes, bound by bound";
  let description = [{
    ```mlir
    %c = approx.meet %a, %b : (!approx.box<1x2xf32>, !approx.box<1x2xf32>) -> !approx.box<1x2xf32>
    ```
  }];
  let arguments = (ins Approx_BoxType:$first, Approx_BoxType:$second);
  let results = (outs Approx_BoxType:$result);
}

def Approx_MaxOp : Approx_TypedOp<"max", "$first `,` $second"> {
  let summary = "A box around the greater of two values, neuron by neuron";
  let description = [{
    ```mlir
    %c = approx.max %a, %b : (!approx.box<1x2xf32>, !approx.box<1x2xf32>) -> !approx.box<1x2xf32>
    ```
  }];
  let arguments = (ins Approx_BoxType:$first, Approx_BoxType:$second);
  let results = (outs Approx_BoxType:$result);
}

def Approx_SlopesOp : Approx_TypedOp<"slopes", "$function $over"> {
  let summary = "A box around an activation's derivative over a box";
  let description = [{
    At a kink it holds both one-sided derivatives, even if the kink is at an end.

    ```mlir
    %d = approx.slopes <"tanh"> %b : (!approx.box<1x8xf64>) -> !approx.box<1x8xf64>
    ```
  }];
  let arguments = (ins Approx_BoxType:$over, Net_ActivationAttr:$function);
  let results = (outs Approx_BoxType:$result);
}

def Approx_JumpsOp : Approx_TypedOp<"jumps", "$function $over"> {
  let summary = "A box that is [-1, 1] where an activation may jump within a box, and else 0";
  let description = [{
    ```mlir
    %j = approx.jumps <"threshold_softplus", [20.0]> %b
        : (!approx.box<1x8xf64>) -> !approx.box<1x8xf64>
    ```
  }];
  let arguments = (ins Approx_BoxType:$over, Net_ActivationAttr:$function);
  let results = (outs Approx_BoxType:$result);
}

def Approx_GivenOp : Approx_TypedOp<"given", "$field (`within` $within^)?"> {
  let summary = "The box that is one of the query's arguments";
  let description = [{
    Its bounds are taken as exact, and rounded outward if the precision cannot hold them. With
    `within`, the result is their meet. `sparse` is a hint that many are zero.

    ```mlir
    %d = approx.given "derivatives" {offset = 25, order = dense<[0, 1]> : tensor<2xi32>}
        : () -> !approx.box<1x2xf64>
    ```
  }];
  let arguments = (ins StrAttr:$field, Optional<Approx_BoxType>:$within, ElementsAttr:$order,
                       DefaultValuedAttr<I64Attr, "0">:$offset, UnitAttr:$sparse);
  let results = (outs Approx_BoxType:$result);
}

def Approx_SplitOp : Approx_TypedOp<"split", "$input"> {
  let summary = "The part of a box to which a subproblem's splits confine it";
  let description = [{
    A neuron's entry of the argument `slot`, from `offset` on, is its row in the box `split`, or -1.
    What follows holds only for the inputs whose neurons lie in the result.

    ```mlir
    %part = approx.split %b {offset = 256} : (!approx.box<1x8xf32>) -> !approx.box<1x8xf32>
    ```
  }];
  let arguments = (ins Approx_BoxType:$input, I64Attr:$offset);
  let results = (outs Approx_BoxType:$result);
}

def Approx_ScaleOp : Approx_TypedOp<"scale", "$input `by` $factors"> {
  let summary = "A box around the products of two boxes, neuron by neuron";
  let description = [{
    Where the factor is zero the result is too, whatever is known of the input.

    ```mlir
    %h = approx.scale %g by %d : (!approx.box<1x8xf64>, !approx.box<1x8xf64>) -> !approx.box<1x8xf64>
    ```
  }];
  let arguments = (ins Approx_BoxType:$input, Approx_BoxType:$factors);
  let results = (outs Approx_BoxType:$result);
}

def Approx_RelaxOp : Approx_TypedOp<"relax", "(`for` $function^)? $over (`by` $factors^)?"> {
  let summary = "Lines that enclose an activation, or a product with some factors, over a box";
  let description = [{
    Their intercepts allow for the rounding of `approx.substitute`, and of a sum of `depth`
    roundings that its result then enters.

    ```mlir
    %lines = approx.relax for <"relu"> %b {depth = 0}
        : (!approx.box<1x8xf32>) -> !approx.lines<1x8xf32>
    ```
  }];
  let arguments = (ins Approx_BoxType:$over, Optional<Approx_BoxType>:$factors,
                       OptionalAttr<Net_ActivationAttr>:$function, I64Attr:$depth);
  let results = (outs Approx_LinesType:$result);
}

def Approx_OffsetOp
    : Approx_TypedOp<"offset", "$inputs $terms (`weights` `(` $weights^ `)`)? (`plus` $remainder^)?",
                     [Pure, AttrSizedOperandSegments]> {
  let summary = "What back-substitution leaves of a linear layer: its bias, and an error";
  let description = [{
    A row times the layer's true result exceeds the row's computed product with the matrices, in
    sums of at most `depth` roundings, by no more than the row times some point of this box.

    ```mlir
    %offset = approx.offset %b [#dense] {depth = 9} : (!approx.box<1x2xf32>) -> !approx.box<1x8xf32>
    ```
  }];
  let arguments = (ins Variadic<AnyTypeOf<[Approx_BoxType, Approx_RegionType]>>:$inputs,
                       Variadic<Approx_Weights>:$weights, Optional<Approx_BoxType>:$remainder,
                       Net_Terms:$terms, OptionalAttr<ElementsAttr>:$bias,
                       OptionalAttr<ElementsAttr>:$bias_radius, I64Attr:$depth);
  let results = (outs Approx_BoxType:$result);
}

def Approx_SupportOp : Approx_Op<"support", [Pure]> {
  let summary = "Mark the outputs on which the query's objective depends";
  let description = [{
    A mark is a number that is not zero. With no objective, all outputs have one.

    ```mlir
    %marks = approx.support {order = dense<[0, 1]> : tensor<2xi32>} : !approx.point<1x2xf32>
    ```
  }];
  let arguments = (ins ElementsAttr:$order);
  let results = (outs Approx_PointType:$result);
  let assemblyFormat = "attr-dict `:` qualified(type($result))";
}

def Approx_ReachOp : Approx_Op<"reach", [Pure]> {
  let summary = "Mark the neurons that the terms join to a marked one";
  let description = [{
    ```mlir
    %earlier = approx.reach %marks [#back] : (!approx.point<1x2xf32>) -> !approx.point<1x8xf32>
    ```
  }];
  let arguments = (ins Variadic<Approx_PointType>:$inputs, Net_Terms:$terms);
  let results = (outs Approx_PointType:$result);
  let assemblyFormat = "$inputs $terms attr-dict `:` functional-type(operands, results)";
}

def Approx_TightenOp : Approx_Op<"tighten", [Pure, NoTerminator, SingleBlock,
                                             AttrSizedOperandSegments]> {
  let summary = "Bound by back-substitution the neurons at which the next layer is unstable";
  let description = [{
    That layer is an activation or a product with `factors`. With neither, all neurons are bounded.
    `steps` takes a form with two rows for each such neuron, +1 and -1, and must use it up.
    With `screens` it has one, which bounds both sides but one of them less tightly. With `live`,
    the neurons are all those at which the activation is not constant. With `reached`, only those
    that it marks are bounded. The argument `count` says in how many parts.
    The layer's own `offset` is added afterwards. With `tuned`, each row gets slopes of its own,
    which are improved along a gradient that comes from running `steps` in reverse.

    ```mlir
    %tight = approx.tighten for <"relu"> %b, %offset
        : (!approx.box<1x8xf32>, !approx.box<1x8xf32>) -> !approx.box<1x8xf32> {
    ^bb0(%form: !approx.form<1x8xf32>):
      ...
    }
    ```
  }];
  let arguments = (ins Approx_BoxType:$input, Approx_BoxType:$offset,
                       Optional<Approx_BoxType>:$factors, Optional<Approx_PointType>:$reached,
                       OptionalAttr<Net_ActivationAttr>:$function, UnitAttr:$tuned,
                       DefaultValuedAttr<StrAttr, "\"parts\"">:$count,
                       UnitAttr:$screens, UnitAttr:$live);
  let results = (outs Approx_BoxType:$result);
  let regions = (region SizedRegion<1>:$steps);
  let assemblyFormat = [{
    (`for` $function^)? $input `,` $offset (`by` $factors^)? (`within` $reached^)? attr-dict `:`
    functional-type(operands, results) $steps
  }];
}

def Approx_BoundOp : Approx_Op<"bound", [Approx_Writes, NoTerminator, SingleBlock,
                                         AllTypesMatch<["input", "result"]>]> {
  let summary = "Bound the outputs, or the query's objective, and write the results";
  let description = [{
    As `approx.tighten`, but the rows are the objective's, or with none two for every neuron.
    Unless `tuned`, their coefficients on the region are the result `slopes`.

    ```mlir
    %tight = approx.bound %y {order = dense<[0, 1]> : tensor<2xi32>} : !approx.box<1x2xf32> {
    ^bb0(%form: !approx.form<1x2xf32>):
      ...
    }
    ```
  }];
  let arguments = (ins Approx_BoxType:$input, ElementsAttr:$order, UnitAttr:$tuned);
  let results = (outs Approx_BoxType:$result);
  let regions = (region SizedRegion<1>:$steps);
  let assemblyFormat = "$input attr-dict `:` qualified(type($input)) $steps";
}

def Approx_DualOp : Approx_Op<"dual", [Approx_Writes, NoTerminator, SingleBlock]> {
  let summary = "Bound one form of the outputs over a subproblem, as beta-CROWN does";
  let description = [{
    The form is the argument `form`, and the results are `bound` and `slopes`. Each neuron that has
    a slot in an `approx.split` gets a slope of its own, and a multiplier on its range. Those are
    improved for `steps` rounds, and one last pass with every error term gives the bound. Each query
    has one row, so a batch of them is one matrix product.

    ```mlir
    approx.dual %y {order = dense<[0, 1]> : tensor<2xi32>} : !approx.box<1x2xf32> {
    ^bb0(%form: !approx.form<1x2xf32>):
      ...
    }
    ```
  }];
  let arguments = (ins Approx_BoxType:$input, ElementsAttr:$order);
  let regions = (region SizedRegion<1>:$steps);
  let assemblyFormat = "$input attr-dict `:` qualified(type($input)) $steps";
}

def Approx_StepsOp : Approx_Op<"steps", [Pure, NoTerminator, SingleBlock]> {
  let summary = "Steps that the back-substitutions from all later layers share";
  let description = [{
    There is one for each layer at which all paths meet, and it continues with the one before. So
    a program is linear in the network's depth, although it goes back from every layer.

    ```mlir
    %from_second = approx.steps : !approx.steps<1x8xf32> {
    ^bb0(%form: !approx.form<1x8xf32>):
      %0 = approx.backsubstitute %form [#second] onto %active ...
      %1 = approx.substitute %0 by %lines ...
      %2 = approx.concretize %1 over %offset ...
      approx.continue %2 with %from_first : !approx.form<1x8xf32>, !approx.steps<1x8xf32>
    }
    ```
  }];
  let results = (outs Approx_StepsType:$result);
  let regions = (region SizedRegion<1>:$steps);
  let assemblyFormat = "attr-dict `:` qualified(type($result)) $steps";
}

defvar Approx_InSteps = ParentOneOf<["TightenOp", "BoundOp", "DualOp", "StepsOp"]>;

def Approx_ContinueOp : Approx_Op<"continue", [Approx_InSteps, Approx_Writes]> {
  let summary = "End with shared steps, which use up the one form that is left";
  let description = [{
    ```mlir
    approx.continue %form with %from_first : !approx.form<1x8xf32>, !approx.steps<1x8xf32>
    ```
  }];
  let arguments = (ins Approx_FormType:$form, Approx_StepsType:$steps);
  let assemblyFormat = [{
    $form `with` $steps attr-dict `:` qualified(type($form)) `,` qualified(type($steps))
  }];
  let extraClassDeclaration = "StepsOp shared();";
}

class Approx_StepOp<string mnemonic, string operands, list<Trait> traits = []>
    : Approx_TypedOp<mnemonic, operands, !listconcat([Approx_InSteps, Approx_Writes], traits)> {
  let results = (outs Approx_FormType:$result);
}

def Approx_BacksubstituteOp
    : Approx_StepOp<"backsubstitute", "$forms $terms (`weights` `(` $weights^ `)`)? `onto` $onto",
                    [AttrSizedOperandSegments]> {
  let summary = "Carry forms through linear terms to the layer that they all read, and sum them";
  let description = [{
    `terms` are the network's, from the layer in `onto` to each form's layer. The `approx.offset`
    of those layers, made with this `depth` or more, answers for the rounding.

    ```mlir
    %earlier = approx.backsubstitute %form [#dense] onto %b {depth = 9}
        : (!approx.form<1x8xf32>, !approx.box<1x2xf32>) -> !approx.form<1x2xf32>
    ```
  }];
  let arguments = (ins Variadic<Approx_FormType>:$forms, Variadic<Approx_Weights>:$weights,
                       Approx_BoxType:$onto, Net_Terms:$terms, I64Attr:$depth);
}

def Approx_SubstituteOp : Approx_StepOp<"substitute", "$form `by` $lines"> {
  let summary = "Carry a form through an activation: each coefficient's sign picks a line";
  let description = [{
    ```mlir
    %before = approx.substitute %form by %lines
        : (!approx.form<1x8xf32>, !approx.lines<1x8xf32>) -> !approx.form<1x8xf32>
    ```
  }];
  let arguments = (ins Approx_FormType:$form, Approx_LinesType:$lines);
}

def Approx_ConcretizeOp : Approx_StepOp<"concretize", "$form `over` $over"> {
  let summary = "Add to each row's constant its largest product with a point of a box or region";
  let description = [{
    That includes this op's own rounding; overflow gives no bound. The result has the same
    coefficients, and goes on where the box was only a layer's offset.

    ```mlir
    %rest = approx.concretize %form over %x
        : (!approx.form<1x2xf32>, !approx.region<1x2xf32>) -> !approx.form<1x2xf32>
    ```
  }];
  let arguments = (ins Approx_FormType:$form, AnyTypeOf<[Approx_BoxType, Approx_RegionType]>:$over);
}

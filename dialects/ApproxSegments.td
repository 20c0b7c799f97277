// What segments need beyond exact chains. Included by Approx.td.

def Approx_CoarsenOp : Approx_Op<"coarsen", [Pure, AllTypesMatch<["input", "result"]>]> {
  let summary = "Apply an activation, if any, to a chain as coarsely as the query asks";
  let description = [{
    The arguments `bands` and `box_from` say whether the result is what `approx.activate` gives, a
    band that adds no breakpoint, or, at this `stage`, a box: a chain that is constant, with a radius.
    A program that lacks them gets the first.

    `notable` may also turn radii that have grown into *symbols*: rows with the key 1, each of which adds
    its entries times one unknown number in [-1, 1]. Linear ops and this one carry symbols on.

    If only some neurons get symbols, the others' radii spread to all in the next layer. So an op
    that is `sparing` gives them at kinks only to the neurons that may cross one, or to every neuron
    once the radii of the chains `earlier` have grown on the whole.

    ```mlir
    %y = approx.coarsen %x {function = #net.function<"relu">, stage = 1}
        : !approx.chain<1x8xf64>
    ```
  }];
  let arguments = (ins Approx_ChainType:$input, Variadic<Approx_ChainType>:$earlier,
                       OptionalAttr<Net_ActivationAttr>:$function, I64Attr:$stage,
                       UnitAttr:$sparing);
  let results = (outs Approx_ChainType:$result);
  let assemblyFormat = [{
    $input (`after` `(` $earlier^ `:` qualified(type($earlier)) `)`)? attr-dict `:`
    qualified(type($input))
  }];
}

def Approx_CentreOp : Approx_Op<"centre", [Pure]> {
  let summary = "A constant chain that holds the box `center` plus or minus `radius`";
  let description = [{
    Unless the argument `exact` is 1, the centre may be a rounded decimal.

    ```mlir
    %x = approx.centre {order = dense<[0, 1]> : tensor<2xi32>} : !approx.chain<1x2xf64>
    ```
  }];
  let arguments = (ins ElementsAttr:$order);
  let results = (outs Approx_ChainType:$result);
  let assemblyFormat = "attr-dict `:` qualified(type($result))";
}

def Approx_SettleOp : Approx_Op<"settle", [Pure, AllTypesMatch<["input", "result"]>]> {
  let summary = "Turn a chain's symbols back into radii, so that it can be compared with a level";
  let description = [{
    ```mlir
    %plain = approx.settle %y : !approx.chain<1x8xf64>
    ```
  }];
  let arguments = (ins Approx_ChainType:$input);
  let results = (outs Approx_ChainType:$result);
  let assemblyFormat = "$input attr-dict `:` qualified(type($input))";
  let hasVerifier = 0;
}

def Approx_MeasureOp : Approx_Op<"measure", [Approx_Writes]> {
  let summary = "If the query asks, report each node of a chain and the speed at which it is left";
  let description = [{
    The speed is the Euclidean length of the whole layer's slope. It steers work and proves nothing.

    ```mlir
    approx.measure %y {stage = 1} : !approx.chain<1x8xf64>
    ```
  }];
  let arguments = (ins Approx_ChainType:$input, I64Attr:$stage);
  let assemblyFormat = "$input attr-dict `:` qualified(type($input))";
}

def Approx_CombineOp : Approx_Op<"combine", [Pure]> {
  let summary = "Weighted sums of a chain's neurons, with weights that the query gives";
  let description = [{
    Each site of the result is one sum. The argument `weights` has a row for each, and
    `weight_errors` bounds their errors.

    ```mlir
    %sums = approx.combine %y {order = dense<[0, 1]> : tensor<2xi32>}
        : (!approx.chain<1x2xf64>) -> !approx.chain<4x1xf64>
    ```
  }];
  let arguments = (ins Approx_ChainType:$input, ElementsAttr:$order);
  let results = (outs Approx_ChainType:$result);
  let assemblyFormat = "$input attr-dict `:` functional-type(operands, results)";
}

def Approx_CompareOp : Approx_Op<"compare", [Approx_Writes]> {
  let summary = "As `approx.decide`, but with two levels for each neuron in place of zero";
  let description = [{
    Reports where a neuron is provably above its high level, and where provably not above its low
    one. The levels are the arguments `low` and `high`. The events'
    tracks are `track` and its negative.

    ```mlir
    approx.compare %y {order = dense<[0, 1]> : tensor<2xi32>, track = 1}
        : !approx.chain<1x2xf64>
    ```
  }];
  let arguments = (ins Approx_ChainType:$input, ElementsAttr:$order, I64Attr:$track);
  let assemblyFormat = "$input attr-dict `:` qualified(type($input))";
}

def Approx_EncloseOp : Approx_Op<"enclose", [Pure]> {
  let summary = "The box that holds only this point";
  let description = [{
    ```mlir
    %box = approx.enclose %x : (!approx.point<1x1xf64>) -> !approx.box<1x1xf64>
    ```
  }];
  let arguments = (ins Approx_PointType:$input);
  let results = (outs Approx_BoxType:$result);
  let assemblyFormat = "$input attr-dict `:` functional-type(operands, results)";
}

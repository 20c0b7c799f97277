include "NetBase.td"
include "mlir/Interfaces/SideEffectInterfaces.td"

def Kernel_Dialect : Dialect {
  let name = "kernel";
  let cppNamespace = "::approx::kernel";
  let summary = "Loop skeletons around scalar code, which is all that a target knows";
  let description = [{
    A program is a function that lists the kernels of one query in order. `kernel.map` and
    `kernel.contract` have a *body*: `arith` and `math` code for one neuron, which the target runs
    for every neuron, as lanes of a vector or as threads. A target computes each operation of a
    body as written, in round-to-nearest.

    A program's signature is its attributes `kernel.arguments` and `kernel.results`, which give each
    field a name and a type of f64 or i64. With a first size of `?`, the caller chooses how many
    rows the field has. A `kernel.batched` program makes no rows, and always gets many queries.

    ```mlir
    func.func @eval() attributes {kernel.arguments = {input = tensor<784xf64>},
                                  kernel.results = {output = tensor<10xf64>}}
    ```

    A contraction has no prologue. What it would compute is a `kernel.map`, which
    `--kernel-fuse` moves into the body of the kernel before, where it runs once for each neuron
    and not once for each edge.
  }];
  let dependentDialects = ["::approx::net::NetDialect", "::mlir::arith::ArithDialect",
                           "::mlir::math::MathDialect"];
  let useDefaultTypePrinterParser = 1;
}

class Kernel_Buffer<string name, string typeMnemonic> : TypeDef<Kernel_Dialect, name> {
  let mnemonic = typeMnemonic;
  let parameters = (ins "::approx::Grid":$grid, DefaultValuedParameter<"bool", "false">:$sparse);
  let assemblyFormat = "`<` $grid (`,` `sparse` `=` $sparse^)? `>`";
}

def Kernel_PlaneType : Kernel_Buffer<"Plane", "plane"> {
  let summary = "One number for each neuron";
  let description = [{ `sparse` is a hint that many are zero, so that skipping them pays. }];
}

def Kernel_RowsType : Kernel_Buffer<"Rows", "rows"> {
  let summary = "For each site, the rows that reach it";
  let description = [{
    A row has an identity, a key, and at each site one entry for each channel. A site holds the
    *listed* rows, in order of key, and the *fresh* ones that its own body emitted, which are
    zero in all channels but one. Every other row is zero there.
  }];
}

def Kernel_ListsType : TypeDef<Kernel_Dialect, "Lists"> {
  let mnemonic = "lists";
  let summary = "For each site, the identities of its rows in order of key";
}

def Kernel_CounterType : TypeDef<Kernel_Dialect, "Counter"> {
  let mnemonic = "counter";
  let summary = "How often a `kernel.repeat` has run its kernels so far";
}

def Kernel_RoutineType : TypeDef<Kernel_Dialect, "Routine"> {
  let mnemonic = "routine";
  let summary = "Kernels that `kernel.call` can run";
}

def Kernel_Number : AnyTypeOf<[F32, F64]>;

class Kernel_Op<string mnemonic, list<Trait> traits = []> : Op<Kernel_Dialect, mnemonic, traits>;

// A kernel that only reads is dead once its results are. Each result is a buffer of its own, which
// a later kernel may change, so no two kernels are merged.
defvar Kernel_HasOwnEffects = DeclareOpInterfaceMethods<MemoryEffectsOpInterface>;
defvar Kernel_Writes = MemoryEffects<[MemRead, MemWrite]>;

//===----------------------------------------------------------------------------------------===//
// Kernels
//===----------------------------------------------------------------------------------------===//

def Kernel_MapOp : Kernel_Op<"map", [AttrSizedOperandSegments, Kernel_HasOwnEffects]> {
  let summary = "Run a body for each neuron";
  let description = [{
    The body yields one number for each plane among the results. A last result of rows holds the
    rows of `over` as the body left them, and those that it emitted. With `into` in place of
    `over`, the body starts from those lists' rows with every entry zero.

    ```mlir
    %doubled = kernel.map <4x8xf64> : () -> !kernel.plane<4x8xf64> {
      %x = kernel.get %plane : <4x8xf64>
      %y = arith.addf %x, %x : f64
      kernel.yield %y : f64
    }
    ```
  }];
  let arguments = (ins Optional<Kernel_RowsType>:$over, Optional<Kernel_ListsType>:$lists,
                       Net_GridAttr:$grid);
  let results = (outs Variadic<AnyTypeOf<[Kernel_PlaneType, Kernel_RowsType]>>:$buffers);
  let regions = (region SizedRegion<1>:$body);
  let assemblyFormat = [{
    $grid (`over` $over^)? (`into` $lists^)? attr-dict `:` functional-type(operands, results) $body
  }];
  let hasRegionVerifier = 1;
}

def Kernel_ContractOp : Kernel_Op<"contract", [AttrSizedOperandSegments, Kernel_HasOwnEffects]> {
  let summary = "Apply linear terms to planes and rows, then run a body for each neuron";
  let description = [{
    The body has one argument for each entry of `absolute`: the sum over the terms of a plane
    times the term's matrices, or times their absolute values. `planes` holds the first term's
    planes, then the second's. `rows` is empty or holds one operand for each term; their products
    are the rows that the body scans, and a product whose row is not in the output site's list is
    dropped. The results are as for `kernel.map`. `weights` holds the matrices of each indexed term,
    as a plane with a site for each of their rows.

    A target may sum in any order and fuse multiply-adds, but no product passes through more than
    `depth` roundings. `summingFor` gives an order that does. Entries that are zero may be skipped,
    so weights must be finite.

    If there are planes in `wanted`, a target may leave a row's entry zero at any neuron at which
    they are all zero.

    A `compensated` contraction has only planes, in pairs of a high part and a low part that is at
    most 2^-53 of it. A target keeps what each product and sum of high parts loses, and adds that
    to the low sum (Ogita, Rump and Oishi's Dot2). `compensatedError` bounds the pair's error.

    ```mlir
    %y = kernel.contract <1x8xf64> [#dense] planes(%x) {absolute = array<i1: false>, depth = 5}
        : (!kernel.plane<1x4xf64>) -> !kernel.plane<1x8xf64> {
    ^bb0(%sum: f64):
      kernel.yield %sum : f64
    }
    ```
  }];
  let arguments = (ins Variadic<Kernel_PlaneType>:$planes, Variadic<Kernel_RowsType>:$rows,
                       Variadic<Kernel_PlaneType>:$weights, Variadic<Kernel_PlaneType>:$wanted,
                       Optional<Kernel_ListsType>:$lists, Net_GridAttr:$grid, Net_Terms:$terms,
                       DenseBoolArrayAttr:$absolute, I64Attr:$depth, UnitAttr:$compensated);
  let results = (outs Variadic<AnyTypeOf<[Kernel_PlaneType, Kernel_RowsType]>>:$buffers);
  let regions = (region SizedRegion<1>:$body);
  let assemblyFormat = [{
    $grid $terms (`planes` `(` $planes^ `)`)? (`rows` `(` $rows^ `)`)?
    (`weights` `(` $weights^ `)`)? (`wanted` `(` $wanted^ `)`)? (`into` $lists^)? attr-dict `:`
    functional-type(operands, results) $body
  }];
  let extraClassDeclaration = [{
    /// The planes that one term multiplies.
    ::mlir::ValueRange planesOf(size_t term) {
      return getPlanes().slice(term * getAbsolute().size(), getAbsolute().size());
    }
    /// Null unless that term is indexed.
    ::mlir::Value weightsOf(size_t term) { return net::weightsByTerm(getTerms(), getWeights())[term]; }
  }];
  let hasVerifier = 1;
  let hasRegionVerifier = 1;
}

def Kernel_GatherOp : Kernel_Op<"gather", [Kernel_HasOwnEffects]> {
  let summary = "Fill a plane with neurons of another, or with their sums or their `largest`";
  let description = [{
    `table` has an equal run of entries for each neuron of the result. Each names a neuron of
    `source`, or is -1 for none. A sum begins at 0 and rounds once for each further entry. The largest
    begins at minus infinity, and ignores a NaN.

    ```mlir
    %sum = kernel.gather %plane {table = dense<[[0, 1]]> : tensor<1x2xi32>}
        : (!kernel.plane<1x2xf64>) -> !kernel.plane<1x1xf64>
    ```
  }];
  let arguments = (ins Kernel_PlaneType:$source, ElementsAttr:$table, UnitAttr:$largest);
  let results = (outs Kernel_PlaneType:$result);
  let assemblyFormat = "$source attr-dict `:` functional-type(operands, results)";
  let extraClassDeclaration = [{
    /// How many entries each neuron has.
    int64_t run() { return getTable().getNumElements() / getType().getGrid().neurons(); }
  }];
  let hasVerifier = 1;
}

def Kernel_MergeOp : Kernel_Op<"merge", [Kernel_HasOwnEffects]> {
  let summary = "List, for each output site, the rows at the other ends of its edges";
  let description = [{
    This fixes the size of a contraction's result before it runs. Every row must be ranked.

    ```mlir
    %lists = kernel.merge %rows [#convolution] sites 16 : (!kernel.rows<64x4xf64>) -> !kernel.lists
    ```
  }];
  let arguments = (ins Variadic<Kernel_RowsType>:$rows, Net_Terms:$terms, I64Attr:$sites);
  let results = (outs Kernel_ListsType:$lists);
  let assemblyFormat = [{
    $rows $terms `sites` $sites attr-dict `:` functional-type(operands, results)
  }];
  let hasVerifier = 1;
}

def Kernel_RelistOp : Kernel_Op<"relist", [Kernel_HasOwnEffects]> {
  let summary = "Copy the lists of some rows, for one map or contraction of the same shape";
  let description = [{
    ```mlir
    %lists = kernel.relist %rows : <4x8xf32>
    ```
  }];
  let arguments = (ins Kernel_RowsType:$rows);
  let results = (outs Kernel_ListsType:$lists);
  let assemblyFormat = "$rows attr-dict `:` type($rows)";
  let hasVerifier = 1;
}

def Kernel_LoadOp : Kernel_Op<"load", [Kernel_HasOwnEffects]> {
  let summary = "Make rows from one of the query's arguments";
  let description = [{
    The argument `count` says how many. They are the query's first rows, with identities from 0
    and keys of 0, and every site lists them all. A neuron's entry is at its place in `order`. In a
    repeat, only the first round has any.

    ```mlir
    %rows = kernel.load "forms" of "objective" {order = dense<[0, 1]> : tensor<2xi32>} : <1x2xf32>
    ```
  }];
  let arguments = (ins StrAttr:$count, StrAttr:$field, ElementsAttr:$order);
  let results = (outs Kernel_RowsType:$rows);
  let assemblyFormat = "$count `of` $field attr-dict `:` type($rows)";
  let hasVerifier = 1;
}

def Kernel_StoreOp : Kernel_Op<"store", [Kernel_Writes]> {
  let summary = "Write the query's first rows to one of its results";
  let description = [{
    The reverse of `kernel.load`, for as many rows as the call has room for, which may be none. An
    entry that is not listed is 0. In a repeat, only the first round writes.

    ```mlir
    kernel.store %rows to "slopes" {order = dense<[0, 1]> : tensor<2xi32>} : <1x2xf32>
    ```
  }];
  let arguments = (ins Kernel_RowsType:$rows, StrAttr:$field, ElementsAttr:$order);
  let assemblyFormat = "$rows `to` $field attr-dict `:` type($rows)";
  let hasVerifier = 1;
}

def Kernel_ClearOp : Kernel_Op<"clear", [Kernel_Writes]> {
  let summary = "Forget all rows, so that identities start from 0 again";
  let description = [{
    No rows value made before it is used after it.

    ```mlir
    kernel.clear
    ```
  }];
  let assemblyFormat = "attr-dict";
}

def Kernel_ZeroTalliesOp : Kernel_Op<"zero_tallies", [Kernel_Writes]> {
  let summary = "Set to zero every tally of every row so far";
  let description = [{
    ```mlir
    kernel.zero_tallies
    ```
  }];
  let assemblyFormat = "attr-dict";
}

def Kernel_RepeatOp : Kernel_Op<"repeat", [NoTerminator, SingleBlock, RecursiveMemoryEffects]> {
  let summary = "Run some kernels as often as an argument says, which may be never";
  let description = [{
    All queries of one call have the same argument `count`. The kernels pass their work on by
    `kernel.set`, `kernel.poke` and `kernel.write`.

    A target may run the rounds of a `shared` repeat at once, each from the planes as they were
    before it. They pass on their work by `kernel.set` and `kernel.store`, and no two may change the
    same number.

    ```mlir
    kernel.repeat "steps" {
    ^bb0(%round: !kernel.counter):
      kernel.clear
    }
    ```
  }];
  let arguments = (ins StrAttr:$count, UnitAttr:$shared);
  let regions = (region SizedRegion<1>:$kernels);
  let assemblyFormat = "$count (`shared` $shared^)? attr-dict-with-keyword $kernels";
  let hasRegionVerifier = 1;
}

def Kernel_RoutineOp : Kernel_Op<"routine", [SingleBlock, Kernel_HasOwnEffects]> {
  let summary = "Kernels that are written once, and run wherever they are called";
  let description = [{
    A routine takes listed rows and counters, and gives rows. It may read the planes that earlier
    kernels made, and call an earlier routine. Back-substitution from every later layer calls the
    one routine of each layer, so a program is linear in the network's depth.

    ```mlir
    %layer = kernel.routine {
    ^bb0(%form: !kernel.rows<1x8xf32>):
      %earlier = kernel.contract <1x2xf32> [#transposed] rows(%form) ...
      kernel.give %earlier : !kernel.rows<1x2xf32>
    }
    ```
  }];
  let results = (outs Kernel_RoutineType:$routine);
  let regions = (region SizedRegion<1>:$kernels);
  let assemblyFormat = "attr-dict-with-keyword $kernels";
  let hasRegionVerifier = 1;
}

def Kernel_CallOp : Kernel_Op<"call", [Kernel_Writes]> {
  let summary = "Run a routine";
  let description = [{
    Nothing is copied: the kernel that makes an operand writes it where the routine reads it. So
    each is made in the call's own block, or is passed on by a `kernel.once` there, and a block has
    one call at most.

    ```mlir
    %on_input = kernel.call %layer(%form) : (!kernel.rows<1x8xf32>) -> !kernel.rows<1x2xf32>
    ```
  }];
  let arguments = (ins Kernel_RoutineType:$routine,
                       Variadic<AnyTypeOf<[Kernel_RowsType, Kernel_CounterType]>>:$inputs);
  let results = (outs Variadic<Kernel_RowsType>:$outputs);
  let assemblyFormat = "$routine `(` $inputs `)` attr-dict `:` functional-type($inputs, results)";
  let extraClassDeclaration = "RoutineOp callee();";
  let hasVerifier = 1;
}

def Kernel_OnceOp : Kernel_Op<"once", [SingleBlock, Kernel_HasOwnEffects]> {
  let summary = "Make rows in a repeat's first round, and keep them until the next `kernel.clear`";
  let description = [{
    ```mlir
    %state = kernel.once %round -> !kernel.rows<1x8xf32> {
      %zeros = kernel.map ...
      kernel.give %zeros : !kernel.rows<1x8xf32>
    }
    ```
  }];
  let arguments = (ins Kernel_CounterType:$counter);
  let results = (outs Variadic<Kernel_RowsType>:$kept);
  let regions = (region SizedRegion<1>:$kernels);
  let assemblyFormat = "$counter (`->` qualified(type($kept))^)? attr-dict-with-keyword $kernels";
  let hasRegionVerifier = 1;
}

def Kernel_GiveOp : Kernel_Op<"give", [Pure, Terminator, ParentOneOf<["RoutineOp", "OnceOp"]>]> {
  let summary = "End a routine or a `kernel.once` with the rows that it made";
  let description = [{
    ```mlir
    kernel.give %zeros : !kernel.rows<1x8xf32>
    ```
  }];
  let arguments = (ins Variadic<Kernel_RowsType>:$rows);
  let assemblyFormat = "attr-dict ($rows^ `:` qualified(type($rows)))?";
}

def Kernel_RankOp : Kernel_Op<"rank", [Kernel_Writes]> {
  let summary = "Order all rows that the query has emitted so far by key";
  let description = [{
    Keys lie in [0, 1]. Rows with equal keys come in any order.

    ```mlir
    kernel.rank
    ```
  }];
  let assemblyFormat = "attr-dict";
}

def Kernel_PickOp : Kernel_Op<"pick", [Kernel_HasOwnEffects]> {
  let summary = "Copy out the one neuron that a query's argument names";
  let description = [{
    Takes the neuron whose entry of `order` equals the argument `field`, from each plane
    and from `rows`, which hold no fresh ones. With -1 the results are zero and have no rows.

    ```mlir
    %one, %its = kernel.pick "pivot" of %plane, %rows {order = dense<[0, 1]> : tensor<2xi32>}
        : (!kernel.plane<1x2xf64>, !kernel.rows<1x2xf64>)
        -> (!kernel.plane<1x1xf64>, !kernel.rows<1x1xf64>)
    ```
  }];
  let arguments = (ins Variadic<AnyTypeOf<[Kernel_PlaneType, Kernel_RowsType]>>:$inputs,
                       StrAttr:$field, ElementsAttr:$order);
  let results = (outs Variadic<AnyTypeOf<[Kernel_PlaneType, Kernel_RowsType]>>:$buffers);
  let assemblyFormat = "$field `of` $inputs attr-dict `:` functional-type(operands, results)";
  let hasVerifier = 1;
}

def Kernel_ReportOp : Kernel_Op<"report", [Kernel_Writes]> {
  let summary = "Hand the fresh rows to the runtime as the query's events";
  let description = [{
    An event is a row's key, its neuron's entry of `order`, and its value as an integer.

    ```mlir
    kernel.report %rows {order = dense<[0, 1]> : tensor<2xi32>} : <1x2xf64>
    ```
  }];
  let arguments = (ins Kernel_RowsType:$rows, ElementsAttr:$order);
  let assemblyFormat = "$rows attr-dict `:` type($rows)";
  let hasVerifier = 1;
}

//===----------------------------------------------------------------------------------------===//
// In a body
//===----------------------------------------------------------------------------------------===//

class Kernel_BodyOp<string mnemonic, list<Trait> traits = []> : Kernel_Op<mnemonic, traits> {
  let hasVerifier = 1;
}

def Kernel_GetOp : Kernel_BodyOp<"get", [MemoryEffects<[MemRead]>, TypesMatchWith<"gives the plane's element",
    "plane", "result", "::llvm::cast<PlaneType>($_self).getGrid().element">]> {
  let summary = "This neuron's number in a plane";
  let description = [{
    ```mlir
    %x = kernel.get %plane : <4x8xf64>
    ```
  }];
  let arguments = (ins Kernel_PlaneType:$plane);
  let results = (outs Kernel_Number:$result);
  let assemblyFormat = "$plane attr-dict `:` type($plane)";
}

def Kernel_SetOp : Kernel_BodyOp<"set", [Kernel_Writes, TypesMatchWith<"takes the plane's element",
    "plane", "value", "::llvm::cast<PlaneType>($_self).getGrid().element">]> {
  let summary = "Change this neuron's number in a plane that an earlier kernel made";
  let description = [{
    ```mlir
    kernel.set %plane, %tighter : <4x8xf64>
    ```
  }];
  let arguments = (ins Kernel_PlaneType:$plane, Kernel_Number:$value);
  let assemblyFormat = "$plane `,` $value attr-dict `:` type($plane)";
}

def Kernel_RoundOp : Kernel_BodyOp<"round", [Pure]> {
  let summary = "A counter as a number: 0 the first time";
  let description = [{
    ```mlir
    %n = kernel.round %counter : f32
    ```
  }];
  let arguments = (ins Kernel_CounterType:$counter);
  let results = (outs Kernel_Number:$result);
  let assemblyFormat = "$counter attr-dict `:` type($result)";
}

def Kernel_LookupOp : Kernel_BodyOp<"lookup", [Pure]> {
  let summary = "This neuron's entry in a constant table, rounded to the result's type";
  let description = [{
    The table has one row for each site, or one that all share.

    ```mlir
    %bias = kernel.lookup dense<0.5> : tensor<1x8xf64> -> f64
    ```
  }];
  let arguments = (ins ElementsAttr:$table);
  let results = (outs Kernel_Number:$result);
  let assemblyFormat = "$table attr-dict `->` type($result)";
}

def Kernel_ReadOp : Kernel_BodyOp<"read", [Pure]> {
  let summary = "A number of one of the query's arguments";
  let description = [{
    Reads at `offset`, plus this neuron's entry of `order` if there is one. Of a field with rows it
    reads `row`, or else the first. A row that the call lacks gives a NaN.

    ```mlir
    %begin = kernel.read "begin"
    %alpha = kernel.read "alpha" row %slot : f32
    ```
  }];
  let arguments = (ins StrAttr:$field, Optional<Kernel_Number>:$row,
                       DefaultValuedAttr<I64Attr, "0">:$offset, OptionalAttr<ElementsAttr>:$order);
  let results = (outs F64:$result);
  let assemblyFormat = "$field (`row` $row^ `:` type($row))? attr-dict";
}

def Kernel_WriteOp : Kernel_BodyOp<"write", [Kernel_Writes]> {
  let summary = "Set a number of one of the query's results";
  let description = [{
    It finds its place as `kernel.read` does, and does nothing to a row that the call lacks.

    ```mlir
    kernel.write %y to "output" {order = dense<[0, 1]> : tensor<2xi32>}
    ```
  }];
  let arguments = (ins F64:$value, StrAttr:$field, Optional<Kernel_Number>:$row,
                       DefaultValuedAttr<I64Attr, "0">:$offset, OptionalAttr<ElementsAttr>:$order);
  let assemblyFormat = "$value `to` $field (`row` $row^ `:` type($row))? attr-dict";
}

def Kernel_FormulaOp : Kernel_BodyOp<"formula", [Pure]> {
  let summary = "Stand for the scalar code that one of a curved activation's rules builds";
  let description = [{
    That is up to thousands of ops, and the same for each layer. So it is built only in the one
    kernel of each kind that a target emits. Formulas.h lists the rules.

    ```mlir
    %low, %high = kernel.formula "image" of <"tanh">(%lower, %upper) : (f32, f32) -> (f32, f32)
    ```
  }];
  let arguments = (ins StrAttr:$rule, Net_ActivationAttr:$function, Variadic<Kernel_Number>:$inputs);
  let results = (outs Variadic<Kernel_Number>:$outputs);
  let assemblyFormat = [{
    $rule `of` $function `(` $inputs `)` attr-dict `:` functional-type(operands, results)
  }];
}

def Kernel_WhereOp : Kernel_Op<"where", [ParentOneOf<["MapOp", "ContractOp"]>,
                                         RecursiveMemoryEffects]> {
  let summary = "Run part of a body only for the neurons that need it";
  let description = [{
    Where `condition` holds, the results are what `then` yields. Elsewhere they are `otherwise`, and
    `then` has no effect. It may not touch rows or tallies.

    ```mlir
    %slope = kernel.where %is_unstable else(%usual) : (f32) -> f32 {
      %tuned = kernel.get %slopes : <4x8xf32>
      kernel.yield %tuned : f32
    }
    ```
  }];
  let arguments = (ins I1:$condition, Variadic<Kernel_Number>:$otherwise);
  let results = (outs Variadic<Kernel_Number>:$chosen);
  let regions = (region SizedRegion<1>:$then);
  let assemblyFormat = [{
    $condition `else` `(` $otherwise `)` attr-dict `:` functional-type($otherwise, results) $then
  }];
  let hasRegionVerifier = 1;
}

def Kernel_ScanOp : Kernel_BodyOp<"scan", [ParentOneOf<["MapOp", "ContractOp"]>,
    RecursiveMemoryEffects, Kernel_HasOwnEffects]> {
  let summary = "Visit this neuron's entry in each listed row, in order of key";
  let description = [{
    `step` takes the row's key, the entry and the state. It yields the entry's new value and the
    next state. The results are the last state.

    ```mlir
    %total = kernel.scan (%zero) : (f64) -> f64 {
    ^bb0(%key: f64, %entry: f64, %sum: f64):
      %next = arith.addf %sum, %entry : f64
      kernel.yield %entry, %next : f64, f64
    }
    ```
  }];
  let arguments = (ins Variadic<Kernel_Number>:$initial);
  let results = (outs Variadic<Kernel_Number>:$final);
  let regions = (region SizedRegion<1>:$step);
  let assemblyFormat = "` ` `(` $initial `)` attr-dict `:` functional-type(operands, results) $step";
  let extraClassDeclaration = [{
    /// Whether it changes the entries.
    bool writes();
  }];
  let hasVerifier = 0;
  let hasRegionVerifier = 1;
}

def Kernel_PeekOp : Kernel_BodyOp<"peek", [HasParent<"ScanOp">, MemoryEffects<[MemRead]>,
    TypesMatchWith<"gives the rows' element", "rows", "result",
                   "::llvm::cast<RowsType>($_self).getGrid().element">]> {
  let summary = "The entry being scanned, but in other rows that have the same lists";
  let description = [{
    ```mlir
    %slope = kernel.peek %slopes : <4x8xf32>
    ```
  }];
  let arguments = (ins Kernel_RowsType:$rows);
  let results = (outs Kernel_Number:$result);
  let assemblyFormat = "$rows attr-dict `:` type($rows)";
}

def Kernel_PokeOp : Kernel_BodyOp<"poke", [HasParent<"ScanOp">, Kernel_Writes,
    TypesMatchWith<"takes the rows' element", "rows", "value",
                   "::llvm::cast<RowsType>($_self).getGrid().element">]> {
  let summary = "Change the entry that `kernel.peek` reads, in rows that are not sparse";
  let description = [{
    ```mlir
    kernel.poke %slopes, %better : <4x8xf32>
    ```
  }];
  let arguments = (ins Kernel_RowsType:$rows, Kernel_Number:$value);
  let assemblyFormat = "$rows `,` $value attr-dict `:` type($rows)";
}

def Kernel_TallyOp : Kernel_BodyOp<"tally", [Kernel_Writes]> {
  let summary = "Add a number to one of the scanned row's tallies, or keep the `largest`";
  let description = [{
    A row has a few tallies, in f64, each over all neurons and kernels. Numbers are added in any
    order. Each may first pass through 8 additions in its own type. Only numbers that are not
    negative may be tallied as `largest`, and there a NaN may be ignored. A `condition` is the same
    for all neurons.

    In a `kernel.batched` program, each query has tallies of its own, which are sums and begin at 0.

    ```mlir
    kernel.tally 0, %product : f32
    kernel.tally 2, %size if %wanted {largest} : f32
    ```
  }];
  let arguments = (ins I64Attr:$column, Kernel_Number:$value, Optional<I1>:$condition,
                       UnitAttr:$largest);
  let assemblyFormat = "$column `,` $value (`if` $condition^)? attr-dict `:` type($value)";
}

def Kernel_TotalOp : Kernel_BodyOp<"total", [MemoryEffects<[MemRead]>]> {
  let summary = "A tally, as earlier kernels left it";
  let description = [{
    Reads the row with the given identity, or in a scan and with none, the scanned row. An identity
    of -1 gives 0. In a `kernel.batched` program it reads the query's own.

    ```mlir
    %sum = kernel.total 0 of %identity : f32
    ```
  }];
  let arguments = (ins I64Attr:$column, Optional<Kernel_Number>:$identity, UnitAttr:$largest);
  let results = (outs F64:$result);
  let assemblyFormat = "$column (`of` $identity^ `:` type($identity))? attr-dict";
}

def Kernel_EmitOp : Kernel_Op<"emit", [ParentOneOf<["MapOp", "ContractOp", "ScanOp"]>, Kernel_Writes]> {
  let summary = "Add a fresh row, which is zero except at this neuron";
  let description = [{
    Where `condition` holds, `row` yields the key and the entry. The result is the new row's
    identity, which is below 2^24, or else -1. When a query's memory runs out,
    the query fails as a whole and the runtime gives it less to do.

    ```mlir
    %identity = kernel.emit %crosses : f64 {
      kernel.yield %t, %change : f64, f64
    }
    ```
  }];
  let arguments = (ins I1:$condition);
  let results = (outs Kernel_Number:$identity);
  let regions = (region SizedRegion<1>:$row);
  let assemblyFormat = "$condition attr-dict `:` type($identity) $row";
  let hasRegionVerifier = 1;
}

def Kernel_YieldOp : Kernel_Op<"yield", [Pure, Terminator,
    ParentOneOf<["MapOp", "ContractOp", "ScanOp", "EmitOp", "WhereOp"]>]> {
  let summary = "End a body, or a region within one";
  let description = [{
    ```mlir
    kernel.yield %value, %radius : f64, f64
    ```
  }];
  let arguments = (ins Variadic<Kernel_Number>:$values);
  let assemblyFormat = "attr-dict ($values^ `:` type($values))?";
}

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

def Kernel_Number : AnyTypeOf<[F32, F64]>;

class Kernel_Op<string mnemonic, list<Trait> traits = []> : Op<Kernel_Dialect, mnemonic, traits>;

//===----------------------------------------------------------------------------------------===//
// Kernels
//===----------------------------------------------------------------------------------------===//

def Kernel_MapOp : Kernel_Op<"map"> {
  let summary = "Run a body for each neuron";
  let description = [{
    The body yields one number for each plane among the results. A last result of rows holds the
    rows of `over` as the body left them, and those that it emitted.

    ```mlir
    %doubled = kernel.map <4x8xf64> : () -> !kernel.plane<4x8xf64> {
      %x = kernel.get %plane : <4x8xf64>
      %y = arith.addf %x, %x : f64
      kernel.yield %y : f64
    }
    ```
  }];
  let arguments = (ins Optional<Kernel_RowsType>:$over, Net_GridAttr:$grid);
  let results = (outs Variadic<AnyTypeOf<[Kernel_PlaneType, Kernel_RowsType]>>:$buffers);
  let regions = (region SizedRegion<1>:$body);
  let assemblyFormat = [{
    $grid (`over` $over^)? attr-dict `:` functional-type(operands, results) $body
  }];
  let hasRegionVerifier = 1;
}

def Kernel_ContractOp : Kernel_Op<"contract", [AttrSizedOperandSegments]> {
  let summary = "Apply linear terms to planes and rows, then run a body for each neuron";
  let description = [{
    The body has one argument for each entry of `absolute`: the sum over the terms of a plane
    times the term's matrices, or times their absolute values. `planes` holds the first term's
    planes, then the second's. `rows` is empty or holds one operand for each term; their products
    are the rows that the body scans. The results are as for `kernel.map`.

    A target may sum in any order and fuse multiply-adds, but no product passes through more than
    `depth` roundings. Summing each edge apart meets every valid `depth`. Entries that are zero
    may be skipped, so weights must be finite.

    ```mlir
    %y = kernel.contract <1x8xf64> [#dense] planes(%x) {absolute = array<i1: false>, depth = 5}
        : (!kernel.plane<1x4xf64>) -> !kernel.plane<1x8xf64> {
    ^bb0(%sum: f64):
      kernel.yield %sum : f64
    }
    ```
  }];
  let arguments = (ins Variadic<Kernel_PlaneType>:$planes, Variadic<Kernel_RowsType>:$rows,
                       Optional<Kernel_ListsType>:$lists, Net_GridAttr:$grid, Net_Terms:$terms,
                       DenseBoolArrayAttr:$absolute, I64Attr:$depth);
  let results = (outs Variadic<AnyTypeOf<[Kernel_PlaneType, Kernel_RowsType]>>:$buffers);
  let regions = (region SizedRegion<1>:$body);
  let assemblyFormat = [{
    $grid $terms (`planes` `(` $planes^ `)`)? (`rows` `(` $rows^ `)`)? (`into` $lists^)?
    attr-dict `:` functional-type(operands, results) $body
  }];
  let extraClassDeclaration = [{
    /// The planes that one term multiplies.
    ::mlir::ValueRange planesOf(size_t term) {
      return getPlanes().slice(term * getAbsolute().size(), getAbsolute().size());
    }
  }];
  let hasVerifier = 1;
  let hasRegionVerifier = 1;
}

def Kernel_MergeOp : Kernel_Op<"merge"> {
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

def Kernel_RankOp : Kernel_Op<"rank"> {
  let summary = "Order all rows that the query has emitted so far by key";
  let description = [{
    Keys lie in [0, 1]. Rows with equal keys come in any order.

    ```mlir
    kernel.rank
    ```
  }];
  let assemblyFormat = "attr-dict";
}

def Kernel_PickOp : Kernel_Op<"pick"> {
  let summary = "Copy out the one neuron that a query's argument names";
  let description = [{
    Takes the neuron whose entry of `order` equals the argument at `argument`, from each plane
    and from `rows`, which hold no fresh ones. With -1 the results are zero and have no rows.

    ```mlir
    %one, %its = kernel.pick %plane, %rows {argument = 8, order = dense<[0, 1]> : tensor<2xi32>}
        : (!kernel.plane<1x2xf64>, !kernel.rows<1x2xf64>)
        -> (!kernel.plane<1x1xf64>, !kernel.rows<1x1xf64>)
    ```
  }];
  let arguments = (ins Variadic<AnyTypeOf<[Kernel_PlaneType, Kernel_RowsType]>>:$inputs,
                       I64Attr:$argument, ElementsAttr:$order);
  let results = (outs Variadic<AnyTypeOf<[Kernel_PlaneType, Kernel_RowsType]>>:$buffers);
  let assemblyFormat = "$inputs attr-dict `:` functional-type(operands, results)";
  let hasVerifier = 1;
}

def Kernel_ReportOp : Kernel_Op<"report"> {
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

def Kernel_GetOp : Kernel_BodyOp<"get", [Pure, TypesMatchWith<"gives the plane's element",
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
  let summary = "One of the query's arguments";
  let description = [{
    Reads at `offset`, plus this neuron's entry of `order` if there is one.

    ```mlir
    %begin = kernel.read 5
    ```
  }];
  let arguments = (ins I64Attr:$offset, OptionalAttr<ElementsAttr>:$order);
  let results = (outs F64:$result);
  let assemblyFormat = "$offset attr-dict";
}

def Kernel_WriteOp : Kernel_BodyOp<"write"> {
  let summary = "Set one of the query's results";
  let description = [{
    Writes at `offset` plus this neuron's entry of `order`.

    ```mlir
    kernel.write %y at 0 {order = dense<[0, 1]> : tensor<2xi32>}
    ```
  }];
  let arguments = (ins F64:$value, I64Attr:$offset, ElementsAttr:$order);
  let assemblyFormat = "$value `at` $offset attr-dict";
}

def Kernel_ScanOp : Kernel_BodyOp<"scan", [ParentOneOf<["MapOp", "ContractOp"]>]> {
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

def Kernel_EmitOp : Kernel_Op<"emit", [ParentOneOf<["MapOp", "ContractOp", "ScanOp"]>]> {
  let summary = "Add a fresh row, which is zero except at this neuron";
  let description = [{
    Where `condition` holds, `row` yields the key and the entry. When a query's memory runs out,
    the query fails as a whole and the runtime gives it less to do.

    ```mlir
    kernel.emit %crosses {
      kernel.yield %t, %change : f64, f64
    }
    ```
  }];
  let arguments = (ins I1:$condition);
  let regions = (region SizedRegion<1>:$row);
  let assemblyFormat = "$condition attr-dict-with-keyword $row";
  let hasRegionVerifier = 1;
}

def Kernel_YieldOp : Kernel_Op<"yield", [Pure, Terminator,
    ParentOneOf<["MapOp", "ContractOp", "ScanOp", "EmitOp"]>]> {
  let summary = "End a body, a scan's step or an emitted row";
  let description = [{
    ```mlir
    kernel.yield %value, %radius : f64, f64
    ```
  }];
  let arguments = (ins Variadic<Kernel_Number>:$values);
  let assemblyFormat = "attr-dict ($values^ `:` type($values))?";
}

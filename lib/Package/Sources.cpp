// The headers and the CUDA source that other programs compile. A user's text reaches them only as
// `name`, which is an identifier.
#include "approx/Package/Package.h"

#include "Embedded.h"
#include "approx/Dialect/Approx/Approx.h"
#include "approx/Target/Common/Program.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/FormatVariadic.h>

using namespace llvm;

namespace approx {
namespace {

/// Templates spell the model's name so.
constexpr StringLiteral kPlaceholder = "MODEL";

std::string named(StringRef text, StringRef name) {
  SmallVector<StringRef> pieces;
  text.split(pieces, kPlaceholder);
  return join(pieces, name);
}

int64_t sizeNamed(mlir::ModuleOp kernels, StringRef attribute) {
  return kernels->getAttrOfType<mlir::IntegerAttr>(attribute).getInt();
}

/// The header's last part can be included beside another model's.
std::string header(mlir::ModuleOp kernels, StringRef name, StringRef api, StringRef kind,
                   const Twine &declarations) {
  constexpr const char *kLayout = R"({0}
{1}
#ifndef APPROX_{2}_OF_{3}
#define APPROX_{2}_OF_{3}

#ifndef {3}_INPUTS
#define {3}_INPUTS {4}
#define {3}_OUTPUTS {5}
#endif

#ifdef __cplusplus
extern "C" {{
#endif

{6}

#ifdef __cplusplus
}
#endif

#endif
)";
  return formatv(kLayout, kHeaderBanner, api, kind, name.upper(),
                 sizeNamed(kernels, abstract::kInputSize),
                 sizeNamed(kernels, abstract::kOutputSize), declarations.str());
}

/// A string literal compiles far faster than a list of numbers.
void printBytes(raw_ostream &out, StringRef bytes) {
  constexpr size_t kBytesPerLine = 256;
  out << "\"";
  for (auto [index, byte] : enumerate(bytes)) {
    const auto bits = static_cast<unsigned char>(byte);
    out << (index > 0 && index % kBytesPerLine == 0 ? "\"\n\"\\" : "\\");
    if (bits >= 64)
      out << char('0' + bits / 64);
    if (bits >= 8)
      out << char('0' + bits / 8 % 8);
    out << char('0' + bits % 8);
  }
  out << "\"";
}

void printKernelTable(raw_ostream &out, const cuda::Code &code, StringRef name) {
  out << "const Kernel kKernels[] = {\n";
  for (const cuda::Function &function : code.functions)
    if (function.isKernel)
      out << "    APPROX_KERNEL(" << name << '_' << function.name << "),\n";
    else
      out << "    {},\n";
  out << "};\n";
}

/// Returns the two members of an `approx_signature` that name them.
std::string printFields(raw_ostream &out, const Twine &name, ArrayRef<kernel::Field> fields) {
  if (fields.empty())
    return "nullptr, 0";
  out << "const approx_field " << name << "[] = {\n";
  for (const kernel::Field &field : fields) {
    out << "    {\"";
    out.write_escaped(field.name);
    out << formatv("\", {0}, {1}, {2:d}},\n", field.isInteger ? "APPROX_INTEGER" : "APPROX_REAL",
                   field.size, int{field.hasRows});
  }
  out << "};\n";
  return formatv("{0}, {1}", name.str(), fields.size());
}

void printPrograms(raw_ostream &out, const cuda::Code &code, mlir::ModuleOp kernels) {
  for (auto [index, program] : enumerate(code.programs)) {
    out << "const approx_cuda_step kSteps" << index << "[] = {\n";
    for (const approx_cuda_step &step : program.steps)
      out << formatv("    {{{0}, {1}, {2}, {3}, {4}, {5}, {6}, {7}},\n", step.kernel, step.blocks,
                     step.threads, step.queries, step.shares, step.table, step.count, step.length);
    out << "};\n";
  }
  std::string table;
  raw_string_ostream rows(table);
  for (auto [index, program, function] :
       enumerate(code.programs, kernels.getOps<mlir::func::FuncOp>())) {
    const ProgramFacts facts = ProgramFacts::of(function).value_or(ProgramFacts());
    const std::string arguments = printFields(out, "kArguments" + Twine(index), facts.arguments);
    const std::string results = printFields(out, "kResults" + Twine(index), facts.results);
    rows << "    {\"";
    rows.write_escaped(program.name);
    rows << formatv("\", {{{0}, {1}}, {{{2}, kSteps{3}, {4}, {5}}},\n", arguments, results,
                    program.leastWorkspace, index, program.steps.size(), program.phasesKernel);
  }
  out << "const Program kPrograms[] = {\n" << table << "};\n";
}

} // namespace

std::string libraryHeader(mlir::ModuleOp kernels, StringRef name) {
  return header(kernels, name, embedded::apiHeader(), "LIBRARY",
                "extern const approx_module " + name + "_module;");
}

std::string cudaHeader(mlir::ModuleOp kernels, StringRef name) {
  return header(kernels, name, embedded::cudaHeader(), "CUDA",
                "extern const approx_cuda_model " + name + "_cuda;");
}

std::string freestandingHeader(mlir::ModuleOp kernels, StringRef name, int64_t leastWorkspace,
                               int64_t ampleWorkspace) {
  constexpr const char *kDeclarations = R"(/* Bytes in which every query has room. */
#define {0}_WORKSPACE_SIZE {2}
/* With fewer, down to these, a query may take longer, get wider bounds or find no room. */
#define {0}_LEAST_WORKSPACE_SIZE {3}

approx_bounds_function {1}_bounds;

/* JSON: the compiler's version and options, the arithmetic, and each model's SHA-256. */
const char *{1}_description(void);)";
  return header(kernels, name, embedded::freestandingHeader(), "FREESTANDING",
                formatv(kDeclarations, name.upper(), name, ampleWorkspace, leastWorkspace));
}

std::optional<std::string> cudaSource(mlir::ModuleOp kernels, const cpu::Machine &machine,
                                      StringRef name) {
  if (!isDescribed(kernels))
    return std::nullopt;
  ConstantPool constants(ConstantPool::Packer::Compiler);
  const std::optional<cuda::Code> code = lowerToCuda(kernels, machine, constants);
  if (!code)
    return std::nullopt;
  const auto [guard, launches] = embedded::cudaLaunches().split("#include \"approx/module.h\"");
  std::string source;
  raw_string_ostream out(source);
  out << "// Written by approx-opt. nvcc builds all of this file. NVRTC builds only its kernels, "
         "and\n"
         "// a C++ compiler only the rest.\n\n"
      << "#ifndef __CUDACC_RTC__\n#include \"" << name << ".cuh\"\n"
      << guard << launches << "#endif\n\nnamespace " << name << "_kernels {\n"
      << formatv("constexpr long long kInputs = {0}, kOutputs = {1};\n",
                 sizeNamed(kernels, abstract::kInputSize),
                 sizeNamed(kernels, abstract::kOutputSize))
      << "#ifdef __CUDACC__\n"
      << code->prelude;
  for (const cuda::Function &function : code->functions) {
    const auto [before, after] = StringRef(function.source).split(function.name + "(");
    out << before << (function.isKernel ? name.str() + '_' : "") << function.name << '(' << after;
  }
  out << "#endif\n\n" << named(embedded::cudaRecords(), name) << "\n#ifndef __CUDACC_RTC__\n";

  const std::string entries = named(embedded::cudaEntries(), name);
  const auto [types, functions] = StringRef(entries).split("// TABLES\n");
  out << types;
  printKernelTable(out, *code, name);
  printPrograms(out, *code, kernels);
  out << "const char kConstants[] =\n";
  printBytes(out, constants.stored().known);
  out << ";\n" << functions << "#endif\n} // namespace " << name << "_kernels\n";
  return source;
}

} // namespace approx

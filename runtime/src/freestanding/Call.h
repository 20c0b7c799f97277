// One query's call of a program, with all its fields in the caller's workspace.
#pragma once

#include "approx/module.h"

#include <algorithm>

namespace approx::freestanding {

inline bool isSame(const char *a, const char *b) {
  for (; *a == *b; ++a, ++b)
    if (*a == '\0')
      return true;
  return false;
}

class Call {
public:
  /// The objective gets `forms` rows, and the other fields with rows get none. The program gets the
  /// rest of the workspace. lib/Package/Freestanding.cpp states sizes that allow for this.
  Call(const approx_module &module, const approx_program &program, int64_t forms, char *workspace,
       int64_t size)
      : program(program), workspace(workspace), size(size) {
    const approx_signature &signature = program.signature;
    align();
    place(signature.arguments, signature.argument_count, forms, call.buffers.arguments);
    place(signature.results, signature.result_count, 0, call.buffers.results);
    align();
    call.constants = module.constants;
    call.queries = 1;
    call.outcomes = &outcome;
    call.workspace = next();
    call.workspace_size = size - used;
    call.stop = &kNeverStops;
  }
  Call(const Call &) = delete;

  /// If not, nothing else may be called.
  bool fits() const { return call.workspace_size >= program.least_workspace; }

  double *argument(const char *name) const {
    return static_cast<double *>(find(name, program.signature.arguments,
                                      program.signature.argument_count, call.buffers.arguments));
  }

  const double *result(const char *name) const {
    return static_cast<double *>(find(name, program.signature.results,
                                      program.signature.result_count, call.buffers.results));
  }

  /// Does nothing if the program lacks the argument.
  void setInteger(const char *name, int64_t value) const {
    if (double *place = argument(name))
      __builtin_memcpy(place, &value, sizeof value);
  }

  /// Whether the program finished. If not, its results mean nothing.
  bool run() {
    outcome.progress = APPROX_STOPPED;
    program.run(&call);
    return outcome.progress == APPROX_FINISHED;
  }

private:
  static constexpr int32_t kNeverStops = 0;

  static void *find(const char *name, const approx_field *fields, int64_t count,
                    const approx_buffer *buffers) {
    for (int64_t i = 0; i < count; ++i)
      if (isSame(fields[i].name, name))
        return buffers[i].data;
    return nullptr;
  }

  char *next() const { return workspace + std::min(used, size); }
  void align() { used += -reinterpret_cast<uintptr_t>(next()) & 63; }

  void place(const approx_field *fields, int64_t count, int64_t forms, approx_buffer *buffers) {
    for (int64_t i = 0; i < count; ++i) {
      const int64_t rows = !fields[i].has_rows                   ? 1
                           : isSame(fields[i].name, "objective") ? forms
                                                                 : 0;
      char *data = next();
      buffers[i] = {data, 0, rows};
      used += rows * fields[i].size * int64_t{sizeof(double)};
      __builtin_memset(data, 0, next() - data);
    }
  }

  const approx_program &program;
  char *const workspace;
  const int64_t size;
  int64_t used = 0;
  approx_call call{};
  approx_outcome outcome{};
};

} // namespace approx::freestanding

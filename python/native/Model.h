// A module that approx-opt compiled, loaded into this process.
#pragma once

#include "approx/cxx.h"
#include "support/Json.h"
#include "support/Pages.h"

#include <cstdio>

namespace approx::python {

class Model {
  /// In memory, so it needs no disk. The loader knows it by its descriptor's number, which must not
  /// be reused before the library is closed.
  std::unique_ptr<FILE, int (*)(FILE *)> file;
  int64_t size;
  std::unique_ptr<void, int (*)(void *)> library;

public:
  /// `image` is what --emit=module writes.
  explicit Model(std::string_view image);

  runtime::Pages image() const;

  const approx_module &module;
  const Verifier verifier;
  const runtime::Description description;
  /// Of one query, without a batch axis.
  runtime::Shape inputShape;
  runtime::Shape outputShape;
};

} // namespace approx::python

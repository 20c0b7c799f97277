#include "Model.h"

#include "formats/Items.h"
#include "formats/Writer.h"
#include "support/Error.h"

#include <dlfcn.h>
#include <sys/mman.h>

using namespace approx::runtime;

namespace approx::python {
namespace {

FILE *emptyFile() {
  FILE *file = fdopen(memfd_create("approx-module", MFD_CLOEXEC), "r");
  if (!file)
    throw machineFailure("cannot load the module: ", systemReason());
  return file;
}

void *loaded(void *result) {
  if (!result)
    throw machineFailure("cannot load the module: ", dlerror());
  return result;
}

void *load(int descriptor, std::string_view image) {
  Writer writer(descriptor, "the module into memory");
  writer.write(image);
  writer.flush();
  return loaded(dlopen(concat("/proc/self/fd/", descriptor).c_str(), RTLD_NOW | RTLD_LOCAL));
}

} // namespace

Model::Model(std::string_view image)
    : file(emptyFile(), std::fclose), size(std::ssize(image)),
      library(load(fileno(file.get()), image), dlclose),
      module(*static_cast<approx_module *>(loaded(dlsym(library.get(), "approx_compiled_module")))),
      verifier(module), description(parseDescription(module.description)) {
  inputShape = itemShape(description.inputs, module.input_size);
  outputShape = itemShape(description.outputs, module.output_size);
}

Pages Model::image() const {
  Pages pages = mapFile(fileno(file.get()), size);
  if (!pages)
    throw std::bad_alloc();
  return pages;
}

} // namespace approx::python

#include "exec/cuda/Card.h"

#include "exec/Packing.h"

namespace approx::runtime::cuda {
namespace {

/// Before it, the threads of a warp cannot wait for each other in separate groups.
constexpr int kOldestArchitecture = 70;

} // namespace

Card::Card(const approx_module &module) : module(module) {
  driver.device(&device, 0);
  const int architecture = 10 * attribute(kCapabilityMajor) + attribute(kCapabilityMinor);
  if (architecture < kOldestArchitecture)
    throw machineFailure("the GPU is an sm_", architecture, ", and sm_", kOldestArchitecture,
                         " is the least. Use the device \"cpu\"");
  int version = 0;
  driver.version(&version);
  compiler = std::make_unique<Compiler>(version / 1000, architecture);

  Handle primary = nullptr;
  driver.retainContext(&primary, device);
  context = {primary, [this](Handle) { driver.releaseContext.attempt(device); }};
  const Cleanup entered = enter();
  const int64_t size = module.packed_size + module.constants_size;
  constantPool = allocate(size);
  if (constantPool.size == 0)
    throw machineFailure("the GPU has no room for the model's ", spellBytes(size),
                         " of constants. Free some, or use the device \"cpu\"");
  driver.upload(constants(), module.constants, module.constants_size);
}

Cleanup Card::enter() const {
  driver.pushContext(context.get());
  return {context.get(), [this](Handle popped) { driver.popContext.attempt(&popped); }};
}

// Nothing can be done about a failure to give something back.
Cleanup Card::inContext(std::function<void()> undo) const {
  return {context.get(), [this, undo = std::move(undo)](Handle primary) {
            if (driver.pushContext.attempt(primary) != kSuccess)
              return;
            undo();
            driver.popContext.attempt(&primary);
          }};
}

int Card::attribute(Attribute name) const {
  int value = 0;
  driver.attribute(&value, name, device);
  return value;
}

int64_t Card::freeMemory() const {
  size_t free = 0;
  size_t total = 0;
  driver.memoryInfo(&free, &total);
  return static_cast<int64_t>(free);
}

Memory Card::allocate(int64_t bytes) const {
  Address address = 0;
  const int status = driver.allocate.attempt(&address, bytes);
  if (status == kOutOfMemory)
    return {};
  driver.allocate.check(status);
  return {address, bytes, inContext([this, address] { driver.free.attempt(address); })};
}

Handle Card::load(const std::string &source) const {
  Handle loaded = nullptr;
  const std::optional<std::string> cached = compiler->recall(source);
  if (!cached || driver.loadModule.attempt(&loaded, cached->data()) != kSuccess)
    driver.loadModule(&loaded, compiler->compile(source).data());
  return loaded;
}

void Card::uploadPacked(const approx_program &program) {
  for (const int64_t index : packingsOf(program)) {
    if (packings.contains(index))
      continue;
    const approx_packing &packing = module.packings[index];
    const Pages table = reservePages(packing.size, /*huge=*/true);
    pack(packing, module.constants, table.get());
    driver.upload(constants() + packing.offset, table.get(), packing.size);
    packings.insert(index);
  }
}

const LoadedProgram &Card::program(const approx_program &wanted) {
  const std::scoped_lock lock(mutex);
  if (const auto known = programs.find(&wanted); known != programs.end())
    return known->second;
  uploadPacked(wanted);
  const approx_cuda_module &code = *module.cuda;
  const approx_cuda_program &plan = planOf(wanted);
  LoadedProgram program{{plan.steps, plan.steps + plan.step_count}, {}, {}};
  std::string source = code.prelude;
  for (const approx_cuda_step &step : program.steps)
    if (step.kernel >= 0 && program.kernels.emplace(step.kernel, nullptr).second)
      source += code.kernels[step.kernel].source;

  Handle loaded = load(source);
  program.module = inContext([this, loaded] { driver.unloadModule.attempt(loaded); });
  for (auto &[index, function] : program.kernels)
    driver.function(&function, loaded, code.kernels[index].name);
  return programs[&wanted] = std::move(program);
}

} // namespace approx::runtime::cuda

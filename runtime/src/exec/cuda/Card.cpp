#include "exec/cuda/Card.h"

#include "exec/Packing.h"
#include "exec/cuda/Lane.h"
#include "support/Memory.h"

#include <utility>

namespace approx::runtime::cuda {
namespace {

/// Before it, the threads of a warp cannot wait for each other in separate groups.
constexpr int kOldestArchitecture = 70;

/// Between calls, a lane holds no more of the card than this.
constexpr int64_t kMostKept = 2048 * kMegabyte;
constexpr int64_t kMostPinned = 64 * kMegabyte;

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

Card::~Card() = default;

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
    return dropIdleLanes() ? allocate(bytes) : Memory{};
  driver.allocate.check(status);
  return {address, bytes, inContext([this, address] { driver.free.attempt(address); })};
}

void Card::load(const Unit &unit) {
  Handle loaded = nullptr;
  driver.loadModule(&loaded, unit.image.data());
  modules.push_back(inContext([this, loaded] { driver.unloadModule.attempt(loaded); }));
  const std::scoped_lock lock(mutex);
  for (const int64_t index : unit.kernels)
    if (Handle function = nullptr; !kernels.contains(index)) {
      driver.function(&function, loaded, module.cuda->kernels[index].name);
      kernels[index] = function;
    }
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

// `isStopped` can run a caller's code, which may make a call of its own. So no lock is held then.
bool Card::prepare(const approx_program &program, const std::function<bool()> &isStopped) {
  while (!isStopped()) {
    std::unique_lock lock(preparing);
    if (prepared.contains(&program))
      return true;
    std::shared_ptr<Compilation> compilation = compilations[&program].lock();
    if (!compilation)
      compilations[&program] = compilation =
          std::make_shared<Compilation>(*compiler, *module.cuda, planOf(program));
    lock.unlock();
    const bool isWhole = compilation->wait(isStopped);
    lock.lock();
    compilations.erase(&program);
    if (isWhole && !prepared.contains(&program)) {
      for (const Unit &unit : compilation->units)
        load(unit);
      uploadPacked(program);
      prepared.insert(&program);
    }
  }
  return false;
}

Handle Card::kernel(int64_t index) const {
  const std::scoped_lock lock(mutex);
  return kernels.at(index);
}

int64_t Card::roomOf(const approx_program &program) const {
  const std::scoped_lock lock(mutex);
  const auto known = rooms.find(&program);
  return known != rooms.end() ? known->second : 0;
}

void Card::learnRoom(const approx_program &program, int64_t bytes) {
  const std::scoped_lock lock(mutex);
  rooms[&program] = std::max(rooms[&program], bytes);
}

bool Card::dropIdleLanes() const {
  const std::scoped_lock lock(mutex);
  return !std::exchange(idleLanes, {}).empty();
}

std::shared_ptr<Lane> Card::takeLane() {
  const auto giveBack = [this](Lane *given) {
    std::unique_ptr<Lane> lane(given);
    const std::scoped_lock lock(mutex);
    if (lane->bytes() <= kMostKept && lane->pinnedBytes() <= kMostPinned)
      idleLanes.push_back(std::move(lane));
  };
  std::unique_ptr<Lane> lane;
  if (const std::scoped_lock lock(mutex); !idleLanes.empty()) {
    lane = std::move(idleLanes.back());
    idleLanes.pop_back();
  }
  return {lane ? lane.release() : new Lane(*this), giveBack};
}

} // namespace approx::runtime::cuda

// Compiles generated source with the host's compiler, and keeps the result in the build folder.
#include "Simulator.h"

#include <dlfcn.h>
#include <filesystem>
#include <fstream>
#include <spawn.h>
#include <sstream>
#include <sys/wait.h>
#include <unistd.h>
#include <vector>

namespace approx::simulator {
namespace {

namespace fs = std::filesystem;

std::string contentsOf(const fs::path &path) {
  std::ostringstream text;
  text << std::ifstream(path).rdbuf();
  return text.str();
}

bool succeeds(std::vector<std::string> command) {
  std::vector<char *> words(command.size() + 1);
  for (size_t at = 0; at < command.size(); ++at)
    words[at] = command[at].data();
  pid_t child = 0;
  int status = 0;
  return posix_spawn(&child, words[0], nullptr, nullptr, words.data(), environ) == 0 &&
         waitpid(child, &status, 0) == child && status == 0;
}

} // namespace

void *compileAndLoad(std::string source) {
  // A test of the simulator plants a fault so.
  const char *sound = getenv("APPROX_SIMULATOR_REPLACE");
  const char *faulty = getenv("APPROX_SIMULATOR_WITH");
  if (const size_t at = sound && faulty ? source.find(sound) : source.npos; at != source.npos)
    source.replace(at, std::string_view(sound).size(), faulty);
  const fs::path builtins = fs::path(SIMULATOR_SOURCES) / "Builtins.cuh";
  std::vector<std::string> command{SIMULATOR_COMPILER,
                                   "-std=c++17",
                                   "-O" + std::to_string(setting("OPTIMIZE", 1)),
                                   "-march=native",
                                   "-ffp-contract=off",
                                   "-fPIC",
                                   "-fvisibility=hidden",
                                   "-shared",
                                   "-fuse-ld=lld",
                                   "-include",
                                   builtins};
  if (setting("RACES", 0) != 0)
    command.insert(command.end(),
                   {"-fsanitize=thread,alignment", "-fno-sanitize-recover=alignment",
                    "-fno-sanitize-link-runtime", "-fno-sanitize-thread-func-entry-exit", "-mllvm",
                    "-tsan-distinguish-volatile"});
  if (setting("COUNTS", 0) != 0)
    command.emplace_back("-DCOUNTS");
  std::string key =
      source + contentsOf(builtins) + contentsOf(builtins.parent_path() / "Machine.h");
  for (const std::string &word : command)
    key += word;
  const size_t hash = std::hash<std::string>()(key);
  const fs::path library = fs::path(SIMULATOR_CACHE) / (std::to_string(hash) + ".so");
  if (!fs::exists(library)) {
    fs::create_directories(library.parent_path());
    const std::string draft = library.string() + "." + std::to_string(getpid());
    std::ofstream(draft + ".cu") << source;
    command.insert(command.end(), {"-o", draft, "-x", "c++", draft + ".cu"});
    if (!succeeds(command))
      return nullptr;
    fs::rename(draft, library);
    fs::remove(draft + ".cu");
  }
  return dlopen(library.c_str(), RTLD_NOW | RTLD_LOCAL);
}

} // namespace approx::simulator

#include "storage/file/file_lock.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cstring>
#include <filesystem>
#include <fstream>
#include <thread>

#include "base/error.h"
#include "base/text.h"

namespace ingot::storage {

FileLock::FileLock(const std::string& warehouse, Duration timeout, const Waiting& waiting)
    : path_(warehouse + ".lock") {
  constexpr Duration kStep = std::chrono::milliseconds(20);
  for (Duration waited{}; !try_lock(); waited += kStep) {
    if (waited >= timeout)
      throw Error(
          ErrorKind::Conflict, "another process has it open: " + holder(),
          "Wait for that process to end, or stop it. To share a warehouse, run ingot serve.");
    if (waited == 50 * kStep && waiting) waiting(holder());
    std::this_thread::sleep_for(kStep);
  }
}

FileLock::~FileLock() {
  unlink(path_.c_str());
  close(descriptor_);
}

bool FileLock::try_lock() {
  descriptor_ = open(path_.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0666);
  if (descriptor_ < 0)
    throw invalid(std::string("cannot write in its folder: ") + std::strerror(errno),
                  "Check that the folder exists, and its permissions.");
  // The last holder may have removed the file since it was opened here.
  struct stat opened{};
  struct stat named{};
  if (flock(descriptor_, LOCK_EX | LOCK_NB) != 0 || fstat(descriptor_, &opened) != 0 ||
      stat(path_.c_str(), &named) != 0 || opened.st_ino != named.st_ino) {
    close(descriptor_);
    return false;
  }
  std::ofstream(path_) << getpid() << '\n';
  return true;
}

// Names only the program and its command, as further arguments may hold a user's data.
std::string FileLock::holder() const {
  std::string process;
  std::ifstream(path_) >> process;
  if (!parse_integer(process)) return "one that is just starting";
  std::ifstream arguments("/proc/" + process + "/cmdline");
  std::string program;
  std::string command;
  std::getline(std::getline(arguments, program, '\0'), command, '\0');
  const std::string name = std::filesystem::path(program).filename().string() + " " + command;
  return "process " + process + (program.empty() ? "" : " (" + std::string(trim(name)) + ")");
}

}  // namespace ingot::storage

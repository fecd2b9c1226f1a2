#include "os/descriptors.h"

#include <sys/eventfd.h>
#include <unistd.h>

#include <array>
#include <tuple>
#include <utility>

#include "os/checkers.h"
#include "os/linux/undisturbed.h"

namespace libpool::os {

PollHandle ReadyFlag::open() {
  const checkers::Unobserved unobserved;
  if (descriptor_ < 0) descriptor_ = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
  return descriptor_;
}

void ReadyFlag::close() {
  if (descriptor_ < 0) return;
  const NoCancellation noCancellation;
  const checkers::Unobserved unobserved;
  ::close(std::exchange(descriptor_, -1));
}

void ReadyFlag::toggle() {
  const NoCancellation noCancellation;
  const checkers::Unobserved unobserved;
  ready_ = !ready_;
  eventfd_t drained = 0;
  if (ready_) {
    eventfd_write(descriptor_, 1);
  } else {
    eventfd_read(descriptor_, &drained);
  }
}

void printErrorLine(std::initializer_list<std::string_view> parts) {
  std::array<char, 512> line{};
  std::size_t length = 0;
  for (const std::string_view part : parts) {
    for (const char byte : part) {
      if (length + 1 < line.size()) line[length++] = static_cast<unsigned char>(byte) < ' ' ? ' ' : byte;
    }
  }
  line[length++] = '\n';
  const NoCancellation noCancellation;
  const checkers::Unobserved unobserved;
  std::ignore = write(STDERR_FILENO, line.data(), length);
}

}  // namespace libpool::os

// A race that only the library's announcements "order". A library built with ThreadSanitizer must not hide it.
#include <atomic>
#include <thread>

#include "os/checkers.h"

namespace checkers = libpool::os::checkers;

namespace {

int contested = 0;
std::atomic<bool> touched = false;

[[gnu::noinline]] void touch_contested() {
  const checkers::Unobserved unobserved;
  ++contested;
}

}  // namespace

int main() {
  std::thread other([] {
    touch_contested();
    checkers::release(&contested);
    touched.store(true, std::memory_order_relaxed);
  });
  while (!touched.load(std::memory_order_relaxed)) std::this_thread::yield();
  checkers::acquire(&contested);
  touch_contested();
  other.join();
}

// The library's two uses of file descriptors.
#pragma once

#include <initializer_list>
#include <string_view>

#include "os/inlining.h"

namespace libpool::os {

// A descriptor that polls as readable exactly while it is set. Not thread-safe. Does nothing until it is opened.
class ReadyFlag {
 public:
  ReadyFlag() = default;
  ReadyFlag(const ReadyFlag&) = delete;
  ReadyFlag& operator=(const ReadyFlag&) = delete;
  ~ReadyFlag() { close(); }

  // The descriptor, opened on first use; -1 on exhaustion.
  int open();
  void close();

  void set(bool ready) {
    if (descriptor_ >= 0 && ready != ready_) toggle();
  }

 private:
  LIBPOOL_SLOW_PATH void toggle();

  int descriptor_ = -1;
  bool ready_ = false;
};

// Writes the parts as one line on stderr, cut to a few hundred bytes, with control characters as spaces.
void printErrorLine(std::initializer_list<std::string_view> parts);

}  // namespace libpool::os

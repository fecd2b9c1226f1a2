// Calling users' code, which may throw or end its thread.
//
// An exception stops at the call. The unwinding of a thread that exits cannot be stopped, and aborts the process if it
// meets `noexcept`, so whatever must follow a callback is written with tryFinally or repeatWhile, never in a
// destructor.
#pragma once

#include <exception>
#include <utility>

#include "absl/cleanup/cleanup.h"

namespace libpool {

// False if `call` threw; `onThrow` then gets what(), or "" for an exception that has none.
template <typename Call, typename OnThrow>
bool catchExceptions(const Call& call, const OnThrow& onThrow) {
  try {
    call();
    return true;
  } catch (const std::exception& exception) {
    onThrow(exception.what());
  } catch (...) {
    if (!std::current_exception()) throw;  // not a C++ exception: the thread is exiting
    onThrow("");
  }
  return false;
}

template <typename Call>
bool catchExceptions(const Call& call) {
  return catchExceptions(call, [](const char*) {});
}

// Calls an optional callback and ignores what it throws.
template <typename... Parameters, typename... Arguments>
void callIfSet(void (*callback)(Parameters...), Arguments... arguments) {
  if (callback != nullptr) catchExceptions([&] { callback(arguments...); });
}

// Runs `then` after `first`, even if the thread exits inside `first`.
template <typename First, typename Then>
void tryFinally(const First& first, const Then& then) {
  absl::Cleanup whileExiting = [&] { then(); };
  first();
  std::move(whileExiting).Cancel();
  then();
}

// Calls `step` until it returns false, even if the thread exits inside one.
template <typename Step>
void repeatWhile(const Step& step) {
  const auto run = [&] {
    while (step()) {
    }
  };
  absl::Cleanup whileExiting = run;
  run();
  std::move(whileExiting).Cancel();
}

}  // namespace libpool

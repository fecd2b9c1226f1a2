#include "task/frame.h"

#include <algorithm>

#include "task/task.h"

namespace libpool {
namespace {

// Any thread can spare this much, so shallow nesting never pays for looking up the stack's bounds.
constexpr std::size_t kShallowBytes = 8 << 10;

// Assumed where the bounds are unknown, as on a fiber.
constexpr std::size_t kUnknownStackBytes = 64 << 10;

std::size_t bytesBelow(std::uintptr_t higher, std::uintptr_t lower) { return higher > lower ? higher - lower : 0; }

}  // namespace

void Frame::sumUpOuterFrames() {
  Frame& outer = *outer_;
  outermost_ = outer.outermost_;
  outerRunning_ = outer.running ? &outer : outer.outerRunning_;
  outerRunner_ = outer.isRunner() ? &outer : outer.outerRunner_;
  workerOf_ = outer.workerOf_;
  workerIndex_ = outer.workerIndex_;
  outerRoles_ = static_cast<std::uint8_t>(outer.outerRoles_ | bitOf(outer.role));
  severalPools_ = outer.severalPools_ || &outer.pool != &pool;
  largestLevel_ = outer.largestLevel_;
  if (isRunner() && outerRunner_ != nullptr) {
    largestLevel_ = std::max(largestLevel_, bytesBelow(outerRunner_->position_, position_));
  }
  StackedSet& held = outermost_->heldByOuterFrames_;
  held.insert(keyOf(&outer.pool, outer.role), outerKeys_[0]);
  held.insert(outer.task, outerKeys_[1]);
  if (outer.task != nullptr) held.insert(outer.task->group(), outerKeys_[2]);
}

bool Frame::inside(const Executor* pool) {
  for (int role = static_cast<int>(Role::kCallback); role <= static_cast<int>(Role::kSerialRunner); ++role) {
    if (inside(pool, static_cast<Role>(role))) return true;
  }
  return false;
}

bool Frame::inside(const Executor* pool, Role role) {
  const Frame* frame = innermost();
  if (frame == nullptr) return false;
  if (&frame->pool == pool && frame->role == role) return true;
  return (frame->outerRoles_ & bitOf(role)) != 0 && frame->outermost_->heldByOuterFrames_.contains(keyOf(pool, role));
}

bool Frame::insideAnyPool(Role role) {
  const Frame* frame = innermost();
  return frame != nullptr && (frame->role == role || (frame->outerRoles_ & bitOf(role)) != 0);
}

const Executor* Frame::onlyPool() {
  const Frame* frame = innermost();
  return frame != nullptr && !frame->severalPools_ ? &frame->pool : nullptr;
}

bool Frame::holdsUp(const Task& task) {
  const Frame* frame = innermost();
  return frame != nullptr && (frame->task == &task || frame->outermost_->heldByOuterFrames_.contains(&task));
}

bool Frame::holdsUpMemberOf(const Group& group) {
  const Frame* frame = innermost();
  return frame != nullptr && ((frame->task != nullptr && frame->task->group() == &group) ||
                              frame->outermost_->heldByOuterFrames_.contains(&group));
}

std::int32_t Frame::workerIndex() {
  const Frame* frame = innermost();
  return frame != nullptr && frame->workerOf_ == &frame->pool ? frame->workerIndex_ : -1;
}

const os::Stack& Frame::stack() {
  os::Stack& stack = outermost_->stack_;
  if (stack.bytes != 0) return stack;
  stack = os::stackOfThisThread();
  const std::uintptr_t start = outermost_->position_;
  if (start - stack.lowest > stack.bytes) stack = {start - kUnknownStackBytes, kUnknownStackBytes};
  return stack;
}

bool Frame::hasStackForInlineRun() {
  Frame* frame = innermost();
  const std::uintptr_t here = os::stackPosition();
  if (frame == nullptr || bytesBelow(frame->outermost_->position_, here) < kShallowBytes) return true;
  const os::Stack& stack = frame->stack();
  return bytesBelow(here, stack.lowest) > stack.bytes / 2;
}

// The next level is taken to be as large as the largest so far. The reserve is for the innermost task's own calls.
bool Frame::hasStackForNextLevel(std::size_t reservedFraction) {
  Frame* frame = innermost();
  const Frame* runner = frame == nullptr || frame->isRunner() ? frame : frame->outerRunner_;
  if (runner == nullptr || runner->outerRunner_ == nullptr) return true;
  const std::uintptr_t here = os::stackPosition();
  if (bytesBelow(frame->outermost_->position_, here) < kShallowBytes) return true;
  const os::Stack& stack = frame->stack();
  const std::size_t nextLevel = std::max(frame->largestLevel_, bytesBelow(runner->position_, here));
  return bytesBelow(here, stack.lowest) >= stack.bytes / reservedFraction + nextLevel;
}

bool Frame::isDeep() {
  if (outerRunner_ == nullptr || bytesBelow(outermost_->position_, position_) < kShallowBytes) return false;
  return bytesBelow(position_, stack().lowest) < stack().bytes / 2 + largestLevel_;
}

}  // namespace libpool

// Whether this build has AddressSanitizer or ThreadSanitizer, under which tests scale their counts down.
#pragma once

#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
#define SUPPORT_SANITIZED true
#elif defined(__has_feature)
#define SUPPORT_SANITIZED (__has_feature(address_sanitizer) || __has_feature(thread_sanitizer))
#else
#define SUPPORT_SANITIZED false
#endif

namespace support {

inline constexpr bool kSanitized = SUPPORT_SANITIZED;

}  // namespace support

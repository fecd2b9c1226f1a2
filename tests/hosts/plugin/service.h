/* The plugin's symbol "service": a busy pool that stays up between calls. */
#pragma once

#include <stdbool.h>

typedef struct {
  void (*start)(void);
  void (*stop)(void);
  bool (*ask_from_task)(bool (*question)(void));
  bool (*is_in_task)(void);
  bool (*is_forked)(void);
  bool (*works)(void);
} service_t;

/* What the host knows of a plugin: the symbol "plugin". All calls come from the host's only thread. */
#ifndef PLUGIN_H
#define PLUGIN_H

typedef struct {
  int (*start)(void);            /* 0 on success */
  int (*scan)(const char* path); /* starts work on a file, whose name stays valid; 0 on success */
  int (*descriptor)(void);       /* readable when there is something to report; -1 on failure */
  void (*report)(void);          /* prints the results that are ready */
  void (*stop)(void);            /* afterwards the plugin may be unloaded */
} plugin_t;

#endif

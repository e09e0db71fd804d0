/* Who belongs to which account, and the loop from reading to verdict to action.
 *
 * Locks: one lock guards all accounts. It is never held across a call into the JVM or the disk.
 * Threads: the start functions run on the thread that loads or attaches the agent. */
#ifndef CPUWARDEN_WARDEN_H
#define CPUWARDEN_WARDEN_H

#include "config.h"
#include "jvm.h"

/* Whether the options ask for anything that pauses or stops a thread. */
bool warden_needs_stops(const Config *config);

/* False, with one line in `error`, when this JVM cannot enforce one of the rules. */
bool warden_can_enforce(const Config *config, char error[CONFIG_ERROR_BYTES]);

/* Once, as early as possible: the run's clocks start here. */
bool warden_prepare(bool attaching);

/* Starts accounting and reporting, and applies the rules. It takes over `config`. */
bool warden_start(JNIEnv *jni, Config *config, bool attaching, char error[CONFIG_ERROR_BYTES]);

/* Replaces the rules. Accounts of a rule with the same name keep what they have spent. It takes
 * over `config`. On failure nothing has changed. */
bool warden_replace_rules(JNIEnv *jni, Config *config, char error[CONFIG_ERROR_BYTES]);

/* Each waits, for a bounded time, until the files are written. */
void warden_dump(void);
void warden_shut_down(void);

#endif

/**
 * CPU budgets for untrusted code: per task with {@link io.cpuwarden.Budget#call}, and per turn with
 * {@link io.cpuwarden.Player#step}. The JVM must be started with {@code
 * -agentpath:libcpuwarden.so=api}.
 */
package io.cpuwarden;

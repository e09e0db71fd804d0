package io.cpuwarden;

/**
 * Thrown in a guest that is over its budget. Its {@code finally} blocks run; catching it and
 * carrying on only gets the stop forced. The stack at which it landed is in {@code events.csv}.
 */
public final class StopError extends Error {
    private static final long serialVersionUID = 1L;

    /** The agent makes it on a thread of its own, whose stack would mislead. */
    private StopError(String message) {
        super(message, null, false, false);
    }
}

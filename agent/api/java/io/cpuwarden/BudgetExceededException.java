package io.cpuwarden;

/**
 * A task was cut off, or refused, by its own limit or its budget's. If the task threw something
 * else on its way out, that is a suppressed exception of this one.
 */
public final class BudgetExceededException extends RuntimeException {
    private static final long serialVersionUID = 1L;

    /** The limit that was reached. */
    private final Budget.Limit limit;
    /** What the task used. */
    private final Usage usage;

    BudgetExceededException(String budget, Budget.Limit limit, Usage usage) {
        super(budget + " " + limit.complaint + " (" + usage + ")");
        this.limit = limit;
        this.usage = usage;
    }

    /**
     * Tells why the task ended.
     *
     * @return the limit that was reached
     */
    public Budget.Limit limit() {
        return limit;
    }

    /**
     * Tells how far the task got.
     *
     * @return what this task used; nothing if the budget was spent before it began
     */
    public Usage usage() {
        return usage;
    }
}

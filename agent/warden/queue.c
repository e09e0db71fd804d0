/* A binary heap of tasks by due time. Every task has a slot reserved, so nothing here can fail once
 * the task exists. */
#include "internal.h"

#include "vector.h"

static Vector slots; /* its count is the number of tasks; the first `queued` slots are the heap */
static size_t queued;

static Task **heap(void) {
    return slots.items;
}

static void place(Task *task, size_t index) {
    heap()[index] = task;
    task->queue_index = index;
}

static void sift_up(Task *task, size_t index) {
    for (; index > 0 && heap()[(index - 1) / 2]->due_ns > task->due_ns; index = (index - 1) / 2) {
        place(heap()[(index - 1) / 2], index);
    }
    place(task, index);
}

static void sift_down(Task *task, size_t index) {
    for (size_t child = 2 * index + 1; child < queued; child = 2 * index + 1) {
        child += child + 1 < queued && heap()[child + 1]->due_ns < heap()[child]->due_ns;
        if (heap()[child]->due_ns >= task->due_ns) {
            break;
        }
        place(heap()[child], index);
        index = child;
    }
    place(task, index);
}

bool queue_reserve(void) {
    return vector_push(&slots, sizeof(Task *)) != NULL;
}

void queue_unreserve(Task *task) {
    if (task->due_ns != NEVER) {
        queue_bring_forward(task, INT64_MIN);
        queue_pop(INT64_MIN);
    }
    slots.count--;
}

void queue_bring_forward(Task *task, int64_t due_ns) {
    if (due_ns < task->due_ns) {
        size_t index = task->due_ns == NEVER ? queued++ : task->queue_index;
        task->due_ns = due_ns;
        sift_up(task, index);
    }
}

Task *queue_pop(int64_t now_ns) {
    if (queue_next_due_ns() > now_ns) {
        return NULL;
    }
    Task *task = heap()[0];
    if (--queued > 0) {
        sift_down(heap()[queued], 0);
    }
    task->due_ns = NEVER;
    return task;
}

int64_t queue_next_due_ns(void) {
    return queued > 0 ? heap()[0]->due_ns : NEVER;
}

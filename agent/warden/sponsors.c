/* Code that the API runs on a thread of its own, paid for by whoever supplied it. Otherwise a guest
 * could compute for free in the onExceeded hook of a budget that it built. */
#include "internal.h"

bool sponsors_note(jobject code) {
    const Task *task = task_current();
    warden_lock();
    Account *account = task != NULL ? account_retain(task->account) : NULL;
    warden_unlock();
    return account == NULL || account_tag(code, account, 0);
}

bool sponsors_join(JNIEnv *jni, jobject code) {
    Account *account = account_from_tag(jvm_tag(code));
    if (account == NULL) {
        return true;
    }
    Task *task = task_for_self(jni);
    if (task != NULL) {
        task_settle(task, meter_read(task->runner->meter));
        guests_end_visit(task);
        task_move(task, account);
        task->is_helper = true;
        task_review(task, instant_at(os_now_ns()), true);
    }
    warden_unlock();
    return task != NULL;
}

//! Runs recursive work on a large stack, whatever stack the caller's thread has.

use crate::STACK_BYTES;
use corosensei::stack::DefaultStack;
use std::cell::Cell;

thread_local! {
    /// A stack that was used before: mapping one and touching its pages costs more than a small build.
    static CACHED_STACK: Cell<Option<DefaultStack>> = const { Cell::new(None) };
    static SWITCHED: Cell<bool> = const { Cell::new(false) };
}

/// Marks the thread as back on its own stack, after a panic too.
struct StackSwitchGuard;

impl Drop for StackSwitchGuard {
    fn drop(&mut self) {
        SWITCHED.set(false);
    }
}

/// Calls `work` on this thread, on a stack of [`STACK_BYTES`]. Nested calls share one.
///
/// # Panics
/// If the stack cannot be mapped, or if `work` panics.
pub fn on_large_stack<T>(work: impl FnOnce() -> T) -> T {
    if SWITCHED.replace(true) {
        return work();
    }
    let _switched = StackSwitchGuard;
    // A thread that is exiting has no cached stack.
    let cached = CACHED_STACK.try_with(Cell::take).ok().flatten();
    let mut stack =
        cached.unwrap_or_else(|| DefaultStack::new(STACK_BYTES).expect("no memory for a stack"));
    let result = corosensei::on_stack(&mut stack, work);
    let _ = CACHED_STACK.try_with(|cached| cached.set(Some(stack)));
    result
}

//! Lets slow code say what it is doing, to whoever shows that to the user.
//!
//! The listener belongs to the thread, so it need not be passed through every function.

use std::cell::RefCell;

/// What a thread is spending its time on.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Activity {
    pub kind: ActivityKind,
    /// A phrase such as "Reading the repository".
    pub text: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ActivityKind {
    Working,
    /// Waiting for another process, which can last for as long as that process likes.
    Waiting,
    /// Running a program that may use the terminal, for example to ask for a passphrase.
    RunningProgram,
}

/// Is called with each new activity, or with `None` when the last one has ended.
type Listener = Box<dyn Fn(Option<&Activity>)>;

thread_local! {
    static LISTENER: RefCell<Option<Listener>> = const { RefCell::new(None) };
    /// The activities that have begun and not ended, innermost last.
    static ACTIVITIES: RefCell<Vec<Activity>> = const { RefCell::new(Vec::new()) };
}

/// Runs `work`, and tells `listener` about its activities on this thread.
pub fn listen<T>(listener: impl Fn(Option<&Activity>) + 'static, work: impl FnOnce() -> T) -> T {
    struct Restore(Option<Listener>);
    impl Drop for Restore {
        fn drop(&mut self) {
            LISTENER.set(self.0.take());
        }
    }
    let _restore = Restore(LISTENER.replace(Some(Box::new(listener))));
    work()
}

/// Ends an activity when it is dropped.
#[must_use]
pub struct ActivityGuard(());

pub fn begin(kind: ActivityKind, text: impl Into<String>) -> ActivityGuard {
    ACTIVITIES.with_borrow_mut(|all| all.push(Activity { kind, text: text.into() }));
    notify();
    ActivityGuard(())
}

pub fn working(text: &str) -> ActivityGuard {
    begin(ActivityKind::Working, text)
}

impl Drop for ActivityGuard {
    fn drop(&mut self) {
        ACTIVITIES.with_borrow_mut(Vec::pop);
        notify();
    }
}

fn notify() {
    let current = ACTIVITIES.with_borrow(|all| all.last().cloned());
    LISTENER.with_borrow(|listener| listener.iter().for_each(|it| it(current.as_ref())));
}

//! The state of a sequence, the generation of arguments, and the checking of results.

use crate::support::*;
pub use Kind::*;

/// No call that succeeds accesses more host memory than this.
const HOST_BYTES: usize = 32 << 20;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kind {
    Contexts,
    Queues,
    Buffers,
    Images,
    Samplers,
    Programs,
    Kernels,
    Events,
    CommandBuffers,
}

const KINDS: [Kind; 9] =
    [Contexts, Queues, Buffers, Images, Samplers, Programs, Kernels, Events, CommandBuffers];

impl Kind {
    fn invalid_handle_error(self) -> i32 {
        match self {
            Contexts => CL_INVALID_CONTEXT,
            Queues => CL_INVALID_COMMAND_QUEUE,
            Buffers | Images => CL_INVALID_MEM_OBJECT,
            Samplers => CL_INVALID_SAMPLER,
            Programs => CL_INVALID_PROGRAM,
            Kernels => CL_INVALID_KERNEL,
            Events => CL_INVALID_EVENT,
            CommandBuffers => ext::CL_INVALID_COMMAND_BUFFER_KHR,
        }
    }

    /// Retains or releases one.
    fn retain_or_release(self, handle: usize, retains: bool) -> Result {
        macro_rules! either {
            ($retain:expr, $release:expr) => {
                if retains { call!($retain, handle) } else { call!($release, handle) }
            };
        }
        match self {
            Contexts => either!(clRetainContext, clReleaseContext),
            Queues => either!(clRetainCommandQueue, clReleaseCommandQueue),
            Buffers | Images => either!(clRetainMemObject, clReleaseMemObject),
            Samplers => either!(clRetainSampler, clReleaseSampler),
            Programs => either!(clRetainProgram, clReleaseProgram),
            Kernels => either!(clRetainKernel, clReleaseKernel),
            Events => either!(clRetainEvent, clReleaseEvent),
            CommandBuffers => either!(
                get_extension!(clRetainCommandBufferKHR_t),
                get_extension!(clReleaseCommandBufferKHR_t)
            ),
        }
    }
}

pub struct Sequence {
    random: Random,
    pub device: *mut c_void,
    pub host: Vec<u8>,
    /// The first context owns most objects and all SVM allocations.
    pub contexts: [Context; 2],
    /// One entry for each reference that calls may release.
    owned: Vec<(Kind, usize)>,
    /// All handles so far, released or not.
    seen: Vec<(Kind, usize)>,
    /// User events that are not set yet.
    user_events: Vec<Event>,
    pub shared: Vec<usize>,
    /// The object and address of each map so far.
    pub mapped: Vec<(usize, usize)>,
    /// The codes that the next call's handles allow.
    allowed: Vec<i32>,
    must_fail: bool,
    successes: usize,
}

impl Sequence {
    pub fn new(seed: u64) -> Result<Sequence> {
        let device = Platform::find_under_test()?.get_devices()?[0];
        let contexts = [Context::new(&[device])?, Context::new(&[device])?];
        Ok(Sequence {
            random: Random(seed),
            device: device.raw(),
            host: vec![0; HOST_BYTES],
            seen: contexts.iter().map(|context| (Contexts, context.raw().addr())).collect(),
            contexts,
            owned: Vec::new(),
            user_events: Vec::new(),
            shared: Vec::new(),
            mapped: Vec::new(),
            allowed: Vec::new(),
            must_fail: false,
            successes: 0,
        })
    }

    /// Releases everything, and returns the number of calls that succeeded.
    pub fn release_all(mut self) -> Result<usize> {
        while !self.user_events.is_empty() {
            self.complete_user_event()?;
        }
        self.owned.iter().try_for_each(|&(kind, handle)| kind.retain_or_release(handle, false))?;
        let (reports, callback) =
            (CallbackRecorder::new(), Some(record_callback as unsafe extern "C" fn(_, _)));
        // Commands of the second context may use the first context's SVM allocations.
        for context in self.contexts.into_iter().rev() {
            call!(
                clSetContextDestructorCallback,
                context.raw(),
                callback,
                reports.create_user_data(1)
            )?;
            drop(context);
            assert_eq!(reports.receive_value(), 1);
        }
        Ok(self.successes)
    }

    pub fn next_below(&mut self, limit: usize) -> usize {
        self.random.next_below(limit)
    }

    pub fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.next_below(choices.len())]
    }

    /// Usually `likely`, else one of `others`.
    pub fn pick_biased<T: Copy>(&mut self, likely: T, others: &[T]) -> T {
        if self.next_below(12) == 0 { self.pick(others) } else { likely }
    }

    /// The handle of an argument, whose error the call may then return.
    pub fn pick_handle(&mut self, kind: Kind) -> usize {
        let (handle, is_bad) = self.pick_any_handle(kind);
        self.allowed.push(kind.invalid_handle_error());
        self.must_fail |= is_bad;
        handle
    }

    /// A handle, and whether it is surely invalid.
    pub fn pick_any_handle(&mut self, kind: Kind) -> (usize, bool) {
        let of = |list: &[(Kind, usize)], suits: &dyn Fn(Kind) -> bool| -> Vec<_> {
            list.iter().filter(|entry| suits(entry.0)).map(|entry| entry.1).collect()
        };
        let (choices, is_bad) = match self.random.next_below(40) {
            0 => (Vec::new(), true),
            1 => (
                of(&self.seen, &|other| {
                    other.invalid_handle_error() != kind.invalid_handle_error()
                }),
                true,
            ),
            2 => (
                of(&self.seen, &|other| {
                    other.invalid_handle_error() == kind.invalid_handle_error()
                }),
                false,
            ),
            draw if kind == Contexts => {
                (vec![self.contexts[usize::from(draw < 6)].raw().addr()], false)
            }
            _ => (of(&self.owned, &|other| other == kind), false),
        };
        if choices.is_empty() {
            return (NULL, true);
        }
        let handle = self.pick(&choices);
        // Objects of other kinds may live on for what was made from them.
        let ends_at_once = matches!(kind, Samplers | Kernels | CommandBuffers);
        (handle, is_bad || ends_at_once && !self.owned.contains(&(kind, handle)))
    }

    /// Up to two events to wait for.
    pub fn pick_wait_list(&mut self) -> Vec<usize> {
        let drawn: Vec<_> = (0..self.next_below(3)).map(|_| self.pick_any_handle(Events)).collect();
        self.allowed.extend([CL_INVALID_EVENT_WAIT_LIST, CL_INVALID_CONTEXT]);
        self.must_fail |= drawn.iter().any(|event| event.1);
        drawn.into_iter().map(|event| event.0).collect()
    }

    /// Whether a call is to block, which requires that no user event is pending.
    pub fn pick_blocking(&mut self) -> bool {
        let blocks = self.user_events.is_empty() && self.next_below(2) == 0;
        self.allowed.extend(blocks.then_some(CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST));
        blocks
    }

    /// A host size, which the driver cannot validate: either small, or overflowing.
    pub fn pick_host_size(&mut self, likely: usize) -> usize {
        let huge = [usize::MAX, usize::MAX - 3, 1 << 63, (1 << 63) + 128];
        self.pick_biased(likely, &[&[0, 1, 3, 4, 16, 128, 256], &huge[..]].concat())
    }

    /// A size that the driver can check. Its products may overflow too.
    pub fn pick_size(&mut self, likely: usize) -> usize {
        if self.next_below(40) == 0 {
            self.pick(&[1 << 32, 1 << 62])
        } else {
            self.pick_host_size(likely)
        }
    }

    pub fn pick_sizes(&mut self, mut likely: [usize; 3]) -> [usize; 3] {
        let axis = self.next_below(3);
        likely[axis] = self.pick_size(likely[axis]);
        likely
    }

    pub fn pick_flags(&mut self) -> u64 {
        if self.next_below(4) == 0 { 1 << self.next_below(14) } else { 0 }
    }

    pub fn pick_host_pointer(&mut self) -> *mut u8 {
        let pointer = self.host.as_mut_ptr();
        self.pick_biased(pointer, &[std::ptr::null_mut(), pointer.wrapping_add(1)])
    }

    /// Checks a call's result against its own codes and those of its handles.
    #[track_caller]
    pub fn check_result<T>(&mut self, result: &Result<T>, codes: &[i32]) {
        let (code, allowed) = (result.code(), std::mem::take(&mut self.allowed));
        let must_fail = std::mem::take(&mut self.must_fail);
        let is_listed = codes.contains(&code) || allowed.contains(&code);
        assert!(is_listed || code == CL_SUCCESS && !must_fail, "code {code}");
        self.successes += usize::from(code == CL_SUCCESS);
    }

    /// Checks a call that returns a new reference, and stores the reference.
    #[track_caller]
    pub fn register_created(&mut self, kind: Kind, result: Result<*mut c_void>, codes: &[i32]) {
        self.check_result(&result, codes);
        if let Ok(handle) = result {
            self.owned.push((kind, handle.addr()));
            self.seen.push((kind, handle.addr()));
        }
    }

    /// Retains or releases an object.
    pub fn retain_or_release(&mut self) {
        let kind = self.pick(&KINDS);
        if self.next_below(4) == 0 {
            let handle = self.pick_handle(kind);
            return self.register_created(
                kind,
                kind.retain_or_release(handle, true).map(|()| handle as _),
                &[],
            );
        }
        let (handle, _) = self.pick_any_handle(kind);
        let is_supported = |entry: &(Kind, usize)| {
            entry.0.invalid_handle_error() == kind.invalid_handle_error() && entry.1 == handle
        };
        let held = self.owned.iter().position(is_supported);
        let contexts = self.contexts.iter().map(Context::raw);
        let mut isolated = contexts.chain(self.user_events.iter().map(Event::raw));
        if held.is_some() || isolated.all(|other| other.addr() != handle) {
            let expected = held.map_or(kind.invalid_handle_error(), |_| CL_SUCCESS);
            assert_eq!(
                kind.retain_or_release(handle, false).code(),
                expected,
                "one of the {kind:?}"
            );
            held.map(|index| self.owned.remove(index));
        }
    }

    pub fn create_user_event(&mut self) -> Result {
        let gate = self.contexts[0].create_user_event()?;
        self.register_created(Events, call!(clRetainEvent, gate.raw()).map(|()| gate.raw()), &[]);
        self.user_events.push(gate);
        Ok(())
    }

    pub fn complete_user_event(&mut self) -> Result {
        let status = self.pick(&[CL_COMPLETE, CL_COMPLETE, -1]);
        self.user_events.pop().map_or(Ok(()), |gate| gate.set_status(status))
    }
}

/// Returns null for an empty list.
pub fn to_nullable_pointer<T>(list: &[T]) -> *const T {
    if list.is_empty() { std::ptr::null() } else { list.as_ptr() }
}

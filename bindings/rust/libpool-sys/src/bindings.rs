// Written by ../generate from libpool.h. Do not edit.

pub const LIBPOOL_VERSION_MAJOR: u32 = 0;
pub const LIBPOOL_VERSION_MINOR: u32 = 2;
pub const LIBPOOL_VERSION_PATCH: u32 = 0;
#[repr(C)]
#[derive(Debug, Copy, Clone)]
pub struct libpool_pool {
    _unused: [u8; 0],
}
pub type libpool_t = libpool_pool;
#[repr(C)]
#[derive(Debug, Copy, Clone)]
pub struct libpool_future {
    _unused: [u8; 0],
}
pub type libpool_future_t = libpool_future;
#[repr(C)]
#[derive(Debug, Copy, Clone)]
pub struct libpool_group {
    _unused: [u8; 0],
}
pub type libpool_group_t = libpool_group;
pub type libpool_status_t = i32;
pub const LIBPOOL_OK: _bindgen_ty_1 = 0;
pub const LIBPOOL_INVALID: _bindgen_ty_1 = 1;
pub const LIBPOOL_NO_MEMORY: _bindgen_ty_1 = 2;
pub const LIBPOOL_NO_THREAD: _bindgen_ty_1 = 3;
pub const LIBPOOL_FULL: _bindgen_ty_1 = 4;
pub const LIBPOOL_SHUT_DOWN: _bindgen_ty_1 = 5;
pub const LIBPOOL_TIMEOUT: _bindgen_ty_1 = 6;
pub const LIBPOOL_DEADLOCK: _bindgen_ty_1 = 7;
pub const LIBPOOL_INTERRUPTED: _bindgen_ty_1 = 8;
pub const LIBPOOL_EMPTY: _bindgen_ty_1 = 9;
pub const LIBPOOL_FORKED: _bindgen_ty_1 = 10;
pub const LIBPOOL_TOO_LATE: _bindgen_ty_1 = 11;
pub const LIBPOOL_FAILED: _bindgen_ty_1 = 20;
pub const LIBPOOL_ABORTED: _bindgen_ty_1 = 21;
pub const LIBPOOL_CANCELLED: _bindgen_ty_1 = 22;
pub const LIBPOOL_EXPIRED: _bindgen_ty_1 = 23;
pub const LIBPOOL_DISCARDED: _bindgen_ty_1 = 24;
pub type _bindgen_ty_1 = ::std::os::raw::c_uint;
extern "C" {
    pub fn libpool_status_name(status: libpool_status_t) -> *const ::std::os::raw::c_char;
}
extern "C" {
    pub fn libpool_status_message(status: libpool_status_t) -> *const ::std::os::raw::c_char;
}
extern "C" {
    pub fn libpool_version() -> *const ::std::os::raw::c_char;
}
extern "C" {
    pub fn libpool_cpu_count() -> u32;
}
pub type libpool_run_fn = ::std::option::Option<unsafe extern "C" fn(arg: *mut ::std::os::raw::c_void)>;
pub type libpool_call_fn = ::std::option::Option<
    unsafe extern "C" fn(
        arg: *mut ::std::os::raw::c_void,
        result: *mut *mut ::std::os::raw::c_void,
    ) -> ::std::os::raw::c_int,
>;
pub type libpool_destroy_fn = ::std::option::Option<unsafe extern "C" fn(pointer: *mut ::std::os::raw::c_void)>;
pub const LIBPOOL_WHEN_FULL_DEFAULT: _bindgen_ty_2 = 0;
pub const LIBPOOL_WHEN_FULL_REJECT: _bindgen_ty_2 = 101;
pub const LIBPOOL_WHEN_FULL_CALLER_RUNS: _bindgen_ty_2 = 102;
pub const LIBPOOL_WHEN_FULL_DISCARD: _bindgen_ty_2 = 103;
pub const LIBPOOL_WHEN_FULL_DISCARD_OLDEST: _bindgen_ty_2 = 104;
pub const LIBPOOL_WHEN_FULL_BLOCK: _bindgen_ty_2 = 105;
pub type _bindgen_ty_2 = ::std::os::raw::c_uint;
pub const LIBPOOL_REPEAT_FIXED_RATE: _bindgen_ty_3 = 0;
pub const LIBPOOL_REPEAT_FIXED_DELAY: _bindgen_ty_3 = 1;
pub const LIBPOOL_REPEAT_CATCH_UP: _bindgen_ty_3 = 2;
pub type _bindgen_ty_3 = ::std::os::raw::c_uint;
pub const LIBPOOL_TASK_NEVER_INLINE: _bindgen_ty_4 = 1;
pub type _bindgen_ty_4 = ::std::os::raw::c_uint;
#[repr(C)]
#[derive(Debug, Copy, Clone)]
pub struct libpool_task {
    pub size: u64,
    pub run: libpool_run_fn,
    pub call: libpool_call_fn,
    pub arg: *mut ::std::os::raw::c_void,
    pub destroy_arg: libpool_destroy_fn,
    pub destroy_result: libpool_destroy_fn,
    pub group: *mut libpool_group_t,
    pub delay_ns: i64,
    pub period_ns: i64,
    pub timeout_ns: i64,
    pub block_timeout_ns: i64,
    pub priority: i32,
    pub repeat: u32,
    pub when_full: u32,
    pub flags: u32,
    pub arg_size: u64,
}
impl Default for libpool_task {
    fn default() -> Self {
        let mut s = ::std::mem::MaybeUninit::<Self>::uninit();
        unsafe {
            ::std::ptr::write_bytes(s.as_mut_ptr(), 0, 1);
            s.assume_init()
        }
    }
}
pub type libpool_task_t = libpool_task;
pub const LIBPOOL_QUEUE_FIFO: _bindgen_ty_5 = 0;
pub const LIBPOOL_QUEUE_PRIORITY: _bindgen_ty_5 = 1;
pub const LIBPOOL_QUEUE_HANDOFF: _bindgen_ty_5 = 2;
pub const LIBPOOL_QUEUE_STEALING: _bindgen_ty_5 = 3;
pub type _bindgen_ty_5 = ::std::os::raw::c_uint;
pub const LIBPOOL_POOL_CORE_TIMEOUT: _bindgen_ty_6 = 1;
pub const LIBPOOL_POOL_GROW_FIRST: _bindgen_ty_6 = 2;
pub const LIBPOOL_POOL_SERIAL: _bindgen_ty_6 = 4;
pub const LIBPOOL_POOL_BLOCK_SIGNALS: _bindgen_ty_6 = 8;
pub type _bindgen_ty_6 = ::std::os::raw::c_uint;
#[repr(C)]
#[derive(Debug, Copy, Clone)]
pub struct libpool_options {
    pub size: u64,
    pub core_threads: u32,
    pub max_threads: u32,
    pub keep_alive_ns: i64,
    pub queue_capacity: u64,
    pub stack_size: u64,
    pub queue: u32,
    pub when_full: u32,
    pub flags: u64,
    pub name: *const ::std::os::raw::c_char,
    pub context: *mut ::std::os::raw::c_void,
    pub spawn_thread: ::std::option::Option<
        unsafe extern "C" fn(
            context: *mut ::std::os::raw::c_void,
            entry: libpool_run_fn,
            entry_arg: *mut ::std::os::raw::c_void,
            thread: *mut *mut ::std::os::raw::c_void,
        ) -> ::std::os::raw::c_int,
    >,
    pub join_thread: ::std::option::Option<
        unsafe extern "C" fn(context: *mut ::std::os::raw::c_void, thread: *mut ::std::os::raw::c_void),
    >,
    pub on_worker_start: ::std::option::Option<unsafe extern "C" fn(context: *mut ::std::os::raw::c_void)>,
    pub on_worker_exit: ::std::option::Option<unsafe extern "C" fn(context: *mut ::std::os::raw::c_void)>,
    pub before_task: ::std::option::Option<
        unsafe extern "C" fn(context: *mut ::std::os::raw::c_void, arg: *mut ::std::os::raw::c_void),
    >,
    pub after_task: ::std::option::Option<
        unsafe extern "C" fn(
            context: *mut ::std::os::raw::c_void,
            arg: *mut ::std::os::raw::c_void,
            outcome: libpool_status_t,
            error: ::std::os::raw::c_int,
            message: *const ::std::os::raw::c_char,
        ),
    >,
    pub on_full: ::std::option::Option<
        unsafe extern "C" fn(context: *mut ::std::os::raw::c_void, task: *const libpool_task_t) -> u32,
    >,
    pub on_terminated: ::std::option::Option<unsafe extern "C" fn(context: *mut ::std::os::raw::c_void)>,
}
impl Default for libpool_options {
    fn default() -> Self {
        let mut s = ::std::mem::MaybeUninit::<Self>::uninit();
        unsafe {
            ::std::ptr::write_bytes(s.as_mut_ptr(), 0, 1);
            s.assume_init()
        }
    }
}
pub type libpool_options_t = libpool_options;
extern "C" {
    pub fn libpool_create(options: *const libpool_options_t, pool: *mut *mut libpool_t) -> libpool_status_t;
}
extern "C" {
    pub fn libpool_create_fixed(threads: u32, pool: *mut *mut libpool_t) -> libpool_status_t;
}
extern "C" {
    pub fn libpool_create_single(pool: *mut *mut libpool_t) -> libpool_status_t;
}
extern "C" {
    pub fn libpool_create_cached(max_threads: u32, pool: *mut *mut libpool_t) -> libpool_status_t;
}
extern "C" {
    pub fn libpool_create_stealing(threads: u32, pool: *mut *mut libpool_t) -> libpool_status_t;
}
extern "C" {
    pub fn libpool_options_check(options: *const libpool_options_t) -> *const ::std::os::raw::c_char;
}
extern "C" {
    pub fn libpool_get_options(pool: *mut libpool_t, options: *mut libpool_options_t) -> libpool_status_t;
}
extern "C" {
    pub fn libpool_reconfigure(pool: *mut libpool_t, options: *const libpool_options_t) -> libpool_status_t;
}
extern "C" {
    pub fn libpool_prestart(pool: *mut libpool_t) -> libpool_status_t;
}
extern "C" {
    pub fn libpool_execute(
        pool: *mut libpool_t,
        run: libpool_run_fn,
        arg: *mut ::std::os::raw::c_void,
    ) -> libpool_status_t;
}
extern "C" {
    pub fn libpool_execute_copy(
        pool: *mut libpool_t,
        run: libpool_run_fn,
        arg: *const ::std::os::raw::c_void,
        size: usize,
    ) -> libpool_status_t;
}
extern "C" {
    pub fn libpool_submit(
        pool: *mut libpool_t,
        call: libpool_call_fn,
        arg: *mut ::std::os::raw::c_void,
        future: *mut *mut libpool_future_t,
    ) -> libpool_status_t;
}
extern "C" {
    pub fn libpool_schedule(
        pool: *mut libpool_t,
        run: libpool_run_fn,
        arg: *mut ::std::os::raw::c_void,
        delay_ns: i64,
        period_ns: i64,
        future: *mut *mut libpool_future_t,
    ) -> libpool_status_t;
}
extern "C" {
    pub fn libpool_submit_task(
        pool: *mut libpool_t,
        task: *const libpool_task_t,
        future: *mut *mut libpool_future_t,
    ) -> libpool_status_t;
}
extern "C" {
    pub fn libpool_submit_batch(
        pool: *mut libpool_t,
        task: *const libpool_task_t,
        args: *const *mut ::std::os::raw::c_void,
        count: usize,
        accepted: *mut usize,
    ) -> libpool_status_t;
}
extern "C" {
    pub fn libpool_parallel_for(
        pool: *mut libpool_t,
        count: usize,
        grain: usize,
        body: ::std::option::Option<
            unsafe extern "C" fn(arg: *mut ::std::os::raw::c_void, begin: usize, end: usize) -> ::std::os::raw::c_int,
        >,
        arg: *mut ::std::os::raw::c_void,
    ) -> libpool_status_t;
}
extern "C" {
    pub fn libpool_join(
        pool: *mut libpool_t,
        first: ::std::option::Option<unsafe extern "C" fn(arg: *mut ::std::os::raw::c_void) -> ::std::os::raw::c_int>,
        first_arg: *mut ::std::os::raw::c_void,
        second: ::std::option::Option<unsafe extern "C" fn(arg: *mut ::std::os::raw::c_void) -> ::std::os::raw::c_int>,
        second_arg: *mut ::std::os::raw::c_void,
    ) -> libpool_status_t;
}
extern "C" {
    pub fn libpool_future_get(
        future: *mut libpool_future_t,
        timeout_ns: i64,
        result: *mut *mut ::std::os::raw::c_void,
    ) -> libpool_status_t;
}
extern "C" {
    pub fn libpool_future_error(future: *mut libpool_future_t) -> ::std::os::raw::c_int;
}
extern "C" {
    pub fn libpool_future_message(future: *mut libpool_future_t) -> *const ::std::os::raw::c_char;
}
extern "C" {
    pub fn libpool_future_arg(future: *mut libpool_future_t) -> *mut ::std::os::raw::c_void;
}
extern "C" {
    pub fn libpool_future_cancel(
        future: *mut libpool_future_t,
        interrupt: ::std::os::raw::c_int,
    ) -> ::std::os::raw::c_int;
}
extern "C" {
    pub fn libpool_future_reschedule(future: *mut libpool_future_t, delay_ns: i64) -> libpool_status_t;
}
extern "C" {
    pub fn libpool_future_delay(future: *mut libpool_future_t) -> i64;
}
extern "C" {
    pub fn libpool_future_on_done(
        future: *mut libpool_future_t,
        done: ::std::option::Option<
            unsafe extern "C" fn(context: *mut ::std::os::raw::c_void, outcome: libpool_status_t),
        >,
        context: *mut ::std::os::raw::c_void,
    ) -> libpool_status_t;
}
extern "C" {
    pub fn libpool_future_retain(future: *mut libpool_future_t) -> *mut libpool_future_t;
}
extern "C" {
    pub fn libpool_future_release(future: *mut libpool_future_t);
}
pub const LIBPOOL_GROUP_COLLECT: _bindgen_ty_7 = 1;
pub const LIBPOOL_GROUP_FAIL_FAST: _bindgen_ty_7 = 2;
pub type _bindgen_ty_7 = ::std::os::raw::c_uint;
extern "C" {
    pub fn libpool_group_create(flags: u32, group: *mut *mut libpool_group_t) -> libpool_status_t;
}
extern "C" {
    pub fn libpool_group_wait(group: *mut libpool_group_t, timeout_ns: i64) -> libpool_status_t;
}
extern "C" {
    pub fn libpool_group_next(
        group: *mut libpool_group_t,
        timeout_ns: i64,
        future: *mut *mut libpool_future_t,
    ) -> libpool_status_t;
}
extern "C" {
    pub fn libpool_group_fd(group: *mut libpool_group_t, fd: *mut ::std::os::raw::c_int) -> libpool_status_t;
}
extern "C" {
    pub fn libpool_group_cancel(group: *mut libpool_group_t, interrupt: ::std::os::raw::c_int);
}
extern "C" {
    pub fn libpool_group_release(group: *mut libpool_group_t);
}
extern "C" {
    pub fn libpool_current() -> *mut libpool_t;
}
extern "C" {
    pub fn libpool_worker_index() -> i32;
}
extern "C" {
    pub fn libpool_interrupted() -> ::std::os::raw::c_int;
}
extern "C" {
    pub fn libpool_told_of_interrupt() -> ::std::os::raw::c_int;
}
extern "C" {
    pub fn libpool_sleep(duration_ns: i64) -> libpool_status_t;
}
extern "C" {
    pub fn libpool_on_interrupt(wake: libpool_run_fn, arg: *mut ::std::os::raw::c_void) -> libpool_status_t;
}
pub const LIBPOOL_STATE_RUNNING: _bindgen_ty_8 = 0;
pub const LIBPOOL_STATE_SHUTDOWN: _bindgen_ty_8 = 1;
pub const LIBPOOL_STATE_STOP: _bindgen_ty_8 = 2;
pub const LIBPOOL_STATE_TIDYING: _bindgen_ty_8 = 3;
pub const LIBPOOL_STATE_TERMINATED: _bindgen_ty_8 = 4;
pub type _bindgen_ty_8 = ::std::os::raw::c_uint;
#[repr(C)]
#[derive(Debug, Default, Copy, Clone)]
pub struct libpool_stats {
    pub size: u64,
    pub state: u32,
    pub threads: u32,
    pub largest_threads: u32,
    pub running: u32,
    pub queued: u64,
    pub delayed: u64,
    pub accepted: u64,
    pub succeeded: u64,
    pub failed: u64,
    pub cancelled: u64,
    pub discarded: u64,
    pub rejected: u64,
    pub caller_ran: u64,
    pub thread_failures: u64,
}
pub type libpool_stats_t = libpool_stats;
extern "C" {
    pub fn libpool_get_stats(pool: *mut libpool_t, stats: *mut libpool_stats_t) -> libpool_status_t;
}
extern "C" {
    pub fn libpool_wait_idle(pool: *mut libpool_t, timeout_ns: i64) -> libpool_status_t;
}
extern "C" {
    pub fn libpool_shutdown(pool: *mut libpool_t);
}
extern "C" {
    pub fn libpool_shutdown_now(
        pool: *mut libpool_t,
        reclaim: ::std::option::Option<
            unsafe extern "C" fn(context: *mut ::std::os::raw::c_void, task: *const libpool_task_t),
        >,
        context: *mut ::std::os::raw::c_void,
    ) -> usize;
}
extern "C" {
    pub fn libpool_await_termination(pool: *mut libpool_t, timeout_ns: i64) -> libpool_status_t;
}
extern "C" {
    pub fn libpool_destroy(pool: *mut libpool_t);
}

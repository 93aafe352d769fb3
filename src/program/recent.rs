//! The programs that were linked last, with their pipelines.
//!
//! Libraries build the same program again for each new context or call, from source or from a
//! binary that they have kept. That then costs no link, no disk access and no pipeline creation.

use crate::device::Device;
use crate::dispatch::ProgramPipelines;
use parking_lot::Mutex;
use std::collections::VecDeque;
use std::sync::Arc;
use vulcl_compiler::Binary;

const MAX_PROGRAM_COUNT: usize = 16;
/// The optimized functions of a larger program take too much memory.
const MAX_INPUT_BYTES: usize = 64 << 10;

/// The least recently used is first.
static PROGRAMS: Mutex<VecDeque<Arc<ProgramPipelines>>> = Mutex::new(VecDeque::new());

pub fn find_program(device: &Device, fingerprint: [u8; 32]) -> Option<Arc<ProgramPipelines>> {
    let mut programs = PROGRAMS.lock();
    let index = programs.iter().position(|program| program.matches(device, fingerprint))?;
    let program = programs.remove(index)?;
    programs.push_back(program.clone());
    log::debug!("reusing a recently linked program");
    Some(program)
}

pub fn add_program(binary: &Binary, program: &Arc<ProgramPipelines>) {
    if binary.count_input_bytes() <= MAX_INPUT_BYTES {
        let mut programs = PROGRAMS.lock();
        programs.push_back(program.clone());
        let _evicted = (programs.len() > MAX_PROGRAM_COUNT).then(|| programs.pop_front());
        drop(programs);
    }
}

//! Random non-blocking commands produce the same result as a sequential model.
//!
//! They share a few buffers and one host array, at sizes around each transfer path's threshold.

use crate::support::*;

const BYTES: usize = 3 << 20;
const SIZES: [usize; 6] = [7, 256, 5000, 70_000, 1 << 20, (1 << 20) + 300_004];

struct Model {
    s: Session,
    random: Random,
    buffers: Vec<Buffer<u8>>,
    host: Vec<u8>,
    /// The expected contents of each buffer, followed by those of the host array.
    expected: Vec<Vec<u8>>,
    kernel: Kernel,
    user_event: Option<Event>,
}

const HOST: usize = 2;

impl Model {
    fn new(seed: u64) -> Result<Model> {
        let s = Session::new()?;
        let bytes = |step: usize| (0..251).map(|i| (i * step) as u8).collect::<Vec<_>>();
        let expected = [1, 3, 7].map(|step| bytes(step).repeat(BYTES / 251 + 1)[..BYTES].to_vec());
        let buffers = expected[..HOST].iter().map(|bytes| s.context.create_buffer_from(bytes));
        let source = "kernel void mix(global uchar* to, global const uchar* from) {
            to[get_global_id(0)] += from[get_global_id(0)]; }";
        Ok(Model {
            random: Random(seed),
            buffers: buffers.collect::<Result<_>>()?,
            host: expected[HOST].clone(),
            expected: expected.into(),
            kernel: s.build_kernel(source, "mix")?,
            user_event: None,
            s,
        })
    }

    /// Starts near zero, so that most commands overlap.
    fn pick_offset(&mut self) -> usize {
        self.random.next_below(64) * [1, 4, 128][self.random.next_below(3)]
    }

    fn copy_expected(&mut self, from: (usize, usize), to: (usize, usize), size: usize) {
        let [source, target] = self.expected.get_disjoint_mut([from.0, to.0]).unwrap();
        target[to.1..][..size].copy_from_slice(&source[from.1..][..size]);
    }

    /// Copies between two of the three allocations, in one row or in many.
    fn enqueue_copy(&mut self) -> Result<Event> {
        let from = self.random.next_below(3);
        let to = (from + 1 + self.random.next_below(2)) % 3;
        let (size, rows) =
            (SIZES[self.random.next_below(SIZES.len())], [1, 1, 3, 40][self.random.next_below(4)]);
        let width = size.div_ceil(rows);
        let (starts, pitches) =
            ([self.pick_offset(), self.pick_offset()], [width + self.pick_offset(), width]);
        for row in 0..rows {
            let [source, target] = [0, 1].map(|end| starts[end] + row * pitches[end]);
            self.copy_expected((from, source), (to, target), width);
        }
        let ([a, b], [a_row, b_row]) = (starts.map(|start| [start, 0, 0]), pitches);
        let (a, b, region) = (a.as_ptr(), b.as_ptr(), &[width, rows, 1]);
        let (queue, host, raw) =
            (&self.s.queue, self.host.as_mut_ptr(), |index: usize| self.buffers[index].raw());
        match (from, to) {
            (HOST, _) => enqueue!(
                queue,
                [],
                clEnqueueWriteBufferRect,
                raw(to),
                0,
                b,
                a,
                region,
                b_row,
                0,
                a_row,
                0,
                host
            ),
            (_, HOST) => enqueue!(
                queue,
                [],
                clEnqueueReadBufferRect,
                raw(from),
                0,
                a,
                b,
                region,
                a_row,
                0,
                b_row,
                0,
                host
            ),
            _ => enqueue!(
                queue,
                [],
                clEnqueueCopyBufferRect,
                raw(from),
                raw(to),
                a,
                b,
                region,
                a_row,
                0,
                b_row,
                0
            ),
        }
    }

    fn enqueue_fill(&mut self) -> Result<Event> {
        let (to, step) = (self.random.next_below(2), 1 << self.random.next_below(8));
        let pattern: Vec<u8> = (0..step).map(|_| self.random.next_u64() as u8).collect();
        let (start, count) = (
            self.pick_offset() / step * step,
            SIZES[self.random.next_below(SIZES.len())].div_ceil(step),
        );
        self.expected[to][start..][..count * step].copy_from_slice(&pattern.repeat(count));
        let raw = self.buffers[to].raw();
        enqueue!(
            self.s.queue,
            [],
            clEnqueueFillBuffer,
            raw,
            pattern.as_ptr(),
            step,
            start,
            count * step
        )
    }

    fn enqueue_launch(&mut self) -> Result<Event> {
        let (to, items) = (self.random.next_below(2), 1 + self.random.next_below(20_000));
        for index in 0..items {
            self.expected[to][index] =
                self.expected[to][index].wrapping_add(self.expected[1 - to][index]);
        }
        self.kernel.set_arguments(&[&self.buffers[to], &self.buffers[1 - to]])?;
        self.s.queue.launch_kernel_after(&[], &self.kernel, items)
    }

    /// Maps one buffer, and passes the mapped pointer to a read or write of the other.
    fn transfer_mapped_memory(&mut self) -> Result<Event> {
        let (mapped, is_written) = (self.random.next_below(2), self.random.next_below(2) == 0);
        let (start, size) = (self.pick_offset(), SIZES[self.random.next_below(SIZES.len())]);
        let (queue, raw, other) =
            (self.s.queue.clone(), self.buffers[mapped].raw(), self.buffers[1 - mapped].raw());
        let flags = if is_written { CL_MAP_WRITE } else { CL_MAP_READ };
        let host =
            create!(clEnqueueMapBuffer, queue.raw(), raw, 0, flags, start, size, 0, NULL, NULL)?;
        if is_written {
            self.copy_expected((1 - mapped, 0), (mapped, start), size);
            enqueue!(queue, [], clEnqueueReadBuffer, other, 0, 0, size, host)?;
        } else {
            self.copy_expected((mapped, start), (1 - mapped, 0), size);
            enqueue!(queue, [], clEnqueueWriteBuffer, other, 0, 0, size, host)?;
        }
        enqueue!(queue, [], clEnqueueUnmapMemObject, raw, host)
    }

    /// Blocks the queue on a user event, or completes that event.
    fn toggle_user_event(&mut self) -> Result {
        match self.user_event.take() {
            Some(user_event) => user_event.set_status(CL_COMPLETE),
            None => self
                .s
                .queue
                .enqueue_marker(&[self.user_event.insert(self.s.context.create_user_event()?)])
                .map(drop),
        }
    }

    fn check_contents(&mut self) -> Result {
        self.user_event.take().map_or(Ok(()), |user_event| user_event.set_status(CL_COMPLETE))?;
        for (buffer, expected) in self.buffers.iter().zip(&self.expected) {
            assert!(self.s.queue.read_buffer(buffer)? == *expected, "a buffer differs");
        }
        assert!(self.host == self.expected[HOST], "the host array differs");
        Ok(())
    }
}

#[test]
fn aliasing_commands_execute_in_order() -> Result {
    let mut model = Model::new(1)?;
    for _ in 0..40 {
        for _ in 0..10 {
            match model.random.next_below(12) {
                0..=4 => drop(model.enqueue_copy()?),
                5..=6 => drop(model.enqueue_launch()?),
                7 => drop(model.enqueue_fill()?),
                8..=9 => drop(model.transfer_mapped_memory()?),
                10 => model.s.queue.flush()?,
                _ => model.toggle_user_event()?,
            }
        }
        model.check_contents()?;
    }
    Ok(())
}

#[test]
fn all_launches_execute_without_a_flush() -> Result {
    let s = Session::new()?;
    let buffer = s.context.create_buffer_from(&[0; 4])?;
    let kernel = create_add_kernel(&s.context, &buffer, 1)?;
    (0..10_000).try_for_each(|_| s.queue.launch_kernel(&kernel, 4))?;
    assert_eq!(s.queue.read_buffer(&buffer)?, [10_000; 4]);
    Ok(())
}

#[test]
fn destructor_callback_can_finish_the_queue() -> Result {
    extern "C" fn finish_queue_and_record(memory: *mut c_void, data: *mut c_void) {
        // SAFETY: the test made this box for one call.
        let (queue, user_data) = *unsafe { Box::from_raw(data.cast::<(Queue, *mut c_void)>()) };
        queue.finish().unwrap();
        record_callback(memory, user_data);
    }
    let (s, reports) = (Session::new()?, CallbackRecorder::new());
    let (brief, large) =
        (s.context.create_buffer::<u32>(4)?, s.context.create_buffer::<u8>(BYTES)?);
    let data = Box::into_raw(Box::new((s.queue.clone(), reports.create_user_data(1))));
    call!(
        clSetMemObjectDestructorCallback,
        brief.raw(),
        Some(finish_queue_and_record as DestructorCallback),
        data
    )?;
    s.queue.fill_buffer(&brief, 0u32)?;
    drop(brief);
    s.queue.read_buffer(&large)?;
    assert_eq!(reports.receive_value(), 1);
    Ok(())
}

//! Sixteen threads that share contexts, queues and programs.
//!
//! `VULCL_TEST_SECONDS` turns it into a soak test, which from 60 on also checks memory growth.

use crate::programs::run_and_read_result;
use crate::support::*;
use std::time::{Duration, Instant};

const SAMPLES: u32 = 20;

/// A context and what its threads share.
struct SharedState {
    s: Session,
    /// Out of order, and profiled.
    unordered: Queue,
    program: Program,
    has_images: bool,
}

impl SharedState {
    fn new() -> Result<SharedState> {
        let s = Session::new()?;
        let properties = CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE | CL_QUEUE_PROFILING_ENABLE;
        let (unordered, program) = (
            s.context.create_queue(s.device, properties)?,
            s.context.build_program(ADD_SOURCE, "")?,
        );
        Ok(SharedState { unordered, program, has_images: has_images(&s)?, s })
    }

    fn pick_queue(&self, random: &mut Random) -> &Queue {
        [&self.s.queue, &self.unordered][random.next_below(2)]
    }

    fn run_random_operation(&self, random: &mut Random) -> Result {
        match random.next_below(200) {
            0 => self.build(random),
            1 => SharedState::new()?.run_launch_chain(random),
            2..10 => self.run_large_transfer(random),
            10..30 if self.has_images => self.run_image_transfer(random),
            _ => self.run_launch_chain(random),
        }
    }

    /// A chain of launches on random queues, which may wait behind a user event.
    fn run_launch_chain(&self, random: &mut Random) -> Result {
        let (context, length) = (&self.s.context, 64 << random.next_below(4));
        let (buffer, kernel) =
            (context.create_buffer_from(&vec![0u32; length])?, self.program.create_kernel("add")?);
        let (user_event, reports, mut total) =
            (context.create_user_event()?, CallbackRecorder::new(), 0);
        let mut last = if random.next_below(4) == 0 {
            user_event.clone()
        } else {
            self.s.queue.enqueue_marker(&[])?
        };
        for _ in 0..1 + random.next_below(8) {
            let n = random.next_below(1000) as u32;
            kernel.set_arguments(&[&buffer, &n])?;
            last = self.pick_queue(random).launch_kernel_after(&[&last], &kernel, length)?;
            total += n;
        }
        let callback = Some(record_event_callback as extern "C" fn(_, _, _));
        call!(clSetEventCallback, last.raw(), CL_COMPLETE, callback, reports.create_user_data(1))?;
        user_event.set_status(CL_COMPLETE)?;
        last.wait()?;
        assert_eq!(self.pick_queue(random).read_buffer(&buffer)?, vec![total; length]);
        assert_eq!(reports.receive_value(), 1);
        Ok(())
    }

    fn build(&self, random: &mut Random) -> Result {
        let value = random.next_below(16) as u32;
        let source = format!("kernel void k(global uint* p) {{ *p = {value}; }}");
        assert_eq!(
            run_and_read_result(&self.s, &self.s.context.build_program(source, "")?)?,
            value
        );
        Ok(())
    }

    /// Uses sizes around the threshold at which transfers are tiled.
    fn run_large_transfer(&self, random: &mut Random) -> Result {
        let (queue, value) = (&self.s.queue, random.next_u64() as u32);
        let values = vec![value; 200_000 + random.next_below(200_000)];
        let (from, to) = (
            self.s.context.create_buffer(values.len())?,
            self.s.context.create_buffer(values.len())?,
        );
        queue.write_buffer(&from, 0, &values)?;
        queue.copy_buffer(&from, &to)?;
        assert!(
            queue.map_buffer(&to, CL_MAP_READ, |actual| *actual == *values)?
                && queue.read_buffer(&to)? == values
        );
        Ok(())
    }

    fn run_image_transfer(&self, random: &mut Random) -> Result {
        let shape = ImageShape::new_2d(1 + random.next_below(64), 8);
        let image = self.s.context.create_image(0, (CL_R, CL_UNSIGNED_INT32), shape)?;
        let pixels = vec![random.next_u64() as u32; shape.region.iter().product()];
        self.pick_queue(random).write_image(&image, shape.region, &pixels)?;
        assert_eq!(self.pick_queue(random).read_image::<u32>(&image, shape.region)?, pixels);
        Ok(())
    }
}

fn get_resident_mebibytes() -> u64 {
    let status = std::fs::read_to_string("/proc/self/status").unwrap();
    let line = status.lines().find_map(|line| line.strip_prefix("VmRSS:")).unwrap();
    line.trim_end_matches("kB").trim().parse::<u64>().unwrap() >> 10
}

fn run_soak_test(length: Duration) -> Result {
    let (contexts, end) = ([SharedState::new()?, SharedState::new()?], Instant::now() + length);
    let work = |seed| -> Result<u64> {
        let (mut random, mut rounds) = (Random(seed), 0);
        contexts[0].build(&mut random)?;
        while rounds < 4 || Instant::now() < end {
            contexts[random.next_below(2)].run_random_operation(&mut random)?;
            rounds += 1;
        }
        Ok(rounds)
    };
    let sample = |_| {
        std::thread::sleep(length / SAMPLES);
        get_resident_mebibytes()
    };
    let (sizes, rounds) = std::thread::scope(|scope| {
        let threads: Vec<_> = (0..16).map(|seed| scope.spawn(move || work(seed))).collect();
        let sizes: Vec<u64> = (0..SAMPLES).map(sample).collect();
        (sizes, threads.into_iter().map(|thread| thread.join().unwrap()).sum::<Result<u64>>())
    });
    eprintln!("{} rounds; resident MiB: {sizes:?}", rounds?);
    // Pools reach their size in the first half.
    let (early, late) = sizes.split_at(sizes.len() / 2);
    let [early, late] = [early, late].map(|half| *half.iter().max().unwrap());
    assert!(
        length.as_secs() < 60 || late <= early + early / 10,
        "peak resident memory grew from {early} to {late} MiB"
    );
    Ok(())
}

#[test]
fn sixteen_threads_share_contexts_queues_and_programs() {
    let subprocess = Subprocess::new(|| {
        let seconds = std::env::var("VULCL_TEST_SECONDS").map_or(1, |text| text.parse().unwrap());
        // SAFETY: the signal only terminates a process that hangs.
        unsafe { libc::alarm(seconds + 300) };
        run_soak_test(Duration::from_secs(seconds.into()))
    });
    print!("{}", subprocess.run(&[]));
}

//! `cl_khr_semaphore` and `cl_khr_external_semaphore`.

use super::{NO_CLOCK_HOLD, check_no_fd_leak};
use crate::support::*;
use std::os::fd::AsRawFd;

const BINARY: [u64; 2] =
    [ext::CL_SEMAPHORE_TYPE_KHR as u64, ext::CL_SEMAPHORE_TYPE_BINARY_KHR as u64];
const EXPORT_TYPES: u64 = ext::CL_SEMAPHORE_EXPORT_HANDLE_TYPES_KHR;
const OPAQUE_FD: u64 = ext::CL_SEMAPHORE_HANDLE_OPAQUE_FD_KHR as u64;
const SYNC_FD: u64 = ext::CL_SEMAPHORE_HANDLE_SYNC_FD_KHR as u64;

#[derive(Debug)]
struct Semaphore(*mut c_void);

impl Semaphore {
    fn new(s: &Session, extra_properties: &[u64]) -> Result<Semaphore> {
        let properties = [&BINARY, extra_properties, &[0]].concat();
        let create = get_extension!(clCreateSemaphoreWithPropertiesKHR_t);
        create!(create, s.context.raw(), properties.as_ptr()).map(Semaphore)
    }

    fn signal(&self, queue: &Queue, dependency: &Event) -> Result<Event> {
        enqueue!(
            queue,
            [dependency],
            get_extension!(clEnqueueSignalSemaphoresKHR_t),
            1,
            &[self.0],
            NULL
        )
    }

    fn wait(&self, queue: &Queue) -> Result<Event> {
        enqueue!(queue, [], get_extension!(clEnqueueWaitSemaphoresKHR_t), 1, &[self.0], NULL)
    }

    fn get_payload(&self) -> Result<u64> {
        Ok(get_info!(
            u64,
            get_extension!(clGetSemaphoreInfoKHR_t),
            self.0,
            ext::CL_SEMAPHORE_PAYLOAD_KHR
        )?[0])
    }

    fn export(&self, device: Device, handle_type: u64) -> Result<i32> {
        Ok(get_info!(
            i32,
            get_extension!(clGetSemaphoreHandleForTypeKHR_t),
            self.0,
            device.raw(),
            handle_type
        )?[0])
    }
}

impl Drop for Semaphore {
    fn drop(&mut self) {
        call!(get_extension!(clReleaseSemaphoreKHR_t), self.0).unwrap();
    }
}

fn get_handle_types(device: Device) -> Result<Vec<u64>> {
    let types = device.get_info_list::<u32>(ext::CL_DEVICE_SEMAPHORE_EXPORT_HANDLE_TYPES_KHR)?;
    assert_eq!(device.supports("cl_khr_external_semaphore")?, !types.is_empty());
    Ok(types.into_iter().map(u64::from).collect())
}

#[test]
fn wait_follows_its_signal_whichever_is_enqueued_first() -> Result {
    let s = Session::new()?;
    let (semaphore, producer) = (Semaphore::new(&s, &[])?, s.context.create_queue(s.device, 0)?);
    let buffer = s.context.create_buffer_from(&[0u32])?;
    let kernel = create_add_kernel(&s.context, &buffer, 1)?;
    for round in 1..=4 {
        let early_wait = (round % 2 == 0).then(|| semaphore.wait(&s.queue)).transpose()?;
        let user_event = s.context.create_user_event()?;
        semaphore.signal(&producer, &producer.launch_kernel_after(&[&user_event], &kernel, 1)?)?;
        let wait = early_wait.map_or_else(|| semaphore.wait(&s.queue), Ok)?;
        s.queue.flush()?;
        assert_eq!(wait.get_status()?, CL_QUEUED);
        user_event.set_status(CL_COMPLETE)?;
        assert_eq!(s.queue.read_buffer(&buffer)?, [round]);
    }
    assert_eq!(semaphore.get_payload()?, 0);
    semaphore.signal(&producer, &producer.enqueue_marker(&[])?)?.wait()?;
    assert_eq!(semaphore.get_payload()?, 1);
    Ok(())
}

#[test]
fn exported_semaphore_orders_another_context_and_leaks_nothing() {
    let subprocess = Subprocess::new(|| {
        let (producer, consumer) = (Session::new()?, Session::new()?);
        let buffer = producer.context.create_buffer::<u32>(1 << 16)?;
        let kernel = create_add_kernel(&producer.context, &buffer, 1)?;
        for handle_type in get_handle_types(producer.device)? {
            check_no_fd_leak(|| {
                let exported = Semaphore::new(&producer, &[EXPORT_TYPES, handle_type, 0])?;
                let launch = producer.queue.launch_kernel_after(&[], &kernel, 1 << 16)?;
                exported.signal(&producer.queue, &launch)?;
                let fd = exported.export(producer.device, handle_type)?;
                Semaphore::new(&consumer, &[handle_type, fd as u64])?
                    .wait(&consumer.queue)?
                    .wait()?;
                assert_eq!(launch.get_status()?, CL_COMPLETE);
                producer.queue.finish()
            })?;
        }
        Ok(())
    });
    subprocess.run(&[NO_CLOCK_HOLD]);
}

#[test]
fn sync_fd_is_consumed_by_a_wait_and_can_be_reimported() -> Result {
    let s = Session::new()?;
    let semaphore = Semaphore::new(&s, &[SYNC_FD, -1i64 as u64]);
    if !get_handle_types(s.device)?.contains(&SYNC_FD) {
        assert_eq!(semaphore.code(), CL_INVALID_DEVICE);
        return Ok(());
    }
    let (semaphore, reimport) = (semaphore?, get_extension!(clReImportSemaphoreSyncFdKHR_t));
    for _ in 0..2 {
        assert_eq!(semaphore.get_payload()?, 1);
        semaphore.wait(&s.queue)?.wait()?;
        assert_eq!(semaphore.wait(&s.queue).code(), CL_INVALID_OPERATION);
        assert_eq!(call!(reimport, semaphore.0, NULL, 1 << 20).code(), CL_INVALID_VALUE);
        call!(reimport, semaphore.0, NULL, -1)?;
    }
    let exportable = Semaphore::new(&s, &[EXPORT_TYPES, SYNC_FD, 0])?;
    assert_eq!(exportable.export(s.device, SYNC_FD).code(), CL_INVALID_OPERATION);
    assert_eq!(call!(reimport, exportable.0, NULL, -1).code(), ext::CL_INVALID_SEMAPHORE_KHR);
    Ok(())
}

#[test]
fn invalid_properties_and_commands_are_rejected() -> Result {
    const DEVICE_LIST: u64 = ext::CL_SEMAPHORE_DEVICE_HANDLE_LIST_KHR as u64;
    let (s, pipe) = (Session::new()?, std::io::pipe().unwrap());
    let device = s.device.raw() as u64;
    let mut cases = vec![
        (BINARY.to_vec(), CL_INVALID_PROPERTY),
        (vec![DEVICE_LIST, device, device, 0], CL_INVALID_DEVICE),
        (vec![EXPORT_TYPES, OPAQUE_FD, SYNC_FD, 0], CL_INVALID_VALUE),
        (vec![EXPORT_TYPES, 1, 0], CL_INVALID_PROPERTY),
        (vec![OPAQUE_FD, 0, SYNC_FD, 0], CL_INVALID_PROPERTY),
        (vec![OPAQUE_FD, 0, EXPORT_TYPES, OPAQUE_FD, 0], CL_INVALID_OPERATION),
    ];
    for handle_type in get_handle_types(s.device)? {
        cases.extend(
            [1 << 20, pipe.0.as_raw_fd() as u64]
                .map(|fd| (vec![handle_type, fd], CL_INVALID_VALUE)),
        );
    }
    for (properties, expected) in cases {
        assert_eq!(Semaphore::new(&s, &properties).code(), expected, "{properties:x?}");
    }

    let (semaphore, failed) =
        (Semaphore::new(&s, &[DEVICE_LIST, device, 0])?, s.context.create_user_event()?);
    failed.set_status(-1)?;
    assert_eq!(
        semaphore.signal(&s.queue, &failed).code(),
        CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST
    );
    assert_eq!(semaphore.wait(&Session::new()?.queue).code(), CL_INVALID_CONTEXT);
    assert_eq!(semaphore.export(s.device, OPAQUE_FD).code(), CL_INVALID_VALUE);
    Ok(())
}

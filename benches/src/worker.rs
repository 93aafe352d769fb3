//! The process that holds one platform and runs the benchmarks that the parent requests.
//!
//! Requests and responses are lines of JSON. Responses have a prefix, since drivers print too.

use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};
use vulcl_tests::{Object, Platform, Session, sys};

use crate::benchmarks::{self, Work};
use crate::harness::{Harness, Measurement, Scale, Unsupported};

pub const SERVE: &str = "--serve";
pub const FIRST_RESULT: &str = "--first-result";
pub const RESPONSE_PREFIX: &str = "response: ";

/// A worker's first response.
#[derive(Clone, Serialize, Deserialize)]
pub struct Identity {
    pub platform: String,
    pub device: String,
    pub driver: String,
    pub scale: Scale,
}

#[derive(Serialize, Deserialize)]
pub struct Request {
    pub benchmark: String,
    pub scale: Scale,
    pub sample_duration: Duration,
    pub warmup_duration: Duration,
    pub timeout: u32,
    pub il: Option<PathBuf>,
}

#[derive(Clone, Serialize, Deserialize)]
pub enum Outcome {
    Measured(Measurement),
    Unsupported,
    Failed(String),
}

impl From<Result<Measurement>> for Outcome {
    fn from(result: Result<Measurement>) -> Self {
        match result {
            Ok(measurement) => Self::Measured(measurement),
            Err(error) if error.is::<Unsupported>() => Self::Unsupported,
            Err(error) => Self::Failed(format!("{error:#}")),
        }
    }
}

/// Runs as a worker, if the arguments select that role.
pub fn serve() -> Option<Result<()>> {
    let arguments: Vec<_> = std::env::args().skip(1).collect();
    match &arguments[..] {
        [role, platform] if role == SERVE => Some(serve_requests(platform)),
        [role, platform, salt] if role == FIRST_RESULT => Some(report_first_result(platform, salt)),
        _ => None,
    }
}

fn send_response(value: &impl Serialize) -> Result<()> {
    println!("\n{RESPONSE_PREFIX}{}", serde_json::to_string(value)?);
    Ok(())
}

/// Kills the process after `seconds`; 0 cancels the timeout.
fn set_timeout(seconds: u32) {
    // SAFETY: the alarm's default action ends this process, as intended.
    unsafe { libc::alarm(seconds) };
}

fn report_first_result(platform: &str, salt: &str) -> Result<()> {
    set_timeout(60);
    let session = Session::with_platform(Platform::find_by_name(platform)?)?;
    benchmarks::compute_first_result(&session, salt.parse()?)?;
    send_response(&())
}

fn serve_requests(platform: &str) -> Result<()> {
    set_timeout(60);
    // The parent tries each driver in turn, so this is not worth a message.
    let Ok(platform) = Platform::find_by_name(platform) else { return Ok(()) };
    let session = Session::with_platform(platform)?;
    let is_cpu =
        session.device.get_info::<u64>(sys::CL_DEVICE_TYPE)? & sys::CL_DEVICE_TYPE_CPU != 0;
    send_response(&Identity {
        platform: platform.get_info_string(sys::CL_PLATFORM_NAME)?,
        device: session.device.get_info_string(sys::CL_DEVICE_NAME)?,
        driver: session.device.get_info_string(sys::CL_DRIVER_VERSION)?,
        scale: if is_cpu { Scale::Cpu } else { Scale::Gpu },
    })?;
    set_timeout(0);
    let benchmarks = benchmarks::list_all();
    for line in std::io::stdin().lines() {
        let Request { benchmark: name, scale, sample_duration, warmup_duration, timeout, il } =
            serde_json::from_str(&line?)?;
        let benchmark = benchmarks
            .iter()
            .find(|other| other.name == name)
            .with_context(|| format!("no benchmark is named {name:?}"))?;
        let Work::InProcess(work) = &benchmark.work else {
            anyhow::bail!("{name:?} runs in the parent process")
        };
        set_timeout(timeout);
        let outcome = Outcome::from(work(&Harness {
            session: &session,
            scale,
            sample_duration,
            warmup_duration,
            il,
        }));
        set_timeout(0);
        send_response(&outcome)?;
    }
    Ok(())
}
